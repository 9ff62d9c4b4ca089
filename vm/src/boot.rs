//! Starts the VM and the class library, runs `main`, and shuts down.

use std::time::Instant;

use lanner_classfile::Type;
use lanner_flags::Flags;
use lanner_host::error_line;

use crate::heap::{self, Heap, Local};
use crate::java::exceptions;
use crate::java::known::{self, known};
use crate::jit::broker::Broker;
use crate::jit::cache::CodeCache;
use crate::jit::stable::{self, off_the_record};
use crate::jit::{Compilers, saved, stubs};
use crate::memory::{METADATA, Mapping, PAGE};
use crate::stress::{timer, world};
use crate::thread::{Thread, lifecycle};
use crate::{Jdk, Launch, Result, Stream, VM, Vm, args, attach, events, halt, natives, vm};

/// Runs a program, and exits the process with its status. Returns only if the VM cannot start, with the reason.
pub fn run(flags: Flags, jdk: Jdk, launch: Launch, compilers: Compilers) -> String {
    let start = || {
        let start = Instant::now();
        Mapping::forever_at(METADATA)
            .map_err(|error| format!("Could not reserve space for class metadata: {error}"))?;
        let heap = Heap::reserve(&flags)?;
        let code_cache = CodeCache::reserve(&flags.code_cache)
            .map_err(|error| format!("Could not reserve the code cache: {error}"))?;
        let broker = Broker::new(&flags, compilers);
        VM.set(Vm { start, flags, launch, jdk, heap, code_cache, broker }).map_err(|_| "A VM is already running")?;
        crate::crash::prepare();
        natives::prepare_signals();
        crate::signals::prepare();
        stubs::generate();
        events::start()?;
        saved::open()?;
        natives::prepare_process()?;
        lifecycle::spawn_main(main_thread).map_err(|error| format!("Could not start the main thread: {error}"))
    };
    match start() {
        Ok(()) => loop {
            std::thread::park();
        },
        Err(reason) => reason,
    }
}

fn main_thread(thread: &Thread) {
    vm().flags.tiering.compile_commands.echo().iter().for_each(|line| events::print(&format!("{line}\n")));
    if vm().flags.options.print_final {
        events::print(&vm().flags.listing());
    }
    if let Err(thrown) = off_the_record(|| initialize_library(thread)) {
        error_line!("Error occurred during initialization of VM\n{}", describe(&thread.catch(thrown)));
        halt(1);
    }
    if !off_the_record(|| vm().launch.recordings.iter().all(|options| attach::start_recording(thread, options))) {
        error_line!("Error occurred during initialization of VM\nFailure when starting JFR");
        crate::exit(1);
    }
    timer::start();
    let outcome = run_main(thread);
    let status = outcome.is_err().into();
    lifecycle::end(thread, outcome);
    // Shutdown hooks start threads, which need a live parent. They run even if a security manager objects to it.
    let joined = lifecycle::join_group(thread, &lifecycle::main_group(), Some("DestroyJavaVM"), false);
    _ = joined.map_err(|thrown| thread.catch(thrown));
    lifecycle::wait_for_user_threads(thread);
    _ = thread.boot_class("java/lang/Shutdown").and_then(|class| thread.call_static(class, "shutdown", "()V", &[]));
    crate::exit(status)
}

/// Without running Java code, which may not work yet.
fn describe(exception: &Local) -> String {
    let message = exception.get_ref(known().throwable_message).map(|message| format!(": {}", message.text()));
    let frames =
        crate::java::backtrace::frames_of(exception).into_iter().map(|frame| format!("\n\tat {}", frame.method));
    let cause = exception
        .get_ref(known().throwable_cause)
        .filter(|cause| cause != exception)
        .map(|cause| format!("\nCaused by: {}", describe(&cause)));
    [exception.class().to_string()].into_iter().chain(message).chain(frames).chain(cause).collect()
}

fn initialize_library(thread: &Thread) -> Result<()> {
    let initialized = |name| thread.boot_class(name).and_then(|class| class.initialize(thread).map(|()| class));
    known::load(thread)?;
    [known().string, known().system, known().class].iter().try_for_each(|class| class.initialize(thread))?;
    let group_class = initialized("java/lang/ThreadGroup")?;
    let system_group = thread.construct(group_class, "()V", &[])?;
    let descriptor = "(Ljava/lang/Void;Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
    let main_group =
        thread.construct(group_class, descriptor, args![None::<Local>, &system_group, thread.new_string("main")?])?;
    lifecycle::SYSTEM_GROUP.get_or_init(|| heap::Global::new(Some(&system_group)));
    lifecycle::become_thread(thread, &main_group, Some("main"), false)?;
    known().module.initialize(thread)?;

    // Its initializer zeroes these, so they are written afterwards.
    let constants = initialized("jdk/internal/misc/UnsafeConstants")?;
    for (name, value) in [("ADDRESS_SIZE0", 8), ("PAGE_SIZE", PAGE as u64), ("UNALIGNED_ACCESS", 1)] {
        let field = constants.declared_field(name).filter(|field| field.ty != Type::Ref && field.access.is_static());
        // SAFETY: that is the address of a primitive static field.
        field.inspect(|field| unsafe { heap::store(field.offset as usize, field.ty, value) });
    }
    exceptions::prepare(thread)?;
    [known().reflect_method, known().finalizer].iter().try_for_each(|class| class.initialize(thread))?;

    thread.call_static(known().system, "initPhase1", "()V", &[])?;
    for name in ["NullPointer", "ClassCast", "ArrayStore", "Arithmetic", "IllegalMonitorState", "IllegalArgument"] {
        thread.boot_class(&format!("java/lang/{name}Exception"))?.initialize(thread)?;
    }
    if thread.call_static(known().system, "initPhase2", "(ZZ)I", args![false, false])?.bits() as i32 != 0 {
        halt(1);
    }
    thread.call_static(known().system, "initPhase3", "()V", &[])?;
    attach::announce(thread)?;
    natives::start_signal_dispatcher(thread)
}

fn run_main(thread: &Thread) -> Result<()> {
    let launch = &vm().launch;
    if let Some(stream) = launch.version {
        thread.call_static(
            thread.boot_class("java/lang/VersionProps")?,
            "print",
            "(Z)V",
            args![stream == Stream::Error],
        )?;
    }
    if world::is_wanted() {
        world::compile(thread)?;
    }
    let Some((mode, name)) = launch.main.as_ref().map(|main| main.target()) else { return Ok(()) };
    let helper = thread.boot_class("sun/launcher/LauncherHelper")?;
    let descriptor = "(ZILjava/lang/String;)Ljava/lang/Class;";
    let name = thread.new_string(name)?;
    let class = off_the_record(|| thread.call_static(helper, "checkAndLoadMain", descriptor, args![true, mode, name]))?;
    if stable::is_on() {
        thread.restart_hashes();
    }
    let arguments = thread.new_string_array(&launch.arguments)?;
    crate::stress::before_main(thread);
    thread
        .call_static(
            thread.non_null(class.object())?.mirrored_class(),
            "main",
            "([Ljava/lang/String;)V",
            args![arguments],
        )
        .map(drop)
}
