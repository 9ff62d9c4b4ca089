//! The routines of the VM that compiled code calls.
//!
//! Arguments go in rdi, rsi and rdx, and a result comes in rax. Classes and methods are passed by address, and
//! only the low half of such an argument or of an int is read.

use std::sync::atomic::Ordering::Relaxed;

use lanner_bytecode::Pc;
use lanner_policy::{Level, Trigger};

use super::{stubs, tiering};
use crate::class::{self, ClassRef, MethodRef};
use crate::heap::{self, Local, RawRef};
use crate::java::exceptions::{self, Exception};
use crate::thread::{Thread, monitor};
use crate::{Result, stack};

/// Level-4 code gives so many of its exceptions a stack trace, so that each place is likely to be seen in a log.
const FAULTS_WITH_TRACE: u32 = 2000;

/// Unless it says otherwise, an entry can reach a safepoint and throw, so its call needs a `Site`, and it keeps every
/// integer register and ymm0 to ymm15, but for r11 and a result in rax (LLVM's `preserve_all`). A reference left in
/// a register is stale afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Runtime {
    /// `()`: the prologue's slow path. It polls, or throws `StackOverflowError` or the error of a lost page.
    CheckStack,
    /// `()`
    Poll,
    /// `(method, pc) -> LinkWord`: links the instruction, and initializes its class or finds this thread doing so.
    /// The result is positive.
    Link,
    /// `(class)`: as `Link` does.
    Initialize,
    /// `(class) -> object`
    New,
    /// `(size) -> zeroed memory in eden`, for a thread whose buffer has too little. Needs no site, and never throws.
    Refill,
    /// `(object) -> object`: `Object.clone`, without its check.
    Clone,
    /// `(object)`, whose class has a finalizer.
    RegisterFinalizer,
    /// `(array class, length) -> array`: throws for a negative length.
    NewArray,
    /// `(array class, dimensions, address of the lengths in 8-byte slots, outermost first) -> array`
    NewMultiArray,
    /// `(object)`: enters the monitor of an object that is not null. Never throws.
    Lock,
    /// `(object, monitors that the frame has entered) -> whether one of them was the object's`. Needs no site.
    Unlock,
    /// `()`: exits the monitor on top of the lock stack. Needs no site.
    UnlockTop,
    /// `(object, how many entries of the lock stack belong above its own)`: `monitor::enter_late`. Needs no site.
    Relock,
    /// `(exception, not null)`: does not return.
    Throw,
    /// `(Fault, a, b)`: throws the fault's exception, and does not return.
    ThrowFault,
    /// `(Fault, a, b) -> exception`: makes it, and does not throw it.
    MakeFault,
    /// `(method, level)`: the call counter has reached a multiple of its notification period.
    NotifyCall,
    /// `(method, level) -> address or 0`: the same for back edges. The site's `pc` is the branch's target and its roots
    /// are `Slots`. Given an address, the code replaces its own frame: `leave`, and jump there.
    NotifyLoop,
    /// `(index into Code::traps)`: replaces the calling frame by interpreter frames, and does not return to it.
    Deoptimize,
    /// `(resolved method, receiver's class) -> method or 0`: `Class::select`. A plain C function.
    Select,
    /// `(address of the first source element, of the first target element, count)`: copies references that need no
    /// store check, overlapping or not, and marks the cards. A plain C function.
    CopyReferences,
    /// `(address of the first source element, of the first target element, bytes)`: copies numbers, overlapping or
    /// not, and tears none. A plain C function.
    CopyNumbers,
}

/// An exception that an instruction raises by itself, and the meaning of the two arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Fault {
    NullPointer,
    DivisionByZero,
    /// The index and the length.
    IndexOutOfBounds,
    /// The object's class and the class wanted.
    ClassCast,
    /// The value's class.
    ArrayStore,
    /// The receiver's class and the interface that it lacks.
    NotImplemented,
    /// The same, for an `invokespecial` in that interface.
    ForeignReceiver,
    IllegalMonitorState,
}

impl Runtime {
    pub const ALL: [Runtime; 23] = {
        use Runtime::*;
        [
            CheckStack,
            Poll,
            Link,
            Initialize,
            New,
            Refill,
            Clone,
            RegisterFinalizer,
            NewArray,
            NewMultiArray,
            Lock,
            Unlock,
            UnlockTop,
            Relock,
            Throw,
            ThrowFault,
            MakeFault,
            NotifyCall,
            NotifyLoop,
            Deoptimize,
            Select,
            CopyReferences,
            CopyNumbers,
        ]
    };

    /// In the first 2 GB.
    pub fn address(self) -> usize {
        stubs::stubs().runtime[self as usize]
    }

    pub fn has_result(self) -> bool {
        use Runtime::*;
        matches!(
            self,
            Link | New | Refill | Clone | NewArray | NewMultiArray | Unlock | MakeFault | NotifyLoop | Select
        )
    }

    /// Compiled code may be holding an exception pending while it calls the others.
    pub(super) fn can_throw(self) -> bool {
        use Runtime::*;
        !matches!(self, Refill | Lock | Unlock | UnlockTop | Relock)
    }

