//! Virtual threads are continuations: they park without a carrier, in frames of any tier.

mod support;

use std::process::Command;

use lanner_profile::{Profile, rank};
use support::jdks::{on_jdks, release};
use support::native::NativeProgram;
use support::tools::assert_has;
use support::{LANNER, Outcome, Program};

const WITH_VIRTUAL_THREADS: [u16; 2] = [21, 25];
const PACKING: &str = "-XX:MaxResidentVirtualThreads=8";

fn program(name: &str) -> Program {
    Program::from_files(&[&format!("tests/programs/virtual_threads/{name}.java")])
}

fn conforms(name: &str, modes: &[&str]) -> String {
    let program = program(name);
    let expected = program.reference().success();
    for mode in modes {
        assert_eq!(program.run(mode).success(), expected, "[{mode}]");
    }
    expected
}

#[test]
fn parked_frames_are_collected_and_deoptimized_in_every_tier() {
    let stress = format!("-Xbatch {PACKING} -XX:+DeoptimizeALot -XX:+VerifyAfterGC -Xmn2m");
    let packed = format!("-XX:TieredStopAtLevel=3 {PACKING}");
    on_jdks(&WITH_VIRTUAL_THREADS, || {
        let modes = if release() == 25 { &["-Xint", &packed, "-Xbatch", &stress][..] } else { &[""] };
        conforms("ParkedFrames", modes);
    });
}

#[test]
fn parked_frames_survive_concurrent_markings() {
    on_jdks(&[25], || {
        _ = conforms("ParkedFrames", &[&format!("{PACKING} -XX:+StressConcurrentMark -XX:+VerifyAfterGC")])
    });
}

#[test]
fn monitors_work_and_pin_only_where_the_library_needs_it() {
    let stress = format!("{PACKING} -XX:+ScavengeALot -XX:ScavengeALotInterval=2000");
    on_jdks(&WITH_VIRTUAL_THREADS, || {
        let output = conforms("VirtualMonitors", &["", "-Xint", &stress]);
        assert_has(&output, &[if release() == 25 { "held across a park: 500" } else { "held across a park: 1" }]);
    });
}

#[test]
fn the_library_can_name_the_frame_that_pins() {
    on_jdks(&[21], || {
        let output = program("VirtualMonitors").run("-Djdk.tracePinnedThreads=short").success();
        let pinning: Vec<_> = output.lines().filter(|line| line.ends_with("<== monitors:1")).collect();
        assert!(pinning.iter().any(|line| line.contains("VirtualMonitors.add(")), "{output}");
        assert!(pinning.iter().all(|line| line.trim_start().starts_with("VirtualMonitors.")), "{output}");
    });
}

#[test]
fn a_recording_has_one_event_for_each_pinned_wait() {
    on_jdks(&[25], || {
        let expected = "enter: [Contended monitor enter]\ninterrupted wait: [Object.wait]\npark: [LockSupport.park]\n";
        assert_eq!(conforms("PinnedWaits", &[""]), expected);
    });
}

#[test]
fn a_pinned_thread_overtakes_one_that_has_no_carrier() {
    on_jdks(&[25], || {
        let output = Outcome::of(program("VirtualMonitors").command(Command::new(LANNER), "").arg("1")).success();
        assert_has(&output, &["with every carrier pinned: 2"]);
    });
}

#[test]
fn a_thread_that_nobody_can_wake_is_collected() {
    let concurrent = "-XX:+ExplicitGCInvokesConcurrent -XX:+VerifyAfterGC";
    on_jdks(&[25], || assert_has(&conforms("AbandonedThreads", &["", PACKING, concurrent]), &["left: 0"]));
}

#[test]
fn a_timed_wait_ends_although_the_heap_is_full() {
    on_jdks(&[25], || assert_eq!(program("WaitInFullHeap").run("").success(), "woke\n"));
}

#[test]
fn the_thread_bean_leaves_them_out() {
    on_jdks(&[25], || {
        assert_eq!(conforms("Unlisted", &["", "-XX:-VMContinuations"]), "null null\n-1 -1 -1\nfalse\nfalse\n");
    });
}

#[test]
fn without_continuations_each_has_an_os_thread() {
    on_jdks(&[25], || {
        let output = program("Crowd").run("-XX:-VMContinuations -Dcount=100 -Xlog:class+load").success();
        assert!(output.contains("BoundVirtualThread") && !output.contains("jdk.internal.vm.Continuation "), "{output}");
    });
}

#[test]
fn native_code_may_keep_its_environment() {
    on_jdks(&WITH_VIRTUAL_THREADS, || {
        let native = NativeProgram::build("Carried", "carried.c");
        for mode in ["-Xint", "-Xbatch -XX:CompileThresholdScaling=0.01 -XX:TieredStopAtLevel=1"] {
            assert_eq!(Outcome::of(&mut native.command(Command::new(LANNER), mode)).success(), "150 false\n");
        }
    });
}

#[test]
fn thread_dumps_and_the_profiler_show_them() {
    on_jdks(&WITH_VIRTUAL_THREADS, || {
        let program = program("Watched");
        let mut command = program.command(Command::new(LANNER), "-XX:Profile=out.json");
        let output = Outcome::of(command.current_dir(&program.classes)).success();
        let (printed, files) = output.split_once("Created ").unwrap();
        assert_has(
            printed,
            &["   Carrying virtual thread #", "   Mounted virtual thread #", "- locked a Watched$Held"],
        );
        assert_has(
            files,
            &["\"rester\" virtual", "Watched.restParked", "\"name\": \"spinner\"", "Watched.spinHolding"],
        );
        if release() == 25 {
            assert_has(
                files,
                &["- parking to wait for <java.lang.Class@", "- locked <Watched$Held@", "[Running, parallelism"],
            );
        }
        let text = std::fs::read_to_string(program.classes.path().join("out.json")).unwrap();
        let profile = Profile::from_json(&text).unwrap();
        let names: Vec<_> =
            rank(&profile, &profile.time).iter().map(|it| &profile.functions[it.function].name).collect();
        assert!(names.iter().any(|name| name.contains("spinHolding")), "{names:?}");
    });
}

fn megabytes_for(count: usize, flags: &str) -> usize {
    program("Crowd").run(&format!("-Dcount={count} {flags}")).success().trim().parse().unwrap()
}

#[test]
fn a_packed_thread_takes_under_six_kilobytes() {
    on_jdks(&[25], || {
        let [few, many] = [10_000, 110_000].map(|count| megabytes_for(count, "-XX:MaxResidentVirtualThreads=1000"));
        assert!(many - few < 600, "{few} {many}");
    });
}

#[test]
#[ignore = "long"]
fn a_million_parked_threads_fit_in_six_gigabytes() {
    on_jdks(&WITH_VIRTUAL_THREADS, || {
        let megabytes = megabytes_for(1_000_000, "-Xmx2g");
        assert!(megabytes < 6000, "{megabytes}");
    });
}
