//! The Rust side of each call from compiled code. `code/entry.rs` says what the entries do.

use std::sync::atomic::Ordering::Relaxed;

use lanner_bytecode::Pc;
use lanner_policy::{Level, Trigger};

use super::{interpreter, stops, wrappers};
use crate::base::flags;
use crate::code::{Fault, Roots, Runtime, StackSlot};
use crate::heap;
use crate::model::{ClassRef, Exception, MethodRef};
use crate::object::{Local, RawRef};
use crate::runtime::{Initialize, Throw, exceptions, link_instruction, objects};
use crate::thread::{CompiledFrame, Registers, Result, Thread, monitor};
use crate::tiering::{levels, studies};

/// Level-4 code gives so many of its exceptions a stack trace, so that each place is likely to be seen in a log.
const FAULTS_WITH_TRACE: u32 = 2000;

extern "C" fn select(resolved: MethodRef, receiver: ClassRef) -> u64 {
    receiver.select(resolved).map_or(0, |method| method.address().into())
}

extern "C" fn clone_in_buffer(original: RawRef) -> Option<RawRef> {
    // SAFETY: this reaches no safepoint, and compiled code is running.
    heap::copy_in_buffer(unsafe { Thread::current() }?, original)
}

/// For `Runtime::CallC`, which like any call stands for a poll. An exception is left pending.
pub(super) extern "C" fn poll_after_c(thread: &Thread) {
    thread.return_from_native();
    thread.jni.is_outside.set(false);
    thread.poll();
    _ = thread.check_lost_page();
}

/// What the stub of each entry calls. An exception is left pending, for the stub to find.
///
/// # Safety
/// The arguments are as `entry` documents them, and the stub has recorded its frame in the thread.
pub(super) unsafe extern "C" fn call_runtime(a: u64, b: u64, c: u64, entry: u32, thread: &Thread) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { run(thread, Runtime::ALL[entry as usize], a, b, c) }.unwrap_or(0)
}

/// # Safety
/// As for `call_runtime`.
unsafe fn run(thread: &Thread, entry: Runtime, a: u64, b: u64, c: u64) -> Result<u64> {
    // SAFETY: each is used only for an entry whose first argument is of that type.
    let (class, method, object) = unsafe {
        (
            || ClassRef::from_address(a as u32).unwrap_unchecked(),
            || MethodRef::from_address(a as u32).and_then(|method| method.body()).unwrap_unchecked(),
            || RawRef::new(a).unwrap_unchecked(),
        )
    };
    // A static initializer that met the error would fail for good.
    if matches!(entry, Runtime::Link | Runtime::Initialize) {
        thread.check_lost_page()?;
    }
    match entry {
        Runtime::CheckStack => {
            thread.poll();
            if !thread.has_stack_at(thread.exit_frame.get()) {
                return Err(exceptions::stack_overflow(thread));
            }
            studies::answer_tick(thread);
            thread.check_lost_page()?;
            stops::at_stack_check(thread)?;
        }
        Runtime::Poll => {
            thread.poll();
            studies::answer_tick(thread);
            leave_faulting_loop(thread);
            stops::at_poll(thread)?;
        }
        Runtime::Link => return Ok(link_instruction(thread, &method(), b as Pc)?.0),
        Runtime::Initialize => class().initialize(thread)?,
        Runtime::New => return Ok(objects::new_object(thread, class())?.bits()),
        Runtime::Refill => {
            thread.take_over_tick();
            // SAFETY: the caller's promise.
            let class = unsafe { ClassRef::from_address(thread.buffer.wanted_class.get()).unwrap_unchecked() };
            return Ok(
                heap::allocate_without_safepoint(thread, class, a as usize, Some(thread.exit_return_address())) as u64
            );
        }
        Runtime::Clone => return Ok(objects::new_copy(thread, &Local::of(object()))?.bits()),
        Runtime::RegisterFinalizer => objects::register_finalizer(thread, &Local::of(object()))?,
        Runtime::NewArray => return Ok(objects::new_array(thread, class(), b as i32)?.bits()),
        Runtime::NewMultiArray => {
            // SAFETY: the caller's promise.
            let slots = unsafe { std::slice::from_raw_parts(c as *const u64, b as u32 as usize) };
            let lengths: Vec<i32> = slots.iter().map(|&slot| slot as i32).collect();
            return Ok(objects::new_multi_array(thread, class(), &lengths)?.bits());
        }
        // SAFETY: the reference is not used again.
        Runtime::Lock => unsafe { monitor::enter_raw(thread, object()) },
        Runtime::Unlock => return Ok(monitor::exit_raw(thread, object(), b as u32 as usize).into()),
        Runtime::UnlockTop => monitor::exit_top(thread, 1),
        Runtime::Relock => monitor::enter_late(thread, object(), b as u32 as usize),
        Runtime::Throw => {
            let exception = Local::of(object());
            // Handlers that allocate and rethrow would pass no other poll.
            thread.poll();
            return Err(thread.throw_object(&exception));
        }
        Runtime::ThrowFault | Runtime::MakeFault => {
            // SAFETY: the caller's promise.
            let (exception, message) = unsafe { describe(thread, std::mem::transmute::<u32, Fault>(a as u32), b, c) };
            let thrown = match entry == Runtime::MakeFault && throws_often(thread) {
                true => exceptions::throw_without_trace(thread, exception, message.as_deref()),
                false => thread.throw_named(exception.class_name(), message.as_deref()),
            };
            if entry == Runtime::ThrowFault {
                return Err(thrown);
            }
            let made = thread.catch(thrown);
            let is_as_asked = made.class().name() == exception.class_name();
            return if is_as_asked { Ok(made.bits()) } else { Err(thread.throw_object(&made)) };
        }
        Runtime::NotifyCall => drop(levels::notify(thread, method(), Level::ALL[b as u32 as usize], Trigger::Call, 0)),
        Runtime::NotifyLoop => return Ok(replace_frame(thread, Level::ALL[b as u32 as usize]) as u64),
        Runtime::Deoptimize
        | Runtime::Select
        | Runtime::CopyReferences
        | Runtime::CopyNumbers
        | Runtime::CloneInBuffer
        | Runtime::CallC
        | Runtime::CallCritical => {
            unreachable!("{entry:?} has its own stub")
        }
    }
    Ok(0)
}

