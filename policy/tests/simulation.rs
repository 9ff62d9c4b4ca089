//! Each path between the levels, and the effect of each of the policy's flags, on a fake clock.

mod machine;

use lanner_policy::Trigger::{Call, Loop};
use lanner_policy::{
    Action, Cause, Counts, Decision, History, Level, Load, MethodState, Reason, Tier, Traits, Trigger,
};
use machine::{Machine, PLAIN, ms};

/// Enough calls to make a method old.
const OLD: u64 = 1_000_000;

/// The requests of one method that never waits for a compiler.
fn batch(flags: &str, trigger: Trigger, traits: Traits) -> Vec<(u64, u8)> {
    let mut machine = Machine::new(&format!("-BackgroundCompilation {flags}"));
    let method = machine.add(trigger, traits);
    machine.run(method, 1_000_000);
    machine.methods.remove(method).requests
}

/// The same, beside queues of these lengths that never move.
fn beside_queues(flags: &str, trigger: Trigger, quick: usize, optimizing: usize) -> Vec<(u64, u8)> {
    let mut machine = Machine::new(&format!("-BackgroundCompilation Level3MaturityPercentage=0 {flags}"));
    let method = machine.add(trigger, PLAIN);
    machine.crowd(Tier::Quick, quick, OLD);
    machine.crowd(Tier::Optimizing, optimizing, OLD);
    machine.run(method, 1_000_000);
    machine.methods.remove(method).requests
}

/// Its method 0 is at level 4.
fn optimized(flags: &str) -> Machine {
    let mut machine = Machine::new(&format!("-BackgroundCompilation {flags}"));
    machine.add(Call, PLAIN);
    machine.run(0, 10_000);
    machine
}

#[test]
fn the_usual_path_is_0_3_4() {
    assert_eq!(batch("", Call, PLAIN), [(256, 3), (5376, 4)]);
    assert_eq!(batch("", Loop, PLAIN), [(60_416, 3), (101_376, 4)]);
    let mut machine = Machine::new("");
    let method = machine.add(Call, PLAIN);
    machine.run_for(ms(200), &[(method, 100)]);
    assert_eq!(machine.methods[method].path, [0, 3, 4]);
    let causes: Vec<_> = machine.methods[method].causes.iter().map(Cause::to_string).collect();
    assert_eq!(causes[0], "256 calls reached the threshold of 200 (Tier3InvocationThreshold)");
    assert_eq!(causes[1], "5120 calls reached the threshold of 5000 (Tier4InvocationThreshold)");
}

#[test]
fn while_level_4_has_a_long_queue_the_path_is_0_2_3_4() {
    let mut machine = Machine::new("");
    let method = machine.add(Call, PLAIN);
    machine.crowd(Tier::Optimizing, 8, OLD);
    machine.run_for(ms(1000), &[(method, 20)]);
    assert_eq!(machine.methods[method].path, [0, 2, 3, 4]);
    assert!(matches!(machine.methods[method].causes[0], Cause::Detour(_)));
}

#[test]
fn once_it_is_profiled_a_method_waits_at_level_2_again() {
    let path = |flags| {
        let mut machine = Machine::new(flags);
        let method = machine.add(Call, PLAIN);
        machine.compilers[1].cost = ms(200);
        machine.crowd(Tier::Optimizing, 40, OLD);
        machine.run_for(ms(2000), &[(method, 200)]);
        machine.methods.remove(method).path
    };
    assert_eq!(path(""), [0, 2, 3, 2, 4]);
    assert_eq!(path("Tier4LoadFeedback=0"), [0, 2, 3, 2, 4]);
    assert_eq!(path("Level3MaturityPercentage=0"), [0, 2, 3, 4]);
    assert_eq!(path("Level3MaturityPercentage=100000"), [0, 2, 3, 4]);
}

#[test]
fn a_method_that_needs_its_caller_lets_that_go_first() {
    let level_after = |calls: u64| {
        let mut machine = Machine::new("");
        let method = machine.add(Call, Traits { needs_caller: true, ..PLAIN });
        machine.run_for(ms(100), &[(method, calls / 100)]);
        machine.wait(ms(100));
        machine.methods[method].level as u8
    };
    assert_eq!([level_after(500_000), level_after(1_500_000)], [3, 4]);
}

