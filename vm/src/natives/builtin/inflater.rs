//! `java.util.zip.Inflater`, under a `JitCache`. The library's own functions do the inflating, but a stream that an
//! earlier run has seen is answered from its transcript.
//!
//! That lasts while each call is the one that the transcript has next. At any other, the library's stream is first
//! given the calls that it has missed. So every result is the library's.

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::model::MethodRef;
use crate::natives::convert::Call;
use crate::natives::invoke::call_library;
use crate::object::{Local, Value, args};
use crate::runtime::class_snapshot::inflation::{self, Step, Transcript};
use crate::runtime::{MakeArrays, Throw};
use crate::thread::{Result, Thread};

const CLASS_MAGIC: [u8; 4] = [0xCA, 0xFE, 0xBA, 0xBE];
/// A stream with more input or output than this is left alone.
const LARGEST: usize = 1 << 20;
/// A result has the bytes consumed, the bytes produced, and this bit.
const FINISHED: i64 = 1 << 62;

/// Those without a header, as a jar has them, by the address of the library's stream. `None` once one is of no interest.
static STREAMS: Mutex<FxHashMap<i64, Option<Box<Stream>>>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

#[derive(Default)]
enum Stream {
    #[default]
    Fresh,
    Recording {
        input: Vec<u8>,
        transcript: Transcript,
        output: Vec<u8>,
    },
    /// The library's stream is still fresh.
    Replaying {
        input: Vec<u8>,
        transcript: Transcript,
        output: &'static [u8],
        steps_taken: usize,
    },
}

/// Part of a byte array, whose bounds the class library has checked.
struct Part {
    array: Local,
    range: std::ops::Range<usize>,
}

impl Part {
    fn of(arguments: &[Value]) -> Option<Part> {
        let (start, length) = (arguments[1].bits() as i32 as usize, arguments[2].bits() as i32 as usize);
        Some(Part { array: arguments[0].clone().object()?, range: start..start + length })
    }

    fn bytes(&self, length: usize) -> Vec<u8> {
        let range = self.range.start..self.range.start + length;
        self.array.with_raw(|array| array.element_bytes(range))
    }

    fn is(&self, bytes: &[u8]) -> bool {
        self.range.len() == bytes.len() && self.bytes(bytes.len()) == bytes
    }
}

fn consumed_by(steps: &[Step]) -> usize {
    steps.iter().map(|step| step.result as usize & 0x7FFF_FFFF).sum()
}

fn produced_by(steps: &[Step]) -> usize {
    steps.iter().map(|step| (step.result >> 31) as usize & 0x7FFF_FFFF).sum()
}

/// The class library holds the inflater's lock around each call, so nobody misses it meanwhile.
fn take(address: i64) -> Option<Box<Stream>> {
    STREAMS.lock().get_mut(&address)?.take()
}

impl Stream {
    fn begin(input: &Part) -> Option<Stream> {
        let input = (input.range.len() <= LARGEST).then(|| input.bytes(input.range.len()))?;
        let digest = inflation::digest_of(&input);
        Some(match inflation::find(digest) {
            Some((transcript, output)) => Stream::Replaying { input, transcript, output, steps_taken: 0 },
            None => Stream::Recording {
                input,
                transcript: Transcript { input: digest, steps: Vec::new() },
                output: Vec::new(),
            },
        })
    }

    /// The call's result, if the transcript has it.
    fn replay(&mut self, offered: &Part, room: &Part) -> Option<i64> {
        let Stream::Replaying { input, transcript, output, steps_taken } = self else { return None };
        let (taken, rest) = transcript.steps.split_at(*steps_taken);
        let Some(&step) = rest.first() else { return Some(FINISHED) };
        if step.room as usize != room.range.len() || !offered.is(&input[consumed_by(taken)..]) {
            return None;
        }
        room.array.copy_to(room.range.start, &output[produced_by(taken)..][..produced_by(&[step])]);
        *steps_taken += 1;
        if step.result & FINISHED != 0 {
            inflation::note_replayed();
        }
        Some(step.result)
    }

    /// After the library has given `result`. `None` if nothing more is to be recorded.
    fn record(self, offered: &Part, room: &Part, result: i64) -> Option<Stream> {
        let Stream::Recording { input, mut transcript, mut output } = self else { return None };
        let (step, is_same_input) =
            (Step { room: room.range.len() as u32, result }, offered.is(&input[consumed_by(&transcript.steps)..]));
        let produced =
            Some(produced_by(&[step])).filter(|&it| is_same_input && it > 0 && output.len() + it <= LARGEST)?;
        output.extend(room.bytes(produced));
        transcript.steps.push(step);
        match output.starts_with(&CLASS_MAGIC) {
            true if result & FINISHED == 0 => return Some(Stream::Recording { input, transcript, output }),
            true => inflation::note(transcript, output),
            false => {}
        }
        None
    }

