//! The operations of the attach protocol, and the commands of `jcmd`.

use Action::{Help, LoadAgent, Own, Recorder};
use lanner_flags::{Description, Origin};

use crate::base::{flags, jdk, launch, uptime};
use crate::heap;
use crate::heap::Cause;
use crate::model::{ClassRef, known};
use crate::object::{Local, args};
use crate::observe::properties::system_property;
use crate::observe::{jfr, memory, status};
use crate::runtime::{CallJava, MakeStrings, Throw, agents, dump};
use crate::thread::{Result, Thread};

/// The text of a success or of a failure.
pub type Reply = std::result::Result<String, String>;

enum Action {
    /// It takes no arguments but these switches.
    Own(&'static [&'static str], fn(&Thread, &[&str]) -> Result<String>),
    /// A class in `jdk.jfr.internal.dcmd`, which reads the arguments and has the help.
    Recorder(&'static str),
    LoadAgent,
    Help,
}

const COMMANDS: &[(&str, &str, Action)] = &[
    ("Compiler.codecache", "Print the size and use of the code cache.", Own(&[], |_, _| Ok(status::code_cache_text()))),
    ("Compiler.codelist", "Print all compiled code.", Own(&[], |_, _| Ok(status::code_list_text()))),
    ("Compiler.queue", "Print the compiles that are running or queued.", Own(&[], |_, _| Ok(status::queue_text()))),
    ("GC.heap_info", "Print the size and use of the heap.", Own(&[], |_, _| Ok(memory::heap_text()))),
    ("GC.run", "Collect the whole heap.", Own(&[], collect)),
    ("JFR.check", "Print the flight recordings.", Recorder("DCmdCheck")),
    ("JFR.dump", "Copy a flight recording to a file.", Recorder("DCmdDump")),
    ("JFR.start", "Start a flight recording.", Recorder("DCmdStart")),
    ("JFR.stop", "Stop a flight recording.", Recorder("DCmdStop")),
    ("JVMTI.agent_load", "Start the Java agent in a jar, with options.", LoadAgent),
    ("ManagementAgent.start_local", "Let this user's JMX clients connect.", Own(&[], start_local_agent)),
    ("Thread.print", "Print all threads and their stacks.", Own(&["-l", "-e"], |thread, _| dump::text(thread))),
    ("VM.command_line", "Print the VM's options and the program's arguments.", Own(&[], command_line)),
    (
        "VM.flags",
        "Print the flags that are not at their defaults, or with -all every flag.",
        Own(&["-all"], list_flags),
    ),
    (
        "VM.native_memory",
        "Print what the process's memory is used for. It needs -XX:NativeMemoryTracking=summary.",
        Own(&["summary", "scale=KB", "scale=MB", "scale=GB"], native_memory),
    ),
    ("VM.system_properties", "Print the system properties.", Own(&[], |thread, _| properties(thread, ""))),
    ("VM.uptime", "Print the time since the VM started.", Own(&[], tell_uptime)),
    ("VM.version", "Print the versions of the VM and the JDK.", Own(&[], version)),
    ("help", "List the commands, or with a command's name describe it.", Help),
];

pub fn perform(thread: &Thread, operation: &str, [first, _, third]: &[String; 3]) -> Reply {
    let outcome = match operation {
        // `jcmd` prints the text of a failure only as part of a stack trace of its own.
        "jcmd" => return Ok(run_lines(thread, first)),
        "threaddump" => dump::text(thread),
        "properties" => properties(thread, ""),
        "agentProperties" => properties(thread, "Agent"),
        "load" => return load_agent(thread, first, third),
        "printflag" => return Ok(print_flag(first)),
        _ => return Err(format!("Operation {operation} is not implemented in Lanner")),
    };
    outcome.map_err(|thrown| describe(thread, &thread.catch(thrown)))
}

fn load_agent(thread: &Thread, library: &str, jar_and_options: &str) -> Reply {
    if library != "instrument" {
        return Err(format!("Native agents (JVMTI) are not implemented in Lanner: {library}"));
    }
    Ok(format!("return code: {}\n", agents::start_attached(thread, jar_and_options)))
}

