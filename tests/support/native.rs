//! Builds the C side of a test program.

use std::path::PathBuf;
use std::process::Command;

use super::{Outcome, Program, jdk_tool, project_path};

pub fn java_home() -> PathBuf {
    let settings = Outcome::of(jdk_tool("java").args(["-XshowSettings:properties", "-version"])).stderr;
    settings.lines().find_map(|line| line.trim().strip_prefix("java.home = ")).unwrap().into()
}

/// A program of `tests/programs/native`, and its library.
pub struct NativeProgram {
    pub program: Program,
    pub library: PathBuf,
}

impl NativeProgram {
    pub fn build(class: &str, c_file: &str) -> NativeProgram {
        let program = Program::from_files(&[&format!("tests/programs/native/{class}.java")]);
        let (library, headers) = (program.classes.path().join("library.so"), java_home().join("include"));
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-pthread", "-O1", "-Wall", "-Werror", "-fanalyzer", "-o"]).arg(&library);
        cc.arg("-I").arg(&headers).arg("-I").arg(headers.join("linux"));
        Outcome::of(cc.arg(project_path(&format!("tests/programs/native/{c_file}")))).success();
        NativeProgram { program, library }
    }

    /// The program finds its library in the property `library`, and writes any crash report beside it.
    pub fn command(&self, vm: Command, flags: &str) -> Command {
        let mut command = self.program.command(vm, &format!("-Dlibrary={} {flags}", self.library.display()));
        command.current_dir(&self.program.classes);
        command
    }
}
