//! The readers that report on the policy, the compilers' times and the code cache, in HotSpot's formats.

mod tiered;
mod times;

use super::{Event, print};
use crate::jit::cache::{SegmentKind, SegmentUsage};
use crate::jit::{status, tiering};
use crate::vm;

pub(super) fn read(event: &Event) {
    let flags = &vm().flags;
    if flags.tiering.print_tiered_events {
        tiered::read(event);
    }
    if flags.tiering.ci_time {
        times::read(event);
    }
    match *event {
        Event::CodeCacheFull { segment, is_first: true } => warn_of_full_cache(segment),
        Event::Exiting if flags.code_cache.print_at_exit => print(&status::code_cache_text()),
        Event::NotCompilable { body, level, reason } if flags.logs.print_compilation => {
            let (method, is_excluded) = (body.method, reason == tiering::EXCLUDED);
            let kind = if method.access.is_static() { "static " } else { "" };
            let heading = if is_excluded { format!("### Excluding compile: {kind}{method}\n") } else { String::new() };
            if !(is_excluded && flags.tiering.compile_commands.is_quiet()) {
                let (level, size) = (level as u8, method.bytecode_size);
                print(&format!("{heading}made not compilable on level {level}  {method} ({size} bytes)   {reason}\n"));
            }
        }
        _ => {}
    }
}

fn warn_of_full_cache(segment: SegmentUsage) {
    let (name, flag) = (segment.kind.name(), segment.kind.size_flag());
    let advice = match segment.kind {
        SegmentKind::All => format!("Try increasing the code cache size using -XX:{flag}="),
        _ => format!("Try increasing the code heap size using -XX:{flag}= and -XX:ReservedCodeCacheSize="),
    };
    let (lines, time) = ([format!("{name} is full. Compiler has been disabled."), advice], vm().start.elapsed());
    let logged = lines.each_ref().map(|line| format!("[{:.3}s][warning][codecache] {line}\n", time.as_secs_f64()));
    print(&(logged.concat() + &status::code_cache_text()));
    let warned = lines.map(|line| format!("Lanner VM warning: {line}\n")).concat();
    _ = std::io::Write::write_all(&mut std::io::stderr(), warned.as_bytes());
}
