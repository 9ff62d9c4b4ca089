//! How the text logs spell methods and places. A name may hold any character, so none is written raw.

use std::fmt::Display;

use lanner_bytecode::Pc;

use crate::code::{Inlining, Task};
use crate::model::MethodRef;

/// Names a method even after it has been unloaded. The address tells apart the classes of one name, and is never followed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodKey(String, u32);

impl MethodKey {
    pub fn of(method: MethodRef) -> MethodKey {
        MethodKey(format!("{method}{}", method.descriptor()), method.address())
    }
}

/// With control characters as `\u000a`, so that a name cannot start a line of its own.
pub fn plain(text: impl Display) -> String {
    let text = text.to_string();
    // No XML document can hold the last two.
    let is_unsafe = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    if !text.contains(is_unsafe) {
        return text;
    }
    let spell = |letter| if is_unsafe(letter) { format!("\\u{:04x}", letter as u32) } else { letter.to_string() };
    text.chars().map(spell).collect()
}

/// `a.B::f`, with ` @ 16` for on-stack replacement.
pub fn subject(task: &Task) -> String {
    let entry = task.osr_entry.map(|pc| format!(" @ {}", task.body.code.bci(pc))).unwrap_or_default();
    plain(task.body.method) + &entry
}

pub fn callee(call: &Inlining) -> String {
    let name = call.callee_name();
    call.callee.map_or_else(|| plain(format_args!("{}::{}", name.class.replace('/', "."), name.name)), plain)
}

/// `B.java`, if the class file says.
pub fn source_file(method: MethodRef) -> Option<String> {
    method.revision.source_file().map(plain)
}

/// `B.java:7`, if the class file says.
pub fn source_line(method: MethodRef, pc: Pc) -> Option<String> {
    Some(format!("{}:{}", source_file(method)?, method.line_at(method.bci(pc))?))
}

/// `a.B::f @ 12 (B.java:7)`
pub fn place(method: MethodRef, pc: Pc) -> String {
    let line = source_line(method, pc).map(|line| format!(" ({line})")).unwrap_or_default();
    format!("{} @ {}{line}", plain(method), method.bci(pc))
}
