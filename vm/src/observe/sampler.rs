//! Runs the sampling for as long as someone wants it, and turns each raw sample into an event.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use lanner_host::error_line;
use lanner_policy::Level;
use once_cell::sync::Lazy;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use crate::base::{set_own_name, signals, spawn_thread, timers};
use crate::code::{CompiledMethod, Position, code_cache};
use crate::event;
use crate::event::{Event, Sample, SampledFrame, Weight};
use crate::thread::samples::{self, ALLOCATION_INTERVAL, RawSample};
use crate::thread::{RawFrame, on_timer};

const READING_PERIOD: Duration = Duration::from_millis(25);
const STACK_SIZE: usize = 1 << 20;
/// The mean bytes between two samples of allocations follow the program's rate, over about this time.
const PACING_PERIOD: Duration = Duration::from_millis(200);
const ALLOCATION_INTERVALS: [usize; 2] = [64 << 10, 1 << 30];

#[derive(Clone, Copy)]
pub enum Client {
    Profile,
    Recording,
}

#[derive(Clone, Copy, Default)]
pub struct Wish {
    /// Of each thread's CPU time.
    pub period: Option<Duration>,
    /// Of the whole process.
    pub allocations_per_second: Option<u64>,
}

#[derive(Default)]
struct Sampler {
    /// By `Client`.
    wishes: [Wish; 2],
    has_thread: bool,
    has_warned: bool,
    /// The frames at each address of compiled code that has been met, innermost first.
    frames_at: FxHashMap<u32, Box<[SampledFrame]>>,
    /// Since the interval was last set.
    sampled_bytes: u64,
}

static SAMPLER: Lazy<Mutex<Sampler>> = Lazy::new(Mutex::default);
static IS_WANTED: Condvar = Condvar::new();
static HAS_STARTED: AtomicBool = AtomicBool::new(false);

/// Each client gets at least what it wishes for. The caller holds no lock that a reader of events needs.
pub fn set_wish(client: Client, wish: Wish) {
    let mut sampler = SAMPLER.lock();
    sampler.wishes[client as usize] = wish;
    let Wish { period, allocations_per_second } = sampler.wish();
    if sampler.is_wanted() && !sampler.has_thread {
        samples::make_room(std::thread::available_parallelism().map_or(1, usize::from));
        signals::install(libc::SIGPROF, on_timer);
        if let Err(error) = spawn_thread(STACK_SIZE, serve) {
            return error_line!("Lanner warning: nothing is sampled, since no thread can be started for that: {error}");
        }
        sampler.has_thread = true;
        HAS_STARTED.store(true, Relaxed);
    }
    timers::set_period(period);
    let interval = ALLOCATION_INTERVAL.load(Relaxed).max(ALLOCATION_INTERVALS[0]);
    ALLOCATION_INTERVAL.store(allocations_per_second.map_or(0, |_| interval), Relaxed);
    IS_WANTED.notify_one();
}

/// Emits the samples that are waiting.
pub fn flush() {
    if HAS_STARTED.load(Relaxed) {
        SAMPLER.lock().read_samples();
    }
}

/// The first reader of events, so that the others have each sample before what it names is freed, or their logs end.
pub fn keep_samples_current(event: &Event) {
    match event {
        Event::Sweeping | Event::Exiting => flush(),
        Event::Freed { .. } if HAS_STARTED.load(Relaxed) => SAMPLER.lock().frames_at.clear(),
        _ => {}
    }
}

fn serve() {
    set_own_name("Sampler");
    let (mut sampler, mut paced) = (SAMPLER.lock(), Instant::now());
    loop {
        match sampler.is_wanted() {
            true => _ = IS_WANTED.wait_for(&mut sampler, READING_PERIOD),
            false => IS_WANTED.wait(&mut sampler),
        }
        sampler.read_samples();
        if paced.elapsed() >= PACING_PERIOD {
            sampler.pace(std::mem::replace(&mut paced, Instant::now()).elapsed());
        }
        if let Some(error) = timers::take_failure().filter(|_| !sampler.has_warned) {
            error_line!("Lanner warning: some threads are not sampled, since they have no timer: {error}");
            sampler.has_warned = true;
        }
    }
}

impl Sampler {
    fn wish(&self) -> Wish {
        let period = self.wishes.iter().filter_map(|wish| wish.period).min();
        Wish { period, allocations_per_second: self.wishes.iter().filter_map(|wish| wish.allocations_per_second).max() }
    }

    fn is_wanted(&self) -> bool {
        self.wishes.iter().any(|wish| wish.period.is_some() || wish.allocations_per_second.is_some())
    }

    fn pace(&mut self, elapsed: Duration) {
        let (bytes, [least, most]) = (std::mem::take(&mut self.sampled_bytes), ALLOCATION_INTERVALS);
        if let Some(rate) = self.wish().allocations_per_second {
            let ideal = (bytes as f64 / elapsed.as_secs_f64() / rate as f64) as usize;
            // It falls slowly, since a quiet spell has few samples to judge by.
            ALLOCATION_INTERVAL.store(ideal.max(ALLOCATION_INTERVAL.load(Relaxed) / 2).clamp(least, most), Relaxed);
        }
    }

    fn read_samples(&mut self) {
        timers::forgetting_departed(|| samples::read_all(|raw| self.emit(raw)));
    }

    fn emit(&mut self, raw: &RawSample) {
        let (mut frames, mut kernel) = (Vec::with_capacity(2 * raw.frames.len()), None);
        for &frame in &raw.frames {
            match frame {
                RawFrame::Interpreted(method, pc) => {
                    frames.push(SampledFrame { method, pc, level: Some(Level::Interpreted), is_inlined: false })
                }
                RawFrame::Native(method) => frames.push(SampledFrame { method, pc: 0, level: None, is_inlined: false }),
                RawFrame::Compiled(address) => frames.extend_from_slice(self.compiled_frames(address)),
                RawFrame::Kernel(called) => kernel = Some(called),
            }
        }
        let &RawSample { time, thread_id, java_id, activity, native_pc, weight, is_truncated, .. } = raw;
        let compiled_pc = match (raw.frames.first(), native_pc, weight) {
            (Some(&RawFrame::Compiled(address)), None, Weight::Millis(_)) => Some(address as usize),
            _ => None,
        };
        if let Weight::Bytes(bytes, _) = weight {
            self.sampled_bytes += bytes;
        }
        let frames = &frames;
        let sample = &Sample {
            time,
            thread_id,
            java_id,
            activity,
            weight,
            frames,
            is_truncated,
            kernel,
            compiled_pc,
            native_pc,
        };
        event::emit(Event::Sampled { sample });
    }

    fn compiled_frames(&mut self, address: u32) -> &[SampledFrame] {
        let resolve = |code: &CompiledMethod| {
            let (root, level, positions) = (code.task.body.method, code.task.level, &code.code.positions);
            let entry = Position::outermost(root, code.task.osr_entry.unwrap_or(0));
            let position = positions.at(root, address - code.space.start() as u32).unwrap_or(entry);
            positions.with_callers(root, position).map(|it| SampledFrame::compiled(it, level)).collect()
        };
        self.frames_at
            .entry(address)
            .or_insert_with(|| code_cache().with_code_at(address as usize, resolve).unwrap_or_default())
    }
}
