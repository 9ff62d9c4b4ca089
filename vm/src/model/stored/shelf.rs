//! A snapshot in use. A unit is checked when it is first wanted, so a run pays only for the classes that it loads.
//!
//! The folder's permissions say that no stranger has written the file, and the checksums that it is as a `Workshop` of
//! this build has left it. The `unsafe` code here relies on both.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use lanner_classfile::{ClassFile, Type};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::{Header, KeyRow, MAGIC, UnitRow, checksum_of, environment};
use crate::base::{Global, Mapping, Meta, PAGE, SNAPSHOTS, SetAside, prefer_small_pages};
use crate::model::class::{Class, ClassRef};
use crate::model::derive::Origin;
use crate::model::field::Field;
use crate::model::method::INTERPRETER_ENTRY;
use crate::model::supertypes::NEXT_ID;

pub struct Shelf {
    file: File,
    header: Header,
    /// The file, up to its metadata.
    mapped: &'static [u8],
    units: &'static [UnitRow],
    keys: &'static [KeyRow],
    states: Box<[Mutex<State>]>,
    has_damage: AtomicBool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unread,
    Damaged,
    Ready,
    Taken,
}

/// One that has been checked.
#[derive(Clone, Copy)]
pub struct Unit {
    shelf: &'static Shelf,
    pub index: u32,
}

impl Shelf {
    /// Before the first class is derived, and only until one has been opened.
    pub fn open(file: File, length: u64) -> Result<Shelf, &'static str> {
        const DAMAGED: &str = "it is damaged";
        let mut header: Header = bytemuck::Zeroable::zeroed();
        file.read_exact_at(bytemuck::bytes_of_mut(&mut header), 0).map_err(|_| DAMAGED)?;
        let whole = u64::from(header.keys.end) + header.metadata.range().len() as u64;
        let place = SNAPSHOTS.get(header.place as usize).filter(|place| header.keys.end as usize <= place.len());
        let place = place.filter(|_| header.magic == MAGIC && whole == length).ok_or(DAMAGED)?;
        let range = place.start..place.start + header.keys.end as usize;
        let mapping = Mapping::of_file_at(&file, range.clone()).map_err(|_| "it could not be mapped")?;
        // SAFETY: the file is as long as the mapping, which is kept for good if any of this is.
        let mapped = unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) };
        let index = mapped.get(header.units.start as usize..).ok_or(DAMAGED)?;
        if header.checksum_with(index) != header.checksum {
            return Err(DAMAGED);
        }
        if header.environment != environment().to_le_bytes() {
            return Err("it was made by another build, for another JDK or under other flags");
        }
        SetAside::at(header.metadata.range()).ok_or("there is no room for its metadata")?;
        std::mem::forget(mapping);
        NEXT_ID.store(header.next_secondary_id, Relaxed);
        let units: &[UnitRow] = bytemuck::cast_slice(&mapped[header.units.range()]);
        let keys = bytemuck::cast_slice(&mapped[header.keys.range()]);
        let states = units.iter().map(|_| Mutex::new(State::Unread)).collect();
        Ok(Shelf { file, header, mapped, units, keys, states, has_damage: false.into() })
    }

    /// For a snapshot of which this run may want only a class here and there.
    pub fn expect_sparse_use(&self) {
        let metadata = self.header.metadata.range();
        prefer_small_pages(metadata.start.next_multiple_of(PAGE)..metadata.end);
    }

    /// The index into `SNAPSHOTS`.
    pub fn place(&self) -> usize {
        self.header.place as usize
    }

    pub fn streak(&self) -> u64 {
        self.header.streak
    }

    pub fn unit_count(&self) -> usize {
        self.units.len()
    }

    /// The bytes of its file.
    pub fn size(&self) -> usize {
        self.mapped.len() + self.metadata_size()
    }

    pub fn metadata_size(&self) -> usize {
        self.header.metadata.range().len()
    }

    /// Whether a unit has failed its check.
    pub fn has_damage(&self) -> bool {
        self.has_damage.load(Relaxed)
    }

    /// `None` if it is damaged.
    pub fn unit(&'static self, index: u32) -> Option<Unit> {
        let (row, mut state) = (self.units.get(index as usize)?, self.states[index as usize].lock());
        if *state == State::Unread {
            let (start, length) = (row.metadata.start as usize, row.metadata.range().len());
            // SAFETY: that memory is set aside for this unit, and nothing uses it before the unit is taken.
            let metadata = unsafe { std::slice::from_raw_parts_mut(start as *mut u8, length) };
            let offset = self.mapped.len() + start - self.header.metadata.start as usize;
            let is_whole = self.file.read_exact_at(metadata, offset as u64).is_ok()
                && checksum_of(&self.mapped[row.constants.range()], metadata) == row.checksum;
            *state = if is_whole { State::Ready } else { State::Damaged };
            self.has_damage.fetch_or(!is_whole, Relaxed);
        }
        (*state != State::Damaged).then_some(Unit { shelf: self, index })
    }

    pub fn units_with(&'static self, key: u32) -> impl Iterator<Item = Unit> {
        let rows = &self.keys[self.keys.partition_point(|row| row.key < key)..];
        rows.iter().take_while(move |row| row.key == key).filter_map(|row| self.unit(row.unit))
    }

    /// The one whose `bytes` these are, and not a copy of them.
    pub fn unit_holding(&'static self, bytes: &[u8]) -> Option<Unit> {
        let offset = (bytes.as_ptr() as usize).checked_sub(self.mapped.as_ptr() as usize)?;
        let index = self.units.binary_search_by_key(&offset, |row| row.constants.start as usize).ok()?;
        self.unit(index as u32)
    }
}

