//! The Vector API: its results in hot code, and that level 4 makes vector instructions of it.

mod support;

use support::Program;
use support::ir::Log;
use support::jdks::{on_each_jdk, on_jdks, release};

fn looping(body: &str) -> Program {
    let source = format!(
        "// flags: --add-modules=jdk.incubator.vector
        import jdk.incubator.vector.*;
        public class Main {{
            static final VectorSpecies<Float> S = FloatVector.SPECIES_256;
            static VectorOperators.Binary varying = VectorOperators.ADD;
            static Object kept;
            static float test(float[] a, int round) {{ {body} }}
            public static void main(String[] args) {{ for (int i = 0; i < 10_000; i++) test(new float[32], i); }}
        }}"
    );
    Program::from_source("Main", &source)
}

const SUM: &str = "FloatVector sum = FloatVector.zero(S);
    for (int i = 0; i < a.length; i += S.length()) { sum = sum.add(FloatVector.fromArray(S, a, i)); MORE }
    return sum.reduceLanes(VectorOperators.ADD);";

fn check_cases(count: usize, modes: &[&str]) {
    let files = ["VectorCases", "Case", "Data", "Model", "Newer", "Subject"];
    let files = files.map(|name| format!("tests/programs/vectors/{name}.java"));
    let program = Program::from_files(&files.each_ref().map(String::as_str));
    for mode in modes {
        let log =
            program.run(&format!("{mode} -Dcases={count} -Xbatch -XX:+VerifySSA -XX:+PrintCompilation")).success();
        let is_compile = |line: &&str| line.contains(" 4  ") && line.contains("::accept") && line.ends_with("bytes)");
        assert!(log.contains(&format!("{count} cases, 0 wrong")) && !log.contains("COMPILE SKIPPED"), "[{mode}] {log}");
        assert!(log.lines().filter(is_compile).count() >= count, "[{mode}] {log}");
    }
}

#[test]
fn operations_give_what_scalar_java_does() {
    on_each_jdk(|| check_cases(26, &[&format!("-Dseed={}", release())]));
}

/// LLVM emulates `compress` through a slot that it takes to be aligned, and cannot for one lane or for floats.
#[test]
fn what_the_cpu_lacks_is_emulated() {
    let modes = ["-XX:UseAVX=2 -Dkind=COMPRESS -Dspecies=256", "-XX:UseAVX=0 -Dkind=COMPRESS -Dspecies=1,"];
    on_jdks(&[25], || check_cases(6, &modes));
}

fn conforms(name: &str, modes: &[&str]) {
    let program = Program::from_files(&[&format!("tests/programs/vectors/{name}.java")]);
    let expected = program.reference().success();
    for mode in modes {
        assert_eq!(program.run(mode).success(), expected, "[{mode}]");
    }
}

#[test]
fn hot_code_does_what_the_fallback_of_its_release_does() {
    on_each_jdk(|| conforms("VectorCorners", &["-Xbatch"]));
}

#[test]
fn vectors_survive_escapes_deoptimization_and_the_jit_cache() {
    let cache = tempfile::TempDir::new().unwrap();
    let cached = format!("-Xbatch -XX:JitCache={}", cache.path().display());
    let stressed = "-Xbatch -XX:+VerifySSA -XX:+DeoptimizeALot -XX:StressSeed=1 -XX:UseAVX=0";
    conforms("VectorFlow", &[&cached, &cached, stressed]);
}

#[test]
fn a_loop_carries_its_vector_without_an_object() {
    on_each_jdk(|| {
        let log = Log::with(&looping(&SUM.replace("MORE", "")), "");
        assert!(log.ssa().contains("vector_add<8 x float>"), "{}", log.ssa());
        assert!(!log.ssa().contains("allocate") && !log.ssa().contains(" call"), "{}", log.ssa());
        assert!(log.llvm("after").contains("phi <8 x float>"), "{}", log.llvm("after"));
    });
}

#[test]
fn a_vector_is_boxed_only_on_the_path_where_it_escapes() {
    let log = Log::with(&looping(&SUM.replace("MORE", "if (round % 16 == 0) kept = sum;")), "");
    let allocating: Vec<&str> = log.ssa().split("\nb").filter(|block| block.contains("allocate")).collect();
    assert!(
        matches!(allocating[..], [only] if only.contains("Main.kept") && !only.contains("vector_add")),
        "{}",
        log.ssa()
    );
}

#[test]
fn explain_jit_says_why_an_operation_runs_lane_by_lane() {
    let body = "FloatVector v = FloatVector.fromArray(S, a, 0);
        return v.lanewise(varying, v).lanewise(VectorOperators.ADD, 1).lane(0);";
    let text = looping(body).run("-Xbatch -XX:ExplainJit=Main::test").success();
    assert!(
        text.contains("the Vector API's binaryOp runs lane by lane, because its operator is not a constant"),
        "{text}"
    );
}
