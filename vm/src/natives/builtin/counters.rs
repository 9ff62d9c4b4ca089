//! `jdk.internal.perf.Perf`. The counters that Java code makes are private to the process.

use std::fs::File;
use std::os::fd::AsRawFd;

use crate::heap::Local;
use crate::java::exceptions::Exception;
use crate::natives::jni::new_direct_byte_buffer;
use crate::natives::jvm::system;
use crate::{Result, attach};

fn map(file: &File) -> Option<(usize, i32)> {
    let size = i32::try_from(file.metadata().ok()?.len()).ok()?;
    // SAFETY: a new mapping, at an address of the system's choice, disturbs nothing.
    let start = unsafe {
        libc::mmap(std::ptr::null_mut(), size as usize, libc::PROT_READ, libc::MAP_SHARED, file.as_raw_fd(), 0)
    };
    (start != libc::MAP_FAILED).then_some((start as usize, size))
}

builtins! { perf {
    fn registerNatives(_) -> () { Ok(()) }
    fn highResCounter(_) -> i64 { Ok(system::nano_time()) }
    fn highResFrequency(_) -> i64 { Ok(1_000_000_000) }

    fn createLong(thread, _: Local, _: Local, _: i32, _: i32, value: i64) -> Local {
        new_direct_byte_buffer(thread, Box::into_raw(Box::new(value)) as usize, 8)
    }

    fn createByteArray(thread, _: Local, _: Local, _: i32, _: i32, value: Local, capacity: i32) -> Local {
        let mut bytes: Vec<u8> = value.to_vec();
        bytes.resize(capacity.max(0) as usize, 0);
        new_direct_byte_buffer(thread, bytes.leak().as_ptr() as usize, capacity)
    }

    /// The counters of a VM, to read. 0 is this one.
    fn attach(thread, _: Local, _: Option<Local>, process: i32, mode: i32) -> Local {
        let path = attach::counters_file_of(if process == 0 { std::process::id() as i32 } else { process });
        let mapped = path.filter(|_| mode == 0).and_then(|path| map(&File::open(path).ok()?));
        let (start, size) = mapped.ok_or_else(|| thread.throw(Exception::IllegalArgument, "Could not map vmid to user Name"))?;
        new_direct_byte_buffer(thread, start, size)
    }

    fn detach(thread, _: Local, buffer: Local) -> () {
        let class = thread.boot_class("java/nio/Buffer")?;
        let field = |name| -> Result<_> { thread.non_null(class.declared_field(name)) };
        let (start, size) = (buffer.get::<i64>(field("address")?), buffer.get::<i32>(field("capacity")?));
        // SAFETY: the class library passes a buffer from `attach`, once nothing can reach it.
        unsafe { libc::munmap(start as *mut _, size as usize) };
        Ok(())
    }
}}
