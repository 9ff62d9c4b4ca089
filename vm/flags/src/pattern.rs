//! The patterns that name methods in flags.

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
}
