//! A timer on each thread's CPU clock, which sends it SIGPROF. Only a thread that is running gets one, so none is woken.
//!
//! Linux looks at these timers only in a tick of its scheduler, which a thread that shares its CPU may often miss. So a
//! signal counts for all the periods that have passed since the last.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;

use crate::base::system::threads::{CpuClock, own_thread_id};

/// What a thread is spending its time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    /// The program, or a chore of the VM on a thread that runs no Java code.
    Ordinary,
    QuickCompile,
    OptimizingCompile,
    Collection,
}

struct Enrolled {
    name: String,
    clock: CpuClock,
    timer: Option<Timer>,
}

struct Roll {
    period: Option<Duration>,
    /// By the system's id.
    threads: BTreeMap<i32, Enrolled>,
    /// The names of those that have ended, whose last samples may be waiting.
    departed: Vec<(i32, String)>,
    failure: Option<io::Error>,
}

static ROLL: Mutex<Roll> =
    Mutex::new(Roll { period: None, threads: BTreeMap::new(), departed: Vec::new(), failure: None });

/// For the handler, which can take no lock.
static PERIOD_MILLIS: AtomicU32 = AtomicU32::new(0);

/// Takes its thread off the roll.
struct Enrolment(i32);

thread_local! {
    static ENROLMENT: Enrolment = Enrolment(own_thread_id());
    static ACTIVITY: Cell<Activity> = const { Cell::new(Activity::Ordinary) };
}

impl Activity {
    /// A signal handler may ask.
    pub fn current() -> Activity {
        ACTIVITY.get()
    }

    pub fn during<T>(self, work: impl FnOnce() -> T) -> T {
        let earlier = ACTIVITY.replace(self);
        let result = work();
        ACTIVITY.set(earlier);
        result
    }
}

/// From now on the calling thread is timed, until it ends. A later call renames it.
pub fn enrol(name: &str) {
    let Ok(id) = ENROLMENT.try_with(|enrolment| enrolment.0) else { return };
    super::unblock(&[libc::SIGPROF]);
    let mut roll = ROLL.lock();
    if let Some(known) = roll.threads.get_mut(&id) {
        return known.name = name.into();
    }
    let clock = CpuClock::of_this_thread();
    let timer = roll.start_timer(id, clock);
    roll.threads.insert(id, Enrolled { name: name.into(), clock, timer });
}

impl Drop for Enrolment {
    fn drop(&mut self) {
        let mut roll = ROLL.lock();
        if let Some(thread) = roll.threads.remove(&self.0).filter(|_| roll.period.is_some()) {
            roll.departed.push((self.0, thread.name));
        }
    }
}

/// In whole milliseconds. `None` stops the timers. SIGPROF has a handler by now.
pub fn set_period(period: Option<Duration>) {
    let mut roll = ROLL.lock();
    if std::mem::replace(&mut roll.period, period) != period {
        period.into_iter().for_each(|period| PERIOD_MILLIS.store(period.as_millis() as u32, Relaxed));
        let mut threads = std::mem::take(&mut roll.threads);
        threads.iter_mut().for_each(|(&id, thread)| thread.timer = roll.start_timer(id, thread.clock));
        roll.threads = threads;
    }
}

/// The CPU time that a signal stands for. `None` if no timer has sent it.
pub fn millis_of(signal: &libc::siginfo_t) -> Option<u64> {
    // SAFETY: a timer's signal has its count of overruns where others have the user's id.
    let overruns = (signal.si_code == libc::SI_TIMER).then(|| unsafe { signal.si_uid() })?;
    Some((1 + u64::from(overruns)) * u64::from(PERIOD_MILLIS.load(Relaxed)))
}

/// Why some thread has gone without a timer since the last call.
pub fn take_failure() -> Option<io::Error> {
    ROLL.lock().failure.take()
}

pub fn name_of(id: i32) -> Option<String> {
    let roll = ROLL.lock();
    let departed = || roll.departed.iter().rfind(|thread| thread.0 == id).map(|thread| &thread.1);
    roll.threads.get(&id).map(|thread| &thread.name).or_else(departed).cloned()
}

/// `work` reads all the samples that have been taken, after which those who had ended before it need no name.
pub fn forgetting_departed(work: impl FnOnce()) {
    let count = ROLL.lock().departed.len();
    work();
    ROLL.lock().departed.drain(..count);
}

impl Roll {
    fn start_timer(&mut self, thread: i32, clock: CpuClock) -> Option<Timer> {
        Timer::start(thread, clock, self.period?).map_err(|error| self.failure = Some(error)).ok()
    }
}

struct Timer(libc::timer_t);

// SAFETY: it is only a number, which any thread may use.
unsafe impl Send for Timer {}

impl Timer {
    fn start(thread: i32, clock: CpuClock, period: Duration) -> io::Result<Timer> {
        let spell =
            |time: Duration| libc::timespec { tv_sec: time.as_secs() as i64, tv_nsec: time.subsec_nanos().into() };
        // Otherwise a thread that ends within one period would never be seen.
        let first = period.mul_f64(fastrand::f64()) + Duration::from_nanos(1);
        let times = libc::itimerspec { it_interval: spell(period), it_value: spell(first) };
        // SAFETY: zeros are a valid event, and each pointer is to a local.
        unsafe {
            let (mut event, mut id): (libc::sigevent, _) = (std::mem::zeroed(), std::ptr::null_mut());
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, libc::SIGPROF);
            event.sigev_notify_thread_id = thread;
            if libc::timer_create(clock.id(), &mut event, &mut id) != 0 {
                return Err(io::Error::last_os_error());
            }
            libc::timer_settime(id, 0, &times, std::ptr::null_mut());
            Ok(Timer(id))
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: this value owns the timer.
        unsafe { libc::timer_delete(self.0) };
    }
}
