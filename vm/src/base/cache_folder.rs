//! A folder of files that one run leaves for the next. Many processes may read and write it at once.
//!
//! A file appears whole, by a rename, and never changes.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::settings::flags;
use super::system::process::own_user;

/// A file has this until it is whole.
const PARTIAL_SUFFIX: &str = ".jit-part";
const WRITABLE_BY_OTHERS: u32 = 0o022;
const FILE_MODE: u32 = 0o644;
/// A younger file of another build is left alone, since two builds may share the folder during an upgrade.
const OLD_AGE: Duration = Duration::from_secs(7 * 24 * 3600);

/// A file's name is `SUBJECT-VARIANT.SUFFIX`, where the first two are hexadecimal numbers of 64 and 128 bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FileKind {
    Code,
    Classes,
    Counts,
}

impl FileKind {
    fn suffix(self) -> &'static str {
        match self {
            FileKind::Code => ".jit",
            FileKind::Classes => ".classes",
            FileKind::Counts => ".counts",
        }
    }

    /// Each new build adds a variant, and so does code that depends on a value that is new in each run.
    fn most_variants(self) -> usize {
        if self == FileKind::Code { 32 } else { 8 }
    }

    pub fn name(self, subject: u64, variant: u128) -> String {
        format!("{subject:016x}-{variant:032x}{}", self.suffix())
    }

    /// The subject and the variant, if it is the name of such a file.
    pub fn parse(self, name: &str) -> Option<(u64, u128)> {
        let (subject, variant) = name.strip_suffix(self.suffix())?.split_once('-')?;
        let numbers = (u64::from_str_radix(subject, 16).ok()?, u128::from_str_radix(variant, 16).ok()?);
        (subject.len() == 16 && variant.len() == 32).then_some(numbers)
    }

    fn with_subject(name: &str) -> Option<(FileKind, u64)> {
        let kinds = [FileKind::Code, FileKind::Classes, FileKind::Counts];
        kinds.into_iter().find_map(|kind| Some((kind, kind.parse(name)?.0)))
    }
}

pub struct CacheFolder {
    path: PathBuf,
    limit: u64,
    /// The bytes that this process may add before it measures the folder again.
    allowance: Mutex<u64>,
}

/// The right to write a file that takes long to make. It ends with the process, if not before.
pub struct Claim<'a> {
    folder: &'a CacheFolder,
    name: &'a str,
    partial: PathBuf,
    file: File,
}

static JIT_CACHE: OnceCell<CacheFolder> = OnceCell::new();

/// That of `-XX:JitCache`, if the flag is set.
pub fn open_jit_cache() -> Result<(), String> {
    let flags = &flags().jit_cache;
    if !flags.folder.is_empty() {
        let refuse = |fault| format!("JitCache: cannot use '{}': {fault}", flags.folder);
        let path = lanner_host::os_text::to_path(&flags.folder);
        _ = JIT_CACHE.set(CacheFolder::create(&path, 0o755, flags.size.0 as u64).map_err(refuse)?);
    }
    Ok(())
}

pub fn jit_cache_folder() -> Option<&'static CacheFolder> {
    JIT_CACHE.get()
}

/// Whoever can write here can run code as this user.
fn check_trust(metadata: &Metadata) -> io::Result<()> {
    match (metadata.uid(), own_user()) {
        _ if metadata.mode() & WRITABLE_BY_OTHERS != 0 => Err(io::Error::other("other users can write to it")),
        (owner, user) if owner != user && owner != 0 => Err(io::Error::other("it belongs to another user")),
        _ => Ok(()),
    }
}

impl CacheFolder {
    /// Makes it with this `mode` if it is missing. `limit` is the most bytes that its files may have.
    pub fn create(path: &Path, mode: u32, limit: u64) -> io::Result<CacheFolder> {
        DirBuilder::new().recursive(true).mode(mode).create(path)?;
        Self::open(path, limit)
    }

