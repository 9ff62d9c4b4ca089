//! Follows the monitors that the frames hold, and elides those that no other thread can want.

use super::Analysis;
use super::objects::Objects;
use crate::ssa::{Block, Op, Value};

#[derive(Clone, Copy, PartialEq)]
pub struct Held {
    /// It is known for each monitor that is elided.
    pub object: Option<Value>,
    pub is_elided: bool,
}

impl Held {
    pub const UNKNOWN: Held = Held { object: None, is_elided: false };
}

impl Analysis<'_> {
    pub(super) fn current_lock(&self, objects: &Objects, held: Held) -> Held {
        Held { object: held.object.map(|object| self.current(objects, object)), ..held }
    }

    /// Returns whether the lock or unlock is not needed.
    pub(super) fn elide(&mut self, objects: &mut Objects, block: Block, value: Value, args: &[Value]) -> bool {
        let (flags, object) = (&self.context.flags().optimizer, args.first().copied());
        let is_for_object = |held: &Held| self.current_lock(objects, *held).object == object;
        if self.graph[value].op == Op::Lock {
            let is_lent = flags.do_escape_analysis && self.lent.contains(&self.graph[value].args[0]);
            let is_private = is_lent || self.form(args[0]).is_some_and(|form| form.has_identity());
            let is_nested = flags.eliminate_nested_locks && objects.locks.iter().any(is_for_object);
            let is_elided = flags.eliminate_locks && (is_private || is_nested);
            if let Some(state) = self.graph[value].state.filter(|_| is_elided) {
                objects.locks.push(Held { object, is_elided });
                self.elided_locks.push((self.graph[state].method, self.graph[state].pc, self.graph[value].position));
            }
            return is_elided;
        }
        if object.is_some() && !objects.locks.last().is_some_and(is_for_object) {
            // Any of the monitors could be the one that goes.
            for position in 0..objects.locks.len() {
                self.realize_lock(objects, block, position);
            }
            objects.locks.fill(Held::UNKNOWN);
            return false;
        }
        let held = objects.locks.pop().map_or(Held::UNKNOWN, |held| self.current_lock(objects, held));
        if !held.is_elided {
            self.graph.append(block, Op::UnlockTop, held.object.as_slice(), None, None);
        }
        let was_held = self.graph.int(1);
        self.replacements.insert(value, was_held);
        true
    }

    /// For an instruction that stays.
    pub(super) fn follow_monitors(&self, objects: &mut Objects, value: Value) {
        match self.graph[value].op {
            Op::Lock => objects.locks.push(Held { object: Some(self.graph[value].args[0]), is_elided: false }),
            Op::Unlock(_) => {
                objects.locks.pop();
            }
            _ => {}
        }
    }

    /// Really enters the monitor at this position, and those of its object below it.
    pub(super) fn realize_lock(&mut self, objects: &mut Objects, block: Block, position: usize) {
        if let Held { object: Some(object), is_elided: true } = objects.locks[position] {
            self.real(objects, block, object);
            self.relock(objects, block, object);
        }
    }

    /// Really enters each elided monitor of an object that exists.
    pub(super) fn relock(&mut self, objects: &mut Objects, block: Block, object: Value) {
        let object = self.current(objects, object);
        for position in 0..objects.locks.len() {
            if self.current_lock(objects, objects.locks[position]) == (Held { object: Some(object), is_elided: true }) {
                let above = objects.locks[position..].iter().filter(|held| !held.is_elided).count();
                self.graph.append(block, Op::Relock(above as u16), &[object], None, None);
                objects.locks[position].is_elided = false;
            }
        }
    }
}
