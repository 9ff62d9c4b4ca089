//! Whether each loop is vectorized, and if not, why.

use lanner_flags::Flags;
use lanner_vm::compiler::findings::{LoopFinding, Remnant, Vectors, Work};

use super::source_loops::{SourceLoop, SourceLoops};
use crate::ir::Function;
use crate::lower::{MIN_TRIPS_TO_WIDEN, VectorReport};
use crate::ssa::{Graph, Op};

/// Words in a remark of LLVM's, and what they mean for Java. The more telling come first.
const OBSTACLES: [(&str, &str); 12] = [
    ("reorder floating-point", "it combines floating-point numbers in an order that Java fixes"),
    ("unsafe dependent memory", "an iteration may read or write an element that an earlier one has written"),
    ("reorder memory operations", "it would need too many tests that its arrays do not overlap"),
    ("early exit", "it may end before its counter reaches the limit"),
    ("number of loop iterations", "it may end before its counter reaches the limit"),
    ("identified as reduction", "each iteration needs a value that the one before has computed"),
    ("identify array bounds", "it writes to memory, and an index does not follow the counter"),
    ("atomic ordering", "it accesses a reference or a volatile field"),
    ("call instruction cannot", "it has an operation that is no plain instruction, such as an access to a reference"),
    ("control flow cannot", "a branch in it cannot become a choice between values"),
    ("instruction cannot be vectorized", "it has an operation with no vector form"),
    ("vectorization is not beneficial", "LLVM reckons that vectors would be no faster on this CPU"),
];

pub struct Evidence<'a, 'm> {
    pub flags: &'a Flags,
    pub graph: &'a Graph,
    pub function: &'a Function<'m>,
    pub report: &'a VectorReport,
}

/// The vector instructions that have come from one loop.
#[derive(Clone, Copy, Default)]
struct Widths {
    widest: Option<u32>,
    /// In the second, narrower vector loop, which takes what the first leaves.
    of_epilogue: Option<u32>,
}

impl Evidence<'_, '_> {
    pub fn judge_loops(&self, loops: &SourceLoops, remnants: &[Remnant]) -> Vec<LoopFinding> {
        let widths = self.widths(loops);
        let judge = |(index, source): (usize, &SourceLoop)| {
            let is_here = |line: &u32| loops.of_line(*line) == Some(index);
            let remarks = self.report.remarks.iter().flatten().filter(|remark| is_here(&remark.0));
            let remarks: Vec<&str> = remarks.map(|remark| &*remark.1).collect();
            let vectors = match (remarks.iter().find_map(|remark| lanes_and_copies(remark)), widths[index].widest) {
                (Some(_), Some(_)) if self.report.guessed_strides.iter().any(is_here) => {
                    Vectors::Conditional("the stride of its index is 1".into())
                }
                (Some((lanes, copies)), Some(_)) => {
                    let fewest = widths[index].of_epilogue.unwrap_or(lanes * copies);
                    match source.trips.filter(|&trips| trips < fewest.into() && loops.is_still_a_loop(index)) {
                        Some(trips) => {
                            Vectors::Conditional(format!("it has {fewest} iterations, and it averages {trips:.0}"))
                        }
                        None => Vectors::Vectorized {
                            lanes,
                            tests_overlap: self.report.tested_overlaps.iter().any(is_here),
                        },
                    }
                }
                (None, Some(_)) => Vectors::Joined,
                _ if !loops.is_still_a_loop(index) && !source.has_inner_loop => {
                    Vectors::Scalar("LLVM has unrolled or removed it".into())
                }
                _ => {
                    let work = remnants.iter().filter(|it| it.in_loop == Some(index)).map(|it| it.work);
                    Vectors::Scalar(self.obstacle(source, &work.collect::<Vec<_>>(), &remarks))
                }
            };
            LoopFinding { method: source.start.method, pc: source.start.pc, depth: source.depth, vectors }
        };
        loops.all.iter().enumerate().map(judge).collect()
    }

    fn widths(&self, loops: &SourceLoops) -> Vec<Widths> {
        let mut widths = vec![Widths::default(); loops.all.len()];
        for block in &self.function.blocks {
            for instruction in &block.instructions {
                let value = instruction.as_access().map_or(*instruction, |access| access.value);
                let Some(lanes) = value.shape().lanes else { continue };
                let Some(found) = loops.of_line(instruction.line()).map(|index| &mut widths[index]) else { continue };
                found.widest = found.widest.max(Some(lanes));
                if block.label.name_starts_with("vec.epilog.vector.body") {
                    found.of_epilogue = found.of_epilogue.max(Some(lanes));
                }
            }
        }
        widths
    }

    /// The first reason in the order in which one would have to remove them.
    fn obstacle(&self, source: &SourceLoop, work: &[Work], remarks: &[&str]) -> String {
        let mut instructions = source.blocks.iter().flat_map(|&block| &self.graph[block].body);
        let is_heavy =
            |work: &&Work| matches!(work, Work::Call(_) | Work::IndirectCall(_) | Work::Allocation(_) | Work::Lock);
        let known = OBSTACLES.iter().find(|(words, _)| remarks.iter().any(|remark| remark.contains(words)));
        let quoted = remarks.iter().find_map(|remark| remark.strip_prefix("loop not vectorized: ")?.lines().next());
        match () {
            _ if !self.flags.optimizer.use_super_word => "-XX:-UseSuperWord says so".into(),
            _ if source.blocks.is_empty() => "it has more than one way in".into(),
            _ if source.has_inner_loop => "it has a loop within it".into(),
            _ if let Some(heavy) = work.iter().find(is_heavy) => format!("it has {heavy}"),
            _ if instructions.any(|&value| self.graph[value].op == Op::Poll) => {
                "it polls for safepoints, as a loop does that steps no counter towards a fixed limit".into()
            }
            _ if let Some(check) = work.first() => format!("it has {check}"),
            _ if let Some(trips) = source.trips.filter(|&trips| trips < MIN_TRIPS_TO_WIDEN) => {
                format!("it averages only {trips:.0} iterations")
            }
            _ if self.report.remarks.is_none() => "it runs too seldom to be worth the compile time".into(),
            _ if let Some((_, meaning)) = known => (*meaning).into(),
            _ if let Some(words) = quoted => format!("LLVM says: {words}"),
            _ => "LLVM has declined, and gives no reason".into(),
        }
    }
}

/// From `vectorized loop (vectorization width: 8, interleaved count: 4)`.
fn lanes_and_copies(remark: &str) -> Option<(u32, u32)> {
    let (lanes, copies) = remark.split_once("(vectorization width: ")?.1.split_once(", interleaved count: ")?;
    Some((lanes.parse().ok()?, copies.trim_end_matches(')').parse().ok()?))
}
