//! The largest methods, frames, switches, hierarchies and crowds of threads run, at every level that takes them.

mod support;

use std::fs;
use std::process::Command;

use lanner_fuzz::assembler::assemble;
use support::{LANNER, Outcome, Program, jdk_tool};

const SUBJECTS: [(&str, usize); 6] = [
    ("branches", 65_535),
    ("calls", 65_535),
    ("locals", 65_535),
    ("switch", 10_000),
    ("hierarchy", 1000),
    ("threads", 2000),
];

/// Exactly `size` bytes of code: as many units as fit, then padding.
fn filled(size: usize, unit_size: usize, unit: impl Fn(usize) -> String) -> String {
    let ending = "iload_0, ireturn";
    let units: String = (0..(size - 2) / unit_size).map(unit).collect();
    format!("method run (I)I 1\n{units}{}{ending}", "nop\n".repeat((size - 2) % unit_size))
}

/// The code has room to use one local in twelve. All those are live at a call.
fn many_locals(size: usize) -> String {
    let used = || (1..size).rev().step_by(12);
    let stores: String = used().map(|local| format!("iload_0, istore {local}\n")).collect();
    let sums: String = used().map(|local| format!("iload {local}, iadd\n")).collect();
    format!("method run (I)I {size}\n{stores}iload_0, invokestatic Big mix (I)I\n{sums}ireturn")
}

/// The table takes 4 bytes for each case, so two cases share a result.
fn wide_switch(size: usize) -> String {
    let labels: Vec<_> = (0..size).map(|case| format!("r{}", case % (size / 2))).collect();
    let results: String = (0..size / 2).map(|result| format!("r{result}:, sipush {}, ireturn\n", result * 5)).collect();
    format!("method run (I)I 1\niload_0, tableswitch r0 0 {}\n{results}", labels.join(" "))
}

fn level(depth: usize) -> String {
    let parent = depth.checked_sub(1).map_or("Limits$Root".into(), |above| format!("Level{above}"));
    format!(
        "class Level{depth} {parent}\nvirtual <init> ()V 1, aload_0, invokespecial {parent} <init> ()V, return\n\
         virtual applyAsInt (I)I 2, aload_0, instanceof Level{}, iload_1, iadd, sipush {depth}, ixor, ireturn",
        depth / 2
    )
}

fn add_classes(program: &Program, subject: &str, size: usize) {
    let write = |name: &str, text: &str| {
        fs::write(program.classes.path().join(format!("{name}.class")), assemble(text).unwrap()).unwrap();
    };
    let method = match subject {
        "branches" => filled(size, 18, |unit| {
            format!(
                "iload_0, sipush {unit}, ixor, iconst_5, imul, dup, istore_0, bipush 64, iand, ifeq l{unit}, iinc 0 3, l{unit}:\n"
            )
        }),
        "calls" => {
            filled(size, 9, |unit| format!("iload_0, sipush {unit}, ixor, invokestatic Big mix (I)I, istore_0\n"))
        }
        "locals" => many_locals(size),
        "switch" => wide_switch(size),
        "hierarchy" => {
            for depth in 0..size {
                write(&format!("Level{depth}"), &level(depth));
            }
            return;
        }
        _ => return,
    };
    // The JDK's verifier for old versions keeps every local for every instruction. Branches would need stack maps.
    let version = if subject == "locals" { 52 } else { 49 };
    write(
        "Big",
        &format!("class Big, version {version}\nmethod mix (I)I 1, iload_0, bipush 31, imul, ireturn\n{method}"),
    );
}

fn prepared(subject: &str, size: usize) -> (Program, String, String) {
    let program = Program::from_files(&["tests/programs/limits/Limits.java"]);
    add_classes(&program, subject, size);
    let properties = format!("-Dsubject={subject} -Dsize={size}");
    let expected = Outcome::of(&mut program.command(jdk_tool("java"), &format!("-Xint {properties}"))).success();
    (program, properties, expected)
}

/// Gives the compile log.
fn runs(subject: &str) -> String {
    let (program, properties, expected) = prepared(subject, SUBJECTS.iter().find(|row| row.0 == subject).unwrap().1);
    // Each thread takes 7 MB of address space.
    let mut limited = Command::new("prlimit");
    limited.args([if subject == "threads" { "--as=40000000000" } else { "--as=4000000000" }, LANNER]);
    assert_eq!(Outcome::of(&mut program.command(limited, &properties)).success(), expected);
    let log = program.run(&format!("-Xbatch -XX:+PrintCompilation {properties}")).success();
    assert!(log.lines().any(|line| line == expected.trim_end()), "{log}");
    log
}

/// One compiler says which of its limits the method is past, and the other compiles it.
fn stays_lower(subject: &str, reason: &str) {
    let log = runs(subject);
    let lines: Vec<_> = log.lines().filter(|line| line.contains("Big::run")).collect();
    let (refusals, compiles): (Vec<&str>, Vec<&str>) = lines.iter().partition(|line| !line.ends_with("bytes)"));
    assert!(!compiles.is_empty() && refusals.iter().any(|line| line.contains(reason)), "{lines:#?}");
}

#[test]
fn the_largest_method_of_branches_runs() {
    stays_lower("branches", "too large for level 4");
}

#[test]
fn the_largest_method_of_calls_runs() {
    runs("calls");
}

/// A case that first runs later is left to the interpreter, and does not bring in all the others.
#[test]
fn the_part_of_a_large_method_that_runs_reaches_level_4() {
    let cases: String = (0..3500).map(|case| format!("case {case} -> sum ^= sum / 2 + {};", case % 100)).collect();
    let source = format!(
        "class Wide {{ static int step(int op, int sum) {{ switch (op) {{ {cases} }} return sum; }}
        public static void main(String[] a) {{ int sum = 0;
            for (int i = 0; i < 90_000; i++) sum = step(i % 20_000 == 19_999 ? i / 100 + 1 : i % 20 * 170, sum + i);
            System.out.println(\"sum \" + sum); }} }}"
    );
    let program = Program::from_source("Wide", &source);
    let log = program.run("-Xbatch -XX:+PrintCompilation -XX:PrintOnly=Wide::step").success();
    let compiles = log.lines().filter(|line| line.contains(" 4       Wide::step") && line.ends_with("bytes)"));
    assert_eq!(compiles.count(), 2, "{log}");
    assert!(log.contains(&program.reference().success()) && !log.contains("SKIPPED"), "{log}");
}

#[test]
fn the_largest_frame_runs() {
    stays_lower("locals", "bytes is too large");
}

#[test]
fn ten_thousand_cases_run() {
    stays_lower("switch", "too large for level 4");
}

#[test]
fn a_hierarchy_a_thousand_deep_runs() {
    runs("hierarchy");
}

#[test]
fn two_thousand_threads_run() {
    runs("threads");
}

#[test]
#[ignore = "a measurement: prints the CPU time and the peak memory at a tenth and at full size"]
fn growth() {
    for (subject, full) in SUBJECTS {
        for size in [full / 10, full] {
            let (program, properties, expected) = prepared(subject, size);
            let outcome = program.run(&format!("-Xbatch -Dmeasure=true {properties}"));
            println!("{subject} {size}: {}", outcome.stderr.trim_end());
            assert_eq!(outcome.success(), expected);
        }
    }
}
