//! Events that are Java classes: the program's own, and the class library's.
//!
//! HotSpot rewrites each such class. Here `begin`, `commit` and the rest are native methods of their superclass, so a
//! class that was loaded and compiled before a recording began needs no change.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use lanner_classfile::Type as JavaType;
use once_cell::sync::{Lazy, OnceCell};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::datum::Datum;
use super::recorder::{is_recording, recorder};
use super::schema::{Field, Type};
use super::{datum, is_excluded, ticks};
use crate::base::{Global, release};
use crate::model::{ClassRef, FieldRef, MethodRef, event_clock_fields, known};
use crate::object::{Local, Value, args};
use crate::runtime::{CallJava, Throw};
use crate::thread::{Result, Thread};

/// The ids below are for the JDK's list of types.
const FIRST_CLASS_ID: u64 = 1000;
/// The class library keeps a throttle's verdict in the top bits of an event's duration. The lower says that it has passed.
const THROTTLE_BITS: i64 = 3 << 62;
const HAS_PASSED_THROTTLE: i64 = 1 << 62;

/// An event, annotation or setting class that has an id. It is never unloaded.
struct Entry {
    id: u64,
    mirror: Global,
    /// The class library's state for an event class: its `EventHandler` or `EventConfiguration`.
    handler: Global,
    is_self_registering: OnceCell<bool>,
    layout: OnceCell<Layout>,
}

struct Layout {
    ty: Type,
    /// The name and the source of each of the type's own fields.
    sources: Vec<(String, FieldRef)>,
    /// The class's own settings: each method that tests one, and the control that it is given.
    settings: Vec<(MethodRef, Global)>,
    is_throttled: bool,
}

static ENTRIES: Lazy<Mutex<FxHashMap<ClassRef, Arc<Entry>>>> = Lazy::new(Mutex::default);

fn entry(thread: &Thread, class: ClassRef) -> Arc<Entry> {
    let mut entries = ENTRIES.lock();
    let id = FIRST_CLASS_ID + entries.len() as u64;
    let create = || {
        let (mirror, handler) = (thread.mirror(class).to_global(), Global::new());
        Arc::new(Entry { id, mirror, handler, is_self_registering: OnceCell::new(), layout: OnceCell::new() })
    };
    entries.entry(class).or_insert_with(create).clone()
}

pub fn type_id(thread: &Thread, class: ClassRef) -> u64 {
    entry(thread, class).id
}

pub fn set_handler(thread: &Thread, class: ClassRef, handler: Option<&Local>) {
    let root = &entry(thread, class).handler;
    match handler {
        Some(handler) => handler.store_in(root),
        None => root.clear(),
    }
}

/// A program's class is registered when this is first asked, unless it says `@Registered(false)`.
pub fn handler(thread: &Thread, class: ClassRef) -> Result<Option<Local>> {
    // Registration itself asks for the handler. An ending thread may come here, so the list has no destructor.
    thread_local!(static REGISTERING: RefCell<ManuallyDrop<Vec<ClassRef>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) });
    let entry = entry(thread, class);
    if !entry.handler.is_null() || class.is_boot() || REGISTERING.with_borrow(|classes| classes.contains(&class)) {
        return Ok(thread.global(&entry.handler));
    }
    if entry.is_self_registering.get().is_none() {
        _ = entry.is_self_registering.set(is_self_registering(thread, class)?);
    }
    if entry.is_self_registering.get() == Some(&true) {
        let api = thread.boot_class("jdk/jfr/FlightRecorder")?;
        REGISTERING.with_borrow_mut(|classes| classes.push(class));
        let outcome = thread.call_static(api, "register", "(Ljava/lang/Class;)V", args![thread.mirror(class)]);
        REGISTERING.with_borrow_mut(|classes| {
            classes.pop();
            classes.shrink_to_fit();
        });
        outcome?;
    }
    Ok(thread.global(&entry.handler))
}

fn is_self_registering(thread: &Thread, class: ClassRef) -> Result<bool> {
    let (registered, descriptor) =
        (thread.boot_class("jdk/jfr/Registered")?, "(Ljava/lang/Class;)Ljava/lang/annotation/Annotation;");
    match thread
        .call_exact(known().class, "getAnnotation", descriptor, args![thread.mirror(class), thread.mirror(registered)])?
        .object()
    {
        Some(annotation) => Ok(thread.call_virtual(registered, "value", "()Z", args![annotation])?.bits() != 0),
        None => Ok(true),
    }
}

/// The mirrors of the event classes that have a handler.
pub fn classes(thread: &Thread) -> Vec<Local> {
    let mut entries: Vec<_> = ENTRIES.lock().values().filter(|entry| !entry.handler.is_null()).cloned().collect();
    entries.sort_by_key(|entry| entry.id);
    entries.iter().filter_map(|entry| thread.global(&entry.mirror)).collect()
}

