//! The file from which `perf inject --jit` takes compiled code, with its lines. The format is perf's *jitdump*.
//!
//! That has no place for inlined frames, so the name of a line's file also lists the calls that lead to it.

use std::fs::File;
use std::io::{self, Write};

use lanner_host::{error_line, os_text};
use parking_lot::Mutex;

use super::names;
use super::names::plain;
use crate::base::{Mapping, PAGE, nano_time, own_thread_id};
use crate::code::{CompiledMethod, Position, code_cache, stubs};
use crate::event::{Event, Reader};

const MAGIC: u32 = 0x4A69_5444;
const VERSION: u32 = 1;
const HEADER_SIZE: u32 = 40;
const X86_64: u32 = 62;
const CODE_LOAD: u32 = 0;
const DEBUG_INFO: u32 = 2;
const RECORD_HEADER_SIZE: usize = 16;

pub struct JitDump {
    /// With the number of pieces of code in it. `None` after a failed write.
    file: Mutex<Option<(File, u64)>>,
    /// `perf record` learns of the file by seeing it mapped as code.
    _marker: Mapping,
}

impl JitDump {
    pub fn create(folder: &str) -> Result<JitDump, String> {
        let path = os_text::to_path(folder).join(format!("jit-{}.dump", std::process::id()));
        let create = || -> io::Result<JitDump> {
            // A new file, so that a link that another user has left there is not followed.
            _ = std::fs::remove_file(&path);
            let mut file = File::create_new(&path)?;
            let words = [MAGIC, VERSION, HEADER_SIZE, X86_64, 0, std::process::id()].map(u32::to_le_bytes);
            file.write_all(&[words.as_flattened(), &nano_time().to_le_bytes(), &[0; 8]].concat())?;
            Ok(JitDump { _marker: Mapping::of_file_as_code(&file, PAGE)?, file: Mutex::new(Some((file, 0))) })
        };
        let dump =
            create().map_err(|error| format!("Error opening log file '{}': {error}", os_text::from_os(&path)))?;
        dump.write(Vec::new(), "Lanner stubs", stubs().extent.start, &code_cache().bytes_of_stubs());
        Ok(dump)
    }

    /// `lines` is a whole record, which perf wants before its code.
    fn write(&self, lines: Vec<u8>, name: &str, start: usize, bytes: &[u8]) {
        let mut guard = self.file.lock();
        let Some((file, count)) = guard.as_mut() else { return };
        *count += 1;
        let ids = [std::process::id(), own_thread_id() as u32].map(u32::to_le_bytes);
        let numbers = [start as u64, start as u64, bytes.len() as u64, *count].map(u64::to_le_bytes);
        let load =
            record(CODE_LOAD, &[ids.as_flattened(), numbers.as_flattened(), name.as_bytes(), &[0], bytes].concat());
        if let Err(error) = file.write_all(&[lines, load].concat()) {
            error_line!("Lanner warning: the jitdump has been stopped: {error}");
            *guard = None;
        }
    }
}

fn record(kind: u32, content: &[u8]) -> Vec<u8> {
    let size = (RECORD_HEADER_SIZE + content.len()) as u32;
    [&kind.to_le_bytes()[..], &size.to_le_bytes(), &nano_time().to_le_bytes(), content].concat()
}

fn line_record(code: &CompiledMethod) -> Vec<u8> {
    let (root, start, positions) = (code.task.body.method, code.space.start() as u64, &code.code.positions);
    let mut entries: Vec<(u32, (String, u16))> = positions
        .starts(root)
        .map(|(offset, position)| (offset, file_and_line(positions.with_callers(root, position))))
        .collect();
    entries.dedup_by(|next, earlier| next.1 == earlier.1);
    // perf ends the table at its last entry.
    let Some(last) = entries.last().map(|last| (code.size as u32, last.1.clone())) else { return Vec::new() };
    entries.push(last);
    let mut content = [start, entries.len() as u64].map(u64::to_le_bytes).concat();
    for (offset, (file, line)) in entries {
        let (address, line, discriminator) = (start + u64::from(offset), u32::from(line), 0u32);
        content.extend(
            [&address.to_le_bytes()[..], &line.to_le_bytes(), &discriminator.to_le_bytes(), file.as_bytes(), &[0]]
                .concat(),
        );
    }
    record(DEBUG_INFO, &content)
}

/// `A.java(7) > rate B.java(3) > indexOf C.java`, and the line there. perf takes the first colon for the end of the name.
fn file_and_line(innermost_first: impl Iterator<Item = Position>) -> (String, u16) {
    let (mut name, mut line) = (String::new(), 0);
    for Position { method, pc, .. } in Vec::from_iter(innermost_first).into_iter().rev() {
        if !name.is_empty() {
            name += &format!("({line}) > {} ", plain(method.name()));
        }
        // perf shows only what follows the last slash.
        name += &names::source_file(method).unwrap_or_else(|| plain(method.holder)).replace('/', ".");
        line = method.line_at(method.bci(pc)).unwrap_or(0);
    }
    (name, line)
}

impl Reader for JitDump {
    fn read(&self, event: &Event) {
        if let Event::Compiled { task, code, .. } = event {
            let name = format!("{} [level {}]", names::subject(task), task.level as u8);
            self.write(line_record(code), &name, code.space.start(), &code_cache().bytes_of(code));
        }
    }
}
