//! The format of `-XX:JitEventLog`: one JSON object on each line, of which the first is `start`.
//!
//! Within a version, events and fields may be added, so a reader ignores those that it does not know. Times,
//! addresses and whatever else varies between runs are left out under `-XX:+StableJitOutput`.

mod records;

pub use records::*;

pub const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("this is no JIT event log: its first record is not `start`")]
    NoStart,
    #[error("the event log has version {0}, and only version {VERSION} can be read")]
    Version(u32),
    #[error("line {line} of the event log: {fault}")]
    Malformed { line: usize, fault: serde_json::Error },
}

impl Record {
    /// With its newline.
    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("a record holds only text and numbers") + "\n"
    }
}

/// A last line without its newline is still being written, and is left out.
pub fn read(log: &str) -> Result<Vec<Record>, ReadError> {
    let parse =
        |(index, line)| serde_json::from_str(line).map_err(|fault| ReadError::Malformed { line: index + 1, fault });
    let mut records = log.split_inclusive('\n').filter(|line| line.ends_with('\n')).enumerate().map(parse);
    match records.next() {
        Some(Ok(start @ Record { event: Event::Start { version: VERSION, .. }, .. })) => {
            std::iter::once(Ok(start)).chain(records).collect()
        }
        Some(Ok(Record { event: Event::Start { version, .. }, .. })) => Err(ReadError::Version(version)),
        _ => Err(ReadError::NoStart),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "{\"event\":\"start\",\"version\":1,\"vm\":\"Lanner\"}\n";

    #[test]
    fn a_record_keeps_its_spelling() {
        let line = r#"{"event":"retired","id":7,"level":4,"method":{"class":"a.B","name":"f\n","descriptor":"()V"},"osr_bci":16,"cause":"trapped","time_ns":5}"#;
        assert_eq!(read(&format!("{START}{line}\n")).unwrap()[1].to_line().trim_end(), line);
    }

    #[test]
    fn later_additions_and_an_unfinished_line_are_passed_over() {
        let log = format!("{START}{{\"event\":\"new\",\"x\":1}}\n{{\"event\":\"exit\",\"more\":[]}}\n{{\"eve");
        let events: Vec<Event> = read(&log).unwrap().into_iter().skip(1).map(|record| record.event).collect();
        assert_eq!(events, [Event::Unknown, Event::Exit]);
    }

    #[test]
    fn other_files_are_refused() {
        assert!(matches!(read(""), Err(ReadError::NoStart)));
        assert!(matches!(read(&START.replace(":1", ":2")), Err(ReadError::Version(2))));
        assert!(matches!(read(&format!("{START}oops\n")), Err(ReadError::Malformed { line: 2, .. })));
    }
}
