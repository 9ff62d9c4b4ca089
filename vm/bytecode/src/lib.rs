//! The one decoder and the one flow analysis, shared by the interpreter, both compilers and the collector.
//!
//! A position in a method is a [`Pc`], the index of a decoded instruction. Byte offsets (*bci*) serve only for
//! display and line numbers.

pub mod arithmetic;
mod bit_set;
mod blocks;
mod decode;
mod instruction;
mod liveness;
mod mnemonics;
mod shape;
mod subroutines;

pub use bit_set::BitSet;
pub use blocks::{Block, Blocks, Order};
pub use instruction::*;
use lanner_classfile::Store;
pub use lanner_classfile::{Kind, Type};
pub use mnemonics::mnemonic;
pub use shape::Shape;

pub type Pc = u32;

/// Why bytecode cannot be run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{why}")]
pub struct BadCode {
    pub why: String,
    /// The offset of an instruction that cannot be decoded.
    pub bci: Option<u16>,
}

impl BadCode {
    pub fn new(why: impl Into<String>) -> BadCode {
        BadCode { why: why.into(), bci: None }
    }
}

impl From<lanner_classfile::FormatError> for BadCode {
    fn from(error: lanner_classfile::FormatError) -> Self {
        BadCode::new(error.to_string())
    }
}

fn bad<T>(message: impl Into<String>) -> Result<T, BadCode> {
    Err(BadCode::new(message))
}

#[derive(Clone, Copy, Debug)]
pub struct Handler {
    pub start: Pc,
    pub end: Pc,
    pub target: Pc,
    /// A pool index; 0 catches everything.
    pub catch_type: u16,
}

#[derive(Clone, Debug)]
pub struct Switch {
    /// Sorted by key.
    pub cases: Vec<(i32, Pc)>,
    pub default: Pc,
}

impl Switch {
    /// The index of the case for `key`; the number of cases stands for the default.
    #[inline]
    pub fn case_of(&self, key: i32) -> usize {
        let guess = self.cases.first().map_or(0, |first| key.wrapping_sub(first.0) as u32 as usize);
        if self.cases.get(guess).is_some_and(|case| case.0 == key) {
            return guess;
        }
        self.cases.binary_search_by_key(&key, |case| case.0).unwrap_or(self.cases.len())
    }

    #[inline]
    pub fn target_of(&self, case: usize) -> Pc {
        self.cases.get(case).map_or(self.default, |case| case.1)
    }

    /// One target for each case, then the default.
    pub fn targets(&self) -> impl Iterator<Item = Pc> {
        (0..=self.cases.len()).map(|case| self.target_of(case))
    }
}

/// A decoded method. Its branch targets and local indices are in range, and it has no subroutines.
#[derive(Debug, Default)]
pub struct Bytecode {
    pub instructions: Vec<Instruction>,
    /// The byte offset of each instruction.
    pub bcis: Vec<u16>,
    pub switches: Vec<Switch>,
    pub handlers: Vec<Handler>,
    pub max_locals: usize,
    pub max_stack: usize,
    /// Decoding has inlined them, so a byte offset may have several instructions.
    pub had_subroutines: bool,
    /// The calls that pass a `MemorySegment` to a `VarHandle`, in order.
    segment_accesses: Vec<Pc>,
}

impl Bytecode {
    /// Whether it is such a call. The code behind it is shared, so only a profile of the call can tell the segment's class.
    #[inline]
    pub fn takes_segment(&self, pc: Pc) -> bool {
        self.segment_accesses.binary_search(&pc).is_ok()
    }

    /// What runs for the lone `return` of `Object`'s constructor. An object is finalizable from then on (JLS 12.6.1).
    pub fn object_constructor() -> Bytecode {
        let instructions =
            vec![Instruction::Load(Kind::Ref, 0), Instruction::RegisterFinalizer, Instruction::Return(None)];
        Bytecode { bcis: vec![0; instructions.len()], instructions, max_locals: 1, max_stack: 1, ..Bytecode::default() }
    }

    /// For a constructor of `Object` that an agent has given more to do.
    pub fn registering_finalizer(mut self) -> Bytecode {
        let prefix = [Instruction::Load(Kind::Ref, 0), Instruction::RegisterFinalizer];
        let shift = |pc: &mut Pc| *pc += prefix.len() as Pc;
        for instruction in &mut self.instructions {
            if let Instruction::If(_, target) | Instruction::Goto(target) = instruction {
                shift(target);
            }
        }
        for switch in &mut self.switches {
            switch.cases.iter_mut().map(|case| &mut case.1).chain([&mut switch.default]).for_each(shift);
        }
        self.handlers.iter_mut().flat_map(|it| [&mut it.start, &mut it.end, &mut it.target]).for_each(shift);
        self.instructions.splice(..0, prefix);
        self.bcis.splice(..0, prefix.map(|_| 0));
        Bytecode { max_stack: self.max_stack.max(1), ..self }
    }

