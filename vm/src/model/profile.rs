//! What a method has been seen to do. Level 3 and the interpreter write it, without locks; level 4 reads it.
//!
//! A profile is an array of 64-bit cells. An instruction's cells are:
//!
//! | Instruction | Cells |
//! |---|---|
//! | `If` | taken, not taken |
//! | `Switch` | one for each case, then the default |
//! | `Virtual` and `Interface` calls, `CheckCast`, `InstanceOf`, `ArrayStore` of a reference | nulls, other classes, then `TypeProfileWidth` pairs of class and count |
//! | any other call | calls |
//!
//! An array store records the class of the array, and any other that of its object. A call that `takes_segment` has such
//! cells too, for its segment. A class takes the first row that is its own or still 0.
//! With none left it counts among the other classes.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use lanner_bytecode::{Bytecode, Instruction, InvokeKind, Pc, Type};
use lanner_policy::{Counts, Trigger, Work};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::body::BodyRef;
use super::class::ClassRef;
use crate::base::{Arena, Meta, flags};

pub const NULLS_CELL: usize = 0;
pub const OTHERS_CELL: usize = 1;
pub const FIRST_ROW_CELL: usize = 2;

static PROFILED: Mutex<Vec<BodyRef>> = Mutex::new(Vec::new());

/// The methods that have a profile. They are good until the next safepoint.
pub(crate) fn profiled_bodies() -> Vec<BodyRef> {
    PROFILED.lock().clone()
}

/// A profile does not keep its receivers loaded.
pub(crate) fn forget_dead_receivers() {
    super::study::outdate_all();
    let mut bodies = PROFILED.lock();
    bodies.retain(|body| body.method.is_live());
    for body in bodies.iter() {
        if let Some(profile) = body.profile() {
            profile.forget_dead_receivers(&body.code);
        }
    }
}

/// Level 2 counts in the method's counters, and level 3 in those of its profile. A back edge is a taken branch or
/// switch case whose target is not after it.
#[derive(Default)]
#[repr(C)]
pub struct Counters {
    pub(crate) calls: AtomicU64,
    pub(crate) back_edges: AtomicU64,
}

/// Racing threads may lose counts, which costs less than an atomic addition.
#[inline(always)]
fn bump(cell: &AtomicU64) -> u64 {
    let count = cell.load(Relaxed) + 1;
    cell.store(count, Relaxed);
    count
}

impl Counters {
    pub fn address(&self) -> u32 {
        Meta::of(self).address()
    }

    pub fn read(&self) -> Counts {
        Counts { calls: self.calls.load(Relaxed), back_edges: self.back_edges.load(Relaxed) }
    }

    #[inline(always)]
    pub(crate) fn count(&self, trigger: Trigger) -> u64 {
        bump(self.cell(trigger))
    }

    #[inline(always)]
    fn cell(&self, trigger: Trigger) -> &AtomicU64 {
        if trigger == Trigger::Call { &self.calls } else { &self.back_edges }
    }

    pub(crate) fn raise_to(&self, counts: Counts) {
        self.calls.fetch_max(counts.calls, Relaxed);
        self.back_edges.fetch_max(counts.back_edges, Relaxed);
    }

    /// Undoes a `count`.
    pub(crate) fn take_back(&self, trigger: Trigger) {
        let cell = self.cell(trigger);
        cell.store(cell.load(Relaxed).saturating_sub(1), Relaxed);
    }

    pub(super) fn clear(&self) {
        self.calls.store(0, Relaxed);
        self.back_edges.store(0, Relaxed);
    }
}

pub struct Profile {
    /// Reset only with the cells, so they are the base for the frequencies in the cells.
    pub counters: Counters,
    cells: &'static [AtomicU64],
    /// The first cell of each instruction, and the end of the last.
    starts: Box<[u32]>,
}

/// The classes seen at one instruction.
#[derive(Clone, Debug, Default)]
pub struct Receivers {
    /// The most frequent first.
    pub classes: Vec<(ClassRef, u64)>,
    pub others: u64,
    pub nulls: u64,
    /// A study has left out what only other callers have seen.
    pub is_narrowed: bool,
}