/// The start time and the duration.
fn clock_fields(event: &Local) -> (FieldRef, FieldRef) {
    let holder = event.class().ancestry().find(|class| !event_clock_fields(class.name(), class.superclass).is_empty());
    let [start, duration] =
        holder.as_ref().and_then(|class| class.fields().last_chunk()).expect("the receiver is an event");
    (FieldRef::of(start), FieldRef::of(duration))
}

pub fn begin(event: &Local) {
    if is_recording() {
        event.set(clock_fields(event).0, ticks() as i64);
    }
}

pub fn end(event: &Local) {
    if let Some((start, duration)) = is_recording().then(|| clock_fields(event))
        && event.get::<i64>(start) != 0
    {
        event.set(duration, (ticks() as i64 - event.get::<i64>(start)) | event.get::<i64>(duration) & THROTTLE_BITS);
    }
}

/// The handler, if events of the class are being recorded.
fn enabled_handler(thread: &Thread, class: ClassRef) -> Result<Option<Local>> {
    if !is_recording() {
        return Ok(None);
    }
    let Some(handler) = handler(thread, class)? else { return Ok(None) };
    let is_enabled = thread.call_exact(handler.class(), "isEnabled", "()Z", args![&handler])?.bits() != 0;
    Ok(is_enabled.then_some(handler))
}

pub fn is_enabled(thread: &Thread, class: ClassRef) -> Result<bool> {
    Ok(enabled_handler(thread, class)?.is_some())
}

/// For a static method of an event class, which the handler has too.
pub fn ask_handler(thread: &Thread, question: MethodRef, mut arguments: Vec<Value>) -> Result<bool> {
    let Some(handler) = enabled_handler(thread, question.holder)? else { return Ok(false) };
    let class = handler.class();
    arguments.insert(0, handler.into());
    Ok(thread.call_exact(class, question.name(), question.descriptor(), &arguments)?.bits() != 0)
}

pub fn should_commit(thread: &Thread, event: &Local) -> Result<bool> {
    let Some(handler) = enabled_handler(thread, event.class())? else { return Ok(false) };
    let (entry, (start, duration)) = (entry(thread, event.class()), clock_fields(event));
    let times = (event.get(start), event.get::<i64>(duration) & !THROTTLE_BITS);
    passes_settings(thread, event, &handler, layout(thread, &entry, &handler)?, times)
}

fn passes_settings(
    thread: &Thread,
    event: &Local,
    handler: &Local,
    layout: &Layout,
    (start, duration): (i64, i64),
) -> Result<bool> {
    if thread.call_exact(handler.class(), "shouldCommit", "(J)Z", args![handler, duration])?.bits() == 0 {
        return Ok(false);
    }
    for (test, control) in &layout.settings {
        if thread.call_selected(*test, args![event, thread.global(control)])?.bits() == 0 {
            return Ok(false);
        }
    }
    if !layout.is_throttled {
        return Ok(true);
    }
    let field = clock_fields(event).1;
    let marked = duration | event.get::<i64>(field) & THROTTLE_BITS;
    let judged = thread.call_exact(handler.class(), "throttle", "(JJ)J", args![handler, start, marked])?.bits() as i64;
    event.set(field, judged);
    Ok(judged & HAS_PASSED_THROTTLE != 0)
}

fn is_current_thread_excluded(thread: &Thread) -> bool {
    thread.current_object().is_some_and(|object| is_excluded(&object))
}

pub fn commit(thread: &Thread, event: &Local) -> Result<()> {
    let Some(handler) = enabled_handler(thread, event.class())? else { return Ok(()) };
    let (start, duration) = clock_fields(event);
    let (start, duration) = match (event.get::<i64>(start), event.get::<i64>(duration) & !THROTTLE_BITS) {
        (0, _) => (ticks() as i64, 0),
        (start, 0) => (start, ticks() as i64 - start),
        timed => timed,
    };
    let entry = entry(thread, event.class());
    let layout = layout(thread, &entry, &handler)?;
    if is_current_thread_excluded(thread) || !passes_settings(thread, event, &handler, layout, (start, duration))? {
        return Ok(());
    }
    let mut values: Vec<(&str, Datum)> = datum::fields![startTime: start, duration: duration];
    values.extend(layout.sources.iter().map(|(name, field)| (name.as_str(), read_field(thread, event, *field))));
    write(thread, &handler, layout, values)
}

/// For a static `commit`, which takes each field but the thread and the stack. Its caller has asked the settings.
pub fn commit_values(thread: &Thread, class: ClassRef, arguments: Vec<Value>) -> Result<()> {
    let handler = enabled_handler(thread, class)?.filter(|_| !is_current_thread_excluded(thread));
    let Some(handler) = handler else { return Ok(()) };
    let entry = entry(thread, class);
    let layout = layout(thread, &entry, &handler)?;
    let given = layout.ty.fields.iter().filter(|field| !matches!(&*field.name, "eventThread" | "stackTrace"));
    let datum = |field: &Field, argument| match (argument, &*field.type_name) {
        (Value::Bits(bits), "float") => Datum::Real(f32::from_bits(bits as u32).into()),
        (Value::Bits(bits), "double") => Datum::Real(f64::from_bits(bits)),
        (Value::Bits(bits), _) => bits.into(),
        (Value::Ref(object), _) => describe_object(thread, object),
    };
    let values = given.zip(arguments).map(|(field, argument)| (field.name.as_str(), datum(field, argument)));
    write(thread, &handler, layout, values.collect())
}

