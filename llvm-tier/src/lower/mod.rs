//! Translates the SSA to one LLVM function, and runs LLVM on it.
//!
//! References are `ptr addrspace(1)`. The IR holds no address: each thing of the VM is an external symbol.

mod arithmetic;
mod calls;
mod classes;
mod emit;
mod heap;
mod memory;
mod monitors;
mod pipeline;
mod stress;
mod symbols;

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::PhiValue;
use lanner_bytecode::Kind;
use lanner_vm::jit::{Bailout, Constant, OnException, Trap};
pub use pipeline::{Machine, Target};
use rustc_hash::FxHashMap;

use self::emit::{Emitter, Ir, result};
use crate::ssa::{Block, End, Flow, Graph, Op, State, Value};

/// The name of the compiled function.
pub const ENTRY_SYMBOL: &str = "compiled";

/// What the linker needs beside the object.
#[derive(Default)]
pub struct Tables {
    pub symbols: FxHashMap<String, usize>,
    /// By statepoint id. A stack map lists the state's values, the innermost frame first.
    pub sites: Vec<(State, OnException)>,
    pub traps: Vec<Trap>,
}

struct Lowering<'a, 'ctx> {
    graph: &'a Graph,
    ir: Emitter<'a, 'ctx>,
    /// A condition is an `i1` here.
    values: Vec<Option<Ir<'ctx>>>,
    blocks: FxHashMap<Block, BasicBlock<'ctx>>,
    phis: FxHashMap<Value, PhiValue<'ctx>>,
    /// The block that deoptimizes to each state, and the trap's index there.
    exits: FxHashMap<State, (BasicBlock<'ctx>, PhiValue<'ctx>)>,
    /// The object that was allocated last, unless a safepoint or another block has followed.
    young_object: Option<Value>,
    symbols: FxHashMap<usize, Ir<'ctx>>,
    tables: Tables,
    fails_guards: bool,
}

pub fn lower<'ctx>(
    context: &'ctx Context,
    machine: &Machine,
    graph: &Graph,
    fails_guards: bool,
) -> Result<(Module<'ctx>, Tables), Bailout> {
    let module = symbols::prelude(context)?;
    machine.adopt(&module);
    let function = calls::define_function(context, &module, graph);
    let mut lowering = Lowering {
        graph,
        ir: Emitter::new(context, &module, function),
        values: vec![None; graph.value_count()],
        blocks: FxHashMap::default(),
        phis: FxHashMap::default(),
        exits: FxHashMap::default(),
        young_object: None,
        symbols: FxHashMap::default(),
        tables: Tables { symbols: symbols::fixed_symbols(), ..Tables::default() },
        fails_guards,
    };
    let order = Flow::new(graph).order;
    order.iter().for_each(|&block| lowering.open_block(block));
    order.iter().for_each(|&block| lowering.block(block));
    let Lowering { tables, .. } = lowering;
    module.verify().map_err(|fault| Bailout(format!("LLVM refuses the IR: {}", fault.to_string_lossy())))?;
    Ok((module, tables))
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
                let phi = self.ir.phi(self.ir.kind_type(self.graph.kind(parameter)));
                self.phis.insert(parameter, phi);
                Some(phi.as_basic_value())
            };
        }
    }

    fn block(&mut self, block: Block) {
        self.ir.enter(self.blocks[&block]);
        self.young_object = None;
        for &value in &self.graph[block].body {
            self.young_object.take_if(|_| self.graph[value].op.is_safepoint());
            self.instruction(value);
        }
        match &self.graph[block].end {
            End::Unreachable => self.ir.unreachable(),
            End::Jump(target, args) => {
                for (parameter, &arg) in self.graph[*target].parameters.iter().zip(args) {
                    let passed = self.value(arg);
                    self.phis[parameter].add_incoming(&[(&passed, self.ir.here())]);
                }
                self.ir.jump(self.blocks[target]);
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
        // These three take an operand as something other than its value.
        self.values[value.index()] = match node.op {
            Op::Guard(trap, expected) => return self.guard(node.args[0], expected, trap, state()),
            Op::Call { resumes } => self.call_java(&node.args, node.kind, resumes, state()),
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
            ExactAdd => self.ir.add_exactly(args[0], args[1]),
            Negate => self.negate(args[0]),
            Convert(to) => self.convert(args[0], to),
            Compare(if_nan) => self.compare(args[0], args[1], if_nan),
            Test(condition, if_nan) => self.test(condition, if_nan, args[0], args[1]),
            InBounds => self.ir.compare(IntPredicate::ULT, args[0], args[1]),
            Math(function) => self.math(function, kind, args),
            ClassOf => self.class_of(args[0]),
            ArrayLength => self.array_length(args[0]),
            ElementClass => self.element_class(args[0]),
            Mirror => self.mirror(args[0]),
            IsSubtype => self.is_subtype(args[0], args[1], self.graph.as_class(node.args[1])),
            IsInstance(if_null) => self.is_instance(args[0], args[1], self.graph.as_class(node.args[1]), if_null),
            IsInitialized => self.is_initialized(args[0]),
            SelectMethod(resolved) => self.select_method(resolved, args[0]),
            SelectDynamically => result(self.call_leaf("Select", args)),
            CurrentThread => self.current_thread(),
            IdentityHash => self.identity_hash(args[0]),
            LoadField(field, volatile) => self.load_field(field, args.first().copied(), volatile),
            LoadElement { array, ty } => self.load_element(array, ty, args[0], args[1]),
            LoadRaw { ty, volatile } => self.load_raw(ty, volatile, args),
            CompareAndExchange => self.compare_and_exchange(args),
            New(class) => {
                self.young_object = class.allocates_inline().then_some(value);
                self.new_object(class, state())
            }
            NewArray(class) => self.new_array(class, args[0], state()),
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
        let stores_null = node.args.last().is_some_and(|&arg| self.graph.is_null(arg));
        match node.op {
            StoreField(field) => {
                let is_in_young = !field.access.is_static() && Some(node.args[0]) == self.young_object;
                self.store_field(field, args, !stores_null && !is_in_young);
            }
            StoreElement { array, ty } => self.store_element(array, ty, args, !stores_null),
            CopyElements(ty) => self.copy_elements(ty, args),
            StoreRaw { ty, volatile } => self.store_raw(ty, volatile, args),
            Fence(fence) => self.fence(fence),
            KeepAlive => _ = self.ir.intrinsic("llvm.fake.use", &[], args),
            Initialize => _ = self.call_runtime("Initialize", args, state(), OnException::Dispatch),
            Lock => self.lock(args[0], state()),
            UnlockTop => self.unlock_top(),
            CheckStack => self.check_stack(state()),
            Poll => self.poll(state()),
            ClearException => self.clear_exception(),
            Throw => _ = self.call_runtime("Throw", args, state(), OnException::Propagate),
            other => unreachable!("{other:?} computes a value"),
        }
    }
}
