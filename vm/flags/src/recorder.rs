//! `-XX:FlightRecorderOptions`.

use crate::{FlagError, Size};

const DEEPEST_STACK: usize = 2048;

/// `None` leaves a setting to the class library.
#[derive(Debug, Default, PartialEq)]
pub struct RecorderOptions {
    pub repository: Option<String>,
    pub stack_depth: Option<usize>,
    pub memory_size: Option<usize>,
    pub max_chunk_size: Option<usize>,
}

impl RecorderOptions {
    pub fn parse(text: &str) -> Result<RecorderOptions, FlagError> {
        let mut options = RecorderOptions::default();
        for option in text.split(',').filter(|option| !option.is_empty()) {
            let (name, value) = option.split_once('=').unwrap_or((option, "true"));
            let refuse = |fault: &str| FlagError::Conflict(format!("FlightRecorderOptions: '{option}' {fault}"));
            let size = || Size::parse(value).map(|size| size.0).ok_or_else(|| refuse("needs a number"));
            let switch = || value.to_ascii_lowercase().parse::<bool>().map_err(|_| refuse("needs true or false"));
            match name {
                "repository" => options.repository = Some(value.into()),
                "stackdepth" => options.stack_depth = Some(size()?.clamp(1, DEEPEST_STACK)),
                "memorysize" => options.memory_size = Some(size()?),
                "maxchunksize" => options.max_chunk_size = Some(size()?),
                "samplethreads" if switch()? => {}
                "samplethreads" => return Err(refuse("is not implemented. Turn the event jdk.ExecutionSample off")),
                "threadbuffersize" | "globalbuffersize" | "numglobalbuffers" | "old-object-queue-size" => _ = size()?,
                "retransform" => _ = switch()?,
                _ => return Err(refuse("is unknown")),
            }
        }
        Ok(options)
    }
}
