//! One self-contained part of a recording: a header, then events, constants and the description of the types.
//!
//! A stream reads the file while it grows, as far as the header says.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::SystemTime;

use super::encode::{Pools, framed, put_number};
use super::ticks;

const MAGIC_AND_VERSION: &[u8] = b"FLR\0\0\x02\0\x01";
const HEADER_SIZE: u64 = 68;
const STATE_POSITION: u64 = 64;
const FINISHED: u8 = 0;
const BEING_UPDATED: u8 = 255;
const COMPRESSED_NUMBERS: u8 = 1;
const LAST_CHUNK: u8 = 2;
const METADATA: u64 = 0;
const CHECKPOINT: u64 = 1;
const ENDS_A_FLUSH: u8 = 1;

/// The class library's description of all types, and its serial number.
#[derive(Default)]
pub struct Metadata(pub Vec<u8>, pub u64);

pub struct Chunk {
    /// `None` while the recording is only in memory.
    file: Option<File>,
    pub start_nanos: u64,
    start_ticks: u64,
    pub is_last: bool,
    events: VecDeque<Vec<u8>>,
    pub buffered: usize,
    written: u64,
    checkpoint_position: u64,
    metadata_position: u64,
    metadata_serial: Option<u64>,
    generation: u8,
}

pub fn epoch_nanos() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

impl Chunk {
    pub fn starting_at(start_nanos: u64) -> Chunk {
        Chunk {
            file: None,
            start_nanos,
            start_ticks: ticks() - epoch_nanos().saturating_sub(start_nanos).min(ticks()),
            is_last: false,
            events: VecDeque::new(),
            buffered: 0,
            written: HEADER_SIZE,
            checkpoint_position: 0,
            metadata_position: 0,
            metadata_serial: None,
            generation: 0,
        }
    }

    pub fn open(&mut self, path: &Path) -> io::Result<()> {
        self.file = Some(File::options().read(true).write(true).create(true).truncate(true).open(path)?);
        self.write_header(self.start_nanos, false)
    }

    pub fn is_on_disk(&self) -> bool {
        self.file.is_some()
    }

    /// After a failure. What has been flushed stays readable.
    pub fn close_early(&mut self) {
        if let Some(file) = self.file.take() {
            let mut size = [0; 8];
            _ = file.read_exact_at(&mut size, 8).and_then(|()| file.set_len(u64::from_be_bytes(size)));
            _ = file.write_all_at(&[FINISHED], STATE_POSITION);
        }
    }

    pub fn size(&self) -> u64 {
        self.written + self.buffered as u64
    }

    pub fn add(&mut self, event: Vec<u8>) {
        self.buffered += event.len();
        self.events.push_back(event);
    }

    pub fn drop_oldest(&mut self) {
        self.buffered -= self.events.pop_front().map_or(0, |event| event.len());
    }

    pub fn write_events(&mut self) -> io::Result<()> {
        self.buffered = 0;
        let bytes: Vec<u8> = self.events.drain(..).flatten().collect();
        self.append(&bytes)
    }

    /// Makes all so far readable. With an `end`, the chunk is finished.
    pub fn flush(&mut self, pools: &mut Pools, metadata: &Metadata, end: Option<u64>) -> io::Result<()> {
        self.write_events()?;
        if self.metadata_serial.replace(metadata.1) != Some(metadata.1) {
            self.metadata_position = self.written;
            self.append(&framed(METADATA, |out| {
                [ticks(), 0, metadata.1].into_iter().for_each(|number| put_number(out, number));
                out.extend(&metadata.0);
            }))?;
        }
        let to_previous =
            if self.checkpoint_position == 0 { 0 } else { self.checkpoint_position.wrapping_sub(self.written) };
        self.checkpoint_position = self.written;
        self.append(&framed(CHECKPOINT, |out| {
            [ticks(), 0, to_previous].into_iter().for_each(|number| put_number(out, number));
            out.push(ENDS_A_FLUSH);
            pools.put_unwritten(out);
        }))?;
        self.write_header(end.unwrap_or_else(epoch_nanos), end.is_some())
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.iter().try_for_each(|file| file.write_all_at(bytes, self.written))?;
        self.written += bytes.len() as u64;
        Ok(())
    }

    /// A reader trusts the header if the state is the same before and after it has read the rest.
    fn write_header(&mut self, now: u64, is_finished: bool) -> io::Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        self.generation = self.generation % (BEING_UPDATED - 1) + 1;
        let numbers = [
            self.written,
            self.checkpoint_position,
            self.metadata_position,
            self.start_nanos,
            now.saturating_sub(self.start_nanos),
            self.start_ticks,
            1_000_000_000,
        ];
        let flags = COMPRESSED_NUMBERS | if self.is_last && is_finished { LAST_CHUNK } else { 0 };
        let header =
            [MAGIC_AND_VERSION, numbers.map(u64::to_be_bytes).as_flattened(), &[BEING_UPDATED, 0, 0, flags]].concat();
        if self.checkpoint_position != 0 {
            file.write_all_at(&[BEING_UPDATED], STATE_POSITION)?;
        }
        file.write_all_at(&header, 0)?;
        file.write_all_at(&[if is_finished { FINISHED } else { self.generation }], STATE_POSITION)
    }
}
