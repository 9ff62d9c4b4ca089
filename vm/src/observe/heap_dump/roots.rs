//! The threads' stacks in a heap dump, and its roots.

use std::io;

use lanner_classfile::Type;
use rustc_hash::FxHashSet;

use super::classes::Classes;
use super::records::{Bytes, Entry, NO_TRACE, Record, Records};
use crate::base::Global;
use crate::object::{GlobalSlot, RawRef, ReferenceSlot, Strong};
use crate::thread::{Activation, Thread, World, activations, fiber};

/// In place of a line number.
const UNKNOWN_LINE: i32 = -1;
const NATIVE_METHOD: i32 = -3;
/// In place of a frame's depth.
const NO_FRAME: u32 = u32::MAX;

/// Those that have a `java.lang.Thread`, with that and with their serial numbers.
fn java_threads(world: &World) -> impl Iterator<Item = (u32, (&Thread, RawRef<'_>))> {
    (1..).zip(
        world
            .platform_threads()
            .filter_map(|thread| Some((thread, thread.platform_thread.slot(world.token()).load()?))),
    )
}

fn trace_of(thread_number: u32) -> u32 {
    NO_TRACE + thread_number
}

pub fn write_stacks(world: &World, classes: &Classes, records: &mut Records) -> io::Result<()> {
    let mut frame_ids = 1..;
    for (number, (thread, _)) in java_threads(world) {
        let (frames, mut trace) = (Vec::from_iter(activations(thread)), Bytes::default());
        trace.u32(trace_of(number)).u32(number).u32(frames.len() as u32);
        for (frame, id) in frames.into_iter().zip(&mut frame_ids) {
            write_frame(frame, id, classes, records)?;
            trace.u64(id);
        }
        records.add(Record::Trace, &trace)?;
    }
    Ok(())
}

fn write_frame(frame: Activation, id: u64, classes: &Classes, records: &mut Records) -> io::Result<()> {
    let (method, mut contents) = (frame.method, Bytes::default());
    let line = match method.access.is_native() {
        true => NATIVE_METHOD,
        false => method.line_at(frame.bci()).map_or(UNKNOWN_LINE, i32::from),
    };
    let file = method.holder.file();
    let source = file.attributes.index(&file.pool, "SourceFile").and_then(|index| file.pool.utf8(index).ok());
    contents.u64(id);
    for text in [method.name(), method.descriptor(), source.unwrap_or("Unknown Source")] {
        contents.u64(records.text_id(text)?);
    }
    records.add(Record::Frame, contents.u32(classes.serial_number(method.holder)).u32(line as u32))
}

pub fn write_roots(world: &World, classes: &Classes, records: &mut Records) -> io::Result<()> {
    for (number, (thread, object)) in java_threads(world) {
        write_thread_roots(world, thread, object, number, records)?;
    }
    for fiber in world.platform_threads().flat_map(|it| it.with_mounted().skip(1)).chain(fiber::parked(world)) {
        for object in world.roots_of(fiber) {
            records.entry(Entry::OtherRoot)?.id(object);
        }
    }
    let mut handles = Vec::new();
    Strong::update_all(world.token(), |object| Some(object).inspect(|&it| handles.push(it)));
    for (handle_id, object) in (1..).zip(handles) {
        records.entry(Entry::JniGlobalRoot)?.id(object).u64(handle_id);
    }
    for (_, dumped) in classes.all().filter(|(class, _)| class.arena().is_permanent()) {
        records.entry(Entry::SystemClassRoot)?.id(dumped.mirror);
    }
    for object in held_by_the_vm(world, classes) {
        records.entry(Entry::OtherRoot)?.id(object);
    }
    Ok(())
}

/// What a compiled frame holds is put down to its outermost method.
fn write_thread_roots(
    world: &World,
    thread: &Thread,
    object: RawRef,
    number: u32,
    records: &mut Records,
) -> io::Result<()> {
    records.entry(Entry::ThreadRoot)?.id(object).u32(number).u32(trace_of(number));
    let (mut written, mut depth) = (FxHashSet::from_iter([object.bits()]), 0);
    for (frame, roots) in world.frame_roots_of(thread) {
        depth += frame.scope_count() as u32;
        for root in roots {
            records.entry(Entry::FrameRoot)?.id(root).u32(number).u32(depth - 1);
            written.insert(root.bits());
        }
    }
    for locked in thread.locks.objects() {
        records.entry(Entry::MonitorRoot)?.u64(locked.bits());
        written.insert(locked.bits());
    }
    for root in world.roots_of(thread).into_iter().filter(|root| written.insert(root.bits())) {
        records.entry(Entry::JniLocalRoot)?.id(root).u32(number).u32(NO_FRAME);
    }
    Ok(())
}

/// Constants and the like. Mirrors and static fields are global roots too, but a reader is to reach them by their classes.
fn held_by_the_vm<'n>(world: &'n World, classes: &Classes) -> impl Iterator<Item = RawRef<'n>> + use<'n> {
    let mut of_classes = FxHashSet::default();
    for (class, _) in classes.all() {
        let statics = class.static_fields().filter(|field| field.ty == Type::Ref);
        // A narrow static field is the upper half of its slot.
        of_classes.extend(statics.map(|field| field.offset & !7).chain([class.mirror_slot()]));
    }
    let slots = Global::unconditional_slots().into_iter().filter(move |slot| !of_classes.contains(slot));
    slots.filter_map(|slot| GlobalSlot::at(world.token(), slot).load())
}
