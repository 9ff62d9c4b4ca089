//! The command line and the option variables, as `java` reads them.
//!
//! This file puts the sources of options in order. `launcher.rs` reads the options that say what to run, and hands the
//! others to `vm.rs`.

mod class_path;
mod files;
mod launcher;
mod logs;
mod properties;
mod spellings;
mod usage;
mod vm;
pub mod words;

use lanner_flags::{Flags, JdkRelease, Origin};
use lanner_host::{error_line, limits, os_text};
use lanner_vm::{Launch, LogOptions, Main, Release, Stream};

pub use self::usage::usage;

pub enum Request {
    Run(Box<Flags>, Box<Launch>, LogOptions),
    /// It needs no VM.
    Print(Stream, String),
    MakeJavaHome(String),
    /// There is no main class.
    Nothing,
}

#[derive(Default)]
struct Parser {
    /// `None` if there is no JDK, which is reported only when one is needed.
    release: Option<&'static Release>,
    flags: Box<Flags>,
    launch: Launch,
    logs: LogOptions,
    /// That of `-Xloggc`.
    gc_log_file: Option<String>,
    /// That of `-XX:Flags`.
    flags_file: Option<String>,
    class_path: Option<String>,
    help: Option<(Stream, String)>,
    is_reading_environment: bool,
    is_reading_options_file: bool,
    /// The first. A later option may still say to ignore it.
    unrecognized: Option<String>,
    /// Once set, all that follows is the program's.
    is_done: bool,
}

/// Later options win: `JAVA_TOOL_OPTIONS`, `JDK_JAVA_OPTIONS`, the command line, then `_JAVA_OPTIONS`.
pub fn parse(arguments: impl Iterator<Item = String>, release: Option<&'static Release>) -> Result<Request, String> {
    let arguments: Vec<_> = arguments.collect();
    if arguments.first().is_some_and(|first| first == "--make-java-home") {
        let [_, folder] = &arguments[..] else { return Err("Error: --make-java-home requires one folder".into()) };
        return Ok(Request::MakeJavaHome(folder.clone()));
    }
    let launcher_options = variable("JDK_JAVA_OPTIONS", "NOTE: ")?;
    let mut parser = Parser { release, is_reading_environment: true, ..Parser::default() };
    parser.flags.jdk_release = release.map(|it| JdkRelease(it.number.into())).unwrap_or_default();
    parser.read_options(variable("JAVA_TOOL_OPTIONS", "")?)?;
    parser.is_reading_environment = false;
    parser.read_options(launcher_options)?;
    parser.launch.arguments = parser.read(arguments)?;
    let main = parser.launch.main.take();
    (parser.is_done, parser.is_reading_environment) = (false, true);
    parser.read_options(variable("_JAVA_OPTIONS", "")?)?;
    parser.launch.main = main;
    parser.read_flags_file()?;
    parser.finish_flags()?;
    parser.finish_logs()?;
    Ok(parser.into_request())
}

fn variable(name: &str, note: &str) -> Result<Vec<String>, String> {
    let Some(text) = os_text::variable(name) else {
        return Ok(Vec::new());
    };
    error_line!("{note}Picked up {name}: {text}");
    words::of_variable(&text).ok_or_else(|| format!("Error: Unmatched quote in environment variable {name}"))
}

impl Parser {
    fn read_options(&mut self, words: Vec<String>) -> Result<(), String> {
        self.read(words)?;
        if self.is_done {
            Err("Error: An environment variable may hold only options, and no program to run".into())
        } else {
            Ok(())
        }
    }

    fn origin(&self) -> Origin {
        if self.is_reading_environment { Origin::Environment } else { Origin::CommandLine }
    }

    fn finish_flags(&mut self) -> Result<(), String> {
        if let Some(fault) = self.unrecognized.take().filter(|_| !self.flags.options.ignores_unrecognized) {
            return Err(fault);
        }
        if self.launch.main.as_ref().is_some_and(is_surefire) {
            self.flags.spare_stdout();
        }
        let sizing = &self.flags.sizing;
        limits::heed_cgroups(sizing.use_container_support);
        limits::fix_processors(sizing.active_processor_count.try_into().unwrap_or(0));
        self.flags.finish(limits::processors()).map_err(|fault| fault.to_string())?;
        if self.flags.options.print_warnings {
            self.flags.warnings.iter().for_each(|warning| error_line!("Lanner VM warning: {warning}"));
        }
        Ok(())
    }

    fn into_request(mut self) -> Request {
        if let Some((stream, text)) = self.help {
            return Request::Print(stream, text);
        }
        if self.flags.options.print_initial {
            return Request::Print(Stream::Output, Flags::default().listing());
        }
        let launch = &self.launch;
        let has_work = launch.main.is_some() || launch.version.is_some() || launch.question.is_some();
        if !has_work && self.flags.stress.compile_the_world.is_empty() {
            return Request::Nothing;
        }
        let class_path = match &self.launch.main {
            Some(Main::Jar(path)) => path.clone(),
            _ => class_path::expand(
                &self.class_path.take().or_else(|| os_text::variable("CLASSPATH")).unwrap_or_default(),
            ),
        };
        self.set_property("java.class.path", class_path);
        if let Some(Main::Module(main)) = &self.launch.main {
            self.set_property("jdk.module.main", main.split('/').next().unwrap_or_default().to_owned());
        }
        decode_for_java(&mut self.launch);
        Request::Run(self.flags, Box::new(self.launch), self.logs)
    }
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

/// What the program sees is in the locale's characters. The names of files that the VM opens itself stay bytes.
fn decode_for_java(launch: &mut Launch) {
    let main = match &mut launch.main {
        Some(Main::Class(name) | Main::Jar(name) | Main::Module(name)) => Some(name),
        Some(Main::Source) | None => None,
    };
    let properties = launch.properties.iter_mut().flat_map(|(key, value)| [key, value]);
    for text in launch.arguments.iter_mut().chain(&mut launch.options).chain(properties).chain(main) {
        *text = os_text::decode(text);
    }
}
