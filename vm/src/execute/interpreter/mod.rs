//! Level 0. `model/program.rs` translates a method, `execute.rs` says what each op means, and this file moves between
//! frames.
//!
//! Calls between interpreted methods use no native stack. Nor does going round OSR and deoptimization: code that the
//! interpreter called, and that deoptimizes, hands its frames back to the same loop.

mod execute;

use lanner_bytecode::Kind;
use lanner_policy::{Level, Trigger};

use super::unwind::find_handler;
use crate::base::flags;
use crate::code::CompiledMethod;
use crate::heap::HeapFull;
use crate::model::study::Context;
use crate::model::{Body, BodyRef, DECLINED, Exception, Intrinsic, Kernel, MethodRef, Touches};
use crate::object::{RawRef, Value};
use crate::runtime::{Throw, exceptions, replace_uncallable, unload};
use crate::thread::{
    Arguments, Frame, Result, Resumption, Role, Thread, Thrown, may_pass_limit, monitor, take_own_monitor,
};
use crate::tiering::{levels, saved, studies, trial};
use crate::{heap, natives};

/// Runs exactly `method`. The caller answers for the classes of the arguments.
pub fn invoke_with_values(thread: &Thread, method: MethodRef, arguments: &[Value]) -> Result<Value> {
    let are_references = arguments.iter().map(|argument| matches!(argument, Value::Ref(_)));
    assert!(are_references.eq(method.arguments.iter().map(|&kind| kind == Kind::Ref)), "wrong arguments for {method}");
    let write = |slots: &mut [u64]| {
        method.argument_positions().zip(arguments).for_each(|((slot, _), argument)| slots[slot] = argument.bits())
    };
    // SAFETY: the kinds are checked, and the result is rooted at once.
    unsafe { Ok(Value::from_slot(method.result, invoke(thread, method, write)?)) }
}

/// Calls `method` with the arguments that `write` puts in the slots it is given.
///
/// # Safety
/// `write` reaches no safepoint, and the arguments suit the method.
pub unsafe fn invoke(thread: &Thread, method: MethodRef, write: impl FnOnce(&mut [u64])) -> Result<u64> {
    thread.check_stack()?;
    let (base, arguments, method) = (thread.frames.top(), thread.frames.free(), method.current());
    // SAFETY: there are free slots for any method's arguments.
    unsafe {
        write(std::slice::from_raw_parts_mut(arguments, method.argument_slots.into()));
        if method.access.is_native() && thread.frames.has_room_at(arguments) {
            return natives::invoke(thread, method, arguments);
        }
        drive(thread, base, begin_call(thread, method, arguments))
    }
}

/// Runs the frames that a deoptimization has left with the thread, to the end of the outermost.
pub fn finish_deoptimized(thread: &Thread) -> Result<u64> {
    let base = thread.frames.top();
    // SAFETY: the frames go in free space.
    unsafe { drive(thread, base, push_deoptimized(thread, thread.frames.free())) }
}

/// Runs until the frames above `base` are gone.
///
/// # Safety
/// Those frames are interpreted, and `next` is true of the top one.
unsafe fn drive(thread: &Thread, base: Option<&Frame>, mut next: Resumption) -> Result<u64> {
    let base = base.map(std::ptr::from_ref);
    loop {
        let top = thread.frames.top().filter(|&top| Some(std::ptr::from_ref(top)) != base);
        let Some(frame @ &Frame { role: Role::Interpreted(body), .. }) = top else {
            return if let Resumption::Returned(result) = next { Ok(result) } else { Err(Thrown(())) };
        };
        // SAFETY: the frame is in the state that `next` describes.
        unsafe {
            match next {
                Resumption::Run => {}
                Resumption::Enter => take_own_monitor(thread, frame, body.method),
                Resumption::Returned(result) => {
                    *frame.sp.get() = result;
                    frame
                        .sp
                        .set(frame.sp.get().add(body.code.at(frame.pc.get()).stack_effect().1.map_or(0, Kind::slots)));
                    frame.pc.set(frame.pc.get() + 1);
                }
                Resumption::Threw if catch(thread, frame, &body) => {}
                Resumption::Threw => continue,
            }
            next = match heap::pay_for_rebuilt_objects(thread) {
                Ok(()) => execute::execute(thread, frame, body),
                // It may stand where nothing can throw, so its handlers are passed over, as on HotSpot.
                Err(HeapFull) => {
                    exceptions::out_of_memory(
                        thread,
                        "Java heap space: failed reallocation of scalar replaced objects",
                    );
                    abandon(thread, frame);
                    Resumption::Threw
                }
            };
        }
    }
}

