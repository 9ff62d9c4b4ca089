//! A user's native library sees what it sees on HotSpot.

mod support;

use std::process::Command;

use support::{Outcome, Program, jdk_tool, project_path};

#[test]
fn a_library_uses_the_whole_interface() {
    let program = Program::from_files(&["tests/programs/native/Jni.java"]);
    let settings = Outcome::of(jdk_tool("java").args(["-XshowSettings:properties", "-version"])).stderr;
    let home = settings.lines().find_map(|line| line.trim().strip_prefix("java.home = ")).unwrap();
    let library = program.classes.path().join("library.so");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-O1", "-Wall", "-Werror", "-fanalyzer", "-o"]).arg(&library);
    cc.args([format!("-I{home}/include"), format!("-I{home}/include/linux")]);
    Outcome::of(cc.arg(project_path("tests/programs/native/library.c"))).success();

    let property = format!("-Dlibrary={}", library.display());
    let expected = Outcome::of(&mut program.command(jdk_tool("java"), &property)).success();
    for mode in ["", "-Xint", "-Xbatch", "-XX:+ScavengeALot -XX:+VerifyAfterGC"] {
        assert_eq!(program.run(&format!("{property} {mode}")).success(), expected, "[{mode}]");
    }
}
