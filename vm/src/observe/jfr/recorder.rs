//! The one stream of chunks behind all recordings. The class library says when a chunk ends, and where the next goes.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use lanner_host::error_line;
use once_cell::sync::Lazy;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxHashMap, FxHashSet};

use super::chunk::{Chunk, Metadata, epoch_nanos};
use super::datum::Datum;
use super::encode::{Pools, framed};
use super::schema::Type;

/// Events wait in memory up to this many bytes, between flushes.
const BUFFER_SIZE: usize = 256 << 10;

static IS_RECORDING: AtomicBool = AtomicBool::new(false);

/// Of one of the VM's event types: the most that any running recording asks for.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub is_enabled: bool,
    pub threshold: u64,
    pub has_stack_trace: bool,
    /// For the samples of time, and for those of allocations.
    pub period: Option<Duration>,
    pub most_per_second: Option<u64>,
}

#[derive(Default)]
pub struct Recorder {
    pub settings: FxHashMap<u64, Settings>,
    /// The ids of the Java threads whose events are left out.
    pub excluded_threads: FxHashSet<i64>,
    /// By Java thread and type of event: the sampled CPU time that does not yet make a period.
    pub unrecorded_millis: FxHashMap<(i64, u64), u64>,
    pub stack_depth: usize,
    /// By id: the classes and methods whose frames are left off the top of an event's stack.
    pub stack_filters: Vec<Arc<[(String, String)]>>,
    pub chunk_limit: u64,
    /// For a recording that is not on disk.
    pub memory_limit: usize,
    metadata: Metadata,
    pools: Pools,
    chunk: Option<Chunk>,
    /// For the first chunk.
    first_path: Option<PathBuf>,
    has_warned: bool,
}

/// No thread reaches a safepoint while it holds this.
pub fn recorder() -> MutexGuard<'static, Recorder> {
    static RECORDER: Lazy<Mutex<Recorder>> = Lazy::new(Mutex::default);
    RECORDER.lock()
}

#[inline]
pub fn is_recording() -> bool {
    IS_RECORDING.load(Relaxed)
}

impl Recorder {
    pub fn begin(&mut self) {
        if self.chunk.is_none() {
            let path = self.first_path.take();
            self.start_chunk(epoch_nanos());
            self.open(path);
            IS_RECORDING.store(true, Relaxed);
        }
    }

    pub fn end(&mut self) {
        IS_RECORDING.store(false, Relaxed);
        self.finish_chunk(epoch_nanos());
        self.chunk = None;
    }

    /// `None` keeps events in memory. Those that are there go into the next file.
    pub fn set_output(&mut self, path: Option<PathBuf>) {
        match &self.chunk {
            None => return self.first_path = path,
            Some(chunk) if chunk.is_on_disk() => {
                let now = epoch_nanos().max(chunk.start_nanos + 1);
                self.finish_chunk(now);
                self.start_chunk(now);
            }
            Some(_) => {}
        }
        self.open(path);
    }

    pub fn set_metadata(&mut self, bytes: Vec<u8>) {
        self.metadata = Metadata(bytes, self.metadata.1 + 1);
    }

    pub fn mark_last_chunk(&mut self) {
        self.chunk.iter_mut().for_each(|chunk| chunk.is_last = true);
    }

    pub fn chunk_start_nanos(&self) -> u64 {
        self.chunk.as_ref().map_or_else(epoch_nanos, |chunk| chunk.start_nanos)
    }

    pub fn is_chunk_full(&self) -> bool {
        self.chunk.as_ref().is_some_and(|chunk| chunk.is_on_disk() && chunk.size() > self.chunk_limit)
    }

    pub fn flush(&mut self) {
        self.on_disk(|chunk, pools, metadata| chunk.flush(pools, metadata, None));
    }

    pub fn write(&mut self, ty: &Type, values: &[(&str, Datum)]) {
        let Some(chunk) = &mut self.chunk else { return };
        chunk.add(framed(ty.id, |out| self.pools.put_fields(out, &ty.fields, values)));
        while !chunk.is_on_disk() && chunk.buffered > self.memory_limit {
            chunk.drop_oldest();
        }
        if chunk.buffered > BUFFER_SIZE {
            self.on_disk(|chunk, _, _| chunk.write_events());
        }
    }

    fn start_chunk(&mut self, nanos: u64) {
        self.pools.forget();
        self.chunk = Some(Chunk::starting_at(nanos));
    }

    fn open(&mut self, path: Option<PathBuf>) {
        if let (Some(chunk), Some(path)) = (&mut self.chunk, path) {
            let outcome = chunk.open(&path);
            self.check(outcome);
        }
    }

    fn finish_chunk(&mut self, nanos: u64) {
        self.on_disk(|chunk, pools, metadata| chunk.flush(pools, metadata, Some(nanos)));
    }

    fn on_disk(&mut self, operation: impl FnOnce(&mut Chunk, &mut Pools, &Metadata) -> io::Result<()>) {
        if let Some(chunk) = self.chunk.as_mut().filter(|chunk| chunk.is_on_disk()) {
            let outcome = operation(chunk, &mut self.pools, &self.metadata);
            self.check(outcome);
        }
    }

    /// After a failure the events stay in memory, until the class library names another file.
    fn check(&mut self, outcome: io::Result<()>) {
        let Err(error) = outcome else { return };
        self.chunk.iter_mut().for_each(Chunk::close_early);
        self.start_chunk(epoch_nanos());
        if !std::mem::replace(&mut self.has_warned, true) {
            error_line!("Warning: the flight recording has lost events, since its file cannot be written: {error}");
        }
    }
}
