//! `-XX:Profile`: gathers samples throughout the run, and writes its files at exit.

mod hot_code;
mod symbols;

use std::time::Duration;

use lanner_host::streams::print_error;
use lanner_profile::{Format, Profile, rank, summary};
use parking_lot::Mutex;

use self::hot_code::HotCode;
use super::explain::Stories;
use super::names::plain;
use super::output::LogFile;
use super::tally::{Identity, TALLY, Tally};
use crate::base::{CpuClock, flags, uptime};
use crate::code::{Task, Wanted};
use crate::event::{Event, Reader, Weight};
use crate::observe::properties::system_property;
use crate::observe::sampler::{self, Client, Wish};
use crate::thread::samples;

const ALLOCATIONS_PER_SECOND: u64 = 300;
const METHODS_WITH_STORIES: usize = 40;
const METHODS_IN_SUMMARY: usize = 5;

pub struct Profiler {
    files: Vec<(Format, LogFile)>,
    stories: Stories,
    hot_code: Mutex<HotCode>,
}

impl Profiler {
    /// Opens the files, and starts the sampling.
    pub fn start() -> Result<Profiler, String> {
        let flags = &flags().profiler;
        let endings = || Format::ENDINGS.map(|(ending, _)| ending).join(", ");
        let format_of = |name: &String| {
            Format::of_file(name).ok_or_else(|| format!("Profile: '{name}' ends in none of {}", endings()))
        };
        let formats: Vec<Format> = flags.files.iter().map(format_of).collect::<Result<_, _>>()?;
        let open = |(format, name): (Format, &String)| Ok((format, LogFile::create(name, None)?));
        let files = formats.into_iter().zip(&flags.files).map(open).collect::<Result<_, String>>()?;
        let period = Some(Duration::from_millis(flags.interval_millis.into()));
        sampler::set_wish(Client::Profile, Wish { period, allocations_per_second: Some(ALLOCATIONS_PER_SECOND) });
        Ok(Profiler { files, stories: Stories::new(|_| true), hot_code: Mutex::default() })
    }

    fn finish(&self) {
        let (seconds, cpu_seconds) = (uptime().as_secs_f64(), CpuClock::of_process().read().as_secs_f64());
        sampler::set_wish(Client::Profile, Wish::default());
        // While it is locked, no class is unloaded.
        let tally = &mut *TALLY.lock();
        let listings = self.hot_code.lock().finish(tally);
        let command = plain(system_property("sun.java.command"));
        let mut profile =
            Profile { command, seconds, cpu_seconds, lost: samples::lost(), listings, ..tally.to_profile() };
        symbols::name_all(&mut profile, tally);
        self.add_stories(&mut profile, tally);
        for (format, file) in &self.files {
            file.finish(&format.write(&profile));
        }
        let names: Vec<String> = self.files.iter().map(|(_, file)| plain(file.name())).collect();
        let count = profile.samples;
        print_error(&format!(
            "Profile of {count} samples, in {}:\n{}",
            names.join(", "),
            summary(&profile, METHODS_IN_SUMMARY)
        ));
    }

    fn add_stories(&self, profile: &mut Profile, tally: &Tally) {
        let (shares, loaded) = (tally.shares(), tally.loaded_methods());
        for cost in rank(profile, &profile.time).into_iter().take(METHODS_WITH_STORIES) {
            profile.functions[cost.function].story =
                match (loaded.get(&cost.function), tally.functions.get_index(cost.function)) {
                    (Some(&method), _) => method.body().map(|_| self.stories.tell(method, &shares)),
                    (None, Some((Identity::Method(key), _))) => self.stories.tell_of_unloaded(key, &shares),
                    _ => None,
                };
        }
    }
}

impl Reader for Profiler {
    fn want(&self, task: &Task, wanted: &mut Wanted) {
        self.stories.want(task, wanted);
        HotCode::want(task, wanted);
    }

    fn read(&self, event: &Event) {
        match *event {
            Event::Sampled { sample } => {
                TALLY.lock().add(sample);
                if let (Some(pc), Weight::Millis(millis)) = (sample.compiled_pc, sample.weight) {
                    self.hot_code.lock().count(pc, millis);
                }
            }
            Event::Noted { task, notes, code: Some(_) } => self.hot_code.lock().keep_listing(task, &notes.listing),
            Event::Sweeping => {
                let tally = &mut TALLY.lock();
                self.hot_code.lock().list_retired(tally);
            }
            Event::Skipped { task, .. } | Event::Freed { task, .. } => self.hot_code.lock().forget(task),
            Event::ClassUnloaded { class } => TALLY.lock().forget(class),
            Event::RevisionUnloaded { revision } => TALLY.lock().forget_methods_of(revision),
            Event::Exiting => self.finish(),
            _ => {}
        }
        self.stories.read(event);
    }
}
