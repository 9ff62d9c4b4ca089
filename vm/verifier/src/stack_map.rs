//! Reads a `StackMapTable` (JVMS 4.7.4) into whole frames.

use std::collections::BTreeMap;

use lanner_bytecode::{Bytecode, Instruction, Pc};
use lanner_classfile::{ClassFile, FormatError, Kind, Reader};

use crate::frame::Frame;
use crate::types::{Reference, Slot};
use crate::{Checked, Refusal, refuse};

pub type StackMap<'a> = BTreeMap<Pc, Frame<'a>>;

struct MapReader<'a> {
    input: Reader<'a>,
    file: &'a ClassFile<'a>,
    this_class: Reference<'a>,
}

pub fn read<'a>(
    table: &'a [u8],
    initial: &Frame<'a>,
    file: &'a ClassFile,
    this_class: Reference<'a>,
    code: &Bytecode,
) -> Checked<StackMap<'a>> {
    let malformed = |error: FormatError| Refusal::Malformed(format!("StackMapTable format error: {error}"));
    let mut reader = MapReader { input: Reader::new(table), file, this_class };
    let (mut map, mut next_bci) = (StackMap::new(), 0);
    for _ in 0..reader.input.u16().map_err(malformed)? {
        let (delta, frame) = reader.frame(map.values().next_back().unwrap_or(initial)).map_err(malformed)?;
        check_fit(&frame, code)?;
        let bci = next_bci + usize::from(delta);
        let Ok(pc) = code.bcis.binary_search_by_key(&bci, |&start| start.into()) else {
            return refuse("StackMapTable error: bad offset");
        };
        map.insert(pc as Pc, frame);
        next_bci = bci + 1;
    }
    if reader.input.remaining() == 0 {
        Ok(map)
    } else {
        FormatError::malformed("wrong attribute size").map_err(malformed)
    }
}

fn check_fit(frame: &Frame, code: &Bytecode) -> Checked {
    let is_new_at =
        |bci| matches!(code.bcis.binary_search(&bci).map(|pc| code.instructions[pc]), Ok(Instruction::New(_)));
    let lacks_its_new = |slot: &Slot| matches!(*slot, Slot::Uninitialized(bci) if !is_new_at(bci));
    let fault = if frame.locals.len() > code.max_locals || frame.stack.len() > code.max_stack {
        "bad type array size"
    } else if frame.locals.iter().chain(&frame.stack).any(lacks_its_new) {
        "bad offset for Uninitialized"
    } else {
        return Ok(());
    };
    Err(Refusal::Mismatched(format!("StackMapTable format error: {fault}")))
}

impl<'a> MapReader<'a> {
    /// The next frame, and its distance from the previous one.
    fn frame(&mut self, previous: &Frame<'a>) -> Result<(u16, Frame<'a>), FormatError> {
        const SAME_EXTENDED: u8 = 251;
        let tag = self.input.u8()?;
        let delta = match tag {
            0..128 => (tag % 64).into(),
            128..247 => return FormatError::malformed("reserved frame type"),
            247.. => self.input.u16()?,
        };
        let (mut locals, mut stack) = (previous.locals.clone(), Vec::new());
        match tag {
            64..128 | 247 => self.append(1, &mut stack)?,
            248..=SAME_EXTENDED => {
                for _ in tag..SAME_EXTENDED {
                    locals.pop_if(|last| *last == Slot::SecondHalf);
                    locals.pop().ok_or_else(|| FormatError::Malformed("bad chop".into()))?;
                }
            }
            252..255 => self.append((tag - SAME_EXTENDED).into(), &mut locals)?,
            255 => {
                locals.clear();
                self.input.u16().and_then(|count| self.append(count, &mut locals))?;
                self.input.u16().and_then(|count| self.append(count, &mut stack))?;
            }
            _ => {}
        }
        Ok((delta, Frame { stack, ..Frame::with_locals(locals) }))
    }

    fn append(&mut self, count: u16, slots: &mut Vec<Slot<'a>>) -> Result<(), FormatError> {
        (0..count).try_for_each(|_| self.slot().map(|slot| slots.extend(slot.with_second_half())))
    }

    fn slot(&mut self) -> Result<Slot<'a>, FormatError> {
        Ok(match self.input.u8()? {
            0 => Slot::Top,
            1 => Slot::Number(Kind::Int),
            2 => Slot::Number(Kind::Float),
            3 => Slot::Number(Kind::Double),
            4 => Slot::Number(Kind::Long),
            5 => Slot::Null,
            6 => Slot::UninitializedThis,
            7 => Slot::Reference(Reference::of_constant(self.file, self.this_class, self.input.u16()?)?),
            8 => Slot::Uninitialized(self.input.u16()?),
            _ => return FormatError::malformed("bad verification type"),
        })
    }
}
