//! The fields in brackets at the start of a line of `-Xlog`.

use std::time::Duration;

use jiff::{Timestamp, Zoned};

use super::tags::{Level, Tags};
use crate::base::{nano_time, own_thread_id};

/// In the order in which they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decorator {
    Time,
    UtcTime,
    Uptime,
    TimeMillis,
    UptimeMillis,
    TimeNanos,
    UptimeNanos,
    HostName,
    Process,
    Thread,
    Level,
    Tags,
}

pub const DEFAULT: [Decorator; 3] = [Decorator::Uptime, Decorator::Level, Decorator::Tags];

pub const NAMES: [(Decorator, &str, &str); 12] = [
    (Decorator::Time, "time", "t"),
    (Decorator::UtcTime, "utctime", "utc"),
    (Decorator::Uptime, "uptime", "u"),
    (Decorator::TimeMillis, "timemillis", "tm"),
    (Decorator::UptimeMillis, "uptimemillis", "um"),
    (Decorator::TimeNanos, "timenanos", "tn"),
    (Decorator::UptimeNanos, "uptimenanos", "un"),
    (Decorator::HostName, "hostname", "hn"),
    (Decorator::Process, "pid", "p"),
    (Decorator::Thread, "tid", "ti"),
    (Decorator::Level, "level", "l"),
    (Decorator::Tags, "tags", "tg"),
];

const DATE_FORMAT: &str = "%Y-%m-%dT%H:%M:%S%.3f%z";

pub fn parse(list: &str) -> Result<Vec<Decorator>, String> {
    if list.eq_ignore_ascii_case("none") {
        return Ok(Vec::new());
    }
    let one = |word: &str| {
        let row = NAMES.iter().find(|row| row.1.eq_ignore_ascii_case(word) || row.2.eq_ignore_ascii_case(word));
        row.map(|row| row.0).ok_or_else(|| format!("Invalid decorator '{word}'."))
    };
    let mut decorators = list.split(',').map(one).collect::<Result<Vec<_>, _>>()?;
    decorators.sort();
    decorators.dedup();
    Ok(decorators)
}

impl Decorator {
    /// Whether it is the same in every run.
    pub fn is_stable(self) -> bool {
        self >= Decorator::Level
    }

    pub fn text(self, level: Level, tags: Tags, uptime: Duration) -> String {
        match self {
            Decorator::Time => Zoned::now().strftime(DATE_FORMAT).to_string(),
            Decorator::UtcTime => Timestamp::now().strftime(DATE_FORMAT).to_string(),
            Decorator::Uptime => format!("{:.3}s", uptime.as_secs_f64()),
            Decorator::TimeMillis => format!("{}ms", Timestamp::now().as_millisecond()),
            Decorator::UptimeMillis => format!("{}ms", uptime.as_millis()),
            Decorator::TimeNanos => format!("{}ns", Duration::from_nanos(nano_time() as u64).as_nanos()),
            Decorator::UptimeNanos => format!("{}ns", uptime.as_nanos()),
            Decorator::HostName => sysinfo::System::host_name().unwrap_or_default(),
            Decorator::Process => std::process::id().to_string(),
            Decorator::Thread => own_thread_id().to_string(),
            Decorator::Level => level.name().into(),
            Decorator::Tags => tags.name().into(),
        }
    }
}