/// A poll cannot throw, and a loop at level 4 may make no call. The interpreter throws when its next call returns.
fn leave_faulting_loop(thread: &Thread) {
    if thread.has_lost_page.get()
        && let Some(frame) = CompiledFrame::calling_runtime(thread)
        && frame.compiled.task.level == Level::Optimized
    {
        frame.doom(thread);
    }
}

/// Asks the policy about the loop in the calling quick-tier frame, and gives the entry of better code for it, or 0.
fn replace_frame(thread: &Thread, level: Level) -> usize {
    let frame = CompiledFrame::calling_runtime(thread).expect("quick-tier code is the caller");
    let (body, scope) = (frame.compiled.task.body, &frame.site.scopes[0]);
    let Some(code) = levels::notify(thread, body, level, Trigger::Loop, scope.pc) else { return 0 };
    let Roots::Slots { base } = frame.site.roots else { return 0 };
    // SAFETY: the frame holds its locals from `base` on.
    thread.stage_osr_locals(unsafe {
        std::slice::from_raw_parts(frame.slot(StackSlot::FromRbp(base)), body.code.max_locals)
    });
    code.entry()
}

/// Counts an exception of the calling code, and says whether `OmitStackTraceInFastThrow` applies to it.
fn throws_often(thread: &Thread) -> bool {
    let count = |faults: u32| (faults < FAULTS_WITH_TRACE).then_some(faults + 1);
    flags().optimizer.omit_stack_trace_in_fast_throw
        && CompiledFrame::calling_runtime(thread)
            .filter(|frame| !frame.site.scopes.last().is_some_and(|scope| serves_reflection(scope.method.holder)))
            .is_some_and(|frame| frame.compiled.faults.fetch_update(Relaxed, Relaxed, count).is_err())
}

/// Reflection through method handles tells a bad argument from the callee's own exception by the stack trace.
fn serves_reflection(class: ClassRef) -> bool {
    class.is_boot() && matches!(class.package(), "java/lang/invoke" | "sun/invoke/util" | "jdk/internal/reflect")
}

/// # Safety
/// `a` and `b` are as `fault` documents them.
unsafe fn describe(thread: &Thread, fault: Fault, a: u64, b: u64) -> (Exception, Option<String>) {
    // SAFETY: it is used only where the argument is a class.
    let class = |address: u64| unsafe { ClassRef::from_address(address as u32).unwrap_unchecked() };
    match fault {
        Fault::NullPointer => (Exception::NullPointer, None),
        Fault::DivisionByZero => (Exception::Arithmetic, Some(exceptions::BY_ZERO.into())),
        Fault::IndexOutOfBounds => {
            (Exception::ArrayIndexOutOfBounds, Some(exceptions::index_message(a as i32, b as i32)))
        }
        Fault::ClassCast => (Exception::ClassCast, Some(exceptions::cast_message(thread, class(a), class(b)))),
        Fault::ArrayStore => (Exception::ArrayStore, Some(class(a).to_string())),
        Fault::NotImplemented => {
            (Exception::IncompatibleClassChange, Some(exceptions::interface_message(class(a), class(b))))
        }
        Fault::ForeignReceiver => {
            (Exception::IllegalAccess, Some(exceptions::foreign_receiver_message(class(a), class(b))))
        }
        Fault::IllegalMonitorState => (Exception::IllegalMonitorState, Some(exceptions::NOT_OWNER.into())),
    }
}

/// The C function of an entry that is one.
pub(super) fn plain_function(entry: Runtime) -> Option<*const ()> {
    match entry {
        Runtime::Select => Some(select as *const ()),
        Runtime::CopyReferences => Some(heap::copy_references as *const ()),
        Runtime::CopyNumbers => Some(heap::copy_elements as *const ()),
        Runtime::CloneInBuffer => Some(clone_in_buffer as *const ()),
        _ => None,
    }
}

/// # Safety
/// The stub passes on a compiled caller's arguments for `method`.
pub(super) unsafe extern "C" fn interpret(
    thread: &Thread,
    method: MethodRef,
    registers: &Registers,
    mut stack: *const u64,
) -> u64 {
    if method.access.is_native() && method.compiled_entry().is_none() {
        wrappers::install(method);
    }
    let (mut integers, mut floats) = (registers.integers.iter(), registers.floats.iter());
    // SAFETY: the arguments that do not fit the registers follow each other on the stack.
    unsafe {
        let write = |slots: &mut [u64]| {
            for (slot, kind) in method.argument_positions() {
                let register = if kind.is_floating() { floats.next() } else { integers.next() };
                slots[slot] = match register {
                    Some(&bits) => bits,
                    None => {
                        stack = stack.add(1);
                        *stack.sub(1)
                    }
                };
            }
        };
        interpreter::invoke(thread, method, write).unwrap_or(0)
    }
}
