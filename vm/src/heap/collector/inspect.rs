//! Walks over all objects. Only the old generation can be walked, so a collection first promotes the young ones.

use super::pause::Depth;
use super::{COMPACT, Cause, run, with_world_stopped};
use crate::heap::spaces::heap;
use crate::model::ClassRef;
use crate::object::{Local, RawRef};
use crate::thread::{Thread, World};

/// Which objects an inspection is to find.
#[derive(Clone, Copy)]
pub enum Extent {
    /// Those that survive a full collection.
    Live,
    /// Also the old ones that have died since the last marking.
    All,
}

/// Runs `work` at a safepoint at which it may call `objects`.
pub fn inspect<T>(thread: &Thread, cause: Cause, extent: Extent, work: impl FnOnce(&World) -> T) -> T {
    let depth = match extent {
        Extent::Live => COMPACT,
        Extent::All => Depth::PromoteAll,
    };
    with_world_stopped(thread, "InspectHeap", |world| {
        run(heap(), world, cause, depth);
        work(world)
    })
}

/// The old objects, and the pinned arrays that have stayed young.
pub fn objects(world: &World) -> impl Iterator<Item = RawRef<'_>> {
    let mut pinned: Vec<_> = world.pinned().filter(|array| array.address() >= heap().young_start).collect();
    pinned.sort_by_key(|array| array.address());
    pinned.dedup();
    heap().old.objects(world.token()).chain(pinned)
}

/// The live instances of `class` and its subtypes.
pub fn instances_of(thread: &Thread, class: ClassRef) -> Vec<Local> {
    inspect(thread, Cause::Inspection, Extent::Live, |world| {
        objects(world).filter(|object| object.class().is_subtype_of(class)).map(Local::of).collect()
    })
}
