//! Compile-the-world: sends every method of some modules or jars through both compilers.
//!
//! All references are resolved first, so that no code is left out as unlinked. No class is initialized for it.

use std::collections::BTreeMap;

use lanner_bytecode::{Instruction, InvokeKind, Pc};
use lanner_host::streams::print;
use lanner_policy::Level;
use parking_lot::Mutex;

use crate::base::{Meta, compiles_the_world, flags};
use crate::event::Event;
use crate::model::{Body, BodyRef, Exception, known};
use crate::object::{Local, args};
use crate::runtime::{
    CallJava, Initialize, Load, MakeArrays, MakeStrings, Throw, loader_of, resolve_class, resolve_instruction,
};
use crate::thread::{Result, Thread};
use crate::tiering::{broker, levels, methods};

const LEVELS: [Level; 3] = [Level::Simple, Level::Profiling, Level::Optimized];

/// Why each task was given up, by its id.
static BAILOUTS: Mutex<BTreeMap<u32, String>> = Mutex::new(BTreeMap::new());

/// A reader of events.
pub fn note_bailouts(event: &Event) {
    let (task, reason) = match *event {
        Event::Skipped { task, reason, .. } => (task, reason),
        Event::Dropped { task, reason } => (task, reason.name()),
        _ => return,
    };
    if compiles_the_world() {
        BAILOUTS.lock().insert(task.id, reason.into());
    }
}

fn say(line: std::fmt::Arguments) {
    print(&format!("CompileTheWorld: {line}\n"));
}

pub fn compile(thread: &Thread) -> Result<()> {
    let mut bodies = Vec::new();
    let mut loaders = Vec::new();
    for name in flags().stress.compile_the_world.iter().flat_map(|list| list.split(',')) {
        let (loader, files) = if name.ends_with(".jar") { open_jar(thread, name)? } else { open_module(thread, name)? };
        let names = files.iter().filter_map(|file| file.strip_suffix(".class"));
        let names: Vec<_> =
            names.filter(|name| !name.ends_with("module-info") && !name.starts_with("META-INF/")).collect();
        for name in &names {
            match prepare_class(thread, &loader, name) {
                Ok(more) => bodies.extend(more),
                Err(thrown) => say(format_args!("{name} does not link: {}", thread.catch(thrown).class())),
            }
        }
        say(format_args!("{name} has {} classes", names.len()));
        // It keeps its classes loaded.
        loaders.push(loader);
    }
    bodies.retain(|body| LEVELS.iter().any(|level| methods::obstacle(body, level.tier()) != Some(methods::EXCLUDED)));
    bodies.iter().for_each(|&body| resolve_all(thread, body));
    for level in LEVELS.into_iter().filter(|&level| broker().policy.uses(level.tier())) {
        let (mut bailouts, number) = (0, level as u8);
        for &body in &bodies {
            let compile = || {
                let id = levels::compile_now(thread, body, level);
                // A large module would not fit the code cache.
                levels::evict(thread, &body);
                BAILOUTS.lock().remove(&id)
            };
            if let Some(reason) = methods::obstacle(&body, level.tier()).map(String::from).or_else(compile) {
                bailouts += 1;
                say(format_args!("{}{} bails out at level {number}: {reason}", body.method, body.method.descriptor()));
            }
        }
        say(format_args!("{} methods at level {number}, {bailouts} bail-outs", bodies.len()));
    }
    Ok(())
}

/// The methods of a class that have bytecode.
fn prepare_class(thread: &Thread, loader: &Local, name: &str) -> Result<Vec<BodyRef>> {
    let class = loader_of(thread, Some(loader))?.load(thread, name)?;
    class.link(thread)?;
    Ok(class.methods().iter().filter_map(|method| Body::prepare(Meta::of(method)).ok()).collect())
}

