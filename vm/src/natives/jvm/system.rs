//! `System` and `Runtime`: properties, clocks, memory and the end of the process.

use std::time::{Duration, SystemTime};

use lanner_host::{limits, os_text};

use crate::heap::{self, Cause, Local};
use crate::natives::convert::{AnyResult, from_c};
use crate::thread::Thread;
use crate::{args, vm};

const VM_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Within the container's quota.
pub fn processor_count() -> i32 {
    limits::processors() as i32
}

pub fn nano_time() -> i64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

pub fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// To the hard limit, as HotSpot does.
pub fn raise_file_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointers are to an `rlimit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit });
        }
    }
}

/// One that the VM sets, as it was at the start.
pub fn property(key: &str) -> String {
    properties().into_iter().rfind(|property| property.0 == key).map(|property| property.1).unwrap_or_default()
}

/// A later one overrides an earlier.
pub fn properties() -> Vec<(String, String)> {
    let (jdk, launch) = (&vm().jdk, &vm().launch);
    let main = launch.main.iter().map(|main| main.target().1.to_owned());
    let search_path = os_text::variable("LD_LIBRARY_PATH").map(|path| os_text::decode(&path) + ":").unwrap_or_default();
    let mode = match vm().broker.policy.stop_level {
        crate::Level::Interpreted => "interpreted mode",
        _ if !vm().flags.tiering.use_interpreter => "compiled mode",
        crate::Level::Simple => "mixed mode, emulated-client",
        _ => "mixed mode",
    };
    let own = [
        ("java.home", os_text::decode(&os_text::from_os(&jdk.home))),
        ("sun.boot.library.path", os_text::decode(&os_text::from_os(jdk.library_folder()))),
        (
            "java.library.path",
            search_path
                + "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/usr/lib/x86_64-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib",
        ),
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", "17".into()),
        ("java.vm.name", "Lanner OpenJDK 64-Bit Server VM".into()),
        ("java.vm.vendor", "Lanner".into()),
        ("java.vm.version", format!("{}+lanner-{VM_VERSION}", jdk.version)),
        ("java.vm.info", mode.into()),
        ("jdk.debug", "release".into()),
        ("sun.java.launcher", "SUN_STANDARD".into()),
        ("sun.java.command", main.chain(launch.arguments.clone()).collect::<Vec<_>>().join(" ")),
        ("sun.management.compiler", "Lanner Tiered Compilers".into()),
    ];
    own.into_iter().map(|(key, value)| (key.into(), value)).chain(launch.properties.clone()).collect()
}

jvm_functions! {
    fn JVM_GetProperties(thread) -> Local {
        thread.new_string_array(properties().into_iter().flat_map(<[String; 2]>::from))
    }

    /// What a tool that attaches reads first.
    fn JVM_InitAgentProperties(thread, table: Local) -> Local {
        let arguments = vm().launch.options.join(" ");
        for (key, value) in [("sun.java.command", &*property("sun.java.command")), ("sun.jvm.args", &arguments), ("sun.jvm.flags", "")] {
            let descriptor = "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
            thread.call_exact(table.class(), "put", descriptor, args![&table, thread.new_string(key)?, thread.new_string(value)?])?;
        }
        Ok(table)
    }

    fn JVM_GetVmArguments(thread) -> Local {
        thread.new_string_array(&vm().launch.options)
    }

    fn JVM_GetTemporaryDirectory(thread) -> Local {
        thread.new_string("/tmp")
    }

    fn JVM_CurrentTimeMillis(_) -> i64 {
        Ok(since_epoch().as_millis() as i64)
    }

    fn JVM_NanoTime(_) -> i64 {
        Ok(nano_time())
    }

    /// Nanoseconds since `base`, or -1 if that is too far away.
    fn JVM_GetNanoTimeAdjustment(_, _: usize, base: i64) -> i64 {
        let now = since_epoch();
        let seconds = (now.as_secs() as i64).saturating_sub(base);
        Ok(if seconds.unsigned_abs() >> 32 == 0 { seconds * 1_000_000_000 + i64::from(now.subsec_nanos()) } else { -1 })
    }
}

/// Functions that need nothing but may be called with anything.
macro_rules! plain_functions {
    ($($(#[$doc:meta])* fn $name:ident() -> $result:ty $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> $result $body
    )*};
}

plain_functions! {
    fn JVM_GC() -> AnyResult {
        from_c(Thread::current(), || {
 heap::collect(Thread::current(), Cause::Requested);
 Ok(())
 })
    }
    fn JVM_MaxMemory() -> usize { vm().heap.max_size }
    fn JVM_TotalMemory() -> usize { vm().heap.capacity() }
    fn JVM_FreeMemory() -> usize { vm().heap.capacity().saturating_sub(vm().heap.used()) }
    fn JVM_MaxObjectInspectionAge() -> i64 { vm().heap.time_since_full_collection().as_millis() as i64 }
    fn JVM_ActiveProcessorCount() -> i32 { processor_count() }
    fn JVM_IsUseContainerSupport() -> bool { true }
    fn JVM_SupportsCX8() -> bool { true }
    /// Logs are written as they happen, so nothing is left to do.
    fn JVM_BeforeHalt() -> () {}

    // There is no class-data sharing.
    fn JVM_IsSharingEnabled() -> bool { false }
    fn JVM_IsCDSDumpingEnabled() -> bool { false }
    fn JVM_IsDumpingClassList() -> bool { false }
    // It decides the order of `Set.of` and `Map.of`. With 0, the clock does.
    fn JVM_GetRandomSeedForDumping() -> i64 { crate::jit::stable::is_on().into() }
    fn JVM_InitializeFromArchive() -> () {}
}

#[unsafe(no_mangle)]
extern "C" fn JVM_Halt(status: i32) {
    crate::exit(status)
}
