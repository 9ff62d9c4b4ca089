//! Finds the module that defines a type, through imports, re-exports, globs and aliases.

use std::collections::HashMap;

use crate::outline::{Meaning, Outline, Segments};

/// What `path`, written in `module`, is from the crate's root, if it starts with `crate`, `super` or `self`.
pub fn from_root(module: &[String], path: &[String]) -> Option<Segments> {
    let mut absolute = match path[0].as_str() {
        "crate" => Vec::new(),
        "super" | "self" => module.to_vec(),
        _ => return None,
    };
    for segment in path {
        match segment.as_str() {
            "crate" | "self" => {}
            "super" => absolute.truncate(absolute.len().saturating_sub(1)),
            _ => absolute.push(segment.clone()),
        }
    }
    Some(absolute)
}

enum Found {
    Module(Segments),
    /// A type, by the module that defines it.
    TypeIn(Segments),
}

pub struct Definitions<'a> {
    meanings: HashMap<(Segments, String), Vec<&'a Meaning>>,
    /// The lookups that are under way, since globs may import each other.
    open: Vec<(Segments, String)>,
}

impl<'a> Definitions<'a> {
    pub fn of(files: &'a [Outline]) -> Self {
        let mut meanings: HashMap<_, Vec<_>> = HashMap::new();
        for binding in files.iter().flat_map(|file| &file.bindings) {
            meanings.entry((binding.module.clone(), binding.name.clone())).or_default().push(&binding.meaning);
        }
        Definitions { meanings, open: Vec::new() }
    }

    /// The modules that define the types in `paths`, which are written in `module`. Other crates' types have none.
    pub fn modules_defining(&mut self, module: &[String], paths: &[Segments]) -> Vec<Segments> {
        let found = paths.iter().flat_map(|path| self.follow(module, path));
        found.map(|(Found::Module(module) | Found::TypeIn(module))| module).collect()
    }

    fn follow(&mut self, module: &[String], path: &[String]) -> Vec<Found> {
        let (last, parents) = path.split_last().unwrap();
        if matches!(last.as_str(), "crate" | "super" | "self") {
            return from_root(module, path).into_iter().map(Found::Module).collect();
        }
        if parents.is_empty() {
            return self.look_up(module, last);
        }
        let Some(Found::Module(parent)) = self.follow(module, parents).pop() else { return Vec::new() };
        let found = self.look_up(&parent, last);
        let is_made_by_macro = found.is_empty() && self.meanings_of(&parent, last).is_empty();
        if is_made_by_macro { vec![Found::TypeIn(parent)] } else { found }
    }

    fn meanings_of(&self, module: &[String], name: &str) -> Vec<&'a Meaning> {
        self.meanings.get(&(module.to_vec(), name.to_owned())).cloned().unwrap_or_default()
    }

    fn look_up(&mut self, module: &[String], name: &str) -> Vec<Found> {
        let lookup = (module.to_vec(), name.to_owned());
        if self.open.contains(&lookup) {
            return Vec::new();
        }
        self.open.push(lookup);
        let meanings = self.meanings_of(module, name);
        let mut found = if meanings.is_empty() { self.look_up_in_globs(module, name) } else { Vec::new() };
        for meaning in meanings {
            match meaning {
                Meaning::Module => found.push(Found::Module([module, &[name.to_owned()]].concat())),
                Meaning::Type => found.push(Found::TypeIn(module.to_vec())),
                Meaning::Alias(paths) => found.extend(paths.iter().flat_map(|path| self.follow(module, path))),
                Meaning::Import(path) => found.extend(self.follow(module, path)),
            }
        }
        self.open.pop();
        found
    }

    fn look_up_in_globs(&mut self, module: &[String], name: &str) -> Vec<Found> {
        let mut found = Vec::new();
        for glob in self.meanings_of(module, "*") {
            if let Meaning::Import(path) = glob
                && let Some(Found::Module(source)) = self.follow(module, path).pop()
            {
                found.extend(self.look_up(&source, name));
            }
        }
        found
    }
}
