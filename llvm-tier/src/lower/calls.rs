//! The calling convention, and every way in and out of the function: calls, polls, guards and exceptions.

use inkwell::attributes::AttributeLoc;
use inkwell::basic_block::BasicBlock;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::{BasicMetadataTypeEnum, BasicType, FunctionType};
use inkwell::values::{AnyValue, CallSiteValue, FunctionValue, OperandBundle};
use lanner_bytecode::{Kind, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::kernels::{Kernel, Touches};
use lanner_vm::compiler::layout::{method, thread};
use lanner_vm::compiler::{Fault, OnException, Symbol, ThreadRoot, Trap};

use super::emit::{Ir, arguments, attribute, built, result, storage_type};
use super::memory::{Access, DEREFERENCEABLE_BYTES, Root};
use super::{Lowering, SitePlan};
use crate::ir::ENTRY_SYMBOL;
use crate::ssa::{Graph, INTEGER_ARGUMENT_REGISTERS, Op, State, Value};

/// `graalcc` takes System V's arguments, and never allocates r14 or r15.
const DEFINITION_CONVENTION: u32 = 107;
/// `preserve_nonecc` saves nothing, and passes r12, r13, r14, r15, System V's six, r11 and rax.
pub(super) const CALL_CONVENTION: u32 = 21;
const GUARD_WEIGHT: u32 = 1 << 20;

pub(super) fn function_type<'ctx>(
    context: &'ctx Context,
    args: &[BasicMetadataTypeEnum<'ctx>],
    result: Option<Kind>,
) -> FunctionType<'ctx> {
    match result {
        Some(kind) => storage_type(context, kind.into()).fn_type(args, false),
        None => context.void_type().fn_type(args, false),
    }
}

