//! What holds for any program and any flags.

mod machine;

use lanner_policy::{Level, Reason, Tier, Traits, Trigger};
use machine::{Machine, PLAIN, ms};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn config() -> ProptestConfig {
    ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..ProptestConfig::default() }
}

prop_compose! {
    fn flags()(
        mode in select(&["", "-TieredCompilation", "-BackgroundCompilation", "-UseInterpreter", "+UseCounterDecay"][..]),
        feedback in 0..6u32,
        delays in (0..8u32, 0..8u32),
        timeout in 1..100u32,
        cap in select(&[0, 30, 100][..]),
        scale in select(&[0.1, 1.0, 2.0][..]),
    ) -> String {
        format!(
            "{mode} Tier3LoadFeedback={feedback} Tier4LoadFeedback={feedback} Tier3DelayOn={} Tier3DelayOff={} \
             TieredCompileTaskTimeout={timeout} CompilerCPUPercent={cap} CompileThresholdScaling={scale}",
            delays.0, delays.1
        )
    }
}

#[derive(Clone, Debug)]
struct Kind {
    is_loop: bool,
    is_trivial: bool,
    is_too_hard: bool,
    rate: u64,
    /// It runs only in one of so many stretches of time, so that its tasks can go stale.
    sleepiness: u64,
}

prop_compose! {
    fn kind()(
        is_loop in any::<bool>(),
        is_trivial in prop::bool::weighted(0.1),
        is_too_hard in prop::bool::weighted(0.1),
        rate in select(&[100, 1000, 20_000][..]),
        sleepiness in 1..4u64,
    ) -> Kind {
        Kind { is_loop, is_trivial: is_trivial && !is_loop, is_too_hard, rate, sleepiness }
    }
}

/// Those of a first compile. Studies have a limit of their own.
fn reasons() -> impl Strategy<Value = Reason> {
    select(Reason::ALL).prop_filter("only a study's code has it", |&reason| reason != Reason::Context)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_method_starves(flags in flags(), kinds in prop::collection::vec(kind(), 1..30)) {
        let mut machine = Machine::new(&flags);
        for kind in &kinds {
            let trigger = if kind.is_loop { Trigger::Loop } else { Trigger::Call };
            let method = machine.add(trigger, Traits { is_trivial: kind.is_trivial, ..PLAIN });
            machine.methods[method].is_too_hard = kind.is_too_hard;
        }
        for stretch in 0..120 {
            let awake = kinds.iter().enumerate().filter(|(_, kind)| stretch % kind.sleepiness == 0);
            machine.run_for(ms(100), &awake.map(|(method, kind)| (method, kind.rate)).collect::<Vec<_>>());
        }
        for (kind, method) in kinds.iter().zip(&machine.methods) {
            let best = match machine.policy.uses(Tier::Quick) {
                true if kind.is_trivial || kind.is_too_hard => Level::Simple,
                false if kind.is_too_hard => Level::Interpreted,
                _ => Level::Optimized,
            };
            prop_assert_eq!(method.level, best, "{:?} took {:?}", kind, method.path);
            prop_assert!(method.path.len() <= 6, "{:?}", method.path);
        }
    }

    /// The program fails each speculation that the compiler is allowed, for as long as there is one.
    #[test]
    fn recompilation_is_bounded_by_the_sites(
        flags in flags(),
        limit in 0..10u32,
        sites in prop::collection::btree_set((0..20u32, reasons()), 1..20),
    ) {
        let mut machine = Machine::new(&format!("{flags} -BackgroundCompilation PerBytecodeTrapLimit={limit}"));
        let method = machine.add(Trigger::Call, PLAIN);
        loop {
            machine.run(method, 100_000);
            let is_made = |&&(site, reason): &&(u32, Reason)| machine.policy.may_speculate(&machine.methods[method].history, site, reason);
            let Some(&(site, reason)) = sites.iter().find(is_made).filter(|_| machine.methods[method].level == Level::Optimized) else {
                break;
            };
            prop_assert!((0..2000).any(|_| machine.trap(method, site, reason).retires), "{:?} never ends", reason);
        }
        let at_4 = machine.methods[method].requests.iter().filter(|request| request.1 == 4).count();
        prop_assert!(at_4 <= sites.len() + 1);
    }

    /// Even a compiler that repeats failed speculations cannot keep a method going round.
    #[test]
    fn recompilation_is_bounded_by_the_cutoff(
        flags in flags(),
        cutoff in 0..30usize,
        traps in prop::collection::vec((0..5u32, reasons()), 40),
    ) {
        let mut machine = Machine::new(&format!("{flags} -BackgroundCompilation PerMethodRecompilationCutoff={cutoff}"));
        let method = machine.add(Trigger::Call, PLAIN);
        for (site, reason) in traps {
            machine.run(method, 100_000);
            while machine.methods[method].level == Level::Optimized {
                machine.trap(method, site, reason);
            }
        }
        let method = &machine.methods[method];
        prop_assert!(method.requests.iter().filter(|request| request.1 == 4).count() <= cutoff + 1);
        prop_assert_eq!(method.level, if machine.policy.uses(Tier::Quick) { Level::Simple } else { Level::Interpreted });
    }
}
