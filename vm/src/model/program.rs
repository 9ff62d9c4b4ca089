//! Translates a method's instructions to `Op`s, fusing each with the loads just before it and the store just after.
//!
//! A fused load never reaches the operand stack. So a frame can be entered only at the first instruction of such a
//! group, which every jump, handler and return is. A deoptimization may land anywhere, and runs a translation that
//! fuses nothing.

use lanner_bytecode::{BinaryOp, Bytecode, Instruction, Kind, Pc, Type};
use lanner_classfile::Store;
use once_cell::sync::OnceCell;
use smallvec::SmallVec;

use super::body::Body;
use super::method::Method;
use super::op::{FRAME_HEADER_SIZE, FrameSlot, Op, Operation, Right};

const NONE: u32 = u32::MAX;

pub struct Program {
    ops: Box<[Op]>,
    /// By `Pc`.
    places: Box<[Position]>,
    unfused: OnceCell<Box<Program>>,
}

#[derive(Clone, Copy)]
struct Position {
    /// The op at which to go on, or `NONE` within a group.
    op: u32,
    /// Slots on the operand stack before the instruction, or `NONE` if it is unreachable.
    depth: u32,
}

impl Program {
    /// `links` is the address of the first instruction's `LinkWord`.
    pub fn new(method: &Method, code: &Bytecode, links: u32) -> Program {
        Translator::run(method, code, links, true)
    }

    pub(super) fn moved_to(self, store: &mut impl Store) -> Program {
        Program { ops: store.take_box(self.ops), places: store.take_box(self.places), unfused: OnceCell::new() }
    }

    /// Drops one that has been moved to a store.
    pub(super) fn leave_in_store(self) {
        std::mem::forget((self.ops, self.places));
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        size_of_val(&*self.ops) + size_of_val(&*self.places) + self.unfused.get().map_or(0, |unfused| unfused.size())
    }

    #[inline(always)]
    pub(crate) fn first(&self) -> *const Op {
        self.ops.as_ptr()
    }

    #[inline]
    pub(crate) fn depth_at(&self, pc: Pc) -> usize {
        self.places[pc as usize].depth as usize
    }
}

impl Body {
    /// Where a frame goes on that stands before `pc` with all its operands on the stack.
    #[inline]
    pub(crate) fn op_at(&self, pc: Pc) -> *const Op {
        let find = |program: &Program| program.ops.get(program.places[pc as usize].op as usize).map(std::ptr::from_ref);
        let unfused = || Box::new(Translator::run(&self.method, &self.code, self.link_address(0), false));
        find(self.program()).or_else(|| find(self.program().unfused.get_or_init(unfused))).expect("`pc` is reachable")
    }

    /// If one of its ops starts at this address. A signal handler may ask, for a method that has a frame.
    pub(crate) fn pc_of_op_at(&self, address: usize) -> Option<Pc> {
        let find = |program: &Program| {
            let offset =
                address.checked_sub(program.first() as usize).filter(|it| it.is_multiple_of(size_of::<Op>()))?;
            Some(program.ops.get(offset / size_of::<Op>())?.pc)
        };
        let program = self.program.existing()?;
        find(program).or_else(|| find(program.unfused.get()?))
    }
}

/// The depth before each instruction, and whether anything jumps to it.
fn survey(code: &Bytecode) -> (Box<[Position]>, Vec<bool>) {
    let count = code.instructions.len();
    let (mut places, mut is_target) = (vec![Position { op: NONE, depth: NONE }; count], vec![false; count]);
    let mut work: Vec<(Pc, u32)> = vec![(0, 0)];
    while let Some((start, mut depth)) = work.pop() {
        is_target[start as usize] = true;
        for (place, &instruction) in places.iter_mut().zip(&code.instructions).skip(start as usize) {
            if place.depth != NONE {
                break;
            }
            place.depth = depth;
            depth = match (instruction, instruction.stack_effect()) {
                (Instruction::Dup { count, .. }, _) => depth + u32::from(count),
                (_, (popped, pushed)) => depth.saturating_sub(popped as u32) + pushed.map_or(0, Kind::slots) as u32,
            };
            match instruction {
                Instruction::If(_, target) | Instruction::Goto(target) => work.push((target, depth)),
                Instruction::Switch(table) => {
                    work.extend(code.switches[table as usize].targets().map(|it| (it, depth)))
                }
                _ => {}
            }
            if let Instruction::Goto(_) | Instruction::Switch(_) | Instruction::Return(_) | Instruction::Throw =
                instruction
            {
                break;
            }
        }
        if work.is_empty() {
            let is_reached =
                |start: Pc, end: Pc| places[start as usize..end as usize].iter().any(|it| it.depth != NONE);
            let handlers =
                code.handlers.iter().filter(|it| !is_target[it.target as usize] && is_reached(it.start, it.end));
            work.extend(handlers.map(|handler| (handler.target, 1)));
        }
    }
    (places.into(), is_target)
}

