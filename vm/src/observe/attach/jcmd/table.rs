//! Every diagnostic command, with its help.

use super::Action::{Help, Own, Recorder};
use super::arguments::Kind::{Number, Switch, Text};
use super::arguments::{Kind, Parameter, Place};
use super::{Action, Command, actions, virtual_threads};
use crate::observe::attach::management_agent;
use crate::observe::{caches, memory, status};

/// It has little impact, takes no arguments, and is open to whoever may monitor the VM.
const fn command(name: &'static str, summary: &'static str, action: Action) -> Command {
    Command { name, summary, impact: "Low", permission: Some("monitor"), parameters: &[], action, needs_class: None }
}

impl Command {
    const fn taking(self, parameters: &'static [Parameter]) -> Command {
        Command { parameters, ..self }
    }

    const fn with_impact(self, impact: &'static str) -> Command {
        Command { impact, ..self }
    }

    const fn needing_control(self) -> Command {
        Command { permission: Some("control"), ..self }
    }

    const fn needing_class(self, class: &'static str) -> Command {
        Command { needs_class: Some(class), ..self }
    }

    const fn only_by_attach(self) -> Command {
        Command { permission: None, ..self }
    }
}

const fn named(name: &'static str, kind: Kind, help: &'static str) -> Parameter {
    Parameter { name, kind, place: Place::Named, help }
}

const fn required(name: &'static str, help: &'static str) -> Parameter {
    Parameter { name, kind: Text, place: Place::Required, help }
}

const fn optional(name: &'static str, help: &'static str) -> Parameter {
    Parameter { name, kind: Text, place: Place::Optional, help }
}

const fn agent_setting(name: &'static str) -> Parameter {
    named(name, Text, "The property of this name under com.sun.management")
}

const ALL_OBJECTS: Parameter = named("-all", Switch, "Do no full collection first");
const RECORDER_OPTIONS: &[Parameter] = &[optional("options", "Those that jcmd's help lists")];
const AGENT_SETTINGS: &[Parameter] = &[
    agent_setting("config.file"),
    agent_setting("jmxremote.host"),
    agent_setting("jmxremote.port"),
    agent_setting("jmxremote.rmi.port"),
    agent_setting("jmxremote.ssl"),
    agent_setting("jmxremote.registry.ssl"),
    agent_setting("jmxremote.authenticate"),
    agent_setting("jmxremote.password.file"),
    agent_setting("jmxremote.access.file"),
    agent_setting("jmxremote.login.config"),
    agent_setting("jmxremote.ssl.enabled.cipher.suites"),
    agent_setting("jmxremote.ssl.enabled.protocols"),
    agent_setting("jmxremote.ssl.need.client.auth"),
    agent_setting("jmxremote.ssl.config.file"),
    agent_setting("jmxremote.autodiscovery"),
    agent_setting("jdp.port"),
    agent_setting("jdp.address"),
    agent_setting("jdp.source_addr"),
    agent_setting("jdp.ttl"),
    agent_setting("jdp.pause"),
    agent_setting("jdp.name"),
];

