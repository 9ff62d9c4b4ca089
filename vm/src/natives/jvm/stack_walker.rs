//! `java.lang.StackWalker`. A walk costs what it looks at, however deep the stack is.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use once_cell::sync::OnceCell;

use crate::model::{ClassRef, Exception, FieldRef, MethodRef};
use crate::natives::builtin::handles::set_method;
use crate::object::{Local, Value, args};
use crate::runtime::{CallJava, Throw, backtrace};
use crate::thread::{Activation, Anchor, Result, Thread};

const CLASSES_ONLY: i64 = 0x2;
const FOR_CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN: i64 = 0x20;
const LIVE_FRAMES: i64 = 0x100;

/// Enough for most of those who look for a caller.
const FIRST_FRAMES: usize = 8;

/// What the VM uses of the library's side.
struct Library {
    walker: ClassRef,
    do_stack_walk: MethodRef,
    bci: FieldRef,
    member_name: FieldRef,
}

fn library(thread: &Thread) -> Result<&'static Library> {
    static LIBRARY: OnceCell<Library> = OnceCell::new();
    if let Some(library) = LIBRARY.get() {
        return Ok(library);
    }
    // Loading reaches safepoints, so no other thread may be kept waiting for the cell meanwhile.
    let walker = thread.boot_class("java/lang/StackStreamFactory$AbstractStackWalker")?;
    let info = thread.boot_class("java/lang/StackFrameInfo")?;
    let library = Library {
        walker,
        do_stack_walk: thread.non_null(walker.declared_method("doStackWalk", "(JIIII)Ljava/lang/Object;"))?,
        bci: thread.non_null(info.declared_field("bci"))?,
        member_name: thread.non_null(info.declared_field("memberName"))?,
    };
    Ok(LIBRARY.get_or_init(|| library))
}

struct Walk {
    anchor: Anchor,
    /// How many frames from the anchor on have been fetched or passed over.
    seen: usize,
    fetched: std::vec::IntoIter<Activation>,
}

impl Walk {
    /// Each fetch starts again from the top, so each takes as many frames as all before it.
    fn next(&mut self, thread: &Thread) -> Option<Activation> {
        if self.fetched.len() == 0 {
            let frames = self.anchor.activations(thread).skip(self.seen).take(self.seen.max(FIRST_FRAMES));
            self.fetched = Vec::from_iter(frames).into_iter();
            self.seen += self.fetched.len();
        }
        self.fetched.next()
    }
}

thread_local! {
    /// Each walk that the thread is in. The class library names one by its position, counted from 1.
    /// It has no destructor, so that an ending thread can still walk, and holds no memory between walks.
    static WALKS: RefCell<ManuallyDrop<Vec<Option<Walk>>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// Writes up to `count` frames from `start` on, and gives the end.
fn fill_batch(thread: &Thread, walk: &mut Walk, mode: i64, count: i32, start: i32, buffer: &Local) -> Result<i32> {
    let is_shown =
        |frame: &Activation| !frame.method.hints.hidden || (mode & SHOW_HIDDEN != 0 && mode & FOR_CALLER_CLASS == 0);
    let mut end = start;
    for frame in std::iter::from_fn(|| walk.next(thread)).filter(is_shown).take(count as usize) {
        if mode & FOR_CALLER_CLASS != 0 && end == start && frame.method.hints.caller_sensitive {
            let method = frame.method.source_name();
            let message = format!("StackWalker::getCallerClass called from @CallerSensitive '{method}' method");
            return Err(thread.throw(Exception::UnsupportedOperation, message));
        }
        if mode & CLASSES_ONLY != 0 {
            buffer.set_element(end as usize, &thread.mirror(frame.method.holder));
        } else {
            let (info, library) = (thread.non_null(buffer.element(end as usize))?, library(thread)?);
            info.set(library.bci, i32::from(frame.bci()));
            set_method(thread, &thread.non_null(info.get_ref(library.member_name))?, frame.method, true)?;
        }
        end += 1;
    }
    Ok(end)
}

jvm_functions! {
    fn JVM_InitStackTraceElement(thread, element: Local, info: Local) -> () {
        let library = library(thread)?;
        let method = info.get_ref(library.member_name).as_ref().and_then(Local::resolved_method);
        backtrace::describe(thread, &element, thread.non_null(method)?, info.get::<i32>(library.bci) as u16)
    }

    fn JVM_CallStackWalk(thread, stream: Local, mode: i64, skipped: i32, count: i32, start: i32, buffer: Local) -> Value {
        if mode & LIVE_FRAMES != 0 {
            return Err(thread.throw(Exception::UnsupportedOperation, "LiveStackFrame is not implemented in Lanner"));
        }
        let (library, anchor) = (library(thread)?, Anchor::at_running_native(thread));
        let is_walking = |frame: &Activation| frame.method.holder.is_subtype_of(library.walker) || frame.method.holder.name() == "java/lang/StackWalker";
        let seen = anchor.activations(thread).take_while(is_walking).count() + skipped as usize;
        let mut walk = Walk { anchor, seen, fetched: Default::default() };
        let end = fill_batch(thread, &mut walk, mode, count, start, &buffer)?;
        WALKS.with_borrow_mut(|walks| walks.push(Some(walk)));
        let result = thread.call(library.do_stack_walk, args![stream, WALKS.with_borrow(|walks| walks.len()), skipped, count, start, end]);
        WALKS.with_borrow_mut(|walks| {
            walks.pop();
            walks.shrink_to_fit();
        });
        result
    }

    fn JVM_MoreStackWalk(thread, _: usize, mode: i64, position: usize, count: i32, start: i32, buffer: Local) -> i32 {
        // Filling a batch may load a class, and so begin another walk.
        let walk = WALKS.with_borrow_mut(|walks| walks.get_mut(position.wrapping_sub(1))?.take());
        let mut walk = walk.ok_or_else(|| thread.throw(Exception::Internal, "no such stack walk"))?;
        let end = fill_batch(thread, &mut walk, mode, count, start, &buffer);
        WALKS.with_borrow_mut(|walks| walks[position - 1] = Some(walk));
        end
    }
}
