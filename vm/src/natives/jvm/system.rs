//! `System` and `Runtime`: properties, clocks, memory and the end of the process.

use lanner_host::{limits, streams};

use crate::base::{flags, is_output_stable, launch, nano_time, wall_milliseconds, wall_time};
use crate::heap;
use crate::heap::{Cause, heap};
use crate::natives::convert::from_c;
use crate::object::{Local, args};
use crate::observe::{exit, native_memory, system_properties, system_property};
use crate::runtime::{CallJava, MakeArrays, MakeStrings};
use crate::thread::Thread;

/// Within the container's quota.
pub fn processor_count() -> i32 {
    limits::processors() as i32
}

/// `base` is a second since the epoch. -1 if that is too far away.
pub fn nanoseconds_since(base: i64) -> i64 {
    let (now, nanoseconds) = wall_time();
    let seconds = now.saturating_sub(base);
    if seconds.unsigned_abs() >> 32 == 0 { seconds * 1_000_000_000 + nanoseconds } else { -1 }
}

jvm_functions! {
    fn JVM_GetProperties(thread) -> Local {
        thread.new_string_array(system_properties().into_iter().flat_map(<[String; 2]>::from))
    }

    /// What a tool that attaches reads first.
    fn JVM_InitAgentProperties(thread, table: Local) -> Local {
        let arguments = launch().options.join(" ");
        for (key, value) in [("sun.java.command", &*system_property("sun.java.command")), ("sun.jvm.args", &arguments), ("sun.jvm.flags", "")] {
            let descriptor = "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
            thread.call_exact(table.class(), "put", descriptor, args![&table, thread.new_string(key)?, thread.new_string(value)?])?;
        }
        Ok(table)
    }

    fn JVM_GetVmArguments(thread) -> Local {
        thread.new_string_array(&launch().options)
    }

    fn JVM_GetTemporaryDirectory(thread) -> Local {
        thread.new_string("/tmp")
    }

    fn JVM_CurrentTimeMillis(_) -> i64 {
        Ok(wall_milliseconds())
    }

    fn JVM_NanoTime(_) -> i64 {
        Ok(nano_time())
    }

    fn JVM_GetNanoTimeAdjustment(_, _: usize, base: i64) -> i64 {
        Ok(nanoseconds_since(base))
    }
}

fn collect_on_request(thread: &Thread) {
    from_c(thread, || {
        match &flags().heap {
            flags if flags.disable_explicit_gc => {}
            flags if flags.explicit_gc_invokes_concurrent => heap::mark_concurrently(thread),
            _ => _ = heap::collect(thread, Cause::Requested),
        }
        Ok(())
    });
}

/// The last that needs a running thread. Logs are written as they happen.
pub fn before_halt(thread: &Thread) {
    if flags().runtime.print_nmt_statistics {
        streams::print(&native_memory::Report::SUMMARY.text(thread));
    }
}

fn prepare_to_halt(thread: &Thread) {
    from_c(thread, || {
        before_halt(thread);
        Ok(())
    });
}

exported! {
    fn JVM_GC() -> () { Thread::in_native_code(collect_on_request); }
    fn JVM_MaxMemory() -> usize { heap().max_size }
    fn JVM_TotalMemory() -> usize { heap().capacity() }
    fn JVM_FreeMemory() -> usize { heap().capacity().saturating_sub(heap().used()) }
    fn JVM_MaxObjectInspectionAge() -> i64 { heap().time_since_marking().as_millis() as i64 }
    fn JVM_ActiveProcessorCount() -> i32 { processor_count() }
    fn JVM_IsUseContainerSupport() -> bool { flags().sizing.use_container_support }
    fn JVM_IsContainerized() -> bool { limits::is_confined() }
    fn JVM_IsStaticallyLinked() -> bool { false }
    fn JVM_IsPreviewEnabled() -> bool { launch().enables_preview }
    fn JVM_IsContinuationsSupported() -> bool { flags().runtime.vm_continuations }
    fn JVM_IsForeignLinkerSupported() -> bool { true }
    fn JVM_IsFinalizationEnabled() -> bool { flags().runtime.finalization }
    /// Only HotSpot's statistics on finalizers count these.
    fn JVM_ReportFinalizationComplete() -> () {}
    fn JVM_SupportsCX8() -> bool { true }
    /// Shutdown hooks come after it, so `JVM_Halt` does its work.
    fn JVM_BeforeHalt() -> () {}

    // The class library has nothing of its own in a snapshot.
    fn JVM_IsSharingEnabled() -> bool { false }
    fn JVM_IsCDSDumpingEnabled() -> bool { false }
    fn JVM_GetCDSConfigStatus() -> i32 { 0 }
    fn JVM_NeedsClassInitBarrierForCDS() -> bool { false }
    fn JVM_IsDumpingClassList() -> bool { false }
    // It decides the order of `Set.of` and `Map.of`. With 0, the clock does.
    fn JVM_GetRandomSeedForDumping() -> i64 { is_output_stable().into() }
    fn JVM_InitializeFromArchive() -> () {}
    fn JVM_Halt(status: i32) -> () {
        Thread::in_native_code(prepare_to_halt);
        exit(status)
    }
}
