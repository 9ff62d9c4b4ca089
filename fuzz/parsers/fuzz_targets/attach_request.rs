//! No bytes from a tool make the reader of attach requests panic, and what it gives is what was sent.

#![no_main]

#[path = "../../../vm/src/observe/attach/request.rs"]
mod request;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(Some(words)) = request::read(bytes) {
        assert!(String::from_utf8_lossy(bytes).starts_with(&format!("1\0{}\0", words.join("\0"))));
    }
});
