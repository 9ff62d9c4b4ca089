//! The parameters of a diagnostic command, and the reading of its arguments. The errors are in HotSpot's words.

use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Switch,
    Number,
    Text,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Switch => "BOOLEAN",
            Kind::Number => "INT",
            Kind::Text => "STRING",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// It is given as `name=value`, anywhere or not at all.
    Named,
    /// These are given in their order.
    Required,
    Optional,
}

pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub place: Place,
    pub help: &'static str,
}

impl Parameter {
    fn check(&self, value: &str) -> Result<(), String> {
        let fault = match self.kind {
            Kind::Switch if !["true", "false"].contains(&&*value.to_lowercase()) => "Boolean",
            Kind::Number if value.parse::<i64>().is_err() => "Integer",
            _ => return Ok(()),
        };
        Err(format!("{fault} parsing error in command argument '{}'. Could not parse: {value}.", self.name))
    }
}

/// Values by their parameters' names.
pub struct Arguments(Vec<(&'static str, String)>);

impl Arguments {
    pub fn parse(parameters: &[Parameter], text: &str) -> Result<Arguments, String> {
        let mut arguments = Arguments(Vec::new());
        for word in words(text)? {
            let (parameter, value) = arguments.assign(parameters, &word)?;
            parameter.check(value)?;
            if arguments.text(parameter.name).is_some() {
                return Err("Duplicates in diagnostic command arguments".into());
            }
            arguments.0.push((parameter.name, value.into()));
        }
        match parameters.iter().find(|it| it.place == Place::Required && arguments.text(it.name).is_none()) {
            Some(missing) => Err(format!("The argument '{}' is mandatory.", missing.name)),
            None => Ok(arguments),
        }
    }

    /// The parameter that the next word is for, and its value.
    fn assign<'a>(&self, parameters: &'a [Parameter], word: &'a str) -> Result<(&'a Parameter, &'a str), String> {
        let (key, value) = word.split_once('=').map_or((word, None), |(key, value)| (key, Some(value)));
        match (parameters.iter().find(|parameter| parameter.name == key), value) {
            (Some(parameter), Some(value)) => return Ok((parameter, value)),
            (Some(parameter), None) if parameter.kind == Kind::Switch => return Ok((parameter, "true")),
            (Some(parameter), None) if parameter.place == Place::Named => return Ok((parameter, "")),
            _ => {}
        }
        let looks_named = word.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        match parameters.iter().find(|it| it.place != Place::Named && self.text(it.name).is_none()) {
            Some(parameter) if !looks_named => Ok((parameter, word)),
            _ => Err(format!("Unknown argument '{key}' in diagnostic command.")),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (*name, &**value))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.all().find(|argument| argument.0 == name).map(|argument| argument.1)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}

/// Quotes of either kind keep spaces within a word.
fn words(text: &str) -> Result<Vec<String>, String> {
    let (mut words, mut word, mut open_quote) = (Vec::new(), None::<String>, None);
    for character in text.chars() {
        match open_quote {
            Some(quote) if character == quote => open_quote = None,
            None if character == '"' || character == '\'' => {
                open_quote = Some(character);
                word.get_or_insert_default();
            }
            None if character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    if open_quote.is_some() {
        return Err("Format error in diagnostic command arguments".into());
    }
    words.extend(word);
    Ok(words)
}

pub fn syntax(command: &str, parameters: &[Parameter]) -> String {
    let (mut usage, mut details) = (format!("Syntax : {command}"), String::new());
    if parameters.iter().any(|parameter| parameter.place == Place::Named) {
        usage += " [options]";
    }
    for Parameter { name, kind, place, help } in parameters {
        match place {
            Place::Named => {}
            Place::Required => _ = write!(usage, " <{name}>"),
            Place::Optional => _ = write!(usage, " [<{name}>]"),
        }
        _ = writeln!(details, "\t{name} : {help} ({})", kind.name());
    }
    format!("{usage}\n{details}")
}
