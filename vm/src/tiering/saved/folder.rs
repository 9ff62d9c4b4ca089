//! The files of the entries. The name of each holds its checksum.

use std::fmt;
use std::io::{self, Read};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use crate::base::{CacheFolder, FileKind};

#[derive(Clone, Copy, PartialEq)]
pub struct Name {
    subject: u64,
    checksum: u128,
}

pub struct Folder {
    files: &'static CacheFolder,
    /// As at the start of the run.
    entries: FxHashMap<u64, Vec<Name>>,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&FileKind::Code.name(self.subject, self.checksum))
    }
}

impl Folder {
    pub fn list(files: &'static CacheFolder) -> io::Result<Folder> {
        let mut entries: FxHashMap<u64, Vec<Name>> = FxHashMap::default();
        for (subject, checksum) in files.names()?.filter_map(|name| FileKind::Code.parse(&name)) {
            entries.entry(subject).or_default().push(Name { subject, checksum });
        }
        Ok(Folder { files, entries })
    }

    pub fn entries_of(&self, subject: u64) -> &[Name] {
        self.entries.get(&subject).map_or(&[], Vec::as_slice)
    }

    pub fn entry_count(&self) -> usize {
        self.entries.values().map(Vec::len).sum()
    }

    pub fn is_writable(&self) -> bool {
        self.files.is_writable()
    }

    /// `is_outdated` is given the start of each old file.
    pub fn remove_outdated(&self, is_outdated: impl Fn(&[u8]) -> bool) {
        self.files.remove_old(FileKind::Code, |name| {
            let mut start = Vec::new();
            let read = self.files.open_file(name).and_then(|(file, _)| file.take(64).read_to_end(&mut start));
            read.is_ok() && is_outdated(&start)
        });
    }

    pub fn read(&self, name: Name) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.files.open_file(&name.to_string())?.0.read_to_end(&mut bytes)?;
        (xxh3_128(&bytes) == name.checksum)
            .then_some(bytes)
            .ok_or_else(|| io::Error::other("it is damaged: its checksum is wrong"))
    }

    pub fn write(&self, subject: u64, bytes: &[u8]) -> io::Result<Name> {
        let name = Name { subject, checksum: xxh3_128(bytes) };
        self.files.write(&name.to_string(), bytes).map(|()| name)
    }
}
