//! The young collection: a depth-first copy. An object stays once in a survivor space, and is then promoted.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::references;
use super::references::{Discovered, SoftPolicy, Tracer};
use super::spaces::{Heap, Old, Spaces, poison};
use crate::base::{AGED, FORWARDED, Global, HEAP_START, flags};
use crate::object::{HeapSlot, RawRef, ReferenceSlot, Strong, Weak, global_slots, mark_card, take_dirty};
use crate::thread::World;

/// What was allocated near an object tends to be copied soon after it, so memory this far to each side is fetched.
const NEIGHBOURHOOD: isize = 512;

struct Copier<'a, 'n> {
    young_start: usize,
    old: &'a mut Old,
    /// The survivor space being filled, and its free part.
    destination: Range<usize>,
    free: Range<usize>,
    /// Slots of copied objects that still point to young objects.
    pending: Vec<HeapSlot<'n>>,
    discovered: Discovered<'n>,
}

/// Returns the bytes that survived.
pub(super) fn collect(heap: &Heap, spaces: &mut Spaces, world: &World, promote_all: bool) -> usize {
    let token = world.token();
    let start = heap.young_start + if spaces.survivors.start == heap.young_start { heap.survivor_size } else { 0 };
    let destination = start..start + if promote_all { 0 } else { heap.survivor_capacity() };
    let old_top = spaces.old.top;
    let mut copier = Copier {
        young_start: heap.young_start,
        old: &mut spaces.old,
        free: destination.clone(),
        destination,
        pending: Vec::new(),
        discovered: Discovered::new(SoftPolicy::Keep),
    };
    // SAFETY: the world is stopped, and each range holds whole objects or root slots.
    unsafe {
        take_dirty(HEAP_START..old_top, |card| copier.scan_card(card));
        // Objects promoted meanwhile may have marked the last card before it was cleaned.
        mark_card(old_top);
        take_dirty(Global::slots(), |card| global_slots(token, card).for_each(|slot| copier.keep_alive(slot)));
        Strong::update_young(token, heap.young_start, |object| Some(copier.new_place(object)));
        world.visit_roots(&mut |object| copier.new_place(object));
        references::process(heap, &mut copier);
        Weak::update_young(token, heap.young_start, |object| copier.is_live(object).then(|| copier.new_place(object)));
    }
    let survivors = start..copier.free.start;
    let emptied = [std::mem::replace(&mut spaces.survivors, survivors), heap.eden.start..heap.eden_top.load(Relaxed)];
    if flags().heap.scavenge_a_lot {
        // SAFETY: nothing lives there any more.
        emptied.into_iter().for_each(|range| unsafe { poison(range) });
    }
    spaces.survivors.len() + spaces.old.top - old_top
}

impl<'n> Copier<'_, 'n> {
    #[inline(always)]
    fn is_condemned(&self, address: usize) -> bool {
        address >= self.young_start && !self.destination.contains(&address)
    }

    /// Copies the object if it is young and has no copy yet.
    fn new_place(&mut self, object: RawRef<'n>) -> RawRef<'n> {
        // SAFETY: it is condemned.
        if self.is_condemned(object.address()) { unsafe { self.evacuate(object) } } else { object }
    }

    /// # Safety
    /// `card` is a card's part of the old generation.
    unsafe fn scan_card(&mut self, card: Range<usize>) {
        // SAFETY: objects lie end to end in the old generation.
        unsafe {
            let mut object = self.old.object_covering(card.start);
            while object.address() < card.end {
                object.for_each_slot_in(card.clone(), |slot| self.keep_alive(slot));
                // An old reference is not known to be live, so its referent waits for a full collection.
                if let Some(slot) = object.referent_slot().filter(|slot| card.contains(&slot.address())) {
                    self.keep_alive(slot);
                }
                object = RawRef::at(object.address() + object.size());
            }
            self.drain();
        }
    }

    /// # Safety
    /// `object` is condemned.
    #[inline(always)]
    unsafe fn evacuate(&mut self, object: RawRef<'n>) -> RawRef<'n> {
        let from = object.address() as *mut u64;
        // SAFETY: the copy goes to free space of the object's size, and the original keeps all but its header.
        unsafe {
            let header = *from;
            if header & u64::from(FORWARDED) != 0 {
                return RawRef::at(header as usize & !7);
            }
            let size = object.size();
            let address = if header & u64::from(AGED) == 0 && size <= self.free.len() {
                self.free.start += size;
                self.free.start - size
            } else {
                self.old.allocate(size)
            };
            let is_reference = object.class().strength.is_some();
            _mm_prefetch::<_MM_HINT_T0>(from.wrapping_byte_offset(NEIGHBOURHOOD).cast());
            _mm_prefetch::<_MM_HINT_T0>(from.wrapping_byte_offset(-NEIGHBOURHOOD).cast());
            // The original is the one to read: a load from the copy would have to wait for its wider stores.
            object.for_each_slot(|slot| {
                let target = slot.load().map_or(0, RawRef::address);
                if target >= self.young_start {
                    _mm_prefetch::<_MM_HINT_T0>(target as *const i8);
                    self.pending.push(HeapSlot::at(address + (slot.address() - object.address())));
                }
            });
            copy_object(from, address as *mut u64, size);
            *(address as *mut u64) = header | u64::from(AGED);
            *from = address as u64 | u64::from(FORWARDED);
            let copy = RawRef::at(address);
            if is_reference {
                self.pending.extend(self.discovered.add(copy));
            }
            copy
        }
    }
}

/// Most objects are a few words, for which a call of `memcpy` costs more than the copy.
///
/// # Safety
/// As for `copy_nonoverlapping`.
#[inline(always)]
unsafe fn copy_object(from: *const u64, to: *mut u64, size: usize) {
    let (from, to) = (from.cast::<u8>(), to.cast::<u8>());
    // SAFETY: each copy lies within `size` bytes.
    unsafe {
        let both_ends = |width: usize| {
            to.copy_from_nonoverlapping(from, width);
            to.add(size - width).copy_from_nonoverlapping(from.add(size - width), width);
        };
        match size {
            16..=32 => both_ends(16),
            33..=64 => both_ends(32),
            _ => to.copy_from_nonoverlapping(from, size),
        }
    }
}

impl<'n> Tracer<'n> for Copier<'_, 'n> {
    fn discovered(&mut self) -> &mut Discovered<'n> {
        &mut self.discovered
    }

    fn is_live(&self, object: RawRef<'n>) -> bool {
        !self.is_condemned(object.address()) || object.status().load(Relaxed) & FORWARDED != 0
    }

    #[inline(always)]
    fn keep_alive(&mut self, slot: impl ReferenceSlot<'n>) {
        let Some(mut target) = slot.load() else { return };
        // SAFETY: only a condemned object is evacuated. The slot is in the heap or a global root, and its card is seen to.
        unsafe {
            if self.is_condemned(target.address()) {
                target = self.evacuate(target);
                slot.relocate(target);
            }
            if target.address() >= self.young_start && slot.address() < self.young_start {
                mark_card(slot.address());
            }
        }
    }

    fn drain(&mut self) {
        while let Some(slot) = self.pending.pop() {
            self.keep_alive(slot);
        }
    }
}