    /// Makes the calls that the library's stream has missed. `inflater` is needed only to report bad data.
    fn catch_up(&self, thread: &Thread, method: MethodRef, inflater: Option<Local>, address: i64) -> Result<()> {
        let Stream::Replaying { input, transcript, steps_taken: count @ 1.., .. } = self else { return Ok(()) };
        let inflate = thread.non_null(method.holder.declared_method("inflateBytesBytes", "(J[BII[BII)J"))?;
        let (steps, array) = (&transcript.steps[..*count], thread.new_primitive_array(input)?);
        let most_room = steps.iter().map(|step| step.room as usize).max().unwrap_or_default();
        let scratch = thread.new_primitive_array(&vec![0u8; most_room])?;
        for (index, step) in steps.iter().enumerate() {
            let (start, length) = (consumed_by(&steps[..index]) as i32, input.len() as i32);
            let arguments =
                args![inflater.clone(), address, &array, start, length - start, &scratch, 0, step.room as i32];
            call_library(thread, inflate, arguments)?;
        }
        Ok(())
    }
}

/// Gives the library's stream its missed calls. If there is no memory for that, the transcript stays in charge.
fn hand_over(thread: &Thread, call: &Call, address: i64, stream: Box<Stream>) -> Result<Box<Stream>> {
    let inflater = (!call.method.access.is_static()).then(|| call.arguments[0].clone().object()).flatten();
    match stream.catch_up(thread, call.method, inflater, address) {
        Ok(()) => Ok(stream),
        Err(thrown) => {
            STREAMS.lock().insert(address, Some(stream));
            Err(thrown)
        }
    }
}

fn address_in(call: &Call) -> i64 {
    call.arguments[usize::from(!call.method.access.is_static())].bits() as i64
}

fn pass_on(thread: &Thread, call: &Call) -> Result<i64> {
    call_library(thread, call.method, &call.arguments).map(|bits| bits as i64)
}

builtins! { inflater {
    fn init(thread, call: Call) -> i64 {
        let (has_no_header, address) = (call.arguments[0].bits() as u8 != 0, pass_on(thread, &call)?);
        STREAMS.lock().extend(has_no_header.then(|| (address, Some(Box::default()))));
        Ok(address)
    }

    fn reset(thread, call: Call) -> () {
        STREAMS.lock().entry(address_in(&call)).and_modify(|stream| *stream = Some(Box::default()));
        pass_on(thread, &call).map(drop)
    }

    fn end(thread, call: Call) -> () {
        STREAMS.lock().remove(&address_in(&call));
        pass_on(thread, &call).map(drop)
    }

    fn inflateBytesBytes(thread, call: Call) -> i64 {
        let address = address_in(&call);
        let Some(mut stream) = take(address) else { return pass_on(thread, &call) };
        let (offered, room) = thread.non_null(Part::of(&call.arguments[2..]).zip(Part::of(&call.arguments[5..])))?;
        if let Stream::Fresh = *stream {
            // `InflaterInputStream` starts so, to learn that input is needed.
            if offered.range.is_empty() {
                STREAMS.lock().insert(address, Some(stream));
                return pass_on(thread, &call);
            }
            let Some(begun) = Stream::begin(&offered) else { return pass_on(thread, &call) };
            *stream = begun;
        }
        // Where the two are one array, the output may overwrite the input.
        let are_apart = offered.array != room.array;
        let (result, stream) = match are_apart.then(|| stream.replay(&offered, &room)).flatten() {
            Some(result) => (result, Some(stream)),
            None => {
                let (stream, result) = (hand_over(thread, &call, address, stream)?, pass_on(thread, &call)?);
                (result, are_apart.then(|| stream.record(&offered, &room, result)).flatten().map(Box::new))
            }
        };
        STREAMS.lock().insert(address, stream);
        Ok(result)
    }

    fn inflateBytesBuffer | inflateBufferBytes | inflateBufferBuffer | setDictionary | setDictionaryBuffer(thread, call: Call) -> i64 {
        let address = address_in(&call);
        take(address).map(|stream| hand_over(thread, &call, address, stream)).transpose()?;
        pass_on(thread, &call)
    }
}}
