//! Where a snapshot is kept.

use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lanner_host::os_text;
use once_cell::sync::OnceCell;
use xxhash_rust::xxh3::xxh3_64;

use crate::base::{CacheFolder, FileKind, flags, jdk, jit_cache_folder, launch, own_user};
use crate::model::stored::{Shelf, environment};

/// Of the folder for the class library's snapshots.
const SIZE_LIMIT: u64 = 512 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// The JDK's own classes, for every program of a user.
    Library,
    /// All the classes of one program, in its `JitCache`.
    Program,
}

pub struct Home {
    pub scope: Scope,
    pub name: String,
    path: PathBuf,
}

impl Home {
    pub fn of_program() -> Option<Home> {
        let path = jit_cache_folder()?.path().into();
        Some(Home { scope: Scope::Program, name: FileKind::Classes.name(launch().program_key(), environment()), path })
    }

    pub fn of_library() -> Result<Home, String> {
        let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let path = match &flags().jit_cache.class_snapshot_folder[..] {
            "" => {
                let caches = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
                caches.ok_or("neither XDG_CACHE_HOME nor HOME is set")?.join("lanner")
            }
            folder => os_text::to_path(folder),
        };
        let name = FileKind::Classes.name(xxh3_64(jdk().version.as_bytes()), environment());
        Ok(Home { scope: Scope::Library, name, path })
    }

    pub fn file_text(&self) -> String {
        os_text::from_os(self.path.join(&self.name))
    }

    pub fn open(&self) -> Result<(Shelf, Scope), String> {
        let opened = CacheFolder::open(&self.path, 0).and_then(|folder| folder.open_file(&self.name));
        let (file, metadata) = opened.map_err(|error| match error.kind() {
            ErrorKind::NotFound => "none has been saved by this build, for this JDK and these flags".into(),
            _ => error.to_string(),
        })?;
        Ok((Shelf::open(file, metadata.len())?, self.scope))
    }

    /// Of the file that is there now.
    pub fn age(&self) -> Option<Duration> {
        self.path.join(&self.name).metadata().ok()?.modified().ok()?.elapsed().ok()
    }

    /// Makes it if it is missing.
    pub fn folder(&self) -> io::Result<&'static CacheFolder> {
        static OF_LIBRARY: OnceCell<CacheFolder> = OnceCell::new();
        if let Some(folder) = jit_cache_folder().filter(|_| self.scope == Scope::Program) {
            return Ok(folder);
        }
        OF_LIBRARY.get_or_try_init(|| match flags().jit_cache.class_snapshot_folder.is_empty() {
            true => check_own(&self.path).and_then(|()| CacheFolder::create(&self.path, 0o700, SIZE_LIMIT)),
            false => CacheFolder::create(&self.path, 0o755, SIZE_LIMIT),
        })
    }
}

/// `sudo` may keep `HOME`, whose owner could then not use what root has made there.
fn check_own(path: &Path) -> io::Result<()> {
    let nearest = path.ancestors().take(3).find_map(|path| path.metadata().ok());
    match nearest.map(|folder| folder.uid() == own_user()) {
        Some(true) => Ok(()),
        Some(false) => Err(io::Error::other("the folder for caches belongs to another user")),
        None => Err(io::Error::other("the user has no home folder")),
    }
}
