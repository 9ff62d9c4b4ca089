//! Plans the inlining of a small callee as a *shortcut*: a tree of its paths that neither throw, allocate, loop nor call.
//!
//! A shortcut stores nothing until it has passed its last check. So any other path, and any failed check, can simply
//! make the call, and inlined code needs no frame of its own.

use lanner_bytecode::{BinaryOp, Instruction, InvokeKind, Kind, Pc, Test, Type, arithmetic, duplicate};
use lanner_vm::compiler::{Body, BodyRef, Constant, Dispatch, FieldRef, Intrinsic, Link, MethodRef, Query};

/// Over all paths, those that are given up included.
const MAX_INSTRUCTIONS: usize = 160;
/// On one path. Each takes a slot or two of the caller's frame.
const MAX_VALUES: usize = 24;
const MAX_DEPTH: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Constant(Kind, u64),
    /// Counts the arguments, and then the results along the path.
    Value(usize),
}

#[derive(Clone, Copy)]
pub enum Op {
    /// It has no link.
    Plain(Instruction),
    /// A constant of the pool, from its address.
    LoadConstant(Kind, u32),
    GetStatic(FieldRef),
    GetField(FieldRef),
    /// Its object has been checked.
    PutField(FieldRef),
    Intrinsic(Intrinsic, MethodRef),
    CheckNotNull,
    /// Its object has been checked.
    CheckNoFinalizer,
    /// That the receiver has this method at this index of its vtable.
    CheckTarget(MethodRef, u32),
}

#[derive(Clone)]
pub struct Step {
    pub op: Op,
    pub inputs: Vec<Input>,
    /// The instruction at which each inlined method stands, outermost first.
    pub origin: Vec<(MethodRef, Pc)>,
}

pub enum End {
    Return(Option<Input>),
    /// The path that is not taken, and then the one that is.
    Branch(Test, [Input; 2], Box<[Path; 2]>),
    Call,
}

pub struct Path {
    pub steps: Vec<Step>,
    pub end: End,
}

pub struct Shortcut {
    pub callee: MethodRef,
    pub path: Path,
    /// What it may put on the operand stack.
    pub slots: usize,
    /// It passes values on to a blackhole, and has nothing else to do but check its receiver.
    pub only_consumes: bool,
}

impl End {
    pub fn uses(&self, input: Input) -> bool {
        match self {
            End::Return(result) => *result == Some(input),
            End::Branch(_, inputs, sides) => inputs.contains(&input) || sides.iter().any(|side| side.uses(0, input)),
            End::Call => false,
        }
    }
}

impl Path {
    /// Whether no branch of it ends in the call.
    pub fn is_complete(&self) -> bool {
        match &self.end {
            End::Return(_) => true,
            End::Branch(_, _, sides) => sides.iter().all(Path::is_complete),
            End::Call => false,
        }
    }

    pub fn uses(&self, from_step: usize, input: Input) -> bool {
        self.steps[from_step..].iter().any(|step| step.inputs.contains(&input)) || self.end.uses(input)
    }
}

#[derive(Clone)]
struct Scope {
    body: BodyRef,
    pc: Pc,
    /// `None` is a second slot, or holds nothing.
    locals: Vec<Option<Input>>,
    stack: Vec<Option<Input>>,
}

/// How far one path has got.
#[derive(Clone, Default)]
struct Walk {
    scopes: Vec<Scope>,
    kinds: Vec<Kind>,
    /// Since the last branch.
    steps: Vec<Step>,
    /// One to an array comes first, because it has checks.
    stores: Vec<Step>,
}

struct Planner<'a> {
    query: &'a mut Query,
    instructions_left: usize,
    slots: usize,
    has_met_blackhole: bool,
}

/// For the call at `pc`.
pub fn plan(query: &mut Query, body: &Body, pc: Pc) -> Option<Shortcut> {
    let (callee, kind) = linked_callee(query, body, pc)?;
    let mut planner = Planner { query, instructions_left: MAX_INSTRUCTIONS, slots: 0, has_met_blackhole: false };
    let kinds = &callee.arguments;
    let mut walk = Walk { kinds: kinds.to_vec(), ..Walk::default() };
    planner.enter(&mut walk, callee, kind, (0..kinds.len()).map(Input::Value).collect())?;
    let path = planner.follow(walk);
    let checks_receiver = |step: &Step| {
        kind.has_receiver() && matches!((step.op, &step.inputs[..]), (Op::CheckNotNull, [Input::Value(0)]))
    };
    let only_checks = path.steps.iter().all(checks_receiver);
    let only_consumes = planner.has_met_blackhole && only_checks && matches!(path.end, End::Return(None));
    (!matches!(path.end, End::Call)).then_some(Shortcut { callee, path, slots: planner.slots, only_consumes })
}

