//! The stress modes force what they say, and change no result.

mod support;

use std::process::Command;

use support::{LANNER, Outcome, Program, jdk_tool};

fn forced(stderr: &str, what: &str) -> u64 {
    let count = stderr.lines().find_map(|line| line.strip_suffix(&format!(" forced {what}")));
    count.unwrap_or_else(|| panic!("{stderr}")).parse().unwrap()
}

/// Gives stderr.
fn survives(name: &str, flags: &str) -> String {
    let program = Program::from_files(&[&format!("tests/programs/{name}.java")]);
    let outcome = program.run(flags);
    assert_eq!((outcome.status, &outcome.stdout), (Some(0), &program.reference().stdout), "{}", outcome.stderr);
    outcome.stderr
}

#[test]
fn forced_deoptimizations_change_no_result() {
    for name in ["core/ExceptionFlow", "core/ManyArguments", "optimized/LiveRegisters"] {
        let stderr = survives(name, "-Xbatch -XX:+DeoptimizeALot -XX:StressSeed=5");
        assert!(forced(&stderr, "deoptimizations") >= 50 && stderr.contains("-XX:StressSeed=5"), "{stderr}");
    }
}

/// It allocates little, and its loops nothing.
#[test]
fn collections_are_forced_in_a_short_program_and_at_polls() {
    let stderr = survives("core/Switches", "-XX:+ScavengeALot -XX:+VerifyAfterGC");
    assert!(forced(&stderr, "collections") >= 200, "{stderr}");
    assert!(stderr.contains(" of them at polls") && !stderr.contains("\n0 of them"), "{stderr}");
}

#[test]
fn a_seed_repeats_the_compilers_choices() {
    let program = Program::from_files(&["tests/programs/core/Dispatch.java"]);
    let log = |seed: u32| {
        let modes = "-XX:+StressInlining -XX:+StressSpeculation -XX:+StressOSR -XX:+VerifySSA";
        let logs = "-XX:+StableJitOutput -XX:+PrintCompilation -XX:+PrintInlining";
        program.run(&format!("-Xbatch {modes} {logs} -XX:StressSeed={seed}")).success()
    };
    let first = log(1);
    assert!(first.contains("force inline by StressInlining") && first.contains("disallowed by StressInlining"));
    assert!(!first.contains("COMPILE SKIPPED"), "{first}");
    assert!(first == log(1) && first != log(2));
}

#[test]
fn passes_can_be_left_out() {
    survives("optimized/HoistedChecks", "-Xbatch -XX:SkipPasses=hoisting,range-checks,llvm");
    let refusal = Outcome::of(Command::new(LANNER).args(["-XX:SkipPasses=nothing", "-version"]));
    assert!(refusal.status == Some(1) && refusal.stderr.contains("'nothing' is none of"), "{refusal:?}");
}

fn compile_the_world(subject: &str) -> Outcome {
    Outcome::of(Command::new(LANNER).args(["-XX:+VerifySSA", &format!("-XX:CompileTheWorld={subject}")]))
}

#[test]
fn every_method_of_a_module_compiles() {
    let output = compile_the_world("java.prefs").success();
    let total = output.lines().find_map(|line| line.strip_suffix(" methods at level 4, 0 bail-outs")).unwrap();
    assert!(total.rsplit(' ').next().unwrap().parse::<u32>().unwrap() > 100, "{output}");
    assert!(compile_the_world("no.such").stderr.contains("no.such is no jar and no resolved module"));
}

#[test]
fn a_jar_is_compiled_without_being_initialized() {
    let source = "class Quiet { static { System.exit(3); } static int twice(int x) { return 2 * x; } }";
    let program = Program::from_source("Quiet", source);
    Outcome::of(jdk_tool("jar").args(["cf", "quiet.jar", "Quiet.class"]).current_dir(&program.classes)).success();
    let output = compile_the_world(program.classes.path().join("quiet.jar").to_str().unwrap()).success();
    for level in [1, 3, 4] {
        assert!(output.contains(&format!("CompileTheWorld: 3 methods at level {level}, 0 bail-outs")), "{output}");
    }
}

#[test]
fn a_world_that_is_larger_than_the_code_cache_is_compiled_whole() {
    let run = |flag| {
        let flags =
            ["-XX:TieredStopAtLevel=3", "-XX:ReservedCodeCacheSize=3m", "-XX:CompileTheWorld=java.desktop", flag];
        // The largest initializer alone would fill this cache.
        Outcome::of(Command::new(LANNER).arg("-XX:+DontCompileHugeMethods").args(flags)).success()
    };
    assert!(!run("-XX:+MethodFlushing").contains("_full"));
    assert!(run("-XX:-MethodFlushing").matches("code_cache_full").count() > 1000);
}

#[test]
fn a_longer_interval_forces_fewer_deoptimizations() {
    let count = |interval: u32| {
        let flags = format!("-Xbatch -XX:+DeoptimizeALot -XX:DeoptimizeALotInterval={interval}");
        forced(&survives("core/NarrowTypes", &flags), "deoptimizations")
    };
    assert!(count(10) > count(1 << 28));
}