    /// Afterwards it points only into `store`.
    pub fn moved_to(self, store: &mut impl Store) -> Bytecode {
        let switches = self.switches.into_iter().map(|it| Switch { cases: store.take(it.cases), default: it.default });
        let switches = switches.collect();
        Bytecode {
            instructions: store.take(self.instructions),
            bcis: store.take(self.bcis),
            switches: store.take(switches),
            handlers: store.take(self.handlers),
            max_locals: self.max_locals,
            max_stack: self.max_stack,
            had_subroutines: self.had_subroutines,
            segment_accesses: store.take(self.segment_accesses),
        }
    }

    /// The bytes of its tables.
    pub fn size(&self) -> usize {
        let switches: usize = self.switches.iter().map(|it| size_of_val(it) + size_of_val(&*it.cases)).sum();
        size_of_val(&*self.instructions) + size_of_val(&*self.bcis) + size_of_val(&*self.handlers) + switches
    }

    #[inline]
    pub fn at(&self, pc: Pc) -> Instruction {
        self.instructions[pc as usize]
    }

    #[inline]
    pub fn bci(&self, pc: Pc) -> u16 {
        self.bcis[pc as usize]
    }

    /// The handlers that an exception at `pc` can reach, in order, each with its index.
    pub fn handlers_at(&self, pc: Pc) -> impl Iterator<Item = (usize, &Handler)> {
        let mut covering = self.handlers.iter().enumerate().filter(move |(_, it)| (it.start..it.end).contains(&pc));
        let mut is_past_catch_all = false;
        std::iter::from_fn(move || {
            if is_past_catch_all {
                return None;
            }
            let (index, handler) = covering.next()?;
            is_past_catch_all = handler.catch_type == 0;
            Some((index, handler))
        })
    }

    /// Where control goes after `pc`, exceptions aside. A fall-through comes first.
    pub fn successors(&self, pc: Pc) -> Vec<Pc> {
        match self.at(pc) {
            Instruction::Return(_) | Instruction::Throw => vec![],
            Instruction::Goto(target) => vec![target],
            Instruction::If(_, target) => vec![pc + 1, target],
            Instruction::Switch(table) => self.switches[table as usize].targets().collect(),
            _ => vec![pc + 1],
        }
    }
}

/// What is known about a method at each of its instructions.
#[derive(Debug)]
pub struct Analysis {
    pub blocks: Blocks,
    shapes: shape::Shapes,
    liveness: liveness::Liveness,
}

impl Analysis {
    /// `arguments` includes the receiver.
    pub fn new(code: &Bytecode, arguments: &[Kind]) -> Result<Self, BadCode> {
        let blocks = Blocks::new(code)?;
        let shapes = shape::Shapes::new(code, &blocks, arguments)?;
        let liveness = liveness::Liveness::new(code, &blocks);
        Ok(Analysis { blocks, shapes, liveness })
    }

    /// Whether `new` would succeed.
    pub fn check(code: &Bytecode, arguments: &[Kind]) -> Result<(), BadCode> {
        shape::Shapes::new(code, &Blocks::new(code)?, arguments).map(drop)
    }

    /// Roughly, in bytes.
    pub fn size(&self, code: &Bytecode) -> usize {
        let of_block = size_of::<(Block, Shape, BitSet)>() + code.max_locals + 6 * size_of::<usize>();
        size_of::<Self>() + code.instructions.len() + self.blocks.all.len() * of_block
    }

    /// Whether each instruction holds a fixed number of monitors, and no way out leaves one held. Compilers need this.
    pub fn has_balanced_monitors(&self) -> bool {
        self.shapes.balanced_monitors
    }

    /// Monitors entered and not yet exited before `pc`, if they are balanced.
    pub fn monitors_at(&self, pc: Pc) -> usize {
        self.shapes.monitors[pc as usize].into()
    }

    /// The locals that may be read at or after `pc` before they are written.
    pub fn live_locals_at(&self, code: &Bytecode, pc: Pc) -> BitSet {
        self.liveness.before(code, &self.blocks, pc)
    }

    /// The frame before the reachable instruction `pc`.
    pub fn whole_shape_at(&self, code: &Bytecode, pc: Pc) -> Shape {
        self.shapes.before(code, &self.blocks, pc)
    }

    /// The same, with dead locals emptied.
    pub fn shape_at(&self, code: &Bytecode, pc: Pc) -> Shape {
        let mut shape = self.whole_shape_at(code, pc);
        let live = self.live_locals_at(code, pc);
        for (index, local) in shape.locals.iter_mut().enumerate() {
            if !live.contains(index) {
                *local = None;
            }
        }
        shape
    }
}

#[cfg(test)]
mod tests;
