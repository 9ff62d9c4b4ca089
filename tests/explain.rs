//! What `ExplainJit` says is true of the code that LLVM has made, and of the methods that it calls.

mod support;

use std::sync::LazyLock;

use support::Program;
use tempfile::TempDir;

const FLAGS: &str = "-Xbatch -XX:+StableJitOutput";

fn program(name: &str) -> Program {
    Program::from_files(&[&format!("tests/programs/explain/{name}.java")])
}

fn story_in<'a>(output: &'a str, method: &str) -> &'a str {
    output.split("== Truths::").find(|story| story.starts_with(&format!("{method}("))).expect(output)
}

fn story(method: &str) -> &'static str {
    static OUTPUT: LazyLock<String> =
        LazyLock::new(|| program("Truths").run(&format!("{FLAGS} -XX:ExplainJit=Truths::*")).success());
    story_in(&OUTPUT, method)
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

#[test]
fn a_check_remains_only_if_llvm_has_left_it() {
    let range_check = "a check that the index is in bounds";
    assert!(!story("checkThatLlvmRemoves").contains(range_check), "{}", story("checkThatLlvmRemoves"));
    let without_llvm =
        program("Truths").run(&format!("{FLAGS} -XX:ExplainJit=Truths::* -XX:SkipPasses=llvm")).success();
    assert_has(story_in(&without_llvm, "checkThatLlvmRemoves"), &[range_check]);
    let in_loop = format!(
        "the loop is not vectorized, because it has {range_check}\n    Truths.java:24 (gather @ 28): {range_check}\n"
    );
    assert_has(story("gather"), &[&in_loop]);
}

#[test]
fn each_loop_has_its_own_verdict() {
    let first = "Truths.java:39 (twoLoops @ 2): the loop is vectorized, with 8 lanes\n";
    let second =
        "Truths.java:40 (twoLoops @ 23): the loop is not vectorized, because an iteration may read or write an element";
    assert_has(story("twoLoops"), &[first, second]);
    assert_has(
        story("floatSum"),
        &["not vectorized, because it combines floating-point numbers in an order that Java fixes"],
    );
    assert_has(story("uncounted"), &["not vectorized, because it polls for safepoints"]);
    assert_has(
        story("nested"),
        &["because it has a loop within it\n", "\n    Truths.java:46 (nested @ 34): the loop is vectorized"],
    );
}

#[test]
fn a_vector_form_that_needs_another_stride_does_not_count() {
    assert_has(
        story("strided"),
        &["Truths.java:29 (strided @ 2): the loop runs without vectors unless the stride of its index is 1"],
    );
    assert!(!story("strided").contains("is vectorized"));
}

#[test]
fn what_a_callee_does_is_told_too() {
    assert_has(
        story("allocatesInCallee"),
        &["Truths.java:10 (fill @ 10): an allocation of int[], in a loop, in Truths::fill"],
    );
    assert!(!story("allocatesInCallee").contains("no allocation"));
    let call = "a virtual call of java.util.function.IntBinaryOperator::applyAsInt (seen: ";
    assert_has(story("megamorphicInCallee"), &[call, "in a loop, in Truths::fold", "its own copy of Truths::fold"]);
}

#[test]
fn a_storm_takes_one_line_that_names_its_call_site() {
    let story = program("Retargeted").run(&format!("{FLAGS} -XX:ExplainJit=Retargeted::work")).success();
    let history = story.split_once("What happened:\n").unwrap().1.lines().take_while(|line| line.starts_with(' '));
    assert!(history.count() < 10, "{story}");
    let cause =
        " times by a new target for the call site of Retargeted.java:12 (work @ 30), set at Retargeted.java:19 (main @";
    assert_has(&story, &["Its code was invalidated ", cause, "stop the storm"]);
}

#[test]
fn code_from_the_cache_explains_itself() {
    let (program, cache) = (program("Truths"), TempDir::new().unwrap());
    let flags = format!("{FLAGS} -XX:JitCache={}", cache.path().display());
    // The run that saves is not asked to explain anything.
    program.run(&flags).success();
    let output = program.run(&format!("{flags} -XX:ExplainJit=Truths::*")).success();
    let about_code = |story: &str| -> Vec<String> {
        let lines = story[story.find("In the code of compile").expect(story)..].lines();
        lines.filter(|line| line.starts_with(' ')).map(String::from).collect()
    };
    for method in ["twoLoops", "gather", "allocatesInCallee"] {
        assert_has(story_in(&output, method), &["was loaded from the JitCache"]);
        assert_eq!(about_code(story_in(&output, method)), about_code(story(method)));
    }
}

#[test]
fn the_event_log_has_its_remarks_without_another_flag() {
    let program = program("Truths");
    let log = program.classes.path().join("log.jsonl");
    program.run(&format!("{FLAGS} -XX:JitEventLog={}", log.display())).success();
    let remarks = [
        "an allocation of int[], in a loop",
        "a check that the index is in bounds, in a loop",
        "the loop is vectorized",
    ];
    assert_has(&std::fs::read_to_string(log).unwrap(), &remarks);
}

#[test]
fn samples_put_the_costliest_advice_first() {
    let program = program("TwoLeaks");
    let first_advice = |flags: &str| {
        let story = program.run(&format!("-Xbatch -XX:ExplainJit=TwoLeaks::work {flags}")).success();
        story.split_once("What you could change:\n").expect(&story).1.lines().next().unwrap().to_owned()
    };
    assert_has(&first_advice(""), &["TwoLeaks.java:6 "]);
    let profile = format!("-XX:Profile={}", program.classes.path().join("profile.json").display());
    assert_has(&first_advice(&profile), &["TwoLeaks.java:7 ", "% of the time)"]);
}
