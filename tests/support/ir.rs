//! What level 4 makes of a small method, as `-XX:PrintIR` shows it. The CPU is pinned, so it holds on any machine.

use super::Program;

const FLAGS: &str = "-Xbatch -XX:-TieredCompilation -XX:-UseOnStackReplacement -XX:TargetCPU=x86-64-v3 \
    -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Main::test -XX:CompileCommand=dontinline,Main::opaque \
    -XX:PrintIR=Main::test";

/// A program that runs `statement` with `i` from 0 to 39,999, and so compiles `Main.test`.
pub fn looping(members: &str, statement: &str) -> Program {
    let main =
        format!("public static void main(String[] args) {{ for (int i = 0; i < 40_000; i++) {{ {statement} }} }}");
    Program::from_source("Main", &format!("public class Main {{ {members} {main} }}"))
}

pub struct Log(pub String);

impl Log {
    pub fn of(members: &str, statement: &str) -> Log {
        Log::with(&looping(members, statement), "")
    }

    pub fn with(program: &Program, flags: &str) -> Log {
        Log(program.run(&format!("{FLAGS} {flags}")).success())
    }

    /// The section with this heading, from each compile in turn.
    pub fn sections(&self, heading: &str) -> Vec<&str> {
        let sections = self.0.split("== Main::test: ").filter_map(|it| it.strip_prefix(heading)?.strip_prefix(" ==\n"));
        sections.collect()
    }

    pub fn last(&self, heading: &str) -> &str {
        self.sections(heading).last().unwrap_or_else(|| panic!("no '{heading}' in:\n{}", self.0))
    }

    pub fn ssa(&self) -> &str {
        self.last("SSA after the passes")
    }

    /// The compiled function alone.
    pub fn llvm(&self, stage: &str) -> &str {
        let module = self.last(&format!("LLVM IR {stage} optimization"));
        let function = &module[module.find("define graalcc").unwrap()..];
        &function[..function.find("\n}").unwrap() + 2]
    }
}
