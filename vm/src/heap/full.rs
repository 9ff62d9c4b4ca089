//! The full collection: mark, then slide the old generation together. The young one has just been emptied into it.
//!
//! The bitmap has a bit for each live word, so an object's new address is a count of bits, and headers stay whole.
//! Marking also finds the live arenas of metadata.

use lanner_classfile::Type;

use super::references;
use super::references::{Discovered, SoftPolicy, Tracer};
use super::spaces::{Heap, Spaces, poison};
use crate::base::{Arena, Global, HEAP_START, METADATA, flags};
use crate::model::{MetadataLink, method_address_in};
use crate::object::{NoCollection, Place, RawRef, ReferenceSlot, GlobalSlot, Strong, Weak, global_slots, set_cards};
use crate::thread::{PhysicalFrame, World, physical_frames};

struct Marker<'n> {
    token: &'n NoCollection,
    live_words: Vec<u64>,
    pending: Vec<RawRef<'n>>,
    discovered: Discovered<'n>,
}

fn word_of(address: usize) -> usize {
    (address - HEAP_START) / 8
}

pub(super) fn collect<'n>(heap: &Heap, spaces: &mut Spaces, world: &'n World, policy: SoftPolicy) {
    let token = world.token();
    let former_top = spaces.old.top;
    let mut marker = Marker {
        token,
        live_words: vec![0; word_of(former_top) / 64 + 1],
        pending: Vec::new(),
        discovered: Discovered::new(policy),
    };
    let all_slots = || global_slots(token, Global::slots());
    Arena::unmark_all().into_iter().for_each(|pinned| marker.mark_arena(pinned));
    Global::unconditional_slots().into_iter().for_each(|slot| marker.keep_alive(GlobalSlot::at(token, slot as u32)));
    world.threads().flat_map(physical_frames).for_each(|frame| marker.mark_code(frame));
    Strong::update_all(token, |object| Some(marker.mark(object)));
    world.visit_roots(&mut |object| marker.mark(object));
    references::process(heap, &mut marker);
    all_slots().for_each(|slot| references::clear_if_dead(&mut marker, slot));
    Weak::update_all(token, |object| marker.is_live(object).then_some(object));

    // SAFETY: the world is stopped, every object is old, and each slot is relocated once.
    unsafe {
        let live_words = marker.live_words;
        let live_before = running_counts(&live_words);
        let mut moved = |object: RawRef<'n>| {
            let word = word_of(object.address());
            let earlier_in_group = (live_words[word / 64] & ((1 << (word % 64)) - 1)).count_ones() as usize;
            RawRef::at(HEAP_START + 8 * (live_before[word / 64] + earlier_in_group))
        };
        world.visit_roots(&mut moved);
        Strong::update_all(token, |object| Some(moved(object)));
        Weak::update_all(token, |object| Some(moved(object)));
        all_slots().for_each(|slot| forward(slot, moved));

        spaces.old.top = HEAP_START;
        let mut word = 0;
        while let Some(start) = next_live(&live_words, word) {
            let object = RawRef::at(HEAP_START + 8 * start);
            let size = object.size();
            let relocate = |slot| forward(slot, moved);
            object.for_each_slot(relocate);
            object.referent_slot().into_iter().for_each(relocate);
            let address = spaces.old.allocate(size);
            if address != object.address() {
                (address as *mut u8).copy_from(object.address() as *const u8, size);
            }
            word = start + size / 8;
        }
        set_cards(HEAP_START..former_top, false);
        if flags().heap.scavenge_a_lot {
            poison(spaces.old.top..former_top);
        }
    }
}

/// # Safety
/// As for `ReferenceSlot::relocate`.
#[inline(always)]
unsafe fn forward<'n>(slot: impl ReferenceSlot<'n>, new_place: impl Fn(RawRef<'n>) -> RawRef<'n>) {
    if let Some(object) = slot.load() {
        // SAFETY: the caller's promise.
        unsafe { slot.relocate(new_place(object)) };
    }
}

/// For each group of 64 words, how many live words come before it.
fn running_counts(live_words: &[u64]) -> Vec<usize> {
    let (mut counts, mut sum) = (Vec::with_capacity(live_words.len()), 0);
    for bits in live_words {
        counts.push(sum);
        sum += bits.count_ones() as usize;
    }
    counts
}

