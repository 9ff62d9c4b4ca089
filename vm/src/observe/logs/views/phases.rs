//! The names by which `-XX:PrintIRPhase` chooses among the stages of a level-4 compile.

use crate::base::flags;

pub const FINAL_SSA: &str = "SSA after the passes";
pub const FINAL_LLVM: &str = "LLVM IR after optimization";

/// The compiler's text for a stage that is like the one before it.
const UNCHANGED: &str = "(no change)";

/// Each name, with the heading of its stage.
const PHASES: [(&str, &str); 22] = [
    ("built", "SSA after building"),
    ("parameters", "SSA after parameter removal"),
    ("numbering", "SSA after value numbering"),
    ("dead-code", "SSA after dead code removal"),
    ("escape", "SSA after escape analysis"),
    ("coarsening", "SSA after lock coarsening"),
    ("vector-unboxing", "SSA after vector unboxing"),
    ("vector-boxes", "SSA after vector box placement"),
    ("hoisting", "SSA after hoisting"),
    ("lifting", "SSA after branch lifting"),
    ("unswitching", "SSA after unswitching"),
    ("range-checks", "SSA after range check elimination"),
    ("closed-forms", "SSA after loop removal"),
    ("polls", "SSA after poll removal"),
    ("bounding", "SSA after loop bounding"),
    ("strips", "SSA after strip mining"),
    ("searches", "SSA after chunked search"),
    ("speculation", "SSA after load speculation"),
    ("method-polls", "SSA after entry and exit poll removal"),
    ("ssa", FINAL_SSA),
    ("lowered", "LLVM IR before optimization"),
    ("llvm", FINAL_LLVM),
];

/// The headings of the stages that are asked for. Without any, all are shown.
pub struct Phases(Vec<&'static str>);

impl Phases {
    pub fn from_flags() -> Result<Phases, String> {
        let flags = &flags().logs;
        if flags.print_ir.is_none() && !flags.print_ir_phase.is_empty() {
            return Err("PrintIRPhase needs -XX:PrintIR=PATTERN".into());
        }
        let heading = |name: &str| match PHASES.iter().find(|phase| phase.0 == name) {
            Some(phase) => Ok(phase.1),
            None => Err(format!("PrintIRPhase: '{name}' is none of {}", PHASES.map(|phase| phase.0).join(", "))),
        };
        let names = flags.print_ir_phase.iter().flat_map(|list| list.split(','));
        Ok(Phases(names.map(heading).collect::<Result<_, _>>()?))
    }

    /// A stage is "no change" only from one that is shown.
    pub fn choose<'a>(&self, stages: &'a [(String, Vec<String>)]) -> Vec<(&'a str, &'a [String])> {
        let (mut chosen, mut unshown) = (Vec::new(), None);
        for (heading, lines) in stages {
            if *lines != [UNCHANGED] {
                unshown = Some(lines);
            }
            if self.0.is_empty() || self.0.contains(&heading.as_str()) {
                chosen.push((heading.as_str(), unshown.take().unwrap_or(lines).as_slice()));
            }
        }
        chosen
    }
}
