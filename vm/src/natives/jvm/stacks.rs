//! Everything that looks at the current thread's stack: traces, callers and `StackWalker`.

use std::cell::RefCell;

use crate::model::{ClassRef, Exception, FieldRef};
use crate::natives::builtin::handles::set_method;
use crate::object::{Local, Value, args};
use crate::runtime::{CallJava, MakeArrays, MakeStrings, Throw, backtrace, null_message};
use crate::thread::{Activation, Result, Thread, activations};

const CLASSES_ONLY: i64 = 0x2;
const FOR_CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN: i64 = 0x20;
const LIVE_FRAMES: i64 = 0x100;

/// The frames of the methods that called the running native one.
fn callers(thread: &Thread) -> impl Iterator<Item = Activation> {
    activations(thread).skip(1).filter(|frame| !frame.method.is_plumbing())
}

/// Writes up to `count` frames from `start` on, and gives the end.
fn fill_batch(
    thread: &Thread,
    walk: &mut dyn Iterator<Item = Activation>,
    mode: i64,
    count: i32,
    start: i32,
    buffer: &Local,
) -> Result<i32> {
    let is_shown =
        |frame: &Activation| !frame.method.hints.hidden || (mode & SHOW_HIDDEN != 0 && mode & FOR_CALLER_CLASS == 0);
    let mut end = start;
    for frame in walk.filter(is_shown).take(count as usize) {
        if mode & FOR_CALLER_CLASS != 0 && end == start && frame.method.hints.caller_sensitive {
            let method = frame.method.source_name();
            let message = format!("StackWalker::getCallerClass called from @CallerSensitive '{method}' method");
            return Err(thread.throw(Exception::UnsupportedOperation, message));
        }
        if mode & CLASSES_ONLY != 0 {
            buffer.set_element(end as usize, &thread.mirror(frame.method.holder));
        } else {
            let (info, field) = (thread.non_null(buffer.element(end as usize))?, frame_info_field);
            info.set(field(thread, "bci")?, i32::from(frame.bci()));
            set_method(thread, &thread.non_null(info.get_ref(field(thread, "memberName")?))?, frame.method, true)?;
        }
        end += 1;
    }
    Ok(end)
}

fn frame_info_field(thread: &Thread, name: &str) -> Result<FieldRef> {
    thread.non_null(thread.boot_class("java/lang/StackFrameInfo")?.declared_field(name))
}

type Walk = std::vec::IntoIter<Activation>;

thread_local! {
    /// What is left of each walk that the thread is in. The class library names one by its position, counted from 1.
    static WALKS: RefCell<Vec<Walk>> = const { RefCell::new(Vec::new()) };
}

jvm_functions! {
    fn JVM_FillInStackTrace(thread, throwable: Local) -> () {
        backtrace::fill_in(thread, &throwable)
    }

    fn JVM_InitStackTraceElementArray(thread, elements: Local, throwable: Local) -> () {
        let frames = backtrace::frames_of(&throwable);
        elements.elements().flatten().zip(frames).try_for_each(|(element, frame)| backtrace::describe(thread, &element, frame.method, frame.bci()))
    }

    fn JVM_InitStackTraceElement(thread, element: Local, info: Local) -> () {
        let method = info.get_ref(frame_info_field(thread, "memberName")?).as_ref().and_then(Local::resolved_method);
        backtrace::describe(thread, &element, thread.non_null(method)?, info.get::<i32>(frame_info_field(thread, "bci")?) as u16)
    }

    fn JVM_GetExtendedNPEMessage(thread, exception: Local) -> Option<Local> {
        backtrace::origin_of(&exception).and_then(null_message::explain).map(|message| thread.new_string(&message)).transpose()
    }

    /// The caller of the method that asks.
    fn JVM_GetCallerClass(thread) -> Option<ClassRef> {
        Ok(activations(thread).skip(2).find(|frame| !frame.method.is_plumbing()).map(|frame| frame.method.holder))
    }

    fn JVM_GetClassContext(thread) -> Local {
        let classes: Vec<_> = callers(thread).filter(|frame| !frame.method.access.is_native()).map(|frame| frame.method.holder).collect();
        thread.new_class_array(classes)
    }

    fn JVM_LatestUserDefinedLoader(thread) -> Option<Local> {
        let mut classes = callers(thread).map(|frame| frame.method.holder);
        Ok(classes.find(|class| !class.loader.is_builtin() && !class.is_reflection_accessor()).and_then(|class| thread.global(&class.loader.object)))
    }

    fn JVM_CallStackWalk(thread, stream: Local, mode: i64, skipped: i32, count: i32, start: i32, buffer: Local) -> Value {
        if mode & LIVE_FRAMES != 0 {
            return Err(thread.throw(Exception::UnsupportedOperation, "LiveStackFrame is not implemented in Lanner"));
        }
        let walker = thread.boot_class("java/lang/StackStreamFactory$AbstractStackWalker")?;
        let is_walking = |frame: &Activation| frame.method.holder.is_subtype_of(walker) || frame.method.holder.name() == "java/lang/StackWalker";
        let mut walk: Walk = activations(thread).skip_while(is_walking).skip(skipped as usize).collect::<Vec<_>>().into_iter();
        let end = fill_batch(thread, &mut walk, mode, count, start, &buffer)?;
        let anchor = WALKS.with_borrow(Vec::len) + 1;
        WALKS.with_borrow_mut(|walks| walks.push(walk));
        let arguments = args![stream, anchor, skipped, count, start, end];
        let result = thread.call_exact(walker, "doStackWalk", "(JIIII)Ljava/lang/Object;", arguments);
        WALKS.with_borrow_mut(Vec::pop);
        result
    }

    fn JVM_MoreStackWalk(thread, _: usize, mode: i64, anchor: usize, count: i32, start: i32, buffer: Local) -> i32 {
        // Filling a batch may load a class, and so begin another walk.
        let mut walk = WALKS.with_borrow_mut(|walks| std::mem::take(&mut walks[anchor - 1]));
        let end = fill_batch(thread, &mut walk, mode, count, start, &buffer);
        WALKS.with_borrow_mut(|walks| walks[anchor - 1] = walk);
        end
    }
}
