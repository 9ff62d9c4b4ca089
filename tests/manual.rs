//! The outputs that `docs/observing.md` shows are those of its commands. Set `UPDATE_DOCS` to rewrite them.

mod support;

use std::fs;

use support::{Program, project_path};

const OPENING: &str = "```console\n";

fn output_of(command: &str) -> String {
    let (flags, name) = command.rsplit_once(' ').unwrap();
    let files = ["experiments", "explain", "logs"].map(|folder| format!("tests/programs/{folder}/{name}.java"));
    let program = Program::from_files(&[files.iter().find(|file| project_path(file).exists()).unwrap()]);
    program.run(&format!("-Xbatch -XX:+StableJitOutput -XX:CompileCommand=quiet {flags}")).success()
}

#[test]
fn the_manual_shows_real_output() {
    let path = project_path("docs/observing.md");
    let manual = fs::read_to_string(&path).unwrap();
    let (introduction, examples) = manual.split_once(OPENING).unwrap();
    let mut current = introduction.to_owned();
    for example in examples.split(OPENING) {
        let (block, rest) = example.split_once("```\n").unwrap();
        let commands = block.lines().filter_map(|line| line.strip_prefix("$ lanner "));
        let runs: String = commands.map(|command| format!("$ lanner {command}\n{}", output_of(command))).collect();
        current += &format!("{OPENING}{runs}```\n{rest}");
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, current).unwrap();
    }
    assert!(manual == current, "with UPDATE_DOCS=1, the manual would be:\n{current}");
}