#[test]
fn a_boot_method_must_be_far_hotter_to_wake_llvm() {
    let level_after = |flags, is_boot, calls: u64| {
        let mut machine = Machine::new(flags);
        let method = machine.add(Call, Traits { is_boot, ..PLAIN });
        machine.is_llvm_asleep = true;
        machine.run_for(ms(100), &[(method, calls / 100)]);
        machine.wait(ms(100));
        machine.methods[method].level as u8
    };
    assert_eq!([level_after("", true, 50_000), level_after("", true, 150_000)], [3, 4]);
    assert_eq!([level_after("", false, 10_000), level_after("-BackgroundCompilation", true, 10_000)], [4, 4]);
}

#[test]
fn the_delay_flags_start_and_end_the_detour() {
    let never_old = "Tier4LoadFeedback=0 TieredOldPercentage=100000000";
    assert_eq!(beside_queues(never_old, Call, 0, 5), [(256, 3), (5376, 4)]);
    assert_eq!(beside_queues(never_old, Call, 0, 6), [(256, 2)]);
    assert_eq!(beside_queues(&format!("{never_old} Tier3DelayOn=6"), Call, 0, 6), [(256, 3), (5376, 4)]);
    assert_eq!(beside_queues(&format!("{never_old} Tier3DelayOff=6"), Call, 0, 6), [(256, 2), (2048, 3), (7168, 4)]);
}

#[test]
fn loops_and_old_methods_do_not_wait() {
    assert_eq!(beside_queues("Tier4LoadFeedback=0", Loop, 0, 50), [(60_416, 3), (101_376, 4)]);
    let leaves_level_2 = |flags| beside_queues(flags, Call, 0, 6)[1];
    assert_eq!(leaves_level_2(""), (2048, 3));
    assert_eq!(leaves_level_2("TieredOldPercentage=4000"), (8192, 3));
    assert_eq!(leaves_level_2("Tier2InvokeNotifyFreqLog=12"), (4096, 3));
}

#[test]
fn load_feedback_raises_the_thresholds() {
    assert_eq!(beside_queues("Tier0ProfilingStartPercentage=1000", Call, 5, 0), [(512, 3), (5632, 4)]);
    assert_eq!(beside_queues("Tier0ProfilingStartPercentage=1000 Tier3LoadFeedback=1", Call, 5, 0)[0], (1280, 3));
    assert_eq!(beside_queues("", Call, 0, 3), [(256, 3), (10_496, 4)]);
    assert_eq!(beside_queues("Tier4LoadFeedback=1", Call, 0, 3), [(256, 3), (20_736, 4)]);
}

#[test]
fn with_an_interpreter_profile_the_path_is_0_4() {
    assert_eq!(batch("-TieredCompilation", Call, PLAIN), [(6784, 4)]);
    assert_eq!(batch("-TieredCompilation", Loop, PLAIN), [(20_480, 4)]);
    // The quick tier is so busy that the interpreter starts a profile at call 512, and finishes it.
    assert_eq!(beside_queues("", Call, 200, 0), [(5632, 4)]);
    assert_eq!(beside_queues("Tier0ProfilingStartPercentage=500", Call, 200, 0), [(6144, 4)]);
    // Only an old method is profiled while level 4 is busy too.
    assert_eq!(beside_queues("Tier4LoadFeedback=0", Call, 200, 21), [(7168, 4)]);
    assert_eq!(beside_queues("Tier4LoadFeedback=0 Tier0Delay=21", Call, 200, 21), [(5632, 4)]);
}

#[test]
fn a_method_that_is_profiled_while_it_waits_for_level_3_takes_0_2_4() {
    let mut machine = Machine::new("");
    let method = machine.add(Call, PLAIN);
    machine.run_for(ms(30), &[(method, 6000)]);
    assert_eq!(machine.methods[method].requests[..2], [(256, 3), (5376, 4)]);
    assert_eq!(machine.methods[method].path, [0, 2, 4]);
}

#[test]
fn what_level_4_cannot_improve_or_compile_ends_at_level_1() {
    assert_eq!(batch("", Call, Traits { is_trivial: true, ..PLAIN }), [(128, 1)]);
    let mut machine = Machine::new("");
    let method = machine.add(Call, PLAIN);
    machine.methods[method].is_too_hard = true;
    machine.run_for(ms(200), &[(method, 100)]);
    assert_eq!(machine.methods[method].path, [0, 3, 1]);
}