pub const COMMANDS: &[Command] = &[
    command(
        "Compiler.codecache",
        "Print the size and use of the code cache.",
        Own(|_, _| Ok(status::code_cache_text())),
    ),
    command("Compiler.codelist", "Print all compiled code.", Own(|_, _| Ok(status::code_list_text()))),
    command("Compiler.queue", "Print the compiles that are running or queued.", Own(|_, _| Ok(status::queue_text()))),
    command(
        "GC.class_histogram",
        "Print the number and the bytes of each class's objects.",
        Own(actions::class_histogram),
    )
    .taking(&[ALL_OBJECTS, named("-parallel", Number, "No effect: one thread counts")])
    .with_impact("High"),
    command("GC.heap_dump", "Write the heap to a file, in the HPROF format.", Own(actions::dump_heap))
        .taking(&[
            required("filename", "The file to write"),
            ALL_OBJECTS,
            named("-gz", Number, "Compress with gzip at this level, from 1 to 9"),
            named("-overwrite", Switch, "Replace the file if it exists"),
        ])
        .with_impact("High")
        .only_by_attach(),
    command("GC.heap_info", "Print the size and use of the heap.", Own(|_, _| Ok(memory::heap_text()))),
    command("GC.run", "Collect the whole heap.", Own(actions::collect)).with_impact("Medium"),
    command("GC.run_finalization", "Run the finalizers that are due.", Own(actions::finalize)).with_impact("Medium"),
    command("JFR.check", "Print the flight recordings.", Recorder("DCmdCheck")).taking(RECORDER_OPTIONS),
    command("JFR.dump", "Copy a flight recording to a file.", Recorder("DCmdDump")).taking(RECORDER_OPTIONS),
    command("JFR.start", "Start a flight recording.", Recorder("DCmdStart")).taking(RECORDER_OPTIONS),
    command("JFR.stop", "Stop a flight recording.", Recorder("DCmdStop")).taking(RECORDER_OPTIONS),
    command("JFR.view", "Print a table of the latest recorded events.", Recorder("DCmdView")).taking(RECORDER_OPTIONS),
    command("JVMTI.agent_load", "Start the Java agent in a jar.", Own(actions::load_java_agent))
        .taking(&[required("library path", "The jar"), optional("agent option", "What the agent is given")])
        .needing_control(),
    command("ManagementAgent.start", "Let JMX clients connect to a port.", Own(actions::start_remote_agent))
        .taking(AGENT_SETTINGS)
        .only_by_attach(),
    command("ManagementAgent.start_local", "Let this user's JMX clients connect.", Own(actions::start_local_agent))
        .only_by_attach(),
    command(
        "ManagementAgent.status",
        "Print where JMX clients can connect.",
        Own(|thread, _| management_agent::status(thread)),
    )
    .only_by_attach(),
    command("ManagementAgent.stop", "Close the port for JMX clients.", Own(actions::stop_remote_agent))
        .only_by_attach(),
    command(
        "Thread.dump_to_file",
        "Write all threads to a file, the virtual ones too.",
        Own(virtual_threads::dump_to_file),
    )
    .taking(&[
        required("filepath", "The file to write"),
        named("-format", Text, "plain or json"),
        named("-overwrite", Switch, "Replace the file if it exists"),
    ])
    .with_impact("Medium")
    .only_by_attach()
    .needing_class(virtual_threads::DUMPER),
    command("Thread.print", "Print all threads and their stacks.", Own(actions::print_threads))
        .taking(&[
            named("-l", Switch, "List the locks of java.util.concurrent that each holds"),
            named("-e", Switch, "No effect"),
        ])
        .with_impact("Medium"),
    command(
        "Thread.vthread_pollers",
        "Print how many virtual threads wait for each poller.",
        Own(virtual_threads::print_pollers),
    )
    .needing_class(virtual_threads::INSPECTOR),
    command(
        "Thread.vthread_scheduler",
        "Print the state of the virtual threads' scheduler.",
        Own(virtual_threads::print_scheduler),
    )
    .needing_class(virtual_threads::INSPECTOR),
    command("VM.caches", "Print what the class snapshot and the JIT cache have given.", Own(|_, _| Ok(caches::text()))),
    command("VM.command_line", "Print the VM's options and the program's arguments.", Own(actions::command_line)),
    command("VM.flags", "Print the flags that are not at their defaults.", Own(actions::list_flags)).taking(&[named(
        "-all",
        Switch,
        "Print every flag",
    )]),
    command(
        "VM.native_memory",
        "Print what the process's memory is used for. It needs -XX:NativeMemoryTracking=summary.",
        Own(actions::native_memory),
    )
    .taking(&[
        named("summary", Switch, "By category, which is the default"),
        named("detail", Switch, "Also the address map"),
        named("baseline", Switch, "Keep the sizes, to compare with later"),
        named("summary.diff", Switch, "The summary, with each change since the baseline"),
        named("detail.diff", Switch, "The same with the address map"),
        named("scale", Text, "KB, MB or GB"),
    ])
    .with_impact("Medium"),
    command("VM.set_flag", "Change a manageable flag.", Own(actions::set_flag))
        .taking(&[required("flag name", "The flag"), optional("string value", "Its new value")])
        .needing_control(),
    command("VM.system_properties", "Print the system properties.", Own(actions::system_properties)),
    command("VM.uptime", "Print the time since the VM started.", Own(actions::tell_uptime)),
    command("VM.version", "Print the versions of the VM and the JDK.", Own(actions::version)),
    command("help", "List the commands, or describe one.", Help).taking(&[optional("command name", "The command")]),
];
