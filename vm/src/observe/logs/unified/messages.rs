//! What `-Xlog` says about each event.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use lanner_host::streams;

use super::UnifiedLog;
use super::tags::{Level, Tags};
use crate::base::{flags, is_output_stable, uptime};
use crate::code::{Remark, SegmentKind, SegmentUsage, Task, Wanted, code_cache};
use crate::event::{Event, Reader};
use crate::model::{ClassRef, known};
use crate::object::Local;
use crate::observe::logs::names::plain;
use crate::observe::logs::{compiles, names, stable};
use crate::observe::{memory, status};
use crate::runtime::boot_path;
use crate::thread::{Thread, ThreadView};

#[derive(Default)]
pub(super) struct Counts {
    initializations: AtomicU32,
    /// In nanoseconds since the start.
    last_safepoint: AtomicU64,
}

impl Reader for &UnifiedLog {
    fn want(&self, task: &Task, wanted: &mut Wanted) {
        wanted.remarks |= self.is_on(Level::Debug, Tags::Remarks) && stable::shows(task.body.method);
    }

    fn read(&self, event: &Event) {
        match event.method() {
            Some(method) if stable::shows(method) => self.read_jit(event),
            Some(_) => {}
            None => self.read_runtime(event),
        }
    }
}

impl UnifiedLog {
    fn read_jit(&self, event: &Event) {
        self.write(Level::Debug, Tags::Compilation, || compiles::compilation(event) + &compiles::refusal(event));
        self.write(Level::Info, Tags::Deoptimization, || compiles::deoptimization(event));
        self.write(Level::Debug, Tags::Deoptimization, || compiles::deoptimized_frames(event));
        let in_cache = |what: &str, task: &Task, start: usize, size: usize| {
            let (id, level, subject) = (stable::id(task), task.level as u8, names::subject(task));
            let place = format!(" at {start:#x}, {} bytes now in use", code_cache().used_and_size().0);
            format!(
                "{what} compile {id}, level {level}, {subject}: {size} bytes{}",
                stable::varying(place).unwrap_or_default()
            )
        };
        match *event {
            Event::Noted { task, notes, .. } | Event::Recalled { task, notes } => {
                self.write(Level::Debug, Tags::Inlining, || compiles::inlining(notes));
                self.write(Level::Debug, Tags::Remarks, || {
                    let line = |it: &Remark| {
                        let place = names::place(it.method, it.pc);
                        format!("{:4} {:8} {place}: {}\n", stable::id(task), it.pass, plain(&it.text))
                    };
                    notes.remarks.iter().map(line).collect()
                });
            }
            Event::Compiled { task, code, .. } => {
                self.write(Level::Debug, Tags::CodeCache, || {
                    in_cache("Added", task, code.space.start(), code.space.size())
                });
            }
            Event::Freed { task, start, size } => {
                self.write(Level::Debug, Tags::CodeCache, || in_cache("Freed", task, start, size));
            }
            _ => {}
        }
    }

    fn warn_of_full_cache(&self, segment: SegmentUsage) {
        let (name, flag) = (segment.kind.name(), segment.kind.size_flag());
        let advice = match segment.kind {
            SegmentKind::All => format!("Try increasing the code cache size using -XX:{flag}="),
            _ => format!("Try increasing the code heap size using -XX:{flag}= and -XX:ReservedCodeCacheSize="),
        };
        let lines = [format!("{name} is full. Compiler has been disabled."), advice];
        self.write(Level::Warning, Tags::CodeCache, || lines.join("\n"));
        if !is_output_stable() {
            streams::print(&status::code_cache_text());
        }
        if flags().options.print_warnings {
            streams::print_error(&lines.map(|line| format!("Lanner VM warning: {line}\n")).concat());
        }
    }

