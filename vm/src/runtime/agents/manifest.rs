//! What the manifest of an agent's jar says. It is read before any Java code can run.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::runtime::classes::boot_path::{open_jar, read_from};

pub struct Manifest {
    pub jar: PathBuf,
    /// Those of the main section.
    attributes: Vec<(String, String)>,
}

impl Manifest {
    pub fn of(jar: PathBuf) -> Option<Manifest> {
        let mut archive = open_jar(&jar).ok()?;
        let name = archive.file_names().find(|name| name.eq_ignore_ascii_case("META-INF/MANIFEST.MF"))?.to_owned();
        Some(Manifest { attributes: main_attributes(&read_from(&mut archive, &name).ok()?), jar })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &value[..])
    }

    pub fn allows(&self, ability: &str) -> bool {
        self.get(ability).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// Each is the path of a URI. A relative one starts from the jar's folder.
    pub fn boot_class_path(&self) -> impl Iterator<Item = PathBuf> {
        let jar = self.jar.canonicalize().unwrap_or_else(|_| self.jar.clone());
        let folder = jar.parent().unwrap_or(Path::new("")).to_owned();
        self.get("Boot-Class-Path").unwrap_or_default().split_whitespace().map(move |uri| {
            let path = uri.split_once('?').map_or(uri, |(path, _query)| path);
            folder.join(OsString::from_vec(percent_decode_str(path).collect()))
        })
    }
}

/// A line that starts with a space goes on from the one before, which may have ended within a character.
fn main_attributes(manifest: &[u8]) -> Vec<(String, String)> {
    let mut joined: Vec<Vec<u8>> = Vec::new();
    let ended_by_newline = manifest.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let lines = ended_by_newline.flat_map(|line| line.split(|&byte| byte == b'\r'));
    for line in lines.take_while(|line| !line.is_empty()) {
        match (line.strip_prefix(b" "), joined.last_mut()) {
            (Some(more), Some(last)) => last.extend(more),
            _ => joined.push(line.to_vec()),
        }
    }
    let attribute = |line: &Vec<u8>| {
        String::from_utf8_lossy(line).split_once(':').map(|(name, value)| (name.into(), value.trim().into()))
    };
    joined.iter().filter_map(attribute).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_goes_on_within_a_character_and_the_main_section_ends_at_an_empty_line() {
        let attributes = main_attributes(b"A: 1 \r\nPremain-Class: caf\xC3\r\n \xA9.Agent\rB: 2\n\nName: x\n");
        let expected = [("A", "1"), ("Premain-Class", "café.Agent"), ("B", "2")];
        assert_eq!(attributes, expected.map(|(name, value)| (name.to_owned(), value.to_owned())));
    }
}
