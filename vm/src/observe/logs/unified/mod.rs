//! `-Xlog`: lines with a level and a set of tags, sent to the outputs that have selected them.

mod collections;
mod decorators;
mod messages;
pub mod options;
mod tags;
pub mod verbosity;

use std::fmt::Write;

use lanner_host::streams;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use self::options::{LogOptions, Settings, Target};
use self::tags::{Level, Tags};
use super::output::LogFile;
use crate::base::{is_output_stable, uptime};

pub struct UnifiedLog {
    outputs: Vec<Output>,
    counts: messages::Counts,
}

struct Output {
    settings: Settings,
    file: Option<LogFile>,
    /// Each decorator is padded to the widest that it has been.
    widths: Mutex<Vec<usize>>,
}

/// As the launcher gave them.
static OPTIONS: OnceCell<LogOptions> = OnceCell::new();
static LOG: OnceCell<UnifiedLog> = OnceCell::new();

/// For a line that comes from the class library, and is no event. The level and the tags are spelt as in the log.
pub fn write_line(level: &str, tags: &str, message: &str) {
    let level = Level::ALL.into_iter().find(|it| it.name() == level).expect("the level exists");
    let tags = *Tags::ALL.iter().find(|it| it.name() == tags).expect("the tag set exists");
    if let Some(log) = LOG.get() {
        log.write(level, tags, || message.into());
    }
}

impl UnifiedLog {
    pub fn open(options: LogOptions) -> Result<&'static UnifiedLog, String> {
        let options = OPTIONS.get_or_init(|| options);
        let open = |settings: &Settings| {
            let mut settings = settings.clone();
            settings.decorators.retain(|decorator| decorator.is_stable() || !is_output_stable());
            let file = match &settings.target {
                Target::File(name) => Some(LogFile::create(name, Some(settings.rotation))?),
                Target::Stdout | Target::Stderr => None,
            };
            Ok(Output { widths: Mutex::new(vec![0; settings.decorators.len()]), settings, file })
        };
        let outputs = options.outputs.iter().map(open).collect::<Result<_, String>>()?;
        let log = LOG.get_or_init(|| UnifiedLog { outputs, counts: Default::default() });
        options.warnings.iter().for_each(|(tags, warning)| log.write(Level::Warning, *tags, || warning.clone()));
        Ok(log)
    }

    fn listeners(&self, level: Level, tags: Tags) -> impl Iterator<Item = &Output> {
        self.outputs.iter().filter(move |output| verbosity::lowest_level(&output.settings, tags) <= level)
    }

    pub fn is_on(&self, level: Level, tags: Tags) -> bool {
        self.listeners(level, tags).next().is_some()
    }

    /// `message` runs only if an output wants it. Its lines stay together.
    pub fn write(&self, level: Level, tags: Tags, message: impl FnOnce() -> String) {
        if let Some(message) = self.is_on(level, tags).then(message).filter(|message| !message.is_empty()) {
            self.listeners(level, tags).for_each(|output| output.write(level, tags, &message));
        }
    }
}

impl Output {
    fn write(&self, level: Level, tags: Tags, message: &str) {
        // The lock also keeps the times in order.
        let mut widths = self.widths.lock();
        let (uptime, mut prefix) = (uptime(), String::new());
        for (decorator, width) in self.settings.decorators.iter().zip(widths.iter_mut()) {
            let text = decorator.text(level, tags, uptime);
            *width = text.len().max(*width);
            _ = write!(prefix, "[{text:width$}]");
        }
        let gap = if prefix.is_empty() { "" } else { " " };
        let text: String = message.lines().map(|line| format!("{prefix}{gap}{line}\n")).collect();
        match &self.file {
            Some(file) => file.write(&text),
            None if self.settings.target == Target::Stdout => streams::print(&text),
            None => streams::print_error(&text),
        }
    }
}