/// # Safety
/// `arguments` holds the method's, at the top frame's `sp` or in free space. They are not roots.
#[inline(never)]
unsafe fn begin_call(thread: &Thread, method: MethodRef, arguments: *mut u64) -> Resumption {
    if !thread.frames.has_room_at(arguments) && !may_pass_limit(thread, thread.frames.excess_at(arguments)) {
        return exceptions::stack_overflow(thread).into();
    }
    let method = method.current();
    // SAFETY: the caller's promise, and the check above.
    unsafe {
        if let Some(kernel) = method.intrinsic.and_then(Intrinsic::kernel)
            && let Some(result) = call_kernel(thread, kernel, method, arguments)
        {
            return Resumption::Returned(result);
        }
        let Some(body) = method.body() else { return begin_unprepared_call(thread, method, arguments) };
        if studies::is_subject(&body)
            && method.compiled_entry().is_none()
            && keeping_arguments(thread, method, arguments, || studies::admit_call(thread, body))
        {
            return enter_studied(thread, body, Context::ROOT, arguments)
                .map_or(Resumption::Threw, |_| Resumption::Run);
        }
        if let Some(entry) = method.compiled_entry() {
            trial::note_compiled_call(method);
            return after_compiled(thread, call_compiled(thread, entry, method, Some(arguments)), arguments);
        }
        enter(thread, body, arguments).map_or(Resumption::Threw, |_| Resumption::Run)
    }
}

/// The method's result, unless its kernel declines.
///
/// # Safety
/// `slots` holds the method's arguments.
#[inline(never)]
unsafe fn call_kernel(thread: &Thread, kernel: Kernel, method: MethodRef, slots: *mut u64) -> Option<u64> {
    let mut arguments = Arguments::default();
    // SAFETY: the caller's promise. The kernel takes these arguments, and reaches no safepoint.
    unsafe {
        method.argument_positions().for_each(|(slot, kind)| arguments.push(kind, *slots.add(slot)));
        if let Some(name) = kernel.receiver_field() {
            let field = RawRef::new(*slots)?.field(method.holder.declared_field(name)?)?;
            arguments.registers.integers[0] = field.read().bits();
        }
        thread.leaf.kernel.set(Some(kernel));
        let bits = arguments.call(thread, kernel.function() as usize, 0, Some(Kind::Long));
        thread.leaf.kernel.set(None);
        if kernel.touches() != Touches::Nothing && bits as i64 == DECLINED {
            return None;
        }
        match kernel.returned_argument() {
            Some(index) => method.argument_positions().nth(index).map(|(slot, _)| *slots.add(slot)),
            None => Some(bits),
        }
    }
}

/// Pushes an interpreted frame, ready to run from its first instruction.
///
/// # Safety
/// As for `begin_call`, and there is room at `arguments`.
#[inline(always)]
unsafe fn enter(thread: &Thread, body: BodyRef, arguments: *mut u64) -> Result<&'static Frame> {
    // SAFETY: the caller's promise.
    let frame = unsafe { thread.frames.push(Role::Interpreted(body), arguments, body.code.max_locals) };
    let is_due = is_notification_due(&body, Trigger::Call);
    if is_due || thread.is_polled() || body.method.access.is_synchronized() {
        // SAFETY: it has just been pushed.
        unsafe { pause_at_entry(thread, frame, body, is_due) }?;
    }
    Ok(frame)
}

