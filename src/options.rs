//! The command line, as `java` reads it.

use lanner_flags::{Flags, Size};
use lanner_vm::{Launch, Main};

pub enum Request {
    Run(Box<Flags>, Launch),
    Help,
    /// There is no main class.
    Nothing,
}

const USAGE: &str = "\
Usage: lanner [options] <mainclass> [args...]
   or  lanner [options] -jar <jarfile> [args...]

    -cp, -classpath, --class-path <path>   folders and jars, separated by ':'
    -D<name>=<value>                       set a system property
    -ea, -da                               enable or disable assertions
    -Xms<size>, -Xmx<size>, -Xss<size>     initial heap, largest heap, thread stack
    -Xint, -Xmixed                         only interpret, or compile what is hot
    -Xbatch                                wait for each compile
    -XX:+<flag>, -XX:-<flag>, -XX:<flag>=<value>

Flags, with their defaults:
";

pub fn usage() -> String {
    let flags = Flags::describe()
        .into_iter()
        .map(|flag| format!("    {} = {}\n        {}\n", flag.name, flag.default, flag.help));
    USAGE.to_owned() + &flags.collect::<String>()
}

pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Request, String> {
    let mut flags = Box::<Flags>::default();
    let mut class_path = std::env::var("CLASSPATH").unwrap_or_default();
    let (mut properties, mut options, mut enables_assertions) = (Vec::new(), Vec::new(), false);
    let main = loop {
        let Some(argument) = arguments.next() else { return Ok(Request::Nothing) };
        let mut value =
            |what| arguments.next().ok_or_else(|| format!("Error: {argument} requires {what} specification"));
        match argument.as_str() {
            "-h" | "-help" | "--help" | "-?" => return Ok(Request::Help),
            "-cp" | "-classpath" | "--class-path" => class_path = value("class path")?,
            "-jar" => {
                class_path = value("jar file")?;
                break Main::Jar(class_path.clone());
            }
            name if !name.starts_with('-') => break Main::Class(argument),
            option => {
                match (option, option.strip_prefix("-D")) {
                    ("-ea" | "-enableassertions", _) => enables_assertions = true,
                    ("-da" | "-disableassertions", _) => enables_assertions = false,
                    (_, Some(property)) => {
                        let (key, value) = property.split_once('=').unwrap_or((property, ""));
                        properties.push((key.into(), value.into()));
                    }
                    _ => set_flag(&mut flags, option)?,
                }
                options.push(argument);
            }
        }
    };
    properties.insert(0, ("java.class.path".into(), class_path));
    Ok(Request::Run(flags, Launch { main, arguments: arguments.collect(), properties, enables_assertions, options }))
}

/// The `-X` options are short forms of flags.
fn set_flag(flags: &mut Flags, option: &str) -> Result<(), String> {
    let size = |what| {
        Size::parse(&option[4..])
            .filter(|size| size.0 > 0)
            .map(|size| size.0)
            .ok_or_else(|| format!("Invalid {what} size: {option}"))
    };
    let setting = match (option, option.get(..4)) {
        ("-Xint", _) => "-UseCompiler".into(),
        ("-Xmixed", _) => "+UseCompiler".into(),
        ("-Xbatch", _) => "-BackgroundCompilation".into(),
        (_, Some("-Xms")) => format!("InitialHeapSize={}", size("initial heap")?),
        (_, Some("-Xmx")) => format!("MaxHeapSize={}", size("maximum heap")?),
        (_, Some("-Xss")) => format!("ThreadStackSize={}", size("thread stack")?.div_ceil(1024)),
        (_, Some("-XX:")) => option[4..].into(),
        _ => return Err(format!("Unrecognized option: {option}")),
    };
    flags.set(&setting).map_err(|fault| fault.to_string())
}
