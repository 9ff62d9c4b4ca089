//! `-XX:CompilerDirectivesFile`: rules for each compiler, in JSON with comments and bare keys.

use serde_json::{Map, Value};

use crate::{Command, CompileCommands, FlagError, MethodPattern};

/// The keys of the blocks, in the order of the compilers.
const COMPILERS: [&str; 2] = ["c1", "c2"];
/// These mean what the commands of their names do, for both compilers.
const SWITCHES: [(&str, Command); 5] = [
    ("Log", Command::Log),
    ("PrintAssembly", Command::PrintAssembly),
    ("PrintInlining", Command::PrintInlining),
    ("PrintOptoAssembly", Command::PrintOptoAssembly),
    ("BackgroundCompilation", Command::BackgroundCompilation),
];

/// What one directive tells one compiler.
#[derive(Clone, Debug, Default)]
pub struct Directive {
    methods: Vec<MethodPattern>,
    pub excludes: Option<bool>,
    inlining: Vec<(MethodPattern, bool)>,
}

/// For each compiler, in the file's order.
#[derive(Clone, Debug, Default)]
pub struct Directives([Vec<Directive>; 2]);

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn pattern(text: &str) -> Result<MethodPattern, String> {
    MethodPattern::parse(text).ok_or_else(|| format!("'{text}' is not a method pattern"))
}

fn texts<'a>(key: &str, value: &'a Value) -> Result<Vec<&'a str>, String> {
    one_or_many(value).iter().map(Value::as_str).collect::<Option<_>>().ok_or_else(|| format!("'{key}' takes strings"))
}

fn object(value: &Value) -> Result<&Map<String, Value>, String> {
    value.as_object().ok_or_else(|| format!("{value} is not an object"))
}

impl Directive {
    /// Whether the directive forces or forbids inlining this callee. Its first pattern that matches decides.
    pub fn inlines(&self, class: &str, method: &str, descriptor: &str) -> Option<bool> {
        self.inlining.iter().find(|(pattern, _)| pattern.matches(class, method, descriptor)).map(|rule| rule.1)
    }

    /// Says whether the options enable the directive.
    fn read<'a>(
        &mut self,
        options: impl Iterator<Item = (&'a String, &'a Value)>,
        switches: &mut Vec<(Command, bool)>,
    ) -> Result<bool, String> {
        let (mut enable, mut has_options) = (None, false);
        for (key, value) in options {
            let switch = || value.as_bool().ok_or_else(|| format!("'{key}' takes true or false"));
            has_options = true;
            match key.as_str() {
                "Enable" => enable = Some(switch()?),
                "Exclude" => self.excludes = Some(switch()?),
                "inline" => {
                    for text in texts(key, value)? {
                        let rest =
                            text.strip_prefix(['+', '-']).ok_or_else(|| format!("'{text}' must start with + or -"))?;
                        self.inlining.push((pattern(rest)?, text.starts_with('+')));
                    }
                }
                _ => match SWITCHES.iter().find(|(name, _)| name == key) {
                    Some(&(_, command)) => switches.push((command, switch()?)),
                    None => return Err(format!("No such key: '{key}'")),
                },
            }
        }
        Ok(enable.unwrap_or(has_options))
    }
}

impl Directives {
    /// An empty path is no file. The file's switches join `commands`.
    pub(crate) fn from_file(path: &str, commands: &mut CompileCommands) -> Result<Directives, FlagError> {
        if path.is_empty() {
            return Ok(Directives::default());
        }
        let text = lanner_host::typed_file::read(path).map_err(|error| error.to_string());
        text.and_then(|text| Directives::parse(&text, commands))
            .map_err(|cause| FlagError::Conflict(format!("Could not load the CompilerDirectivesFile {path}: {cause}")))
    }

    fn parse(text: &str, commands: &mut CompileCommands) -> Result<Directives, String> {
        let (file, mut directives) =
            (json5::from_str::<Value>(text).map_err(|it| it.to_string())?, Directives::default());
        // Among commands the last wins, and among directives the first.
        for entry in one_or_many(&file).iter().rev() {
            let entry = object(entry)?;
            let methods = texts("match", entry.get("match").ok_or("A directive has no 'match'")?)?;
            let methods: Vec<_> = methods.into_iter().map(pattern).collect::<Result<_, _>>()?;
            for (compiler, list) in COMPILERS.iter().zip(&mut directives.0) {
                let shared = entry.iter().filter(|(key, _)| *key != "match" && !COMPILERS.contains(&key.as_str()));
                let own = entry.get(*compiler).map(object).transpose()?.into_iter().flatten();
                let (mut directive, mut switches) =
                    (Directive { methods: methods.clone(), ..Directive::default() }, Vec::new());
                if directive.read(shared.chain(own), &mut switches)? {
                    list.insert(0, directive);
                    for (command, is_on) in switches {
                        for pattern in &methods {
                            commands.set(command, pattern.clone(), is_on);
                        }
                    }
                }
            }
        }
        Ok(directives)
    }

    /// The first that matches, for the quick tier (0) or for level 4 (1).
    pub fn find(&self, compiler: usize, class: &str, method: &str, descriptor: &str) -> Option<&Directive> {
        self.0[compiler].iter().find(|it| it.methods.iter().any(|pattern| pattern.matches(class, method, descriptor)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_directive_that_is_enabled_for_a_compiler_applies() {
        let text = r#"[ // comment
            { match: ["A.f", "B::*"], c2: { Exclude: true, PrintInlining: true } },
            { match: "A.*", Enable: false, Exclude: true },
            { match: "*.*", inline: ["-C.slow", "+C.*"] },
        ]"#;
        let mut commands = CompileCommands::default();
        let directives = Directives::parse(text, &mut commands).unwrap();
        let excludes = |compiler, method| directives.find(compiler, "A", method, "()V").unwrap().excludes;
        assert_eq!([excludes(0, "f"), excludes(1, "f"), excludes(1, "g")], [None, Some(true), None]);
        let inlines = |method| directives.find(0, "A", "f", "()V").unwrap().inlines("C", method, "()V");
        assert_eq!([inlines("slow"), inlines("fast")], [Some(false), Some(true)]);
        assert!(commands.applies(Command::PrintInlining, "B", "g", "()V"));
    }

    #[test]
    fn a_fault_is_named() {
        for (text, cause) in [
            ("[{match: 'A.f', Foo: true}]", "No such key: 'Foo'"),
            ("[{Exclude: true}]", "A directive has no 'match'"),
            ("{match: 'A.f', c1: {Exclude: 1}}", "'Exclude' takes true or false"),
            ("[{match: 'A.f', inline: 'B.g'}]", "'B.g' must start with + or -"),
            ("[7]", "7 is not an object"),
        ] {
            assert_eq!(Directives::parse(text, &mut CompileCommands::default()).unwrap_err(), cause);
        }
    }
}
