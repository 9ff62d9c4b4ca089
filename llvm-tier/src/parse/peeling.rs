//! Unrolls a short loop while parsing it, for as long as its test is decided.
//!
//! Each iteration then has constants and exact types of its own. That turns a walk over objects that were just made,
//! such as a stream's stages or the array of a call with variable arguments, into straight code.

use lanner_bytecode::{Condition, Instruction, Kind};

use super::Builder;
use crate::ssa::{Op, Value, fold};

const MAX_ITERATIONS: usize = 8;
/// No iteration is peeled once the others have added so many values.
const MAX_GROWTH: usize = 1000;

/// How far a loop has been peeled.
#[derive(Clone, Copy)]
pub struct Peeled {
    iterations: usize,
    first_value: usize,
}

impl Peeled {
    pub fn once(first_value: usize) -> Peeled {
        Peeled { iterations: 1, first_value }
    }
}

impl Builder<'_> {
    /// At the start of a plain loop's header: the progress after one more iteration, if that is to be peeled.
    pub(super) fn peel(&mut self, trips: Option<f64>, ends_early: bool, earlier: Option<Peeled>) -> Option<Peeled> {
        let size = self.graph.value_count();
        let Peeled { iterations, first_value } = earlier.unwrap_or(Peeled { iterations: 0, first_value: size });
        let is_short = trips.is_some_and(|trips| trips <= MAX_ITERATIONS as f64 + 1.0);
        let has_room = iterations <= MAX_ITERATIONS && size - first_value < MAX_GROWTH;
        let peels =
            self.query.flags().optimizer.loop_peeling && is_short && has_room && self.is_header_decided(ends_early)?;
        if peels && iterations == 0 {
            let text = || "the loop is unrolled for as long as its test is decided".into();
            self.query.remark("loops", self.body().method, self.pc(), text);
        }
        peels.then_some(Peeled { iterations: iterations + 1, first_value })
    }

    /// Looks ahead, without adding to the graph. It knows the few instructions of which such tests consist.
    /// The profile of a loop that `ends_early` does not tell how far away its limit is.
    fn is_header_decided(&mut self, ends_early: bool) -> Option<bool> {
        let (body, mut stack) = (self.body(), Vec::<Value>::new());
        let blocks = &body.analysis().blocks;
        for pc in self.pc()..blocks.all[blocks.index_of(self.pc())].end {
            let value = match (body.code.at(pc), self.query.likely_field(&body, pc)) {
                (Instruction::Load(_, local), _) => self.path.frame.locals[usize::from(local)]?,
                (Instruction::Immediate(kind, bits), _) => self.graph.integer(kind, bits.into()),
                (Instruction::GetField(..), Some(field)) => {
                    self.path.known.load(Op::LoadField(field, false), &[stack.pop()?])?
                }
                (Instruction::GetStatic(ty, _), Some(field)) => {
                    let constant = self.query.constant_field(None, field)?;
                    self.graph.constant(ty.kind(), constant)
                }
                (Instruction::ArrayLength, _) => {
                    let array = stack.pop()?;
                    self.constant_length(array)
                        .or_else(|| fold(&mut self.graph, Op::ArrayLength, &[array], Kind::Int))?
                }
                (Instruction::If(..), _) => {
                    let (Some(&left), right) = (stack.first(), stack.get(1).copied()) else { return None };
                    let right = right.unwrap_or_else(|| self.graph.zero(self.graph.kind(left)));
                    if let (true, Some(left), Some(right)) =
                        (ends_early, self.graph.as_integer(left), self.graph.as_integer(right))
                        && left.abs_diff(right) > MAX_ITERATIONS as u64
                    {
                        return None;
                    }
                    let test = Op::Test(Condition::Eq, false);
                    let folded = fold(&mut self.graph, test, &[left, right], Kind::Int)?;
                    return Some(self.graph[folded].op.is_constant());
                }
                _ => return None,
            };
            stack.push(value);
        }
        None
    }
}
