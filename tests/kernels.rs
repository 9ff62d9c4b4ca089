//! The kernels against the library's own bytecode, and the list of the methods that have none.

mod support;

use lanner_vm::samples::is_replaced;
use support::Program;
use support::jdks::{on_each_jdk, on_jdks, share_of};

/// Level 4 comes early, and only for the trials and for the callers of the ciphers' kernels.
const LEVEL_4: &str = "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=400 -XX:+VerifySSA -XX:CompileCommand=quiet \
    -XX:CompileCommand=compileonly,KernelTrials*::* -XX:CompileCommand=compileonly,MathFunctions*::applyAsDouble \
    -XX:CompileCommand=compileonly,MathFunctions::lambda* -XX:CompileCommand=compileonly,com.sun.crypto.*::*cryptBlock \
    -XX:CompileCommand=compileonly,com.sun.crypto.*::encrypt -XX:CompileCommand=compileonly,com.sun.crypto.*::decrypt \
    -XX:CompileCommand=compileonly,*Poly1305::engineUpdate \
    -XX:CompileCommand=compileonly,*GHASH::update -XX:CompileCommand=compileonly,*Cipher$Engine*::do*";
const LEVELS: [&str; 4] = [
    "-Xint",
    "-Xbatch -XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=0.2",
    "-Xbatch -XX:TieredStopAtLevel=3 -XX:CompileThresholdScaling=0.2",
    LEVEL_4,
];
/// Some of the methods that the trials reach from compiled code.
const KERNELS: &str = "StringLatin1::indexOfChar StringLatin1::compareToUTF16 StringUTF16::indexOfUnsafe \
    StringUTF16::indexOfLatin1Unsafe StringUTF16::compareTo StringUTF16::getChars StringCoding::implEncodeISOArray \
    Arrays::equals Arrays::fill DualPivotQuicksort::sort BigInteger::shiftLeftImplWorker CRC32::updateByteBuffer0 \
    SHA3::implCompress0 AESCrypt::implDecryptBlock ElectronicCodeBook::implECBEncrypt CipherBlockChaining::implDecrypt \
    CounterMode::implCrypt GHASH::processBlocks ChaCha20Cipher::chaCha20Transform Math::fma";

fn program(name: &str) -> Program {
    Program::from_files(&[&format!("tests/programs/kernels/{name}.java")])
}

/// What the program prints at a level, whose compiled code must have a kernel for each of the methods.
fn results_at(level: &str, program: &Program, methods: &str) -> Vec<String> {
    let output = program.run(&format!("{level} -XX:+PrintCompilation -XX:+PrintInlining")).success();
    assert!(!output.contains("COMPILE SKIPPED"), "{output}");
    let (log, results): (Vec<_>, Vec<_>) = output.lines().map(String::from).partition(|line| line.starts_with(' '));
    for name in methods.split_whitespace().filter(|_| level != "-Xint") {
        let is_intrinsic = |line: &String| line.contains(&format!("{name} ")) && line.ends_with("(intrinsic)");
        assert!(log.iter().any(is_intrinsic), "{name} [{level}]");
    }
    results
}

fn agrees_at_every_level(program: Program, methods: &str) {
    let expected = program.reference().success();
    for flag in share_of(&["-XX:-UseKernels"]) {
        assert_eq!(program.run(flag).success(), expected);
    }
    // The lower levels all call the same functions.
    for level in share_of(&LEVELS[..3]).chain([&LEVEL_4]) {
        assert_eq!(results_at(level, &program, methods), expected.lines().collect::<Vec<_>>(), "[{level}]");
    }
}

#[test]
fn kernels_agree_with_the_bytecode_at_every_level() {
    on_each_jdk(|| agrees_at_every_level(program("KernelTrials"), KERNELS));
}

#[test]
fn so_do_those_for_the_later_jdks() {
    let files = ["tests/programs/kernels/KernelTrialsSince21.java", "tests/programs/kernels/KernelTrials.java"];
    let methods =
        "StringCoding::countPositives StringUTF16::compress Poly1305::processMultipleBlocks Unsafe::setMemory0";
    on_jdks(&[21, 25], || agrees_at_every_level(Program::from_files(&files), methods));
}

#[test]
fn math_keeps_its_specification_with_one_result_at_every_level() {
    let program = program("MathFunctions");
    let results = LEVELS.map(|level| results_at(level, &program, "Math::sin Math::exp Math::log10 Math::pow"));
    assert!(results.iter().all(|result| *result == results[0]), "{results:#?}");
}

/// A name that ends in `*` stands for all that start so.
fn is_named(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
}

#[test]
fn each_intrinsic_candidate_is_replaced_or_has_a_reason() {
    on_each_jdk(check_candidates);
}

fn check_candidates() {
    let printed = program("Candidates").reference().success();
    let candidates: Vec<[&str; 3]> =
        printed.lines().map(|line| line.split(' ').collect::<Vec<_>>().try_into().unwrap()).collect();
    let (replaced, plain): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|[class, name, descriptor]| is_replaced(class, name, descriptor));
    assert!(replaced.len() > 100, "{printed}");

    let rows = include_str!("programs/kernels/plain_candidates.txt").lines().filter(|line| !line.starts_with('#'));
    let listed: Vec<(&str, &str)> = rows
        .filter_map(|row| row.split_once(' '))
        .flat_map(|(class, patterns)| patterns.split(' ').map(move |pattern| (class, pattern)))
        .collect();
    let covers =
        |(class, pattern): &(&str, &str), method: &[&str; 3]| *class == method[0] && is_named(pattern, method[1]);
    let unlisted: Vec<_> = plain.iter().filter(|method| !listed.iter().any(|entry| covers(entry, method))).collect();
    assert!(unlisted.is_empty(), "neither replaced nor in plain_candidates.txt: {unlisted:?}");
    // An entry that names nothing here may be for another update of the JDK.
    let names = |methods: &[[&str; 3]], entry| methods.iter().any(|method| covers(entry, method));
    let stale: Vec<_> = listed.iter().filter(|entry| names(&replaced, entry) && !names(&plain, entry)).collect();
    assert!(stale.is_empty(), "in plain_candidates.txt, but replaced: {stale:?}");
}
