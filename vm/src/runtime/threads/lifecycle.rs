//! Starting and ending Java threads.

use lanner_host::error_line;
use once_cell::sync::OnceCell;
use parking_lot::{Condvar, Mutex};

use crate::base::{Global, release};
use crate::model::{Exception, known};
use crate::object::{Local, args};
use crate::runtime::java::call::CallJava;
use crate::runtime::java::exceptions::Throw;
use crate::runtime::java::strings::MakeStrings;
use crate::thread::{CENSUS, Census, Result, Status, Thread, Waker, monitor, spawn};

const NORMAL_PRIORITY: i32 = 5;
const SERVICE_PRIORITY: i32 = 9;

/// The count of live threads that are not daemons, the main thread aside.
static USER_THREADS: (Mutex<isize>, Condvar) = (Mutex::new(0), Condvar::new());

/// The threads that are alive, and that the system has yet to run.
static STARTING: Mutex<Vec<(&'static Waker, Global)>> = Mutex::new(Vec::new());

pub(super) fn starting_threads(thread: &Thread) -> Vec<Local> {
    STARTING.lock().iter().filter_map(|(_, root)| thread.global(root)).collect()
}

fn take_starting(thread: &Thread, waker: &Waker) -> Option<Local> {
    let mut starting = STARTING.lock();
    let index = starting.iter().position(|(other, _)| std::ptr::eq(*other, waker))?;
    thread.global(&starting.swap_remove(index).1)
}

/// The root of all thread groups, and the main thread's.
static FIRST_GROUPS: OnceCell<[Global; 2]> = OnceCell::new();

/// Early in the boot.
pub fn make_first_groups(thread: &Thread) -> Result<()> {
    let class = thread.boot_class("java/lang/ThreadGroup")?;
    let system = thread.construct(class, "()V", &[])?;
    let descriptor = "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
    let main = thread.construct(class, descriptor, args![&system, thread.new_string("main")?])?;
    FIRST_GROUPS.get_or_init(|| [system.to_global(), main.to_global()]);
    Ok(())
}

fn first_group(thread: &Thread, index: usize) -> Local {
    FIRST_GROUPS.get().and_then(|roots| thread.global(&roots[index])).expect("the boot makes the groups first")
}

pub fn system_group(thread: &Thread) -> Local {
    first_group(thread, 0)
}

pub fn main_group(thread: &Thread) -> Local {
    first_group(thread, 1)
}

/// Gives the current thread a new `java.lang.Thread`. Its constructor takes the current thread for its parent, so the
/// object is made current first.
pub fn become_thread(thread: &Thread, group: &Local, name: Option<&str>, is_daemon: bool) -> Result<Local> {
    let object = thread.allocate(known().thread)?;
    object.set_thread_priority(NORMAL_PRIORITY);
    adopt(thread, &object);
    let (descriptor, name) = match name {
        Some(name) => ("(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", Some(thread.new_string(name)?)),
        None => ("(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V", None),
    };
    thread.call_exact(known().thread, "<init>", descriptor, args![&object, group, name])?;
    object.set_thread_status(Status::Runnable as i32);
    object.set_daemon_thread(is_daemon);
    thread.announce_id(object.get(known().thread_id));
    Ok(object)
}

/// As `become_thread`, for a thread that its group is to list as a started one.
pub fn join_group(thread: &Thread, group: &Local, name: Option<&str>, is_daemon: bool) -> Result<()> {
    add_to_group(thread, group, &become_thread(thread, group, name, is_daemon)?)
}

fn add_to_group(thread: &Thread, group: &Local, object: &Local) -> Result<()> {
    if !release().groups_list_threads {
        return Ok(());
    }
    thread
        .call_exact(thread.boot_class("java/lang/ThreadGroup")?, "add", "(Ljava/lang/Thread;)V", args![group, object])
        .map(drop)
}

/// Starts a daemon of the system group for the VM's own work.
pub fn start_service(thread: &Thread, name: &str, body: impl FnOnce(&Thread) + Send + 'static) -> Result<()> {
    let arguments = args![system_group(thread), thread.new_string(name)?];
    let object = thread.construct(known().thread, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", arguments)?;
    object.set_daemon_thread(true);
    object.set_thread_priority(SERVICE_PRIORITY);
    add_to_group(thread, &system_group(thread), &object)?;
    start(thread, &object, |thread, _| {
        body(thread);
        Ok(())
    })
}

/// Makes `object` the current thread's `java.lang.Thread`, and alive.
pub fn adopt(thread: &Thread, object: &Local) {
    thread.java_thread.set(object);
    thread.platform_thread.set(object);
    mark_alive(object, Some(thread.waker.get()));
}

fn mark_alive(object: &Local, waker: Option<&'static Waker>) {
    let mut census = CENSUS.lock();
    match (Waker::of(object), waker) {
        (None, Some(_)) => {
            *census =
                Census { started: census.started + 1, live: census.live + 1, peak: census.peak.max(census.live + 1) }
        }
        (Some(_), None) => census.live -= 1,
        _ => {}
    }
    object.set_thread_status(if waker.is_some() { Status::Runnable } else { Status::Terminated } as i32);
    object.set(known().thread_eetop, waker.map_or(0, |waker| std::ptr::from_ref(waker) as i64));
}

/// Starts a thread for `object` that runs `body`.
pub fn start(
    thread: &Thread,
    object: &Local,
    body: impl FnOnce(&Thread, &Local) -> Result<()> + Send + 'static,
) -> Result<()> {
    let (waker, is_user) = (Waker::take(), isize::from(!object.is_daemon_thread()));
    let name = object.get_ref(known().thread_name).map(|name| name.text()).unwrap_or_default();
    let stack_size = object.thread_stack_size().try_into().unwrap_or(0);
    let (root, id) = (object.to_global(), object.get(known().thread_id));
    let count_end = move || count_user_threads(-is_user);
    STARTING.lock().push((waker, root));
    mark_alive(object, Some(waker));
    count_user_threads(is_user);
    let spawned = spawn(name, stack_size, waker, move |thread| {
        // First, so that whoever looks for the id finds the thread either attached or starting.
        thread.announce_id(id);
        if let Some(object) = take_starting(thread, waker) {
            adopt(thread, &object);
            let outcome = body(thread, &object);
            end(thread, outcome);
        }
        count_end();
    });
    if spawned.is_ok() {
        return Ok(());
    }
    take_starting(thread, waker);
    mark_alive(object, None);
    waker.give_back();
    count_end();
    let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
    Err(thread.throw(Exception::OutOfMemory, message))
}

/// Reports an uncaught exception, and lets those that join the thread go on.
pub fn end(thread: &Thread, outcome: Result<()>) {
    let uncaught = outcome.err().map(|thrown| thread.catch(thrown));
    // A stop that comes so late would only cut the clean-up short.
    thread.ignore_exception(thread.check_stop());
    let Some(object) = thread.object() else { return };
    let call = |name, descriptor, arguments: &[_]| {
        thread.call_exact(known().thread, name, descriptor, arguments).map_err(|thrown| thread.catch(thrown))
    };
    if let Some(exception) = uncaught
        && let Err(second) = call("dispatchUncaughtException", "(Ljava/lang/Throwable;)V", args![&object, exception])
    {
        let (class, name) = (second.class(), thread.name());
        error_line!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
    }
    _ = call("exit", "()V", args![&object]);
    monitor::exit_all_native(thread);
    monitor::synchronized(thread, &object, || {
        mark_alive(&object, None);
        _ = monitor::notify(thread, &object, usize::MAX);
    });
}

pub(super) fn count_user_threads(change: isize) {
    *USER_THREADS.0.lock() += change;
    USER_THREADS.1.notify_all();
}

pub fn wait_for_user_threads(thread: &Thread) {
    thread.blocking(|| USER_THREADS.1.wait_while(&mut USER_THREADS.0.lock(), |count| *count > 0));
}
