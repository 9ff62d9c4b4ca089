//! Describes the frame at a call or an exit within an inlined callee.

use lanner_bytecode::{Kind, Pc};
use lanner_vm::compiler::{BodyRef, Continuation, Location, OnException, Roots, Scope, Site, StackSlot};

use super::Emitter;

/// One method within the frame.
pub(super) struct Activation {
    pub body: BodyRef,
    pub pc: Pc,
    /// The position of its first local on the operand stack. The compiled method's locals are not there.
    base: Option<usize>,
    /// The position at which its callee starts, if it has one.
    end: Option<usize>,
}

impl Emitter<'_> {
    /// Outermost first.
    pub(super) fn activations(&self) -> Vec<Activation> {
        let (mut all, mut pc, mut end) = (Vec::new(), self.pc, None);
        for callee in self.callees() {
            all.push(Activation { body: callee.body, pc, base: Some(callee.base), end });
            (pc, end) = (callee.call, Some(callee.base));
        }
        all.push(Activation { body: self.task.body, pc, base: None, end });
        all.reverse();
        all
    }

    fn frame_place(&self, slot: usize) -> StackSlot {
        StackSlot::FromRbp(self.frame.offset(slot))
    }

    fn live_locals(activation: &Activation) -> Vec<(usize, Kind)> {
        let Activation { body, pc, .. } = activation;
        body.analysis().shape_at(&body.code, *pc).values().filter(|it| it.0 < body.code.max_locals).collect()
    }

    /// For a call. The references among the first `depth` stack values are in their own slots, or are constants.
    pub(super) fn record_callees_call(&mut self, depth: usize) {
        let activations = self.activations();
        let locals = Self::live_locals(&activations[0]).into_iter().filter(|it| it.1 == Kind::Ref).map(|it| it.0);
        let locals: Vec<usize> = locals.collect();
        let operands = self.state.values().take_while(|it| it.0 < depth);
        let operands = operands.filter(|it| it.1.kind == Kind::Ref && !it.1.is_constant()).map(|it| self.home(it.0));
        let roots = locals.iter().copied().chain(operands).map(|slot| self.frame_place(slot));
        let roots = Roots::Pairs(roots.map(|slot| (slot, slot)).collect());
        let mut scopes: Box<[Scope]> = activations.iter().map(|it| scope_of(it, 0, Vec::new())).collect();
        scopes[0].values = locals.iter().map(|&it| (it as u32, Location::Stack(self.frame_place(it)))).collect();
        self.add_site(scopes, roots);
    }

    /// For an exit, at which the interpreter takes over all the values up to `depth`.
    pub(super) fn record_callees_exit(&mut self, depth: usize) {
        let at = |position: usize| Some(self.location(self.state.stack[position]?.place));
        let describe = |activation: &Activation| {
            let max_locals = activation.body.code.max_locals;
            let local = |(local, _): (usize, Kind)| match activation.base {
                Some(base) => Some((local as u32, at(base + local)?)),
                None => Some((local as u32, Location::Stack(self.frame_place(local)))),
            };
            let operands = activation.base.map_or(0, |base| base + max_locals)..activation.end.unwrap_or(depth);
            let stack = (max_locals as u32..).zip(operands.clone()).filter_map(|(slot, it)| Some((slot, at(it)?)));
            let values = Self::live_locals(activation).into_iter().filter_map(local).chain(stack);
            scope_of(activation, operands.len(), values.collect())
        };
        let scopes = self.activations().iter().map(describe).collect();
        self.add_site(scopes, Roots::Pairs(Box::default()));
    }

    fn add_site(&mut self, scopes: Box<[Scope]>, roots: Roots) {
        let (continuation, on_exception) = (Continuation::Reexecute, OnException::Dispatch);
        let return_offset = self.asm.offset();
        self.sites.push(Site { return_offset, scopes, continuation, on_exception, roots, removed: None });
    }
}

fn scope_of(&Activation { body, pc, .. }: &Activation, depth: usize, values: Vec<(u32, Location)>) -> Scope {
    Scope { method: body.method, pc, locks: body.locks_at(pc) as u16, depth: depth as u16, values: values.into() }
}
