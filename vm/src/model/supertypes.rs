//! Constant-time subtype tests and interface dispatch. `layout::class` describes the tables.

use std::mem::offset_of;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::class::{Class, ClassRef};
use super::method::MethodRef;
use crate::base::Kept;

/// Where the display starts in a class.
const DISPLAY: i32 = offset_of!(Class, supertypes.display) as i32;
const DISPLAY_DEPTH: usize = 8;

/// For the next secondary type. A snapshot's classes have the ids below the first of the run.
pub(super) static NEXT_ID: AtomicU32 = AtomicU32::new(0);

/// A type is *primary* if it has a place in the display: a class, or an array of one, near the top of the hierarchy.
#[repr(C)]
pub struct Supertypes {
    /// First, so that no place in the display has offset 0.
    pub(crate) display_offset: u32,
    pub(crate) display: [Option<ClassRef>; DISPLAY_DEPTH],
    pub(crate) secondary_id: u32,
    pub(crate) secondary_mask: u32,
    pub(crate) secondary_table: u32,
    /// In the order in which they were met, the class itself included if it is one.
    secondaries: Kept<ClassRef>,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Entry {
    class: Option<ClassRef>,
    methods: u32,
}

impl Supertypes {
    /// `this` is not dereferenced. `parents` are all its direct supertypes, the one that continues the display first.
    /// `methods_for` gives its methods for an interface, if it has instances.
    pub(super) fn new(
        this: ClassRef,
        can_be_primary: bool,
        parents: &[ClassRef],
        mut methods_for: impl FnMut(ClassRef, &[ClassRef]) -> Option<Vec<MethodRef>>,
    ) -> Self {
        let mut display = parents.first().map_or([None; DISPLAY_DEPTH], |parent| parent.supertypes.display);
        let depth = display.iter().position(Option::is_none).filter(|_| can_be_primary);
        let mut seen = rustc_hash::FxHashSet::default();
        let inherited = parents.iter().flat_map(|parent| parent.supertypes.secondaries.iter().copied());
        let mut secondaries: Vec<_> = inherited.filter(|&class| seen.insert(class)).collect();
        let mut entries: Vec<_> = (secondaries.iter())
            .map(|&class| {
                let methods = methods_for(class, &secondaries);
                let methods = methods.map_or(0, |methods| this.arena().slice(methods.into_iter()).as_ptr() as u32);
                (class.supertypes.secondary_id, Entry { class: Some(class), methods })
            })
            .collect();
        let mut secondary_id = 0;
        match depth {
            Some(depth) => display[depth] = Some(this),
            None => {
                secondary_id = NEXT_ID.fetch_add(1, Relaxed);
                secondaries.push(this);
                entries.push((secondary_id, Entry { class: Some(this), methods: 0 }));
            }
        }
        let table = this.arena().slice(table_without_collisions(&entries).into_iter());
        Supertypes {
            display,
            display_offset: depth.map_or(0, |depth| (DISPLAY as usize + 4 * depth) as u32),
            secondary_id,
            secondary_mask: table.len() as u32 - 1,
            secondary_table: table.as_ptr() as u32,
            secondaries: this.arena().list(&secondaries),
        }
    }

    #[inline]
    fn entry(&self, secondary: &Class) -> Option<Entry> {
        let index = (secondary.supertypes.secondary_id & self.secondary_mask) as usize;
        // SAFETY: the table has one entry more than the mask.
        let entry = unsafe { (self.secondary_table as usize as *const Entry).add(index).read() };
        entry.class.is_some_and(|class| std::ptr::eq(&*class, secondary)).then_some(entry)
    }

    #[inline]
    pub(super) fn interface_method(&self, interface: &Class, index: u32) -> Option<MethodRef> {
        let methods = self
            .entry(interface)
            .filter(|entry| entry.methods != 0 && (index as usize) < interface.methods.len())?
            .methods;
        // SAFETY: the list has a place for each method that the interface declares.
        Some(unsafe { (methods as usize as *const MethodRef).add(index as usize).read() })
    }
}

/// Ids are unique, so some power of two separates them all.
fn table_without_collisions(entries: &[(u32, Entry)]) -> Vec<Entry> {
    let mut size = entries.len().next_power_of_two();
    loop {
        let mut table = vec![Entry::default(); size];
        if entries
            .iter()
            .all(|&(id, entry)| std::mem::replace(&mut table[id as usize & (size - 1)], entry).class.is_none())
        {
            return table;
        }
        size *= 2;
    }
}

impl Class {
    #[inline]
    pub fn is_subtype_of(&self, other: ClassRef) -> bool {
        match other.display_offset() {
            Some(offset) => self.supertypes.display[(offset - DISPLAY) as usize / 4 % DISPLAY_DEPTH] == Some(other),
            None => self.supertypes.entry(&other).is_some(),
        }
    }

    /// Where each subtype names this class; `None` for a secondary type.
    #[inline]
    pub fn display_offset(&self) -> Option<i32> {
        Some(self.supertypes.display_offset as i32).filter(|&offset| offset != 0)
    }

    pub fn secondary_id(&self) -> u32 {
        self.supertypes.secondary_id
    }

    /// Every interface that the class is a subtype of, itself included.
    pub(crate) fn all_interfaces(&self) -> impl Iterator<Item = ClassRef> {
        self.supertypes.secondaries.iter().copied().filter(|class| class.is_interface())
    }
}
