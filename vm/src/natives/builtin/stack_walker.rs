//! `java.lang.StackWalker`. A walk costs what it looks at, however deep the stack is.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use once_cell::sync::OnceCell;

use super::handles::{flags_of, new_resolved_name, set_method};
use crate::base::flags;
use crate::model::{ClassRef, Exception, FieldRef, MethodRef, known, required_field};
use crate::natives::convert::{Builtin, Unused};
use crate::object::{Local, Value, args};
use crate::runtime::{CallJava, MakeArrays, MakeStrings, Throw, backtrace};
use crate::thread::fiber::CONTINUATIONS;
use crate::thread::{Activation, Anchor, Result, Thread, activations, physical_frames};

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
    member: Member,
}

/// Where a frame's object has its method.
enum Member {
    /// In a `MemberName`. If only classes are wanted, the buffer takes those themselves.
    Name(FieldRef),
    /// As a `ResolvedMethodName`, or as its class if only that is wanted.
    Resolved { member: FieldRef, flags: FieldRef },
}

fn library(thread: &Thread) -> Result<&'static Library> {
    static LIBRARY: OnceCell<Library> = OnceCell::new();
    if let Some(library) = LIBRARY.get() {
        return Ok(library);
    }
    // Loading reaches safepoints, so no other thread may be kept waiting for the cell meanwhile.
    let walker = thread.boot_class("java/lang/StackStreamFactory$AbstractStackWalker")?;
    let info = thread.boot_class("java/lang/StackFrameInfo")?;
    let member = match info.superclass.filter(|&parent| parent != known().object) {
        Some(parent) => Member::Resolved {
            member: required_field(parent, "classOrMemberName"),
            flags: required_field(parent, "flags"),
        },
        None => Member::Name(required_field(info, "memberName")),
    };
    let library = Library {
        walker,
        do_stack_walk: thread.non_null(walker.declared_method("doStackWalk", "(JIIII)Ljava/lang/Object;"))?,
        bci: required_field(info, "bci"),
        member,
    };
    Ok(LIBRARY.get_or_init(|| library))
}

struct Walk {
    /// `None` if all frames have been fetched at once, from a parked continuation.
    anchor: Option<Anchor>,
    /// Into how many of the threads that enclose this one it goes on.
    enclosing: usize,
    /// How many frames from the anchor on have been fetched or passed over.
    seen: usize,
    fetched: std::vec::IntoIter<Activation>,
    /// For a `LiveStackFrame`: what each frame from the anchor on has locked.
    monitors: Vec<Vec<Local>>,
}

/// Which frames a walk is over.
#[derive(Default)]
struct Extent {
    continuation: Option<Local>,
    /// It ends with the continuation that has this scope.
    scope: Option<Local>,
    skipped: i32,
}

fn monitors_by_frame(thread: &Thread) -> Vec<Vec<Local>> {
    let mut objects = thread.locks.objects();
    let counts = physical_frames(thread).flat_map(|frame| frame.lock_counts());
    counts.map(|(_, count)| objects.split_off(objects.len().saturating_sub(count))).collect()
}

impl Walk {
    /// Of the frame that `next` has just given.
    fn monitors_of_last(&self) -> &[Local] {
        let index = self.seen.checked_sub(self.fetched.len() + 1);
        index.and_then(|index| self.monitors.get(index)).map_or(&[], Vec::as_slice)
    }

    /// Its classes stay loaded, since the library keeps the continuation and lets nobody run it meanwhile.
    fn of_parked(continuation: &Local) -> Walk {
        let read = |subject: &Thread| Vec::from_iter(activations(subject));
        let frames = CONTINUATIONS.get().and_then(|class| class.with_parked(continuation, read));
        Walk {
            anchor: None,
            enclosing: 0,
            seen: 0,
            fetched: frames.unwrap_or_default().into_iter(),
            monitors: Vec::new(),
        }
    }

    /// Of the continuation, if one is given that is not this thread's own.
    fn begin(thread: &Thread, Extent { continuation, scope, skipped }: Extent) -> Result<Walk> {
        if let Some(continuation) = continuation.filter(|it| !thread.runs(it)) {
            return Ok(Walk::of_parked(&continuation));
        }
        let (library, anchor) = (library(thread)?, Anchor::at_running_native(thread));
        let is_walking = |frame: &Activation| {
            frame.method.holder.is_subtype_of(library.walker) || frame.method.holder.name() == "java/lang/StackWalker"
        };
        let seen = anchor.activations(thread).take_while(is_walking).count() + skipped as usize;
        let is_last =
            |it: &Thread| !it.is_fiber() || it.is_virtual_thread() || (scope.is_some() && it.scope() == scope);
        let enclosing = thread.with_enclosing().take_while(|it| !is_last(it)).count();
        Ok(Walk { anchor: Some(anchor), enclosing, seen, fetched: Default::default(), monitors: Vec::new() })
    }

