//! Files that people type: compile commands, directives and arguments.

use std::io;

use encoding_rs::Encoding;

use crate::os_text;

/// The file's [`os_text`], without a byte-order mark, and with `\n` for each kind of line end.
pub fn read(path: &str) -> io::Result<String> {
    let bytes = std::fs::read(os_text::to_path(path))?;
    let text = match Encoding::for_bom(&bytes) {
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned(),
        None => os_text::from_bytes(&bytes),
    };
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
