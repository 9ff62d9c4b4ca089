//! Where the boot loader finds a class: a patch of its module, the JDK, or the path that options and agents append.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use lanner_host::os_text;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use zip::ZipArchive;

use crate::base::{jdk, launch};
use crate::model::{ClassRef, Loader, Module, package_of};
use crate::runtime::class_snapshot;

pub type Jar = ZipArchive<BufReader<File>>;

/// A jar, or else a folder. One that is neither has no classes.
struct Entry {
    path: PathBuf,
    jar: Option<Jar>,
}

type SearchPath = Mutex<Vec<Entry>>;

static APPENDED: Lazy<SearchPath> = Lazy::new(|| open_all(&launch().boot_class_path));
static PATCHES: Lazy<Vec<(&str, SearchPath)>> =
    Lazy::new(|| launch().patches.iter().map(|(module, paths)| (&module[..], open_all(paths))).collect());

pub fn open_jar(path: &Path) -> io::Result<Jar> {
    Ok(ZipArchive::new(BufReader::new(File::open(path)?))?)
}

pub fn read_from(jar: &mut Jar, name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    jar.by_name(name)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn open_all(paths: &[String]) -> SearchPath {
    Mutex::new(paths.iter().map(|path| Entry::open(os_text::to_path(path))).collect())
}

impl Entry {
    fn open(path: PathBuf) -> Entry {
        Entry { jar: open_jar(&path).ok(), path }
    }

    fn read(&mut self, class: &str) -> Option<Vec<u8>> {
        match &mut self.jar {
            Some(jar) => read_from(jar, &format!("{class}.class")).ok(),
            None => std::fs::read(self.file_of(class)).ok(),
        }
    }

    fn has(&self, class: &str) -> bool {
        match &self.jar {
            Some(jar) => jar.index_for_name(&format!("{class}.class")).is_some(),
            None => self.file_of(class).is_file(),
        }
    }

    /// A name that starts with a slash stays within the folder.
    fn file_of(&self, class: &str) -> PathBuf {
        self.path.join(format!("./{class}.class"))
    }

    fn text(&self) -> String {
        os_text::decode(&os_text::from_os(&self.path))
    }
}

/// `None` stands for the unnamed module. At first, the library has not yet said what the packages of `java.base` are.
fn module_for(class: &str) -> Option<String> {
    let named = Loader::boot().packages.lock().get(package_of(class)).copied();
    named.or(Some(Module::java_base()).filter(|base| base.details.get().is_none()))?.name.clone()
}

/// The entries that may have a class of this module, apart from the JDK itself.
fn entries_for(module: Option<&str>) -> Option<&'static SearchPath> {
    match module {
        Some(module) => PATCHES.iter().find(|patch| patch.0 == module).map(|patch| &patch.1),
        None => Some(&APPENDED),
    }
}

pub fn find(class: &str) -> Option<Cow<'static, [u8]>> {
    let module = module_for(class);
    let entries = entries_for(module.as_deref());
    let in_entries = entries.and_then(|entries| entries.lock().iter_mut().find_map(|entry| entry.read(class)));
    in_entries.map(Cow::Owned).or_else(|| {
        let module = module?;
        class_snapshot::bytes_from_image(&module, class)
            .map(Cow::Borrowed)
            .or_else(|| jdk().class_bytes(&module, class))
    })
}

pub fn find_in_jdk(class: &str) -> Option<Cow<'static, [u8]>> {
    jdk().class_bytes(&module_for(class)?, class)
}

/// The folder or jar, for a boot class that is not from the JDK itself.
pub fn source_of(class: ClassRef) -> Option<String> {
    let entries = entries_for(class.module().name.as_deref()).filter(|_| class.is_boot())?;
    entries.lock().iter().find(|entry| entry.has(class.name())).map(Entry::text)
}

pub fn append(path: PathBuf) {
    APPENDED.lock().push(Entry::open(path));
}

/// The class library finds resources by it.
pub fn appended_text() -> Option<String> {
    let entries: Vec<_> = APPENDED.lock().iter().map(Entry::text).collect();
    (!entries.is_empty()).then(|| entries.join(":"))
}
