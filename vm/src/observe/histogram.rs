//! The number and the bytes of each class's objects, in the format of `jmap -histo`.

use std::cmp::Reverse;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use crate::heap;
use crate::heap::{Cause, Extent};
use crate::model::ClassRef;
use crate::thread::{Thread, World};

const HEADING: &str = " num     #instances         #bytes  class name (module)
-------------------------------------------------------
";

#[derive(Default)]
struct Tally {
    instances: usize,
    bytes: usize,
}

pub fn text(thread: &Thread, extent: Extent) -> String {
    let mut rows = heap::inspect(thread, Cause::Inspection, extent, count);
    rows.sort_by_cached_key(|(name, tally)| (Reverse(tally.bytes), name.clone()));
    let (mut text, mut total) = (String::from(HEADING), Tally::default());
    for (rank, (name, Tally { instances, bytes })) in (1..).zip(rows) {
        _ = writeln!(text, "{rank:4}: {instances:13}  {bytes:13}  {name}");
        total.instances += instances;
        total.bytes += bytes;
    }
    text + &format!("Total {:13}  {:13}\n", total.instances, total.bytes)
}

/// It gives names, since a class may be unloaded once the safepoint ends.
fn count(world: &World) -> Vec<(String, Tally)> {
    let mut tallies: FxHashMap<ClassRef, Tally> = FxHashMap::default();
    for object in heap::objects(world) {
        let tally = tallies.entry(object.class()).or_default();
        tally.instances += 1;
        tally.bytes += object.size();
    }
    tallies.into_iter().map(|(class, tally)| (name_with_module(class), tally)).collect()
}

fn name_with_module(class: ClassRef) -> String {
    let module = class.bottom().module();
    let version = module.details.get().and_then(|details| details.version.as_ref());
    match (&module.name, version) {
        (Some(name), Some(version)) => format!("{class} ({name}@{version})"),
        (Some(name), None) => format!("{class} ({name})"),
        (None, _) => class.to_string(),
    }
}
