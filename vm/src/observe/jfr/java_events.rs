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
use crate::base::Global;
use crate::model::{ClassRef, FieldRef, MethodRef, event_clock_fields, known};
use crate::object::{Local, args};
use crate::runtime::{CallJava, Throw};
use crate::thread::{Result, Thread};

/// The ids below are for the JDK's list of types.
const FIRST_CLASS_ID: u64 = 1000;

/// An event, annotation or setting class that has an id. It is never unloaded.
struct Entry {
    id: u64,
    mirror: Global,
    /// The class library's state for an event class.
    handler: Global,
    is_self_registering: OnceCell<bool>,
    layout: OnceCell<Layout>,
}

struct Layout {
    ty: Type,
    /// The name and the source of each of the type's own fields.
    sources: Vec<(String, FieldRef)>,
    /// The class's own settings: each method that tests one, and the handler's field that holds it.
    settings: Vec<(MethodRef, FieldRef)>,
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
        event.set(duration, ticks() as i64 - event.get::<i64>(start));
    }
}

/// The handler, if the event's type is being recorded.
fn enabled_handler(thread: &Thread, event: &Local) -> Result<Option<Local>> {
    if !is_recording() {
        return Ok(None);
    }
    let Some(handler) = handler(thread, event.class())? else { return Ok(None) };
    let is_enabled = thread.call_exact(handler.class(), "isEnabled", "()Z", args![&handler])?.bits() != 0;
    Ok(is_enabled.then_some(handler))
}

pub fn is_enabled(thread: &Thread, event: &Local) -> Result<bool> {
    Ok(enabled_handler(thread, event)?.is_some())
}

pub fn should_commit(thread: &Thread, event: &Local) -> Result<bool> {
    let Some(handler) = enabled_handler(thread, event)? else { return Ok(false) };
    let entry = entry(thread, event.class());
    passes_settings(thread, event, &handler, layout(thread, &entry, &handler)?, event.get(clock_fields(event).1))
}

fn passes_settings(thread: &Thread, event: &Local, handler: &Local, layout: &Layout, duration: i64) -> Result<bool> {
    if thread.call_exact(handler.class(), "shouldCommit", "(J)Z", args![handler, duration])?.bits() == 0 {
        return Ok(false);
    }
    for &(test, control) in &layout.settings {
        if thread.call_selected(test, args![event, handler.get_ref(control)])?.bits() == 0 {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn commit(thread: &Thread, event: &Local) -> Result<()> {
    let Some(handler) = enabled_handler(thread, event)? else { return Ok(()) };
    let (start, duration) = clock_fields(event);
    let (start, duration) = match (event.get::<i64>(start), event.get::<i64>(duration)) {
        (0, _) => (ticks() as i64, 0),
        (start, 0) => (start, ticks() as i64 - start),
        timed => timed,
    };
    let entry = entry(thread, event.class());
    let layout = layout(thread, &entry, &handler)?;
    if thread.object().is_some_and(|object| is_excluded(&object))
        || !passes_settings(thread, event, &handler, layout, duration)?
    {
        return Ok(());
    }
    let ty = thread.non_null(handler.named_ref("platformEventType"))?;
    let has_stack_trace = thread.call_exact(ty.class(), "getStackTraceEnabled", "()Z", args![&ty])?.bits() != 0;
    let depth = recorder().stack_depth;
    let mut values: Vec<(&str, Datum)> = datum::fields![
        startTime: start, duration: duration,
        eventThread: thread.object().map(|object| datum::java_thread(thread.view(), &object)),
        stackTrace: has_stack_trace.then(|| datum::stack_trace(thread.view(), 1, depth)),
    ];
    values.extend(layout.sources.iter().map(|(name, field)| (name.as_str(), read_field(thread, event, *field))));
    recorder().write(&layout.ty, &values);
    Ok(())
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
        JavaType::Ref => match event.get_ref(field) {
            Some(text) if text.is_a(known().string) => text.text().into(),
            Some(mirror) if mirror.is_a(known().class) => mirror.mirrored_class().into(),
            Some(other) if other.is_a(known().thread) => datum::java_thread(thread.view(), &other),
            _ => Datum::Null,
        },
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
    let mut controls = (0..).map_while(|index| handler.class().declared_field(&format!("setting{index}"))).peekable();
    let with_control = |test: MethodRef| {
        let fits = |control: Local| test.descriptor() == format!("({})Z", control.class().descriptor());
        Some((test, controls.next_if(|&field| handler.get_ref(field).is_some_and(fits))?))
    };
    let settings = tests.filter_map(with_control).collect();
    Ok(entry.layout.get_or_init(|| Layout { ty: Type { id: entry.id, fields }, sources, settings }))
}