impl Receivers {
    pub fn total(&self) -> u64 {
        self.classes.iter().map(|row| row.1).sum::<u64>() + self.others + self.nulls
    }
}

pub fn records_classes(code: &Bytecode, pc: Pc) -> bool {
    match code.at(pc) {
        Instruction::Invoke(invoke) => {
            code.takes_segment(pc) || matches!(invoke.kind, InvokeKind::Virtual | InvokeKind::Interface)
        }
        other => {
            matches!(other, Instruction::CheckCast(_) | Instruction::InstanceOf(_) | Instruction::ArrayStore(Type::Ref))
        }
    }
}

impl Profile {
    /// In the arena of its method, so that the two are unloaded together.
    pub(crate) fn new(body: BodyRef) -> Meta<Profile> {
        let (arena, code) = (body.method.arena(), &body.code);
        PROFILED.lock().push(body);
        let mut starts = vec![0];
        let mut total = 0;
        for (pc, &instruction) in (0..).zip(&code.instructions) {
            total += match instruction {
                _ if records_classes(code, pc) => FIRST_ROW_CELL + 2 * flags().optimizer.type_profile_width as usize,
                Instruction::If(..) => 2,
                Instruction::Switch(table) => code.switches[table as usize].cases.len() + 1,
                Instruction::Invoke(_) => 1,
                _ => 0,
            };
            starts.push(total as u32);
        }
        let cells = arena.slice((0..total).map(|_| AtomicU64::new(0)));
        arena.add(Profile { counters: Counters::default(), cells, starts: starts[..].into() })
    }

    /// The bytes that it takes in its arena, and elsewhere.
    pub(crate) fn sizes(&self) -> [usize; 2] {
        [size_of::<Profile>() + size_of_val(self.cells), size_of_val(&*self.starts)]
    }

    pub(crate) fn all_cells(&self) -> &[AtomicU64] {
        self.cells
    }

    pub(super) fn clear(&self) {
        self.counters.clear();
        self.cells.iter().for_each(|cell| cell.store(0, Relaxed));
    }

    fn cells(&self, pc: Pc) -> &[AtomicU64] {
        &self.cells[self.starts[pc as usize] as usize..self.starts[pc as usize + 1] as usize]
    }

    /// The address of one of the instruction's cells.
    pub fn cell_address(&self, pc: Pc, cell: usize) -> u32 {
        Meta::of(&self.cells(pc)[cell]).address()
    }

    /// The cells of a branch, a switch or a call that records no classes.
    pub fn counts(&self, pc: Pc) -> Vec<u64> {
        self.cells(pc).iter().map(|cell| cell.load(Relaxed)).collect()
    }

    /// Empty for an instruction that records no classes.
    /// The caller keeps a collection from unloading the classes meanwhile.
    pub(crate) fn receivers(&self, code: &Bytecode, pc: Pc) -> Receivers {
        if !records_classes(code, pc) {
            return Receivers::default();
        }
        let cells = self.counts(pc);
        // SAFETY: the first cell of a row is 0 or a class's address.
        let class = |row: &[u64]| Some((unsafe { ClassRef::from_address(row[0] as u32) }?, row[1].max(1)));
        let mut classes: Vec<_> = cells[FIRST_ROW_CELL..].chunks(2).filter_map(class).collect();
        classes.sort_by_key(|row| std::cmp::Reverse(row.1));
        Receivers { classes, others: cells[OTHERS_CELL], nulls: cells[NULLS_CELL], is_narrowed: false }
    }

    /// Whether each cell holds a class.
    fn class_cells(&self, code: &Bytecode) -> impl Iterator<Item = bool> {
        (0..code.instructions.len() as Pc).flat_map(move |pc| {
            (0..self.cells(pc).len())
                .map(move |cell| records_classes(code, pc) && cell >= FIRST_ROW_CELL && cell.is_multiple_of(2))
        })
    }

