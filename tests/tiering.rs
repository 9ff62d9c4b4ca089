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

/// `-XX:+PrintTieredEvents` for the methods that start with `prefix`: each request, after the notification that led to
/// it. Times and rates are left out.
fn assert_requests(snapshot: &str, prefix: &str, flags: &str) {
    let name = prefix.split('.').next().unwrap();
    let program = Program::from_files(&[&format!("tests/programs/experiments/{name}.java")]);
    let output = program.run(&format!("-Xbatch -XX:+PrintTieredEvents {flags}")).success();
    let events: Vec<&str> = output.lines().filter(|line| line.contains(&format!(" [{prefix}"))).collect();
    let is_request = |index: usize| events.get(index).is_some_and(|line| line.contains("[compile "));
    let stable =
        |line: &str| line.split(' ').skip(1).filter(|word| !word.starts_with("rate=")).collect::<Vec<_>>().join(" ");
    let shown = (0..events.len()).filter(|&index| is_request(index) || is_request(index + 1));
    insta::with_settings!({ snapshot_path => "../snapshots", omit_expression => true }, {
        insta::assert_snapshot!(snapshot, shown.map(|index| stable(events[index])).collect::<Vec<_>>().join("\n"));
    });
}

#[test]
fn a_hot_method_compiles_at_calls_256_and_5376() {
    assert_requests("HotCall_counts", "HotCall.test", "");
}

#[test]
fn back_edges_bring_that_forward_to_calls_205_and_1844() {
    assert_requests("HotCall_counts_with_loop", "HotCall.withLoop", "");
}

#[test]
fn without_tiering_it_compiles_at_call_6784() {
    assert_requests("HotCall_counts_untiered", "HotCall.test", "-XX:-TieredCompilation");
}

#[test]
fn a_hot_loop_is_replaced_at_back_edges_60416_and_101376() {
    assert_requests("HotLoop_counts", "HotLoop.test", "");
}

#[test]
fn a_getter_ends_at_level_1() {
    assert_requests("TrivialGetter_counts", "TrivialGetter.getX", "");
}
