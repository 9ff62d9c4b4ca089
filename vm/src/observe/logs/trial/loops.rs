//! The innermost loops of a trial's code, which are those that can be vectorized.

use rustc_hash::{FxHashMap, FxHashSet};

use super::claims::TOO_MANY_CALLEES;
use crate::code::findings::{LoopFinding, Vectors, Work};
use crate::model::MethodRef;
use crate::observe::logs::explain::Facts;
use crate::observe::logs::names::{self, plain};

/// By the address of the compiled method, which is never followed.
#[derive(Default)]
pub struct Loops(FxHashMap<u32, Vec<Loop>>);

#[derive(Clone)]
pub struct Loop {
    pub is_vectorized: bool,
    pub sentence: String,
}

impl Loops {
    pub fn note(&mut self, method: MethodRef, all: &[LoopFinding]) {
        let mut innermost = Vec::new();
        for (index, found) in all.iter().enumerate() {
            if all.get(index + 1).is_none_or(|next| next.depth <= found.depth) {
                let sentence = format!("{}: {}", names::place(found.method, found.pc), plain(&found.vectors));
                innermost.push(Loop { is_vectorized: matches!(found.vectors, Vectors::Vectorized { .. }), sentence });
            }
        }
        self.0.insert(method.address(), innermost);
    }

    /// Those of the subject and of its callees. A place where more may hide counts as a loop that is not vectorized.
    pub fn reached_from(&self, subject: MethodRef, facts: &Facts) -> Vec<Loop> {
        let hidden = |sentence| Loop { is_vectorized: false, sentence };
        let (mut loops, mut seen) = (self.of(subject).unwrap_or_default(), FxHashSet::from_iter([subject]));
        for fact in &facts.work {
            match fact.work {
                Work::Call(callee) if seen.insert(callee) => match self.of(callee) {
                    Some(more) => loops.extend(more),
                    None if has_loops(callee) => loops.push(hidden(fact.text() + ", whose loops have no level-4 code")),
                    None => {}
                },
                Work::IndirectCall(_) => {
                    loops.push(hidden(fact.text() + "; its target is not known, and may have loops"))
                }
                _ => {}
            }
        }
        loops.extend(facts.is_cut_short.then(|| hidden(TOO_MANY_CALLEES.into())));
        loops
    }

    fn of(&self, method: MethodRef) -> Option<Vec<Loop>> {
        self.0.get(&method.address()).filter(|_| method.compiled_entry().is_some()).cloned()
    }
}

fn has_loops(method: MethodRef) -> bool {
    method.body().is_some_and(|body| body.analysis().blocks.order.loop_headers.iter().next().is_some())
}
