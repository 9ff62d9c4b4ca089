//! `-Xlog[:[selections][:[output][:[decorators][:output options]]]]`

use lanner_flags::Size;

use super::decorators::Decorator;
use super::tags::{Level, Tags};
use super::{decorators, tags};
use crate::observe::logs::output::Rotation;

const DEFAULT_ROTATION: Rotation = Rotation { count: 5, size: 20 << 20 };
const MAX_FILE_COUNT: u32 = 1000;

/// What all the `-Xlog` options come to.
pub struct LogOptions {
    pub(super) outputs: Vec<Settings>,
    /// About the options themselves.
    pub(super) warnings: Vec<(Tags, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Settings {
    pub target: Target,
    pub decorators: Vec<Decorator>,
    /// The lowest level that is written, for each tag set.
    pub levels: [Level; Tags::ALL.len()],
    pub rotation: Rotation,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Target {
    Stdout,
    Stderr,
    File(String),
}

impl Settings {
    fn new(target: Target, level: Level) -> Settings {
        let (decorators, levels) = (decorators::DEFAULT.into(), [level; Tags::ALL.len()]);
        Settings { target, decorators, levels, rotation: DEFAULT_ROTATION }
    }
}

impl Default for LogOptions {
    fn default() -> Self {
        let mut stdout = Settings::new(Target::Stdout, Level::Warning);
        stdout.levels[Tags::JfrStartup as usize] = Level::Info;
        LogOptions { outputs: vec![stdout], warnings: Vec::new() }
    }
}

impl LogOptions {
    /// Applies what follows `-Xlog:`.
    pub fn add(&mut self, option: &str) -> Result<(), String> {
        match option {
            "disable" => self.outputs.clear(),
            // Each line is written at once.
            "async" | "async:drop" | "async:stall" => {}
            _ => self.configure(option)?,
        }
        Ok(())
    }

    /// For `-verbose` and its kin, which leave the decorators as they are.
    pub fn add_to_stdout(&mut self, selections: &str) {
        let stdout = self.outputs.iter().find(|output| output.target == Target::Stdout);
        let decorators = stdout.map_or(decorators::DEFAULT.into(), |output| output.decorators.clone());
        self.configure(selections).expect("the launcher's own selections are valid");
        if let Some(stdout) = self.outputs.iter_mut().find(|output| output.target == Target::Stdout) {
            stdout.decorators = decorators;
        }
    }

    pub fn warn_of_old_option(&mut self, old: &str, new: &str) {
        self.warnings.push((Tags::Gc, format!("{old} is deprecated. Will use {new} instead.")));
    }

    fn warn(&mut self, text: String) {
        self.warnings.push((Tags::Logging, text));
    }

    fn configure(&mut self, option: &str) -> Result<(), String> {
        let mut is_quoted = false;
        let mut parts = option.split(|letter| {
            is_quoted ^= letter == '"';
            letter == ':' && !is_quoted
        });
        let [selections, output, decorators, file_options] = [(); 4].map(|()| parts.next().filter(|it| !it.is_empty()));
        // No message has several lines.
        let file_options = file_options
            .map(|all| {
                Vec::from_iter(
                    all.split(',').filter(|it| !matches!(*it, "foldmultilines=true" | "foldmultilines=false")),
                )
                .join(",")
            })
            .filter(|rest| !rest.is_empty());
        if let Some(excess) = parts.next() {
            self.warn(format!("Ignoring excess -Xlog options: \"{excess}\""));
        }
        let target = target(output.unwrap_or("stdout"))?;
        let known = self.outputs.iter().position(|it| it.target == target);
        let mut settings = known.map_or_else(|| Settings::new(target, Level::Off), |index| self.outputs[index].clone());
        for selection in selections.unwrap_or("all").split(',') {
            let (sets, level) = tags::select(selection)?;
            if sets.is_empty() && level != Level::Off {
                let name = selection.split('=').next().unwrap_or_default();
                self.warn(format!("No tag set matches selection: {name}. -Xlog:help lists them."));
            }
            sets.into_iter().for_each(|set| settings.levels[set as usize] = level);
        }
        settings.decorators = decorators.map_or(Ok(decorators::DEFAULT.into()), decorators::parse)?;
        match (file_options, &settings.target, known) {
            (None, ..) => {}
            (Some(options), Target::File(_), None) => settings.rotation = rotation(&options)?,
            _ => self.warn("Output options for existing outputs are ignored.".into()),
        }
        match known {
            Some(index) => self.outputs[index] = settings,
            None => self.outputs.push(settings),
        }
        Ok(())
    }

    pub fn help() -> String {
        let sets: String =
            Tags::ALL.iter().map(|set| format!(" {:16} {}\n", set.name().replace(',', "+"), set.help())).collect();
        let decorators: Vec<_> = decorators::NAMES.iter().map(|row| format!("{} ({})", row.1, row.2)).collect();
        format!(
            "-Xlog Usage: -Xlog[:[selections][:[output][:[decorators][:output-options]]]]\n \
             Selections are separated by commas, and each is tag[+tag...][*][=level], or all[=level].\n \
             Without the *, a selection matches only the set of exactly those tags. The default level is info.\n\n\
             Available log levels:\n off, trace, debug, info, warning, error\n\n\
             Available log decorators:\n {}\n The default is uptime,level,tags; none leaves them out.\n\n\
             Available log tags:\n{sets}\n\
             Available log outputs:\n stdout, stderr, file=NAME\n \
             In a name, %p stands for the process id and %t for the time at start.\n \
             A file takes the options filesize=SIZE (20M; 0 for no limit) and filecount=N (5; 0 keeps no older file).\n\n\
             Examples:\n -Xlog:gc,safepoint\n -Xlog:jit*=debug:file=jit.log:uptime:filecount=0\n \
             -Xlog:disable -Xlog:deoptimization=debug:stderr:none\n",
            decorators.join(", ")
        )
    }
}

fn target(output: &str) -> Result<Target, String> {
    let name = match output.split_once('=').filter(|(kind, _)| !kind.contains('"')) {
        None if matches!(output, "stdout" | "#0") => return Ok(Target::Stdout),
        None if matches!(output, "stderr" | "#1") => return Ok(Target::Stderr),
        None => output,
        Some(("file", name)) => name,
        Some(_) => return Err(format!("Unsupported log output type: {output}")),
    };
    match name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name) {
        name if name.contains('"') => Err(format!("Output name can not be partially quoted: {output}")),
        name => Ok(Target::File(name.into())),
    }
}

fn rotation(options: &str) -> Result<Rotation, String> {
    let mut rotation = DEFAULT_ROTATION;
    for option in options.split(',') {
        match option.split_once('=').unwrap_or((option, "")) {
            ("filecount", count) => {
                rotation.count = (count.parse().ok().filter(|&count| count <= MAX_FILE_COUNT))
                    .ok_or_else(|| format!("Invalid option: filecount must be in range [0, {MAX_FILE_COUNT}]"))?;
            }
            ("filesize", size) => {
                rotation.size = Size::parse(size).ok_or_else(|| format!("Invalid option: filesize={size}"))?.0 as u64;
            }
            (name, _) => return Err(format!("Invalid option '{name}' for log file output.")),
        }
    }
    Ok(rotation)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(options: &[&str]) -> LogOptions {
        let mut all = LogOptions::default();
        options.iter().for_each(|option| all.add(option).unwrap());
        all
    }

    #[test]
    fn later_selections_amend_the_same_output() {
        let [stdout] = &parsed(&["all=debug,gc=off", "class*=trace::tags,u"]).outputs[..] else { panic!() };
        let levels = [Tags::Gc, Tags::ClassLoad, Tags::Safepoint].map(|set| stdout.levels[set as usize]);
        assert_eq!(levels, [Level::Off, Level::Trace, Level::Debug]);
        assert_eq!(stdout.decorators, [Decorator::Uptime, Decorator::Tags]);
    }

    #[test]
    fn a_quoted_file_name_may_hold_separators() {
        let [file] = &parsed(&["disable", r#"gc:"a:b=c.log":none:filesize=1k"#]).outputs[..] else { panic!() };
        assert_eq!(
            (&file.target, file.rotation),
            (&Target::File("a:b=c.log".into()), Rotation { count: 5, size: 1024 })
        );
        assert_eq!(file.levels[Tags::Safepoint as usize], Level::Off);
    }

    #[test]
    fn faults_are_named() {
        for (option, message) in [
            ("gc::foo", "Invalid decorator 'foo'."),
            ("gc:pipe=x", "Unsupported log output type: pipe=x"),
            ("gc:x::foo=1", "Invalid option 'foo' for log file output."),
            ("gc:x::filecount=-1", "Invalid option: filecount must be in range [0, 1000]"),
            ("gc:\"x", "Output name can not be partially quoted: \"x"),
        ] {
            assert_eq!(LogOptions::default().add(option), Err(message.into()));
        }
    }
}
