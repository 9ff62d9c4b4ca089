//! The management beans and the JMX agent, against HotSpot's.

mod support;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use support::tools::{assert_has, free_port};
use support::{LANNER, Outcome, Program, jdk_tool, maven, project_path};

#[test]
fn flags_commands_and_contention_are_as_on_hotspot() {
    let program = Program::from_files(&["tests/programs/tools/Diagnostics.java"]);
    assert_eq!(program.run("").success(), program.reference().success());
}

#[test]
fn the_agent_starts_before_main_and_checks_passwords_and_roles() {
    let program = Program::from_files(&["tests/programs/tools/JmxLogin.java"]);
    let run = |vm: Command, mode: u32| {
        // The agent rewrites the passwords as hashes.
        let [passwords, roles] = ["passwords", "roles"].map(|name| program.classes.path().join(name));
        fs::write(&passwords, "watcher first\nadmin second\n").unwrap();
        fs::set_permissions(&passwords, Permissions::from_mode(mode)).unwrap();
        fs::write(&roles, "watcher readonly\nadmin readwrite\n").unwrap();
        let settings = [
            format!("port={}", free_port()),
            "host=127.0.0.1".into(),
            "ssl=false".into(),
            format!("password.file={}", passwords.display()),
            format!("access.file={}", roles.display()),
        ];
        let flags = settings.map(|setting| format!("-Dcom.sun.management.jmxremote.{setting}")).join(" ");
        Outcome::of(&mut program.command(vm, &format!("{flags} -Djava.rmi.server.hostname=127.0.0.1")))
    };
    let output = run(Command::new(LANNER), 0o600).success();
    assert_eq!(output, run(jdk_tool("java"), 0o600).success());
    assert_has(&output, &["admin/second: reads, writes", "watcher/first: reads, Access denied", "admin/first: Auth"]);

    let exposed = run(Command::new(LANNER), 0o644);
    assert_eq!((exposed.status, &*exposed.stdout), (Some(1), ""));
    assert_has(&exposed.stderr, &["Password file read access must be restricted"]);
}

#[test]
fn micrometer_reports_the_same_series() {
    let class_path = maven::class_path(&["io.micrometer:micrometer-core:1.15.4"]);
    let run = |mut vm: Command| {
        let source = project_path("tests/programs/tools/Meters.java");
        Outcome::of(vm.args(["-Xmx256m", "-Xmn16m", "-cp", &class_path]).arg(source)).success()
    };
    let mut hotspot = jdk_tool("java");
    hotspot.arg("-XX:+UseSerialGC");
    let output = run(Command::new(LANNER));
    assert_eq!(output, run(hotspot));
    assert_has(&output, &["jvm.gc.memory.promoted", "jvm.memory.usage.after.gc", "live size has grown: true"]);
    assert!(!output.contains("false"), "{output}");
}

#[test]
fn the_other_jdks_do_alike() {
    support::jdks::repeat_on_other_jdks(&["flags_commands_and_contention_are_as_on_hotspot"]);
}
