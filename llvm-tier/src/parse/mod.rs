//! Turns bytecode and its profile into SSA, inlining as it goes.
//!
//! The builder follows one `Path` at a time. A path that reaches the start of a bytecode block waits there until the
//! others have, so each block is parsed once, with all that is known on every way into it.
//!
//! It must not run a pass or touch LLVM. Of what can change, it learns only by asking the `Query`, or from the profile.

mod access;
mod arrays;
mod blocks;
mod calls;
mod checks;
mod downcalls;
mod exceptions;
mod facts;
mod inline;
mod instructions;
mod intrinsics;
mod kernels;
mod limits;
mod loops;
mod math;
mod merged_constants;
mod path;
mod peeling;
mod ranking;
mod raw;
mod receivers;
mod reflection;
mod region;
mod states;
mod vectors;

use lanner_bytecode::{Instruction, Kind, Pc, Type};
use lanner_vm::compiler::profile::Profile;
use lanner_vm::compiler::{Bailout, BodyRef, Context, Continuation, Object, Position, Query, Task};
use rustc_hash::FxHashMap;

use self::facts::Facts;
use self::limits::Limits;
use self::merged_constants::MergedConstants;
use self::path::{Frame, Path};
use self::ranking::Ranking;
use crate::ssa::{End, Graph, Op, State, Value};

/// A larger graph would keep LLVM busy for many seconds.
const MAX_VALUES: usize = 60_000;

/// The current path has ended: it has jumped, returned, thrown or deoptimized.
struct Ended;

type Step<T = ()> = Result<T, Ended>;

struct Builder<'a> {
    graph: Graph,
    query: &'a mut Query,
    /// The compiled method, then each method that is being inlined.
    scopes: Vec<Scope>,
    path: Path,
    /// What holds for a value wherever it exists.
    facts: FxHashMap<Value, Facts>,
    merged_constants: FxHashMap<Value, MergedConstants>,
    /// For each constant array from a stable field, how many of its dimensions are stable.
    stable_arrays: FxHashMap<Object, usize>,
    ranking: &'a mut Ranking,
    limits: Limits,
    /// Only the region of the compiled method that has run is to be parsed.
    is_large: bool,
}

/// One activation of a method.
struct Scope {
    body: BodyRef,
    /// In a second compile, unless the study has not seen this call.
    context: Option<Context>,
    pc: Pc,
    caller: Option<State>,
    /// Its expected runs for each run of the compiled method.
    frequency: f64,
    /// What inlining it is worth for each byte: no more than its callers are, since it needs them.
    benefit: f64,
    receiver: Option<Value>,
    agenda: blocks::Agenda,
    /// The paths that leave an inlined method, each with only its result or its exception on the stack.
    returns: Vec<Path>,
    throws: Vec<Path>,
}

impl Scope {
    fn new(
        body: BodyRef,
        context: Option<Context>,
        pc: Pc,
        caller: Option<State>,
        frequency: f64,
        benefit: f64,
    ) -> Self {
        let agenda = blocks::Agenda::new(&body);
        Scope {
            body,
            context,
            pc,
            caller,
            frequency,
            benefit,
            receiver: None,
            agenda,
            returns: Vec::new(),
            throws: Vec::new(),
        }
    }
}

/// Builds again, inlining less, until the graph fits its budget.
pub fn build(task: &Task, query: &mut Query) -> Result<Graph, Bailout> {
    let mut ranking = Ranking::new(Limits::of(query));
    loop {
        let graph = build_once(task, query, &mut ranking)?;
        if !ranking.raise_floor(&graph) {
            if region::is_large(&task.body) {
                region::check_size(&graph)?;
            }
            return Ok(graph);
        }
        query.start_again();
    }
}

