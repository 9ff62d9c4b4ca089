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

/// The patterns of one flag, which a method has to match one of.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MethodPatterns(Vec<MethodPattern>);

impl MethodPatterns {
    /// Adds those of a list with commas. `Class,method` is one pattern.
    pub(crate) fn add(&mut self, text: &str) -> Option<()> {
        let several: Option<Vec<_>> = text.split(',').map(MethodPattern::parse).collect();
        self.0.extend(several.or_else(|| Some(vec![MethodPattern::parse(text)?]))?);
        Some(())
    }

    pub fn all(&self) -> &[MethodPattern] {
        &self.0
    }

    /// `class` is in internal form, with slashes.
    pub fn matches(&self, class: &str, method: &str, descriptor: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(class, method, descriptor))
    }
}

impl fmt::Display for MethodPatterns {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(MethodPattern::to_string).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_separate_patterns_unless_one_joins_a_class_to_its_method() {
        let mut patterns = MethodPatterns::default();
        for text in ["a.B::run(I),C.stop", "a.D,go"] {
            patterns.add(text).unwrap();
        }
        assert_eq!(patterns.to_string(), "a/B.run(I),C.stop,a/D.go");
        for text in ["a.B::run,", "a.B::run,C", ","] {
            assert_eq!(patterns.add(text), None, "{text}");
        }
    }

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
