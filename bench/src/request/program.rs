//! Reads a `--main`, which is what would follow `java`, and compiles the program if it is source.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::options::words;
use super::workload::{self, MAIN, Workload};

const CLASS_PATH_OPTIONS: [&str; 3] = ["-cp", "-classpath", "--class-path"];
/// The launcher's other options whose value may be the next word.
const OPTIONS_WITH_VALUES: [&str; 10] = [
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-reads",
    "--add-exports",
    "--add-opens",
    "--patch-module",
    "--enable-native-access",
];

#[derive(Default)]
pub struct CommandLine {
    options: Vec<String>,
    class_path: Option<String>,
    /// `-jar` or `--module`, if the target is not a class.
    launcher_option: Option<&'static str>,
    target: String,
    arguments: Vec<String>,
}

pub struct Program {
    /// For the VM.
    pub options: Vec<String>,
    /// What ends the command: where the classes are, the one to start, and its arguments.
    pub launch: Vec<OsString>,
}

impl CommandLine {
    pub fn parse(text: &str) -> Result<CommandLine> {
        let (mut line, mut words) = (CommandLine::default(), words(text)?.into_iter());
        let mut next =
            || words.next().with_context(|| format!("--main `{text}` names no class, source, jar or module"));
        line.target = loop {
            let word = next()?;
            match word.as_str() {
                "-jar" => line.launcher_option = Some("-jar"),
                "-m" | "--module" => line.launcher_option = Some("--module"),
                option if let Some(module) = option.strip_prefix("--module=") => {
                    line.launcher_option = Some("--module");
                    break module.into();
                }
                option if CLASS_PATH_OPTIONS.contains(&option) => line.class_path = Some(next()?),
                option if let Some(path) = option.strip_prefix("--class-path=") => line.class_path = Some(path.into()),
                option if OPTIONS_WITH_VALUES.contains(&option) => line.options.extend([word, next()?]),
                option if option.starts_with(['-', '@']) => line.options.push(word),
                _ => break word,
            }
        };
        line.arguments = words.collect();
        line.launcher_option = line.launcher_option.or(line.target.ends_with(".jar").then_some("-jar"));
        Ok(line)
    }

    /// With the arguments, which are part of what is measured.
    pub fn name(&self) -> String {
        [&[workload::name_of(&self.target)], &self.arguments[..]].concat().join(" ")
    }

    /// `folder` is the program's own, for its classes. A source is compiled here, so that javac's time is not counted.
    pub fn prepare(&self, shared_class_path: Option<&str>, folder: &Path) -> Result<Program> {
        let paths: Vec<&str> = self.class_path.as_deref().into_iter().chain(shared_class_path).collect();
        let mut main = Workload::on(&self.target, Some(paths.join(":")).filter(|_| !paths.is_empty()).as_deref());
        if self.launcher_option == Some("-jar") {
            std::fs::File::open(&self.target).with_context(|| format!("cannot read {}", self.target))?;
            ensure!(paths.is_empty(), "a jar takes no class path. Put it on the class path, and name its main class");
        } else if self.launcher_option.is_none() && workload::is_class_or_source(&self.target) {
            main.take_file(&self.target, MAIN, folder)?;
        }
        let mut launch: Vec<OsString> = Vec::new();
        if !main.class_path.is_empty() {
            launch.extend(["-cp".into(), workload::join_paths(&main.class_path)?]);
        }
        launch.extend(self.launcher_option.map(OsString::from));
        launch.extend([&main.class].into_iter().chain(&self.arguments).map(OsString::from));
        Ok(Program { options: self.options.clone(), launch })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_launcher_s_forms_are_told_apart() {
        for (text, name, options, launch) in [
            ("a.Main -x 1", "a.Main -x 1", "", "a.Main -x 1"),
            ("-Da=b -cp out --add-opens m/p=q a.Main", "a.Main", "-Da=b --add-opens m/p=q", "-cp out a.Main"),
            ("-p mods -m app/a.Main -jar", "app/a.Main -jar", "-p mods", "--module app/a.Main -jar"),
        ] {
            let line = CommandLine::parse(text).unwrap();
            let program = line.prepare(None, Path::new("")).unwrap();
            assert_eq!([&line.name(), &program.options.join(" ")], [name, options]);
            assert_eq!(program.launch.join(" ".as_ref()), launch);
        }
        assert!(CommandLine::parse("-cp out").is_err());
    }
}
