//! The values of events, and how a recording describes methods, classes, threads and stacks.

use std::borrow::Cow;

use crate::base::own_thread_id;
use crate::model::{ClassRef, LoaderRef, MethodRef, known};
use crate::object::Local;
use crate::thread::{Activation, PhysicalFrame, Thread, ThreadView};

/// The schema says how wide a number is. A field that a record lacks is `Null`, which is also 0 and false.
pub enum Datum {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'static, str>),
    List(Vec<Datum>),
    Record(Fields),
    /// The full description of a thread, with its Java id.
    Thread(u64, Fields),
    /// These two are described only when a chunk first meets them.
    Method(MethodRef),
    Class(ClassRef),
}

pub type Fields = Vec<(&'static str, Datum)>;

/// `fields![name: value, ...]`, with the schema's names.
macro_rules! fields {
    ($($name:tt: $value:expr),* $(,)?) => {
        vec![$((stringify!($name), $crate::observe::jfr::datum::Datum::from($value))),*]
    };
}
pub(super) use fields;

macro_rules! datum_from {
    ($($($ty:ty),+ => $convert:expr;)*) => {$($(
        impl From<$ty> for Datum {
            fn from(value: $ty) -> Self {
                $convert(value)
            }
        }
    )+)*};
}

datum_from! {
    bool, u8, u16, u32, i32 => |value| Datum::Integer(i64::from(value));
    i64 => Datum::Integer;
    u64, usize => |value| Datum::Integer(value as i64);
    std::time::Duration => |time: std::time::Duration| Datum::Integer(time.as_nanos() as i64);
    &'static str, String => |text| Datum::Text(Cow::from(text));
    Fields => Datum::Record;
    MethodRef => Datum::Method;
    ClassRef => Datum::Class;
}

impl<T: Into<Datum>> From<Option<T>> for Datum {
    fn from(value: Option<T>) -> Self {
        value.map_or(Datum::Null, Into::into)
    }
}

pub fn describe_method(method: MethodRef) -> Fields {
    fields![
        type: method.holder, name: method.name().to_owned(), descriptor: method.descriptor().to_owned(),
        modifiers: method.access.0, hidden: method.hints.hidden,
    ]
}

pub fn describe_class(class: ClassRef) -> Fields {
    let module = class.module();
    let details = module.details.get();
    let is_exported = module.name.is_none() || module.exports_to(class.package(), class.loader.unnamed_module);
    let module = fields![
        name: module.name.clone(),
        version: details.and_then(|details| details.version.clone()),
        location: details.and_then(|details| details.location.clone()),
        classLoader: describe_loader(class.loader),
    ];
    let package = fields![name: class.package().to_owned(), module: module, exported: is_exported];
    fields![
        classLoader: describe_loader(class.loader), name: class.name().to_owned(),
        package: (!class.package().is_empty()).then_some(package), modifiers: class.access.0, hidden: class.is_hidden,
    ]
}

fn describe_loader(loader: LoaderRef) -> Fields {
    fields![type: loader.class, name: if loader.class.is_some() { loader.name.clone() } else { Some("bootstrap".into()) }]
}

/// The current thread, which need not be a Java thread.
pub fn native_thread() -> Datum {
    // Only the VM's other threads have a name in Rust, and a Java thread may be too near its end to ask.
    let name = Thread::current_address().is_null().then(|| std::thread::current().name().map(str::to_owned));
    fields![osName: name.flatten(), osThreadId: own_thread_id()].into()
}

/// A `java.lang.Thread`. The system's id is known only for the current one.
pub fn java_thread(thread: ThreadView, object: &Local) -> Datum {
    fn describe_group(group: Option<Local>) -> Datum {
        let describe = |it: Local| fields![parent: describe_group(it.named_ref("parent")), name: name_of(&it)];
        group.map(describe).into()
    }
    let is_virtual = object.is_virtual_thread();
    let is_current = thread.object().as_ref() == Some(object);
    let id = object.get::<i64>(known().thread_id);
    let fields = fields![
        osName: name_of(object).filter(|_| !is_virtual), osThreadId: (is_current && !is_virtual).then(own_thread_id), virtual: is_virtual,
        javaName: name_of(object), javaThreadId: id, group: describe_group(object.thread_group()),
    ];
    if is_current || is_virtual { Datum::Thread(id as u64, fields) } else { Datum::Record(fields) }
}

fn name_of(object: &Local) -> Option<String> {
    object.named_ref("name").map(|name| name.text())
}

pub fn frame(method: MethodRef, bci: u16, kind: &'static str) -> Datum {
    fields![method: method, lineNumber: method.line_at(bci).map_or(-1, i32::from), bytecodeIndex: bci, type: kind]
        .into()
}

/// The current thread's frames, those of a deoptimization in progress included, less the `skipped` innermost and
/// then those of the `filtered` classes and methods.
pub fn stack_trace(thread: ThreadView, skipped: usize, filtered: &[(String, String)], depth: usize) -> Datum {
    let compiled = |outermost_first: Vec<Activation>| {
        let kind = |(depth, frame)| (frame, if depth == 0 { "JIT compiled" } else { "Inlined" });
        outermost_first.into_iter().enumerate().rev().map(kind).collect::<Vec<_>>()
    };
    let stack = thread.frames().flat_map(|frame| match frame {
        PhysicalFrame::Interpreted(frame, body) => {
            vec![(Activation { method: body.method, pc: frame.pc.get() }, "Interpreted")]
        }
        PhysicalFrame::Native(_, method) => vec![(Activation { method, pc: 0 }, "Native")],
        PhysicalFrame::Compiled(frame) => {
            compiled(frame.site.scopes.iter().map(|scope| Activation { method: scope.method, pc: scope.pc }).collect())
        }
    });
    // An empty name stands for each method of its class.
    let is_filtered = |(Activation { method, .. }, _): &(Activation, _)| {
        filtered.iter().any(|(class, name)| class == method.holder.name() && (name.is_empty() || name == method.name()))
    };
    let mut frames = compiled(thread.unpacked_frames()).into_iter().chain(stack).skip(skipped).skip_while(is_filtered);
    let describe = |(it, kind): (Activation, &'static str)| frame(it.method, it.bci(), kind);
    let kept = Datum::List(frames.by_ref().take(depth).map(describe).collect());
    fields![frames: kept, truncated: frames.next().is_some()].into()
}
