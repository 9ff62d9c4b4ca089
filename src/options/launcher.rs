//! The options that say what to run or to show. As with `java`, the VM does not count them among its arguments.

use lanner_host::{error_line, os_text};
use lanner_vm::{LogOptions, Main, Question, Stream};

use super::files::Words;
use super::properties::{SOURCE_VERSION, module_property};
use super::{Parser, spellings, usage};

impl Parser {
    /// Gives the program's arguments.
    pub(super) fn read(&mut self, given: Vec<String>) -> Result<Vec<String>, String> {
        let mut words = Words::new(given);
        while !self.is_done
            && let Some(word) = words.next()?
        {
            self.read_word(word, &mut words)?;
        }
        Ok(words.into_rest())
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
            "-h" | "-help" | "--help" | "-?" => self.show_help(stream, usage()),
            "-X" | "--help-extra" => self.show_help(stream, usage::EXTRA.into()),
            "-Xlog:help" => self.show_help(Stream::Output, LogOptions::help()),
            "-version" | "--version" => (self.launch.version, self.is_done) = (Some(stream), true),
            "-showversion" | "--show-version" => self.launch.version = Some(stream),
            "-fullversion" | "--full-version" => self.ask(Question::FullVersion(stream)),
            "-Xinternalversion" => self.ask(Question::InternalVersion),
            "--list-modules" => self.ask(Question::ListModules),
            "-d" | "--describe-module" => self.ask(Question::DescribeModule(os_text::decode(&value()?))),
            "--validate-modules" => {
                self.set_property("jdk.module.validation", "true".into());
                self.ask(Question::ValidateModules);
            }
            "--show-resolved-modules" => self.launch.shows_resolved_modules = true,
            "-Xdiag" => self.set_property("sun.java.launcher.diag", "true".into()),
            "--dry-run" => self.launch.is_dry_run = true,
            "-disable-@files" | "--disable-@files" => rest.expands_files = false,
            "-cp" | "-classpath" | "--class-path" => self.class_path = Some(value()?),
            "-jar" => self.start(Main::Jar(value()?)),
            "-m" | "--module" => self.start(Main::Module(value()?)),
            "-p" => self.read_vm_option(format!("--module-path={}", value()?))?,
            "-checksource" | "-cs" | "-noasyncgc" => error_line!("Warning: {name} option is no longer supported."),
            "-zero" | "-dcevm" => return Err(format!("Error: {name} selects another VM than Lanner")),
            _ if name == "-XshowSettings" || name.starts_with("-XshowSettings:") => {
                self.launch.shown_settings = Some(word);
            }
            _ if let Some(image) = name.strip_prefix("-splash:") => check_splash_screen(image)?,
            _ if module_property(name).is_some() => self.read_vm_option(format!("{name}={}", value()?))?,
            _ if name.starts_with('-') => {
                let bare = spellings::sized_option(name).unwrap_or(name);
                if self.release.is_some_and(|release| release.deprecated_options.contains(&bare)) {
                    error_line!("Warning: {bare} option is deprecated and may be removed in a future release.");
                }
                self.read_vm_option(spellings::vm_option(&word).unwrap_or(word))?;
            }
            _ if (name.ends_with(".java") && os_text::to_path(name).exists()) || self.count(SOURCE_VERSION) > 0 => {
                self.add_module("ALL-DEFAULT");
                self.start(Main::Source);
                rest.put_back(word);
            }
            _ => self.start(Main::Class(word)),
        }
        Ok(())
    }

    fn show_help(&mut self, stream: Stream, text: String) {
        (self.help, self.is_done) = (Some((stream, text)), true);
    }

    fn ask(&mut self, question: Question) {
        self.launch.question = Some(question);
    }

    fn start(&mut self, main: Main) {
        (self.launch.main, self.is_done) = (Some(main), true);
    }
}

/// Without a display or without the image, `java` shows nothing either.
fn check_splash_screen(image: &str) -> Result<(), String> {
    let has_display = os_text::variable("DISPLAY").is_some_and(|display| !display.is_empty());
    if has_display && os_text::to_path(image).exists() {
        return Err(format!("Option '-splash:{image}' is not implemented. Lanner shows no splash screen."));
    }
    Ok(())
}
