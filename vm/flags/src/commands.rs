//! `-XX:CompileCommand`: commands and options for the methods that match a pattern.

use crate::MethodPattern;

macro_rules! commands {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command {
            $($(#[$doc])* $variant,)*
        }

        const COMMANDS: &[(&str, Command)] = &[$(($name, Command::$variant),)*];
    };
}

commands! {
    Exclude "exclude",
    CompileOnly "compileonly",
    Inline "inline",
    DontInline "dontinline",
    /// The arguments are always computed. An empty static method is then not called, and any other is not inlined.
    Blackhole "blackhole",
    Print "print",
    Log "log",
    BackgroundCompilation "BackgroundCompilation",
    PrintCompilation "PrintCompilation",
    PrintInlining "PrintInlining",
    PrintAssembly "PrintAssembly",
    PrintOptoAssembly "PrintOptoAssembly",
    PrintLir "PrintLIR",
    /// The only one whose value is a number.
    CompileThresholdScaling "CompileThresholdScaling",
}

const USAGE: &str = "\
Usage: '-XX:CompileCommand=<option>,<method pattern>' - to set boolean option to true
Usage: '-XX:CompileCommand=<option>,<method pattern>,<value>'
Use:   '-XX:CompileCommand=help' for more information and to list all option.";

#[derive(Clone, Debug)]
struct Rule {
    command: Command,
    pattern: MethodPattern,
    /// A switch is 0 or 1.
    value: f64,
}

#[derive(Clone, Debug, Default)]
pub struct CompileCommands {
    rules: Vec<Rule>,
    lines: Vec<String>,
    echo: Vec<String>,
    is_quiet: bool,
}

fn command_named(name: &str) -> Result<(&'static str, Command), String> {
    let found = COMMANDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.copied().ok_or_else(|| format!("Unrecognized option '{name}'"))
}

/// Takes a pattern's words: its class, method and descriptor may be separated like any others.
fn take_pattern(words: &mut &[&str]) -> Result<MethodPattern, String> {
    let first = words.first().ok_or("Method pattern missing from command")?;
    let name_words = if first.split('(').next().is_some_and(|name| name.contains(['.', ':'])) { 1 } else { 2 };
    let has_descriptor = words.get(name_words).is_some_and(|word| word.starts_with('('));
    let text =
        words.split_off(..words.len().min(name_words + usize::from(has_descriptor))).unwrap_or_default().join(" ");
    MethodPattern::parse(&text).ok_or_else(|| format!("'{text}' is not a method pattern"))
}

impl CompileCommands {
    /// A malformed line only adds a complaint to the echo.
    pub fn add(&mut self, line: &str) {
        self.lines.push(line.into());
        let words: Vec<&str> = line.split([',', ' ', '\t']).filter(|word| !word.is_empty()).collect();
        if let Err(cause) = self.add_words(&words) {
            let complaint = "CompileCommand: An error occurred during parsing";
            self.echo.push(format!("{complaint}\nError: {cause}\nLine: '{line}'\n\n{USAGE}\n"));
        }
    }

    fn add_words(&mut self, mut words: &[&str]) -> Result<(), String> {
        match words.split_off_first().map(|name| (*name, name.to_ascii_lowercase())) {
            None => {}
            Some((_, name)) if name == "quiet" => self.is_quiet = true,
            Some((_, name)) if name == "help" => {
                let names: String = COMMANDS.iter().map(|(name, _)| format!("\n    {name}")).collect();
                self.echo.push(format!("{USAGE}\n\nAll available options:\n    quiet{names}"));
            }
            // The older form: a pattern, then any number of `NAME` and `TYPE,NAME,VALUE`.
            Some((_, name)) if name == "option" => {
                let pattern = take_pattern(&mut words)?;
                while !words.is_empty() {
                    let (name, value, length) = match *words {
                        ["bool" | "double", name, value, ..] => (name, Some(value), 3),
                        _ => (words[0], None, 1),
                    };
                    self.add_rule(command_named(name)?, pattern.clone(), value)?;
                    words = &words[length..];
                }
            }
            Some((name, _)) => {
                let (command, pattern) = (command_named(name)?, take_pattern(&mut words)?);
                if let [_, extra, ..] = words {
                    return Err(format!("Unrecognized text '{extra}' after the value"));
                }
                self.add_rule(command, pattern, words.first().copied())?;
            }
        }
        Ok(())
    }

    fn add_rule(
        &mut self,
        (name, command): (&str, Command),
        pattern: MethodPattern,
        text: Option<&str>,
    ) -> Result<(), String> {
        let unreadable = || format!("Value cannot be read for option '{name}'");
        let (value, setting) = if command == Command::CompileThresholdScaling {
            let text = text.ok_or_else(|| format!("Option '{name}' is not followed by a value"))?;
            let value = text.parse().ok().filter(|it| (0.0..f64::INFINITY).contains(it)).ok_or_else(unreadable)?;
            (value, format!("double {name} = {value:.6}"))
        } else {
            let value: bool = text.unwrap_or("true").parse().map_err(|_| unreadable())?;
            (u8::from(value).into(), format!("bool {name} = {value}"))
        };
        if !self.is_quiet {
            self.echo.push(format!("CompileCommand: {name} {pattern} {setting}"));
        }
        self.rules.push(Rule { command, pattern, value });
        Ok(())
    }

    pub(crate) fn set(&mut self, command: Command, pattern: MethodPattern, is_on: bool) {
        self.rules.push(Rule { command, pattern, value: u8::from(is_on).into() });
    }

    /// An empty path is no file. The error is a warning: start scripts name files that need not exist.
    pub(crate) fn add_file(&mut self, path: &str) -> Result<(), String> {
        if !path.is_empty() {
            let text = lanner_host::typed_file::read(path)
                .map_err(|error| format!("Could not read the CompileCommandFile {path}: {error}"))?;
            for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
                self.add(line);
            }
        }
        Ok(())
    }

    /// Each entry is a pattern, or a class for all its methods, or `::method` for that of any class.
    pub(crate) fn add_compile_only(&mut self, list: &str) {
        for entry in list.split([',', ' ']).filter(|entry| !entry.is_empty()) {
            let any_class = if entry.starts_with(['.', ':']) { "*" } else { "" };
            let any_method = if entry.contains(['.', ':']) { "" } else { "::*" };
            self.add(&format!("compileonly,{any_class}{entry}{any_method}"));
        }
    }

    pub(crate) fn lines(&self) -> &[String] {
        &self.lines
    }

    /// The complaints, and the lines that confirm the commands given before any `quiet`.
    pub fn echo(&self) -> &[String] {
        &self.echo
    }

    pub fn is_quiet(&self) -> bool {
        self.is_quiet
    }

    /// Those that any method has.
    pub fn values(&self, command: Command) -> impl Iterator<Item = f64> {
        self.rules.iter().filter(move |rule| rule.command == command).map(|rule| rule.value)
    }

    /// That of the last rule that matches.
    pub fn value(&self, command: Command, class: &str, method: &str, descriptor: &str) -> Option<f64> {
        let matches = |rule: &&Rule| rule.command == command && rule.pattern.matches(class, method, descriptor);
        self.rules.iter().rfind(matches).map(|rule| rule.value)
    }

    /// `DontInline` also follows from `exclude` and `blackhole`.
    pub fn applies(&self, command: Command, class: &str, method: &str, descriptor: &str) -> bool {
        let is_on = |command| self.value(command, class, method, descriptor).is_some_and(|value| value != 0.0);
        is_on(command) || (command == Command::DontInline && (is_on(Command::Exclude) || is_on(Command::Blackhole)))
    }

    /// By `exclude`, or by `compileonly` commands none of which names it.
    pub fn excludes(&self, class: &str, method: &str, descriptor: &str) -> bool {
        let is_restricted = self.rules.iter().any(|rule| rule.command == Command::CompileOnly);
        self.applies(Command::Exclude, class, method, descriptor)
            || (is_restricted && !self.applies(Command::CompileOnly, class, method, descriptor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(lines: &[&str]) -> CompileCommands {
        let mut commands = CompileCommands::default();
        for line in lines {
            commands.add(line);
        }
        commands
    }

    #[test]
    fn quiet_silences_only_later_commands() {
        let commands = commands(&["dontinline,A::f", "quiet", "dontinline,A::g"]);
        assert_eq!(commands.echo(), ["CompileCommand: dontinline A.f bool dontinline = true"]);
        assert!(commands.applies(Command::DontInline, "A", "g", "()V"));
    }

    #[test]
    fn each_spelling_of_an_option_sets_it() {
        for line in [
            "CompileThresholdScaling,a.B::f,0.5",
            "compilethresholdscaling a/B f 0.5",
            "CompileThresholdScaling,a/B.f,(I)V,0.5",
            "CompileThresholdScaling,a.B::f(I)V,0.5",
            "option,a.B::f,PrintInlining,double,CompileThresholdScaling,0.5",
        ] {
            assert_eq!(
                commands(&[line]).value(Command::CompileThresholdScaling, "a/B", "f", "(I)V"),
                Some(0.5),
                "{line}"
            );
        }
    }

    #[test]
    fn the_last_rule_that_matches_wins() {
        let commands = commands(&["exclude,A::*", "exclude,A::g,false"]);
        assert!(commands.excludes("A", "f", "()V") && !commands.excludes("A", "g", "()V"));
    }

    #[test]
    fn a_malformed_line_complains_and_sets_nothing() {
        for (line, cause) in [
            ("foo,A::f", "Unrecognized option 'foo'"),
            ("exclude", "Method pattern missing from command"),
            ("exclude,a*b::f", "'a*b::f' is not a method pattern"),
            ("exclude,A::f,maybe", "Value cannot be read for option 'exclude'"),
            ("CompileThresholdScaling,A::f", "Option 'CompileThresholdScaling' is not followed by a value"),
        ] {
            let commands = commands(&["quiet", line]);
            assert!(
                commands.echo()[0].contains(&format!("\nError: {cause}\nLine: '{line}'\n")),
                "{:?}",
                commands.echo()
            );
            assert!(commands.rules.is_empty());
        }
    }
}
