//! Arguments, variables and file names as `str`, without loss.
//!
//! The system gives bytes. A byte that is no part of a UTF-8 character is held as a private-use character (an
//! *escape*), so options are parsed as text and still name the same files. Only what a Java program will see is decoded
//! by the locale.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString, c_char};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

const ESCAPE_OFFSET: u32 = 0x10_EE00;

fn escaped_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(ESCAPE_OFFSET)?).ok()
}

pub fn from_bytes(bytes: &[u8]) -> String {
    let escape = |byte: &u8| char::from_u32(ESCAPE_OFFSET + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match escaped_byte(c) {
                Some(_) => text.extend(c.to_string().as_bytes().iter().filter_map(escape)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

pub fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match escaped_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes.into()
}

pub fn from_os(text: impl AsRef<OsStr>) -> String {
    from_bytes(text.as_ref().as_bytes())
}

pub fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(from_os)
}

pub fn to_path(text: &str) -> PathBuf {
    OsString::from_vec(to_bytes(text).into_owned()).into()
}

unsafe extern "C" {
    fn mbrtowc(wide: *mut u32, bytes: *const c_char, length: usize, state: *mut libc::mbstate_t) -> isize;
}

/// The characters that the bytes of `text` spell in the environment's locale. A byte that spells none is U+FFFD.
pub fn decode(text: &str) -> String {
    if text.is_ascii() {
        return text.into();
    }
    let (bytes, mut decoded) = (to_bytes(text), String::new());
    // SAFETY: the name is a C string. A locale that is not installed gives null, for which `uselocale` changes nothing.
    let (locale, former) = unsafe {
        let locale = libc::newlocale(libc::LC_ALL_MASK, c"".as_ptr(), std::ptr::null_mut());
        (locale, libc::uselocale(locale))
    };
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let mut wide = 0;
        // SAFETY: the length is the slice's, and a state of zeros is the initial one.
        let length = unsafe { mbrtowc(&mut wide, rest.as_ptr().cast(), rest.len(), &mut std::mem::zeroed()) };
        decoded.push(char::from_u32(wide).filter(|_| length >= 0).unwrap_or(char::REPLACEMENT_CHARACTER));
        rest = &rest[length.max(1) as usize..];
    }
    if !locale.is_null() {
        // SAFETY: the locale is this call's own, and is out of use before it is freed.
        unsafe {
            libc::uselocale(former);
            libc::freelocale(locale);
        }
    }
    decoded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive_a_round_trip() {
        for bytes in [&b"plain"[..], b"caf\xE9", "café😀".as_bytes(), b"\xF0\x9F\x98", "\u{10EEE9}".as_bytes()] {
            assert_eq!(to_bytes(&from_bytes(bytes)), bytes);
        }
        assert_eq!(from_bytes("café".as_bytes()), "café");
    }
}