#[test]
fn each_threshold_and_period_moves_its_compile() {
    for (flags, trigger, expected) in [
        ("Tier3InvocationThreshold=1000 Tier0ProfilingStartPercentage=1000", Call, [(1024, 3), (6144, 4)]),
        ("Tier3CompileThreshold=100", Call, [(128, 3), (5248, 4)]),
        ("Tier3CompileThreshold=100 Tier3MinInvocationThreshold=150", Call, [(256, 3), (5376, 4)]),
        ("Tier4InvocationThreshold=2000", Call, [(256, 3), (2304, 4)]),
        ("Tier4CompileThreshold=1000", Call, [(256, 3), (1280, 4)]),
        ("Tier4CompileThreshold=1000 Tier4MinInvocationThreshold=3000", Call, [(256, 3), (3328, 4)]),
        ("Tier0InvokeNotifyFreqLog=0", Call, [(200, 3), (5320, 4)]),
        ("Tier3InvokeNotifyFreqLog=0", Call, [(256, 3), (5256, 4)]),
        ("Tier3BackEdgeThreshold=2000", Loop, [(2048, 3), (43_008, 4)]),
        ("Tier4BackEdgeThreshold=8000", Loop, [(60_416, 3), (68_608, 4)]),
        ("Tier0BackedgeNotifyFreqLog=0", Loop, [(60_000, 3), (100_960, 4)]),
        ("Tier3BackedgeNotifyFreqLog=0", Loop, [(60_416, 3), (100_416, 4)]),
        ("CompileThresholdScaling=0.5", Call, [(128, 3), (2688, 4)]),
        ("CompileThreshold=100", Call, [(256, 3), (5376, 4)]),
    ] {
        assert_eq!(batch(flags, trigger, PLAIN), expected, "{flags}");
    }
    let mask = |flags| Machine::new(flags).policy.notification_mask(Level::Counting, Loop, PLAIN);
    assert_eq!([mask(""), mask("Tier2BackedgeNotifyFreqLog=4")], [16_383, 15]);
}

#[test]
fn scaling_is_global_and_per_method() {
    assert_eq!(batch("", Call, Traits { scale: 0.5, ..PLAIN }), [(128, 3), (2688, 4)]);
    assert_eq!(batch("CompileThresholdScaling=2", Call, Traits { scale: 0.5, ..PLAIN }), [(256, 3), (5376, 4)]);
    assert_eq!(batch("", Call, Traits { scale: 0.0, ..PLAIN }), []);
    assert_eq!(batch("CompileThresholdScaling=0", Call, PLAIN), []);
}

#[test]
fn the_older_flags_count_with_one_compiler() {
    for (flags, trigger, expected) in [
        ("-TieredCompilation CompileThreshold=10000", Call, (13_440, 4)),
        ("-TieredCompilation CompileThreshold=10000", Loop, (19_456, 4)),
        ("-TieredCompilation OnStackReplacePercentage=280", Loop, (38_912, 4)),
        ("-TieredCompilation InterpreterProfilePercentage=0", Call, (10_240, 4)),
        ("TieredStopAtLevel=1 CompileThreshold=1500", Call, (1536, 1)),
    ] {
        assert_eq!(batch(flags, trigger, PLAIN), [expected], "{flags}");
    }
}

#[test]
fn the_stop_level_is_never_passed() {
    assert_eq!(batch("TieredStopAtLevel=0", Call, PLAIN), []);
    for level in 1..4 {
        assert_eq!(batch(&format!("TieredStopAtLevel={level}"), Call, PLAIN), [(256, level)]);
    }
}

#[test]
fn calls_follow_a_hot_loop() {
    let mut machine = Machine::new("");
    machine.add(Call, PLAIN);
    let decide = |loop_level, calls| {
        let profile = Some(Counts { calls, back_edges: 0 });
        let state = machine.methods[0].history.state(Level::Interpreted, Some(loop_level), Counts::default(), profile);
        machine.policy.decide(Call, &state, Load::default())
    };
    assert_eq!(decide(Level::Profiling, 0), Decision::Compile(Level::Profiling, Cause::FollowsLoop));
    assert_eq!(decide(Level::Optimized, 0), Decision::Stay);
    assert_eq!(decide(Level::Optimized, 1), Decision::Compile(Level::Optimized, Cause::FollowsLoop));
}

#[test]
fn under_xcomp_only_the_boot_classes_climb() {
    assert_eq!(batch("-UseInterpreter", Call, PLAIN), [(1, 3), (2, 4)]);
    assert_eq!(batch("-UseInterpreter", Call, Traits { is_boot: true, ..PLAIN }), [(1, 3), (5121, 4)]);
    assert_eq!(batch("-UseInterpreter -TieredCompilation", Call, PLAIN), [(1, 4)]);
    assert_eq!(batch("-UseInterpreter TieredStopAtLevel=1", Call, PLAIN), [(1, 1)]);
}

