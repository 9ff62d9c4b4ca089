//! Wires the layers together, starts the class library, runs `main`, and shuts down.

mod compile_the_world;
mod main_method;
mod questions;
mod stress_timer;

use lanner_classfile::Type;
use lanner_flags::Flags;
use lanner_host::{error_line, os_text};

use crate::base::{
    Jdk, Launch, PAGE, compiles_the_world, flags, halt, is_output_stable, launch, open_jit_cache, release,
    reserve_metadata, set_flags, set_program, signals,
};
use crate::code::reserve_code_cache;
use crate::event::{Event, Reader};
use crate::execute::{generate_stubs, invoke_with_values, on_signal};
use crate::heap::{collect_from_here_on, reserve_heap, size_heap};
use crate::model::known;
use crate::object::{Local, Value, args};
use crate::observe::{
    LogOptions, attach, crash, exit, heap_dump, jfr, open_logs, record_in_flight, remember_for_crash,
    report_on_compilers, sampler,
};
use crate::runtime::{
    CallJava, Initialize, MakeArrays, MakeStrings, Throw, agents, backtrace, class_snapshot, drop_cold_programs,
    exceptions, lifecycle, load_core_classes, off_the_record, unload_classes,
};
use crate::thread::{Result, Thread, Upcalls, spawn_hidden};
use crate::tiering::{Compilers, assumptions, note_pauses, saved, start_broker, unload_code};
use crate::{event, natives};

/// Runs a program, and exits the process with its status. Returns only if the VM cannot start, with the reason.
pub fn run(mut flags: Flags, jdk: Jdk, launch: Launch, logs: LogOptions, compilers: Compilers) -> String {
    let start = || {
        size_heap(&mut flags);
        set_flags(flags)?;
        set_program(launch, jdk);
        reserve_metadata().map_err(|error| format!("Could not reserve space for class metadata: {error}"))?;
        reserve_heap()?;
        reserve_code_cache().map_err(|error| format!("Could not reserve the code cache: {error}"))?;
        natives::install_kernels();
        generate_stubs();
        upcalls().install();
        start_broker(compilers);
        crash::prepare();
        natives::prepare_signals();
        signals::take_over(on_signal);
        event::set_readers(readers(logs)?);
        open_jit_cache()?;
        class_snapshot::open();
        saved::open()?;
        natives::prepare_process()?;
        agents::prepare()?;
        spawn_hidden("main", main_thread).map_err(|error| format!("Could not start the main thread: {error}"))
    };
    match start() {
        Ok(()) => loop {
            std::thread::park();
        },
        Err(reason) => reason,
    }
}

fn upcalls() -> Upcalls {
    Upcalls {
        invoke: invoke_with_values,
        settle_overdraft: assumptions::settle_overdraft,
        after_collection: |world, has_marked| {
            if has_marked {
                unload_code(world);
                unload_classes(world);
            }
            drop_cold_programs(world);
        },
        before_full_collection: heap_dump::before_full_collection,
        after_full_collection: heap_dump::after_full_collection,
        out_of_memory: crash::report_out_of_memory,
        class_added: assumptions::class_added,
        class_initialized: assumptions::class_initialized,
        verify_by_inference: natives::verify_with_library,
        jni_functions: natives::function_table,
    }
}

fn readers(logs: LogOptions) -> std::result::Result<Vec<Box<dyn Reader>>, String> {
    let mut readers: Vec<Box<dyn Reader>> = vec![Box::new(sampler::keep_samples_current), Box::new(note_pauses)];
    readers.extend(open_logs(logs)?);
    let others: [fn(&Event); 5] = [
        remember_for_crash,
        compile_the_world::note_bailouts,
        report_on_compilers,
        record_in_flight,
        natives::note_collection,
    ];
    readers.extend(others.map(|reader| Box::new(reader) as Box<dyn Reader>));
    Ok(readers)
}

fn main_thread(thread: &Thread) {
    questions::show_flags();
    if let Err(thrown) = off_the_record(|| initialize_library(thread)) {
        error_line!("Error occurred during initialization of VM\n{}", describe(&thread.catch(thrown)));
        halt(1);
    }
    if !off_the_record(|| agents::start_those_of_the_launch(thread)) {
        exit(1);
    }
    if !off_the_record(|| start_recordings(thread)) {
        error_line!("Error occurred during initialization of VM\nFailure when starting JFR");
        exit(1);
    }
    off_the_record(|| attach::management_agent::start_if_configured(thread));
    stress_timer::start();
    let outcome = run_main(thread);
    let status = outcome.is_err().into();
    lifecycle::end(thread, outcome);
    // Shutdown hooks start threads, which need a live parent. They run even if a security manager objects to it.
    let joined = lifecycle::join_group(thread, &lifecycle::main_group(thread), Some("DestroyJavaVM"), false);
    thread.ignore_exception(joined);
    lifecycle::wait_for_user_threads(thread);
    _ = thread.boot_class("java/lang/Shutdown").and_then(|class| thread.call_static(class, "shutdown", "()V", &[]));
    natives::before_halt(thread);
    exit(status)
}

