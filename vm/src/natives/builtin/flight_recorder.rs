//! The natives of `jdk.jfr.internal.JVM`, and the methods of `jdk.jfr.Event` that the VM replaces.

use std::path::PathBuf;
use std::time::Duration;

use lanner_host::limits;
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::model::{ClassRef, Exception, known};
use crate::natives::convert::{AnyReceiver, Call};
use crate::object::{Local, args};
use crate::observe::{Recorder, Settings, java_events, jfr, recorder, sampler};
use crate::runtime::{CallJava, MakeArrays, MakeStrings, Throw};
use crate::thread::Result;

/// The class library's numbers for the levels of its log.
const WARNING: i32 = 4;
const ERROR: i32 = 5;

fn change(operation: impl FnOnce(&mut Recorder)) -> Result<()> {
    operation(&mut recorder());
    Ok(())
}

fn configure(type_id: i64, operation: impl FnOnce(&mut Settings)) -> Result<()> {
    operation(recorder().settings.entry(type_id as u64).or_default());
    jfr::follow_settings();
    Ok(())
}

/// For a change after which the waiting samples would go to another chunk, or to none.
fn change_after_samples(operation: impl FnOnce(&mut Recorder)) -> Result<()> {
    sampler::flush();
    operation(&mut recorder());
    jfr::follow_settings();
    Ok(())
}

fn of_host(size: fn(&System) -> u64) -> i64 {
    let host = System::new_with_specifics(RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()));
    host.map_or(0, |host| size(&host) as i64)
}

