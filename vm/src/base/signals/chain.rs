//! Native code's handlers for the signals that the VM takes: those that were there first, or with the JDK's `libjsig`
//! preloaded, those that are installed at any time.

use std::ffi::{CStr, c_int};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use libc::{SIG_DFL, SIG_IGN, sigaction, siginfo_t, ucontext_t};
use once_cell::sync::OnceCell;

use super::{Handler, action_of};
use crate::base::system::process::file_at;

enum Handlers {
    Earlier(Vec<(c_int, sigaction)>),
    /// `libjsig` stands in for `sigaction`. It keeps what others ask for, and gives it to this function's caller.
    Kept(GetAction),
}

type GetAction = extern "C" fn(c_int) -> Option<&'static sigaction>;

static HANDLERS: OnceCell<Handlers> = OnceCell::new();

fn is_function(action: &sigaction) -> bool {
    ![SIG_DFL, SIG_IGN].contains(&action.sa_sigaction)
}

pub fn is_handled(signal: c_int) -> bool {
    is_function(&action_of(signal))
}

/// Rust's runtime installs a handler for its stack overflows, which would only hide a crash.
fn remove_rusts_handler(signal: c_int) {
    let action = action_of(signal);
    if is_function(&action) && file_at(action.sa_sigaction) == file_at(is_handled as *const () as usize) {
        // SAFETY: restoring the default action has no preconditions.
        unsafe { libc::signal(signal, SIG_DFL) };
    }
}

/// # Safety
/// `F` is the type of the function with this name.
unsafe fn from_libjsig<F: Copy>(name: &CStr) -> Option<F> {
    // SAFETY: the caller's promise.
    unsafe { libloading::os::unix::Library::this().get::<F>(name).ok().map(|symbol| *symbol) }
}

/// `install` puts the VM's handler in place.
pub fn take_over(signals: impl Iterator<Item = c_int> + Clone, install: impl Fn(c_int)) {
    signals.clone().for_each(remove_rusts_handler);
    // SAFETY: these are the library's functions, with their types.
    let libjsig = || unsafe {
        Some((
            from_libjsig::<extern "C" fn()>(c"JVM_begin_signal_setting")?,
            from_libjsig::<extern "C" fn()>(c"JVM_end_signal_setting")?,
            from_libjsig::<GetAction>(c"JVM_get_signal_action")?,
        ))
    };
    if let Some((begin, end, get_action)) = libjsig() {
        _ = HANDLERS.set(Handlers::Kept(get_action));
        begin();
        signals.for_each(install);
        end();
    } else {
        _ = HANDLERS.set(Handlers::Earlier(signals.clone().map(|signal| (signal, action_of(signal))).collect()));
        signals.for_each(install);
    }
}

/// Runs native code's handler, and says whether there was one.
///
/// # Safety
/// The arguments are those that the kernel has passed to the VM's handler.
pub unsafe fn pass_on(signal: c_int, information: &mut siginfo_t, context: &mut ucontext_t) -> bool {
    let action = match HANDLERS.get() {
        Some(Handlers::Kept(get_action)) => get_action(signal),
        Some(Handlers::Earlier(all)) => all.iter().find(|it| it.0 == signal).map(|it| &it.1),
        None => None,
    };
    let Some(&action) = action.filter(|action| is_function(action) && !has_had_its_turn(signal, action)) else {
        return false;
    };
    // SAFETY: a handler without `SA_SIGINFO` ignores the last two arguments. The mask ends with the VM's handler.
    unsafe {
        let mut mask = action.sa_mask;
        if action.sa_flags & libc::SA_NODEFER == 0 {
            libc::sigaddset(&mut mask, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &mask, std::ptr::null_mut());
        std::mem::transmute::<usize, Handler>(action.sa_sigaction)(signal, information, context);
    }
    true
}

/// A handler with `SA_RESETHAND` runs once. It may then return to the fault, and expect a crash.
fn has_had_its_turn(signal: c_int, action: &sigaction) -> bool {
    static LAST_RUN: [AtomicUsize; 32] = [const { AtomicUsize::new(SIG_DFL) }; 32];
    action.sa_flags & libc::SA_RESETHAND != 0
        && LAST_RUN[signal as usize].swap(action.sa_sigaction, Relaxed) == action.sa_sigaction
}
