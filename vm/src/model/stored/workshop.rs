//! Derives classes anew, apart from those that are running, and gives the file that holds them.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use lanner_classfile::{ClassFile, Store};

use super::{Header, KeyRow, MAGIC, Span, UnitRow, checksum_of, environment};
use crate::base::{Arena, HUGE_PAGE, Mapping, SNAPSHOTS, SetAside};
use crate::model::body::Body;
use crate::model::class::{Class, ClassRef};
use crate::model::derive::{Origin, derive_class};
use crate::model::loader::LoaderRef;
use crate::model::method::{INTERPRETER_ENTRY, Method};
use crate::model::supertypes::NEXT_ID;

/// A larger class is left out.
const LARGEST_FILE: usize = 1 << 20;
/// No class of that size needs more for its constants. Nor does the index.
const SPARE_ROOM: usize = 64 * LARGEST_FILE;

pub struct Workshop {
    place: usize,
    constants: Constants,
    metadata: SetAside,
    arena: &'static Arena,
    units: Vec<UnitRow>,
    keys: Vec<KeyRow>,
}

/// They lie where they will be used. Only the workshop lends this out, and it drops nothing that it has made.
struct Constants {
    memory: Mapping,
    length: usize,
}

impl Constants {
    fn append<T>(&mut self, mut items: Vec<T>) -> *mut T {
        let offset = self.length.next_multiple_of(align_of::<T>());
        self.length = offset + size_of_val(&*items);
        assert!(self.length <= self.memory.range().len());
        let start = (self.memory.range().start + offset) as *mut T;
        // SAFETY: the space is fresh and aligned, and the vector no longer has the items.
        unsafe {
            start.copy_from_nonoverlapping(items.as_ptr(), items.len());
            items.set_len(0);
        }
        start
    }

    /// The result lasts as long as the workshop.
    fn keep<T>(&mut self, items: Vec<T>) -> &'static [T] {
        let length = items.len();
        // SAFETY: the items are there, and nothing changes them.
        unsafe { std::slice::from_raw_parts(self.append(items), length) }
    }

    fn offset_of<T>(&self, item: *const T) -> usize {
        item as usize - self.memory.range().start
    }

    fn bytes(&self, span: Span) -> &[u8] {
        bytes_at(self.memory.range().start + span.start as usize, span.range().len())
    }
}

impl Store for Constants {
    fn take<T>(&mut self, items: Vec<T>) -> Vec<T> {
        match items.len() {
            0 => Vec::new(),
            // SAFETY: the items are there. The vector is only read, so the allocator never hears of it.
            length => unsafe { Vec::from_raw_parts(self.append(items), length, length) },
        }
    }
}

fn bytes_at<'a>(address: usize, length: usize) -> &'a [u8] {
    // SAFETY: each caller names memory of a workshop that it borrows. That was zeroed before values went there.
    unsafe { std::slice::from_raw_parts(address as *const u8, length) }
}

impl Workshop {
    /// `place` is an index into `SNAPSHOTS`. The sizes are upper bounds.
    pub fn new(place: usize, constants_size: usize, metadata_size: usize) -> io::Result<Workshop> {
        let (start, size) = (SNAPSHOTS[place].start, (constants_size + 2 * SPARE_ROOM).min(SNAPSHOTS[place].len()));
        let memory = Mapping::at(start..start + size)?;
        let metadata =
            SetAside::anywhere(metadata_size + HUGE_PAGE).ok_or_else(|| io::Error::other("metadata is too full"))?;
        // SAFETY: it has just been set aside.
        let arena = unsafe { metadata.lend() };
        let constants = Constants { memory, length: size_of::<Header>() };
        Ok(Workshop { place, constants, metadata, arena, units: Vec::new(), keys: Vec::new() })
    }