#[test]
fn a_third_of_the_threads_serve_the_quick_tier() {
    let threads = |flags| [Tier::Quick, Tier::Optimizing].map(|tier| Machine::new(flags).policy.threads(tier));
    assert_eq!(threads(""), [1, 1]);
    assert_eq!(threads("CICompilerCount=12"), [4, 8]);
    assert_eq!(threads("CICompilerCount=3 -TieredCompilation"), [0, 3]);
    assert_eq!(threads("CICompilerCount=3 TieredStopAtLevel=1"), [3, 0]);
}

#[test]
fn the_hottest_is_compiled_first_and_a_recompile_before_it() {
    let mut machine = Machine::new("");
    let [slow, fast, middle, again] = [(); 4].map(|()| machine.add(Call, PLAIN));
    machine.methods[again].history.compiled(Call, Level::Optimized);
    for (it, calls) in [(slow, 256), (fast, 900), (middle, 600), (again, 384)] {
        machine.run(it, calls);
    }
    machine.wait(ms(10));
    assert_eq!(machine.order, [again, fast, middle, slow]);
}

/// Method 0 has had more calls, but only method 1 is called now. Gives the one that is compiled first.
fn first_of_former_and_present(flags: &str) -> usize {
    let mut machine = Machine::new(&format!("Tier3LoadFeedback=0 {flags}"));
    let [former, present] = [(); 2].map(|()| machine.add(Call, PLAIN));
    machine.compilers[0].cost = ms(15);
    machine.crowd(Tier::Quick, 2, OLD * OLD);
    for it in [former, present] {
        machine.run(it, 256);
    }
    machine.wait(ms(10));
    machine.run(former, 1500);
    machine.run_for(ms(40), &[(present, 10)]);
    machine.order[2]
}

#[test]
fn the_rate_is_measured_between_the_two_update_times() {
    assert_eq!(first_of_former_and_present(""), 0);
    assert_eq!(first_of_former_and_present("TieredRateUpdateMaxTime=10"), 1);
    assert_eq!(first_of_former_and_present("TieredRateUpdateMaxTime=10 TieredRateUpdateMinTime=100"), 0);
}

#[test]
fn a_task_goes_stale_unless_its_method_is_old_or_the_program_stood_still() {
    let times_dropped = |flags, calls, last_pause| {
        let mut machine = Machine::new(flags);
        let method = machine.add(Call, PLAIN);
        machine.compilers[0].cost = ms(100);
        machine.crowd(Tier::Quick, 1, OLD);
        machine.run(method, calls);
        machine.wait(ms(99));
        machine.last_pause = last_pause;
        machine.wait(ms(200));
        let before = (machine.methods[method].times_dropped, machine.methods[method].level as u8);
        machine.run_for(ms(200), &[(method, 2)]);
        assert_eq!(machine.methods[method].level, Level::Profiling, "it can be queued again");
        before
    };
    assert_eq!(times_dropped("", 256, ms(0)), (1, 0));
    assert_eq!(times_dropped("TieredCompileTaskTimeout=150", 256, ms(0)), (0, 3));
    assert_eq!(times_dropped("TieredOldPercentage=100", 256, ms(0)), (0, 3));
    assert_eq!(times_dropped("", 256, ms(90)), (0, 3));
}

#[test]
fn with_decay_a_method_that_is_called_rarely_never_compiles() {
    let level_after = |flags, calls_per_second| {
        let mut machine = Machine::new(&format!("-BackgroundCompilation {flags}"));
        let method = machine.add(Call, PLAIN);
        for _ in 0..3000 {
            machine.run(method, calls_per_second);
            machine.now += ms(1000);
        }
        machine.methods[method].level as u8
    };
    assert_eq!(level_after("", 2), 4);
    assert_eq!(level_after("+UseCounterDecay", 2), 0);
    assert_eq!(level_after("+UseCounterDecay CounterHalfLifeTime=200", 2), 3);
    assert_eq!(level_after("+UseCounterDecay", 1000), 4);
}

#[test]
fn the_cpu_cap_spaces_level_4_compiles() {
    let share = |flags| {
        let mut machine = Machine::new(flags);
        machine.crowd(Tier::Optimizing, 60, OLD);
        machine.wait(ms(1000));
        machine.compilers[1].time_spent.as_millis() / 10
    };
    assert_eq!([share(""), share("CompilerCPUPercent=50"), share("CompilerCPUPercent=20")], [100, 50, 20]);
}

