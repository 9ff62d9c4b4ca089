//! `-XX:+CITime`

use std::time::Duration;

use lanner_host::streams::print;
use lanner_policy::Cause;
use parking_lot::Mutex;

use crate::base::has_jit_cache;
use crate::event::Event;

#[derive(Clone, Copy, Default)]
struct Work {
    time: Duration,
    cpu_time: Duration,
    /// Of bytecode, that of inlined methods included.
    bytes: usize,
    methods: usize,
    space: usize,
    code: usize,
}

impl std::ops::Add for Work {
    type Output = Work;

    fn add(self, other: Work) -> Work {
        Work {
            time: self.time + other.time,
            cpu_time: self.cpu_time + other.cpu_time,
            bytes: self.bytes + other.bytes,
            methods: self.methods + other.methods,
            space: self.space + other.space,
            code: self.code + other.code,
        }
    }
}

const STANDARD: usize = 0;
const OSR: usize = 1;
const FAILED: usize = 2;

/// By level, then by one of the three kinds above.
static WORK: Mutex<Option<[[Work; 3]; 5]>> = Mutex::new(None);

/// The methods that have come from the `JitCache`, and the time to check and install them.
static LOADED: Mutex<(usize, Duration)> = Mutex::new((0, Duration::ZERO));

pub(super) fn read(event: &Event) {
    let (task, kind, work) = match *event {
        Event::Compiled { task, time, .. } if task.cause == Cause::Saved => {
            let mut loaded = LOADED.lock();
            return *loaded = (loaded.0 + 1, loaded.1 + time);
        }
        Event::Compiled { task, code, inlined_bytes, time, cpu_time, .. } => {
            let bytes = (task.body.method.bytecode_size + inlined_bytes) as usize;
            let work = Work { time, cpu_time, bytes, methods: 1, space: code.space.size(), code: code.size };
            (task, if task.osr_entry.is_some() { OSR } else { STANDARD }, work)
        }
        Event::Skipped { task, time, cpu_time, .. } => {
            (task, FAILED, Work { time, cpu_time, methods: 1, ..Work::default() })
        }
        Event::Exiting => return print(&(report(&WORK.lock().unwrap_or_default()) + &loading())),
        _ => return,
    };
    let mut all = WORK.lock();
    let sum = &mut all.get_or_insert_default()[task.level as usize][kind];
    *sum = *sum + work;
}

fn loading() -> String {
    let (methods, time) = *LOADED.lock();
    let line = format!("  Loaded from JitCache      : {methods:8} methods, {:.3} s\n", time.as_secs_f64());
    if has_jit_cache() { line } else { String::new() }
}

fn sum(levels: &[[Work; 3]]) -> [Work; 3] {
    [STANDARD, OSR, FAILED].map(|kind| levels.iter().fold(Work::default(), |sum, level| sum + level[kind]))
}

fn speed(work: Work) -> f64 {
    if work.time.is_zero() { 0.0 } else { work.bytes as f64 / work.time.as_secs_f64() }
}

fn line(name: &str, levels: &[[Work; 3]]) -> String {
    let [standard, osr, _] = sum(levels);
    let part = |it: Work| format!("{:6.3} s, {} bytes, {} methods", it.time.as_secs_f64(), it.bytes, it.methods);
    let (both, standard, osr) = (standard + osr, part(standard), part(osr));
    format!(
        "  {name} {{speed: {:6.3} bytes/s; standard: {standard}; osr: {osr}; nmethods_size: {} bytes; nmethods_code_size: {} bytes}}\n",
        speed(both),
        both.space,
        both.code
    )
}

fn report(levels: &[[Work; 3]; 5]) -> String {
    let compilers = line("C1", &levels[1..4]) + &line("C2", &levels[4..]);
    let tiers: String = (1..=4).map(|level| line(&format!("Tier{level}"), &levels[level..=level])).collect();
    let [standard, osr, failed] = sum(levels);
    let times = |it: Work| {
        let seconds = it.time.as_secs_f64();
        format!("{seconds:7.3} s, Average : {:.3} s", seconds / it.methods.max(1) as f64)
    };
    let cpu = |levels| sum(levels).iter().map(|it| it.cpu_time.as_secs_f64()).sum::<f64>();
    let both = standard + osr;
    format!(
        "
Individual compiler times (for compiled methods only)
------------------------------------------------

{compilers}
Individual compilation Tier times (for compiled methods only)
------------------------------------------------

{tiers}
Accumulated compiler times
----------------------------------------------------------
  Total compilation time   : {:7.3} s
    Standard compilation   : {}
    Bailed out compilation : {}
    On stack replacement   : {}
  C1 CPU time              : {:7.3} s
  C2 CPU time              : {:7.3} s

  Total compiled methods    : {:8} methods
    Standard compilation    : {:8} methods
    On stack replacement    : {:8} methods
  Total compiled bytecodes  : {:8} bytes
    Standard compilation    : {:8} bytes
    On stack replacement    : {:8} bytes
  Average compilation speed : {:8.0} bytes/s

  nmethod code size         : {:8} bytes
  nmethod total size        : {:8} bytes
",
        (both + failed).time.as_secs_f64(),
        times(standard),
        times(failed),
        times(osr),
        cpu(&levels[1..4]),
        cpu(&levels[4..]),
        both.methods,
        standard.methods,
        osr.methods,
        both.bytes,
        standard.bytes,
        osr.bytes,
        speed(both),
        both.code,
        both.space,
    )
}