#[derive(Clone, Copy)]
enum Operand {
    Slot(FrameSlot),
    Bits(u64),
}

struct Translator<'a> {
    method: &'a Method,
    code: &'a Bytecode,
    links: u32,
    ops: Vec<Op>,
    /// The ops that jump.
    jumps: Vec<usize>,
    /// The top operands, which have been loaded but not yet written to their slots.
    pending: SmallVec<[(FrameSlot, Operand); 8]>,
}

fn stack_slot(depth: usize) -> FrameSlot {
    (FRAME_HEADER_SIZE + 8 * depth) as FrameSlot
}

impl Translator<'_> {
    fn run(method: &Method, code: &Bytecode, links: u32, fuses: bool) -> Program {
        let (mut places, is_target) = survey(code);
        let ops = Vec::with_capacity(places.len());
        let mut this = Translator { method, code, links, ops, jumps: Vec::new(), pending: SmallVec::new() };
        let starts_group = |pc: usize| !fuses || is_target[pc];
        let mut next = 0;
        while let Some(place) = places.get_mut(next) {
            let pc = next;
            next += 1;
            if place.depth == NONE {
                continue;
            }
            if starts_group(pc) {
                this.flush();
            }
            if this.pending.is_empty() {
                place.op = this.ops.len() as u32;
            }
            let store = match code.instructions.get(next) {
                Some(&Instruction::Store(_, local)) if !starts_group(next) => Some(this.local(local)),
                _ => None,
            };
            next += usize::from(this.translate(pc as Pc, place.depth as usize, store));
        }
        for index in this.jumps {
            let op = &mut this.ops[index];
            op.extra = (places[op.to as usize].op as i32 - index as i32) * size_of::<Op>() as i32;
        }
        Program { ops: this.ops[..].into(), places, unfused: OnceCell::new() }
    }

    fn local(&self, index: u16) -> FrameSlot {
        8 * (FrameSlot::from(index) - self.code.max_locals as FrameSlot)
    }

    fn emit(&mut self, operation: Operation, op: Op) {
        self.ops.push(Op { code: operation.code(), ..op });
    }

    fn copy(&mut self, to: FrameSlot, source: Operand) {
        match source {
            Operand::Slot(left) => self.emit(Operation::Move, Op { to, left, ..Op::default() }),
            Operand::Bits(bits) => {
                self.emit(Operation::Set, Op { to, left: bits as i32, right: (bits >> 32) as i32, ..Op::default() })
            }
        }
    }

    /// Writes the pending operands to the stack.
    fn flush(&mut self) {
        while let Some((to, source)) = self.pending.pop() {
            match (source, self.pending.last()) {
                (Operand::Slot(left), Some(&(extra, Operand::Slot(right)))) => {
                    self.pending.pop();
                    self.emit(Operation::MoveTwo, Op { to, left, right, extra, ..Op::default() });
                }
                _ => self.copy(to, source),
            }
        }
    }

    /// Pops the top operand, whose place on the stack is `slot`.
    fn take(&mut self, slot: FrameSlot) -> Operand {
        self.pending.pop().map_or(Operand::Slot(slot), |top| top.1)
    }

    fn take_slot(&mut self, slot: FrameSlot) -> FrameSlot {
        match self.take(slot) {
            Operand::Slot(source) => source,
            constant => {
                self.copy(slot, constant);
                slot
            }
        }
    }

    fn take_right(&mut self, kind: Kind, slot: FrameSlot) -> (Right, i32) {
        match self.pending.last() {
            // The only integers that are loaded without the pool are those that fit.
            Some(&(_, Operand::Bits(bits))) if !kind.is_floating() => {
                self.pending.pop();
                (Right::Immediate, bits as i32)
            }
            _ => (Right::InSlot, self.take_slot(slot)),
        }
    }

    fn defer(&mut self, depth: usize, source: Operand) -> bool {
        self.pending.push((stack_slot(depth), source));
        false
    }

    /// Says whether the result has gone to `store`, the local that the next instruction would put it in.
    fn translate(&mut self, pc: Pc, depth: usize, store: Option<FrameSlot>) -> bool {
        use Instruction::*;
        let instruction = self.code.at(pc);
        let (popped, pushed) = instruction.stack_effect();
        let (first, top) = (stack_slot(depth.saturating_sub(popped)), stack_slot(depth));
        let second = |kind: Kind| first + 8 * kind.slots() as FrameSlot;
        let store = store.filter(|_| pushed.is_some() && !matches!(instruction, Invoke(_)));
        let link = (self.links + 8 * pc) as i32;
        let mut op = Op { code: 0, pc, left: first, right: top, to: store.unwrap_or(first), extra: link };
        let operation = match instruction {
            Null => return self.defer(depth, Operand::Bits(0)),
            Immediate(_, value) => return self.defer(depth, Operand::Bits(value as u64)),
            SmallDouble(value) => return self.defer(depth, Operand::Bits(f64::from(value).to_bits())),
            Load(_, local) => return self.defer(depth, Operand::Slot(self.local(local))),
            Dup { count: 1, skip: 0 } => {
                let source = self.pending.last().map_or(Operand::Slot(top - 8), |top| top.1);
                return self.defer(depth, source);
            }
            Nop | Pop(_) => {
                self.flush();
                return false;
            }
            Store(_, local) => {
                let source = self.take(first);
                self.flush();
                self.copy(self.local(local), source);
                return false;
            }
            Increment(local, step) => {
                (op.to, op.left, op.right) = (self.local(local), self.local(local), step.into());
                Operation::Binary(Kind::Int, BinaryOp::Add, Right::Immediate)
            }
            Binary(kind, operator) => {
                let right;
                (right, op.right) = self.take_right(kind, second(kind));
                Operation::Binary(kind, operator, right)
            }
            Compare(kind, if_unordered) => {
                (op.right, op.extra) = (self.take_slot(second(kind)), if_unordered.into());
                Operation::Compare(kind)
            }
            If(test, target) => {
                let right;
                (right, op.right) =
                    if test.with_zero { (Right::Immediate, 0) } else { self.take_right(test.kind, first + 8) };
                op.to = target as i32;
                Operation::If(test.kind, test.condition, right)
            }
            Goto(target) => {
                op.to = target as i32;
                Operation::Goto
            }
            Switch(table) => {
                op.extra = table as i32;
                Operation::Switch
            }
            Return(kind) => {
                op.right = self.method.access.is_synchronized().into();
                Operation::Return(kind.and(self.method.result).unwrap_or(Type::Long))
            }
            PutField(ty, _) => {
                op.right = self.take_slot(first + 8);
                Operation::PutField(ty)
            }
            ArrayLoad(ty) => {
                op.right = self.take_slot(first + 8);
                Operation::ArrayLoad(ty)
            }
            ArrayStore(ty) => {
                (op.to, op.right) = (self.take_slot(first + 16), self.take_slot(first + 8));
                Operation::ArrayStore(ty)
            }
            Dup { .. } | Swap => Operation::Rearrange,
            Constant(..) => Operation::Constant,
            Negate(kind) => Operation::Negate(kind),
            Convert(from, to) => Operation::Convert(from, to),
            Throw => Operation::Throw,
            GetStatic(ty, _) => Operation::GetStatic(ty),
            PutStatic(ty, _) => Operation::PutStatic(ty),
            GetField(ty, _) => Operation::GetField(ty),
            ArrayLength => Operation::ArrayLength,
            Invoke(invoke) => Operation::Invoke(invoke.kind),
            New(_) => Operation::New,
            NewArray(element) => Operation::NewArray(element),
            NewRefArray(_) => Operation::NewArray(Type::Ref),
            NewMultiArray(..) => Operation::NewMultiArray,
            CheckCast(_) => Operation::CheckCast,
            InstanceOf(_) => Operation::InstanceOf,
            MonitorEnter => Operation::MonitorEnter,
            MonitorExit => Operation::MonitorExit,
            RegisterFinalizer => Operation::RegisterFinalizer,
        };
        // These need their operands in a row, or where the collector finds them.
        if popped > 0 && !matches!(instruction, Invoke(_) | NewMultiArray(..) | MonitorEnter | RegisterFinalizer) {
            op.left = self.take_slot(first);
        }
        self.flush();
        if let If(..) | Goto(_) = instruction {
            self.jumps.push(self.ops.len());
        }
        self.emit(operation, op);
        store.is_some()
    }
}
