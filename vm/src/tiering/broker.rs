//! The compile queues, one for the quick tier and one for level 4, and the threads that serve them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};
use std::time::Duration;

use crossbeam::sync::WaitGroup;
use lanner_flags::Flags;
use lanner_policy::{Cause, CpuBudget, Gain, Load, Policy, Standing, Tier};
use once_cell::sync::OnceCell;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::compiler::{Compiler, Compilers, MakeCompiler};
use super::{compile, levels, trial};
use crate::base::{Activity, flags, return_free_memory, timers, uptime};
use crate::code::{Task, code_cache};
use crate::event;
use crate::event::{DropReason, Event};
use crate::thread::Thread;

/// After this long without work, a thread gives its free memory back.
const REST: Duration = Duration::from_millis(300);
/// LLVM recurses over large functions.
const COMPILER_STACK: usize = 64 << 20;
/// The wait after a tier's first thread could not be started. It doubles from the one to the other.
const RETRY_DELAYS: (Duration, Duration) = (Duration::from_millis(1), Duration::from_secs(1));

struct Request {
    task: Task,
    queued_at: Duration,
    /// It decides the place of a task for level 4.
    gain: Option<Gain>,
    /// Dropped when the task is done, which wakes a thread that waits for it.
    _done: Option<WaitGroup>,
}

impl Request {
    fn standing(&mut self, now: Duration, last_pause: Duration) -> Standing {
        let (standing, total) = (levels::standing(&self.task, now, last_pause), self.task.body.total_counts());
        let Some(gain) = &mut self.gain else { return standing };
        let standing = standing.with_weight(gain.weight(total, now));
        let is_counted = !self.task.is_blocking && self.task.cause != Cause::Studied;
        if is_counted && gain.is_silent() { Standing::Stale } else { standing }
    }
}

struct Queue {
    tier: Tier,
    compiler: Box<dyn Compiler>,
    most_threads: usize,
    state: Mutex<State>,
    has_work: Condvar,
    length: AtomicUsize,
    has_been_asked: AtomicBool,
    /// No task is taken before this time, in nanoseconds.
    closed_until: AtomicU64,
}

struct State {
    waiting: Vec<Request>,
    /// What each thread that has been started is doing.
    running: Vec<Option<Task>>,
    budget: CpuBudget,
    retry_delay: Duration,
}

pub struct Broker {
    pub policy: Policy,
    /// By `Tier`.
    queues: [Queue; 2],
    portable: MakeCompiler,
    last_id: AtomicU32,
    /// When the last collection ended, in nanoseconds.
    last_pause: AtomicU64,
    /// When the program ended. The silence of its methods since then says nothing.
    ended_at: OnceCell<Duration>,
}

pub fn thread_name(tier: Tier, index: usize) -> String {
    format!("{} compiler{index}", if tier == Tier::Quick { "Quick" } else { "LLVM" })
}

static BROKER: OnceCell<Broker> = OnceCell::new();

#[inline]
pub fn broker() -> &'static Broker {
    BROKER.get().expect("the broker is made at start")
}

pub fn start_broker(compilers: Compilers) {
    BROKER.get_or_init(|| Broker::new(flags(), compilers));
}

/// A reader of events. The program has stood still, so the silence of its methods does not make their tasks stale.
pub fn note_pauses(event: &Event) {
    if let Event::Collected { .. } = event {
        broker().last_pause.store(uptime().as_nanos() as u64, Relaxed);
    }
}

impl Broker {
    fn new(flags: &Flags, compilers: Compilers) -> Broker {
        let policy = Policy::new(flags);
        levels::set_interpreter_periods(&policy, flags);
        let queue = |tier, compiler, cpu_percent| {
            let budget = CpuBudget::new(cpu_percent);
            let state =
                Mutex::new(State { waiting: Vec::new(), running: Vec::new(), budget, retry_delay: RETRY_DELAYS.0 });
            Queue {
                tier,
                compiler,
                most_threads: policy.threads(tier),
                state,
                has_work: Condvar::new(),
                length: 0.into(),
                has_been_asked: false.into(),
                closed_until: 0.into(),
            }
        };
        let queues = [
            queue(Tier::Quick, compilers.quick, 0),
            queue(Tier::Optimizing, compilers.optimizing, flags.tiering.compiler_cpu_percent),
        ];
        let (last_id, last_pause, ended_at) = Default::default();
        Broker { policy, queues, portable: compilers.portable, last_id, last_pause, ended_at }
    }

