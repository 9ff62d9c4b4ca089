//! The emitter: its pass over the blocks, and the choice of code for each instruction.
//!
//! Invariants:
//! - Every local is in its frame slot at all times, so the collector, handlers and OSR need no register.
//! - Between blocks, the whole operand stack is in the frame.
//! - The `State` does not change between a branch within an instruction and the label where the paths join, so
//!   operands are put into registers first.
//! - Only `slots.rs` loads or stores a field, an element or a root.

mod allocation;
mod arithmetic;
mod arrays;
mod callee_sites;
mod callees;
mod calls;
mod constants;
mod control;
mod entries;
mod exits;
mod fields;
mod floating;
mod inlining;
mod instrumentation;
mod kernels;
mod listing;
mod monitors;
mod null_checks;
mod operands;
mod shortcuts;
mod slots;
mod slow_paths;
mod type_checks;

use std::collections::BTreeMap;
use std::rc::Rc;

use lanner_bytecode::{Analysis, Bytecode, Instruction, Kind, Pc};
use lanner_policy::Level;
use lanner_vm::compiler::notes::Part;
use lanner_vm::compiler::profile::Profile;
use lanner_vm::compiler::{Bailout, Body, BodyRef, Code, Exits, Object, Placer, PositionRecorder, Query, Site, Task};

use self::callees::{Callee, Paths};
use crate::frame::{Frame, Room};
use crate::pinning::Pinning;
use crate::shortcut::Shortcut;
use crate::state::{FirstLocals, Place, State, Value};
use crate::x64::{Assembler, Label};

/// The prologue writes to the frame before it checks the stack, so a frame must fit the stack's reserve.
const MAX_FRAME_SIZE: i32 = 32 << 10;

/// Code that is emitted after the blocks.
type Deferred<'a> = Box<dyn FnOnce(&mut Emitter<'a>) + 'a>;

struct BlockEntry {
    label: Label,
    /// Some edge into the block comes later in the code, so its state is chosen first and each edge establishes it.
    /// Any other block starts with what all its edges have in common.
    is_fixed: bool,
    state: Option<State>,
}

pub struct Emitter<'a> {
    task: Task,
    /// These three are the compiled method's.
    root: &'a Body,
    code: &'a Bytecode,
    analysis: &'a Analysis,
    query: &'a mut Query,
    /// Only at level 3.
    profile: Option<&'a Profile>,
    frame: Frame,
    pinning: Pinning,
    always_non_null: FirstLocals,
    shortcuts: BTreeMap<Pc, Shortcut>,
    /// Only at level 1: a callee has no counters to keep, and the code no successor to wait for.
    inlines_whole: bool,
    inlined_instructions: usize,
    used_room: Room,
    stable_arrays: Vec<Object>,

    asm: Assembler,
    entries: Vec<BlockEntry>,
    sites: Vec<Site>,
    /// Each access that stands in for a null check, and the code that throws.
    null_faults: Vec<(u32, Label)>,
    exits: Exits,
    positions: PositionRecorder,
    deferred: Vec<Deferred<'a>>,
    class_recorder: Option<Label>,
    handlers: Vec<(Pc, u32)>,

    block: usize,
    /// The reachable block that follows in the code.
    next_block: Option<usize>,
    /// The innermost method that is being inlined.
    callee: Option<Rc<Callee>>,
    paths: Paths,
    /// That callee's, or else the compiled method's.
    body: BodyRef,
    pc: Pc,
    state: State,
    /// One bit for each temporary that the current instruction is using.
    held: u32,
    /// Within a shortcut: the call that it stands for.
    instead_of_faults: Option<Label>,
}

