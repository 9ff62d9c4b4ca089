//! The code cache, with code that never runs. There is one cache, so the tests take turns and leave it empty.

use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use lanner_classfile::Access;
use lanner_policy::{Cause, Counts, Level};
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashSet;

use super::memory::GRANULE;
use super::{CodeCache, Refusal, Space, code_cache, reserve_code_cache};
use crate::code::compiled::{Code, CompiledMethod};
use crate::code::task::Task;
use crate::model::{Sketch, prepare_for_sketches};

static TURN: Mutex<()> = Mutex::new(());

fn take_cache() -> (&'static CodeCache, MutexGuard<'static, ()>) {
    prepare_for_sketches();
    reserve_code_cache().unwrap();
    (code_cache(), TURN.lock())
}

fn install(space: Space, level: Level) -> &'static CompiledMethod {
    const RETURN: &[u8] = &[0xB1];
    let class = Sketch::class("Compiled").method(Access::STATIC, "run", "()V", [0, 0], RETURN).define();
    let body = class.methods()[0].body().unwrap();
    let task = Task {
        id: 1,
        body,
        level,
        osr_entry: None,
        cause: Cause::Eager,
        counts: Counts::default(),
        is_blocking: false,
        sponsor: None,
    };
    code_cache().register(CompiledMethod {
        task,
        size: space.size(),
        space,
        code: Code::default(),
        sites: Default::default(),
        faults: 0.into(),
        assumptions: Vec::new(),
        constants: Vec::new(),
        is_retired: false.into(),
        is_withdrawn: false.into(),
    })
}

fn retire_and_free(code: &'static CompiledMethod) {
    code.is_retired.store(true, Relaxed);
    code_cache().note_retired(code);
    code_cache().free(code);
}

/// Until a request of `size` bytes is refused.
fn fill(size: usize) -> (Vec<Space>, Refusal) {
    let mut spaces = Vec::new();
    loop {
        match code_cache().allocate(Level::Simple, size) {
            Ok(space) => spaces.push(space),
            Err(refusal) => return (spaces, refusal),
        }
    }
}

#[test]
fn spaces_never_overlap_and_freed_ones_merge_again() {
    let (cache, _turn) = take_cache();
    for seed in 0..10 {
        let (mut dice, mut spaces) = (Rng::with_seed(seed), Vec::<Space>::new());
        for _ in 0..300 {
            if !spaces.is_empty() && dice.u8(..5) < 2 {
                spaces.swap_remove(dice.usize(..spaces.len()));
            } else {
                let size = dice.usize(1..3000);
                let mut space = cache.allocate(Level::Simple, size).unwrap();
                assert!(space.start().is_multiple_of(GRANULE) && space.range.len() > size, "seed {seed}");
                let is_apart =
                    |other: &Space| other.range.end <= space.range.start || space.range.end <= other.range.start;
                assert!(spaces.iter().all(is_apart), "seed {seed}");
                cache.charge_records(&mut space, Level::Simple, dice.usize(..500)).unwrap();
                spaces.push(space);
            }
            assert_eq!(cache.used_and_size().0, spaces.iter().map(Space::size).sum::<usize>(), "seed {seed}");
        }
        drop(spaces);
        let largest_gap = cache.segments.lock()[0].largest_gap();
        assert_eq!(largest_gap, cache.used_and_size().1, "seed {seed}");
    }
}

#[test]
fn code_is_found_by_each_of_its_addresses_until_it_is_freed() {
    let (cache, _turn) = take_cache();
    let [first, second] =
        [GRANULE, 1000].map(|size| install(cache.allocate(Level::Simple, size).unwrap(), Level::Simple));
    let (start, other_start) = (first.space.start(), second.space.start());
    let owner = |address| cache.find(address).map(|code| code.space.start());
    // A call at the very end returns to the address after the code.
    assert_eq!([start, start + GRANULE, other_start + 999].map(owner), [start, start, other_start].map(Some));
    assert_eq!([start - 1, second.space.range.end, 0, usize::MAX].map(owner), [None; 4]);
    retire_and_free(first);
    assert_eq!(([start, other_start].map(owner), cache.counts().methods), ([None, Some(other_start)], 1));
    retire_and_free(second);
    assert_eq!(cache.used_and_size().0, 0);
}

#[test]
fn a_full_cache_says_so_once_and_resumes_when_there_is_room() {
    let (cache, _turn) = take_cache();
    assert!(matches!(cache.allocate(Level::Simple, 8 << 20), Err(Refusal::TooLarge)) && !cache.is_full());
    let (mut spaces, refusal) = fill(100 << 10);
    assert!(matches!(refusal, Refusal::Filled { .. }) && cache.is_full());
    assert!(matches!(fill(100 << 10).1, Refusal::StillFull) && !cache.resume_if_there_is_room());
    spaces.truncate(spaces.len() / 2);
    assert!(cache.resume_if_there_is_room() && !cache.is_full());
}

#[test]
fn under_pressure_idle_quick_code_is_cold_and_running_or_optimized_code_is_not() {
    let (cache, _turn) = take_cache();
    let all = [Level::Simple, Level::Simple, Level::Optimized]
        .map(|level| install(cache.allocate(level, 100).unwrap(), level));
    let running = FxHashSet::from_iter([all[1].space.start()]);
    let sweep = || Vec::from_iter(cache.choose_cold(&running).iter().map(|code| code.space.start()));
    assert!((0..5).all(|_| sweep().is_empty()));
    let (spaces, _) = fill(100 << 10);
    assert_eq!([(); 3].map(|()| sweep()), [vec![], vec![], vec![all[0].space.start()]]);
    drop(spaces);
    all.into_iter().for_each(retire_and_free);
    assert!(cache.resume_if_there_is_room());
}