builtins! { recorder_methods {
    fn isAvailable | isProduct | createJFR | destroyJFR(_) -> bool { Ok(true) }
    fn getPid(thread) -> Local { thread.new_string(&std::process::id().to_string()) }
    fn counterTime(_) -> i64 { Ok(jfr::ticks() as i64) }
    fn nanosNow(_) -> i64 { Ok(jfr::epoch_nanos() as i64) }
    fn isContainerized(_) -> bool { Ok(limits::is_confined()) }
    fn hostTotalMemory(_) -> i64 { Ok(of_host(System::total_memory)) }
    fn hostTotalSwapMemory(_) -> i64 { Ok(of_host(System::total_swap)) }
    fn getTicksFrequency(_) -> i64 { Ok(1_000_000_000) }
    fn getTimeConversionFactor(_) -> f64 { Ok(1.0) }

    /// There is one buffer, no class is rewritten, no old object is sampled, and no dump follows a crash.
    fn registerNatives | setGlobalBufferCount | setGlobalBufferSize | setThreadBufferSize | setForceInstrumentation
        | retransformClasses | setSampleThreads | emitOldObjectSamples
        | setRepositoryLocation | setDumpPath(_) -> () { Ok(()) }
    fn getDumpPath(thread) -> Local { thread.new_string("") }
    /// These are for events that are not recorded.
    fn emitDataLoss | setMiscellaneous | setCPURate | setCPUPeriod(_) -> () { Ok(()) }
    fn setMethodTraceFilters | drainStaleMethodTracerIds(_) -> Option<Local> { Ok(None) }
    /// The methods of every event class work from the start.
    fn isInstrumented(_) -> bool { Ok(true) }
    fn getAllowedToDoEventRetransforms | setCutoff(_) -> bool { Ok(false) }

    fn beginRecording(thread) -> () { thread.blocking(|| change_after_samples(Recorder::begin)) }
    fn endRecording(thread) -> () { thread.blocking(|| change_after_samples(Recorder::end)) }
    fn flush(thread) -> () { thread.blocking(|| change(Recorder::flush)) }
    fn isRecording(_) -> bool { Ok(jfr::is_recording()) }
    fn markChunkFinal(_) -> () { change(Recorder::mark_last_chunk) }
    fn shouldRotateDisk(_) -> bool { Ok(recorder().is_chunk_full()) }
    fn getChunkStartNanos(_) -> i64 { Ok(recorder().chunk_start_nanos() as i64) }
    fn storeMetadataDescriptor(_, _: AnyReceiver, bytes: Local) -> () { change(|it| it.set_metadata(bytes.to_vec())) }

    fn setOutput(thread, _: AnyReceiver, path: Option<Local>) -> () {
        let path = path.map(|path| PathBuf::from(path.text()));
        thread.blocking(|| change_after_samples(|it| it.set_output(path)))
    }

    fn setFileNotification(_, _: AnyReceiver, size: i64) -> () { change(|it| it.chunk_limit = size as u64) }
    fn setMemorySize(_, _: AnyReceiver, size: i64) -> () { change(|it| it.memory_limit = size as usize) }
    fn setStackDepth(_, _: AnyReceiver, depth: i32) -> () { change(|it| it.stack_depth = depth as usize) }
    fn setEnabled(_, _: AnyReceiver, id: i64, is_on: bool) -> () { configure(id, |it| it.is_enabled = is_on) }
    fn setStackTraceEnabled(_, _: AnyReceiver, id: i64, is_on: bool) -> () { configure(id, |it| it.has_stack_trace = is_on) }
    fn setThreshold(_, _: AnyReceiver, id: i64, ticks: i64) -> bool { configure(id, |it| it.threshold = ticks as u64).map(|()| true) }

    /// It stands for `setEnabled` too. Early updates of the JDK have the second name.
    fn setMethodSamplingPeriod | setMethodSamplingInterval(_, _: AnyReceiver, id: i64, millis: i64) -> () {
        configure(id, |it| (it.is_enabled, it.period) = (millis > 0, u64::try_from(millis).ok().map(Duration::from_millis)))
    }

    /// A negative count turns the throttle off.
    fn setThrottle(_, _: AnyReceiver, id: i64, count: i64, millis: i64) -> bool {
        let rate = u64::try_from(count).ok().map(|count| count.saturating_mul(1000).div_ceil(millis.max(1) as u64));
        configure(id, |it| it.most_per_second = rate).map(|()| true)
    }

    fn emitEvent(_, _: AnyReceiver, id: i64) -> bool { Ok(jfr::write_periodic(id as u64)) }

    fn exclude(_, _: AnyReceiver, object: Local) -> () { change(|it| _ = it.excluded_threads.insert(object.get(known().thread_id))) }
    fn include(_, _: AnyReceiver, object: Local) -> () { change(|it| _ = it.excluded_threads.remove(&object.get(known().thread_id))) }
    /// Of a thread, or of an event class.
    fn isExcluded(_, _: AnyReceiver, object: Local) -> bool { Ok(object.is_a(known().thread) && jfr::is_excluded(&object)) }

    fn registerStackFilter(_, classes: Local, methods: Local) -> i64 {
        let texts = |array: &Local| array.elements().map(|it| it.map(|it| it.text()).unwrap_or_default()).collect::<Vec<_>>();
        let filter = texts(&classes).into_iter().zip(texts(&methods)).collect();
        let filters = &mut recorder().stack_filters;
        filters.push(filter);
        Ok(filters.len() as i64 - 1)
    }

    /// Of a class, or of a name.
    fn getTypeId(thread, _: AnyReceiver, key: Local) -> i64 {
        let id = if key.is_a(known().class) { Some(java_events::type_id(thread, key.mirrored_class())) } else { jfr::type_id(&key.text()) };
        Ok(id.map_or(-1, |id| id as i64))
    }

    fn getHandler | getConfiguration(thread, _: AnyReceiver, class: ClassRef) -> Option<Local> { java_events::handler(thread, class) }

    fn setHandler | setConfiguration(thread, _: AnyReceiver, class: ClassRef, handler: Option<Local>) -> bool {
        java_events::set_handler(thread, class, handler.as_ref());
        Ok(true)
    }

    fn getAllEventClasses(thread) -> Local {
        let classes = thread.new_array_of(known().class, java_events::classes(thread), Ok)?;
        let descriptor = "([Ljava/lang/Object;)Ljava/util/List;";
        thread.non_null(thread.call_static(thread.boot_class("java/util/Arrays")?, "asList", descriptor, args![classes])?.object())
    }

    /// A class that the recorder knows is never unloaded.
    fn getUnloadedEventClassCount(_) -> i64 { Ok(0) }
    fn unregisterStackFilter(_) -> () { Ok(()) }

    fn subscribeLogLevel(thread, tag: Local) -> () {
        tag.set(thread.non_null(tag.class().declared_field("tagSetLevel"))?, WARNING);
        Ok(())
    }

    fn log(_, _: i32, level: i32, message: Local) -> () {
        jfr::log(if level >= ERROR { "error" } else { "warning" }, "jfr", &message.text());
        Ok(())
    }

    fn uncaughtException(thread, _: AnyReceiver, _: Local, exception: Local) -> () {
        thread.call_virtual(known().throwable, "printStackTrace", "()V", args![exception]).map(drop)
    }

    /// The class library has no file for the next chunk. The program goes on.
    fn abort(thread, _: AnyReceiver, message: Local) -> () { Err(thread.throw(Exception::Internal, message.text())) }
}}

builtins! { event {
    fn begin(_, this: Local) -> () {
        java_events::begin(&this);
        Ok(())
    }
    fn end(_, this: Local) -> () {
        java_events::end(&this);
        Ok(())
    }
    fn commit(thread, this: Local) -> () { java_events::commit(thread, &this) }
    fn isEnabled(thread, this: Local) -> bool { java_events::is_enabled(thread, this.class()) }
    fn shouldCommit(thread, this: Local) -> bool { java_events::should_commit(thread, &this) }
}}

// The library's own events have static methods too, which need no event object.
builtins! { event_class {
    fn timestamp(_) -> i64 { Ok(jfr::ticks() as i64) }
    fn enabled(thread, call: Call) -> bool { java_events::is_enabled(thread, call.method.holder) }
    fn shouldCommit | shouldThrottleCommit(thread, call: Call) -> bool { java_events::ask_handler(thread, call.method, call.arguments) }
    fn commit(thread, call: Call) -> () { java_events::commit_values(thread, call.method.holder, call.arguments) }
}}
