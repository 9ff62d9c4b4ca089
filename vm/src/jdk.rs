//! The installed JDK, whose class library and native libraries the VM runs on.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use jimage_rs::JImage;

const RELEASE: &str = "17";

pub struct Jdk {
    pub home: PathBuf,
    /// Such as `17.0.15`.
    pub version: String,
    image: JImage,
}

impl Jdk {
    /// The one at `JAVA_HOME`, else that of `java` on the `PATH`.
    pub fn find() -> Result<Jdk, String> {
        if let Some(home) = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
            return Jdk::open(home.as_ref()).map_err(|fault| format!("JAVA_HOME is {}, {fault}", home.display()));
        }
        let java = which::which("java").ok().and_then(|java| java.canonicalize().ok());
        let home = java.as_deref().and_then(|java| java.parent()?.parent());
        let home = home.ok_or("no JDK was found: set JAVA_HOME to an OpenJDK 17, or put its `java` on the PATH")?;
        Jdk::open(home).map_err(|fault| format!("`java` on the PATH is in {}, {fault}", home.display()))
    }

    fn open(home: &Path) -> Result<Jdk, String> {
        let release = std::fs::read_to_string(home.join("release"))
            .map_err(|error| format!("which is no JDK: its `release` file: {error}"))?;
        let version =
            release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=")).unwrap_or("unknown").trim_matches('"');
        if version.split(['.', '-']).next() != Some(RELEASE) {
            return Err(format!("which is JDK {version}; Lanner needs JDK {RELEASE}"));
        }
        let image = JImage::open(home.join("lib/modules"))
            .map_err(|error| format!("whose lib/modules cannot be read: {error}"))?;
        Ok(Jdk { home: home.canonicalize().unwrap_or_else(|_| home.into()), version: version.into(), image })
    }

    pub(crate) fn library_folder(&self) -> PathBuf {
        self.home.join("lib")
    }

    pub(crate) fn class_bytes(&self, module: &str, name: &str) -> Option<Cow<'_, [u8]>> {
        self.image.find_resource(&format!("/{module}/{name}.class")).ok()?
    }
}