    pub fn open(path: &Path, limit: u64) -> io::Result<CacheFolder> {
        let path = std::path::absolute(path)?;
        check_trust(&path.metadata()?)?;
        Ok(CacheFolder { path, limit, allowance: Mutex::new(0) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn names(&self) -> io::Result<impl Iterator<Item = String>> {
        Ok(self.path.read_dir()?.filter_map(|file| file.ok()?.file_name().into_string().ok()))
    }

    pub fn open_file(&self, name: &str) -> io::Result<(File, Metadata)> {
        // A pipe must not hold up the program.
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(self.path.join(name))?;
        let metadata = file.metadata()?;
        check_trust(&metadata)?;
        if metadata.is_file() { Ok((file, metadata)) } else { Err(io::Error::other("it is damaged: it is no file")) }
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.take_room(bytes.len() as u64)?;
        self.put(name, bytes)
    }

    /// For a file that each run writes anew. Only its first version makes room, since that reads the whole folder.
    pub fn replace(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.check_size(bytes.len() as u64)?;
        if self.path.join(name).exists() {
            return self.put(name, bytes);
        }
        FileKind::with_subject(name).into_iter().for_each(|(kind, _)| self.remove_old_variants(kind, name));
        self.write(name, bytes)
    }

    /// Deletes the files of this kind that are old and `is_outdated`, and old ones that were never finished.
    pub fn remove_old(&self, kind: FileKind, is_outdated: impl Fn(&str) -> bool) {
        let age = |name: &str| self.path.join(name).symlink_metadata().ok()?.modified().ok()?.elapsed().ok();
        for name in self.names().into_iter().flatten() {
            let is_partial = name.ends_with(PARTIAL_SUFFIX);
            let is_old = (is_partial || kind.parse(&name).is_some()) && age(&name).is_some_and(|age| age > OLD_AGE);
            if is_old && (is_partial || is_outdated(&name)) {
                _ = fs::remove_file(self.path.join(name));
            }
        }
    }

    /// Those with the subject of `name`, which other builds have left.
    pub fn remove_old_variants(&self, kind: FileKind, name: &str) {
        let subject = |name: &str| kind.parse(name).map(|(subject, _)| subject);
        self.remove_old(kind, |other| other != name && subject(other) == subject(name));
    }

    pub fn is_writable(&self) -> bool {
        rustix::fs::access(&self.path, rustix::fs::Access::WRITE_OK).is_ok()
    }

    fn put(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut file = (tempfile::Builder::new().suffix(PARTIAL_SUFFIX).permissions(Permissions::from_mode(FILE_MODE)))
            .tempfile_in(&self.path)?;
        file.write_all(bytes)?;
        file.persist(self.path.join(name))?;
        Ok(())
    }

    /// Fails at once if a file of about `size` bytes could not be written, or if another process is at it.
    pub fn claim<'a>(&'a self, name: &'a str, size: u64) -> io::Result<Claim<'a>> {
        self.check_size(size)?;
        let disk = rustix::fs::statvfs(&self.path)?;
        if disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < size {
            return Err(io::Error::other("the disk is too full"));
        }
        let partial = self.path.join(format!("{name}{PARTIAL_SUFFIX}"));
        let mut options = File::options();
        options.write(true).create(true).mode(FILE_MODE).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW);
        let file = options.open(&partial)?;
        // The last holder of the lock may have renamed the file since it was opened.
        let is_still_partial = || Some(partial.metadata().ok()?.ino() == file.metadata().ok()?.ino());
        if file.try_lock().is_err() || is_still_partial() != Some(true) {
            return Err(io::Error::other("another process is writing it"));
        }
        file.set_len(0)?;
        Ok(Claim { folder: self, name, partial, file })
    }

    fn check_size(&self, size: u64) -> io::Result<()> {
        if size > self.limit { Err(io::Error::other("it is larger than JitCacheSize")) } else { Ok(()) }
    }

    fn take_room(&self, size: u64) -> io::Result<()> {
        self.check_size(size)?;
        let mut allowance = self.allowance.lock();
        if *allowance < size {
            *allowance = self.make_room(size)?;
        }
        *allowance -= size;
        Ok(())
    }

    /// Deletes the oldest of its own files until `size` bytes fit, and gives a new allowance. That is a small part of the
    /// limit, because other processes are writing too.
    fn make_room(&self, size: u64) -> io::Result<u64> {
        let describe = |name: String| {
            let group = FileKind::with_subject(&name);
            let is_own = group.is_some() || name.ends_with(PARTIAL_SUFFIX);
            let metadata = is_own.then(|| self.path.join(&name).symlink_metadata().ok())??;
            Some((metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH), metadata.len(), group, name))
        };
        let mut files: Vec<_> = self.names()?.filter_map(describe).collect();
        files.sort_unstable();
        let allowance = size.max(self.limit / 16);
        let (mut total, mut counts) = (allowance, HashMap::<_, usize>::new());
        for (_, length, group, name) in files.into_iter().rev() {
            let count = counts.entry(group).and_modify(|count| *count += 1).or_insert(1);
            let is_surplus = *count > group.map_or(FileKind::Code, |group| group.0).most_variants();
            total += if is_surplus { 0 } else { length };
            if total > self.limit || is_surplus {
                // Another process may have been first.
                _ = fs::remove_file(self.path.join(name));
            }
        }
        Ok(allowance)
    }
}

impl Claim<'_> {
    pub fn write(mut self, parts: &[&[u8]]) -> io::Result<()> {
        self.folder.take_room(parts.iter().map(|part| part.len() as u64).sum())?;
        parts.iter().try_for_each(|part| self.file.write_all(part))?;
        fs::rename(&self.partial, self.folder.path.join(self.name))?;
        self.partial.clear();
        Ok(())
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.partial);
    }
}
