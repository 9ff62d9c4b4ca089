//! What the emitter knows, at one point in the code, about where values are.

use lanner_bytecode::Kind;
use lanner_vm::compiler::Object;

use crate::x64::Register;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Bits, sign-extended for an int or a float, or null.
    Constant(i64),
    /// Only at level 1.
    Object(Object),
    /// A local, the value's own stack slot, or the slot of a deeper value that it duplicates.
    Slot(usize),
    /// A temporary, which duplicates share. An int in any register is zero-extended.
    Register(Register),
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub kind: Kind,
    pub place: Place,
    pub is_non_null: bool,
}

impl Value {
    pub fn new(kind: Kind, place: Place) -> Self {
        Value { kind, place, is_non_null: false }
    }

    pub fn constant(kind: Kind, bits: u64) -> Self {
        let is_narrow = matches!(kind, Kind::Int | Kind::Float);
        Value::new(kind, Place::Constant(if is_narrow { (bits as i32).into() } else { bits as i64 }))
    }

    pub fn bits(self) -> Option<i64> {
        if let Place::Constant(bits) = self.place { Some(bits) } else { None }
    }

    pub fn is_constant(self) -> bool {
        matches!(self.place, Place::Constant(_) | Place::Object(_))
    }

    /// A constant that an instruction can hold.
    pub fn immediate(self) -> Option<i32> {
        self.bits()?.try_into().ok()
    }
}

/// A set of locals that has room only for the first 64.
#[derive(Clone, Copy, Default)]
pub struct FirstLocals(u64);

impl FirstLocals {
    pub fn contains(self, local: usize) -> bool {
        local < 64 && self.0 >> local & 1 != 0
    }

    pub fn set(&mut self, local: usize, is_member: bool) {
        if local < 64 {
            self.0 = self.0 & !(1 << local) | u64::from(is_member) << local;
        }
    }
}

#[derive(Clone, Default)]
pub struct State {
    /// `None` is the second slot of a long or double.
    pub stack: Vec<Option<Value>>,
    /// For each register, the local of which it holds a copy.
    pub copies: [Option<(u16, Kind)>; Register::COUNT],
    pub non_null: FirstLocals,
    /// The locals of an array and an index that have passed a range check together, the latest first.
    in_range: [Option<[usize; 2]>; 4],
}

impl State {
    pub fn new(stack: Vec<Option<Value>>, non_null: FirstLocals) -> Self {
        State { stack, non_null, ..State::default() }
    }

    pub fn values(&self) -> impl Iterator<Item = (usize, Value)> {
        self.stack.iter().enumerate().filter_map(|(position, value)| Some((position, (*value)?)))
    }

    pub fn uses(&self, place: Place) -> bool {
        self.values().any(|(_, value)| value.place == place)
    }

    /// Each register that holds a copy, with the local and its kind.
    pub fn copied_locals(&self) -> impl Iterator<Item = (Register, usize, Kind)> + use<> {
        let copies = self.copies.into_iter().zip(0..);
        copies.filter_map(|(copy, index)| copy.map(|(local, kind)| (Register(index), local.into(), kind)))
    }

    pub fn has_copy(&self, register: Register, local: usize, kind: Kind) -> bool {
        self.copies[register.index()].is_some_and(|copy| (copy.0.into(), copy.1) == (local, kind))
    }

    pub fn note_copy(&mut self, register: Register, local: usize, kind: Kind) {
        self.copies[register.index()] = Some((local as u16, kind));
    }

    pub fn forget_copies(&mut self) {
        self.copies = Default::default();
    }

    pub fn forget_copies_of(&mut self, local: usize) {
        for copy in &mut self.copies {
            if copy.is_some_and(|(copied, _)| usize::from(copied) == local) {
                *copy = None;
            }
        }
    }

    pub fn is_in_range(&self, locals: [usize; 2]) -> bool {
        self.in_range.contains(&Some(locals))
    }

    pub fn note_in_range(&mut self, locals: [usize; 2]) {
        self.in_range.rotate_right(1);
        self.in_range[0] = Some(locals);
    }

    pub fn forget_ranges_of(&mut self, local: usize) {
        self.keep_ranges(|locals| !locals.contains(&local));
    }

    pub fn keep_ranges(&mut self, holds: impl Fn([usize; 2]) -> bool) {
        self.in_range = self.in_range.map(|known| known.filter(|&locals| holds(locals)));
    }

    /// Keeps what is also true of `other`. Both have their whole stack in the frame.
    pub fn intersect(&mut self, other: &State) {
        for (mine, theirs) in self.copies.iter_mut().zip(other.copies) {
            if *mine != theirs {
                *mine = None;
            }
        }
        for (mine, theirs) in self.stack.iter_mut().flatten().zip(other.stack.iter().flatten()) {
            mine.is_non_null &= theirs.is_non_null;
        }
        self.non_null.0 &= other.non_null.0;
        self.keep_ranges(|locals| other.is_in_range(locals));
    }
}
