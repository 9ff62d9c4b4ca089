//! A snapshot in use. A unit is read and checked when it is first wanted, so a run pays only for the classes that it
//! loads. The file is not mapped, so nothing that happens to it later can harm the run.
//!
//! The folder's permissions say that no stranger has written the file, and the checksums that it is as a `Workshop` of
//! this build has left it. The `unsafe` code here relies on both.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use lanner_classfile::{ClassFile, Type};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::{Header, KeyRow, MAGIC, Span, UnitRow, checksum_of, environment};
use crate::base::{Global, HUGE_PAGE, Mapping, Meta, SNAPSHOTS, SetAside, prefer_huge_pages, prefer_small_pages};
use crate::model::class::{Class, ClassRef};
use crate::model::derive::Origin;
use crate::model::field::Field;
use crate::model::method::INTERPRETER_ENTRY;
use crate::model::supertypes::NEXT_ID;

pub struct Shelf {
    file: File,
    header: Header,
    /// The address of the file's first byte, were it all in memory.
    base: usize,
    units: Vec<UnitRow>,
    keys: Vec<KeyRow>,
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

fn read_rows<Row: Pod>(file: &File, span: Span) -> Option<Vec<Row>> {
    let mut rows = vec![Row::zeroed(); span.range().len() / size_of::<Row>()];
    file.read_exact_at(bytemuck::cast_slice_mut(&mut rows), span.start.into()).ok().map(|()| rows)
}

impl Shelf {
    /// Before the first class is derived, and only until one has been opened.
    pub fn open(file: File, length: u64) -> Result<Shelf, &'static str> {
        const DAMAGED: &str = "it is damaged";
        let header: Header = read_rows(&file, Span::of(0..size_of::<Header>())).ok_or(DAMAGED)?[0];
        let whole = u64::from(header.keys.end) + header.metadata.range().len() as u64;
        if header.magic != MAGIC || whole != length || header.units.end > header.keys.end {
            return Err(DAMAGED);
        }
        let (units, keys) = read_rows(&file, header.units).zip(read_rows(&file, header.keys)).ok_or(DAMAGED)?;
        if header.checksum_with(&units, &keys) != header.checksum {
            return Err(DAMAGED);
        }
        if header.environment != environment().to_le_bytes() {
            return Err("it was made by another build, for another JDK or under other flags");
        }
        let (base, metadata) = (SNAPSHOTS[header.place as usize].start, header.metadata.range());
        let constants = Mapping::at(base..base + header.units.start as usize).map_err(|_| "there is no room for it")?;
        SetAside::at(metadata.clone()).ok_or("there is no room for its metadata")?;
        // Huge pages suit what every run reads. For the rest they would waste memory, and under a hypervisor that takes
        // free ones back, a fifth of the start's time.
        prefer_huge_pages(constants.range());
        if let Some(first_rare) = units.get(header.common_units as usize) {
            let starts = [base + first_rare.constants.start as usize, first_rare.metadata.start as usize];
            for (start, end) in starts.into_iter().zip([constants.range().end, metadata.end]) {
                prefer_small_pages(start & !(HUGE_PAGE - 1)..end);
            }
        }
        std::mem::forget(constants);
        NEXT_ID.store(header.next_secondary_id, Relaxed);
        let states = units.iter().map(|_| Mutex::new(State::Unread)).collect();
        Ok(Shelf { file, header, base, units, keys, states, has_damage: false.into() })
    }

    /// For a run that has started, and has read most units. The system may then merge the pages of their metadata.
    pub fn expect_long_run(&self) {
        prefer_huge_pages(self.header.metadata.range());
    }

    /// The index into `SNAPSHOTS`.
    pub fn place(&self) -> usize {
        self.header.place as usize
    }

    pub fn streak(&self) -> u32 {
        self.header.streak
    }

    /// The first so many are those that the class library loads as it starts.
    pub fn common_units(&self) -> u32 {
        self.header.common_units
    }

    pub fn unit_count(&self) -> usize {
        self.units.len()
    }

    /// The bytes of its file.
    pub fn size(&self) -> usize {
        self.header.keys.end as usize + self.metadata_size()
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
            let is_whole = self.read(row).is_some_and(|checksum| checksum == row.checksum);
            *state = if is_whole { State::Ready } else { State::Damaged };
            self.has_damage.fetch_or(!is_whole, Relaxed);
        }
        (*state != State::Damaged).then_some(Unit { shelf: self, index })
    }

    /// For a unit that is unread, under its lock. Gives the checksum of what has been read.
    fn read(&self, row: &UnitRow) -> Option<u64> {
        let read = |address: usize, span: Span, offset: u32| {
            // SAFETY: that memory is set aside for this unit, and nothing uses it before the unit has been checked.
            let part = unsafe { std::slice::from_raw_parts_mut(address as *mut u8, span.range().len()) };
            self.file.read_exact_at(part, offset.into()).ok().map(|()| part)
        };
        let constants = read(self.base + row.constants.start as usize, row.constants, row.constants.start)?;
        let offset = self.header.keys.end + (row.metadata.start - self.header.metadata.start);
        Some(checksum_of(constants, read(row.metadata.start as usize, row.metadata, offset)?))
    }

    pub fn units_with(&'static self, key: u32) -> impl Iterator<Item = Unit> {
        let rows = &self.keys[self.keys.partition_point(|row| row.key < key)..];
        rows.iter().take_while(move |row| row.key == key).filter_map(|row| self.unit(row.unit))
    }

    /// The one whose `bytes` these are, and not a copy of them.
    pub fn unit_holding(&'static self, bytes: &[u8]) -> Option<Unit> {
        let offset = (bytes.as_ptr() as usize).checked_sub(self.base)?;
        let index = self.units.binary_search_by_key(&offset, |row| row.constants.start as usize).ok()?;
        self.unit(index as u32)
    }
}

impl Unit {
    fn row(self) -> &'static UnitRow {
        &self.shelf.units[self.index as usize]
    }

    fn constants(self, start: u32, end: u32) -> &'static [u8] {
        // SAFETY: each caller names a part of this unit's, which have been read and never change.
        unsafe { std::slice::from_raw_parts((self.shelf.base + start as usize) as *const u8, (end - start) as usize) }
    }

    pub fn bytes(self) -> &'static [u8] {
        self.constants(self.row().constants.start, self.row().bytes_end)
    }

    /// As it was given to the workshop.
    pub fn recipe(self) -> &'static [u8] {
        self.constants(self.row().recipe_start, self.row().constants.end)
    }

    pub fn file(self) -> &'static ClassFile<'static> {
        // SAFETY: the workshop has put one there, which points only into this unit's constants.
        unsafe { &*((self.shelf.base + self.row().file as usize) as *const ClassFile) }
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
