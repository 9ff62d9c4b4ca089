//! Translates the SSA to one LLVM function, and runs LLVM on it.
//!
//! References are `ptr addrspace(1)`. The IR holds no address: each thing of the VM is an external symbol.
//!
//! It must not change the graph, ask the VM's `Query`, or read the object that LLVM emits.

mod allocation;
mod arithmetic;
mod branchless;
mod calls;
mod cards;
mod classes;
mod diagnostics;
mod downcalls;
mod emit;
mod extremes;
mod heap;
mod homes;
mod inductions;
mod kernels;
mod lines;
mod masked;
mod memory;
mod monitors;
mod passes;
mod pipeline;
mod races;
mod stress;
mod symbols;
mod vector_report;
mod vectors;

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::PhiValue;
use lanner_bytecode::{BinaryOp, BitSet, Kind};
use lanner_flags::Flags;
use lanner_vm::compiler::{Bailout, Constant, OnException, Symbol, Trap};
pub use lines::Lines;
pub use passes::{MIN_TRIPS_TO_WIDEN, passes, required_passes};
pub use pipeline::{Machine, Target};
use rustc_hash::{FxHashMap, FxHashSet};
pub use vector_report::VectorReport;

use self::emit::{Emitter, Ir, built, result};
use self::homes::Homes;
use self::lines::LineWriter;
use self::memory::{Access, Root};
use crate::ir::HOMES;
use crate::ssa::{Block, Effects, End, Flow, Graph, Heap, Loop, Op, State, Value};

/// What the linker needs beside the object.
#[derive(Default)]
pub struct Tables {
    pub symbols: FxHashMap<String, Symbol>,
    /// By statepoint id.
    pub sites: Vec<SitePlan>,
    pub traps: Vec<Trap>,
    /// The statepoint id of each trap's exit.
    pub sites_of_traps: Vec<usize>,
    pub homes: Homes,
    pub lines: Lines,
    /// The graph has instructions of the Vector API.
    pub has_vectors: bool,
}

/// Its stack map lists the operands of the state that are `Homes::listed`, and then the address of the homes, if there are any.
pub struct SitePlan {
    pub state: State,
    pub on_exception: OnException,
    /// `None` for the end of a block.
    pub instruction: Option<Value>,
}

/// The values with a home of which a copy is at hand.
type Loaded<'ctx> = FxHashMap<Value, Ir<'ctx>>;

struct Lowering<'a, 'ctx> {
    graph: &'a Graph,
    ir: Emitter<'a, 'ctx>,
    line_writer: LineWriter<'ctx>,
    /// A condition is an `i1` here.
    values: Vec<Option<Ir<'ctx>>>,
    blocks: FxHashMap<Block, BasicBlock<'ctx>>,
    phis: FxHashMap<Value, PhiValue<'ctx>>,
    /// The block that deoptimizes to each state, the trap's index there, and the statepoint's id.
    exits: FxHashMap<State, (BasicBlock<'ctx>, PhiValue<'ctx>, usize)>,
    unmarked_stores: BitSet,
    broadcast_elements: BitSet,
    latches_to_unroll: Vec<Block>,
    /// The operands of each division that cannot overflow.
    divisions: FxHashSet<&'a [Value]>,
    home_area: Option<Ir<'ctx>>,
    loaded: Loaded<'ctx>,
    instruction: Option<Value>,
    symbols: FxHashMap<Symbol, Ir<'ctx>>,
    tables: Tables,
    fails_guards: bool,
    faults_on_null: bool,
    freezes_vector_loads: bool,
    has_masked_moves: bool,
}