/// What fails to resolve is compiled as it would be in a run: as an instruction that is not linked.
fn resolve_all(thread: &Thread, body: BodyRef) {
    use Instruction::*;
    use InvokeKind::{Basic, LinkToSpecial, LinkToStatic, LinkToVirtual};
    for (pc, instruction) in body.code.instructions.iter().enumerate() {
        let has_reference = match instruction {
            Invoke(invoke) => !matches!(invoke.kind, Basic | LinkToStatic | LinkToSpecial | LinkToVirtual),
            Constant(..) | GetStatic(..) | PutStatic(..) | GetField(..) | PutField(..) => true,
            New(_) | NewRefArray(_) | NewMultiArray(..) | CheckCast(_) | InstanceOf(_) => true,
            _ => false,
        };
        if has_reference {
            thread.ignore_exception(resolve_instruction(thread, &body, pc as Pc));
        }
    }
    for (index, handler) in body.code.handlers.iter().enumerate() {
        body.note_handler_entered(index);
        if handler.catch_type != 0 {
            thread.ignore_exception(resolve_class(thread, body.method.revision, handler.catch_type));
        }
    }
}

/// Calls a method without parameters that gives an object.
fn get(thread: &Thread, receiver: &Local, (holder, name, result): (&str, &str, &str)) -> Result<Local> {
    let value = thread.call_virtual(thread.boot_class(holder)?, name, &format!("(){result}"), args![receiver])?;
    thread.non_null(value.object())
}

fn texts_of(thread: &Thread, stream: &Local) -> Result<Vec<String>> {
    let items = get(thread, stream, ("java/util/stream/Stream", "toArray", "[Ljava/lang/Object;"))?;
    let text = |item| Ok(get(thread, &item, ("java/lang/Object", "toString", "Ljava/lang/String;"))?.text());
    items.elements().flatten().map(text).collect()
}

fn system_loader(thread: &Thread) -> Result<Local> {
    let loader = thread.call_static(known().class_loader, "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?;
    thread.non_null(loader.object())
}

/// Gives a loader for its classes, and the names of its files. What it needs comes from the class path.
fn open_jar(thread: &Thread, path: &str) -> Result<(Local, Vec<String>)> {
    let open =
        |class| thread.construct(thread.boot_class(class)?, "(Ljava/lang/String;)V", args![thread.new_string(path)?]);
    let zip = "java/util/zip/ZipFile";
    let files = texts_of(thread, &get(thread, &open(zip)?, (zip, "stream", "Ljava/util/stream/Stream;"))?)?;
    let uri = get(thread, &open("java/io/File")?, ("java/io/File", "toURI", "Ljava/net/URI;"))?;
    let url = get(thread, &uri, ("java/net/URI", "toURL", "Ljava/net/URL;"))?;
    let arguments = args![thread.new_array_of(url.class(), [url], Ok)?, system_loader(thread)?];
    let class = thread.boot_class("java/net/URLClassLoader")?;
    Ok((thread.construct(class, "([Ljava/net/URL;Ljava/lang/ClassLoader;)V", arguments)?, files))
}

fn open_module(thread: &Thread, name: &str) -> Result<(Local, Vec<String>)> {
    let layer =
        thread.call_static(thread.boot_class("java/lang/ModuleLayer")?, "boot", "()Ljava/lang/ModuleLayer;", &[])?;
    let query = ("java/lang/ModuleLayer", "configuration", "Ljava/lang/module/Configuration;");
    let modules = get(thread, &thread.non_null(layer.object())?, query)?;
    let (descriptor, arguments) =
        ("(Ljava/lang/String;)Ljava/util/Optional;", args![&modules, thread.new_string(name)?]);
    let found = thread.non_null(thread.call_virtual(modules.class(), "findModule", descriptor, arguments)?.object())?;
    let module = get(thread, &found, ("java/util/Optional", "get", "Ljava/lang/Object;")).map_err(|thrown| {
        thread.catch(thrown);
        thread
            .throw(Exception::IllegalArgument, format_args!("CompileTheWorld: {name} is no jar and no resolved module"))
    })?;
    let steps = [
        ("java/lang/module/ResolvedModule", "reference", "Ljava/lang/module/ModuleReference;"),
        ("java/lang/module/ModuleReference", "open", "Ljava/lang/module/ModuleReader;"),
        ("java/lang/module/ModuleReader", "list", "Ljava/util/stream/Stream;"),
    ];
    let files = steps.into_iter().try_fold(module, |receiver, step| get(thread, &receiver, step))?;
    Ok((system_loader(thread)?, texts_of(thread, &files)?))
}
