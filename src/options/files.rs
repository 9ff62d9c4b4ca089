//! The three kinds of file that hold options: `@FILE`, `-XX:VMOptionsFile` and `-XX:Flags`.

use std::collections::VecDeque;

use lanner_flags::Origin;
use lanner_host::typed_file;

use super::{Parser, words};

/// The words still to read. Those from a file are not expanded again.
pub struct Words {
    expanded: VecDeque<String>,
    given: VecDeque<String>,
    pub expands_files: bool,
}

impl Words {
    pub fn new(given: Vec<String>) -> Words {
        Words { expanded: VecDeque::new(), given: given.into(), expands_files: true }
    }

    pub fn next(&mut self) -> Result<Option<String>, String> {
        while self.expanded.is_empty() {
            let Some(word) = self.given.pop_front() else { break };
            match word.strip_prefix('@').filter(|rest| self.expands_files && !rest.is_empty()) {
                Some(literal) if literal.starts_with('@') => self.expanded.push_back(literal.into()),
                Some(path) => {
                    let text =
                        typed_file::read(path).map_err(|error| format!("Error: could not open `{path}': {error}"))?;
                    self.expanded = words::of_argument_file(&text).into();
                }
                None => self.expanded.push_back(word),
            }
        }
        Ok(self.expanded.pop_front())
    }

    pub fn put_back(&mut self, word: String) {
        self.expanded.push_front(word);
    }

    pub fn into_rest(self) -> Vec<String> {
        self.expanded.into_iter().chain(self.given).collect()
    }
}

impl Parser {
    /// Its options count as if they stood in its place.
    pub(super) fn read_options_file(&mut self, path: &str) -> Result<(), String> {
        if std::mem::replace(&mut self.is_reading_options_file, true) {
            return Err(format!("A VM options file may not refer to a VM options file: '{path}'"));
        }
        let text = typed_file::read(path).map_err(|error| format!("Could not open options file '{path}': {error}"))?;
        for option in words::of_variable(&text).ok_or_else(|| format!("Unmatched quote in {path}"))? {
            self.read_vm_option(option)?;
        }
        self.is_reading_options_file = false;
        Ok(())
    }

    /// It has flags without their `-XX:`. Any other option wins over it.
    pub(super) fn read_flags_file(&mut self) -> Result<(), String> {
        let Some(path) = self.flags_file.take() else { return Ok(()) };
        let text = typed_file::read(&path).map_err(|error| format!("Could not open settings file {path}: {error}"))?;
        let (settings, given) = (words::of_argument_file(&text), self.flags.clone());
        for setting in &settings {
            let name = setting.trim_start_matches(['+', '-']).split([':', '=']).next().unwrap_or_default();
            if !given.is_set(name) {
                self.set_flag_from(setting, Origin::ConfigFile)?;
            }
        }
        self.launch.options.splice(..0, settings);
        Ok(())
    }
}
