//! Stack traces. A throwable keeps a `long[]` of methods and positions, which becomes elements only when asked for.
//!
//! Reflection can put anything in that field, so nothing in it is trusted.

use std::sync::atomic::Ordering::{Acquire, Release};

use lanner_bytecode::{Pc, Type};
use once_cell::sync::OnceCell;
use smallvec::SmallVec;

use super::arrays::MakeArrays;
use super::strings::MakeStrings;
use crate::base::flags;
use crate::model::{ClassRef, FieldRef, KeptString, MethodRef, known, method_address_in, method_at, required_field};
use crate::object::Local;
use crate::thread::{Activation, Result, Thread, activations, physical_frames};

/// For a thread dump.
pub const MAX_DEPTH: usize = 1024;
const RESERVED_DEPTH: usize = 32;
/// The throwable's own methods that a trace leaves out at its top, in this order.
const MAKERS: [&str; 2] = ["fillInStackTrace", "<init>"];
const IS_ORIGIN: i64 = 1 << 31;
const NATIVE_LINE: i32 = -2;
const UNKNOWN_LINE: i32 = -1;

/// The innermost frames, for a throwable of this class.
#[inline]
fn capture(thread: &Thread, class: ClassRef, room: usize) -> SmallVec<[i64; 128]> {
    let is_own = |frame: &Activation, name| frame.method.name() == name && class.is_subtype_of(frame.method.holder);
    let (mut frames, mut depth, mut makers) = (SmallVec::new(), 0, &MAKERS[..]);
    let flags = &flags().runtime;
    if !flags.stack_trace_in_throwable {
        return frames;
    }
    let limit = if flags.max_stack_trace_depth == 0 { room } else { room.min(flags.max_stack_trace_depth as usize) };
    for thread in thread.with_enclosing() {
        // Plain loops are several times as fast here as a chain of adapters.
        for physical in physical_frames(thread) {
            for scope in (0..physical.scope_count()).rev() {
                let frame = physical.activation(scope);
                while makers.split_first().is_some_and(|(name, _)| !is_own(&frame, *name)) {
                    makers = &makers[1..];
                }
                if makers.is_empty() {
                    if !frame.method.hints.hidden || flags.show_hidden_frames {
                        frames.push(pack((depth, frame)));
                    }
                    depth += 1;
                }
                if frames.len() >= limit {
                    return frames;
                }
            }
        }
    }
    frames
}

pub fn fill_in(thread: &Thread, throwable: &Local) -> Result<()> {
    let frames = capture(thread, throwable.class(), usize::MAX);
    throwable.set_ref(known().throwable_backtrace, &thread.new_primitive_array(&frames)?);
    throwable.set(known().throwable_depth, frames.len() as i32);
    throwable.set_ref(known().throwable_stack_trace, None);
    Ok(())
}

/// Makes room for `fill_in_reserved`.
pub fn reserve(thread: &Thread, throwable: &Local) -> Result<()> {
    throwable.set_ref(known().throwable_backtrace, &thread.new_primitive_array(&[0i64; RESERVED_DEPTH])?);
    Ok(())
}

/// Allocates nothing.
pub fn fill_in_reserved(thread: &Thread, throwable: &Local) {
    let frames = capture(thread, throwable.class(), RESERVED_DEPTH);
    if let Some(room) = throwable.get_ref(known().throwable_backtrace) {
        room.copy_from(&frames);
    }
    throwable.set(known().throwable_depth, frames.len() as i32);
}

/// Keeps only what the message of a `NullPointerException` needs. The trace stays empty.
pub fn fill_in_origin(thread: &Thread, throwable: &Local) -> Result<()> {
    let origin = activations(thread).take(1).filter(|frame| !frame.method.hints.hidden);
    let words: Vec<i64> = origin.map(|frame| pack((0, frame))).collect();
    throwable.set_ref(known().throwable_backtrace, &thread.new_primitive_array(&words)?);
    Ok(())
}

fn pack((depth, frame): (usize, Activation)) -> i64 {
    frame.method.arena().reach();
    i64::from(frame.method.address()) << 32 | i64::from(frame.pc) | if depth == 0 { IS_ORIGIN } else { 0 }
}