fn build_once(task: &Task, query: &mut Query, ranking: &mut Ranking) -> Result<Graph, Bailout> {
    let (limits, context) = (Limits::of(query), query.root_context());
    let mut builder = Builder {
        graph: Graph::new(task.body.method.result.map(Type::kind)),
        query,
        scopes: vec![Scope::new(task.body, context, task.osr_entry.unwrap_or(0), None, 1.0, f64::INFINITY)],
        path: Path::new(Graph::ENTRY),
        facts: FxHashMap::default(),
        merged_constants: FxHashMap::default(),
        stable_arrays: FxHashMap::default(),
        ranking,
        limits,
        is_large: region::is_large(&task.body),
    };
    builder.graph.position = Some(Position::outermost(task.body.method, builder.pc()));
    match task.osr_entry {
        Some(pc) => builder.enter_loop(pc),
        None => builder.enter_method(),
    }
    builder.parse_scope();
    builder.graph.position = None;
    builder.ranking.charge(f64::INFINITY, builder.graph.value_count());
    if builder.is_too_large() { Err(Bailout("the graph is too large".into())) } else { Ok(builder.graph) }
}

impl Builder<'_> {
    fn enter_method(&mut self) {
        let method = self.body().method;
        let parameters = method.arguments.iter().map(|&kind| self.graph.add_parameter(Graph::ENTRY, kind));
        let arguments: Vec<Value> = parameters.collect();
        let first_declared = usize::from(!method.access.is_static());
        if first_declared == 1 {
            self.facts.insert(arguments[0], Facts { non_null: true, ..Facts::declared(method.holder) });
        }
        for (&argument, descriptor) in
            arguments[first_declared..].iter().zip(method.signature().parameter_descriptors())
        {
            self.declare(argument, method.holder, descriptor);
        }
        self.path.frame = Frame::for_call(&self.graph, &self.body(), &arguments);
        let state = self.state(Continuation::Enter, 0, 0);
        self.append(Op::CheckStack, &[], None, Some(state));
        self.lock_method();
    }

    fn enter_loop(&mut self, pc: Pc) {
        let body = self.body();
        self.path.frame = Frame::for_call(&self.graph, &body, &[]);
        for (slot, kind) in body.analysis().shape_at(&body.code, pc).values() {
            self.path.frame.locals[slot] = Some(self.append(Op::OsrLocal(slot as u32), &[], Some(kind), None));
        }
        let keeps_receiver = !body.method.access.is_static()
            && !body.code.instructions.iter().any(|instruction| matches!(instruction, Instruction::Store(_, 0)));
        if keeps_receiver && let Some(receiver) = self.path.frame.locals[0] {
            self.facts.insert(receiver, Facts { non_null: true, ..Facts::declared(body.method.holder) });
        }
        let state = self.state_before();
        self.append(Op::CheckStack, &[], None, Some(state));
    }

    fn is_too_large(&self) -> bool {
        self.graph.value_count() > MAX_VALUES
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the compiled method's scope is never popped")
    }

    fn body(&self) -> BodyRef {
        self.scopes[self.scopes.len() - 1].body
    }

    fn context(&self) -> Option<Context> {
        self.scopes[self.scopes.len() - 1].context
    }

    fn pc(&self) -> Pc {
        self.scopes[self.scopes.len() - 1].pc
    }

    /// To another instruction of the innermost scope.
    fn move_to(&mut self, pc: Pc) {
        self.scope().pc = pc;
        self.graph.position = self.graph.position.map(|position| position.at(pc));
    }

    fn instruction(&self) -> Instruction {
        self.body().code.at(self.pc())
    }

    fn profile(&self) -> Option<&Profile> {
        self.scopes[self.scopes.len() - 1].body.profile()
    }

    fn append(&mut self, op: Op, args: &[Value], kind: Option<Kind>, state: Option<State>) -> Value {
        let value = self.graph.append(self.path.block, op, args, kind, state);
        self.path.note(&mut self.graph, value);
        value
    }

    /// Appends an instruction that has no result and no frame state.
    fn perform(&mut self, op: Op, args: &[Value]) {
        self.append(op, args, None, None);
    }

    fn compute(&mut self, op: Op, args: &[Value], kind: Kind) -> Value {
        self.graph.compute(self.path.block, op, args, kind)
    }

    fn end(&mut self, end: End) -> Ended {
        self.graph[self.path.block].end = end;
        Ended
    }
}
