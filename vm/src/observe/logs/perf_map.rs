//! The file from which `perf` takes the names of compiled code.

use super::names;
use super::output::LogFile;
use crate::code::stubs;
use crate::event::{Event, Reader};

pub struct PerfMap(LogFile);

impl PerfMap {
    pub fn create() -> Result<PerfMap, String> {
        let file = LogFile::create_in_shared_folder(&format!("/tmp/perf-{}.map", std::process::id()))?;
        let stubs = stubs().extent.clone();
        file.write(&format!("{:#x} {:#x} Lanner stubs\n", stubs.start, stubs.len()));
        Ok(PerfMap(file))
    }
}

impl Reader for PerfMap {
    fn read(&self, event: &Event) {
        if let Event::Compiled { task, code, .. } = event {
            let (start, size, level) = (code.space.start(), code.size, task.level as u8);
            self.0.write(&format!("{start:#x} {size:#x} {} [level {level}]\n", names::subject(task)));
        }
    }
}