pub fn define_function<'ctx>(
    context: &'ctx Context,
    module: &Module<'ctx>,
    graph: &Graph,
    may_use_widest_vectors: bool,
    widest_vector: Option<usize>,
) -> FunctionValue<'ctx> {
    let kinds: Vec<Kind> = graph[Graph::ENTRY].parameters.iter().map(|&parameter| graph.kind(parameter)).collect();
    let types: Vec<_> = kinds.iter().map(|&kind| storage_type(context, kind.into()).into()).collect();
    let function = module.add_function(ENTRY_SYMBOL, function_type(context, &types, graph.result), None);
    function.set_call_conventions(DEFINITION_CONVENTION);
    function.set_gc("statepoint-example");
    function.add_attribute(AttributeLoc::Function, attribute(context, "nounwind", 0));
    // LLVM would split the Vector API's vectors where they are wider than those that it prefers.
    let legal_width = widest_vector.unwrap_or(0).to_string();
    let settings = [
        ("frame-pointer", "all"),
        ("no_callee_saved_registers", ""),
        ("no-realign-stack", ""),
        ("disable-tail-calls", "true"),
        ("min-legal-vector-width", &legal_width),
    ];
    // Without this, LLVM takes the width that suits the CPU.
    let width = (!may_use_widest_vectors).then_some(("prefer-vector-width", "256"));
    for (name, value) in settings.into_iter().chain(width) {
        function.add_attribute(AttributeLoc::Function, context.create_string_attribute(name, value));
    }
    for (index, kind) in (0..).zip(kinds) {
        let of_reference = [("align", 8), ("dereferenceable_or_null", DEREFERENCEABLE_BYTES)];
        for (name, value) in of_reference.into_iter().filter(|_| kind == Kind::Ref).chain([("noundef", 0)]) {
            function.add_attribute(AttributeLoc::Param(index), attribute(context, name, value));
        }
    }
    function
}

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn routine(&self, name: &str) -> FunctionValue<'ctx> {
        self.ir.module.get_function(name).expect("the prelude declares each routine")
    }

    /// Calls a routine that reaches no safepoint.
    pub(super) fn call_leaf(&self, name: &str, args: &[Ir<'ctx>]) -> CallSiteValue<'ctx> {
        let routine = self.routine(name);
        let call = built(self.ir.builder.build_call(routine, &arguments(args), ""));
        call.set_call_convention(routine.get_call_conventions());
        call
    }

    pub(super) fn call_kernel(&mut self, kernel: Kernel, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let (ir, name) = (&self.ir, format!("kernel {}", kernel.name()));
        let function = ir.module.get_function(&name).unwrap_or_else(|| {
            let types: Vec<_> = args.iter().map(|arg| arg.get_type().into()).collect();
            let function = ir.module.add_function(&name, function_type(ir.context, &types, Some(Kind::Long)), None);
            let model = self.routine(match kernel.touches() {
                Touches::Nothing => "kernel.pure",
                Touches::Reads => "kernel.reads",
                Touches::Writes(_) | Touches::WritesAny => "kernel.writes",
                Touches::WritesReceiver | Touches::WritesNative => "kernel.writes_all",
            });
            let attributes = model.attributes(AttributeLoc::Function);
            for attribute in attributes {
                function.add_attribute(AttributeLoc::Function, attribute);
            }
            function
        });
        let call = built(ir.builder.build_call(function, &arguments(args), ""));
        self.tables.symbols.insert(name, Symbol::Kernel(kernel));
        result(call)
    }

    pub(super) fn call_with_state(
        &mut self,
        (ty, callee): (FunctionType<'ctx>, Ir<'ctx>),
        args: &[Ir<'ctx>],
        state: State,
        on_exception: OnException,
    ) -> CallSiteValue<'ctx> {
        self.spill_vectors(state);
        let operands = self.tables.homes.listed(self.graph, state);
        let operands = self.values(&operands).into_iter().chain(self.home_area);
        let values: Vec<_> = operands.map(|operand| operand.as_any_value_enum()).collect();
        let (bundles, callee) = ([OperandBundle::create("deopt", &values)], callee.into_pointer_value());
        let call =
            built(self.ir.builder.build_indirect_call_with_operand_bundles(ty, callee, &arguments(args), &bundles, ""));
        self.ir.set_string_attribute(call, "statepoint-id", &self.tables.sites.len().to_string());
        self.tables.sites.push(SitePlan { state, on_exception, instruction: self.instruction });
        call
    }

    pub(super) fn call_runtime(
        &mut self,
        name: &str,
        args: &[Ir<'ctx>],
        state: State,
        on_exception: OnException,
    ) -> CallSiteValue<'ctx> {
        let routine = self.routine(name);
        let call = self.call_with_state(callee(routine), args, state, on_exception);
        call.set_call_convention(routine.get_call_conventions());
        call
    }

    pub(super) fn call_java(
        &mut self,
        operands: &[Value],
        kind: Option<Kind>,
        resumes: bool,
        state: State,
    ) -> Option<Ir<'ctx>> {
        let on_exception = if resumes { OnException::Resume } else { OnException::Dispatch };
        let method = match self.graph[operands[0]].op {
            _ if self.graph.kind(operands[0]) == Kind::Long => return self.call_c(operands, kind, on_exception, state),
            Op::Method(method) => self.method_symbol(method),
            _ => {
                let address = self.value(operands[0]);
                self.ir.pointer_to(address)
            }
        };
        // Poison takes a register's place in the convention without a move into it.
        let unused = Ir::from(self.ir.context.i64_type().get_poison());
        let (mut args, mut integers) = (vec![method, unused, unused, unused], 0);
        for arg in self.values(&operands[1..]) {
            if !arg.is_float_value() {
                if integers == INTEGER_ARGUMENT_REGISTERS {
                    args.extend([unused; 2]);
                }
                integers += 1;
            }
            args.push(arg);
        }
        let types: Vec<_> = args.iter().map(|arg| arg.get_type().into()).collect();
        let entry = self.load_as(self.ir.pointer_type(), self.ir.offset(method, method::ENTRY), Access::Vm);
        let call =
            self.call_with_state((function_type(self.ir.context, &types, kind), entry), &args, state, on_exception);
        call.set_call_convention(CALL_CONVENTION);
        call.add_attribute(AttributeLoc::Function, attribute(self.ir.context, "nounwind", 0));
        kind.map(|_| result(call))
    }

    /// The block that deoptimizes to `state`, for an edge from the current block.
    pub(super) fn exit(&mut self, trap: Trap, state: State) -> BasicBlock<'ctx> {
        let here = self.ir.here();
        if !self.exits.contains_key(&state) {
            let exit = self.ir.block("exit");
            self.ir.enter(exit);
            let trap_index = self.ir.phi(self.ir.kind_type(Kind::Int));
            let result_type = self.ir.function.get_type().get_return_type();
            let deoptimize = match result_type {
                Some(ty) => self.ir.declare_intrinsic("llvm.experimental.deoptimize", &[ty]),
                None => self.routine("llvm.experimental.deoptimize.isVoid"),
            };
            let call =
                self.call_with_state(callee(deoptimize), &[trap_index.as_basic_value()], state, OnException::Dispatch);
            // The stub saves every register, so numbers need not be spilled for it.
            self.ir.set_string_attribute(call, "deopt-lowering", "live-in");
            self.ir.leave(result_type.map(|_| result(call)));
            self.exits.insert(state, (exit, trap_index, self.tables.sites.len() - 1));
            self.ir.enter(here);
        }
        let (exit, trap_index, site) = self.exits[&state];
        trap_index.add_incoming(&[(&self.ir.int(self.tables.traps.len() as i32), here)]);
        self.tables.traps.push(trap);
        self.tables.sites_of_traps.push(site);
        exit
    }

    pub(super) fn guard(&mut self, condition: Value, expected: bool, trap: Trap, state: State) {
        if self.fails_guards {
            self.fail_guard_when_due(trap, state);
        }
        let is_null_test = self.graph[condition].args.last().is_some_and(|&it| self.graph.is_null(it)) && !expected;
        let (condition, start) = (self.condition(condition), self.ir.here());
        let (exit, next) = ((self.exit(trap, state), 1), (self.ir.next_block(), GUARD_WEIGHT));
        self.ir.branch(condition, if expected { [next, exit] } else { [exit, next] });
        // LLVM then leaves the test to an access through that reference, if one comes next.
        let is_implicit = self.faults_on_null && is_null_test && trap.reason == Reason::NullCheck;
        if is_implicit && let Some(branch) = start.get_terminator() {
            self.ir.annotate(branch, "make.implicit", &[]);
        }
        self.ir.enter(next.0);
    }

    pub(super) fn check_stack(&mut self, state: State) {
        self.either_way(
            |this, slow| this.ir.proceed_if(this.has_stack_room(), slow),
            |this| {
                this.call_runtime("CheckStack", &[this.homes_to_clobber()], state, OnException::Propagate);
            },
        );
    }

    pub(super) fn poll(&mut self, state: State) {
        let unless_requested = |this: &mut Self, slow| {
            let request = this.load(Type::Byte, this.thread(thread::POLL), Access::Vm);
            this.ir.proceed_if(this.ir.equals(request, this.ir.like(request, 0)), slow);
        };
        self.either_way(unless_requested, |this| {
            this.call_runtime("Poll", &[this.homes_to_clobber()], state, OnException::Dispatch);
        });
    }

    pub(super) fn osr_local(&self, slot: u32, kind: Kind) -> Ir<'ctx> {
        let locals = self.load_as(self.ir.pointer_type(), self.thread(thread::OSR_LOCALS), Access::Vm);
        let address = self.ir.offset(locals, 8 * slot as i32);
        match kind {
            Kind::Ref => self.load_root(Root::of_thread(address)),
            _ => self.load(kind.into(), address, Access::Vm),
        }
    }

    pub(super) fn current_thread(&self) -> Ir<'ctx> {
        self.load_non_null_root(Root::of_thread(self.thread(thread::root(ThreadRoot::Current))))
    }

    pub(super) fn load_thread_root(&self, root: ThreadRoot) -> Ir<'ctx> {
        self.load_root(Root::of_thread(self.thread(thread::root(root))))
    }

    pub(super) fn store_thread_root(&self, root: ThreadRoot, object: Ir<'ctx>) {
        self.store_root(Root::of_thread(self.thread(thread::root(root))), object);
    }

    pub(super) fn pending_exception(&self) -> Ir<'ctx> {
        self.load_root(Root::of_thread(self.thread(thread::PENDING_EXCEPTION)))
    }

    pub(super) fn clear_exception(&self) {
        self.store_root(Root::of_thread(self.thread(thread::PENDING_EXCEPTION)), self.ir.null());
    }

    pub(super) fn make_fault(&mut self, fault: Fault, details: &[Ir<'ctx>], state: State) -> Ir<'ctx> {
        let mut args = [&[self.ir.int(fault as i32)], details].concat();
        args.resize(3, self.ir.int(0));
        result(self.call_runtime("MakeFault", &args, state, OnException::Dispatch))
    }
}

fn callee(function: FunctionValue) -> (FunctionType, Ir) {
    (function.get_type(), function.as_global_value().as_pointer_value().into())
}
