//! The kind of each local and stack slot, and the count of held monitors, by forward flow.

use std::collections::BTreeSet;

use crate::{BadCode, Blocks, Bytecode, Instruction, Kind, Pc, bad, duplicate};

/// A frame's slots. `None` is a slot with nothing usable, or the second of a two-slot value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub locals: Vec<Option<Kind>>,
    pub stack: Vec<Option<Kind>>,
}

impl Shape {
    /// The slots that hold a value. Stack slots are numbered after the locals.
    pub fn values(&self) -> impl Iterator<Item = (usize, Kind)> {
        self.locals.iter().chain(&self.stack).enumerate().filter_map(|(slot, kind)| Some((slot, (*kind)?)))
    }

    fn step(&mut self, instruction: Instruction, max_stack: usize) -> Result<(), BadCode> {
        let (popped, pushed) = instruction.stack_effect();
        let depth = self.stack.len();
        let needed = match instruction {
            Instruction::Dup { count, skip } => usize::from(count + skip),
            Instruction::Swap => 2,
            _ => popped,
        };
        if needed > depth {
            return bad("Operand stack underflow");
        }
        match instruction {
            Instruction::Dup { count, skip } => duplicate(&mut self.stack, count, skip),
            Instruction::Swap => self.stack.swap(depth - 1, depth - 2),
            Instruction::Load(kind, local) if self.locals[usize::from(local)] != Some(kind) => {
                return bad("Bad local variable type");
            }
            Instruction::Store(kind, local) => self.store(local.into(), kind),
            _ => {}
        }
        self.stack.truncate(self.stack.len() - popped);
        if let Some(kind) = pushed {
            self.stack.extend(&[Some(kind), None][..kind.slots()]);
        }
        if self.stack.len() > max_stack { bad("Operand stack overflow") } else { Ok(()) }
    }

    fn store(&mut self, local: usize, kind: Kind) {
        if let Some(previous) = local.checked_sub(1)
            && self.locals[previous].is_some_and(|overlapping| overlapping.slots() == 2)
        {
            self.locals[previous] = None;
        }
        self.locals[local..local + kind.slots()].fill(None);
        self.locals[local] = Some(kind);
    }

    /// Returns whether `self` changed.
    fn merge(&mut self, locals: &[Option<Kind>], stack: &[Option<Kind>]) -> Result<bool, BadCode> {
        if self.stack.len() != stack.len() {
            return bad("Inconsistent stack height");
        }
        let pairs = self.locals.iter_mut().zip(locals).chain(self.stack.iter_mut().zip(stack));
        let mut changed = false;
        for (mine, other) in pairs {
            if mine.is_some() && mine != other {
                *mine = None;
                changed = true;
            }
        }
        Ok(changed)
    }
}

#[derive(Debug)]
pub struct Shapes {
    at_block_start: Vec<Option<Shape>>,
    pub monitors: Vec<u8>,
    pub balanced_monitors: bool,
}

impl Shapes {
    pub fn new(code: &Bytecode, blocks: &Blocks, arguments: &[Kind]) -> Result<Self, BadCode> {
        let mut locals: Vec<_> =
            arguments.iter().flat_map(|&kind| [Some(kind), None].into_iter().take(kind.slots())).collect();
        if locals.len() > code.max_locals {
            return bad("Arguments can't fit into locals");
        }
        locals.resize(code.max_locals, None);
        let mut shapes = Shapes {
            at_block_start: vec![None; blocks.all.len()],
            monitors: vec![0; code.instructions.len()],
            balanced_monitors: true,
        };
        shapes.at_block_start[0] = Some(Shape { locals, stack: Vec::new() });
        let mut pending = BTreeSet::from([0]);
        while let Some(index) = pending.pop_first() {
            shapes.flow_through(code, blocks, index, &mut pending)?;
        }
        Ok(shapes)
    }

    fn flow_through(
        &mut self,
        code: &Bytecode,
        blocks: &Blocks,
        index: usize,
        pending: &mut BTreeSet<usize>,
    ) -> Result<(), BadCode> {
        let block = &blocks.all[index];
        let mut shape = self.before(code, blocks, block.start);
        let mut monitors = self.monitors[block.start as usize];
        let mut flow_into = |this: &mut Self, target: usize, locals: &[_], stack: &[_], monitors: u8| {
            let held = &mut this.monitors[blocks.all[target].start as usize];
            let changed = match &mut this.at_block_start[target] {
                Some(known) => known.merge(locals, stack)?,
                unseen => {
                    *unseen = Some(Shape { locals: locals.to_vec(), stack: stack.to_vec() });
                    *held = monitors;
                    true
                }
            };
            this.balanced_monitors &= *held == monitors;
            if changed {
                pending.insert(target);
            }
            if stack.len() > code.max_stack { bad("Operand stack overflow") } else { Ok(()) }
        };
        for pc in block.start..block.end {
            let instruction = code.at(pc);
            self.monitors[pc as usize] = monitors;
            let can_throw = instruction.can_throw() || (block.is_stoppable && pc == block.start);
            for &handler in block.handlers.iter().filter(|_| can_throw) {
                flow_into(self, handler, &shape.locals, &[Some(Kind::Ref)], monitors)?;
            }
            // An exception that leaves a monitor held is replaced, which only the interpreter does. Kotlin leaves its
            // exits uncovered, and one that fails throws that same exception.
            if monitors > 0 && instruction.can_throw() && !matches!(instruction, Instruction::MonitorExit) {
                self.balanced_monitors &= code.handlers_at(pc).any(|(_, handler)| handler.catch_type == 0);
            }
            shape.step(instruction, code.max_stack)?;
            let after = match instruction {
                Instruction::MonitorEnter => monitors.checked_add(1),
                Instruction::MonitorExit => monitors.checked_sub(1),
                Instruction::Return(_) => Some(monitors).filter(|&held| held == 0),
                _ => Some(monitors),
            };
            self.balanced_monitors &= after.is_some();
            monitors = after.unwrap_or(monitors);
        }
        block.successors.iter().try_for_each(|&next| flow_into(self, next, &shape.locals, &shape.stack, monitors))
    }

    pub fn before(&self, code: &Bytecode, blocks: &Blocks, pc: Pc) -> Shape {
        let index = blocks.index_of(pc);
        let mut shape = self.at_block_start[index].clone().expect("only reachable code has a shape");
        for earlier in blocks.all[index].start..pc {
            shape.step(code.at(earlier), code.max_stack).expect("the analysis has passed this block");
        }
        shape
    }
}