fn load_agent_by_command(thread: &Thread, arguments: &str) -> Reply {
    let (path, options) = arguments.trim().split_once(char::is_whitespace).unwrap_or((arguments.trim(), ""));
    let options = options.trim().trim_matches('"');
    match (path.ends_with(".jar"), options) {
        (false, _) => load_agent(thread, path, options),
        (true, "") => load_agent(thread, "instrument", path),
        (true, _) => load_agent(thread, "instrument", &format!("{path}={options}")),
    }
}

/// Stops at the first command that fails.
fn run_lines(thread: &Thread, lines: &str) -> String {
    let mut text = String::new();
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match run(thread, line).unwrap_or_else(|thrown| Err(describe(thread, &thread.catch(thrown)))) {
            Ok(output) => text += &output,
            Err(failure) => return text + &failure + "\n",
        }
    }
    text
}

fn run(thread: &Thread, line: &str) -> Result<Reply> {
    let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let words: Vec<_> = rest.split_whitespace().collect();
    Ok(Ok(match COMMANDS.iter().find(|command| command.0 == name) {
        None => return Ok(Err("java.lang.IllegalArgumentException: Unknown diagnostic command".into())),
        Some((_, _, Own(switches, action))) => match words.iter().find(|word| !switches.contains(word)) {
            None => action(thread, &words)?,
            Some(word) => {
                return Ok(Err(format!(
                    "java.lang.IllegalArgumentException: Unknown argument '{word}' in diagnostic command."
                )));
            }
        },
        Some((_, _, Recorder(class))) => run_in_recorder(thread, class, "attach", rest, b' ')?,
        Some((_, _, LoadAgent)) => return Ok(load_agent_by_command(thread, rest)),
        Some((_, _, Help)) => help(thread, words.first().copied())?,
    }))
}

fn help(thread: &Thread, subject: Option<&str>) -> Result<String> {
    let Some(subject) = subject else {
        let names: String = COMMANDS.iter().map(|command| format!("{}\n", command.0)).collect();
        return Ok(format!(
            "The following commands are available:\n{names}\nFor more information about a specific command use 'help <command>'.\n"
        ));
    };
    Ok(match COMMANDS.iter().find(|command| command.0 == subject) {
        None => format!("Help unavailable : '{subject}' : No such command\n"),
        Some((name, summary, Recorder(class))) => {
            let command = recorder_command(thread, class)?;
            let lines = thread.call_exact(command.class(), "printHelp", "()[Ljava/lang/String;", args![&command])?;
            format!("{name}\n{summary}\n\n{}", join_lines(lines.object()))
        }
        Some((name, summary, _)) => format!("{name}\n{summary}\n"),
    })
}

/// The recorder's own exception is a message for the user.
fn describe(thread: &Thread, exception: &Local) -> String {
    let method =
        if exception.class().name() == "jdk/jfr/internal/dcmd/DCmdException" { "getMessage" } else { "toString" };
    let text = thread.call_virtual(known().throwable, method, "()Ljava/lang/String;", args![exception]);
    let text = text.map_err(|thrown| thread.catch(thrown)).ok().and_then(|text| text.object());
    text.map_or_else(|| exception.class().to_string(), |text| text.text())
}

fn join_lines(lines: Option<Local>) -> String {
    lines.iter().flat_map(Local::elements).flatten().map(|line| line.text() + "\n").collect()
}

/// From a module that the program need not have asked for.
fn class_in_module(thread: &Thread, module: &str, name: &str) -> Result<ClassRef> {
    let (modules, descriptor) =
        (thread.boot_class("jdk/internal/module/Modules")?, "(Ljava/lang/String;)Ljava/lang/Module;");
    thread.call_static(modules, "loadModule", descriptor, args![thread.new_string(module)?])?;
    thread.boot_class(name)
}