    /// Makes the next unit, and gives its class, which is good only as a parent of later ones. `None` leaves it out.
    /// `has_body` is asked with the position of each method.
    pub fn add(
        &mut self,
        (keys, bytes, recipe): (&[u32], &[u8], &[u8]),
        parents: &[ClassRef],
        (loader, hidden_name, gives_hints): (LoaderRef, Option<&str>, bool),
        has_body: impl Fn(usize) -> bool,
    ) -> Option<ClassRef> {
        let metadata_start = self.metadata.next_granule(self.arena)?;
        let has_room = self.constants.length + 2 * SPARE_ROOM <= self.constants.memory.range().len();
        if !has_room || bytes.len().max(recipe.len()) > LARGEST_FILE {
            return None;
        }
        let bytes = self.constants.keep(bytes.to_vec());
        let file = ClassFile::parse(bytes).ok()?.moved_to(&mut self.constants);
        let file = &self.constants.keep(vec![file])[0];
        let origin =
            Origin { loader, arena: self.arena, hidden_name, nest_host: None, gives_hints, stands_in_for: None };
        let class = derive_class((file, bytes), file.pool.class_name(file.this_class).ok()?, parents, origin).ok()?;
        if has_stand_ins(&class) {
            return None;
        }
        for (_, method) in class.declared_methods().enumerate().filter(|&(position, _)| has_body(position)) {
            let body = Body::prepare_in(&mut self.constants, method);
            // SAFETY: nothing else knows of the method, and nothing borrows it now.
            unsafe { (*(method.address() as usize as *mut Method)).stored_body = body };
        }
        let metadata = Span::of(metadata_start..self.metadata.next_granule(self.arena)?);
        let (start, recipe_start) = (self.constants.offset_of(bytes.as_ptr()), self.constants.length);
        self.constants.keep(recipe.to_vec());
        let constants = Span::of(start..self.constants.length);
        self.keys.extend(keys.iter().map(|&key| KeyRow { key, unit: self.units.len() as u32 }));
        self.units.push(UnitRow {
            checksum: checksum_of(self.constants.bytes(constants), bytes_at(metadata_start, metadata.range().len())),
            metadata,
            constants,
            bytes_end: (start + bytes.len()) as u32,
            recipe_start: recipe_start as u32,
            file: self.constants.offset_of(file) as u32,
            class: class.address(),
        });
        Some(class)
    }

    /// The parts of the file. `None` if there is no unit.
    pub fn finish(&mut self, streak: u32, common_units: u32) -> Option<[&[u8]; 2]> {
        let metadata = Span { start: self.units.first()?.metadata.start, end: self.units.last()?.metadata.end };
        self.keys.sort_unstable();
        let units = self.constants.keep(self.units.clone());
        let units = Span::of(self.constants.offset_of(units.as_ptr())..self.constants.length);
        self.constants.keep(self.keys.clone());
        let keys = Span::of(units.end as usize..self.constants.length);
        let mut header = Header {
            magic: MAGIC,
            checksum: 0,
            environment: environment().to_le_bytes(),
            units,
            keys,
            metadata,
            place: self.place as u32,
            next_secondary_id: NEXT_ID.load(Relaxed),
            streak,
            common_units,
            interpreter_entry: INTERPRETER_ENTRY.load(Relaxed) as u64,
        };
        header.checksum = header.checksum_with(&self.units, &self.keys);
        // SAFETY: `new` has left room for it.
        unsafe { (self.constants.memory.range().start as *mut Header).write(header) };
        let constants = self.constants.bytes(Span { start: 0, end: keys.end });
        Some([constants, bytes_at(metadata.start as usize, metadata.range().len())])
    }
}

/// Those own memory of the process.
fn has_stand_ins(class: &Class) -> bool {
    let mut methods = class.all_interfaces().flat_map(|interface| interface.declared_methods());
    methods.any(|method| class.select(method).is_some_and(|selected| selected.failure.is_some()))
}

impl Drop for Workshop {
    fn drop(&mut self) {
        // SAFETY: its classes are listed nowhere.
        unsafe { self.metadata.give_back() }
    }
}
