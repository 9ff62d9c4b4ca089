//! Stopping all Java threads at places where their references are known.
//!
//! No thread reaches a safepoint while it holds a Rust lock that a running thread may want.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::fiber;
use super::stack::walk::{PhysicalFrame, physical_frames, visit_frame};
use super::state::Thread;
use super::upcalls::upcalls;
use crate::base::{CpuClock, flags, signals};
use crate::event;
use crate::event::Event;
use crate::model::known;
use crate::object::{NoCollection, RawRef, Visitor};

/// The bits of `Thread::poll`: another thread wants this one to stop, this one owes a collection, and its compiled code
/// is only to call the VM.
const STOP: u8 = 1;
const COLLECT: u8 = 2;
const CALL_IN: u8 = 4;

/// All attached threads. Its lock is held for the whole of a safepoint.
pub struct World {
    /// By `Thread::serial`, which is the order in which they were made.
    threads: BTreeMap<u64, *const Thread>,
    /// Those that have a `java.lang.Thread`, by its id.
    by_id: FxHashMap<i64, *const Thread>,
}

// SAFETY: the threads' atomic fields are used under the lock, and their others only while they are stopped.
unsafe impl Send for World {}

static WORLD: Mutex<World> =
    Mutex::new(World { threads: BTreeMap::new(), by_id: FxHashMap::with_hasher(FxBuildHasher) });

/// Once `WORLD` is locked for good, this empty one takes its place for `exclude`, so that compiles can go on.
static AFTER_END: OnceCell<Mutex<World>> = OnceCell::new();

/// What the threads that have ended allocated.
static ALLOCATED_BY_ENDED: AtomicUsize = AtomicUsize::new(0);

/// Of all safepoints so far.
#[derive(Clone, Copy)]
pub struct Totals {
    pub count: u64,
    /// Until all threads had stopped.
    pub reaching: Duration,
    pub time: Duration,
}

pub static TOTALS: Mutex<Totals> = Mutex::new(Totals { count: 0, reaching: Duration::ZERO, time: Duration::ZERO });

impl Totals {
    fn add(&mut self, reaching: Duration, time: Duration) {
        *self = Totals { count: self.count + 1, reaching: self.reaching + reaching, time: self.time + time };
    }
}

impl World {
    /// No other collection can start. Only the collector itself, which is private to `heap`, moves objects meanwhile.
    pub fn token(&self) -> &NoCollection {
        // SAFETY: as the comment says.
        unsafe { NoCollection::unchecked() }
    }

    /// By all threads, those that have ended included.
    pub fn allocated_bytes(&self) -> usize {
        self.threads().map(|it| it.buffer.allocated_bytes()).sum::<usize>() + ALLOCATED_BY_ENDED.load(Relaxed)
    }

    /// One for each OS thread.
    pub fn platform_threads(&self) -> impl Iterator<Item = &Thread> {
        // SAFETY: a thread leaves the list before it is freed.
        self.threads.values().map(|&thread| unsafe { &*thread })
    }

