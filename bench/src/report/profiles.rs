//! The profiles of one workload's columns, and how each differs from the first: as text, and for the page.

use lanner_profile::{flame_graph, summary};
use maud::{Markup, html};

use super::rows::{self, duration};
use super::{grid, page};
use crate::results::profile::{Difference, Profiled};
use crate::results::{Kind, Measured};

const METHODS_IN_TEXT: usize = 5;
const METHODS_IN_PAGE: usize = 15;

/// With the name of its column.
type Named<'a> = (&'a str, &'a Profiled);

fn profiles(workload: &Measured) -> Vec<Named<'_>> {
    workload.cells.iter().filter_map(|cell| Some((cell.column.name.as_str(), cell.profile.as_ref()?))).collect()
}

pub fn has_any(workload: &Measured) -> bool {
    !profiles(workload).is_empty()
}

fn each(kind: &Kind) -> &'static str {
    if *kind == Kind::Program { "run" } else { rows::iteration_name(kind).0 }
}

fn heading((column, profiled): Named, kind: &Kind) -> String {
    let (samples, time) = (profiled.profile.samples, duration(profiled.seconds_per_iteration()));
    format!("Profile of '{column}': {time} of CPU time per {}, in a process of {samples} samples", each(kind))
}

/// A heading, and a table unless nothing differs.
fn comparison(first: Named, other: Named, kind: &Kind, count: usize) -> (String, Option<Vec<Vec<String>>>) {
    let differences = other.1.differences_from(first.1);
    if differences.is_empty() {
        return (
            format!("No method differs between '{}' and '{}' beyond the noise of sampling.", first.0, other.0),
            None,
        );
    }
    let row = |Difference { method, reference, other }: &Difference| {
        let change = format!("{}{}", if other > reference { '+' } else { '-' }, duration((other - reference).abs()));
        vec![method.clone(), duration(*reference), duration(*other), change]
    };
    let headings = ["method", first.0, other.0, "change"].map(String::from).into();
    let rows = [headings].into_iter().chain(differences.iter().take(count).map(row)).collect();
    (format!("What differs in '{}', as own CPU time per {}", other.0, each(kind)), Some(rows))
}

pub fn text(workload: &Measured) -> String {
    let (profiles, mut text) = (profiles(workload), String::new());
    for &named in &profiles {
        text += &format!("\n{}\n{}", heading(named, &workload.kind), summary(&named.1.profile, METHODS_IN_TEXT));
    }
    for &other in profiles.iter().skip(1) {
        let (heading, rows) = comparison(profiles[0], other, &workload.kind, METHODS_IN_TEXT);
        text += &format!("\n{heading}\n{}", rows.map(|rows| grid::table(rows, 1)).unwrap_or_default());
    }
    text
}

pub fn section(workload: &Measured) -> Markup {
    let profiles = profiles(workload);
    html! {
        @for &other in profiles.iter().skip(1) {
            @match comparison(profiles[0], other, &workload.kind, METHODS_IN_PAGE) {
                (heading, Some(rows)) => { h3 { (heading) } (page::table(&rows)) }
                (heading, None) => p.note { (heading) }
            }
        }
        @for &named in &profiles {
            @let profile = &named.1.profile;
            h3 { (heading(named, &workload.kind)) }
            @if profile.time.iter().any(|node| node.weight > 0) {
                (flame_graph(profile, &profile.time))
                pre { (summary(profile, METHODS_IN_PAGE)) }
            }
        }
    }
}