/// The same for a frame that a study counts. It does not move the method towards any compile of its own.
///
/// # Safety
/// As for `enter`.
#[cold]
unsafe fn enter_studied(
    thread: &Thread,
    body: BodyRef,
    context: Context,
    arguments: *mut u64,
) -> Result<&'static Frame> {
    // SAFETY: the caller's promise.
    unsafe {
        let frame = thread.frames.push(Role::Interpreted(body), arguments, body.code.max_locals);
        thread.burst.add_frame(frame, body.method, context);
        pause_at_entry(thread, frame, body, false).map(|()| frame)
    }
}

/// A thread that is stopped here throws in the caller.
///
/// # Safety
/// `frame` is a new one of `body`.
#[cold]
unsafe fn pause_at_entry(thread: &Thread, frame: &Frame, body: BodyRef, notifies: bool) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { take_own_monitor(thread, frame, body.method) };
    thread.poll();
    thread.check_stop().inspect_err(|_| abandon(thread, frame))?;
    if notifies {
        levels::notify(thread, body, Level::Interpreted, Trigger::Call, 0);
    }
    Ok(())
}

/// # Safety
/// As for `begin_call`.
#[inline(never)]
unsafe fn begin_unprepared_call(thread: &Thread, method: MethodRef, arguments: *mut u64) -> Resumption {
    let thrown = if method.access.is_native() {
        // SAFETY: the caller's promise.
        return unsafe { natives::invoke(thread, method, arguments) }.into();
    } else if method.is_absent() {
        thread.throw(Exception::NoSuchMethod, format_args!("'{}'", method.source_name()))
    } else if method.access.is_abstract() {
        // SAFETY: the caller's promise. An abstract method is selected by its receiver, which is thus not null.
        let receiver = unsafe { RawRef::new(*arguments).unwrap_unchecked() }.class();
        match replace_uncallable(thread, method, receiver) {
            // SAFETY: that has reached no safepoint, and the two methods have one descriptor.
            Ok(other) => return unsafe { begin_call(thread, other, arguments) },
            Err(thrown) => thrown,
        }
    // SAFETY: the caller's promise.
    } else if let Err(thrown) = unsafe { make_room_to_prepare(thread, method, arguments) } {
        thrown
    } else {
        match Body::prepare(method) {
            // SAFETY: the caller's promise.
            Ok(body) => unsafe {
                saved::before_first_call(&body);
                compile_before_first_call(thread, body, arguments);
                return begin_call(thread, method, arguments);
            },
            Err(fault) => thread.throw(Exception::Verify, format_args!("{fault} in method '{}'", method.source_name())),
        }
    };
    Err(thrown).into()
}

/// # Safety
/// As for `keeping_arguments`.
unsafe fn make_room_to_prepare(thread: &Thread, method: MethodRef, arguments: *mut u64) -> Result<()> {
    if unload::has_room_for(method) {
        return Ok(());
    }
    // SAFETY: the caller's promise.
    unsafe { keeping_arguments(thread, method, arguments, || unload::make_room_for(thread, method)) }
}

/// Under `-Xcomp`.
///
/// # Safety
/// As for `keeping_arguments`.
unsafe fn compile_before_first_call(thread: &Thread, body: BodyRef, arguments: *mut u64) {
    if !flags().tiering.use_interpreter {
        let compile = || levels::notify(thread, body, Level::Interpreted, Trigger::Call, 0);
        // SAFETY: the caller's promise.
        unsafe { keeping_arguments(thread, body.method, arguments, compile) };
    }
}

/// Lets `work` reach a safepoint before a call. A native method's frame makes the arguments roots meanwhile.
///
/// # Safety
/// As for `begin_call`, which has checked for room.
unsafe fn keeping_arguments<T>(thread: &Thread, method: MethodRef, arguments: *mut u64, work: impl FnOnce() -> T) -> T {
    // SAFETY: the caller's promise.
    let frame = unsafe { thread.frames.push(Role::Native(method), arguments, method.argument_slots.into()) };
    let result = work();
    thread.frames.pop(frame);
    result
}

#[inline(always)]
fn is_notification_due(body: &Body, trigger: Trigger) -> bool {
    let counters = body.profile().map_or(&body.method.counters, |profile| &profile.counters);
    counters.count(trigger) & levels::interpreter_mask(trigger) == 0
}

