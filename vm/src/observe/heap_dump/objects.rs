//! The instances and arrays of a heap dump.

use std::io;
use std::ops::Range;

use lanner_classfile::Type;

use super::classes::{Classes, DumpedClass, class_in_place_of};
use super::records::{Bytes, Entry, NO_TRACE, Records, SEGMENT_SIZE, size_of_value};
use crate::heap;
use crate::object::{RawRef, ReferenceSlot};
use crate::thread::World;

/// A segment's length has 32 bits, so an array that would take more is cut short.
const LONGEST_SEGMENT: usize = u32::MAX as usize;

pub fn write_all(world: &World, classes: &Classes, records: &mut Records) -> io::Result<()> {
    for object in heap::objects(world).filter(|&object| class_in_place_of(object).is_none()) {
        let Some(class) = classes.get(object.class()) else { continue };
        match object.class().element_type() {
            Some(ty) => write_array(object, class, ty, records)?,
            None => write_instance(object, class, records)?,
        }
    }
    Ok(())
}

fn write_instance(object: RawRef, class: &DumpedClass, records: &mut Records) -> io::Result<()> {
    let entry = records.entry(Entry::Instance)?.id(object).u32(NO_TRACE).id(class.mirror).u32(class.values_size);
    for &field in &class.fields {
        entry.value(field.ty, object.field(field).map_or(0, |place| place.read().bits()));
    }
    Ok(())
}

fn write_array(array: RawRef, class: &DumpedClass, ty: Type, records: &mut Records) -> io::Result<()> {
    let kind = if ty == Type::Ref { Entry::ObjectArray } else { Entry::PrimitiveArray };
    let add_heading = |entry: &mut Bytes, length: usize| {
        entry.id(array).u32(NO_TRACE).u32(length as u32);
        _ = if ty == Type::Ref { entry.id(class.mirror) } else { entry.ty(ty) };
    };
    let (length, size) = (array.length() as usize, size_of_value(ty));
    let piece_length = SEGMENT_SIZE / size;
    if length <= piece_length {
        let entry = records.entry(kind)?;
        add_heading(entry, length);
        add_elements(entry, array, ty, 0..length);
        return Ok(());
    }

    // A long one goes out in pieces, so that a dump needs little memory.
    let (length, mut piece) = (length.min((LONGEST_SEGMENT - SEGMENT_SIZE) / size), Bytes::default());
    add_heading(piece.entry(kind), length);
    let output = records.long_segment(piece.0.len() + length * size)?;
    for start in (0..length).step_by(piece_length) {
        add_elements(&mut piece, array, ty, start..length.min(start + piece_length));
        output.write_all(&piece.0)?;
        piece.0.clear();
    }
    Ok(())
}

fn add_elements(bytes: &mut Bytes, array: RawRef, ty: Type, indices: Range<usize>) {
    if ty == Type::Ref {
        return array.for_each_element(indices, |slot| _ = bytes.id(slot.load()));
    }
    let mut elements = array.element_bytes(indices);
    if ty.size() > 1 {
        elements.chunks_exact_mut(ty.size()).for_each(<[u8]>::reverse);
    }
    bytes.0.extend(elements);
}
