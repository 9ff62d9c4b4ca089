//! `-XX:+LogCompilation`. Events go into `tty` as they happen; the tasks follow it at exit, as in HotSpot's log.

mod parse;
mod tag;

use lanner_bytecode::Pc;
use lanner_flags::Command;
use lanner_policy::Level;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use self::tag::{Tag, escaped, tag};
use super::output::LogFile;
use super::views::{assembly, shows_assembly};
use super::{is_asked, is_given, stable};
use crate::base::{is_output_stable, jdk, launch, own_thread_id};
use crate::code::{Assumption, Scope, Task, Trap, code_cache};
use crate::event::{Event, Reader};
use crate::model::MethodRef;

pub struct CompilationLog {
    file: LogFile,
    tasks: Mutex<Tasks>,
}

#[derive(Default)]
struct Tasks {
    /// By compile id: the element so far.
    running: FxHashMap<u32, String>,
    /// Those of the quick tier, then those of level 4.
    done: [String; 2],
}

impl CompilationLog {
    pub fn create(name: &str) -> Result<CompilationLog, String> {
        let file = LogFile::create(name, None)?;
        let text = |name, content: &str| format!("<{name}>\n{}\n</{name}>\n", escaped(content));
        let root = tag("hotspot_log").with("version", "160 1").maybe("process", stable::varying(std::process::id()));
        let root = root.maybe("time_ms", stable::varying(jiff::Timestamp::now().as_millisecond()));
        let launch = launch();
        let main = launch.main.iter().map(|main| main.target().1);
        let command: Vec<&str> = main.chain(launch.arguments.iter().map(String::as_str)).collect();
        // JITWatch reads the processor and the release from these words.
        let number = jdk().release.number.to_string();
        let release = stable::varying(jdk().version.as_str()).unwrap_or(&number);
        let info = format!("Lanner ({}) for linux-amd64 JRE ({release})", env!("CARGO_PKG_VERSION"));
        file.write(&format!(
            "<?xml version='1.0' encoding='UTF-8'?>\n{}<vm_version>\n{}{}{}</vm_version>\n<vm_arguments>\n{}{}</vm_arguments>\n<tty>\n",
            root.open(),
            text("name", "Lanner"),
            text("release", &number),
            text("info", &info),
            text("args", &stable::varying(launch.options.join(" ")).unwrap_or_default()),
            text("command", &stable::varying(command.join(" ")).unwrap_or_default()),
        ));
        Ok(CompilationLog { file, tasks: Mutex::default() })
    }

    fn end_task(&self, task: &Task, outcome: String, done: Tag) {
        let tasks = &mut *self.tasks.lock();
        let Some(text) = tasks.running.remove(&task.id) else { return };
        let done = counts(done, task.body.method).stamped().empty();
        tasks.done[usize::from(task.level == Level::Optimized)] += &format!("{text}{outcome}{done}</task>\n");
    }

    fn finish(&self) {
        let mut text = String::from("</tty>\n");
        // Each compiler appears as one thread. JITWatch needs its number.
        for (tasks, number) in self.tasks.lock().done.iter().zip(1..) {
            let start = tag("start_compile_thread").with("name", format_args!("C{number} CompilerThread0"));
            let start = start.with("thread", number).stamped().empty();
            text += &format!("<compilation_log>\n{start}{tasks}</compilation_log>\n");
        }
        self.file.finish(&(text + &tag("hotspot_log_done").stamped().empty() + "</hotspot_log>\n"));
    }