    /// Each fetch starts again from the top, so each takes as many frames as all before it.
    fn next(&mut self, thread: &Thread) -> Option<Activation> {
        if self.fetched.len() == 0 {
            let outer = thread.with_enclosing().skip(1).take(self.enclosing).flat_map(activations);
            let frames =
                self.anchor?.activations(thread).chain(outer).skip(self.seen).take(self.seen.max(FIRST_FRAMES));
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

/// A part of the class library's buffer, to be filled with frames.
struct Batch {
    mode: i64,
    start: i32,
    room: i32,
    buffer: Local,
}

impl Batch {
    /// Gives the count of frames.
    fn fill(&self, thread: &Thread, walk: &mut Walk) -> Result<i32> {
        let is_asked = self.mode & SHOW_HIDDEN != 0 || flags().runtime.show_hidden_frames;
        let shows_hidden = is_asked && self.mode & FOR_CALLER_CLASS == 0;
        // The native methods that switch continuations have no frames on HotSpot.
        let is_shown = |method: MethodRef| !method.hints.hidden || (shows_hidden && !method.access.is_native());
        let mut count = 0;
        while count < self.room
            && let Some(frame) = std::iter::from_fn(|| walk.next(thread)).find(|frame| is_shown(frame.method))
        {
            if self.mode & FOR_CALLER_CLASS != 0 && count == 0 && frame.method.hints.caller_sensitive {
                let method = frame.method.source_name();
                let message = format!("StackWalker::getCallerClass called from @CallerSensitive '{method}' method");
                return Err(thread.throw(Exception::UnsupportedOperation, message));
            }
            self.write(thread, (self.start + count) as usize, frame)?;
            if self.mode & LIVE_FRAMES != 0 {
                let info = thread.non_null(self.buffer.element((self.start + count) as usize))?;
                let monitors = thread.new_array_of(known().object, walk.monitors_of_last().iter().cloned(), Ok)?;
                info.set_ref(required_field(info.class(), "monitors"), &monitors);
            }
            count += 1;
        }
        Ok(count)
    }

    fn write(&self, thread: &Thread, index: usize, frame: Activation) -> Result<()> {
        let (library, method, is_class_only) = (library(thread)?, frame.method, self.mode & CLASSES_ONLY != 0);
        if is_class_only && matches!(library.member, Member::Name(_)) {
            self.buffer.set_element(index, &thread.mirror(method.holder));
            return Ok(());
        }
        let info = thread.non_null(self.buffer.element(index))?;
        match library.member {
            Member::Name(name) => set_method(thread, &thread.non_null(info.get_ref(name))?, method, true)?,
            Member::Resolved { member, flags: bits } => {
                let target =
                    if is_class_only { thread.mirror(method.holder) } else { new_resolved_name(thread, method)? };
                info.set_ref(member, &target);
                info.set(bits, info.get::<i32>(bits) | flags_of(method));
            }
        }
        if !is_class_only {
            info.set(library.bci, i32::from(frame.bci()));
        }
        Ok(())
    }
}

/// `size` gives what `doStackWalk` takes for the size of the first batch, from the count of its frames.
fn begin(thread: &Thread, stream: Local, extent: Extent, batch: Batch, size: impl Fn(i32) -> i32) -> Result<Value> {
    let skipped = extent.skipped;
    let (library, mut walk) = (library(thread)?, Walk::begin(thread, extent)?);
    if batch.mode & LIVE_FRAMES != 0 && walk.anchor.is_some() {
        walk.monitors = monitors_by_frame(thread);
    }
    let count = batch.fill(thread, &mut walk)?;
    WALKS.with_borrow_mut(|walks| walks.push(Some(walk)));
    let position = WALKS.with_borrow(|walks| walks.len());
    let arguments = args![stream, position, skipped, size(count), batch.start, batch.start + count];
    let result = thread.call(library.do_stack_walk, arguments);
    WALKS.with_borrow_mut(|walks| {
        walks.pop();
        walks.shrink_to_fit();
    });
    result
}

/// Gives the count of frames.
fn go_on(thread: &Thread, position: usize, batch: Batch) -> Result<i32> {
    // Filling a batch may load a class, and so begin another walk.
    let walk = WALKS.with_borrow_mut(|walks| walks.get_mut(position.wrapping_sub(1))?.take());
    let mut walk = walk.ok_or_else(|| thread.throw(Exception::Internal, "no such stack walk"))?;
    let count = batch.fill(thread, &mut walk);
    WALKS.with_borrow_mut(|walks| walks[position - 1] = Some(walk));
    count
}

/// The natives of `AbstractStackWalker` have three forms, which their descriptors tell apart.
pub fn walker(descriptor: &str) -> fn(&str) -> Option<Builtin> {
    match descriptor {
        _ if descriptor.starts_with("(I") => by_counts,
        _ if descriptor.contains("Continuation") => with_continuation,
        _ => by_ends,
    }
}

builtins! { by_ends {
    fn callStackWalk(thread, stream: Local, mode: i64, skipped: i32, room: i32, start: i32, buffer: Local) -> Value {
        begin(thread, stream, Extent { skipped, ..Extent::default() }, Batch { mode, start, room, buffer }, |_| room)
    }

    fn fetchStackFrames(thread, _: Unused, mode: i64, position: usize, room: i32, start: i32, buffer: Local) -> i32 {
        Ok(start + go_on(thread, position, Batch { mode, start, room, buffer })?)
    }
}}

builtins! { with_continuation {
    /// The walk goes on in the parent of a continuation whose frames it has seen.
    fn setContinuation(_, _: Unused, position: usize, _buffer: Unused, continuation: Local) -> () {
        let walk = Walk::of_parked(&continuation);
        WALKS.with_borrow_mut(|walks| walks.get_mut(position.wrapping_sub(1)).map(|place| *place = Some(walk)));
        Ok(())
    }

    fn callStackWalk(thread, stream: Local, mode: i64, skipped: i32, scope: Option<Local>, continuation: Option<Local>, room: i32, start: i32, buffer: Local) -> Value {
        begin(thread, stream, Extent { continuation, scope, skipped }, Batch { mode, start, room, buffer }, |_| room)
    }
}}

builtins! { by_counts {
    fn callStackWalk(thread, stream: Local, mode: i32, skipped: i32, scope: Option<Local>, continuation: Option<Local>, end: i32, start: i32, buffer: Local) -> Value {
        begin(thread, stream, Extent { continuation, scope, skipped }, Batch { mode: mode.into(), start, room: end - start, buffer }, |count| count)
    }

    fn fetchStackFrames(thread, _: Unused, mode: i32, position: usize, _last_count: i32, end: i32, start: i32, buffer: Local) -> i32 {
        go_on(thread, position, Batch { mode: mode.into(), start, room: end - start, buffer })
    }
}}

fn method_of(thread: &Thread, info: &Local) -> Result<MethodRef> {
    thread.non_null(match library(thread)?.member {
        Member::Name(name) => info.get_ref(name).and_then(|name| name.resolved_method()),
        Member::Resolved { member, .. } => info.get_ref(member).and_then(|name| name.named_method()),
    })
}

builtins! { frame {
    fn getLocals | getStack(thread) -> () {
        Err(thread.throw(Exception::UnsupportedOperation, "The locals and operands of a LiveStackFrame are not implemented in Lanner"))
    }

    fn expandStackFrameInfo(thread, info: Local) -> () {
        let method = method_of(thread, &info)?;
        for (name, text) in [("name", method.name()), ("type", method.descriptor())] {
            let field = required_field(library(thread)?.bci.holder, name);
            if info.get_ref(field).is_none() {
                info.set_ref(field, &thread.intern_text(text)?);
            }
        }
        Ok(())
    }

    fn initStackTraceElement(thread, element: Local, info: Local) -> () {
        backtrace::describe(thread, &element, method_of(thread, &info)?, info.get::<i32>(library(thread)?.bci) as u16)
    }

    /// `source` is a throwable, or its backtrace.
    fn initStackTraceElements(thread, elements: Local, source: Local) -> () {
        let backtrace = if source.is_a(known().throwable) { source.get_ref(known().throwable_backtrace) } else { Some(source) };
        let mut pairs = elements.elements().flatten().zip(backtrace::frames_in(backtrace));
        pairs.try_for_each(|(element, frame)| backtrace::describe(thread, &element, frame.method, frame.bci()))
    }
}}