/// Each frame, and whether it is the one that made the throwable.
fn unpacked(array: Option<Local>) -> impl Iterator<Item = (Activation, bool)> {
    let packed = array.filter(|array| array.class().element_type() == Some(Type::Long)).map(|array| array.to_vec());
    packed.unwrap_or_default().into_iter().filter_map(|word: i64| {
        let (method, pc) = (method_at(method_address_in(word))?, (word & !IS_ORIGIN) as Pc);
        let is_position = pc == 0 || method.body().is_some_and(|body| (pc as usize) < body.code.instructions.len());
        is_position.then_some((Activation { method, pc }, word & IS_ORIGIN != 0))
    })
}

pub fn frames_of(throwable: &Local) -> Vec<Activation> {
    let depth = throwable.get::<i32>(known().throwable_depth) as usize;
    frames_in(throwable.get_ref(known().throwable_backtrace)).take(depth).collect()
}

/// `backtrace` is what a throwable has in that field.
pub fn frames_in(backtrace: Option<Local>) -> impl Iterator<Item = Activation> {
    unpacked(backtrace).map(|(frame, _)| frame)
}

/// Where the throwable was made, unless its trace hides that frame.
pub fn origin_of(throwable: &Local) -> Option<Activation> {
    let (frame, is_origin) = unpacked(throwable.get_ref(known().throwable_backtrace)).next()?;
    is_origin.then_some(frame)
}

/// Those of `StackTraceElement`, a class that most programs never load.
struct ElementFields {
    /// In the order of `Class::trace_strings`.
    of_class: [FieldRef; 4],
    method_name: FieldRef,
    class: FieldRef,
    loader_name: FieldRef,
    line: FieldRef,
}

fn element_fields(class: ClassRef) -> &'static ElementFields {
    static FIELDS: OnceCell<ElementFields> = OnceCell::new();
    let field = |name| required_field(class, name);
    FIELDS.get_or_init(|| ElementFields {
        of_class: ["declaringClass", "fileName", "moduleName", "moduleVersion"].map(field),
        method_name: field("methodName"),
        class: field("declaringClassObject"),
        loader_name: field("classLoaderName"),
        line: field("lineNumber"),
    })
}

/// The interned string that `owner` keeps in `kept`. Two threads may each make a root for it, which does no harm.
fn kept_string(
    thread: &Thread,
    kept: &KeptString,
    owner: ClassRef,
    text: impl FnOnce() -> Option<String>,
) -> Result<Option<Local>> {
    let root = kept.load(Acquire);
    if root != 0 {
        return Ok(thread.constant_at(root, Type::Ref).object());
    }
    let Some(text) = text() else { return Ok(None) };
    let string = thread.intern_text(&text)?;
    kept.store(string.root_in(owner.arena()), Release);
    Ok(Some(string))
}

/// Fills a `StackTraceElement`.
pub fn describe(thread: &Thread, element: &Local, method: MethodRef, bci: u16) -> Result<()> {
    let (class, fields) = (method.holder, element_fields(element.class()));
    let texts: [&dyn Fn() -> Option<String>; 4] = [
        &|| Some(class.to_string()),
        &|| class.definition.source_file().map(String::from),
        &|| class.module().name.as_deref().map(String::from),
        &|| class.module().details.get()?.version.as_deref().map(String::from),
    ];
    for ((&field, kept), text) in fields.of_class.iter().zip(&class.trace_strings).zip(texts) {
        element.set_ref(field, kept_string(thread, kept, class, text)?.as_ref());
    }
    let revision = if method.is_replaced() { method.revision } else { class.revision.load() };
    if revision != class.definition {
        let source_file = revision.source_file().map(String::from).map(|name| thread.intern_text(&name));
        element.set_ref(fields.of_class[1], source_file.transpose()?.as_ref());
    }
    let name = kept_string(thread, &method.original().name_string, class, || Some(method.name().into()))?;
    element.set_ref(fields.method_name, name.as_ref());
    element.set_ref(fields.class, &thread.mirror(class));
    let loader = thread.global(&class.loader.object);
    element.set_ref(fields.loader_name, loader.and_then(|loader| loader.get_ref(known().loader_name)).as_ref());
    let line =
        if method.access.is_native() { NATIVE_LINE } else { method.line_at(bci).map_or(UNKNOWN_LINE, i32::from) };
    element.set(fields.line, line);
    Ok(())
}