#[test]
fn after_a_trap_a_method_starts_from_level_0() {
    for (reason, path) in [(Reason::UnstableIf, &[0, 3, 4, 0, 3, 4][..]), (Reason::RangeCheck, &[0, 3, 4, 0, 4])] {
        let mut machine = optimized("");
        assert_eq!(machine.trap(0, 7, reason).action, reason.action());
        machine.run(0, 10_000);
        assert_eq!(machine.methods[0].path, path);
    }
}

#[test]
fn a_method_does_not_wait_for_level_4_in_the_interpreter() {
    let mut machine = Machine::new("");
    let method = machine.add(Call, PLAIN);
    machine.run_for(ms(200), &[(method, 100)]);
    machine.trap(method, 7, Reason::RangeCheck);
    machine.run_for(ms(200), &[(method, 1000)]);
    assert_eq!(machine.methods[method].path, [0, 3, 4, 0, 2, 4]);
}

#[test]
fn a_maybe_recompile_trap_keeps_the_code_until_it_has_repeated() {
    let traps_until_retired = |flags, reason| {
        let mut machine = optimized(flags);
        (1..).find(|_| machine.trap(0, 7, reason).retires).unwrap()
    };
    assert_eq!(traps_until_retired("", Reason::NullCheck), 4);
    assert_eq!(traps_until_retired("PerBytecodeTrapLimit=1", Reason::NullCheck), 1);
    assert_eq!(traps_until_retired("PerBytecodeTrapLimit=9", Reason::NullCheck), 9);
    assert_eq!(traps_until_retired("", Reason::Predicate), 1);
}

#[test]
fn a_failure_bars_its_site_and_many_bar_the_reason() {
    let mut machine = optimized("PerMethodTrapLimit=3");
    let may = |machine: &Machine, site, reason| machine.policy.may_speculate(&machine.methods[0].history, site, reason);
    machine.trap(0, 7, Reason::NullCheck);
    assert!(!may(&machine, 7, Reason::NullCheck));
    assert!(may(&machine, 7, Reason::RangeCheck) && may(&machine, 20, Reason::NullCheck));
    for site in [8, 9] {
        _ = machine.trap(0, site, Reason::NullCheck);
    }
    assert!(!may(&machine, 20, Reason::NullCheck));
}

#[test]
fn past_a_recompilation_cutoff_a_method_ends_at_level_1() {
    let recompiles = |flags, site: fn(u32) -> u32| {
        let mut machine = optimized(flags);
        let is_barred = |&count: &u32| {
            let action = machine.trap(0, site(count), Reason::RangeCheck).action;
            machine.run(0, 1000);
            assert_eq!(machine.methods[0].level == Level::Simple, action == Action::MakeNotCompilable);
            action == Action::MakeNotCompilable
        };
        (0..1000).find(is_barred)
    };
    assert_eq!(recompiles("", |_| 7), Some(200));
    assert_eq!(recompiles("", |count| count), Some(400));
    assert_eq!(recompiles("PerBytecodeRecompilationCutoff=5", |_| 7), Some(5));
    assert_eq!(recompiles("PerMethodRecompilationCutoff=5", |count| count), Some(5));
    assert_eq!(recompiles("PerMethodRecompilationCutoff=-1", |count| count), None);
}

#[test]
fn a_storm_ends_at_level_1_and_a_drizzle_does_not() {
    let path = |traps_per_millisecond| {
        let mut machine = optimized("");
        for trap in 1..20_000 {
            if machine.methods[0].level == Level::Optimized {
                machine.trap(0, 7, Reason::Unhandled);
            }
            machine.run(0, 1);
            machine.now += ms(u64::from(trap % traps_per_millisecond == 0));
        }
        machine.methods.remove(0).path
    };
    assert_eq!(path(50), [0, 3, 4, 0, 4, 0, 1]);
    assert_eq!(path(5), [0, 3, 4]);
}

#[test]
fn a_method_that_awaits_saved_code_gets_no_further_than_level_2() {
    let (machine, total) = (Machine::new(""), Counts { calls: OLD, back_edges: OLD });
    let decide = |trigger, level, profile| {
        let state = History::new(&machine.policy, PLAIN, ms(0)).state(level, None, total, profile);
        machine.policy.decide(trigger, &MethodState { awaits_saved_code: true, ..state }, Load::default())
    };
    for trigger in [Call, Loop] {
        assert_eq!(decide(trigger, Level::Interpreted, None), Decision::Compile(Level::Counting, Cause::AwaitsSaved));
        assert_eq!(decide(trigger, Level::Counting, None), Decision::Stay);
        assert_eq!(decide(trigger, Level::Profiling, Some(total)), Decision::Stay);
    }
}
