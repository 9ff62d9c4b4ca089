//! The natives of `java.lang.management`'s beans. The rest of them end in `JVM_GetManagement`'s table, which refuses.

pub mod diagnostics;
pub mod flags;
pub mod memory;
pub mod notifications;
pub mod threads;

use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use once_cell::sync::OnceCell;

use self::threads::{MEASURES_ALLOCATION, MEASURES_CPU_TIME};
use crate::base::{launch, uptime};
use crate::natives::jvm::system;
use crate::object::Local;
use crate::observe::{COMPILE_TIME, Verbosity};
use crate::runtime::{CallJava, DEFINED_CLASSES, MakeArrays, MakeStrings, Throw, UNLOADED_CLASSES, snapshot};
use crate::thread::{CENSUS, TIMES_PAUSES, safepoint};

const UNDEFINED: i64 = -1;
const SUPPORTED: [&str; 8] = [
    "threadContentionMonitoringSupport",
    "remoteDiagnosticCommandsSupport",
    "compTimeMonitoringSupport",
    "currentThreadCpuTimeSupport",
    "otherThreadCpuTimeSupport",
    "threadAllocatedMemorySupport",
    "objectMonitorUsageSupport",
    "synchronizerUsageSupport",
];

builtins! { runtime {
    fn getVersion0(thread) -> Local {
        thread.new_string("3.0")
    }

    fn initOptionalSupportFields(thread) -> () {
        let class = thread.boot_class("sun/management/VMManagementImpl")?;
        for name in SUPPORTED {
            let field = thread.non_null(class.declared_field(name))?;
            thread.set_static(field, &true.into());
        }
        Ok(())
    }

    fn isThreadCpuTimeEnabled(_) -> bool { Ok(MEASURES_CPU_TIME.load(Relaxed)) }
    fn isThreadAllocatedMemoryEnabled(_) -> bool { Ok(MEASURES_ALLOCATION.load(Relaxed)) }
    fn isThreadContentionMonitoringEnabled(_) -> bool { Ok(TIMES_PAUSES.load(Relaxed)) }
    fn getVerboseClass(_) -> bool { Ok(Verbosity::Classes.is_on()) }
    fn getVerboseGC(_) -> bool { Ok(Verbosity::Collections.is_on()) }
    fn getTotalClassCount(_) -> usize { Ok(DEFINED_CLASSES.load(Relaxed)) }
    fn getUnloadedClassCount(_) -> usize { Ok(UNLOADED_CLASSES.load(Relaxed)) }
    fn getProcessId(_) -> i32 { Ok(std::process::id() as i32) }
    fn getAvailableProcessors(_) -> i32 { Ok(system::processor_count()) }
    fn getVmArguments0(thread) -> Local { thread.new_string_array(&launch().options) }
    fn getStartupTime(_) -> i64 {
        static START: OnceCell<i64> = OnceCell::new();
        Ok(*START.get_or_init(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(uptime()).as_millis() as i64))
    }
    fn getUptime0(_) -> i64 { Ok(uptime().as_millis() as i64) }
    fn getTotalCompileTime(_) -> i64 { Ok((COMPILE_TIME.load(Relaxed) / 1_000_000) as i64) }
    fn getSafepointCount(_) -> i64 { Ok(safepoint::TOTALS.lock().count as i64) }
    fn getSafepointSyncTime(_) -> i64 { Ok(safepoint::TOTALS.lock().reaching.as_millis() as i64) }
    fn getTotalSafepointTime(_) -> i64 { Ok(safepoint::TOTALS.lock().time.as_millis() as i64) }
    fn getTotalApplicationNonStoppedTime(_) -> i64 {
        Ok(uptime().saturating_sub(safepoint::TOTALS.lock().time).as_millis() as i64)
    }
    fn getTotalThreadCount(_) -> usize { Ok(CENSUS.lock().started) }
    fn getLiveThreadCount(_) -> usize { Ok(CENSUS.lock().live) }
    fn getPeakThreadCount(_) -> usize { Ok(CENSUS.lock().peak) }
    fn getDaemonThreadCount(thread) -> usize {
        Ok(snapshot::all(thread, 0).iter().filter(|it| it.object.is_daemon_thread()).count())
    }
}}

builtins! { class_loading {
    fn setVerboseClass(_, is_on: bool) -> () {
        Verbosity::Classes.switch(is_on);
        Ok(())
    }
}}