    /// The C function of an entry that is one.
    pub(super) fn plain_function(self) -> Option<*const ()> {
        match self {
            Runtime::Select => Some(select as *const ()),
            Runtime::CopyReferences => Some(heap::copy_references as *const ()),
            Runtime::CopyNumbers => Some(heap::copy_elements as *const ()),
            _ => None,
        }
    }
}

extern "C" fn select(resolved: MethodRef, receiver: ClassRef) -> u64 {
    receiver.select(resolved).map_or(0, |method| method.address().into())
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
            thread.check_stack_at(thread.exit_frame.get())?;
            thread.check_lost_page()?;
        }
        Runtime::Poll => {
            thread.poll();
            leave_faulting_loop(thread);
        }
        Runtime::Link => return Ok(class::link_instruction(thread, method(), b as Pc)?.0),
        Runtime::Initialize => class().initialize(thread)?,
        Runtime::New => return Ok(heap::new_object(thread, class())?.bits()),
        Runtime::Refill => {
            // SAFETY: the stub's return address follows its saved rbp.
            let caller = unsafe { *((thread.exit_frame.get() + 8) as *const usize) };
            return Ok(heap::allocate_without_safepoint(thread, a as usize, Some(caller)) as u64);
        }
        Runtime::Clone => return Ok(heap::new_copy(thread, &Local::of(object()))?.bits()),
        Runtime::RegisterFinalizer => heap::register_finalizer(thread, &Local::of(object()))?,
        Runtime::NewArray => return Ok(heap::new_array(thread, class(), b as i32)?.bits()),
        Runtime::NewMultiArray => {
            // SAFETY: the caller's promise.
            let slots = unsafe { std::slice::from_raw_parts(c as *const u64, b as u32 as usize) };
            let lengths: Vec<i32> = slots.iter().map(|&slot| slot as i32).collect();
            return Ok(heap::new_multi_array(thread, class(), &lengths)?.bits());
        }
        Runtime::Lock => monitor::enter_raw(thread, object()),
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
            let (exception, message) = unsafe { describe(std::mem::transmute::<u32, Fault>(a as u32), b, c) };
            let thrown = match entry == Runtime::MakeFault && throws_often(thread) {
                true => exceptions::throw_without_trace(thread, exception, message.as_deref()),
                false => thread.throw_named(exception.class_name(), message.as_deref()),
            };
            return if entry == Runtime::ThrowFault { Err(thrown) } else { Ok(thread.catch(thrown).bits()) };
        }
        Runtime::NotifyCall => drop(tiering::notify(thread, method(), Level::ALL[b as u32 as usize], Trigger::Call, 0)),
        Runtime::NotifyLoop => return Ok(replace_frame(thread, Level::ALL[b as u32 as usize]) as u64),
        Runtime::Deoptimize | Runtime::Select | Runtime::CopyReferences | Runtime::CopyNumbers => {
            unreachable!("{entry:?} has its own stub")
        }
    }
    Ok(0)
}

/// A poll cannot throw, and a loop at level 4 may make no call. The interpreter throws when its next call returns.
fn leave_faulting_loop(thread: &Thread) {
    if thread.has_lost_page.get()
        && let Some(frame) = stack::CompiledFrame::calling_runtime(thread)
        && frame.compiled.task.level == Level::Optimized
    {
        frame.doom(thread);
    }
}

/// Asks the policy about the loop in the calling quick-tier frame, and gives the entry of better code for it, or 0.
fn replace_frame(thread: &Thread, level: Level) -> usize {
    let frame = stack::CompiledFrame::calling_runtime(thread).expect("quick-tier code is the caller");
    let (body, scope) = (frame.compiled.task.body, &frame.site.scopes[0]);
    let Some(code) = tiering::notify(thread, body, level, Trigger::Loop, scope.pc) else { return 0 };
    let super::Roots::Slots { base } = frame.site.roots else { return 0 };
    // SAFETY: the frame holds its locals from `base` on.
    thread.stage_osr_locals(unsafe {
        std::slice::from_raw_parts(frame.slot(super::StackSlot::FromRbp(base)), body.code.max_locals)
    });
    code.entry()
}

/// Counts an exception of the calling code, and says whether `OmitStackTraceInFastThrow` applies to it.
fn throws_often(thread: &Thread) -> bool {
    let count = |faults: u32| (faults < FAULTS_WITH_TRACE).then_some(faults + 1);
    crate::vm().flags.optimizer.omit_stack_trace_in_fast_throw
        && stack::CompiledFrame::calling_runtime(thread)
            .is_some_and(|frame| frame.compiled.faults.fetch_update(Relaxed, Relaxed, count).is_err())
}

/// # Safety
/// `a` and `b` are as `fault` documents them.
unsafe fn describe(fault: Fault, a: u64, b: u64) -> (Exception, Option<String>) {
    // SAFETY: it is used only where the argument is a class.
    let class = |address: u64| unsafe { ClassRef::from_address(address as u32).unwrap_unchecked() };
    match fault {
        Fault::NullPointer => (Exception::NullPointer, None),
        Fault::DivisionByZero => (Exception::Arithmetic, Some(exceptions::BY_ZERO.into())),
        Fault::IndexOutOfBounds => {
            (Exception::ArrayIndexOutOfBounds, Some(exceptions::index_message(a as i32, b as i32)))
        }
        Fault::ClassCast => (Exception::ClassCast, Some(exceptions::cast_message(class(a), class(b)))),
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