/// Says whether all of them began.
fn start_recordings(thread: &Thread) -> bool {
    if let Err(thrown) = jfr::configure(thread) {
        error_line!("FlightRecorderOptions: {}", headline(&thread.catch(thrown)));
        return false;
    }
    flags().runtime.recordings.iter().all(|options| attach::start_recording(thread, &os_text::decode(options)))
}

fn headline(exception: &Local) -> String {
    let message = exception.get_ref(known().throwable_message).map(|message| format!(": {}", message.text()));
    exception.class().to_string() + &message.unwrap_or_default()
}

/// Without running Java code, which may not work yet.
fn describe(exception: &Local) -> String {
    let methods = backtrace::frames_of(exception).into_iter().map(|frame| frame.method);
    let frames = methods.map(|method| format!("\n\tat {}.{}", method.holder, method.name()));
    let cause = exception
        .get_ref(known().throwable_cause)
        .filter(|cause| cause != exception)
        .map(|cause| format!("\nCaused by: {}", describe(&cause)));
    [headline(exception)].into_iter().chain(frames).chain(cause).collect()
}

fn initialize_library(thread: &Thread) -> Result<()> {
    let initialized = |name| thread.boot_class(name).and_then(|class| class.initialize(thread).map(|()| class));
    load_core_classes(thread)?;
    [known().string, known().system, known().class].iter().try_for_each(|class| class.initialize(thread))?;
    lifecycle::make_first_groups(thread)?;
    lifecycle::become_thread(thread, &lifecycle::main_group(thread), Some("main"), false)?;
    known().module.initialize(thread)?;

    // Its initializer zeroes these, so they are written afterwards.
    let constants = initialized("jdk/internal/misc/UnsafeConstants")?;
    for (name, value) in [("ADDRESS_SIZE0", 8), ("PAGE_SIZE", PAGE as u64), ("UNALIGNED_ACCESS", 1)] {
        let field = constants.declared_field(name).filter(|field| field.ty != Type::Ref && field.access.is_static());
        if let Some(field) = field {
            thread.set_static(field, &Value::Bits(value));
        }
    }
    exceptions::prepare(thread)?;
    [known().reflect_method, known().finalizer].iter().try_for_each(|class| class.initialize(thread))?;

    thread.call_static(known().system, "initPhase1", "()V", &[])?;
    for name in ["NullPointer", "ClassCast", "ArrayStore", "Arithmetic", "IllegalMonitorState", "IllegalArgument"] {
        thread.boot_class(&format!("java/lang/{name}Exception"))?.initialize(thread)?;
    }
    release().initialized_early.iter().try_for_each(|name| initialized(name).map(drop))?;
    if thread.call_static(known().system, "initPhase2", "(ZZ)I", args![false, false])?.bits() as i32 != 0 {
        halt(1);
    }
    thread.call_static(known().system, "initPhase3", "()V", &[])?;
    class_snapshot::note_started();
    attach::announce(thread)?;
    natives::start_signal_dispatcher(thread)
}

fn run_main(thread: &Thread) -> Result<()> {
    let launch = launch();
    questions::show_settings_and_version(thread)?;
    if let Some(question) = &launch.question {
        return questions::answer(thread, question);
    }
    if compiles_the_world() {
        compile_the_world::compile(thread)?;
    }
    let Some((mode, name)) = launch.main.as_ref().map(|main| main.target()) else { return Ok(()) };
    let helper = thread.boot_class(questions::LAUNCHER_HELPER)?;
    let descriptor = "(ZILjava/lang/String;)Ljava/lang/Class;";
    let name = thread.new_string(name)?;
    let class = off_the_record(|| thread.call_static(helper, "checkAndLoadMain", descriptor, args![true, mode, name]))?;
    if launch.is_dry_run {
        return Ok(());
    }
    if is_output_stable() {
        thread.restart_hashes();
    }
    let arguments = thread.new_string_array(&launch.arguments)?;
    collect_from_here_on(thread);
    main_method::call(thread, helper, thread.non_null(class.object())?.mirrored_class(), arguments)
}