    /// What the event adds to `tty`.
    fn note(&self, event: &Event) -> Option<String> {
        Some(match *event {
            Event::Queued { task, .. } => {
                request("task_queued", task).with("comment", "tiered").with("hot_count", task.counts.calls).empty()
            }
            Event::Dropped { task, reason } => request("task_dequeued", task).with("comment", reason.name()).empty(),
            Event::Compiling { task } => {
                self.tasks.lock().running.insert(task.id, request("task", task).open());
                return None;
            }
            Event::Noted { task, notes, code } => {
                let parse = parse::describe(task, notes);
                *self.tasks.lock().running.get_mut(&task.id)? += &parse;
                // JMH's `perfasm` reads the machine code from here.
                let (code, start) = code.filter(|_| shows_assembly(task))?;
                let text = assembly::disassemble(task, code, start, &notes.listing, false);
                text.lines().map(|line| escaped(line) + "\n").collect()
            }
            Event::Compiled { task, code, inlined_bytes, .. } => {
                let size = code.size;
                let done =
                    tag("task_done").with("success", 1).with("nmsize", size).with("inlined_bytes", inlined_bytes);
                self.end_task(task, free_cache(tag("code_cache")).empty(), done);
                let address = |address: usize| stable::varying(format!("{address:#018x}"));
                let element = identified("nmethod", task).maybe("entry", address(code.entry())).with("size", size);
                let element =
                    element.maybe("address", address(code.space.start())).with("insts_offset", code.code.entry);
                described(element, task.body.method).stamped().empty()
            }
            Event::Skipped { task, reason, .. } => {
                self.end_task(task, tag("failure").with("reason", reason).empty(), tag("task_done").with("success", 0));
                return None;
            }
            Event::NotCompilable { body, level, reason } => {
                let element = tag("make_not_compilable").with("level", level as u8).with("reason", reason);
                described(element, body.method).stamped().empty()
            }
            Event::Trapped { task, trap, action, scopes } => {
                let element = identified("uncommon_trap", task).maybe("thread", stable::varying(own_thread_id()));
                let element = element.with("reason", trap.reason.name()).with("action", action.name()).stamped();
                let frames: String = trap_stack(trap, scopes).map(|(method, pc)| frame(method, pc)).collect();
                format!("{}{frames}</uncommon_trap>\n", element.open())
            }
            Event::Invalidated { assumption, new_class, .. } => {
                let element = tag("dependency_failed");
                let element = match assumption {
                    Assumption::UniqueTarget { receiver, target, .. } => element
                        .with("type", "unique_concrete_method")
                        .with("ctxk", receiver.name())
                        .with("x", spelled(target)),
                    Assumption::UniqueClass { class, .. } => {
                        element.with("type", "abstract_with_unique_concrete_subtype").with("ctxk", class.name())
                    }
                    Assumption::Initializing(class) => {
                        element.with("type", "being_initialized").with("ctxk", class.name())
                    }
                    Assumption::CallSiteTarget { .. } => element.with("type", "call_site_target_value"),
                    Assumption::NotRedefined(method) => element.with("type", "evol_method").with("x", spelled(method)),
                    Assumption::Unexposed(field) => {
                        element.with("type", "final_field").with("ctxk", field.holder.name()).with("x", field.name())
                    }
                };
                element.maybe("witness", new_class.map(|class| class.name().to_owned())).stamped().empty()
            }
            Event::Retired { task, .. } => identified("make_not_entrant", task).stamped().empty(),
            Event::Freed { task, .. } => identified("make_not_entrant", task).with("zombie", 1).stamped().empty(),
            Event::Swept { .. } if !is_output_stable() => {
                free_cache(tag("sweeper").with("state", "finished")).stamped().empty()
            }
            Event::CodeCacheFull { .. } => free_cache(tag("code_cache_full")).stamped().empty(),
            _ => return None,
        })
    }
}

impl Reader for CompilationLog {
    fn read(&self, event: &Event) {
        // As in HotSpot, one `log` command keeps the log to the methods that have one.
        let is_shown = |method| is_asked(!is_given(Command::Log), Command::Log, method);
        if let Event::Exiting = event {
            self.finish();
        } else if event.method().is_none_or(is_shown)
            && let Some(text) = self.note(event)
        {
            self.file.write(&text);
        }
    }
}

fn spelled(method: MethodRef) -> String {
    format!("{} {} {}", method.holder, method.name(), method.descriptor())
}

fn calls(method: MethodRef) -> u64 {
    method.body().filter(|_| stable::shows_class(&method.holder)).map_or(0, |body| body.total_counts().calls)
}

fn counts(element: Tag, method: MethodRef) -> Tag {
    let back_edges = method.body().map(|body| body.total_counts().back_edges);
    let back_edges = back_edges.filter(|&count| count > 0 && stable::shows_class(&method.holder));
    element.with("count", calls(method)).maybe("backedge_count", back_edges)
}

fn described(element: Tag, method: MethodRef) -> Tag {
    counts(element.with("method", spelled(method)).with("bytes", method.bytecode_size), method)
        .with("iicount", calls(method))
}

fn frame(method: MethodRef, pc: Pc) -> String {
    described(tag("jvms").with("bci", method.bci(pc)), method).empty()
}

fn numbered(name: &str, task: &Task) -> Tag {
    tag(name).with("compile_id", stable::id(task)).maybe("compile_kind", task.osr_entry.map(|_| "osr"))
}

/// JITWatch knows the compilers by HotSpot's names.
fn identified(name: &str, task: &Task) -> Tag {
    let compiler = if task.level == Level::Optimized { "c2" } else { "c1" };
    numbered(name, task).with("compiler", compiler).with("level", task.level as u8)
}

fn request(name: &str, task: &Task) -> Tag {
    let element = described(numbered(name, task), task.body.method);
    let element = element.maybe("osr_bci", task.osr_entry.map(|pc| task.body.code.bci(pc)));
    let element = element.maybe("level", (task.level < Level::Optimized).then_some(task.level as u8));
    element.maybe("blocking", task.is_blocking.then_some(1)).stamped()
}

fn free_cache(element: Tag) -> Tag {
    let (used, size) = code_cache().used_and_size();
    element.with("free_code_cache", stable::varying(size - used).unwrap_or(0))
}

/// The failed guard, then the calls that lead to it. The frames themselves stand at the last side effect before it,
/// which for a guard in an inlined method may lie in a caller.
fn trap_stack(trap: Trap, scopes: &[Scope]) -> impl Iterator<Item = (MethodRef, Pc)> {
    let is_within_innermost = scopes.last().is_some_and(|scope| scope.method == trap.method);
    let callers = scopes.iter().rev().skip(is_within_innermost.into()).map(|scope| (scope.method, scope.pc));
    std::iter::once((trap.method, trap.pc)).chain(callers)
}