fn ready_link(body: &Body, pc: Pc) -> Option<Link> {
    body.link(pc).filter(|link| link.uninitialized_class(body.code.at(pc)).is_none())
}

fn linked_callee(query: &Query, body: &Body, pc: Pc) -> Option<(MethodRef, InvokeKind)> {
    use InvokeKind::*;
    let Instruction::Invoke(invoke) = body.code.at(pc) else { return None };
    let Link::Call { method, interface: None, .. } = ready_link(body, pc)? else { return None };
    matches!(invoke.kind, Static | Special | Virtual).then_some((query.current(method), invoke.kind))
}

fn is_pure(intrinsic: Intrinsic) -> bool {
    match intrinsic {
        Intrinsic::Min(kind) | Intrinsic::Max(kind) => !kind.is_floating(),
        _ => matches!(intrinsic, Intrinsic::Sqrt | Intrinsic::Abs(_) | Intrinsic::RawBits(_) | Intrinsic::GetClass),
    }
}

impl Walk {
    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("a walk ends with its outermost scope")
    }

    fn step(&self, op: Op, inputs: Vec<Input>) -> Step {
        // Each scope has moved on to its next instruction.
        let origin = self.scopes.iter().map(|scope| (scope.body.method, scope.pc - 1)).collect();
        Step { op, inputs, origin }
    }

    fn slots_of(&self, input: Input) -> impl Iterator<Item = Option<Input>> + use<> {
        let kind = match input {
            Input::Constant(kind, _) => kind,
            Input::Value(index) => self.kinds[index],
        };
        [Some(input), None].into_iter().take(kind.slots())
    }

    fn push(&mut self, input: Input) {
        let slots = self.slots_of(input);
        self.scope().stack.extend(slots);
    }

    fn compute(&mut self, op: Op, inputs: Vec<Input>, kind: Kind) -> Input {
        let folded = match (op, &inputs[..]) {
            (Op::Plain(Instruction::Binary(_, op)), &[Input::Constant(_, left), Input::Constant(_, right)]) => {
                arithmetic::binary(kind, op, left, right)
            }
            (Op::Plain(Instruction::Convert(from, to)), &[Input::Constant(_, bits)]) => {
                Some(arithmetic::convert(from, to, bits))
            }
            _ => None,
        };
        if let Some(bits) = folded {
            return Input::Constant(kind, bits);
        }
        self.steps.push(self.step(op, inputs));
        self.kinds.push(kind);
        Input::Value(self.kinds.len() - 1)
    }

    fn binary(&mut self, op: BinaryOp, left: Input, right: i32) -> Input {
        let inputs = vec![left, Input::Constant(Kind::Int, right as u64)];
        self.compute(Op::Plain(Instruction::Binary(Kind::Int, op)), inputs, Kind::Int)
    }

    fn narrow(&mut self, value: Input, ty: Type) -> Input {
        match ty {
            Type::Boolean => self.binary(BinaryOp::And, value, 1),
            _ if ty.size() < 4 => self.compute(Op::Plain(Instruction::Convert(Kind::Int, ty)), vec![value], Kind::Int),
            _ => value,
        }
    }

    fn check(&mut self, op: Op, object: Input) -> Option<()> {
        let Input::Value(_) = object else { return None };
        self.steps.push(self.step(op, vec![object]));
        Some(())
    }

    /// A store that is still to come may be to the same object under another name.
    fn get_field(&mut self, field: FieldRef, object: Input) -> Option<Input> {
        match self.stores.iter().rfind(|store| matches!(store.op, Op::PutField(stored) if stored == field)) {
            Some(store) if store.inputs[0] == object => Some(self.narrow(store.inputs[1], field.ty)),
            Some(_) => None,
            None => Some(self.compute(Op::GetField(field), vec![object], field.ty.kind())),
        }
    }

    fn stores_to_array(&self) -> bool {
        self.stores.first().is_some_and(|store| matches!(store.op, Op::Plain(_)))
    }

    fn jump(&mut self, target: Pc) -> Option<()> {
        let scope = self.scope();
        if target < scope.pc {
            return None;
        }
        scope.pc = target;
        Some(())
    }
}

