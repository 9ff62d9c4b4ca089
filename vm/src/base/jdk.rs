//! The installed JDK, whose class library and native libraries the VM runs on.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use jimage_rs::JImage;

use super::release::Release;

pub struct Jdk {
    pub home: PathBuf,
    /// Such as `17.0.15`.
    pub version: String,
    pub release: &'static Release,
    image: JImage,
}

impl Jdk {
    /// The one whose `bin/java` this process was started as, else that at `JAVA_HOME`, else that of `java` on the
    /// `PATH`.
    pub fn find() -> Result<Jdk, String> {
        let own_name = std::env::args_os().next().map(PathBuf::from).filter(|name| name.ends_with("java"));
        if let Some(home) = own_name.and_then(|name| home_of(&name)) {
            return Jdk::open(&home).map_err(|fault| format!("this `java` is in {}, {fault}", home.display()));
        }
        if let Some(home) = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
            return Jdk::open(home.as_ref()).map_err(|fault| format!("JAVA_HOME is {}, {fault}", home.display()));
        }
        let home = home_of("java".as_ref());
        let home = home.ok_or_else(|| {
            let releases = Release::all_in_words();
            format!("no JDK was found: set JAVA_HOME to an OpenJDK {releases}, or put its `java` on the PATH")
        })?;
        Jdk::open(&home).map_err(|fault| format!("`java` on the PATH is in {}, {fault}", home.display()))
    }

    fn open(home: &Path) -> Result<Jdk, String> {
        let release = std::fs::read_to_string(home.join("release"))
            .map_err(|error| format!("which is no JDK: its `release` file: {error}"))?;
        let version =
            release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=")).unwrap_or("unknown").trim_matches('"');
        let release = Release::of_version(version)
            .ok_or_else(|| format!("which is JDK {version}; Lanner needs JDK {}", Release::all_in_words()))?;
        let image = JImage::open(home.join("lib/modules"))
            .map_err(|error| format!("whose lib/modules cannot be read: {error}"))?;
        Ok(Jdk { home: home.canonicalize().unwrap_or_else(|_| home.into()), version: version.into(), release, image })
    }

    /// It differs for another image of the class library, and is the same for a copy that keeps its time.
    pub(crate) fn stamp(&self) -> impl std::hash::Hash {
        let image = self.home.join("lib/modules").metadata().ok();
        (&self.version, image.map(|image| (image.len(), image.modified().ok())))
    }

    pub(crate) fn library_folder(&self) -> PathBuf {
        self.home.join("lib")
    }

    pub(crate) fn class_bytes(&self, module: &str, name: &str) -> Option<Cow<'_, [u8]>> {
        self.resource(&format!("/{module}/{name}.class"))
    }

    pub(crate) fn resource(&self, path: &str) -> Option<Cow<'_, [u8]>> {
        self.image.find_resource(path).ok()?
    }
}

/// The first folder shaped like a JDK, on the way along the links from a command.
fn home_of(command: &Path) -> Option<PathBuf> {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let paths = std::iter::successors(which::which(command).ok(), follow).take(MOST_LINKS);
    let homes = paths.filter_map(|java| Some(java.parent()?.canonicalize().ok()?.parent()?.to_owned()));
    homes.into_iter().find(|home| home.join("release").exists())
}
