//! The framing of an HPROF file. It is a list of records, and the entries of the heap are packed into records that are
//! called segments. Numbers are big-endian, and an object's id is its address.

use std::io::{self, Write};

use lanner_classfile::Type;
use rustc_hash::FxHashMap;

use crate::base::wall_milliseconds;
use crate::object::RawRef;

const MAGIC: &[u8] = b"JAVA PROFILE 1.0.2\0";
const ID_SIZE: usize = 8;
/// A segment ends with the first entry that makes it this long.
pub const SEGMENT_SIZE: usize = 1 << 20;
/// The stack trace without frames, which stands for where each object was allocated.
pub const NO_TRACE: u32 = 1;

#[derive(Clone, Copy)]
pub enum Record {
    Text = 0x01,
    LoadClass = 0x02,
    Frame = 0x04,
    Trace = 0x05,
    Segment = 0x1C,
    End = 0x2C,
}

#[derive(Clone, Copy)]
pub enum Entry {
    JniGlobalRoot = 0x01,
    JniLocalRoot = 0x02,
    FrameRoot = 0x03,
    SystemClassRoot = 0x05,
    MonitorRoot = 0x07,
    ThreadRoot = 0x08,
    Class = 0x20,
    Instance = 0x21,
    ObjectArray = 0x22,
    PrimitiveArray = 0x23,
    OtherRoot = 0xFF,
}

pub fn size_of_value(ty: Type) -> usize {
    if ty == Type::Ref { ID_SIZE } else { ty.size() }
}

/// The contents of records and entries.
#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn u16(&mut self, number: u16) -> &mut Self {
        self.0.extend(number.to_be_bytes());
        self
    }

    pub fn u32(&mut self, number: u32) -> &mut Self {
        self.0.extend(number.to_be_bytes());
        self
    }

    pub fn u64(&mut self, number: u64) -> &mut Self {
        self.0.extend(number.to_be_bytes());
        self
    }

    pub fn id<'n>(&mut self, object: impl Into<Option<RawRef<'n>>>) -> &mut Self {
        self.u64(object.into().map_or(0, RawRef::bits))
    }

    pub fn entry(&mut self, entry: Entry) -> &mut Self {
        self.0.push(entry as u8);
        self
    }

    pub fn ty(&mut self, ty: Type) -> &mut Self {
        self.0.push(match ty {
            Type::Ref => 2,
            Type::Boolean => 4,
            Type::Char => 5,
            Type::Float => 6,
            Type::Double => 7,
            Type::Byte => 8,
            Type::Short => 9,
            Type::Int => 10,
            Type::Long => 11,
        });
        self
    }

    pub fn value(&mut self, ty: Type, bits: u64) -> &mut Self {
        self.0.extend(&bits.to_be_bytes()[8 - size_of_value(ty)..]);
        self
    }
}

pub struct Records<'a> {
    output: &'a mut dyn Write,
    /// Whole records that have yet to be written.
    waiting: Bytes,
    segment: Bytes,
    text_ids: FxHashMap<String, u64>,
}

fn header(record: Record, length: usize) -> Bytes {
    let (mut header, microseconds) = (Bytes(vec![record as u8]), 0);
    header.u32(microseconds).u32(length as u32);
    header
}

impl<'a> Records<'a> {
    pub fn begin(output: &'a mut dyn Write) -> io::Result<Records<'a>> {
        let mut waiting = Bytes(MAGIC.into());
        waiting.u32(ID_SIZE as u32).u64(wall_milliseconds() as u64);
        let mut records = Records { output, waiting, segment: Bytes::default(), text_ids: FxHashMap::default() };
        let (thread, frames) = (0, 0);
        records.add(Record::Trace, Bytes::default().u32(NO_TRACE).u32(thread).u32(frames))?;
        Ok(records)
    }

    pub fn add(&mut self, record: Record, contents: &Bytes) -> io::Result<()> {
        self.waiting.0.extend(header(record, contents.0.len()).0);
        self.waiting.0.extend(&contents.0);
        if self.waiting.0.len() >= SEGMENT_SIZE { self.flush() } else { Ok(()) }
    }

    /// Adds the text's record, unless it has one.
    pub fn text_id(&mut self, text: &str) -> io::Result<u64> {
        if let Some(&id) = self.text_ids.get(text) {
            return Ok(id);
        }
        let (id, mut contents) = (self.text_ids.len() as u64 + 1, Bytes::default());
        contents.u64(id).0.extend(text.as_bytes());
        self.add(Record::Text, &contents)?;
        self.text_ids.insert(text.into(), id);
        Ok(id)
    }

    /// Begins an entry of the heap. The caller adds the rest of it.
    pub fn entry(&mut self, entry: Entry) -> io::Result<&mut Bytes> {
        if self.segment.0.len() >= SEGMENT_SIZE {
            self.flush()?;
        }
        Ok(self.segment.entry(entry))
    }

    /// Begins a segment of exactly `length` bytes, which the caller writes.
    pub fn long_segment(&mut self, length: usize) -> io::Result<&mut dyn Write> {
        self.flush()?;
        self.output.write_all(&header(Record::Segment, length).0)?;
        Ok(self.output)
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.segment.0.is_empty() {
            self.waiting.0.extend(header(Record::Segment, self.segment.0.len()).0);
        }
        for part in [&mut self.waiting, &mut self.segment] {
            self.output.write_all(&part.0)?;
            part.0.clear();
        }
        Ok(())
    }

    pub fn end(mut self) -> io::Result<()> {
        self.flush()?;
        self.output.write_all(&header(Record::End, 0).0)
    }
}
