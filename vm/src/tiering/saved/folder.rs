//! The folder of entries, which many processes may read and write at once.
//!
//! A file appears whole, by a rename, and never changes. Its name holds its checksum.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fmt, str};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use crate::base::own_user;

const ENTRY_SUFFIX: &str = ".jit";
/// A file has this until it is whole.
const PARTIAL_SUFFIX: &str = ".jit-part";
/// Code that depends on a value that is new in each run would otherwise pile up.
const MOST_ENTRIES_OF_SUBJECT: usize = 32;
const WRITABLE_BY_OTHERS: u32 = 0o022;

#[derive(Clone, Copy, PartialEq)]
pub struct Name {
    subject: u64,
    checksum: u128,
}

pub struct Folder {
    path: PathBuf,
    limit: u64,
    /// As at the start of the run.
    entries: FxHashMap<u64, Vec<Name>>,
    /// The bytes that this process may add before it measures the folder again.
    allowance: Mutex<u64>,
}

impl Name {
    fn parse(text: &str) -> Option<Name> {
        let (subject, checksum) = text.strip_suffix(ENTRY_SUFFIX)?.split_once('-')?;
        let name = Name {
            subject: u64::from_str_radix(subject, 16).ok()?,
            checksum: u128::from_str_radix(checksum, 16).ok()?,
        };
        (text.len() == 16 + 1 + 32 + ENTRY_SUFFIX.len()).then_some(name)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}-{:032x}{ENTRY_SUFFIX}", self.subject, self.checksum)
    }
}

/// Whoever can write here can run code as this user.
fn check_trust(metadata: &Metadata) -> io::Result<()> {
    match (metadata.uid(), own_user()) {
        _ if metadata.mode() & WRITABLE_BY_OTHERS != 0 => Err(io::Error::other("other users can write to it")),
        (owner, user) if owner != user && owner != 0 => Err(io::Error::other("it belongs to another user")),
        _ => Ok(()),
    }
}

impl Folder {
    pub fn open(path: &Path, limit: u64) -> io::Result<Folder> {
        DirBuilder::new().recursive(true).mode(0o755).create(path)?;
        let path = path.canonicalize()?;
        check_trust(&path.metadata()?)?;
        let mut entries: FxHashMap<u64, Vec<Name>> = FxHashMap::default();
        for name in path.read_dir()?.filter_map(|file| Name::parse(file.ok()?.file_name().to_str()?)) {
            entries.entry(name.subject).or_default().push(name);
        }
        Ok(Folder { path, limit, entries, allowance: Mutex::new(0) })
    }

    pub fn entries_of(&self, subject: u64) -> &[Name] {
        self.entries.get(&subject).map_or(&[], Vec::as_slice)
    }

    pub fn read(&self, name: Name) -> io::Result<Vec<u8>> {
        // A pipe must not hold up the program.
        let mut file =
            File::options().read(true).custom_flags(libc::O_NONBLOCK).open(self.path.join(name.to_string()))?;
        let (metadata, mut bytes) = (file.metadata()?, Vec::new());
        check_trust(&metadata)?;
        if metadata.is_file() {
            file.read_to_end(&mut bytes)?;
        }
        (xxh3_128(&bytes) == name.checksum)
            .then_some(bytes)
            .ok_or_else(|| io::Error::other("it is damaged: its checksum is wrong"))
    }

    pub fn write(&self, subject: u64, bytes: &[u8]) -> io::Result<Name> {
        let (size, mut allowance) = (bytes.len() as u64, self.allowance.lock());
        if size > self.limit {
            return Err(io::Error::other("it is larger than JitCacheSize"));
        }
        if *allowance < size {
            *allowance = self.make_room(size)?;
        }
        *allowance -= size;
        let name = Name { subject, checksum: xxh3_128(bytes) };
        let mut file = (tempfile::Builder::new().suffix(PARTIAL_SUFFIX).permissions(Permissions::from_mode(0o644)))
            .tempfile_in(&self.path)?;
        file.write_all(bytes)?;
        file.persist(self.path.join(name.to_string()))?;
        Ok(name)
    }

    /// Deletes the oldest of its own files until `size` bytes fit, and gives a new allowance. That is a small part of the
    /// limit, because other processes are writing too.
    fn make_room(&self, size: u64) -> io::Result<u64> {
        let describe = |file: io::Result<fs::DirEntry>| {
            let (file, text) =
                file.ok().and_then(|file| file.file_name().into_string().ok().map(|text| (file, text)))?;
            let subject = Name::parse(&text).map(|name| name.subject);
            let metadata = (subject.is_some() || text.ends_with(PARTIAL_SUFFIX)).then(|| file.metadata().ok())??;
            Some((metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH), metadata.len(), subject, text))
        };
        let mut files: Vec<_> = self.path.read_dir()?.filter_map(describe).collect();
        files.sort_unstable();
        let allowance = size.max(self.limit / 16);
        let (mut total, mut counts) = (allowance, HashMap::<_, usize>::new());
        for (_, length, subject, name) in files.into_iter().rev() {
            let count = counts.entry(subject).and_modify(|count| *count += 1).or_insert(1);
            total += if *count > MOST_ENTRIES_OF_SUBJECT { 0 } else { length };
            if total > self.limit || *count > MOST_ENTRIES_OF_SUBJECT {
                // Another process may have been first.
                _ = fs::remove_file(self.path.join(name));
            }
        }
        Ok(allowance)
    }
}
