//! Makes jars for agents. Their classes are on the program's class path, so each holds only a manifest.

use std::path::{Path, PathBuf};

use super::{Outcome, jdk_tool};

pub const ALL_ABILITIES: &str =
    "Can-Redefine-Classes: true\nCan-Retransform-Classes: true\nCan-Set-Native-Method-Prefix: true\n";

/// `folder/name`, whose manifest has these lines.
pub fn jar(folder: &Path, name: &str, attributes: &str) -> PathBuf {
    let (jar, manifest) = (folder.join(name), folder.join("manifest"));
    std::fs::write(&manifest, attributes).unwrap();
    Outcome::of(jdk_tool("jar").arg("cfm").args([&jar, &manifest])).success();
    jar
}
