//! The VM's own output. Unlike `print!`, these do not panic: a full or closed stream does not stop the program.

use std::io::{self, Write};
use std::sync::OnceLock;

use crate::os_text;

type Sink = Box<dyn Fn(&str) + Send + Sync>;

static IN_PLACE_OF_STDOUT: OnceLock<Sink> = OnceLock::new();

/// Once, at start. The program's own output stays where it is.
pub fn divert_stdout(sink: impl Fn(&str) + Send + Sync + 'static) {
    IN_PLACE_OF_STDOUT.get_or_init(|| Box::new(sink));
}

/// Writes in one piece, so that the texts of two threads never interleave.
pub fn print(text: &str) {
    if let Some(sink) = IN_PLACE_OF_STDOUT.get() {
        return sink(text);
    }
    let mut out = io::stdout().lock();
    _ = out.write_all(&os_text::to_bytes(text)).and_then(|()| out.flush());
}

pub fn print_error(text: &str) {
    _ = io::stderr().write_all(&os_text::to_bytes(text));
}

/// In place of `eprintln!`.
#[macro_export]
macro_rules! error_line {
    ($($format:tt)*) => {
        $crate::streams::print_error(&(format!($($format)*) + "\n"))
    };
}