impl Unit {
    fn row(self) -> &'static UnitRow {
        &self.shelf.units[self.index as usize]
    }

    pub fn bytes(self) -> &'static [u8] {
        &self.shelf.mapped[self.row().constants.start as usize..self.row().bytes_end as usize]
    }

    /// As it was given to the workshop.
    pub fn recipe(self) -> &'static [u8] {
        &self.shelf.mapped[self.row().recipe_start as usize..self.row().constants.end as usize]
    }

    pub fn file(self) -> &'static ClassFile<'static> {
        // SAFETY: the workshop has put one there, which points only into this unit's constants.
        unsafe { &*self.shelf.mapped.as_ptr().add(self.row().file as usize).cast() }
    }

    /// Makes it a class of `origin`, as `derive_class` would have. `None` if that has been done before.
    ///
    /// `parents` must be the classes of the units that it was derived from, and `origin` like the workshop's.
    pub fn take(self, parents: &[ClassRef], origin: Origin) -> Option<ClassRef> {
        if std::mem::replace(&mut *self.shelf.states[self.index as usize].lock(), State::Taken) != State::Ready {
            return None;
        }
        let (row, arena) = (self.row(), origin.arena);
        // SAFETY: the unit's metadata is in place, and until now nothing has known of it. The roots that it names were
        // the workshop's, so they are overwritten and not dropped.
        unsafe {
            arena.annex(row.metadata.range());
            let class = &mut *(row.class as usize as *mut Class);
            assert!(class.superclass.iter().chain(class.interfaces.iter()).eq(parents));
            (&raw mut class.mirror).write(Global::for_arena(arena));
            class.loader = origin.loader;
            class.nest_host = origin.nest_host.map_or_else(OnceCell::new, OnceCell::with_value);
            for field in class.static_fields().filter(|field| field.ty == Type::Ref) {
                (*(field.address() as usize as *mut Field)).offset = arena.new_static_root();
            }
            let entry = INTERPRETER_ENTRY.load(Relaxed);
            if entry as u64 != self.shelf.header.interpreter_entry {
                class.methods.iter().for_each(|method| method.entry.store(entry, Relaxed));
            }
            if !arena.is_permanent() {
                arena.adopt(class, 1);
                arena.adopt(pointer_to(class.definition), 1);
                class.methods.iter().filter_map(|it| it.stored_body).for_each(|body| arena.adopt(pointer_to(body), 1));
            }
            Meta::from_address(row.class)
        }
    }
}

fn pointer_to<T: 'static>(value: Meta<T>) -> *mut T {
    value.address() as usize as *mut T
}
