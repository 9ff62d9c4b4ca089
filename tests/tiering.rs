//! How methods move between levels, as `-XX:+PrintCompilation` tells it.

mod support;

use support::Program;

/// The log's lines for the program's `test` method, without their times and ids, and the program's own output.
fn story(name: &str, flags: &str) -> (Vec<String>, Vec<String>) {
    let program = Program::from_files(&[&format!("tests/programs/experiments/{name}.java")]);
    let flags = format!(
        "-Xbatch -XX:+PrintCompilation -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,{name}::test {flags}"
    );
    let output = program.run(&flags).success();
    let (log, printed): (Vec<_>, Vec<_>) = output.lines().partition(|line| line.contains("::"));
    let of_test = log.into_iter().filter(|line| line.contains(&format!("{name}::test ")));
    let without_id =
        |line: &str| line.split_once("): ").map_or(&line[13..], |(_, deoptimization)| deoptimization).to_owned();
    (of_test.map(without_id).collect(), printed.into_iter().map(Into::into).collect())
}

fn assert_story(name: &str, flags: &str) -> Vec<String> {
    let (log, printed) = story(name, flags);
    let snapshot = format!("{name}{}", if flags.contains("-TieredCompilation") { "_untiered" } else { "" });
    insta::with_settings!({ snapshot_path => "../snapshots", omit_expression => true }, {
        insta::assert_snapshot!(snapshot, log.join("\n"));
    });
    printed
}

#[test]
fn a_hot_method_climbs_through_level_3_to_4() {
    assert_story("HotCall", "");
}

#[test]
fn without_tiering_a_hot_method_goes_straight_to_4() {
    assert_story("HotCall", "-XX:-TieredCompilation");
}

#[test]
fn a_hot_loop_is_replaced_at_3_and_then_at_4() {
    assert_story("HotLoop", "");
}

#[test]
fn a_pruned_branch_traps_once() {
    assert_story("UnstableBranch", "-XX:+TraceDeoptimization");
}

#[test]
fn each_new_receiver_traps_once() {
    assert_story("SecondReceiver", "-XX:+TraceDeoptimization");
}

#[test]
fn a_late_subclass_invalidates_a_live_frame() {
    assert_eq!(assert_story("LateSubclass", "-XX:+TraceDeoptimization").last().unwrap(), "102");
}

#[test]
fn loops_stay_interpreted_without_on_stack_replacement() {
    let (log, _) = story("HotLoop", "-XX:-UseOnStackReplacement");
    assert_eq!(log, Vec::<String>::new());
}

#[test]
fn a_full_code_cache_is_logged_and_the_program_goes_on() {
    let methods: String =
        (0..1500).map(|n| format!("static int m{n}(int[] a) {{ return {}; }}\n", ["a[0]"; 20].join(" + "))).collect();
    let calls: String = (0..1500).map(|n| format!("sum += m{n}(a);\n")).collect();
    let main =
        format!("int[] a = {{1}}; int sum = 0; for (int i = 0; i < 300; i++) {{ {calls} }} System.out.println(sum);");
    let program = Program::from_source(
        "Big",
        &format!("class Big {{ {methods} public static void main(String[] x) {{ {main} }} }}"),
    );
    let output = program.run("-Xbatch -XX:+PrintCompilation -XX:ReservedCodeCacheSize=1m -XX:InitialCodeCacheSize=1m -XX:-UseCodeCacheFlushing").success();
    assert!(output.contains("COMPILE SKIPPED: code cache is full"));
    assert!(output.lines().any(|line| line == "9000000"));
}
