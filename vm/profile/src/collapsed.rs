//! Collapsed stacks, which `flamegraph.pl`, speedscope and others read: a line for each stack, with its weight.

use std::collections::BTreeMap;

use crate::data::{Frame, Node, Profile};

/// By the custom of those tools, `_[j]` marks a compiled method and `_[i]` an inlined one.
pub fn collapse(profile: &Profile, tree: &[Node]) -> String {
    let spell = |frame: &Frame| {
        let mark = match frame.level {
            _ if frame.is_inlined => "_[i]",
            Some(1..) => "_[j]",
            _ => "",
        };
        profile.functions[frame.function].name.replace([';', '\n'], "_") + mark
    };
    let mut weights: BTreeMap<String, u64> = BTreeMap::new();
    for node in tree.iter().filter(|node| node.weight > 0) {
        let mut names: Vec<String> = profile.stack(tree, node).map(spell).collect();
        names.reverse();
        *weights.entry(names.join(";")).or_default() += node.weight;
    }
    weights.into_iter().map(|(stack, weight)| format!("{stack} {weight}\n")).collect()
}
