//! No command line, argument file or option variable makes the launcher panic.

#![no_main]
#![allow(dead_code, reason = "the launcher's modules are used in part")]

#[path = "../../../src/options.rs"]
mod options;
#[path = "../../../src/words.rs"]
mod words;

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = words::of_variable(text);
    let words = words::of_argument_file(text);
    // These would open files and folders that the input names.
    if !words.iter().any(|word| word.starts_with('@') || word.contains("File=") || word.contains("/*")) {
        _ = options::parse(words.into_iter());
    }
});
