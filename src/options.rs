//! The command line and the option variables, as `java` reads them.

use std::collections::VecDeque;

use lanner_flags::{FlagError, Flags, Origin, Size};
use lanner_host::{error_line, limits, os_text, typed_file};
use lanner_vm::{Launch, LogOptions, Main, Stream};

use crate::words;

pub enum Request {
    Run(Box<Flags>, Box<Launch>, LogOptions),
    Help(String),
    MakeJavaHome(String),
    /// There is no main class.
    Nothing,
}

const USAGE: &str = "\
Usage: lanner [options] <mainclass> [args...]
   or  lanner [options] -jar <jarfile> [args...]
   or  lanner [options] -m <module>[/<mainclass>] [args...]
   or  lanner [options] <sourcefile> [args...]
   or  lanner --make-java-home <folder>    (a folder for JAVA_HOME, whose bin/java is Lanner)

    -cp, -classpath, --class-path <path>   folders, jars and folder/*, separated by ':'
    -p, --module-path <path>               with --add-modules, --add-reads, --add-exports, --add-opens
    --patch-module <module>=<path>         replace or add classes of a module
    -Xbootclasspath/a:<path>               more folders and jars for the boot loader
    -javaagent:<jar>[=<options>]           run an agent of java.lang.instrument before main
    --enable-preview                       allow classes that use preview features
    -D<name>=<value>                       set a system property
    -ea, -da, -esa, -dsa                   enable or disable assertions
    -Xms<size>, -Xmx<size>, -Xss<size>     initial heap, largest heap, thread stack
    -Xmn<size>                             a fixed size for eden
    -Xint, -Xmixed, -Xcomp                 only interpret, compile what is hot, or compile all
    -Xbatch                                wait for each compile
    -Xlog[:<what>], -Xlog:help             log collections, classes, compiles and more
    -version, -showversion                 print the version and exit, or go on
    -XX:StartFlightRecording[:<options>]   record with JFR, as with filename=<file>
    @<file>                                read arguments from a file
    -XX:+<flag>, -XX:-<flag>, -XX:<flag>=<value>

Flags, with their defaults:
";

/// The options that only set a property of the class library. A name that ends in a dot is numbered.
const MODULE_OPTIONS: [(&str, &str); 11] = [
    ("-p", "jdk.module.path"),
    ("--module-path", "jdk.module.path"),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--add-modules", "jdk.module.addmods."),
    ("--add-reads", "jdk.module.addreads."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
    ("--patch-module", "jdk.module.patch."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
    ("--source", "jdk.internal.javac.source"),
];
/// What scripts often carry, and means nothing here. The manual lists them.
const WITHOUT_EFFECT: [&str; 5] = ["-server", "-client", "-Xshare:auto", "-Xshare:off", "-Xshare:on"];
const SWITCHES_WITHOUT_EFFECT: [&str; 6] =
    ["UseSerialGC", "UseParallelGC", "UseG1GC", "UseZGC", "UseShenandoahGC", "FlightRecorder"];
/// They describe the VM, so `-D` does not change them. The manual lists them.
const FIXED_PROPERTIES: [&str; 7] = [
    "java.vm.name",
    "java.vm.vendor",
    "java.vm.version",
    "java.vm.specification.name",
    "java.vm.specification.vendor",
    "java.vm.specification.version",
    "jdk.debug",
];
const NATIVE_AGENTS: [&str; 3] = ["-agentlib:", "-agentpath:", "-Xrun"];

pub fn usage() -> String {
    let flags = Flags::default()
        .settings()
        .into_iter()
        .map(|flag| format!("    {} = {}\n        {}\n", flag.name, flag.value, flag.help));
    USAGE.to_owned() + &flags.collect::<String>()
}

#[derive(Default)]
struct Parser {
    flags: Box<Flags>,
    launch: Launch,
    logs: LogOptions,
    class_path: Option<String>,
    help: Option<String>,
    is_reading_environment: bool,
    /// The first. A later option may still say to ignore it.
    unrecognized: Option<String>,
    /// Once set, all that follows is the program's.
    is_done: bool,
}

/// Later options win: `JAVA_TOOL_OPTIONS`, `JDK_JAVA_OPTIONS`, the command line, then `_JAVA_OPTIONS`.
pub fn parse(arguments: impl Iterator<Item = String>) -> Result<Request, String> {
    let arguments: Vec<_> = arguments.collect();
    if arguments.first().is_some_and(|first| first == "--make-java-home") {
        let [_, folder] = &arguments[..] else { return Err("Error: --make-java-home requires one folder".into()) };
        return Ok(Request::MakeJavaHome(folder.clone()));
    }
    let launcher_options = variable("JDK_JAVA_OPTIONS", "NOTE: ")?;
    let mut parser = Parser { is_reading_environment: true, ..Parser::default() };
    parser.read_options(variable("JAVA_TOOL_OPTIONS", "")?)?;
    parser.is_reading_environment = false;
    parser.read_options(launcher_options)?;
    parser.launch.arguments = parser.read(arguments.into())?.into();
    let main = parser.launch.main.take();
    (parser.is_done, parser.is_reading_environment) = (false, true);
    parser.read_options(variable("_JAVA_OPTIONS", "")?)?;
    parser.launch.main = main;
    if let Some(fault) = parser.unrecognized.take().filter(|_| !parser.flags.options.ignores_unrecognized) {
        return Err(fault);
    }
    if parser.launch.main.as_ref().is_some_and(is_surefire) {
        parser.flags.spare_stdout();
    }
    let cpus = limits::processors();
    parser.flags.finish(cpus).map_err(|fault| fault.to_string())?;
    Ok(parser.finish())
}

/// Maven's Surefire and Failsafe read their own protocol from the stdout of the VM that they start.
fn is_surefire(main: &Main) -> bool {
    const BOOTER: &str = "org.apache.maven.surefire.booter.ForkedBooter";
    match main {
        Main::Class(name) => name == BOOTER,
        Main::Jar(path) => path.rsplit('/').next().is_some_and(|name| name.starts_with("surefirebooter")),
        Main::Module(_) | Main::Source => false,
    }
}

fn variable(name: &str, note: &str) -> Result<Vec<String>, String> {
    let Some(text) = os_text::variable(name) else {
        return Ok(Vec::new());
    };
    error_line!("{note}Picked up {name}: {text}");
    words::of_variable(&text).ok_or_else(|| format!("Error: Unmatched quote in environment variable {name}"))
}

fn read_file(path: &str) -> Result<String, String> {
    typed_file::read(path).map_err(|error| format!("Error: could not open `{path}': {error}"))
}

/// The words still to read. Those from a file are not expanded again.
struct Words {
    expanded: VecDeque<String>,
    given: VecDeque<String>,
}

impl Words {
    fn next(&mut self) -> Result<Option<String>, String> {
        while self.expanded.is_empty() {
            let Some(word) = self.given.pop_front() else { break };
            match word.strip_prefix('@').filter(|rest| !rest.is_empty()) {
                Some(literal) if literal.starts_with('@') => self.expanded.push_back(literal.into()),
                Some(path) => self.expanded = words::of_argument_file(&read_file(path)?).into(),
                None => self.expanded.push_back(word),
            }
        }
        Ok(self.expanded.pop_front())
    }
}

impl Parser {
    fn read_options(&mut self, words: Vec<String>) -> Result<(), String> {
        self.read(words.into())?;
        if self.is_done {
            Err("Error: An environment variable may hold only options, and no program to run".into())
        } else {
            Ok(())
        }
    }

    /// Gives the program's arguments.
    fn read(&mut self, given: VecDeque<String>) -> Result<VecDeque<String>, String> {
        let mut words = Words { expanded: VecDeque::new(), given };
        while !self.is_done
            && let Some(word) = words.next()?
        {
            self.read_word(word, &mut words)?;
        }
        words.expanded.append(&mut words.given);
        Ok(words.expanded)
    }

    fn read_word(&mut self, word: String, rest: &mut Words) -> Result<(), String> {
        let (name, attached) = word.split_once('=').filter(|_| word.starts_with("--")).unzip();
        let name = name.unwrap_or(&word);
        let mut value = || match attached {
            Some(value) => Ok(value.to_owned()),
            None => rest.next()?.ok_or_else(|| format!("Error: {name} requires a value")),
        };
        let stream = if name.starts_with("--") { Stream::Output } else { Stream::Error };
        match name {
            "-h" | "-help" | "--help" | "-?" => (self.help, self.is_done) = (Some(usage()), true),
            "-Xlog:help" => (self.help, self.is_done) = (Some(LogOptions::help()), true),
            "-version" | "--version" => (self.launch.version, self.is_done) = (Some(stream), true),
            "-showversion" | "--show-version" => self.launch.version = Some(stream),
            "-cp" | "-classpath" | "--class-path" => self.class_path = Some(value()?),
            "-jar" => self.start(Main::Jar(value()?)),
            "-m" | "--module" => self.start(Main::Module(value()?)),
            _ if let Some((_, property)) = MODULE_OPTIONS.iter().find(|(option, _)| *option == name) => {
                let value = value()?;
                if name == "--patch-module" {
                    self.read_patch(&value)?;
                }
                self.launch.options.push(format!("{}={value}", if name == "-p" { "--module-path" } else { name }));
                self.set_property(property, value);
            }
            _ if name.starts_with('-') => {
                self.read_vm_option(&word)?;
                self.launch.options.push(word);
            }
            _ if (name.ends_with(".java") && os_text::to_path(name).exists())
                || self.count("jdk.internal.javac.source") > 0 =>
            {
                self.set_property("jdk.module.addmods.", "ALL-DEFAULT".into());
                self.start(Main::Source);
                rest.expanded.push_front(word);
            }
            _ => self.start(Main::Class(word)),
        }
        Ok(())
    }

    fn start(&mut self, main: Main) {
        (self.launch.main, self.is_done) = (Some(main), true);
    }

    fn count(&self, prefix: &str) -> usize {
        self.launch.properties.iter().filter(|(key, _)| key.starts_with(prefix)).count()
    }

    fn set_property(&mut self, key: &str, value: String) {
        let number = if key.ends_with('.') { self.count(key).to_string() } else { String::new() };
        self.launch.properties.push((format!("{key}{number}"), value));
    }

    fn read_vm_option(&mut self, option: &str) -> Result<(), String> {
        let (head, scope) = option.split_once(':').unwrap_or((option, ""));
        let is_switch_without_effect = || {
            option
                .strip_prefix("-XX:")
                .and_then(|it| it.strip_prefix(['+', '-']))
                .is_some_and(|it| SWITCHES_WITHOUT_EFFECT.contains(&it))
        };
        match head {
            "-ea" | "-enableassertions" => self.launch.assertions.set(&os_text::decode(scope), true),
            "-da" | "-disableassertions" => self.launch.assertions.set(&os_text::decode(scope), false),
            "-esa" | "-enablesystemassertions" => self.launch.assertions.in_boot_classes = true,
            "-dsa" | "-disablesystemassertions" => self.launch.assertions.in_boot_classes = false,
            _ if let Some(selection) = log_selection(head, scope) => {
                self.logs.add(&selection).map_err(|fault| {
                    format!("[error][logging] {fault}\nInvalid -Xlog option '{option}', see error log for details.")
                })?;
            }
            _ if let Some(property) = option.strip_prefix("-D") => self.read_property(property)?,
            _ if let Some(rest) = option.strip_prefix("-XX:StartFlightRecording")
                && let Some(options) =
                    rest.strip_prefix(['=', ':']).or(rest.is_empty().then_some("dumponexit=false")) =>
            {
                self.launch.recordings.push(options.into());
            }
            "-javaagent" if !scope.is_empty() => {
                self.launch.agents.push(scope.into());
                self.set_property("jdk.module.addmods.", "java.instrument".into());
            }
            "-Xbootclasspath/a" => self.launch.boot_class_path.extend(entries_of(scope)),
            "--enable-preview" => self.launch.enables_preview = true,
            _ if NATIVE_AGENTS.iter().any(|agent| option.starts_with(agent)) => {
                return Err(format!("Native agents (JVMTI), and so debuggers, are not implemented: {option}"));
            }
            _ if WITHOUT_EFFECT.contains(&option) || is_switch_without_effect() => {}
            _ => self.set_flags(option)?,
        }
        Ok(())
    }

    /// The class library reads the same text for its own loaders, and reports a module that is patched twice.
    fn read_patch(&mut self, patch: &str) -> Result<(), String> {
        let (module, path) = patch.split_once('=').ok_or("Missing '=' after module name")?;
        self.launch.patches.push((module.into(), entries_of(path).collect()));
        Ok(())
    }

    /// What follows `-D`.
    fn read_property(&mut self, property: &str) -> Result<(), String> {
        let (key, value) = property.split_once('=').unwrap_or((property, ""));
        let names_folders = !matches!(value, "" | "\"\"");
        let refuse = |remedy| Err(format!("-D{property} is not supported. Use {remedy} instead."));
        match key {
            "java.class.path" => self.class_path = Some(value.into()),
            "java.ext.dirs" if names_folders => return refuse("-classpath"),
            "java.endorsed.dirs" if names_folders => return refuse("--upgrade-module-path"),
            _ if FIXED_PROPERTIES.contains(&key) => {}
            _ if is_module_property(key) => {
                error_line!(
                    "Lanner VM warning: Ignoring system property option '-D{property}', whose name is reserved."
                );
            }
            _ => self.launch.properties.push((key.into(), value.into())),
        }
        Ok(())
    }

    fn set_flags(&mut self, option: &str) -> Result<(), String> {
        let origin = if self.is_reading_environment { Origin::Environment } else { Origin::CommandLine };
        let Some(settings) = settings_of(option)? else {
            let fault = format!("Unrecognized option: {option}");
            return if option.starts_with("-X") { Ok(_ = self.unrecognized.get_or_insert(fault)) } else { Err(fault) };
        };
        for setting in settings {
            match self.flags.set_from(&setting, origin) {
                Err(fault @ FlagError::Unrecognized { .. }) => _ = self.unrecognized.get_or_insert(fault.to_string()),
                other => other.map_err(|fault| fault.to_string())?,
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Request {
        let class_path = self.class_path.take().or_else(|| os_text::variable("CLASSPATH")).unwrap_or_default();
        let class_path = match &self.launch.main {
            _ if let Some(text) = self.help.take() => return Request::Help(text),
            None if self.launch.version.is_none() && self.flags.stress.compile_the_world.is_empty() => {
                return Request::Nothing;
            }
            Some(Main::Jar(path)) => path.clone(),
            _ => class_path.split(':').map(expand_wildcard).collect::<Vec<_>>().join(":"),
        };
        self.set_property("java.class.path", class_path);
        if let Some(Main::Module(main)) = &self.launch.main {
            self.set_property("jdk.module.main", main.split('/').next().unwrap_or_default().to_owned());
        }
        decode_for_java(&mut self.launch);
        Request::Run(self.flags, Box::new(self.launch), self.logs)
    }
}

fn entries_of(path: &str) -> impl Iterator<Item = String> {
    path.split(':').filter(|entry| !entry.is_empty()).map(str::to_owned)
}

/// Whether only one of `MODULE_OPTIONS` may set it.
fn is_module_property(key: &str) -> bool {
    let unnumbered = key.trim_end_matches(|c: char| c.is_ascii_digit());
    key.starts_with("jdk.module.") && MODULE_OPTIONS.iter().any(|(_, property)| *property == unnumbered)
}

/// What the program sees is in the locale's characters. The names of files that the VM opens itself stay bytes.
fn decode_for_java(launch: &mut Launch) {
    let main = match &mut launch.main {
        Some(Main::Class(name) | Main::Jar(name) | Main::Module(name)) => Some(name),
        Some(Main::Source) | None => None,
    };
    let properties = launch.properties.iter_mut().flat_map(|(key, value)| [key, value]);
    let lists = [&mut launch.arguments, &mut launch.options, &mut launch.recordings];
    for text in lists.into_iter().flatten().chain(properties).chain(main) {
        *text = os_text::decode(text);
    }
}

/// `-Xlog` and its older spellings.
fn log_selection(head: &str, rest: &str) -> Option<String> {
    Some(match (head, rest) {
        ("-Xlog", _) => rest.into(),
        ("-Xloggc", file) => format!("gc:\"{file}\""),
        ("-verbose", "gc") | ("-XX", "+PrintGC") => "gc".into(),
        ("-verbose", "class" | "") => "class+load".into(),
        _ => return None,
    })
}

/// `folder/*` is the jars directly in the folder.
fn expand_wildcard(entry: &str) -> String {
    let Some(folder) = entry.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/')) else {
        return entry.into();
    };
    let names = std::fs::read_dir(os_text::to_path(if folder.is_empty() { "." } else { folder }))
        .into_iter()
        .flatten()
        .flatten();
    let paths = names.map(|file| format!("{folder}{}", os_text::from_os(file.file_name())));
    let jars: Vec<_> = paths.filter(|path| path.ends_with(".jar") || path.ends_with(".JAR")).collect();
    if jars.is_empty() { entry.into() } else { jars.join(":") }
}

/// The `-X` options are short forms of flags.
fn settings_of(option: &str) -> Result<Option<Vec<String>>, String> {
    let size = |what| {
        Size::parse(&option[4..])
            .filter(|size| size.0 > 0)
            .map(|size| size.0)
            .ok_or_else(|| format!("Invalid {what} size: {option}"))
    };
    let setting = match (option, option.get(..4)) {
        ("-Xint", _) => return Ok(Some(vec!["-UseCompiler".into(), "+UseInterpreter".into()])),
        ("-Xmixed", _) => return Ok(Some(vec!["+UseCompiler".into(), "+UseInterpreter".into()])),
        ("-Xcomp", _) => return Ok(Some(vec!["+UseCompiler".into(), "-UseInterpreter".into()])),
        ("-Xbatch", _) => "-BackgroundCompilation".into(),
        (_, Some("-Xms")) => format!("InitialHeapSize={}", size("initial heap")?),
        (_, Some("-Xmx")) => format!("MaxHeapSize={}", size("maximum heap")?),
        (_, Some("-Xmn")) => {
            let size = size("initial young generation")?;
            return Ok(Some(vec![format!("NewSize={size}"), format!("MaxNewSize={size}")]));
        }
        (_, Some("-Xss")) => format!("ThreadStackSize={}", size("thread stack")?.div_ceil(1024)),
        (_, Some("-XX:")) => option[4..].into(),
        _ => return Ok(None),
    };
    Ok(Some(vec![setting]))
}