/// Adds the thread and its stack.
fn write(thread: &Thread, handler: &Local, layout: &Layout, mut values: Vec<(&str, Datum)>) -> Result<()> {
    let ty = thread.non_null(handler.named_ref("platformEventType"))?;
    let ask = |name, descriptor| thread.call_exact(ty.class(), name, descriptor, args![&ty]).map(|it| it.bits());
    if ask("getStackTraceEnabled", "()Z")? != 0 {
        let skipped =
            (ask("getStackTraceOffset", "()I")? as u32 as usize).saturating_sub(release().event_writer_frames);
        let filter_id = ty.class().declared_field("startFilterId").map(|field| ty.get::<i64>(field) as usize);
        let filter = filter_id.and_then(|id| recorder().stack_filters.get(id).cloned()).unwrap_or_default();
        let depth = recorder().stack_depth;
        values.push(("stackTrace", datum::stack_trace(thread.view(), skipped, &filter, depth)));
    }
    values.push(("eventThread", describe_object(thread, thread.current_object())));
    recorder().write(&layout.ty, &values);
    Ok(())
}

fn describe_object(thread: &Thread, object: Option<Local>) -> Datum {
    match object {
        Some(text) if text.is_a(known().string) => text.text().into(),
        Some(mirror) if mirror.is_a(known().class) => mirror.mirrored_class().into(),
        Some(other) if other.is_a(known().thread) => datum::java_thread(thread.view(), &other),
        _ => Datum::Null,
    }
}

fn read_field(thread: &Thread, event: &Local, field: FieldRef) -> Datum {
    match field.ty {
        JavaType::Boolean => event.get::<bool>(field).into(),
        JavaType::Byte => i64::from(event.get::<u8>(field)).into(),
        JavaType::Char => event.get::<u16>(field).into(),
        JavaType::Short => i64::from(event.get::<i16>(field)).into(),
        JavaType::Int => event.get::<i32>(field).into(),
        JavaType::Long => event.get::<i64>(field).into(),
        JavaType::Float => Datum::Real(event.get::<f32>(field).into()),
        JavaType::Double => Datum::Real(event.get(field)),
        JavaType::Ref => describe_object(thread, event.get_ref(field)),
    }
}

/// A handler has an array of them, or a field for each.
fn setting_controls(handler: &Local) -> Vec<Local> {
    let class = handler.class();
    match class.declared_field("settings") {
        Some(field) => handler.get_ref(field).iter().flat_map(Local::elements).flatten().collect(),
        None => (0..).map_while(|index| handler.get_ref(class.declared_field(&format!("setting{index}"))?)).collect(),
    }
}

fn layout<'e>(thread: &Thread, entry: &'e Entry, handler: &Local) -> Result<&'e Layout> {
    if let Some(layout) = entry.layout.get() {
        return Ok(layout);
    }
    let class = thread.non_null(thread.global(&entry.mirror))?.mirrored_class();
    let call = |object: &Local, name, result| {
        let descriptor = format!("(){result}");
        thread.non_null(thread.call_exact(object.class(), name, &descriptor, args![object])?.object())
    };
    let ty = thread.non_null(handler.named_ref("platformEventType"))?;
    let (mut fields, mut sources) = (Vec::new(), Vec::new());
    for descriptor in call(&call(&ty, "getFields", "Ljava/util/List;")?, "toArray", "[Ljava/lang/Object;")?.elements() {
        let text =
            |getter| call(&thread.non_null(descriptor.clone())?, getter, "Ljava/lang/String;").map(|it| it.text());
        let (name, java_name) = (text("getName")?, text("getJavaFieldName")?);
        fields.push(Field::new(&name, &text("getTypeName")?));
        let source = class.ancestry().find_map(|it| it.declared_field(&java_name).filter(|it| !it.access.is_static()));
        sources.extend(source.map(|source| (name, source)));
    }
    // The class library numbers a handler's settings in this order.
    let tests = class.ancestry().flat_map(|holder| holder.declared_methods()).filter(|method| {
        (method.holder == class || !method.access.is_private())
            && !method.access.is_static()
            && method.attributes().annotations(&method.holder.file().pool).any(|it| it == "Ljdk/jfr/SettingDefinition;")
    });
    let mut controls = setting_controls(handler).into_iter().peekable();
    let with_control = |test: MethodRef| {
        let fits = |control: &Local| test.descriptor() == format!("({})Z", control.class().descriptor());
        Some((test, controls.next_if(fits)?.to_global()))
    };
    let settings = tests.filter_map(with_control).collect();
    let is_throttled = ty.class().declared_field("hasThrottle").is_some_and(|field| ty.get(field));
    Ok(entry.layout.get_or_init(|| Layout { ty: Type { id: entry.id, fields }, sources, settings, is_throttled }))
}