pub fn lower<'ctx>(
    context: &'ctx Context,
    machine: &Machine,
    graph: &Graph,
    flags: &Flags,
) -> Result<(Module<'ctx>, Tables), Bailout> {
    let flow = Flow::new(graph);
    let nodes = flow.order.iter().flat_map(|&block| &graph[block].body).map(|&value| &graph[value]);
    let has_masked_moves = machine.has_masked_moves();
    let module = symbols::prelude(context, nodes.clone(), has_masked_moves)?;
    // To break a false dependence LLVM clears a vector register, which may be one that only the code for null needs.
    let has_floating_results = nodes.clone().any(|node| {
        matches!(node.op, Op::Convert(_) | Op::Math(_) | Op::Binary(BinaryOp::Rem))
            && node.kind.is_some_and(Kind::is_floating)
    });
    let has_vectors = nodes.clone().any(|node| matches!(node.op, Op::Vector(..) | Op::UnboxVector(_)));
    let widest_vector = nodes.clone().filter_map(|node| node.shape).map(|shape| 8 * shape.bytes()).max();
    machine.adopt(&module);
    let function =
        calls::define_function(context, &module, graph, passes::may_use_widest_vectors(graph, &flow), widest_vector);
    let ir = Emitter::new(context, &module, function);
    let mut lowering = Lowering {
        graph,
        line_writer: LineWriter::new(&ir),
        ir,
        values: vec![None; graph.value_count()],
        blocks: FxHashMap::default(),
        phis: FxHashMap::default(),
        exits: FxHashMap::default(),
        unmarked_stores: cards::unmarked_stores(graph, &flow),
        broadcast_elements: vectors::broadcast_elements(graph, &flow),
        latches_to_unroll: if has_vectors { vectors::latches_to_unroll(graph, &flow) } else { Vec::new() },
        divisions: nodes.filter(|node| node.op == Op::Exact(BinaryOp::Div)).map(|node| &node.args[..]).collect(),
        home_area: None,
        loaded: Loaded::default(),
        instruction: None,
        symbols: FxHashMap::default(),
        tables: Tables {
            symbols: symbols::fixed_symbols(),
            homes: Homes::new(graph, &flow),
            has_vectors,
            ..Tables::default()
        },
        fails_guards: flags.stress.deoptimize_a_lot,
        has_masked_moves,
        freezes_vector_loads: has_vectors && machine.may_have_only_first_avx(),
        faults_on_null: flags.optimizer.implicit_null_checks && !has_floating_results && !has_vectors,
    };
    for &block in &flow.order {
        lowering.open_block(block);
    }
    lowering.make_homes();
    lowering.blocks_in_order(&flow);
    let Lowering { tables, line_writer, .. } = lowering;
    line_writer.finish();
    if flags.stress.verify_ssa {
        module.verify().map_err(|fault| Bailout(format!("LLVM refuses the IR: {}", fault.to_string_lossy())))?;
    }
    Ok((module, tables))
}

/// A number stays out of its home where calls come before less than this share of the runs. LLVM spills it around those.
const RARE_CALLS: f64 = 0.3;

/// Whether the homes of references are to be read again after it. Those of numbers are only after a Java call.
fn clobbers(op: Op) -> bool {
    op.is_safepoint() && op.effects() == Effects::Barrier
}

/// A hash table's `hash & (length - 1)` is in bounds unless the table is empty.
fn is_masked_index(graph: &Graph, operands: &[Value]) -> bool {
    let (index, length) = (&graph[operands[0]], operands[1]);
    let is_mask = |&mask: &Value| match (graph[mask].op, &graph[mask].args[..]) {
        (Op::Binary(BinaryOp::Sub), &[from, one]) => from == length && graph.as_integer(one) == Some(1),
        _ => false,
    };
    index.op == Op::Binary(BinaryOp::And) && index.args.iter().any(is_mask)
}