    /// The cells, with a number for each class. The caller keeps a collection from unloading the classes meanwhile.
    pub(crate) fn export(&self, code: &Bytecode, number: impl Fn(ClassRef) -> u64) -> Vec<u64> {
        let export = |(cell, is_class): (&AtomicU64, bool)| match cell.load(Relaxed) {
            // SAFETY: the first cell of a row is 0 or a class's address.
            address if is_class => unsafe { ClassRef::from_address(address as u32) }.map_or(0, &number),
            count => count,
        };
        self.cells.iter().zip(self.class_cells(code)).map(export).collect()
    }

    /// Raises each count to that of another run's `export`, and gives by how much that has raised the counters. A class
    /// that this run has not loaded is left out.
    pub(crate) fn import(
        &self,
        code: &Bytecode,
        counts: Counts,
        cells: &[u64],
        class: impl Fn(u64) -> Option<ClassRef>,
    ) -> Counts {
        let added = counts.since(self.counters.read());
        if added == Counts::default() || cells.len() != self.cells.len() {
            return Counts::default();
        }
        let raise = |cell: &AtomicU64, count: u64| cell.store(cell.load(Relaxed).max(count), Relaxed);
        raise(&self.counters.calls, counts.calls);
        raise(&self.counters.back_edges, counts.back_edges);
        for pc in 0..code.instructions.len() as Pc {
            let own = self.cells(pc);
            let plain = if records_classes(code, pc) { FIRST_ROW_CELL } else { own.len() };
            let (plain, rows) = cells[self.starts[pc as usize] as usize..][..own.len()].split_at(plain);
            own.iter().zip(plain).for_each(|(cell, &count)| raise(cell, count));
            for (class, count) in rows.chunks(2).filter_map(|row| Some((class(row[0])?, row[1]))) {
                raise(self.cell_for(pc, class), count);
            }
        }
        added
    }

    pub(crate) fn work(&self, code: &Bytecode) -> Work {
        let mut work = Work { events: self.counters.read().events(), ..Work::default() };
        for (count, _) in self.cells.iter().zip(self.class_cells(code)).filter(|&(_, is_class)| !is_class) {
            work.steps += count.load(Relaxed);
            work.live_sites += u64::from(count.load(Relaxed) > 0);
        }
        work
    }

    /// Frees the rows of classes that are being unloaded.
    fn forget_dead_receivers(&self, code: &Bytecode) {
        for pc in (0..code.instructions.len() as Pc).filter(|&pc| records_classes(code, pc)) {
            let rows = self.cells(pc)[FIRST_ROW_CELL..].chunks(2);
            let is_live = |class: u64| class != 0 && Arena::containing(class as u32).is_live();
            let all = rows.clone().map(|row| [0, 1].map(|cell| row[cell].swap(0, Relaxed)));
            let live: SmallVec<[_; 8]> = all.filter(|row| is_live(row[0])).collect();
            rows.flatten().zip(live.into_iter().flatten()).for_each(|(cell, value)| cell.store(value, Relaxed));
        }
    }

    #[inline(never)]
    pub(crate) fn count(&self, pc: Pc, cell: usize) {
        bump(&self.cells(pc)[cell]);
    }

    /// `None` is null.
    #[inline(never)]
    pub(crate) fn count_class(&self, pc: Pc, class: Option<ClassRef>) {
        bump(class.map_or(&self.cells(pc)[NULLS_CELL], |class| self.cell_for(pc, class)));
    }

    /// The cell that counts `class`, which takes a row if one is left.
    #[inline]
    fn cell_for(&self, pc: Pc, class: ClassRef) -> &AtomicU64 {
        let (cells, class) = (self.cells(pc), u64::from(class.address()));
        let row = cells[FIRST_ROW_CELL..].chunks(2).find(|row| [class, 0].contains(&row[0].load(Relaxed)));
        let Some(row) = row else { return &cells[OTHERS_CELL] };
        row[0].store(class, Relaxed);
        &row[1]
    }
}
