//! A caller's identity and permissions are those that it has on HotSpot, at every level.

mod support;

use support::Program;

/// Low thresholds get the inlined frames of level 4 onto the stack early.
const LEVELS: [&str; 3] = [
    "-Xint",
    "-Xbatch -XX:TieredStopAtLevel=3",
    "-Xbatch -XX:CompileThresholdScaling=0.2 -XX:+ScavengeALot -XX:ScavengeALotInterval=20000",
];

fn conforms(name: &str, modes: &[&str]) -> String {
    let program = Program::from_files(&[&format!("tests/programs/security/{name}.java")]);
    let expected = program.reference().success();
    for mode in modes {
        assert_eq!(program.run(mode).success(), expected, "[{mode}]");
    }
    expected
}

#[test]
fn code_runs_as_its_subject() {
    assert!(conforms("Identity", &LEVELS).contains("nested: [CN=bob]\n"));
}

#[test]
fn a_read_only_jmx_role_runs_no_operation() {
    assert_eq!(conforms("JmxReadOnly", &[""]), "the read-only role was refused\n");
}

#[test]
fn each_domain_on_the_stack_needs_the_permission() {
    let output = conforms("Sandbox", &LEVELS);
    assert!(output.contains("direct: [access denied") && output.contains("\nprivileged: [allowed]"), "{output}");
}

#[test]
fn a_policy_file_is_enforced() {
    assert!(conforms("Granted", &[""]).contains("granted file: allowed\nother file: access denied"));
}

#[test]
fn hooks_run_under_a_manager_that_guards_the_system_group() {
    assert_eq!(conforms("Strict", &[""]), "dispatcher: true\nmain has ended\nthe hook ran\n");
}

#[test]
fn a_module_may_name_its_own_hidden_packages() {
    let source = r#"class Providers { public static void main(String[] a) {
        System.setSecurityManager(new SecurityManager());
        for (var provider : java.security.Security.getProviders()) System.out.println(provider.getName());
    } }"#;
    let program = Program::from_source("Providers", source);
    let names = program.run("").success();
    assert!(names.contains("XMLDSig\n") && names == program.reference().success(), "{names}");
}