impl<'a> Emitter<'a> {
    /// Without a `room`, the frame has more than its callees can need.
    pub fn new(task: &'a Task, query: &'a mut Query, room: Option<Room>) -> Result<Self, Bailout> {
        let (body, code, analysis) = (&*task.body, &task.body.code, task.body.analysis());
        let shortcuts = inlining::plan_shortcuts(task, query);
        let makes_calls = code.instructions.iter().any(|it| matches!(it, Instruction::Invoke(_)));
        let used_room = Room::of(code, shortcuts.values().map(|it| it.slots).max().unwrap_or(0));
        let ample = Frame::new(code.max_locals, used_room.max(Room::AMPLE));
        let inlines_whole = task.level == Level::Simple
            && query.flags().optimizer.inline
            && makes_calls
            && ample.size <= MAX_FRAME_SIZE;
        let room = room.unwrap_or(if inlines_whole { ample.room } else { used_room });
        let frame = Frame::new(code.max_locals, room.max(used_room));
        if frame.size > MAX_FRAME_SIZE {
            return Err(Bailout(format!("a frame of {} bytes is too large", frame.size)));
        }
        let profile = match task.level {
            Level::Profiling => Some(body.profile().ok_or_else(|| Bailout("the method has no profile".into()))?),
            _ => None,
        };
        let pinning = Pinning::new(code, &analysis.blocks, &body.method.arguments);
        let mut asm = Assembler::default();
        let entries = (0..analysis.blocks.all.len())
            .map(|block| BlockEntry { label: asm.label(), is_fixed: pinning.is_loop_header(block), state: None })
            .collect();
        let mut always_non_null = FirstLocals::default();
        let overwrites_receiver = code.instructions.iter().any(|it| matches!(it, Instruction::Store(_, 0)));
        always_non_null.set(0, !body.method.access.is_static() && !overwrites_receiver);
        Ok(Emitter {
            task: *task,
            root: body,
            code,
            analysis,
            query,
            profile,
            frame,
            pinning,
            always_non_null,
            shortcuts,
            inlines_whole,
            inlined_instructions: 0,
            used_room,
            stable_arrays: Vec::new(),
            asm,
            entries,
            sites: Vec::new(),
            null_faults: Vec::new(),
            exits: Exits::default(),
            positions: PositionRecorder::default(),
            deferred: Vec::new(),
            class_recorder: None,
            handlers: Vec::new(),
            block: 0,
            next_block: None,
            callee: None,
            paths: Paths::default(),
            body: task.body,
            pc: task.osr_entry.unwrap_or(0),
            state: State::new(Vec::new(), always_non_null),
            held: 0,
            instead_of_faults: None,
        })
    }

    pub fn emit_method(&mut self) {
        let blocks = &self.analysis.blocks;
        let first = blocks.index_of(self.pc);
        let mut reachable = if first == 0 { blocks.order.blocks.clone() } else { blocks.order_from(first).blocks };
        reachable.sort_unstable();
        let mut handlers: Vec<_> = reachable.iter().flat_map(|&block| &blocks.all[block].handlers).copied().collect();
        handlers.sort_unstable();
        handlers.dedup();
        for &handler in &handlers {
            self.entries[handler].is_fixed = true;
        }

        self.next_block = reachable.first().copied();
        self.mark(Part::Entry);
        if self.task.osr_entry.is_some() {
            self.osr_prologue()
        } else {
            self.prologue()
        }
        self.go_to(first);
        for (position, &block) in reachable.iter().enumerate() {
            self.next_block = reachable.get(position + 1).copied();
            self.emit_block(block);
        }
        self.next_block = None;
        for block in handlers {
            let offset = self.handler_entry(block);
            self.handlers.push((blocks.all[block].start, offset));
        }
        while !self.deferred.is_empty() {
            for emit in std::mem::take(&mut self.deferred) {
                emit(self);
            }
        }
        // The return address of a last call that never returns must still lie within the code.
        self.asm.trap();
    }

    /// What the frame needs, if it has more.
    pub fn better_room(&self) -> Option<Room> {
        Some(self.used_room).filter(|&used| used != self.frame.room)
    }

