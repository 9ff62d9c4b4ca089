//! Reads one request of the attach protocol: a version, an operation and three arguments, each ended by a NUL.

use std::io::{self, BufRead, BufReader, Read};

const LONGEST_REQUEST: u64 = 1 << 16;

/// The operation and its arguments. `None` if the version is not ours.
pub fn read(stream: impl Read) -> io::Result<Option<[String; 4]>> {
    let mut input = BufReader::new(stream.take(LONGEST_REQUEST));
    let mut next = || read_word(&mut input);
    Ok(if next()? == "1" { Some([next()?, next()?, next()?, next()?]) } else { None })
}

fn read_word(input: &mut impl BufRead) -> io::Result<String> {
    let mut word = Vec::new();
    input.read_until(0, &mut word)?;
    word.pop_if(|last| *last == 0).ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(String::from_utf8_lossy(&word).into_owned())
}
