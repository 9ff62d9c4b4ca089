//! What a method may do with an object that it is given, as its bytecode and that of its callees show.
//!
//! The answer rests on no profile, and assumes only that no agent redefines them. The object's own class selects the methods that are called on it,
//! and it escapes into any other call whose target could change, and into native code.

use lanner_bytecode::{Instruction, Invoke, InvokeKind, Kind, Pc, duplicate};
use rustc_hash::FxHashMap;

use super::query::Query;
use crate::model::{Body, ClassRef, Dispatch, Intrinsic, Link, MethodRef, known};

/// Past these, the object is taken to escape.
const MAX_STEPS: usize = 5000;
const MAX_DEPTH: usize = 8;

/// Each allows more than those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// Nothing refers to the object for the call's sake, once that has ended.
    Dropped,
    /// Only the result may.
    Returned,
    /// It may be stored or thrown, or reach a method that knows whether it is locked.
    Escapes,
}

/// For each slot of a frame, whether it may hold the object.
#[derive(Clone)]
struct Holders {
    locals: Vec<bool>,
    stack: Vec<bool>,
}

impl Holders {
    fn slots(&self) -> impl Iterator<Item = bool> {
        self.locals.iter().chain(&self.stack).copied()
    }

    /// Returns whether that has added any.
    fn include(&mut self, other: &Holders) -> bool {
        let mut has_grown = false;
        for (own, holds) in self.locals.iter_mut().chain(&mut self.stack).zip(other.slots()) {
            has_grown |= holds && !*own;
            *own |= holds;
        }
        has_grown
    }
}

struct Search<'a> {
    query: &'a Query,
    class: ClassRef,
    steps_left: usize,
    /// The calls that are being followed, each with the slots of its arguments.
    calls: Vec<(MethodRef, Vec<bool>)>,
}

impl Query {
    /// For an object of exactly `class`. `is_object` says which of the callee's arguments may be that object.
    pub fn fate_of_argument(&self, class: ClassRef, callee: MethodRef, is_object: &[bool]) -> Fate {
        // The collector hands a reference object to another thread.
        if class.is_subtype_of(known().reference) {
            return Fate::Escapes;
        }
        let slots =
            callee.arguments.iter().zip(is_object).flat_map(|(kind, &it)| std::iter::repeat_n(it, kind.slots()));
        Search { query: self, class, steps_left: MAX_STEPS, calls: Vec::new() }
            .call(callee, slots.collect())
            .unwrap_or(Fate::Escapes)
    }
}

/// Each function gives `None` if the object escapes.
impl Search<'_> {
    fn call(&mut self, method: MethodRef, arguments: Vec<bool>) -> Option<Fate> {
        let method = self.query.current(method);
        if matches!(method.intrinsic, Some(Intrinsic::GetClass | Intrinsic::IdentityHash)) {
            self.query.rely_on_bytecode(method);
            return Some(Fate::Dropped);
        }
        if method.intrinsic == Some(Intrinsic::Blackhole) {
            return None;
        }
        let call = (method, arguments.clone());
        if self.calls.contains(&call) {
            // If this lets the object escape, then so does the outer call, whose search goes on.
            return Some(Fate::Returned);
        }
        self.calls.push(call);
        let fate = self.method(method, arguments);
        self.calls.pop();
        fate
    }

    fn method(&mut self, method: MethodRef, mut locals: Vec<bool>) -> Option<Fate> {
        // Decoding a method that has never run would make it look as if it had.
        let body = method.body().filter(|_| self.calls.len() <= MAX_DEPTH).and_then(|_| self.query.body(method))?;
        if !body.analysis().has_balanced_monitors() {
            return None;
        }
        locals.resize(body.code.max_locals, false);
        let mut known: FxHashMap<Pc, Holders> = FxHashMap::default();
        let (mut pending, mut fate) = (vec![(0, Holders { locals, stack: Vec::new() })], Fate::Dropped);
        while let Some((pc, mut holders)) = pending.pop() {
            if !holders.slots().any(|holds| holds) {
                continue;
            }
            match known.get_mut(&pc).map(|earlier| (earlier.include(&holders), earlier)) {
                Some((false, _)) => continue,
                Some((true, grown)) => holders = grown.clone(),
                None => _ = known.insert(pc, holders.clone()),
            }
            self.steps_left = self.steps_left.checked_sub(1)?;
            let can_throw = || body.code.at(pc).can_throw() || body.analysis().blocks.is_stoppable_at(pc);
            for (_, handler) in body.code.handlers_at(pc).filter(|_| can_throw()) {
                pending.push((handler.target, Holders { locals: holders.locals.clone(), stack: vec![false] }));
            }
            fate = fate.max(self.instruction(&body, pc, &mut holders)?);
            pending.extend(body.code.successors(pc).into_iter().map(|next| (next, holders.clone())));
        }
        Some(fate)
    }

    fn instruction(&mut self, body: &Body, pc: Pc, holders: &mut Holders) -> Option<Fate> {
        use Instruction::*;
        let (instruction, Holders { locals, stack }) = (body.code.at(pc), holders);
        let (popped, pushed) = instruction.stack_effect();
        let operands = stack.split_off(stack.len() - popped);
        let is_on_top = operands.last() == Some(&true);
        let mut is_result = false;
        match instruction {
            Load(_, local) => is_result = locals[usize::from(local)],
            Store(_, local) => locals[usize::from(local)..][..popped].copy_from_slice(&operands),
            Dup { count, skip } => duplicate(stack, count, skip),
            Swap => stack.last_chunk_mut::<2>()?.reverse(),
            CheckCast(_) => is_result = is_on_top,
            Return(_) if is_on_top => return Some(Fate::Returned),
            PutField(..) | PutStatic(..) | ArrayStore(_) | Throw if is_on_top => return None,
            RegisterFinalizer if is_on_top && self.class.has_finalizer => return None,
            Invoke(invoke) if operands.contains(&true) => {
                let target = self.target(body, pc, invoke, &operands)?;
                is_result = self.call(target, operands)? == Fate::Returned && pushed == Some(Kind::Ref);
            }
            _ => {}
        }
        stack.extend(std::iter::repeat_n(is_result, pushed.map_or(0, |kind| kind.slots())));
        Some(Fate::Dropped)
    }

    /// What the call runs if it is given the object.
    fn target(&self, body: &Body, pc: Pc, invoke: Invoke, operands: &[bool]) -> Option<MethodRef> {
        use InvokeKind::*;
        if !matches!(invoke.kind, Static | Special | Virtual | Interface) {
            return None;
        }
        let Link::Call { method, appendix: None, .. } = self.query.link(body, pc)? else { return None };
        if matches!(invoke.kind, Static | Special) || method.dispatch == Dispatch::Direct {
            return Some(method);
        }
        self.class.select(method).filter(|_| !operands[1..].contains(&true))
    }
}
