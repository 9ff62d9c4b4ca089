//! A reference that is one of several constants, by the way that led to a merge, as a `Boolean` is.
//!
//! What is asked of it is answered on each way, and the answers are merged. LLVM then takes each way straight to its
//! side of a branch on that.

use lanner_bytecode::Kind;

use super::Builder;
use crate::ssa::{Block, End, Value};

const MOST_WAYS: usize = 8;

#[derive(Clone)]
pub struct MergedConstants {
    block: Block,
    /// Each way's last block, and the constant that it brings.
    ways: Vec<(Block, Value)>,
}

impl Builder<'_> {
    pub(super) fn note_merged(&mut self, parameter: Value, block: Block, ways: Vec<(Block, Value)>) {
        let is_constant = |&(_, value): &(Block, Value)| {
            self.graph[value].op.is_constant() || self.merged_constants.get(&value).is_some_and(|it| self.is_flat(it))
        };
        if ways.len() <= MOST_WAYS && ways.iter().all(is_constant) {
            self.merged_constants.insert(parameter, MergedConstants { block, ways });
        }
    }

    fn is_flat(&self, merged: &MergedConstants) -> bool {
        merged.ways.iter().all(|way| self.graph[way.1].op.is_constant())
    }

    /// `None` unless `value` is merged from constants, and each of those has a constant answer.
    pub(super) fn answer_by_way(
        &mut self,
        value: Value,
        kind: Kind,
        answer: &impl Fn(&mut Self, Value) -> Option<Value>,
    ) -> Option<Value> {
        let MergedConstants { block, ways } = self.merged_constants.get(&value)?.clone();
        let mut answers = Vec::new();
        for &(_, brought) in &ways {
            let is_constant = self.graph[brought].op.is_constant();
            answers.push(if is_constant { answer(self, brought) } else { self.answer_by_way(brought, kind, answer) }?);
        }
        if answers.iter().all(|&it| it == answers[0]) {
            return Some(answers[0]);
        }
        for (&(way, _), answer) in ways.iter().zip(answers) {
            if let End::Jump(_, args) = &mut self.graph[way].end {
                args.push(answer);
            }
        }
        Some(self.graph.add_parameter(block, kind))
    }
}
