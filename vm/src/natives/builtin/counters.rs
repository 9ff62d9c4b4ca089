//! `jdk.internal.perf.Perf`. The counters that Java code makes are private to the process.

use std::fs::File;

use parking_lot::Mutex;

use crate::base::{Mapping, nano_time};
use crate::model::Exception;
use crate::natives::jni::arrays::new_direct_byte_buffer;
use crate::object::Local;
use crate::observe::counters_file_of;
use crate::runtime::{CallJava, Throw};
use crate::thread::{Result, Thread};

/// The counters of other VMs, until the class library has done with them.
static ATTACHED: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());

fn map(file: &File) -> Option<(usize, i32)> {
    let size = i32::try_from(file.metadata().ok()?.len()).ok()?;
    let mapping = Mapping::of_file(file, size as usize).ok()?;
    let start = mapping.range().start;
    ATTACHED.lock().push(mapping);
    Some((start, size))
}

/// The counters of a VM, to read. 0 is this one.
fn attach_to(thread: &Thread, process: Option<i32>) -> Result<Local> {
    let path = process.and_then(|it| counters_file_of(if it == 0 { std::process::id() as i32 } else { it }));
    let mapped = path.and_then(|path| map(&File::open(path).ok()?));
    let (start, size) =
        mapped.ok_or_else(|| thread.throw(Exception::IllegalArgument, "Could not map vmid to user Name"))?;
    new_direct_byte_buffer(thread, start, size.into())
}

builtins! { perf {
    fn registerNatives(_) -> () { Ok(()) }
    fn highResCounter(_) -> i64 { Ok(nano_time()) }
    fn highResFrequency(_) -> i64 { Ok(1_000_000_000) }

    fn createLong(thread, _: Local, _: Local, _: i32, _: i32, value: i64) -> Local {
        new_direct_byte_buffer(thread, Box::into_raw(Box::new(value)) as usize, 8)
    }

    fn createByteArray(thread, _: Local, _: Local, _: i32, _: i32, value: Local, capacity: i32) -> Local {
        let mut bytes: Vec<u8> = value.to_vec();
        bytes.resize(capacity.max(0) as usize, 0);
        new_direct_byte_buffer(thread, bytes.leak().as_ptr() as usize, capacity.into())
    }

    fn attach(thread, _: Local, _: Option<Local>, process: i32, mode: i32) -> Local {
        attach_to(thread, Some(process).filter(|_| mode == 0))
    }

    fn attach0(thread, _: Local, process: i32) -> Local {
        attach_to(thread, Some(process))
    }

    fn detach(thread, _: Local, buffer: Local) -> () {
        let class = thread.boot_class("java/nio/Buffer")?;
        let start = buffer.get::<i64>(thread.non_null(class.declared_field("address"))?) as usize;
        ATTACHED.lock().retain(|mapping| mapping.range().start != start);
        Ok(())
    }
}}