fn recorder_command(thread: &Thread, class: &str) -> Result<Local> {
    thread.construct(class_in_module(thread, "jdk.jfr", &format!("jdk/jfr/internal/dcmd/{class}"))?, "()V", &[])
}

fn run_in_recorder(thread: &Thread, class: &str, source: &str, arguments: &str, separator: u8) -> Result<String> {
    let command = recorder_command(thread, class)?;
    let arguments = args![&command, thread.new_string(source)?, thread.new_string(arguments)?, u16::from(separator)];
    let descriptor = "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;";
    Ok(join_lines(thread.call_exact(command.class(), "execute", descriptor, arguments)?.object()))
}

/// For `-XX:StartFlightRecording`. Says whether it began.
pub fn start_recording(thread: &Thread, options: &str) -> bool {
    let outcome = run_in_recorder(thread, "DCmdStart", "internal", options, b',');
    let (level, text) = match outcome {
        Ok(text) => ("info", text),
        Err(thrown) => ("error", describe(thread, &thread.catch(thrown))),
    };
    text.lines().for_each(|line| jfr::log(level, "jfr,startup", line));
    level == "info"
}

fn start_local_agent(thread: &Thread, _: &[&str]) -> Result<String> {
    let agent = class_in_module(thread, "jdk.management.agent", "jdk/internal/agent/Agent")?;
    thread.call_static(agent, "startLocalManagementAgent", "()V", &[]).map(|_| String::new())
}

/// `kind` is empty for the system's.
fn properties(thread: &Thread, kind: &str) -> Result<String> {
    let (support, method) =
        (thread.boot_class("jdk/internal/vm/VMSupport")?, format!("serialize{kind}PropertiesToByteArray"));
    let bytes = thread.non_null(thread.call_static(support, &method, "()[B", &[])?.object())?;
    Ok(String::from_utf8_lossy(&bytes.to_vec()).into_owned())
}

fn collect(thread: &Thread, _: &[&str]) -> Result<String> {
    heap::collect(thread, Cause::Requested);
    Ok(String::new())
}

fn native_memory(thread: &Thread, switches: &[&str]) -> Result<String> {
    Ok(memory::native_memory_text(thread, switches.iter().find_map(|it| it.strip_prefix("scale=")).unwrap_or("KB")))
}

fn as_option(flag: &Description) -> String {
    match (flag.type_name, &*flag.value) {
        ("bool", "true") => format!("-XX:+{}", flag.name),
        ("bool", _) => format!("-XX:-{}", flag.name),
        (_, value) => format!("-XX:{}={value}", flag.name),
    }
}

fn list_flags(_: &Thread, switches: &[&str]) -> Result<String> {
    let flags = flags();
    if !switches.is_empty() {
        return Ok(flags.listing());
    }
    let mut changed = flags.settings();
    changed.retain(|flag| flags.origin(flag.name) != Origin::Default);
    changed.sort_by_key(|flag| flag.name);
    Ok(changed.iter().map(as_option).collect::<Vec<_>>().join(" ") + "\n")
}

fn print_flag(name: &str) -> String {
    let flag = flags().settings().into_iter().find(|flag| flag.name == name);
    flag.map_or_else(|| format!("no such flag '{name}'"), |flag| as_option(&flag)) + "\n"
}

fn command_line(_: &Thread, _: &[&str]) -> Result<String> {
    Ok(format!(
        "VM Arguments:\njvm_args: {}\njava_command: {}\njava_class_path (initial): {}\nLauncher Type: SUN_STANDARD\n",
        launch().options.join(" "),
        system_property("sun.java.command"),
        system_property("java.class.path")
    ))
}

fn tell_uptime(_: &Thread, _: &[&str]) -> Result<String> {
    Ok(format!("{:.3} s\n", uptime().as_secs_f64()))
}

fn version(_: &Thread, _: &[&str]) -> Result<String> {
    Ok(format!(
        "{} version {}\nJDK {}\n",
        system_property("java.vm.name"),
        system_property("java.vm.version"),
        jdk().version
    ))
}
