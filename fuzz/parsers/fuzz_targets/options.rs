//! No command line, argument file or option variable makes the launcher panic.

#![no_main]
#![allow(dead_code, reason = "the launcher's modules are used in part")]

#[path = "../../../src/options/mod.rs"]
mod options;

use options::words;

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = words::of_variable(text);
    let words = words::of_argument_file(text);
    // These would open files and folders that the input names.
    let names_file = |word: &String| ["File=", "File:=", "Flags=", "/*"].iter().any(|part| word.contains(part));
    if !words.iter().any(|word| word.starts_with('@') || names_file(word)) {
        // One time in four, no JDK has been found.
        _ = options::parse(words.into_iter(), lanner_vm::RELEASES.get(text.len() % 4));
    }
});