    /// What level 4 compiles for.
    pub(super) fn target(&self) -> String {
        self.queues[Tier::Optimizing as usize].compiler.target()
    }

    /// Takes no lock, so a reader of events may ask.
    pub(crate) fn queue_length(&self, tier: Tier) -> usize {
        self.queues[tier as usize].length.load(Relaxed)
    }

    pub(crate) fn load(&self) -> Load {
        let [quick, optimizing] =
            self.queues.each_ref().map(|queue| queue.length.load(Relaxed) as f64 / queue.most_threads.max(1) as f64);
        Load { quick, optimizing, is_llvm_asleep: !self.queues[Tier::Optimizing as usize].has_been_asked.load(Relaxed) }
    }

    /// False during a trial, and for a while after the tier has failed to start a thread.
    pub(super) fn takes_tasks(&self, tier: Tier) -> bool {
        !trial::is_open() && u128::from(self.queues[tier as usize].closed_until.load(Relaxed)) <= uptime().as_nanos()
    }

    /// The program has ended, and no task is to go stale from now on.
    pub(super) fn keep_all_tasks(&self) {
        _ = self.ended_at.set(uptime());
    }

    pub(super) fn is_busy(&self, tier: Tier) -> bool {
        let state = self.queues[tier as usize].state.lock();
        !state.waiting.is_empty() || state.running.iter().any(Option::is_some)
    }

    pub(super) fn next_id(&self) -> u32 {
        self.last_id.fetch_add(1, Relaxed) + 1
    }

    /// For a blocking task, returns when it is done.
    pub(super) fn submit(&'static self, thread: &Thread, task: Task) {
        let queue = &self.queues[task.level.tier() as usize];
        event::emit(Event::Queued { task: &task, queue_length: queue.length.load(Relaxed) });
        let finished = task.is_blocking.then(WaitGroup::new);
        let gain = (queue.tier == Tier::Optimizing).then(|| {
            let work = task.body.profile().map(|profile| profile.work(&task.body.code));
            Gain::new(work.unwrap_or_default(), task.body.total_counts(), uptime())
        });
        queue.has_been_asked.store(true, Relaxed);
        let mut state = queue.state.lock();
        state.waiting.push(Request { task, queued_at: uptime(), gain, _done: finished.clone() });
        queue.length.store(state.waiting.len(), Relaxed);
        queue.add_thread_if_needed(&mut state);
        drop(state);
        queue.has_work.notify_one();
        if let Some(finished) = finished {
            thread.blocking(|| finished.wait());
        }
    }

    /// Compiles past the queues, on a thread of its own, and waits for that.
    pub(super) fn compile_apart(&self, thread: &Thread, task: Task) -> Result<(), String> {
        let (tier, _pin) = (task.level.tier(), task.body.method.arena().pin());
        let portable = (tier == Tier::Optimizing).then(|| (self.portable)(flags())).transpose()?;
        let compiler = portable.as_deref().unwrap_or(&*self.queues[tier as usize].compiler);
        event::emit(Event::Queued { task: &task, queue_length: 0 });
        let builder = std::thread::Builder::new().name(thread_name(tier, 0)).stack_size(COMPILER_STACK);
        let run = || as_compiler(tier, 0, || _ = compile::run(compiler, &task, Duration::ZERO));
        let started = thread.blocking(|| std::thread::scope(|scope| builder.spawn_scoped(scope, run).map(drop)));
        started.map_err(|error| format!("no compiler thread could be started: {error}"))
    }

    /// Empties the queues, and says whether no compile is running either.
    pub(super) fn drain(&self) -> bool {
        let mut is_idle = true;
        for queue in &self.queues {
            let mut state = queue.state.lock();
            let all = std::mem::take(&mut state.waiting);
            queue.discard(&state, all, DropReason::Stale);
            is_idle &= state.running.iter().all(Option::is_none);
        }
        is_idle
    }

    /// Each task that is being compiled, with the index of its thread in its tier.
    pub(crate) fn running(&self) -> Vec<(usize, Task)> {
        let tasks = |queue: &Queue| queue.state.lock().running.clone().into_iter().enumerate();
        self.queues.iter().flat_map(tasks).filter_map(|(index, task)| Some((index, task?))).collect()
    }