    fn read_runtime(&self, event: &Event) {
        match *event {
            Event::ClassLoaded { class } if stable::shows_class(&class) => {
                self.write(Level::Info, Tags::ClassLoad, || {
                    let source = stable::varying(format!(" source: {}", source_of(class)));
                    plain(format_args!("{class}{}", source.unwrap_or_default()))
                });
            }
            Event::ClassUnloaded { class } if stable::shows_class(&class) => {
                self.write(Level::Info, Tags::ClassUnload, || {
                    let address = stable::varying(format!(" {:#018x}", class.address())).unwrap_or_default();
                    format!("unloading class {}{address}", plain(class))
                });
            }
            Event::ClassInitializing { class } if stable::shows_class(&class) => {
                self.write(Level::Info, Tags::ClassInit, || {
                    let method = if class.declared_method("<clinit>", "()V").is_some() { "" } else { "(no method)" };
                    let address = stable::varying(format!(" ({:#018x})", class.address())).unwrap_or_default();
                    let number = self.counts.initializations.fetch_add(1, Relaxed);
                    format!("{number} Initializing '{}'{method}{address}", plain(class.name()))
                });
            }
            Event::ModuleDefined { module } => self.write(Level::Info, Tags::ModuleLoad, || {
                let location = module.details.get().and_then(|details| details.location.as_deref());
                plain(format_args!("{} location: {}", module.name.as_deref().unwrap_or(""), location.unwrap_or("NULL")))
            }),
            Event::NativeLinked { method, is_registered } => self.write(Level::Debug, Tags::JniResolve, || {
                let name = plain(format_args!("{}.{}", method.holder, method.name()));
                match is_registered {
                    true => format!("[Registering JNI native method {name}]"),
                    false => format!("[Dynamic-linking native method {name} ... JNI]"),
                }
            }),
            Event::Collected { collection } => self.read_collection(collection),
            Event::MarkingEnded { number, time, is_finished } => self.read_marking(number, time, is_finished),
            Event::Safepoint { purpose, reaching, total } => self.write(Level::Info, Tags::Safepoint, || {
                let (now, reaching, total) = (uptime().as_nanos() as u64, reaching.as_nanos(), total.as_nanos());
                let since_last =
                    (now - self.counts.last_safepoint.swap(now, Relaxed).min(now)).saturating_sub(total as u64);
                let times = format!(
                    ", Time since last: {since_last} ns, Reaching safepoint: {reaching} ns, Cleanup: 0 ns, \
                     At safepoint: {} ns, Total: {total} ns",
                    total - reaching
                );
                format!("Safepoint \"{purpose}\"{}", stable::varying(times).unwrap_or_default())
            }),
            Event::SafepointLate { threads } => self.write(Level::Warning, Tags::Safepoint, || {
                const START: &str = "# SafepointSynchronize::begin:";
                let threads: String = threads.iter().map(|thread| format!("# {}\n", plain(thread))).collect();
                format!(
                    "{START} Timeout detected:\n{START} Timed out while spinning to reach a safepoint.\n\
                     {START} Threads which did not reach the safepoint:\n{threads}{START} (End of list)"
                )
            }),
            Event::Exiting if !is_output_stable() => {
                self.write(Level::Info, Tags::GcHeapExit, || format!("Heap\n{}", memory::heap_text()));
                self.write(Level::Info, Tags::CodeCache, status::code_cache_text);
            }
            Event::CodeCacheFull { segment, is_first: true } => self.warn_of_full_cache(segment),
            Event::Swept { freed, evicted, before, after, time } if !is_output_stable() => {
                self.write(Level::Info, Tags::Sweep, || {
                    let (before, after, time) = (before >> 10, after >> 10, time.as_secs_f64() * 1e3);
                    format!("Freed {freed} methods, {evicted} of them cold: {before}K->{after}K {time:.3}ms")
                });
            }
            _ => {}
        }
    }
}

/// On the thread that has defined the class.
fn source_of(class: ClassRef) -> String {
    let field = |object: Local, name| object.get_ref(object.class().ancestry().find_map(|it| it.declared_field(name))?);
    let location = |thread: ThreadView| {
        let domain = thread.mutator().global(&class.mirror)?.get_ref(known().class_protection_domain)?;
        field(field(domain, "codesource")?, "locationNoFragString").map(|it| it.text())
    };
    match &class.module().name {
        _ if let Some(entry) = boot_path::source_of(class) => entry,
        Some(module) if class.is_boot() && !class.is_hidden => format!("jrt:/{module}"),
        _ => Thread::view_current(location)
            .flatten()
            .map_or_else(|| "__JVM_DefineClass__".into(), |it| it.replacen(":///", ":/", 1)),
    }
}
