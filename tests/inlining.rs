//! Each flag and command that bears on inlining changes a verdict in `-XX:+PrintInlining`.

mod support;

use std::sync::LazyLock;

use support::Program;

static CALLS: LazyLock<Program> = LazyLock::new(|| Program::from_files(&["tests/programs/logs/Calls.java"]));

/// The verdicts on the calls whose name has `callee` in it, in the last compile of `Calls.test`.
fn verdicts(flags: &str, callee: &str) -> Vec<String> {
    let common =
        "-Xbatch -XX:+PrintCompilation -XX:+PrintInlining -XX:PrintOnly=Calls::test -XX:CompileOnly=Calls::test";
    let log = CALLS.run(&format!("{common} {flags}")).success();
    let last = log.rsplit_once("Calls::test (91 bytes)\n").unwrap().1;
    let calls = last.lines().filter(|line| line.contains('@') && line.contains(callee));
    calls.map(|line| line.split_once(")   ").unwrap().1.into()).collect()
}

#[test]
fn each_limit_changes_its_verdict() {
    for (flags, callee, usual, changed) in [
        ("-XX:-Inline", "::outer", "inline (hot)", "not inlining: -XX:-Inline"),
        ("-XX:MaxInlineSize=40", "::medium", "too big", "inline"),
        ("-XX:FreqInlineSize=64", "::large", "inline (hot)", "hot method too big"),
        ("-XX:InlineBudget=1", "::large", "inline (hot)", "the compile's size budget is spent"),
        ("-XX:MaxInlineLevel=1", "::inner", "inline (hot)", "inlining too deep"),
        ("-XX:MaxTrivialSize=40 -XX:MaxInlineSize=0", "::medium", "too big", "inline"),
        ("-XX:CompileCommand=inline,Calls::medium", "::medium", "too big", "force inline by CompileCommand"),
        ("-XX:CompileCommand=dontinline,Calls::outer", "::outer", "inline (hot)", "disallowed by CompileCommand"),
        ("-XX:CompileCommand=blackhole,Calls::outer", "::outer", "inline (hot)", "disallowed by CompileCommand"),
    ] {
        assert_eq!([verdicts("", callee), verdicts(flags, callee)], [[usual], [changed]], "{flags}");
    }
}

#[test]
fn recursion_is_inlined_as_deep_as_asked() {
    for level in [0, 2] {
        let verdicts = verdicts(&format!("-XX:MaxRecursiveInlineLevel={level}"), "::recursive");
        assert_eq!(verdicts, [vec!["inline (hot)"; level + 1], vec!["recursive inlining is too deep"]].concat());
    }
}

#[test]
fn a_callee_with_much_code_of_its_own_stays_a_call() {
    let flags = "-XX:CompileOnly=Calls::recursive -XX:InlineSmallCode=";
    assert_eq!(verdicts(&format!("{flags}10"), "::recursive"), ["already compiled into a big method"]);
    assert_eq!(verdicts(&format!("{flags}10000"), "::recursive")[0], "inline (hot)");
}

/// The call has five receivers, each a fifth of the time.
#[test]
fn the_type_profile_flags_choose_how_many_receivers_are_inlined() {
    for (flags, expected) in [
        ("", 4),
        ("-XX:TypeProfileWidth=0", 0),
        ("-XX:TypeProfileWidth=2", 2),
        ("-XX:TypeProfileWidth=8", 5),
        ("-XX:TypeProfileWidth=2 -XX:-TieredCompilation", 2),
        ("-XX:-UseBimorphicInlining", 1),
        ("-XX:TypeProfileMajorReceiverPercent=25", 0),
    ] {
        assert_eq!(verdicts(flags, "::lambda$").len(), expected, "{flags}");
    }
}

#[test]
fn a_directive_forces_and_forbids_inlining_within_its_methods() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let flag = format!("-XX:CompilerDirectivesFile={}", file.path().display());
    std::fs::write(&file, r#"{ match: "Calls.test", inline: ["+*.medium", "-Calls.*"] }"#).unwrap();
    assert_eq!(verdicts(&flag, "::medium"), ["force inline by CompileCommand"]);
    assert_eq!(verdicts(&flag, "::outer"), ["disallowed by CompileCommand"]);
    std::fs::write(&file, r#"{ match: "Calls.main", inline: "-Calls.*" }"#).unwrap();
    assert_eq!(verdicts(&flag, "::outer"), ["inline (hot)"]);
}

#[test]
fn the_quick_tier_has_a_limit_of_its_own() {
    let source = "class Box { int value; final int get() { return value; } int test() { return get() + 1; }
        public static void main(String[] a) { Box box = new Box(); for (int i = 0; i < 300; i++) box.test(); } }";
    let program = Program::from_source("Box", source);
    for (flags, verdict) in [
        ("", "accessor"),
        ("-XX:C1MaxInlineSize=4", "callee is too large"),
        ("-XX:-Inline", "not inlining: -XX:-Inline"),
    ] {
        let log = program.run(&format!("-Xbatch -XX:+PrintInlining -XX:PrintOnly=Box::test {flags}")).success();
        assert_eq!(log.trim(), format!("@ 1   Box::get (5 bytes)   {verdict}"));
    }
}