impl<'ctx> Lowering<'_, 'ctx> {
    fn open_block(&mut self, block: Block) {
        let start = self.ir.block(&format!("b{}", self.blocks.len()));
        self.blocks.insert(block, start);
        self.ir.enter(start);
        for (index, &parameter) in self.graph[block].parameters.iter().enumerate() {
            self.values[parameter.index()] = if block == Graph::ENTRY {
                self.ir.function.get_nth_param(index as u32)
            } else {
                let phi = self.ir.phi(self.ir.type_of(&self.graph[parameter], self.graph.kind(parameter)));
                self.phis.insert(parameter, phi);
                Some(phi.as_basic_value())
            };
        }
    }

    /// The area is shown to LLVM as escaping, so that it takes each call to change it.
    fn make_homes(&mut self) {
        let ir = &self.ir;
        ir.enter(self.blocks[&Graph::ENTRY]);
        if self.tables.homes.count > 0 {
            let area = built(ir.builder.build_alloca(ir.context.i64_type().array_type(self.tables.homes.count), HOMES));
            ir.intrinsic("llvm.fake.use", &[], &[area.into()]);
            self.home_area = Some(area.into());
        }
    }

    /// For a routine that LLVM takes to write nothing else. A collection leaves a dead reference's home stale, so LLVM
    /// must not go on believing that it holds that reference.
    fn homes_to_clobber(&self) -> Ir<'ctx> {
        let none = || self.ir.pointer_type().into_pointer_type().get_poison().into();
        self.home_area.filter(|_| self.tables.homes.has_references).unwrap_or_else(none)
    }

    fn home(&self, value: Value) -> Option<Ir<'ctx>> {
        Some(self.ir.offset(self.home_area?, 8 * self.tables.homes.slot(value)? as i32))
    }

    /// After its definition.
    fn send_home(&mut self, value: Value) {
        if let Some(home) = self.home(value) {
            self.loaded.insert(value, self.lowered(value));
            let defined = self.value(value);
            match self.graph.kind(value) {
                Kind::Ref => self.store_root(Root::home(home), defined),
                _ => self.store(home, defined, Access::Home),
            }
        }
    }

    fn blocks_in_order(&mut self, flow: &Flow) {
        let loops = flow.loops(self.graph);
        let mut at_end: FxHashMap<Block, Loaded> = FxHashMap::default();
        for &block in &flow.order {
            let ways = flow.predecessors(block).iter().filter_map(|&source| Some((source, at_end.get(&source)?)));
            self.loaded = self.loaded_after(&ways.collect::<Vec<_>>());
            if flow.is_header(block) {
                self.forget_at_header(loops.iter().find(|shape| shape.header == block));
            }
            self.block(block, flow);
            at_end.insert(block, std::mem::take(&mut self.loaded));
        }
    }

    /// What is at hand where these ways meet.
    fn loaded_after(&self, ways: &[(Block, &Loaded<'ctx>)]) -> Loaded<'ctx> {
        let frequency = |way: &(Block, &Loaded)| self.graph[way.0].frequency;
        let Some(likeliest) = ways.iter().max_by(|a, b| frequency(a).total_cmp(&frequency(b))) else {
            return Loaded::default();
        };
        let total: f64 = ways.iter().map(frequency).sum();
        let kept = likeliest.1.iter().filter_map(|(&value, &copy)| {
            let mut others = ways.iter().filter(|way| way.1.get(&value) != Some(&copy)).peekable();
            let is_original = self.graph.kind(value) != Kind::Ref && copy == self.lowered(value);
            let stays =
                others.peek().is_none() || (is_original && others.map(frequency).sum::<f64>() < RARE_CALLS * total);
            stays.then_some((value, copy))
        });
        kept.collect()
    }

    /// An irreducible loop has no shape.
    fn forget_at_header(&mut self, shape: Option<&Loop>) {
        let graph = self.graph;
        let calls_often = shape.is_none_or(|shape| {
            let has_call =
                |block: &&Block| graph[**block].body.iter().any(|&it| matches!(graph[it].op, Op::Call { .. }));
            let calls: f64 = shape.blocks.iter().filter(has_call).map(|&block| graph[block].frequency).sum();
            calls > RARE_CALLS * graph[shape.header].frequency
        });
        if shape.is_none_or(|shape| shape.instructions(graph).any(|it| clobbers(graph[it].op))) {
            self.forget_loaded(calls_often);
        }
    }

    fn forget_loaded(&mut self, numbers_too: bool) {
        self.loaded.retain(|&value, _| !numbers_too && self.graph.kind(value) != Kind::Ref);
    }

    fn block(&mut self, block: Block, flow: &Flow) {
        self.ir.enter(self.blocks[&block]);
        self.start_line_of_block(block);
        for &parameter in &self.graph[block].parameters {
            self.send_home(parameter);
        }
        for &value in &self.graph[block].body {
            self.instruction = Some(value);
            self.start_line_of(value, block);
            self.instruction(value);
            if clobbers(self.graph[value].op) {
                self.forget_loaded(matches!(self.graph[value].op, Op::Call { .. }));
            }
            self.send_home(value);
        }
        self.instruction = None;
        match self.graph[block].end {
            End::Jump(target, _) if flow.is_header(target) => self.start_line_of_block(target),
            _ => self.start_last_line(block),
        }
        match &self.graph[block].end {
            End::Unreachable => self.ir.unreachable(),
            End::Jump(target, args) => {
                for (parameter, &arg) in self.graph[*target].parameters.iter().zip(args) {
                    let passed = self.value(arg);
                    self.phis[parameter].add_incoming(&[(&passed, self.ir.here())]);
                }
                self.ir.jump(self.blocks[target]);
                if self.latches_to_unroll.contains(&block) {
                    self.ask_for_unrolling();
                }
            }
            End::Branch(condition, edges) => {
                let condition = self.condition(*condition);
                self.ir.branch(condition, edges.map(|edge| (self.blocks[&edge.target], edge.weight)));
            }
            End::Switch(key, cases, default) => {
                let key = self.value(*key);
                let cases: Vec<_> =
                    cases.iter().map(|(key, edge)| (*key, self.blocks[&edge.target], edge.weight)).collect();
                self.ir.switch(key, &cases, (self.blocks[&default.target], default.weight));
            }
            End::Return(result) => {
                let result = result.map(|result| self.value(result));
                self.ir.leave(result);
            }
            End::Deoptimize(trap, state) => {
                let exit = self.exit(*trap, *state);
                self.ir.jump(exit);
            }
        }
    }

    /// A constant object is loaded where it is used, so that it occupies no register in between.
    fn value(&mut self, value: Value) -> Ir<'ctx> {
        match self.graph[value].op {
            Op::Constant(Constant::Bits(bits)) => self.ir.constant(self.graph.kind(value), bits),
            Op::Constant(Constant::Null) => self.ir.null(),
            Op::Constant(Constant::Object(object)) => self.constant_object(object),
            Op::Class(class) => self.class_constant(class),
            Op::Method(method) => self.method_constant(method),
            op if op.is_condition() => self.ir.zero_extend(self.lowered(value), Kind::Int),
            _ if let Some(&copy) = self.loaded.get(&value) => copy,
            _ if let Some(home) = self.home(value) => {
                let copy = match self.graph.kind(value) {
                    Kind::Ref => self.load_root(Root::home(home)),
                    kind => self.load(kind.into(), home, Access::Home),
                };
                self.loaded.insert(value, copy);
                copy
            }
            _ => self.lowered(value),
        }
    }

    fn lowered(&self, value: Value) -> Ir<'ctx> {
        self.values[value.index()].expect("the verifier has found each definition above its uses")
    }

    fn condition(&mut self, value: Value) -> Ir<'ctx> {
        if self.graph[value].op.is_condition() {
            return self.lowered(value);
        }
        let number = self.value(value);
        self.ir.is_nonzero(number)
    }

    fn values(&mut self, values: &[Value]) -> Vec<Ir<'ctx>> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn instruction(&mut self, value: Value) {
        let node = &self.graph[value];
        let state = || node.state.expect("the verifier has found a state on each guard and safepoint");
        // These take an operand as something other than its value.
        self.values[value.index()] = match node.op {
            Op::Guard(trap, expected) => return self.guard(node.args[0], expected, trap, state()),
            Op::Call { resumes } => self.call_java(&node.args, node.kind, resumes, state()),
            Op::CallCritical => self.call_critical(&node.args, node.kind),
            Op::Select => {
                let (condition, choices) = (self.condition(node.args[0]), self.values(&node.args[1..]));
                Some(self.ir.select(condition, choices[0], choices[1]))
            }
            _ => {
                let args = self.values(&node.args);
                match node.kind {
                    Some(kind) => Some(self.expression(value, kind, &args, state)),
                    None => return self.statement(value, &args, state),
                }
            }
        };
    }

    fn expression(&mut self, value: Value, kind: Kind, args: &[Ir<'ctx>], state: impl Fn() -> State) -> Ir<'ctx> {
        use Op::*;
        let node = &self.graph[value];
        match node.op {
            OsrLocal(slot) => self.osr_local(slot, kind),
            Binary(op) => self.binary(op, args[0], args[1]),
            // LLVM then finds the division to be the same, wherever it stands, and makes one instruction of the two.
            Exact(BinaryOp::Rem) if self.divisions.contains(&node.args[..]) => {
                let product = self.binary(BinaryOp::Mul, self.ir.exactly(BinaryOp::Div, args[0], args[1]), args[1]);
                self.binary(BinaryOp::Sub, args[0], product)
            }
            Exact(op) => self.ir.exactly(op, args[0], args[1]),
            Overflows(op) => self.overflows(op, args),
            Negate => self.negate(args[0]),
            Convert(to) => self.convert(args[0], to),
            Compare(if_nan) => self.compare(args[0], args[1], if_nan),
            Test(condition, if_nan) => self.test(condition, if_nan, args[0], args[1]),
            // The table has usually been tested for that. The passes must still see a test of the index.
            InBounds if is_masked_index(self.graph, &node.args) => {
                self.ir.compare(IntPredicate::SGT, args[1], self.ir.like(args[1], 0))
            }
            InBounds => self.ir.compare(IntPredicate::ULT, args[0], args[1]),
            Math(function) => self.math(function, kind, args),
            ClassOf => self.class_of(args[0]),
            ArrayLength => self.array_length(args[0]),
            ElementClass => self.element_class(args[0]),
            ClassFact(fact) => self.class_fact(args[0], fact),
            Mirror => self.mirror(args[0]),
            IsSubtype => self.is_subtype(args[0], args[1], self.graph.as_class(node.args[1])),
            IsInstance(if_null) => self.is_instance(args[0], args[1], self.graph.as_class(node.args[1]), if_null),
            IsInitialized => self.is_initialized(args[0]),
            ArrayClass => self.array_class(args[0]),
            HasFinalizer => self.has_finalizer(args[0]),
            SelectMethod(resolved) => self.select_method(resolved, args[0]),
            SelectDynamically => result(self.call_leaf("Select", args)),
            CurrentThread => self.current_thread(),
            LoadThreadRoot(root) => self.load_thread_root(root),
            IdentityHash => self.identity_hash(args[0]),
            LoadField(field, volatile) => self.load_field(field, args.first().copied(), volatile),
            LoadElement { array, ty } if self.broadcast_elements.contains(value.index()) => {
                let access = Access::Unaligned(Some(Heap::elements(array)));
                self.load(ty, self.element_address(ty, args[0], args[1]), access)
            }
            LoadElement { array, ty } => self.load_element(array, ty, args[0], args[1]),
            RestOfLine(ty) => self.rest_of_line(ty, args[0], args[1]),
            SameBytes => self.same_bytes(args[0], args[1]),
            LoadRaw { ty, volatile, heap } => self.load_raw(ty, volatile, heap, args),
            CompareAndExchange => self.compare_and_exchange(kind, args),
            AtomicAdd => self.atomic_add(args),
            AtomicSwap => self.atomic_swap(kind, args),
            Kernel(kernel) => self.run_kernel(kernel, args),
            Vector(op, shape) => self.vector_expression(op, shape, self.graph[node.args[0]].shape, args),
            UnboxVector(boxing) => self.unbox_vector(boxing, args[0]),
            Allocate(form) => self.allocate(form, args),
            New(class) => {
                let class = self.class_constant(class);
                self.allocate_in_vm("New", &[class], state())
            }
            Clone => self.clone_object(args[0], state()),
            NewArray(element) => self.new_array(element, args, state()),
            NewMultiArray(class) => self.new_multi_array(class, args, state()),
            Unlock(entered) => self.unlock(args[0], entered),
            PendingException => self.pending_exception(),
            MakeFault(fault) => self.make_fault(fault, args, state()),
            other => unreachable!("{other:?} computes no value"),
        }
    }

    fn statement(&mut self, value: Value, args: &[Ir<'ctx>], state: impl Fn() -> State) {
        use Op::*;
        let node = &self.graph[value];
        let needs_card = !self.unmarked_stores.contains(value.index());
        match node.op {
            StoreField(field, order) => self.store_field(field, order, args, needs_card),
            StoreElement { array, ty } => self.store_element(array, ty, args, needs_card),
            CopyElements(ty) => self.copy_elements(ty, args, self.graph.as_integer(node.args[4])),
            StoreRaw { ty, order, heap } => self.store_raw(ty, order, heap, args),
            Vector(op, shape) => self.vector_statement(op, shape, args),
            Fence(fence) => self.fence(fence),
            Publish => _ = self.call_leaf("publish", &[args.first().copied().unwrap_or(self.ir.null())]),
            Relock(above) => self.relock(args[0], above),
            Pause => _ = self.ir.intrinsic("llvm.x86.sse2.pause", &[], &[]),
            KeepAlive | Consume => _ = self.ir.intrinsic("llvm.fake.use", &[], args),
            Initialize => _ = self.call_runtime("Initialize", args, state(), OnException::Dispatch),
            RegisterFinalizer => _ = self.call_runtime("RegisterFinalizer", args, state(), OnException::Dispatch),
            Lock => self.lock(args[0], state()),
            UnlockTop => self.unlock_top(),
            CheckStack => self.check_stack(state()),
            Poll => self.poll(state()),
            StoreThreadRoot(root) => self.store_thread_root(root, args[0]),
            ClearException => self.clear_exception(),
            Throw => _ = self.call_runtime("Throw", args, state(), OnException::Propagate),
            other => unreachable!("{other:?} computes a value"),
        }
    }
}
