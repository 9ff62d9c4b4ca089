//! `-XX:CompileCommand` and its method patterns.

use std::fmt;

/// `Class::method` or `Class.method`, each part with an optional `*` at either end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MethodPattern {
    class: String,
    method: String,
    /// A prefix of the descriptor; often empty.
    descriptor: String,
}

impl MethodPattern {
    pub fn parse(text: &str) -> Option<Self> {
        let (name, descriptor) = text.split_at(text.find('(').unwrap_or(text.len()));
        let name = name.trim();
        let (class, method) = name.split_once("::").or_else(|| name.rsplit_once([' ', ',', '.']))?;
        let sound = |part: &str| !part.is_empty() && !part.trim_matches('*').contains(['*', ' ', ',', ':']);
        (sound(class) && sound(method)).then(|| MethodPattern {
            class: class.replace('.', "/"),
            method: method.into(),
            descriptor: descriptor.replace('.', "/"),
        })
    }

    /// `class` is in internal form, with slashes.
    pub fn matches(&self, class: &str, method: &str, descriptor: &str) -> bool {
        let fits = |pattern: &str, name: &str| {
            let core = pattern.trim_matches('*');
            match (pattern.starts_with('*'), pattern.ends_with('*')) {
                (true, true) => name.contains(core),
                (true, false) => name.ends_with(core),
                (false, true) => name.starts_with(core),
                (false, false) => name == core,
            }
        };
        fits(&self.class, class) && fits(&self.method, method) && descriptor.starts_with(&self.descriptor)
    }
}

impl fmt::Display for MethodPattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}{}", self.class, self.method, self.descriptor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Inline,
    DontInline,
}

/// A call that is not inlined needs all its arguments computed, which is what `blackhole` is for.
const COMMANDS: [(&str, Command); 3] =
    [("inline", Command::Inline), ("dontinline", Command::DontInline), ("blackhole", Command::DontInline)];

#[derive(Clone, Debug, Default)]
pub struct CompileCommands {
    commands: Vec<(Command, MethodPattern)>,
    echo: Vec<String>,
    quiet: bool,
}

impl CompileCommands {
    pub fn add(&mut self, line: &str) -> Result<(), String> {
        let (name, pattern) = line.trim().split_once([',', ' ']).unwrap_or((line.trim(), ""));
        if name == "quiet" {
            self.quiet = true;
            return Ok(());
        }
        let Some(&(name, command)) = COMMANDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
            return Err(format!("the command '{name}' is not implemented"));
        };
        let pattern = MethodPattern::parse(pattern).ok_or_else(|| format!("'{pattern}' is not a method pattern"))?;
        if !self.quiet {
            self.echo.push(format!("CompileCommand: {name} {pattern} bool {name} = true"));
        }
        self.commands.push((command, pattern));
        Ok(())
    }

    /// The lines that confirm the commands given before any `quiet`.
    pub fn echo(&self) -> &[String] {
        &self.echo
    }

    pub fn applies(&self, command: Command, class: &str, method: &str, descriptor: &str) -> bool {
        self.commands.iter().any(|(given, pattern)| *given == command && pattern.matches(class, method, descriptor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_pattern_matches() {
        for text in ["a.B::run", "a/B.run", "a/B run", "*::run", "*B::r*", "a.*::*u*", "a.B::run(I)"] {
            assert!(MethodPattern::parse(text).unwrap().matches("a/B", "run", "(I)V"), "{text}");
        }
        for text in ["B::run", "a.B::ru", "a.B::run(J)"] {
            assert!(!MethodPattern::parse(text).unwrap().matches("a/B", "run", "(I)V"), "{text}");
        }
    }

    #[test]
    fn quiet_silences_only_later_commands() {
        let mut commands = CompileCommands::default();
        for line in ["dontinline,A::f", "quiet", "dontinline,A::g"] {
            commands.add(line).unwrap();
        }
        assert_eq!(commands.echo(), ["CompileCommand: dontinline A.f bool dontinline = true"]);
        assert!(commands.applies(Command::DontInline, "A", "g", "()V"));
    }
}
