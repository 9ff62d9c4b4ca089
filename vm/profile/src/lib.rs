//! A finished profile as plain data, its ranking, and the files that show it. It knows no running VM.

mod collapsed;
mod data;
mod page;
mod ranking;

pub use self::collapsed::collapse;
pub use self::data::{Frame, Function, Instruction, Kind, Listing, Node, Profile, Unreadable};
pub use self::page::{SCRIPT, STYLE, flame_graph, page};
pub use self::ranking::{Cost, rank, summary};

/// The kinds of file, which their names tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Page,
    Json,
    CollapsedTime,
    CollapsedAllocation,
}

impl Format {
    pub const ENDINGS: [(&str, Format); 4] = [
        (".html", Format::Page),
        (".json", Format::Json),
        (".alloc.collapsed", Format::CollapsedAllocation),
        (".collapsed", Format::CollapsedTime),
    ];

    pub fn of_file(name: &str) -> Option<Format> {
        Self::ENDINGS.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format)
    }

    pub fn write(self, profile: &Profile) -> String {
        match self {
            Format::Page => page(profile),
            Format::Json => profile.to_json(),
            Format::CollapsedTime => collapse(profile, &profile.time),
            Format::CollapsedAllocation => collapse(profile, &profile.allocation),
        }
    }
}
