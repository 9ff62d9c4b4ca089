//! `/tmp/hsperfdata_USER/PID`, which says that a VM runs and what it runs. It has the heap's figures too,
//! which a thread keeps up to date for `jstat`.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use once_cell::sync::OnceCell;

use super::TEMPORARY_FOLDER;
use super::heap_counters::{self, Counter};
use crate::base::{PAGE, flags, launch, own_user, set_own_name, spawn_thread, user_name};
use crate::observe::properties::system_properties;

const FOLDER_PREFIX: &str = "hsperfdata_";
/// The magic number, little-endian order, version 2.0, and "ready to be read".
const PROLOGUE_START: [u8; 8] = [0xCA, 0xFE, 0xC0, 0xC0, 1, 2, 0, 1];
const PROLOGUE_SIZE: usize = 32;
const ENTRY_HEADER_SIZE: usize = 20;
/// A vector of bytes; a supported counter; its unit is "string"; it may vary.
const STRING: [u8; 4] = [b'B', 1, 5, 3];
/// The same for a long, which has no unit.
const NUMBER: [u8; 4] = [b'J', 1, 1, 3];
const UPDATE_PERIOD: Duration = Duration::from_millis(100);
const STACK_SIZE: usize = 256 << 10;

/// The file stays open and locked, which tells other VMs not to clear it away.
static PUBLISHED: OnceCell<(PathBuf, File)> = OnceCell::new();

pub fn publish() -> io::Result<()> {
    let user = user_name().ok_or(io::ErrorKind::NotFound)?;
    let folder = Path::new(TEMPORARY_FOLDER).join(format!("{FOLDER_PREFIX}{user}"));
    _ = DirBuilder::new().mode(0o755).create(&folder);
    // Another user may have made it first.
    let made = fs::symlink_metadata(&folder)?;
    if !made.is_dir() || made.uid() != own_user() || made.mode() & 0o022 != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let path = folder.join(std::process::id().to_string());
    let mut options = File::options();
    let file = options.write(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(&path)?;
    // In a container that shares the folder, another VM may have the same process id.
    file.try_lock()?;
    let (_, file) = PUBLISHED.get_or_init(|| (path, file));
    file.set_len(0)?;
    let constants = constants();
    let contents = move || encode(heap_counters::all().iter().chain(&constants));
    { file }.write_all(&contents()).inspect_err(|_| remove())?;
    // Each counter keeps its place. Writing may wait for the disk, so no pause does it.
    spawn_thread(STACK_SIZE, move || {
        set_own_name("Perf Counters");
        loop {
            std::thread::sleep(UPDATE_PERIOD);
            _ = file.write_all_at(&contents(), 0);
        }
    })
}

pub fn remove() {
    if let Some((path, _)) = PUBLISHED.get() {
        _ = fs::remove_file(path);
    }
}

/// That of another VM.
pub fn counters_file_of(process_id: i32) -> Option<PathBuf> {
    let folders = fs::read_dir(TEMPORARY_FOLDER).ok()?.flatten();
    let folders = folders.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(FOLDER_PREFIX.as_bytes()));
    let is_alive = Path::new(&format!("/proc/{process_id}")).exists();
    folders.map(|folder| folder.path().join(process_id.to_string())).find(|path| is_alive && path.is_file())
}

fn constants() -> Vec<(String, Counter)> {
    let is_attachable = u8::from(!flags().runtime.disable_attach_mechanism);
    let mut counters = vec![
        ("java.rt.vmArgs".into(), launch().options.join(" ")),
        ("java.rt.vmFlags".into(), String::new()),
        ("sun.rt.jvmCapabilities".into(), format!("{is_attachable:0<64}")),
    ];
    for (key, value) in system_properties() {
        if key == "sun.java.command" {
            counters.push(("sun.rt.javaCommand".into(), value));
        } else if key.starts_with("java.vm.") || key == "java.home" || key == "java.class.path" {
            counters.push((format!("java.property.{key}"), value));
        }
    }
    counters
        .into_iter()
        .map(|(name, text): (String, String)| (name, Counter::Text { room: text.len(), text }))
        .collect()
}

fn encode<'a>(counters: impl Iterator<Item = &'a (String, Counter)>) -> Vec<u8> {
    let number = |value: usize| (value as u32).to_le_bytes();
    let (mut entries, mut count) = (Vec::new(), 0);
    for (name, value) in counters {
        let (start, data_offset) = (entries.len(), (ENTRY_HEADER_SIZE + name.len() + 1).next_multiple_of(8));
        let (kind, length, data) = match value {
            Counter::Number(value) => (NUMBER, 0, &value.to_le_bytes()[..]),
            Counter::Text { text, room } => (STRING, room + 1, text.as_bytes()),
        };
        let size = data_offset + length.max(8).next_multiple_of(8);
        let header = [number(size), number(ENTRY_HEADER_SIZE), number(length), kind, number(data_offset)];
        entries.extend([header.as_flattened(), name.as_bytes()].concat());
        entries.resize(start + data_offset, 0);
        entries.extend(data);
        entries.resize(start + size, 0);
        count += 1;
    }
    // The bytes in use, those that did not fit, the time of the last change, and where the entries are.
    let rest = [PROLOGUE_SIZE + entries.len(), 0, 0, 0, PROLOGUE_SIZE, count].map(number);
    let mut bytes = [&PROLOGUE_START, rest.as_flattened(), &entries].concat();
    bytes.resize(bytes.len().next_multiple_of(PAGE), 0);
    bytes
}
