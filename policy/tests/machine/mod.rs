//! A VM in miniature, with a fake clock: methods that count, two compilers with a thread each, and the real policy.

#![allow(dead_code, reason = "each test binary uses its own part")]

use std::time::Duration;

use lanner_flags::Flags;
use lanner_policy::{
    Cause, Counts, CpuBudget, Decision, History, Level, Load, MethodState, Policy, Reason, Tier, Traits, Trigger,
    Verdict, pick,
};

pub const PLAIN: Traits = Traits { scale: 1.0, is_trivial: false, is_boot: false, needs_caller: false };

pub const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// It has one entry, for calls or for its loop.
pub struct Method {
    pub history: History,
    pub trigger: Trigger,
    pub level: Level,
    /// Level 4 fails on it.
    pub is_too_hard: bool,
    own: Counts,
    profile: Option<Counts>,
    /// The count of events at which each compile was asked for, with its level.
    pub requests: Vec<(u64, u8)>,
    pub causes: Vec<Cause>,
    /// The levels at which it has run.
    pub path: Vec<u8>,
    pub times_dropped: u32,
}

impl Method {
    fn total(&self) -> Counts {
        let profile = self.profile.unwrap_or_default();
        Counts { calls: self.own.calls + profile.calls, back_edges: self.own.back_edges + profile.back_edges }
    }

    fn state(&self) -> MethodState {
        self.history.state(self.level, None, self.total(), self.profile)
    }

    fn move_to(&mut self, level: Level) {
        self.level = level;
        self.path.push(level as u8);
    }
}

#[derive(Clone, Copy)]
struct Task {
    method: usize,
    level: Level,
}

pub struct Compiler {
    pub cost: Duration,
    pub time_spent: Duration,
    waiting: Vec<Task>,
    /// With its start.
    running: Option<(Task, Duration)>,
    budget: CpuBudget,
}

pub struct Machine {
    pub policy: Policy,
    pub now: Duration,
    pub last_pause: Duration,
    pub methods: Vec<Method>,
    /// By `Tier`.
    pub compilers: [Compiler; 2],
    /// The methods, in the order in which they were compiled.
    pub order: Vec<usize>,
    pub is_llvm_asleep: bool,
    is_batch: bool,
}

impl Machine {
    /// `flags` are what follows `-XX:`, separated by spaces.
    pub fn new(settings: &str) -> Machine {
        let mut flags = Flags::default();
        for setting in settings.split_whitespace() {
            flags.set(setting).unwrap();
        }
        flags.finish(1).unwrap();
        let compiler = |cost, percent| Compiler {
            cost,
            time_spent: Duration::ZERO,
            waiting: Vec::new(),
            running: None,
            budget: CpuBudget::new(percent),
        };
        Machine {
            policy: Policy::new(&flags),
            now: Duration::ZERO,
            last_pause: Duration::ZERO,
            methods: Vec::new(),
            compilers: [compiler(ms(1), 0), compiler(ms(20), flags.tiering.compiler_cpu_percent)],
            order: Vec::new(),
            is_llvm_asleep: false,
            is_batch: !flags.tiering.background_compilation,
        }
    }

    pub fn add(&mut self, trigger: Trigger, traits: Traits) -> usize {
        self.methods.push(Method {
            history: History::new(&self.policy, traits, self.now),
            trigger,
            level: Level::Interpreted,
            is_too_hard: false,
            own: Counts::default(),
            profile: None,
            requests: Vec::new(),
            causes: Vec::new(),
            path: vec![0],
            times_dropped: 0,
        });
        self.methods.len() - 1
    }

    pub fn queue_length(&self, tier: Tier) -> usize {
        self.compilers[tier as usize].waiting.len()
    }

    /// So many calls or back edges, in no time.
    pub fn run(&mut self, index: usize, mut events: u64) {
        while events > 0 && !self.methods[index].level.is_final() {
            let method = &mut self.methods[index];
            let counts = method.profile.as_mut().filter(|_| method.level != Level::Counting).unwrap_or(&mut method.own);
            let count = if method.trigger == Trigger::Call { &mut counts.calls } else { &mut counts.back_edges };
            let period =
                u64::from(self.policy.notification_mask(method.level, method.trigger, method.history.traits)) + 1;
            let step = events.min(period - *count % period);
            (*count, events) = (*count + step, events - step);
            if *count % period == 0 {
                self.notify(index);
            }
        }
    }