impl Planner<'_> {
    fn enter(&mut self, walk: &mut Walk, callee: MethodRef, kind: InvokeKind, inputs: Vec<Input>) -> Option<()> {
        let (limits, body) = (&self.query.flags().optimizer, callee.body()?);
        let is_wanted = limits.inline
            && callee.bytecode_size <= limits.c1_max_inline_size
            && walk.scopes.len() < MAX_DEPTH
            && !(callee.access.is_synchronized() || callee.hints.dont_inline)
            && self.query.inlining_command(callee) != Some(false);
        if !is_wanted {
            return None;
        }
        match (kind, callee.dispatch) {
            (InvokeKind::Static, _) => {}
            (InvokeKind::Special, _) | (_, Dispatch::Direct) => walk.check(Op::CheckNotNull, inputs[0])?,
            (_, Dispatch::Vtable(index)) if self.query.is_not_yet_overridden(callee.original()) => {
                walk.check(Op::CheckTarget(callee.original(), index), inputs[0])?
            }
            _ => return None,
        }
        self.query.rely_on_bytecode(callee);
        let mut locals: Vec<_> = inputs.into_iter().flat_map(|input| walk.slots_of(input)).collect();
        locals.resize(body.code.max_locals, None);
        walk.scopes.push(Scope { body, pc: 0, locals, stack: Vec::new() });
        Some(())
    }

    fn follow(&mut self, mut walk: Walk) -> Path {
        loop {
            self.instructions_left = self.instructions_left.saturating_sub(1);
            let has_room = self.instructions_left > 0 && walk.kinds.len() <= MAX_VALUES;
            let outcome = if has_room { self.advance(&mut walk) } else { None };
            match outcome {
                Some(None) => {}
                Some(Some(End::Call)) | None => return Path { steps: Vec::new(), end: End::Call },
                Some(Some(end)) => {
                    const OPERAND_SLOTS: usize = 4;
                    let slots: usize = walk.kinds.iter().map(|kind| kind.slots()).sum();
                    self.slots = self.slots.max(slots + OPERAND_SLOTS);
                    return Path { steps: walk.steps, end };
                }
            }
        }
    }

    /// Takes one instruction. `None` if the path has to make the call.
    fn advance(&mut self, walk: &mut Walk) -> Option<Option<End>> {
        use Instruction::*;
        let scope = walk.scope();
        let (body, pc, instruction) = (scope.body, scope.pc, scope.body.code.at(scope.pc));
        let (popped, pushed) = instruction.stack_effect();
        let inputs: Vec<Input> = scope.stack.drain(scope.stack.len() - popped..).flatten().collect();
        scope.pc += 1;
        let field = || if let Link::Field(field) = ready_link(&body, pc)? { Some(field) } else { None };
        let result = match instruction {
            Null => Input::Constant(Kind::Ref, 0),
            Immediate(kind, bits) => Input::Constant(kind, bits as u64),
            SmallDouble(number) => Input::Constant(Kind::Double, f64::from(number).to_bits()),
            Constant(kind, _) => {
                let Link::Constant { address } = body.link(pc)? else { return None };
                let known = if kind == Kind::Ref { None } else { self.query.linked_constant(&body, pc) };
                constant_or_load(walk, known, Op::LoadConstant(kind, address), kind)
            }
            GetStatic(ty, _) => {
                let field = field()?;
                let known = if ty == Type::Ref { None } else { self.query.constant_field(None, field) };
                constant_or_load(walk, known, Op::GetStatic(field), ty.kind())
            }
            Load(_, local) => scope.locals[usize::from(local)]?,
            GetField(..) => walk.get_field(field()?, inputs[0])?,
            Binary(kind, BinaryOp::Rem) if kind.is_floating() => return None,
            ArrayLoad(_) if walk.stores_to_array() => return None,
            ArrayLoad(_) | ArrayLength | Binary(..) | Negate(_) | Convert(..) | Compare(..) => {
                walk.compute(Op::Plain(instruction), inputs, pushed?)
            }
            Invoke(_) => match linked_callee(self.query, &body, pc)? {
                (callee, kind) if let Some(intrinsic) = callee.intrinsic.filter(|&it| is_pure(it)) => {
                    if kind.has_receiver() {
                        walk.check(Op::CheckNotNull, inputs[0])?;
                    }
                    self.query.rely_on_bytecode(callee);
                    walk.compute(Op::Intrinsic(intrinsic, callee), inputs, pushed?)
                }
                // The steps that compute its arguments have been planned, and none is ever dropped.
                (callee, _) if callee.intrinsic == Some(Intrinsic::Blackhole) => {
                    self.query.rely_on_bytecode(callee);
                    self.has_met_blackhole = true;
                    return Some(None);
                }
                (callee, kind) => {
                    self.enter(walk, callee, kind, inputs)?;
                    return Some(None);
                }
            },
            Return(_) => {
                let result = match (inputs.first(), body.method.result) {
                    (Some(&value), Some(ty)) => Some(walk.narrow(value, ty)),
                    _ => None,
                };
                walk.scopes.pop();
                if walk.scopes.is_empty() {
                    walk.steps.append(&mut walk.stores);
                    return Some(Some(End::Return(result)));
                }
                let Some(result) = result else { return Some(None) };
                result
            }
            If(test, target) => return self.branch(walk, test, &inputs, target),
            _ => {
                perform(walk, instruction, inputs, field)?;
                return Some(None);
            }
        };
        walk.push(result);
        Some(None)
    }

    fn branch(&mut self, walk: &mut Walk, test: Test, inputs: &[Input], target: Pc) -> Option<Option<End>> {
        let inputs = [inputs[0], inputs.get(1).copied().unwrap_or(Input::Constant(test.kind, 0))];
        if let [Input::Constant(_, left), Input::Constant(_, right)] = inputs {
            let is_taken = test.condition.holds((left as i32).cmp(&(right as i32)));
            if is_taken {
                walk.jump(target)?;
            }
            return Some(None);
        }
        let steps = std::mem::take(&mut walk.steps);
        let (not_taken, mut taken) = (walk.clone(), walk.clone());
        taken.jump(target)?;
        let sides = [self.follow(not_taken), self.follow(taken)];
        walk.steps = steps;
        sides.iter().any(|side| !matches!(side.end, End::Call)).then(|| Some(End::Branch(test, inputs, sides.into())))
    }
}

