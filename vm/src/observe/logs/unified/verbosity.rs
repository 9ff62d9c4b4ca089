//! `-verbose:gc` and `-verbose:class`, which the management beans can switch while the program runs.

use crossbeam::atomic::AtomicCell;

use super::OPTIONS;
use super::options::{Settings, Target};
use super::tags::{Level, Tags};

#[derive(Clone, Copy)]
pub enum Verbosity {
    Collections,
    Classes,
}

/// `None` leaves it to the options.
static SWITCHES: [AtomicCell<Option<Level>>; 2] = [const { AtomicCell::new(None) }; 2];

impl Verbosity {
    pub fn is_on(self) -> bool {
        let tags = match self {
            Verbosity::Collections => Tags::Gc,
            Verbosity::Classes => Tags::ClassLoad,
        };
        OPTIONS
            .get()
            .iter()
            .flat_map(|options| &options.outputs)
            .any(|it| it.target == Target::Stdout && lowest_level(it, tags) <= Level::Info)
    }

    pub fn switch(self, is_on: bool) {
        SWITCHES[self as usize].store(Some(if is_on { Level::Info } else { Level::Off }));
    }
}

/// The lowest level at which an output writes these tags.
pub(super) fn lowest_level(settings: &Settings, tags: Tags) -> Level {
    let switched = match (&settings.target, tags) {
        (Target::Stdout, Tags::Gc) => SWITCHES[Verbosity::Collections as usize].load(),
        (Target::Stdout, Tags::ClassLoad | Tags::ClassUnload) => SWITCHES[Verbosity::Classes as usize].load(),
        _ => None,
    };
    switched.unwrap_or(settings.levels[tags as usize])
}