    /// Those, and the fibers that are mounted on them.
    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        self.platform_threads().flat_map(Thread::with_mounted)
    }

    /// Those of all threads and all parked fibers.
    pub fn all_frames(&self) -> impl Iterator<Item = PhysicalFrame> {
        self.threads().chain(fiber::parked(self)).flat_map(physical_frames)
    }

    /// Stops each thread, and then the fiber that turns out to be mounted on it.
    fn stop_all<'a>(own: &Thread, mut threads: Vec<&'a Thread>, mut while_waiting: impl FnMut()) -> Vec<&'a Thread> {
        let mut stopped = Vec::with_capacity(threads.len());
        while !threads.is_empty() {
            let others = || threads.iter().copied().filter(|&other| !std::ptr::eq(other, own));
            others().for_each(|other| other.ask(STOP));
            for other in others() {
                let backoff = crossbeam::utils::Backoff::new();
                while other.is_running.load(SeqCst) {
                    backoff.snooze();
                    while_waiting();
                }
            }
            stopped.extend(others());
            threads = threads.iter().filter_map(|thread| thread.with_mounted().nth(1)).collect();
        }
        stopped
    }

    fn thread_with_id(&self, id: i64) -> Option<&Thread> {
        // SAFETY: as above.
        self.by_id.get(&id).map(|&thread| unsafe { &*thread })
    }

    /// The arrays that native code has the addresses of. One may come twice.
    pub fn pinned(&self) -> impl Iterator<Item = RawRef<'_>> {
        self.threads().flat_map(|thread| thread.jni.pinned(self.token()))
    }

    /// Those of all threads and all parked fibers.
    pub fn visit_roots<'n>(&'n self, visitor: &mut Visitor<'_, 'n>) {
        self.threads().chain(fiber::parked(self)).for_each(|thread| self.visit_roots_of(thread, visitor));
    }

    /// For one of its threads, or a parked fiber.
    pub fn visit_roots_of<'n>(&'n self, thread: &'n Thread, visitor: &mut Visitor<'_, 'n>) {
        // SAFETY: only `stop_the_world` lends the `World` out.
        unsafe { thread.visit_roots(self.token(), visitor) }
    }

    /// All that one of its threads keeps alive.
    pub fn roots_of<'n>(&'n self, thread: &'n Thread) -> Vec<RawRef<'n>> {
        shown_to(|visitor| self.visit_roots_of(thread, visitor))
    }

    /// The frames of one of its threads, innermost first, each with what it keeps alive.
    pub fn frame_roots_of<'n>(&'n self, thread: &'n Thread) -> Vec<(PhysicalFrame, Vec<RawRef<'n>>)> {
        // SAFETY: as for `visit_roots_of`.
        let with_roots = |frame| (frame, shown_to(|visitor| unsafe { visit_frame(frame, visitor) }));
        physical_frames(thread).map(with_roots).collect()
    }
}

fn shown_to<'n>(visit: impl FnOnce(&mut Visitor<'_, 'n>)) -> Vec<RawRef<'n>> {
    let mut objects = Vec::new();
    visit(&mut |object| {
        objects.push(object);
        object
    });
    objects
}

/// While it lives, no safepoint starts.
pub struct Exclusion {
    _guard: MutexGuard<'static, World>,
}

impl Deref for Exclusion {
    type Target = NoCollection;

    fn deref(&self) -> &NoCollection {
        // SAFETY: the token borrows the lock that every safepoint needs.
        unsafe { NoCollection::unchecked() }
    }
}

/// For a thread that is not a Java thread, and must read objects or roots.
pub fn exclude() -> Exclusion {
    assert!(Thread::current_address().is_null(), "a Java thread could reach a safepoint while it excludes them");
    loop {
        if let Some(guard) = WORLD.try_lock_for(Duration::from_millis(5)) {
            return Exclusion { _guard: guard };
        }
        if let Some(world) = AFTER_END.get() {
            return Exclusion { _guard: world.lock() };
        }
    }
}

/// For a thread that is not running itself. One that has a fiber mounted counts as running.
pub fn is_any_running() -> bool {
    WORLD.lock().platform_threads().any(|it| it.is_running.load(Relaxed) || !it.mounted.load(Relaxed).is_null())
}

/// Sends the compiled code of each running thread to the VM, and gives their number. `None` during a safepoint.
pub fn tick_running_threads() -> Option<usize> {
    let world = WORLD.try_lock()?;
    let mut running = 0;
    for thread in world.platform_threads() {
        let (is_running, is_carrying) = (thread.is_running(), !thread.mounted.load(Relaxed).is_null());
        if is_running || is_carrying {
            thread.is_ticked.store(true, Relaxed);
            running += 1;
        }
        if is_running {
            // The limit comes first: the thread could otherwise answer before it was raised, and leave it so.
            thread.stack_limit.store(usize::MAX, SeqCst);
            thread.poll.fetch_or(CALL_IN, SeqCst);
        }
    }
    Some(running)
}

