//! The full collection: mark, then slide the old generation together. The young one has just been emptied into it.
//!
//! The bitmap has a bit for each live word, so an object's new address is a count of bits, and headers stay whole.
//! Marking also finds the live arenas of metadata.

use lanner_classfile::Type;

use super::cards::set_cards;
use super::references::{self, Discovered, SoftPolicy, Tracer, referent_slot};
use super::spaces::Spaces;
use super::{Global, Heap, RawRef, Strong, Weak, load, visit_slot};
use crate::class::MetadataLink;
use crate::java::backtrace;
use crate::memory::{Arena, HEAP_START, METADATA};
use crate::stack::{PhysicalFrame, physical_frames};
use crate::thread::safepoint::World;
use crate::vm;

struct Marker {
    live_words: Vec<u64>,
    pending: Vec<RawRef>,
    discovered: Discovered,
}

fn word_of(address: usize) -> usize {
    (address - HEAP_START) / 8
}

pub(super) fn collect(heap: &Heap, spaces: &mut Spaces, world: &World, policy: SoftPolicy) {
    let former_top = spaces.old.top;
    let mut marker = Marker {
        live_words: vec![0; word_of(former_top) / 64 + 1],
        pending: Vec::new(),
        discovered: Discovered::new(policy),
    };
    let all_slots = || Global::slots().step_by(8);
    // SAFETY: the world is stopped, every object is old, and each slot is relocated once.
    unsafe {
        Arena::unmark_all().into_iter().for_each(|pinned| marker.mark_arena(pinned));
        Global::unconditional_slots().into_iter().for_each(|slot| marker.keep_alive(slot));
        world.threads().flat_map(physical_frames).for_each(|frame| marker.mark_code(frame));
        Strong::update_all(|object| Some(marker.mark(object)));
        world.visit_roots(&mut |object| marker.mark(object));
        references::process(heap, &mut marker);
        all_slots().for_each(|slot| references::clear_if_dead(&mut marker, slot));
        Weak::update_all(|object| marker.is_live(object).then_some(object));

        let live_words = marker.live_words;
        let live_before: Vec<usize> = live_words
            .iter()
            .scan(0, |sum, bits| Some(std::mem::replace(sum, *sum + bits.count_ones() as usize)))
            .collect();
        let mut moved = |object: RawRef| {
            let word = word_of(object.address());
            let earlier_in_group = (live_words[word / 64] & ((1 << (word % 64)) - 1)).count_ones() as usize;
            RawRef::at(HEAP_START + 8 * (live_before[word / 64] + earlier_in_group))
        };
        world.visit_roots(&mut moved);
        Strong::update_all(|object| Some(moved(object)));
        Weak::update_all(|object| Some(moved(object)));
        all_slots().for_each(|slot| visit_slot(slot as *mut u64, &mut moved));

        spaces.old.top = HEAP_START;
        let mut word = 0;
        while let Some(start) = next_live(&live_words, word) {
            let object = RawRef::at(HEAP_START + 8 * start);
            let size = object.size();
            let mut relocate = |slot: usize| visit_slot(slot as *mut u64, &mut moved);
            object.for_each_slot(&mut relocate);
            referent_slot(object).map(relocate);
            let address = spaces.old.allocate(size);
            if address != object.address() {
                (address as *mut u8).copy_from(object.address() as *const u8, size);
            }
            word = start + size / 8;
        }
        set_cards(HEAP_START..former_top, false);
        if vm().flags.runtime.scavenge_a_lot {
            super::verify::poison(spaces.old.top..former_top);
        }
    }
}

fn next_live(live_words: &[u64], from: usize) -> Option<usize> {
    let rest = live_words.get(from / 64)? >> (from % 64);
    if rest != 0 {
        return Some(from + rest.trailing_zeros() as usize);
    }
    let group = (from / 64 + 1..live_words.len()).find(|&group| live_words[group] != 0)?;
    Some(64 * group + live_words[group].trailing_zeros() as usize)
}

impl Marker {
    /// Sets only the first bit, so that the object is not read until it is scanned.
    #[inline(always)]
    fn mark(&mut self, object: RawRef) -> RawRef {
        if !self.is_live(object) {
            let word = word_of(object.address());
            self.live_words[word / 64] |= 1 << (word % 64);
            self.pending.push(object);
        }
        object
    }

    #[inline(always)]
    fn mark_arena(&mut self, arena: &Arena) {
        if !arena.is_live() {
            // SAFETY: an arena's roots are global ones.
            arena.mark().into_iter().for_each(|slot| unsafe { self.keep_alive(slot as usize) });
        }
    }

    /// A running method keeps its class, and running code its constants, which lead to all other classes that it names.
    fn mark_code(&mut self, frame: PhysicalFrame) {
        let method = match frame {
            PhysicalFrame::Interpreted(_, body) => body.method,
            PhysicalFrame::Native(_, method) => method,
            PhysicalFrame::Compiled(frame) => {
                frame.compiled.constants.iter().filter_map(Global::raw).for_each(|object| _ = self.mark(object));
                frame.compiled.task.body.method
            }
        };
        self.mark_arena(method.arena());
    }

    /// An object keeps its class, and any metadata that the VM has noted in it.
    #[inline(always)]
    fn mark_metadata(&mut self, object: RawRef) {
        let class = object.class();
        self.mark_arena(class.arena());
        let field = |offset: u32| object.address() + offset as usize;
        match class.metadata_link {
            None => {}
            // SAFETY: the class has that field, with 0 or the address of metadata.
            Some(MetadataLink::Address(offset)) => match unsafe { load(field(offset), Type::Int) } {
                0 => {}
                address => self.mark_arena(Arena::containing(address as u32)),
            },
            // SAFETY: the class has that field. A program may have put anything in it, so no address is followed.
            Some(MetadataLink::Backtrace(offset)) => unsafe {
                let frames = RawRef::new(load(field(offset), Type::Ref));
                let Some(frames) = frames.filter(|it| it.class().element_type() == Some(Type::Long)) else { return };
                for index in 0..frames.length() as usize {
                    let word = load(frames.element_address(Type::Long, index), Type::Long);
                    let address = backtrace::method_address_in(word as i64);
                    if METADATA.contains(&(address as usize)) {
                        self.mark_arena(Arena::containing(address));
                    }
                }
            },
        }
    }

    fn mark_extent(&mut self, object: RawRef) {
        let (mut word, end) = (word_of(object.address()), word_of(object.address() + object.size()));
        while word < end {
            let count = (64 - word % 64).min(end - word);
            self.live_words[word / 64] |= u64::MAX >> (64 - count) << (word % 64);
            word += count;
        }
    }
}

impl Tracer for Marker {
    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }

    #[inline(always)]
    fn is_live(&self, object: RawRef) -> bool {
        let word = word_of(object.address());
        self.live_words[word / 64] >> (word % 64) & 1 != 0
    }

    #[inline(always)]
    unsafe fn keep_alive(&mut self, slot: usize) {
        // SAFETY: the caller's promise.
        if let Some(object) = unsafe { RawRef::new(*(slot as *const u64)) } {
            self.mark(object);
        }
    }

    fn drain(&mut self) {
        while let Some(object) = self.pending.pop() {
            self.mark_extent(object);
            self.mark_metadata(object);
            let strong_referent = self.discovered.add(object);
            // SAFETY: these are reference slots.
            let mut keep = |slot| unsafe { self.keep_alive(slot) };
            object.for_each_slot(&mut keep);
            strong_referent.map(keep);
        }
    }
}
