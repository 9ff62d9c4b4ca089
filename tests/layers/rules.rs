//! The rules. Each takes the files of one crate, and gives all their offences against it.

use std::fmt;

use crate::definitions::{Definitions, from_root};
use crate::outline::{Mention, Outline};

pub struct Offence {
    file: String,
    line: usize,
    text: String,
}

impl Offence {
    fn new(file: &Outline, line: usize, text: String) -> Self {
        Offence { file: file.file.clone(), line, text }
    }
}

impl fmt::Display for Offence {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.file, self.line, self.text)
    }
}

/// The place in `order` of the layer that holds `path`. All else counts as the crate's root, which comes last.
fn rank(order: &[&str], path: &[String]) -> usize {
    path.first().and_then(|first| order.iter().position(|layer| layer == first)).unwrap_or(order.len())
}

fn layer_name(order: &[&str], rank: usize) -> String {
    order.get(rank).map_or("the crate's root".to_owned(), |layer| format!("`{layer}`"))
}

pub fn upward_paths(files: &[Outline], order: &[&str]) -> Vec<Offence> {
    let mut offences = Vec::new();
    for file in files {
        let own_rank = rank(order, &file.module);
        for mention in &file.mentions {
            let Some(target) = from_root(&mention.module, &mention.path) else { continue };
            let target_rank = rank(order, &target);
            if target_rank > own_rank {
                let (layer, later) = (layer_name(order, own_rank), layer_name(order, target_rank));
                let text = format!("{layer} names `{}`, of {later}", mention.path.join("::"));
                offences.push(Offence::new(file, mention.line, text));
            }
        }
    }
    offences
}

/// An inherent `impl` gives methods to every user of the type, with no path to show where they come from.
///
/// A type such as `Meta<Class>` belongs to the last layer that defines a part of it, which is the first that can name
/// it. An alias belongs where the type that it stands for does.
pub fn foreign_impls(files: &[Outline], order: &[&str]) -> Vec<Offence> {
    let mut definitions = Definitions::of(files);
    let mut offences = Vec::new();
    for file in files {
        for block in &file.inherent_impls {
            let modules = definitions.modules_defining(&block.module, &block.paths);
            if let Some(owner) = modules.iter().map(|module| rank(order, module)).max()
                && owner != rank(order, &file.module)
            {
                let text =
                    format!("an inherent impl of `{}`, of {}", block.paths[0].join("::"), layer_name(order, owner));
                offences.push(Offence::new(file, block.line, text));
            }
        }
    }
    offences
}

pub fn stray_files(files: &[Outline], order: &[&str]) -> Vec<Offence> {
    let strays = files.iter().filter(|file| !file.module.is_empty() && rank(order, &file.module) == order.len());
    strays.map(|file| Offence::new(file, 1, format!("`{}` is not a layer", file.module[0]))).collect()
}

/// Each layer's first file needs a header, which says what the layer "must not" do unless the layer is in `top`.
pub fn poor_headers(files: &[Outline], order: &[&str], top: &[&str]) -> Vec<Offence> {
    let mut offences = Vec::new();
    for layer in order {
        let Some(file) = files.iter().find(|file| file.module == [*layer]) else {
            offences.push(Offence { file: format!("{layer}/mod.rs"), line: 1, text: "no such file".to_owned() });
            continue;
        };
        if file.header.is_empty() {
            offences.push(Offence::new(file, 1, "no header".to_owned()));
        } else if !top.contains(layer) && !file.header.to_lowercase().contains("must not") {
            offences.push(Offence::new(file, 1, "the header does not say what the layer \"must not\" do".to_owned()));
        }
    }
    offences
}

/// A compiler may name `lanner_vm::compiler`, and its tests `lanner_vm::samples` too.
pub fn paths_around_facade(files: &[Outline]) -> Vec<Offence> {
    let test_modules: Vec<_> = files.iter().flat_map(|file| &file.test_modules).collect();
    let is_in_test = |mention: &Mention| {
        mention.is_under_cfg_test || test_modules.iter().any(|module| mention.module.starts_with(module))
    };
    let mut offences = Vec::new();
    for file in files {
        for mention in file.mentions.iter().filter(|mention| mention.path[0] == "lanner_vm") {
            let is_allowed = match mention.path.get(1).map(String::as_str) {
                Some("compiler") => true,
                Some("samples") => is_in_test(mention),
                _ => false,
            };
            if !is_allowed {
                let text = format!("`{}` is outside `lanner_vm::compiler`", mention.path.join("::"));
                offences.push(Offence::new(file, mention.line, text));
            }
        }
    }
    offences
}

/// Gives every file that has the keyword `unsafe`, if there are more than `most` of them.
pub fn widespread_unsafe(files: &[Outline], most: usize) -> Vec<Offence> {
    let offence = |file: &Outline| {
        Some(Offence::new(file, file.first_unsafe_line?, format!("`unsafe` is in more than {most} files")))
    };
    let offences: Vec<Offence> = files.iter().filter_map(offence).collect();
    if offences.len() > most { offences } else { Vec::new() }
}
