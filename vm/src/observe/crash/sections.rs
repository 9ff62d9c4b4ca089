//! The text of a crash report, with what is safest to make first.

use std::backtrace::Backtrace;

use super::{Fault, REASON, java_thread, recent};
use crate::base::{file_at, flags, jdk, launch, seed_in_use, uptime};
use crate::code::{CompiledMethod, code_cache};
use crate::model::MethodRef;
use crate::observe::status;
use crate::thread::{PhysicalFrame, physical_frames};

type Writer<'a> = &'a mut dyn FnMut(&str);

pub const ALL: [fn(&Fault, Writer); 8] =
    [summary, place, registers, native_frames, java_frames, recent_events, options, compiles];
/// So many of the first are also printed.
pub const ON_STDERR: usize = 2;

const MOST_JAVA_FRAMES: usize = 200;
const REGISTER_NAMES: &str = "r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip";

impl Fault {
    fn register(&self, index: i32) -> usize {
        self.registers[index as usize] as usize
    }

    fn compiled_method(&self) -> Option<&'static CompiledMethod> {
        code_cache().find(self.register(libc::REG_RIP))
    }
}

fn summary(fault: &Fault, write: Writer) {
    let address = fault.address.map(|address| format!(", address {address:#x}")).unwrap_or_default();
    let thread = std::fs::read_to_string("/proc/thread-self/comm").unwrap_or_default();
    write(&format!(
        "# Lanner {} has crashed: {} at pc {:#x}{address}\n# Process {}, thread {} \"{}\", after {:.3} s, on JDK {}\n",
        env!("CARGO_PKG_VERSION"),
        fault.signal,
        fault.register(libc::REG_RIP),
        std::process::id(),
        fault.thread_id,
        thread.trim_end(),
        uptime().as_secs_f64(),
        jdk().version,
    ));
    if let Some(reason) = REASON.get() {
        write(&format!("#  fatal error: {reason}\n"));
    }
    if let Some(flag) = seed_in_use() {
        write(&format!("# Repeat with {flag}\n"));
    }
}

fn describe_code(code: &CompiledMethod) -> String {
    let entry = code.task.osr_entry.map(|pc| format!(", entered at bci {}", code.task.body.code.bci(pc)));
    format!("level {}, compile #{}{}", code.task.level as u8, code.task.id, entry.unwrap_or_default())
}

fn place(fault: &Fault, write: Writer) {
    let pc = fault.register(libc::REG_RIP);
    if let Some(code) = fault.compiled_method() {
        let (method, offset) = (code.task.body.method, pc - code.space.start());
        return write(&format!(
            "# In {method}{} ({}) at offset {offset:#x}\n",
            method.descriptor(),
            describe_code(code)
        ));
    }
    if let Some((file, start)) = file_at(pc) {
        write(&format!("# In native code: {file}+{:#x}\n", pc - start));
    }
}

fn registers(fault: &Fault, write: Writer) {
    write("\nRegisters:");
    for (index, (name, value)) in REGISTER_NAMES.split(' ').zip(fault.registers).enumerate() {
        write(&format!("{}  {name:>3}={value:#018x}", if index % 4 == 0 { "\n" } else { "" }));
    }
    write("\n");
}

fn native_frames(_: &Fault, write: Writer) {
    write("\nNative frames, from the signal handler down to the first compiled frame:\n");
    let all = Backtrace::force_capture().to_string();
    let handler = all.find("on_signal").and_then(|at| all[..at].rfind('\n'));
    write(&all[handler.map_or(0, |at| at + 1)..]);
}

fn frame_line(method: MethodRef, bci: u16, how: &str) -> String {
    let line = method.line_at(bci).map(|line| format!(", line {line}")).unwrap_or_default();
    format!("  {method} at bci {bci}{line} ({how})\n")
}

fn java_frames(fault: &Fault, write: Writer) {
    let Some(thread) = java_thread() else { return write("\nThis is not a Java thread.\n") };
    write("\nJava frames:\n");
    if let Some(code) = fault.compiled_method() {
        write(&format!("  {} ({})\n", code.task.body.method, describe_code(code)));
        // As if the frame were a stub that its caller had called.
        thread.exit_frame.set(fault.register(libc::REG_RBP));
    }
    for frame in physical_frames(thread).take(MOST_JAVA_FRAMES) {
        match frame {
            PhysicalFrame::Interpreted(frame, body) => {
                write(&frame_line(body.method, body.code.bci(frame.pc.get()), "level 0"));
            }
            PhysicalFrame::Native(_, method) => write(&format!("  {method} (native)\n")),
            PhysicalFrame::Compiled(frame) => {
                for (depth, scope) in frame.site.scopes.iter().enumerate().rev() {
                    let how = if depth == 0 { describe_code(frame.compiled) } else { "inlined".into() };
                    write(&frame_line(scope.method, scope.method.bci(scope.pc), &how));
                }
            }
        }
    }
}

fn recent_events(_: &Fault, write: Writer) {
    write(&format!("\nRecent JIT events:\n{}", recent::text()));
}

fn options(_: &Fault, write: Writer) {
    write(&format!("\nOptions: {}\n\nFlags that differ from their defaults:\n", launch().options.join(" ")));
    let defaults = lanner_flags::Flags::default().settings();
    for (flag, _) in flags().settings().iter().zip(defaults).filter(|(flag, default)| flag.value != default.value) {
        write(&format!("  {} = {}\n", flag.name, flag.value));
    }
}

fn compiles(_: &Fault, write: Writer) {
    write(&format!("\n{}", status::queue_text()));
}