    pub fn finish(mut self, placer: &mut Placer) -> Result<Code, Bailout> {
        self.query.notes().listing.data = std::mem::take(&mut self.asm.tables);
        let start = placer.place(self.asm.offset() as usize)?;
        let unbound = || Bailout("a jump has no target".into());
        let null_faults = self.null_faults.iter().map(|&(access, label)| Some((access, self.asm.offset_of(label)?)));
        Ok(Code {
            null_faults: null_faults.collect::<Option<_>>().ok_or_else(unbound)?,
            bytes: self.asm.finish(start).ok_or_else(unbound)?,
            sites: self.sites,
            handlers: self.handlers,
            positions: self.positions.finish(),
            exits: self.exits,
            ..Code::default()
        })
    }

    fn emit_block(&mut self, index: usize) {
        let block = &self.analysis.blocks.all[index];
        self.enter_block(index);
        self.pc = block.start;
        while self.pc < block.end {
            self.held = 0;
            self.mark(Part::Instruction(self.pc));
            let instruction = self.code.at(self.pc);
            let next = (self.pc + 1 < block.end).then(|| self.code.at(self.pc + 1));
            match (instruction, next) {
                (Instruction::Compare(kind, if_nan), Some(Instruction::If(test, target)))
                    if test.with_zero && test.kind == Kind::Int =>
                {
                    self.pc += 1;
                    self.mark(Part::Instruction(self.pc));
                    self.compare_and_branch(kind, if_nan, test.condition, target);
                }
                _ => self.emit_instruction(instruction),
            }
            self.pc += 1;
        }
        use Instruction::{Goto, Return, Switch, Throw};
        if !matches!(self.code.at(block.end - 1), Goto(_) | Switch(_) | Return(_) | Throw) {
            self.flush();
            self.go_to(index + 1);
        }
    }

    fn emit_instruction(&mut self, instruction: Instruction) {
        use Instruction::*;
        match instruction {
            Nop => {}
            Null => self.push(Value::constant(Kind::Ref, 0)),
            Immediate(kind, value) => self.push(Value::constant(kind, value as u64)),
            SmallDouble(value) => self.push(Value::constant(Kind::Double, f64::from(value).to_bits())),
            Constant(kind, _) => self.load_constant(kind),
            Load(kind, local) => self.push(Value::new(kind, Place::Slot(local.into()))),
            Store(_, local) => self.store_local(local.into()),
            Increment(local, amount) => self.increment(local.into(), amount.into()),
            ArrayLoad(ty) => self.fold_element(ty).unwrap_or_else(|| self.array_load(ty)),
            ArrayStore(ty) => self.array_store(ty),
            ArrayLength => self.array_length(),
            Pop(count) => self.drop_slots(count.into()),
            Dup { count, skip } => self.duplicate(count, skip),
            Swap => self.swap(),
            Binary(kind, op) if kind.is_floating() => self.float_binary(kind, op),
            Binary(kind, op) => self.integer_binary(kind, op),
            Negate(kind) => self.negate(kind),
            Convert(from, to) => self.convert(from, to),
            Compare(kind, if_nan) => self.three_way_compare(kind, if_nan),
            If(test, target) => self.test_and_branch(test, target),
            Goto(target) => self.goto(target),
            Switch(table) => self.switch(&self.code.switches[table as usize]),
            Return(kind) => self.return_from_method(kind),
            GetStatic(ty, _) => self.get_static(ty),
            PutStatic(ty, _) => self.put_static(ty),
            GetField(ty, _) => self.get_field(ty),
            PutField(ty, _) => self.put_field(ty),
            Invoke(invoke) => match self.shortcut_to_take(invoke) {
                Some(shortcut) => self.take_shortcut(invoke, &shortcut),
                None => self.invoke(invoke),
            },
            New(_) => self.new_object(),
            NewArray(element) => self.new_primitive_array(element),
            NewRefArray(_) => self.new_reference_array(),
            NewMultiArray(dimensions, _) => self.new_multi_array(dimensions.into()),
            Throw => self.throw(),
            CheckCast(_) => self.check_cast(),
            InstanceOf(_) => self.instance_of(),
            RegisterFinalizer => self.register_finalizer(),
            MonitorEnter => self.monitor_enter(),
            MonitorExit => self.monitor_exit(),
        }
    }
}