    /// In the order in which they were queued.
    pub(crate) fn map_waiting<T>(&self, tier: Tier, describe: impl FnMut(&Task) -> T) -> Vec<T> {
        self.queues[tier as usize].state.lock().waiting.iter().map(|request| &request.task).map(describe).collect()
    }

    /// The world is stopped.
    pub(super) fn unload(&self) {
        for queue in &self.queues {
            let mut state = queue.state.lock();
            let dead = state.waiting.extract_if(.., |request| !request.task.body.method.is_live()).collect();
            queue.discard(&state, dead, DropReason::Unloaded);
        }
    }
}

/// On a new thread, which the profiler is to know for a compiler's.
fn as_compiler(tier: Tier, index: usize, work: impl FnOnce()) {
    timers::enrol(&thread_name(tier, index));
    let activity = if tier == Tier::Quick { Activity::QuickCompile } else { Activity::OptimizingCompile };
    activity.during(work);
}

impl Queue {
    /// Threads start as the queue grows. Without any, its tasks are dropped, and their methods ask again later.
    fn add_thread_if_needed(&'static self, state: &mut State) {
        let index = state.running.len();
        if index < self.most_threads && state.waiting.len() > index && state.running.iter().all(Option::is_some) {
            let builder = std::thread::Builder::new().name(thread_name(self.tier, index)).stack_size(COMPILER_STACK);
            if builder.spawn(move || as_compiler(self.tier, index, || self.serve(index))).is_ok() {
                state.running.push(None);
            } else if index == 0 {
                self.closed_until.store((uptime() + state.retry_delay).as_nanos() as u64, Relaxed);
                state.retry_delay = (2 * state.retry_delay).min(RETRY_DELAYS.1);
                let all = std::mem::take(&mut state.waiting);
                self.discard(state, all, DropReason::NoThread);
            }
        }
    }

    /// For requests that have just left `state`.
    fn discard(&self, state: &State, requests: Vec<Request>, reason: DropReason) {
        self.length.store(state.waiting.len(), Relaxed);
        for Request { task, .. } in &requests {
            event::emit(Event::Dropped { task, reason });
            levels::finish(task);
        }
    }

    fn serve(&'static self, index: usize) {
        let mut state = self.state.lock();
        loop {
            let request = self.wait_for_request(&mut state);
            let Some(_pin) = request.task.body.method.arena().try_pin() else {
                self.discard(&state, vec![request], DropReason::Unloaded);
                continue;
            };
            state.running[index] = Some(request.task);
            self.add_thread_if_needed(&mut state);
            let start = uptime();
            let queue_wait = start.saturating_sub(request.queued_at);
            let cpu_time =
                MutexGuard::unlocked(&mut state, || compile::run(&*self.compiler, &request.task, queue_wait));
            state.budget.charge(start, cpu_time);
            state.running[index] = None;
        }
    }

    /// The hottest, as of the moment of choosing.
    fn wait_for_request(&self, state: &mut MutexGuard<State>) -> Request {
        loop {
            if code_cache().is_full() {
                let all = std::mem::take(&mut state.waiting);
                self.discard(state, all, DropReason::CodeCacheFull);
            }
            let (now, last_pause) = (uptime(), Duration::from_nanos(broker().last_pause.load(Relaxed)));
            let pause = state.budget.pause(now);
            if state.waiting.is_empty() {
                // LLVM leaves tens of megabytes behind, which the next compile could use if it came soon.
                if self.has_work.wait_for(state, REST).timed_out() && state.waiting.is_empty() {
                    MutexGuard::unlocked(state, return_free_memory);
                    self.has_work.wait_while(state, |state| state.waiting.is_empty());
                }
            } else if !pause.is_zero() {
                self.has_work.wait_for(state, pause);
            } else {
                let now = broker().ended_at.get().copied().unwrap_or(now);
                let (first, stale) = lanner_policy::pick(&mut state.waiting, |it| it.standing(now, last_pause));
                self.discard(state, stale, DropReason::Stale);
                if let Some(mut request) = first {
                    levels::update_at_turn(&mut request.task);
                    return request;
                }
            }
        }
    }
}
