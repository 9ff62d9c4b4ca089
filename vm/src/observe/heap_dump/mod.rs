//! Heap dumps in the HPROF format. This file decides when one is written, and where.

mod classes;
mod objects;
mod records;
mod roots;

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use flate2::Compression;
use flate2::write::GzEncoder;
use lanner_host::os_text;
use lanner_host::streams::print;

use self::classes::Classes;
use self::records::Records;
use super::options;
use crate::heap;
use crate::heap::{Cause, Extent};
use crate::thread::{Thread, World};

/// A dump holds all of a program's secrets.
const OWNER_ONLY: u32 = 0o600;

pub struct Destination {
    pub path: String,
    /// 0 means no compression.
    pub gzip_level: u32,
    pub overwrites: bool,
}

pub enum Failure {
    NotCreated(io::Error),
    Incomplete(io::Error),
}

impl Failure {
    /// The system's words, without Rust's "(os error N)".
    pub fn reason(&self) -> String {
        let (Failure::NotCreated(error) | Failure::Incomplete(error)) = self;
        let text = error.to_string();
        text.split_once(" (os error").map_or(&*text, |(words, _)| words).into()
    }
}

impl Destination {
    /// What `HeapDumpPath` names. All dumps but the first get a number.
    fn automatic() -> Destination {
        static WRITTEN: AtomicU32 = AtomicU32::new(0);
        let flags = options::operations();
        let (given, gzip_level) = (flags.heap_dump_path, flags.heap_dump_gzip_level);
        let name = format!("java_pid{}.hprof{}", std::process::id(), if gzip_level > 0 { ".gz" } else { "" });
        let is_folder = given.is_empty() || os_text::to_path(&given).is_dir();
        let first = if is_folder { Path::new(&given).join(name).display().to_string() } else { given };
        let path = match WRITTEN.fetch_add(1, Relaxed) {
            0 => first,
            number => format!("{first}.{number}"),
        };
        Destination { path, gzip_level, overwrites: false }
    }

    fn create(&self) -> io::Result<File> {
        let mut options = File::options();
        options.write(true).mode(OWNER_ONLY);
        if self.overwrites {
            options.create(true).custom_flags(libc::O_NOFOLLOW);
        } else {
            options.create_new(true);
        }
        let file = options.open(os_text::to_path(&self.path))?;
        // It may be a pipe. If it is another user's file, this fails before anything of it is lost.
        if file.metadata()?.is_file() {
            file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
            file.set_len(0)?;
        }
        Ok(file)
    }

    /// Gives the file's size. `fill` is not called if there is no file to fill.
    fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<u64, Failure> {
        let mut file = self.create().map_err(Failure::NotCreated)?;
        let written = if self.gzip_level == 0 {
            fill(&mut file)
        } else {
            let mut encoder = GzEncoder::new(&file, Compression::new(self.gzip_level));
            fill(&mut encoder).and_then(|()| encoder.try_finish())
        };
        written.and_then(|()| file.metadata()).map(|it| it.len()).map_err(Failure::Incomplete)
    }

    /// Runs `dump`, and tells of it in HotSpot's words.
    fn narrate(&self, mut tell: impl FnMut(&str), dump: impl FnOnce() -> Result<u64, Failure>) {
        let (path, start) = (&self.path, Instant::now());
        tell(&format!("Dumping heap to {path} ...\n"));
        tell(&match dump() {
            Ok(size) => format!("Heap dump file created [{size} bytes in {:.3} secs]\n", start.elapsed().as_secs_f64()),
            Err(failure @ Failure::NotCreated(_)) => format!("Unable to create {path}: {}\n", failure.reason()),
            Err(failure @ Failure::Incomplete(_)) => format!("Dump file is incomplete: {}\n", failure.reason()),
        });
    }
}

/// Gives the file's size.
pub fn dump(thread: &Thread, destination: &Destination, extent: Extent) -> Result<u64, Failure> {
    destination.write(|output| heap::inspect(thread, Cause::HeapDump, extent, |world| write_heap(world, output)))
}

/// Gives the text for the tool that has asked.
pub(super) fn dump_for_tool(thread: &Thread, destination: &Destination, extent: Extent) -> String {
    let mut text = String::new();
    destination.narrate(|line| text += line, || dump(thread, destination, extent));
    text
}

pub(super) fn at_out_of_memory(thread: &Thread) {
    let destination = Destination::automatic();
    destination.narrate(print, || dump(thread, &destination, Extent::All));
}

pub fn before_full_collection(world: &World) {
    if options::operations().heap_dump_before_full_gc {
        dump_within_collection(world);
    }
}

pub fn after_full_collection(world: &World) {
    if options::operations().heap_dump_after_full_gc {
        dump_within_collection(world);
    }
}

fn dump_within_collection(world: &World) {
    static WRITTEN: AtomicU32 = AtomicU32::new(0);
    if (1..=WRITTEN.load(Relaxed)).contains(&options::operations().full_gc_heap_dump_limit) {
        return;
    }
    WRITTEN.fetch_add(1, Relaxed);
    let destination = Destination::automatic();
    destination.narrate(print, || destination.write(|output| write_heap(world, output)));
}

/// Readers want the names, classes and stacks before the first segment of the heap.
fn write_heap(world: &World, output: &mut dyn Write) -> io::Result<()> {
    let mut records = Records::begin(output)?;
    let classes = Classes::find(world);
    classes.write_names(&mut records)?;
    roots::write_stacks(world, &classes, &mut records)?;
    classes.write_dumps(&mut records)?;
    roots::write_roots(world, &classes, &mut records)?;
    objects::write_all(world, &classes, &mut records)?;
    records.end()
}
