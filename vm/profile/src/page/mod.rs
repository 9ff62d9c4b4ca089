//! The page: one file, which may fetch nothing.

mod assembly;
mod flame;
mod methods;

use maud::{DOCTYPE, PreEscaped, html};

pub use self::flame::flame_graph;
use crate::data::{Profile, total};

/// A page with a `flame_graph` needs both. The script goes after the last graph.
pub const STYLE: &str = include_str!("flame.css");
pub const SCRIPT: &str = include_str!("flame.js");

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn page(profile: &Profile) -> String {
    let (title, millis, bytes) =
        (format!("Profile of {}", profile.command), total(&profile.time), total(&profile.allocation));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(STYLE)) }
            }
            body {
                h1 { (title) }
                p.note {
                    (profile.samples) " samples stand for " (format!("{:.2}", millis as f64 / 1e3)) " s of the "
                    (format!("{:.2}", profile.cpu_seconds)) " s of CPU time, in a run of "
                    (format!("{:.2}", profile.seconds)) " s."
                    @if profile.lost > 0 { " " (profile.lost) " more were lost, since they were not read in time." }
                }
                h2 { "CPU time" }
                @if millis == 0 { p { "The run was too short for a sample." } } @else {
                    (flame_graph(profile, &profile.time))
                    (methods::by_time(profile))
                }
                h2 { "Allocation" }
                @if bytes == 0 { p { "Too little was allocated for a sample." } } @else {
                    p.note { "About " (megabytes(bytes)) " in all, estimated from samples." }
                    (flame_graph(profile, &profile.allocation))
                    (methods::by_allocation(profile))
                }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string()
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}