    fn notify(&mut self, index: usize) {
        let [quick, optimizing] = self.compilers.each_ref().map(|compiler| compiler.waiting.len() as f64);
        let method = &mut self.methods[index];
        method.history.age(&self.policy, method.total(), method.profile, self.now);
        let decision = self.policy.decide(
            method.trigger,
            &method.state(),
            Load { quick, optimizing, is_llvm_asleep: self.is_llvm_asleep },
        );
        if let Decision::StartProfiling | Decision::Compile(Level::Profiling, _) = decision {
            method.profile.get_or_insert_default();
        }
        if let Decision::Compile(level, cause) = decision {
            method.history.queued(level.tier(), method.total(), self.now);
            method.requests.push((method.total().events(), level as u8));
            method.causes.push(cause);
            let task = Task { method: index, level };
            if self.is_batch { self.install(task) } else { self.compilers[level.tier() as usize].waiting.push(task) }
        }
    }

    fn install(&mut self, Task { method: index, level }: Task) {
        let method = &mut self.methods[index];
        method.history.finished(level.tier());
        if level == Level::Optimized && method.is_too_hard {
            method.history.bar(Tier::Optimizing);
        } else if method.level != Level::Optimized {
            method.history.compiled(method.trigger, level);
            method.move_to(level);
            self.order.push(index);
        }
    }

    /// The compilers work, a millisecond at a time.
    pub fn wait(&mut self, time: Duration) {
        for _ in 0..time.as_millis() {
            for tier in 0..2 {
                self.start_task(tier);
            }
            self.now += ms(1);
            for tier in 0..2 {
                let compiler = &mut self.compilers[tier];
                if let Some((task, start)) = compiler.running.take_if(|(_, start)| self.now - *start >= compiler.cost) {
                    compiler.budget.charge(start, compiler.cost);
                    compiler.time_spent += compiler.cost;
                    self.install(task);
                }
            }
        }
    }

    fn start_task(&mut self, tier: usize) {
        let (compiler, methods) = (&mut self.compilers[tier], &mut self.methods);
        if compiler.running.is_some() || !compiler.budget.pause(self.now).is_zero() {
            return;
        }
        let (first, stale) = pick(&mut compiler.waiting, |task| {
            let (total, method) = (methods[task.method].total(), &mut methods[task.method]);
            self.policy.standing(&mut method.history, total, false, self.now, self.last_pause)
        });
        for task in stale {
            methods[task.method].history.finished(task.level.tier());
            methods[task.method].times_dropped += 1;
        }
        let at_turn =
            |task: Task| Task { level: self.policy.level_at_turn(task.level, &methods[task.method].state()), ..task };
        compiler.running = first.map(|task| (at_turn(task), self.now));
    }

    /// Each method has so many events in each millisecond.
    pub fn run_for(&mut self, time: Duration, rates: &[(usize, u64)]) {
        for _ in 0..time.as_millis() {
            for &(method, events) in rates {
                self.run(method, events);
            }
            self.wait(ms(1));
        }
    }

    /// A guard fails in the method's level-4 code.
    pub fn trap(&mut self, index: usize, site: u32, reason: Reason) -> Verdict {
        let method = &mut self.methods[index];
        assert_eq!(method.level, Level::Optimized);
        let recompiles = self.policy.record_trap(&mut method.history, site, reason);
        let verdict = self.policy.judge_trap(&mut method.history, site.into(), reason, recompiles, self.now);
        if verdict.restarts_profile {
            method.history.restart_profile(*method.profile.get_or_insert_default());
        }
        if verdict.bars.is_some() {
            method.history.bar(Tier::Optimizing);
        }
        if verdict.retires {
            method.move_to(Level::Interpreted);
        }
        verdict
    }

    /// Puts so many tasks in a compiler's queue, of methods that then fall silent.
    pub fn crowd(&mut self, tier: Tier, tasks: usize, calls: u64) {
        for _ in 0..tasks {
            let method = self.add(Trigger::Call, PLAIN);
            self.methods[method].own.calls = calls;
            self.methods[method].history.queued(tier, Counts { calls, back_edges: 0 }, self.now);
            let level = if tier == Tier::Quick { Level::Profiling } else { Level::Optimized };
            self.compilers[tier as usize].waiting.push(Task { method, level });
        }
    }
}