fn constant_or_load(walk: &mut Walk, known: Option<Constant>, load: Op, kind: Kind) -> Input {
    match known {
        Some(Constant::Bits(bits)) => Input::Constant(kind, bits),
        _ => walk.compute(load, Vec::new(), kind),
    }
}

/// A final field has to be written before its object is published.
fn may_be_overtaken(store: &Step) -> bool {
    matches!(store.op, Op::PutField(field) if !field.access.is_final())
}

/// An instruction without a result.
fn perform(
    walk: &mut Walk,
    instruction: Instruction,
    inputs: Vec<Input>,
    field: impl FnOnce() -> Option<FieldRef>,
) -> Option<()> {
    use Instruction::*;
    match instruction {
        Nop | Pop(_) => {}
        Dup { count, skip } => duplicate(&mut walk.scope().stack, count, skip),
        RegisterFinalizer => walk.check(Op::CheckNoFinalizer, inputs[0])?,
        Goto(target) => walk.jump(target)?,
        Store(_, local) => walk.scope().locals[usize::from(local)] = Some(inputs[0]),
        Increment(local, amount) => {
            let value = walk.scope().locals[usize::from(local)]?;
            walk.scope().locals[usize::from(local)] = Some(walk.binary(BinaryOp::Add, value, amount.into()));
        }
        PutField(..) => {
            let field = field().filter(|field| !field.access.is_volatile())?;
            walk.check(Op::CheckNotNull, inputs[0])?;
            walk.stores.push(walk.step(Op::PutField(field), inputs));
        }
        ArrayStore(_) if walk.stores.iter().all(may_be_overtaken) => {
            walk.stores.insert(0, walk.step(Op::Plain(instruction), inputs))
        }
        _ => return None,
    }
    Some(())
}