/// `purpose` names the safepoint in the log.
pub fn stop_the_world<T>(thread: &Thread, purpose: &'static str, operation: impl FnOnce(&World) -> T) -> T {
    let world = thread.blocking(|| WORLD.lock());
    let (start, flags) = (Instant::now(), &flags().logs);
    let mut timeout = flags.safepoint_timeout.then(|| Duration::from_millis(flags.safepoint_timeout_delay as u64));
    let stopped = World::stop_all(thread, world.platform_threads().collect(), || {
        if timeout.take_if(|timeout| start.elapsed() > *timeout).is_some() {
            report_late(world.threads().filter(|&other| !std::ptr::eq(other, thread)));
        }
    });
    let reaching = start.elapsed();
    let result = operation(&world);
    stopped.into_iter().for_each(Thread::let_go);
    let total = start.elapsed();
    TOTALS.lock().add(reaching, total);
    event::emit(Event::Safepoint { purpose, reaching, total });
    result
}

/// Stops only the thread with this id and its fibers, if one is attached. No safepoint begins meanwhile, so `operation` reaches none.
pub fn stop_one<T>(thread: &Thread, id: i64, operation: impl FnOnce(Option<&Thread>) -> T) -> T {
    let world = thread.blocking(|| WORLD.lock());
    let subject = world.thread_with_id(id);
    let stopped = World::stop_all(thread, Vec::from_iter(subject), || {});
    let result = operation(subject);
    stopped.into_iter().for_each(Thread::let_go);
    result
}

/// Reads a clock of the thread with this id, if one is attached. It stops nobody.
pub fn read_clock(thread: &Thread, id: i64, read: fn(&CpuClock) -> Duration) -> Option<Duration> {
    thread.blocking(|| WORLD.lock().thread_with_id(id).map(|subject| read(&subject.cpu_clock)))
}

/// For the end of the process. It waits for no thread, and not long for another's safepoint, since either may hang.
pub fn stop_for_good() -> Option<&'static NoCollection> {
    let world = WORLD.try_lock_for(Duration::from_millis(100))?;
    world.threads().filter(|&other| !std::ptr::eq(other, Thread::current_address())).for_each(|other| other.ask(STOP));
    AFTER_END.get_or_init(|| Mutex::new(World { threads: BTreeMap::new(), by_id: FxHashMap::default() }));
    Some(Box::leak(Box::new(Exclusion { _guard: world })))
}

/// No collection can run, so the objects of threads that have not stopped can be read.
#[cold]
fn report_late<'a>(threads: impl Iterator<Item = &'a Thread>) {
    let describe = |thread: &Thread| {
        let object = thread.object()?;
        let (name, id) = (object.get_ref(known().thread_name)?.text(), object.get::<i64>(known().thread_id));
        Some(format!("\"{name}\" #{id} cpu={:.2}ms runnable", thread.cpu_time().as_secs_f64() * 1e3))
    };
    let late = threads.filter(|thread| thread.is_running.load(SeqCst));
    let threads: Vec<_> =
        late.map(|thread| describe(thread).unwrap_or_else(|| "a thread without a name".into())).collect();
    if !threads.is_empty() {
        event::emit(Event::SafepointLate { threads: &threads });
    }
}

impl Thread {
    /// Makes this the current thread, running.
    ///
    /// # Safety
    /// It stays where it is until `detach`.
    pub(super) unsafe fn attach(&self) {
        signals::unblock_faults();
        // SAFETY: the caller's promise.
        unsafe { Thread::set_current(Some(self)) };
        WORLD.lock().threads.insert(self.serial, self);
        self.resume_running();
    }

    /// Lets others find it by the id of its `java.lang.Thread`.
    pub(crate) fn announce_id(&self, id: i64) {
        let mut world = self.blocking(|| WORLD.lock());
        self.java_id.replace(Some(id)).and_then(|earlier| world.by_id.remove(&earlier));
        world.by_id.insert(id, self);
    }

    pub(super) fn detach(&self) {
        self.stop_running();
        let mut world = WORLD.lock();
        world.threads.remove(&self.serial);
        self.java_id.take().and_then(|id| world.by_id.remove(&id));
        ALLOCATED_BY_ENDED.fetch_add(self.buffer.allocated_bytes(), Relaxed);
        // SAFETY: no thread is made current.
        unsafe { Thread::set_current(None) };
    }

