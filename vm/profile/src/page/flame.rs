//! The flame graph: a box for each method, below that of its caller, as wide as its share of the samples.

use std::collections::BTreeMap;

use maud::{Markup, html};

use crate::data::{Frame, Kind, Node, Profile, total};
use crate::ranking::percent;

/// A box with less than this share is left out.
const NARROWEST: f64 = 0.0005;

/// The graph is as high as the boxes of this share need. It scrolls to the deeper ones.
const READABLE: f64 = 0.01;

const LEGEND: [(&str, &str); 9] = [
    ("level0", "interpreter"),
    ("level1", "levels 1 and 2"),
    ("level3", "level 3"),
    ("level4", "level 4"),
    ("level4 inlined", "inlined"),
    ("native", "native"),
    ("kernel", "kernel"),
    ("vm", "VM"),
    ("class", "class"),
];

/// What sets a box apart from its neighbours. The name sorts them.
type Key<'a> = (&'a str, usize, Option<u8>, bool);

#[derive(Default)]
struct Merged<'a> {
    weight: u64,
    callees: BTreeMap<Key<'a>, usize>,
}

struct Placed<'a> {
    key: Key<'a>,
    depth: usize,
    start: u64,
    weight: u64,
}

/// The lines of a method become one box. The first of the result is the root.
fn merge<'a>(profile: &'a Profile, tree: &[Node]) -> Vec<Merged<'a>> {
    let (mut merged, mut places) = (vec![Merged::default()], Vec::<usize>::with_capacity(tree.len()));
    for node in tree {
        let Frame { function, level, is_inlined, .. } = profile.frames[node.frame];
        let (caller, next) = (node.caller.map_or(0, |caller| places[caller]), merged.len());
        let key = (&*profile.functions[function].name, function, level, is_inlined);
        places.push(*merged[caller].callees.entry(key).or_insert(next));
        merged.resize_with(merged.len().max(places[places.len() - 1] + 1), Merged::default);
    }
    for (node, &place) in tree.iter().zip(&places) {
        merged[place].weight += node.weight;
    }
    // A callee comes after its caller.
    for index in (0..merged.len()).rev() {
        merged[index].weight += merged[index].callees.values().map(|&callee| merged[callee].weight).sum::<u64>();
    }
    merged
}

fn lay_out<'a>(merged: &[Merged<'a>]) -> Vec<Placed<'a>> {
    let (mut boxes, mut pending) = (Vec::new(), vec![(0, 0, 0)]);
    while let Some((index, depth, mut start)) = pending.pop() {
        for (&key, &callee) in &merged[index].callees {
            let weight = merged[callee].weight;
            if weight > 0 && weight as f64 >= NARROWEST * merged[0].weight as f64 {
                boxes.push(Placed { key, depth, start, weight });
                pending.push((callee, depth + 1, start));
            }
            start += weight;
        }
    }
    boxes
}

fn colour(kind: Kind, level: Option<u8>) -> &'static str {
    match (kind, level) {
        (Kind::Java, Some(1 | 2)) => "level1",
        (Kind::Java, Some(3)) => "level3",
        (Kind::Java, Some(4)) => "level4",
        (Kind::Java, _) => "level0",
        (Kind::NativeMethod | Kind::Symbol, _) => "native",
        (Kind::Kernel, _) => "kernel",
        (Kind::Vm, _) => "vm",
        (Kind::Class, _) => "class",
    }
}

pub fn flame_graph(profile: &Profile, tree: &[Node]) -> Markup {
    let (boxes, all) = (lay_out(&merge(profile, tree)), total(tree));
    let rows =
        boxes.iter().filter(|it| it.weight as f64 >= READABLE * all as f64).map(|it| it.depth + 2).max().unwrap_or(0);
    let fraction = |weight: u64| format!("{:.5}", weight as f64 / all as f64);
    let is_shown = |class: &str| {
        boxes.iter().any(|&Placed { key: (_, function, level, is_inlined), .. }| match class {
            "level4 inlined" => is_inlined,
            _ => colour(profile.functions[function].kind, level) == class,
        })
    };
    html! {
        .flame {
            p.legend {
                @for (class, meaning) in LEGEND.into_iter().filter(|entry| is_shown(entry.0)) { span class=(class) { (meaning) } }
                input type="search" placeholder="Highlight" aria-label="Highlight the frames with this text";
                output {}
                button type="button" hidden { "Zoom out" }
            }
            .boxes style={ "--rows:" (rows) } {
                @for &Placed { key: (name, function, level, is_inlined), depth, start, weight } in &boxes {
                    @let at_level = level.map(|level| format!(", level {level}")).unwrap_or_default();
                    div.(colour(profile.functions[function].kind, level)).inlined[is_inlined]
                        style={ "--row:" (depth) ";--start:" (fraction(start)) ";--width:" (fraction(weight)) }
                        title={ (name) ": " (percent(weight, all)) (at_level) @if is_inlined { ", inlined" } }
                        { (name) }
                }
            }
        }
    }
}