fn next_live(live_words: &[u64], from: usize) -> Option<usize> {
    let rest = live_words.get(from / 64)? >> (from % 64);
    if rest != 0 {
        return Some(from + rest.trailing_zeros() as usize);
    }
    let group = (from / 64 + 1..live_words.len()).find(|&group| live_words[group] != 0)?;
    Some(64 * group + live_words[group].trailing_zeros() as usize)
}

impl<'n> Marker<'n> {
    /// Sets only the first bit, so that the object is not read until it is scanned.
    #[inline(always)]
    fn mark(&mut self, object: RawRef<'n>) -> RawRef<'n> {
        if !self.is_live(object) {
            let word = word_of(object.address());
            self.live_words[word / 64] |= 1 << (word % 64);
            self.pending.push(object);
        }
        object
    }

    #[inline(always)]
    fn mark_arena(&mut self, arena: &Arena) {
        if !arena.is_live() {
            arena.mark().into_iter().for_each(|slot| self.keep_alive(GlobalSlot::at(self.token, slot)));
        }
    }

    /// A running method keeps its class, and running code its constants, which lead to all other classes that it names.
    fn mark_code(&mut self, frame: PhysicalFrame) {
        let method = match frame {
            PhysicalFrame::Interpreted(_, body) => body.method,
            PhysicalFrame::Native(_, method) => method,
            PhysicalFrame::Compiled(frame) => {
                for constant in &frame.compiled.constants {
                    self.keep_alive(GlobalSlot::at(self.token, constant.address()));
                }
                frame.compiled.task.body.method
            }
        };
        self.mark_arena(method.arena());
    }

    /// An object keeps its class, and any metadata that the VM has noted in it.
    #[inline(always)]
    fn mark_metadata(&mut self, object: RawRef<'n>) {
        let class = object.class();
        self.mark_arena(class.arena());
        // SAFETY: it is given only a field that the class names.
        let read = |offset: u32, ty| unsafe { Place::at(object.address() + offset as usize, ty) }.read();
        match class.metadata_link {
            None => {}
            Some(MetadataLink::Address(offset)) => self.mark_address(read(offset, Type::Int).bits() as u32),
            Some(MetadataLink::Backtrace(offset)) => {
                let frames =
                    read(offset, Type::Ref).object().filter(|it| it.class().element_type() == Some(Type::Long));
                for word in (0..).map_while(|index| frames?.element(index)) {
                    self.mark_address(method_address_in(word.read().bits() as i64));
                }
            }
        }
    }

    /// It may be 0, or in a backtrace anything that a program has put there, so it is not followed.
    #[inline(always)]
    fn mark_address(&mut self, address: u32) {
        if METADATA.contains(&(address as usize)) {
            self.mark_arena(Arena::containing(address));
        }
    }

    fn mark_extent(&mut self, object: RawRef<'n>) {
        let (mut word, end) = (word_of(object.address()), word_of(object.address() + object.size()));
        while word < end {
            let count = (64 - word % 64).min(end - word);
            self.live_words[word / 64] |= u64::MAX >> (64 - count) << (word % 64);
            word += count;
        }
    }
}

impl<'n> Tracer<'n> for Marker<'n> {
    fn discovered(&mut self) -> &mut Discovered<'n> {
        &mut self.discovered
    }

    #[inline(always)]
    fn is_live(&self, object: RawRef<'n>) -> bool {
        let word = word_of(object.address());
        self.live_words[word / 64] >> (word % 64) & 1 != 0
    }

    #[inline(always)]
    fn keep_alive(&mut self, slot: impl ReferenceSlot<'n>) {
        if let Some(object) = slot.load() {
            self.mark(object);
        }
    }

    fn drain(&mut self) {
        while let Some(object) = self.pending.pop() {
            self.mark_extent(object);
            self.mark_metadata(object);
            let strong_referent = self.discovered.add(object);
            object.for_each_slot(|slot| self.keep_alive(slot));
            if let Some(slot) = strong_referent {
                self.keep_alive(slot);
            }
        }
    }
}
