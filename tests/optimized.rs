//! Programs aimed at what level 4 does to code. Each must get there, and print what HotSpot's interpreter prints.

mod support;

use support::Program;

const STRESS: &str = "-Xbatch -XX:+ScavengeALot -XX:ScavengeALotInterval=5000 -XX:+VerifyAfterGC";
/// The methods for which `Kernels.java` must get a kernel.
const KERNELS: &str = "Arrays::fill Arrays::hashCode StringUTF16::hashCode \
    vectorizedMismatch StringLatin1::compareTo StringLatin1::indexOfChar \
    StringLatin1::indexOf inflate compress hasNegatives implEncodeAsciiArray Class::getModifiers StrictMath::atan2 \
    updateBytes0 CRC32C::updateBytes Adler32::updateBytes MD5::implCompress0 SHA::implCompress0 SHA2::implCompress0 \
    SHA5::implCompress0 implMultiplyToLen implSquareToLen implMontgomeryMultiply implMontgomerySquare";

fn check(name: &str, more_modes: &[&str]) {
    let program = Program::from_files(&[&format!("tests/programs/optimized/{name}.java")]);
    let expected = program.reference().success();
    for mode in ["", "-Xbatch", "-Xbatch -XX:-TieredCompilation"].iter().chain(more_modes) {
        assert_eq!(program.run(mode).success(), expected, "[{mode}]");
    }
    // Without tiers, every compile is at level 4.
    let log = program.run("-Xbatch -XX:-TieredCompilation -XX:+PrintCompilation").success();
    assert!(log.contains(&format!(" {name}::")) && !log.contains("COMPILE SKIPPED"), "{log}");
}

#[test]
fn hoisted_checks_fail_where_the_bytecode_says() {
    check("HoistedChecks", &[STRESS]);
}

#[test]
fn exceptions_cross_inlined_frames() {
    check("InlinedThrows", &[STRESS]);
}

#[test]
fn intrinsics_agree_with_the_library_on_any_cpu() {
    check("IntrinsicEdges", &[STRESS, "-Xbatch -XX:TargetCPU=x86-64"]);
}

#[test]
fn classes_clones_and_recursive_locks_need_no_call() {
    check("ClassQuestions", &[STRESS, "-Xbatch -XX:TieredStopAtLevel=1"]);
}

#[test]
fn a_loop_nest_is_entered_in_the_middle() {
    check("NestedEntry", &[]);
}

#[test]
fn deoptimization_finds_values_in_registers() {
    check("LiveRegisters", &[]);
}

#[test]
fn removed_objects_come_back_with_their_identity_and_locks() {
    check("Escapes", &[STRESS, "-Xbatch -XX:+DeoptimizeALot -XX:StressSeed=1"]);
}

#[test]
fn kernels_agree_with_the_library() {
    let program = Program::from_files(&["tests/programs/optimized/Kernels.java"]);
    let (expected, log) = (program.reference().success(), program.run("-Xbatch -XX:+PrintInlining").success());
    assert_eq!(program.run("-Xbatch").success(), expected);
    let is_intrinsic = |name: &str| log.lines().any(|line| line.contains(name) && line.ends_with("(intrinsic)"));
    for name in KERNELS.split_whitespace() {
        assert!(is_intrinsic(&format!("{name} ")), "{name}");
    }
}

#[test]
fn the_exit_of_an_implicit_null_check_keeps_its_registers() {
    check("NullExits", &[]);
}