    #[inline(always)]
    pub(crate) fn is_polled(&self) -> bool {
        self.poll.load(Relaxed) != 0
    }

    #[inline(always)]
    pub(crate) fn poll(&self) {
        if self.is_polled() {
            self.answer_poll();
        }
    }

    fn ask(&self, request: u8) {
        self.poll.fetch_or(request, SeqCst);
        self.stack_limit.store(usize::MAX, SeqCst);
    }

    fn let_go(&self) {
        if self.poll.load(Relaxed) & CALL_IN == 0 {
            self.stack_limit.store(self.true_stack_limit, Relaxed);
        }
        self.poll.fetch_and(!STOP, Release);
    }

    /// If another thread's safepoint lowers the stack limit again, the next overdraft asks anew.
    pub(crate) fn ask_to_collect(&self) {
        self.ask(COLLECT);
    }

    /// Sends compiled code to the VM at its next poll or method entry. A signal handler may ask.
    pub(crate) fn ask_to_call_in(&self) {
        self.ask(CALL_IN);
    }

    #[cold]
    fn answer_poll(&self) {
        let own_requests = self.poll.fetch_and(STOP, SeqCst) & !STOP;
        let owes = own_requests & COLLECT != 0;
        if own_requests != 0 {
            self.stack_limit.store(self.true_stack_limit, SeqCst);
        }
        if self.must_stop() {
            self.wait_out_safepoint();
        }
        if owes {
            (upcalls().settle_overdraft)(self);
        }
        self.wait_while_suspended();
        // Until a method's entry or a return can throw it.
        if self.has_lost_page.get() || self.has_stop_request() {
            self.ask_to_call_in();
        }
    }

    #[inline(always)]
    fn must_stop(&self) -> bool {
        self.poll.load(SeqCst) & STOP != 0
    }

    #[cold]
    fn wait_out_safepoint(&self) {
        loop {
            self.stop_running();
            drop(WORLD.lock());
            self.is_running.store(true, SeqCst);
            if !self.must_stop() {
                return;
            }
        }
    }

    /// Lets a fiber that is ready to run take this thread's place.
    #[inline]
    pub(super) fn hand_over_to(&self, fiber: &Thread) {
        fiber.is_running.store(true, Relaxed);
        self.mounted.store(std::ptr::from_ref(fiber).cast_mut(), Release);
        self.stop_running();
    }

    /// The reverse. A safepoint that has passed this thread goes on to the fiber, so that must stay until it is over.
    #[inline]
    pub(super) fn take_back_from(&self, fiber: &Thread) {
        loop {
            self.is_running.store(true, SeqCst);
            if !self.must_stop() {
                break;
            }
            self.stop_running();
            fiber.wait_out_safepoint();
        }
        self.mounted.store(std::ptr::null_mut(), Release);
        fiber.stop_running();
    }

    /// For the return of a C function.
    #[inline]
    pub(crate) fn return_from_native(&self) {
        self.resume_running();
        self.wait_while_suspended();
    }

    #[inline]
    pub(crate) fn is_running(&self) -> bool {
        self.is_running.load(Relaxed)
    }

    #[inline]
    pub(crate) fn stop_running(&self) {
        self.is_running.store(false, Release);
    }

    #[inline]
    pub(crate) fn resume_running(&self) {
        self.is_running.store(true, SeqCst);
        if self.must_stop() {
            self.wait_out_safepoint();
        }
    }

    /// Lets safepoints go ahead during `operation`, which as a `Send` closure can hold no `Local`.
    #[inline]
    pub fn blocking<T>(&self, operation: impl FnOnce() -> T + Send) -> T {
        // SAFETY: the closure's bound.
        unsafe { self.in_native(operation) }
    }

    /// # Safety
    /// `operation` touches no object, but through JNI.
    #[inline]
    pub(super) unsafe fn in_native<T>(&self, operation: impl FnOnce() -> T) -> T {
        self.stop_running();
        let result = operation();
        self.resume_running();
        result
    }
}