/// # Safety
/// `free` is where the compiled frame's locals would start, had it been interpreted.
unsafe fn after_compiled(thread: &Thread, outcome: Outcome, free: *mut u64) -> Resumption {
    match outcome {
        Outcome::Finished(result) => result.into(),
        // SAFETY: the caller's promise.
        Outcome::Deoptimized => unsafe { push_deoptimized(thread, free) },
    }
}

/// # Safety
/// `locals` is the top frame's `sp`, or free space.
unsafe fn push_deoptimized(thread: &Thread, mut locals: *mut u64) -> Resumption {
    let mut next = Resumption::Run;
    let images = thread.deoptimized.take();
    for image in &images {
        // SAFETY: no safepoint has passed since the image was made.
        locals = unsafe { thread.frames.push_image(image, locals) }.sp.get();
        next = image.resumption;
    }
    if thread.burst.is_on() {
        thread.burst.add_deoptimized(thread.frames.top(), images.len());
    }
    next
}

/// Replaces the top frame, which stands at the code's entry with no operands, by compiled code.
///
/// # Safety
/// `frame` is the top one, and `code` is for its method.
unsafe fn replace_frame(thread: &Thread, frame: &Frame, code: &CompiledMethod) -> Resumption {
    let (body, locals) = (code.task.body, frame.locals);
    // SAFETY: the caller's promise. The frame's monitors pass to the code.
    unsafe {
        thread.stage_osr_locals(std::slice::from_raw_parts(locals, body.code.max_locals));
        thread.frames.pop(frame);
        after_compiled(thread, call_compiled(thread, code.entry(), body.method, None), locals)
    }
}

/// Pops the top frame, which an exception is leaving.
fn abandon(thread: &Thread, frame: &Frame) {
    monitor::exit_top(thread, frame.locks.get() as usize);
    thread.frames.pop(frame);
}

/// Moves the frame to its handler for the pending exception, or else pops it.
///
/// # Safety
/// `frame` is the top one.
#[cold]
unsafe fn catch(thread: &Thread, frame: &Frame, body: &Body) -> bool {
    frame.sp.set(frame.operands());
    let Some(target) = find_handler(thread, body, frame.pc.get()) else {
        if frame.locks.get() != u32::from(body.method.access.is_synchronized())
            && !body.analysis().has_balanced_monitors()
        {
            thread.catch(Thrown(()));
            exceptions::unbalanced_monitors(thread);
        }
        abandon(thread, frame);
        return false;
    };
    // SAFETY: a method with a handler has room for one operand.
    unsafe {
        *frame.operands() = thread.hand_over_pending();
        frame.sp.set(frame.operands().add(1));
    }
    frame.pc.set(target);
    // A handler that throws to itself is a loop without a branch.
    thread.poll();
    true
}

enum Outcome {
    Finished(Result<u64>),
    /// The thread holds the frames that take the code's place.
    Deoptimized,
}

/// # Safety
/// `entry` is code for `method`. `slots` holds its arguments, unless it is code for on-stack replacement.
#[inline(never)]
unsafe fn call_compiled(thread: &Thread, entry: usize, method: MethodRef, slots: Option<*mut u64>) -> Outcome {
    let mut arguments = Arguments::default();
    let earlier_exit = thread.exit_frame.get();
    // SAFETY: the caller's promise. The arguments are copied before the marker can overwrite them.
    let result = unsafe {
        if let Some(slots) = slots {
            method.argument_positions().for_each(|(slot, kind)| arguments.push(kind, *slots.add(slot)));
        }
        let marker = thread.frames.push(Role::Compiled { earlier_exit }, thread.frames.free(), 0);
        let result = arguments.call(thread, entry, method.address(), method.result.map(|ty| ty.kind()));
        // In this order a sample finds the frames below at each instruction.
        thread.exit_frame.set(earlier_exit);
        thread.frames.pop(marker);
        result
    };
    let frames = thread.deoptimized.take();
    if frames.is_empty() {
        return Outcome::Finished(thread.check_pending().and_then(|()| thread.check_lost_page()).map(|()| result));
    }
    thread.deoptimized.set(frames);
    Outcome::Deoptimized
}
