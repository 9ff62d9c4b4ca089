//! The ranked methods, each of which opens to its lines, its machine code and its story.

use maud::{Markup, html};

use super::{assembly, megabytes};
use crate::data::{Profile, total};
use crate::ranking::{Cost, percent, rank};

const MOST_METHODS: usize = 40;
const MOST_PARTS: usize = 8;

pub fn by_time(profile: &Profile) -> Markup {
    let (costs, all) = (rank(profile, &profile.time), total(&profile.time));
    html! {
        h3 { "Methods, by their own time" }
        p.note { "An inlined method counts for itself, unless it is small and has no loop. The total includes all that a method calls." }
        .ranking #time {
            .heading { span { "own" } span { "total" } span { "level" } span { "method" } }
            @for (index, cost) in ranked(&costs).enumerate() {
                details open[index == 0] {
                    summary {
                        span { (percent(cost.own, all)) } span { (percent(cost.total, all)) }
                        span { @if let Some(level) = cost.level() { (level) } }
                        (title(profile, cost))
                    }
                    (parts(profile, cost, "Of that, in small inlined methods and in native code", &|weight| percent(weight, all)))
                    @if cost.levels.len() > 1 {
                        h4 { "Levels" }
                        table { @for &(level, weight) in &cost.levels { @if let Some(level) = level {
                            tr { td { (percent(weight, all)) } td { "level " (level) } }
                        } } }
                    }
                    (assembly::of_function(profile, cost.function, all))
                    @if let Some(story) = &profile.functions[cost.function].story { h4 { "Story" } pre { (story) } }
                }
            }
        }
    }
}

pub fn by_allocation(profile: &Profile) -> Markup {
    let (costs, all) = (rank(profile, &profile.allocation), total(&profile.allocation));
    html! {
        h3 { "Methods, by what they allocate" }
        .ranking #allocation {
            .heading { span { "own" } span { "total" } span { "bytes" } span { "method" } }
            @for (index, cost) in ranked(&costs).enumerate() {
                details open[index == 0] {
                    summary {
                        span { (percent(cost.own, all)) } span { (percent(cost.total, all)) } span { (megabytes(cost.own)) }
                        (title(profile, cost))
                    }
                    (parts(profile, cost, "Classes", &megabytes))
                }
            }
        }
    }
}

fn ranked(costs: &[Cost]) -> impl Iterator<Item = &Cost> {
    costs.iter().take(MOST_METHODS).filter(|cost| cost.own > 0)
}

fn title(profile: &Profile, cost: &Cost) -> Markup {
    html! {
        span {
            (profile.functions[cost.function].name)
            @if let Some(place) = cost.hottest_place(profile) { " " small { (place) } }
        }
    }
}

fn parts(profile: &Profile, cost: &Cost, heading_of_details: &str, spell: &dyn Fn(u64) -> String) -> Markup {
    let function = &profile.functions[cost.function];
    let lines: Vec<_> = cost.lines.iter().filter_map(|&(line, weight)| Some((function.place(line)?, weight))).collect();
    let details: Vec<_> =
        cost.details.iter().map(|&(detail, weight)| (profile.functions[detail].name.clone(), weight)).collect();
    html! {
        @for (heading, rows) in [("Lines", lines), (heading_of_details, details)] {
            @if !rows.is_empty() {
                h4 { (heading) }
                table { @for (name, weight) in rows.iter().take(MOST_PARTS) { tr { td { (spell(*weight)) } td { (name) } } } }
            }
        }
    }
}
