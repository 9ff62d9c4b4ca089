//! The files that logs go to. Each record is one write, so records from different threads never interleave.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use lanner_host::{error_line, os_text, streams};
use parking_lot::Mutex;

use crate::base::flags;

/// Sends what the VM prints where the flags say.
pub fn divert_stdout() -> Result<(), String> {
    let flags = &flags().logs;
    if !flags.print_to_file.is_empty() {
        let file = LogFile::create(&flags.print_to_file, None)?;
        streams::divert_stdout(move |text| file.write(text));
    } else if flags.display_vm_output_to_stderr {
        streams::divert_stdout(streams::print_error);
    }
    Ok(())
}

/// Once a file has reached `size`, it is renamed to the next of `NAME.0` to `NAME.{count - 1}`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotation {
    pub count: u32,
    pub size: u64,
}

pub struct LogFile {
    path: PathBuf,
    rotation: Option<Rotation>,
    /// `None` after a failed write.
    open: Mutex<Option<Open>>,
}

struct Open {
    file: File,
    length: u64,
    next_archive: u32,
}

impl LogFile {
    /// In `name`, `%p` stands for the process id and `%t` for the time.
    pub fn create(name: &str, rotation: Option<Rotation>) -> Result<LogFile, String> {
        let mut name = name.replace("%p", &std::process::id().to_string());
        if name.contains("%t") {
            name = name.replace("%t", &jiff::Zoned::now().strftime("%Y-%m-%d_%H-%M-%S").to_string());
        }
        let path = os_text::to_path(&name);
        // A pipe or a device is never renamed.
        let rotation = rotation.filter(|it| it.count > 0 && (path.is_file() || !path.exists()));
        let open = || {
            let modified = |index| archive(&path, index).metadata().and_then(|it| it.modified()).ok();
            let oldest = rotation.and_then(|it| (0..it.count).min_by_key(|&index| modified(index))).unwrap_or(0);
            reopen(&path, rotation.filter(|_| path.exists()), oldest)
        };
        match open() {
            Ok(open) => Ok(LogFile { path, rotation, open: Mutex::new(Some(open)) }),
            Err(error) => Err(format!("Error opening log file '{name}': {error}")),
        }
    }

    /// Makes a new file, so that a link that another user has left there is not followed.
    pub fn create_in_shared_folder(path: &str) -> Result<LogFile, String> {
        _ = std::fs::remove_file(path);
        let file = File::create_new(path).map_err(|error| format!("Error opening log file '{path}': {error}"))?;
        Ok(LogFile {
            path: path.into(),
            rotation: None,
            open: Mutex::new(Some(Open { file, length: 0, next_archive: 0 })),
        })
    }

    pub fn name(&self) -> String {
        os_text::from_os(&self.path)
    }

    /// A failure stops this log after its last whole record, with one warning.
    pub fn write(&self, record: &str) {
        let mut guard = self.open.lock();
        let Some(open) = guard.as_mut() else { return };
        if let Err(error) = self.append(open, record) {
            _ = open.file.set_len(open.length);
            *guard = None;
            error_line!("Lanner warning: the log {} has been stopped: {error}", os_text::from_os(&self.path));
        }
    }

    /// Writes a last record, after which others are dropped.
    pub fn finish(&self, record: &str) {
        let mut guard = self.open.lock();
        let last = LogFile { path: self.path.clone(), rotation: None, open: Mutex::new(guard.take()) };
        last.write(record);
    }

    fn append(&self, open: &mut Open, record: &str) -> io::Result<()> {
        open.file.write_all(record.as_bytes())?;
        open.length += record.len() as u64;
        if self.rotation.is_some_and(|it| it.size > 0 && open.length >= it.size) {
            *open = reopen(&self.path, self.rotation, open.next_archive)?;
        }
        Ok(())
    }
}

fn archive(path: &Path, index: u32) -> PathBuf {
    path.with_added_extension(index.to_string())
}

/// With a `rotation`, first puts the present file away.
fn reopen(path: &Path, rotation: Option<Rotation>, mut next_archive: u32) -> io::Result<Open> {
    if let Some(rotation) = rotation {
        std::fs::rename(path, archive(path, next_archive))?;
        next_archive = (next_archive + 1) % rotation.count;
    }
    Ok(Open { file: File::create(path)?, length: 0, next_archive })
}
