//! Where paths meet. A reference there is a *tuple*: one value from each way in.
//!
//! A tuple of virtual objects of one form stays virtual, unless one of them is in another tuple too: the two references
//! would then be one object on that path, and two on another.

use rustc_hash::FxHashMap;

use super::Analysis;
use super::locks::Held;
use super::objects::{Object, Objects};
use crate::ssa::{Block, End, Place, Value};

type Tuple = Vec<Value>;

struct Merge {
    block: Block,
    ways: Vec<(Block, Objects)>,
    merged: Objects,
    /// What stands for each tuple in the block.
    values: FxHashMap<Tuple, Value>,
}

impl Analysis<'_> {
    pub(super) fn merge(&mut self, block: Block, ways: Vec<(Block, Objects)>) -> Objects {
        let parameters = std::mem::take(&mut self.graph[block].parameters);
        let mut passed: Vec<Tuple> = vec![Vec::new(); parameters.len()];
        for way in &ways {
            if let End::Jump(_, args) = &mut self.graph[way.0].end {
                for (tuple, arg) in passed.iter_mut().zip(args.drain(..)) {
                    tuple.push(arg);
                }
            }
        }
        let mut merge = Merge { block, ways, merged: Objects::default(), values: FxHashMap::default() };
        let live = self.live_objects(block);
        let mut roots: Vec<Tuple> = live.iter().map(|&object| vec![object; merge.ways.len()]).collect();
        roots.extend(passed.iter().cloned());
        // Entering a monitor materializes its object, and materializing an object enters its monitors.
        let mut has_changed = true;
        while has_changed {
            has_changed = self.settle_locks(&mut merge);
            has_changed |= self.settle_objects(&mut merge, &roots);
        }

        for object in live {
            let tuple = vec![object; merge.ways.len()];
            let value = self.merged_value(&mut merge, &tuple);
            if value != object {
                merge.merged.all.insert(object, Object::Real(value));
            }
        }
        for (parameter, tuple) in parameters.into_iter().zip(passed) {
            let value = self.merged_value(&mut merge, &tuple);
            self.replacements.insert(parameter, value);
        }
        for position in 0..merge.ways[0].1.locks.len() {
            let is_elided = merge.ways[0].1.locks[position].is_elided;
            let tuple =
                lock_tuple(&merge, position).filter(|tuple| is_elided || tuple.iter().all(|&it| it == tuple[0]));
            let object = tuple.map(|tuple| self.merged_value(&mut merge, &tuple));
            merge.merged.locks.push(Held { object, is_elided });
        }
        merge.merged
    }

    /// The `Op::Virtual`s for which values stand that are still to be used at the start of the block.
    pub(super) fn live_objects(&self, block: Block) -> Vec<Value> {
        let resolved = self.liveness.at_start(block).map(|value| self.replacements.resolve(value));
        let mut objects: Vec<Value> = resolved.filter(|&value| self.form(value).is_some()).collect();
        objects.sort();
        objects.dedup();
        objects
    }

    fn current_tuple(&self, merge: &Merge, tuple: &[Value]) -> Tuple {
        merge.ways.iter().zip(tuple).map(|(way, &value)| self.current(&way.1, value)).collect()
    }

    fn content_tuples(&mut self, merge: &Merge, tuple: &[Value]) -> Vec<(Place, Tuple)> {
        let all = merge.ways.iter().zip(tuple).flat_map(|(way, &object)| way.1.contents(object));
        let mut places: Vec<Place> = all.map(|entry| entry.0).collect();
        places.sort_by_key(|place| place.offset());
        places.dedup();
        let mut at = |place| merge.ways.iter().zip(tuple).map(|(way, &it)| self.content(&way.1, it, place)).collect();
        places.into_iter().map(|place| (place, at(place))).collect()
    }

    /// Enters the monitors that are elided on some ways only. Returns whether there were any.
    fn settle_locks(&mut self, merge: &mut Merge) -> bool {
        let mut has_changed = false;
        for position in 0..merge.ways[0].1.locks.len() {
            let elided = merge.ways.iter().filter(|way| way.1.locks[position].is_elided).count();
            if elided != 0 && elided != merge.ways.len() {
                for (block, objects) in &mut merge.ways {
                    self.realize_lock(objects, *block, position);
                }
                has_changed = true;
            }
        }
        has_changed
    }

    /// Materializes the objects that cannot stay virtual. Returns whether there were any.
    fn settle_objects(&mut self, merge: &mut Merge, roots: &[Tuple]) -> bool {
        let locked = (0..merge.ways[0].1.locks.len()).filter_map(|position| lock_tuple(merge, position));
        let mut pending: Vec<Tuple> = locked.chain(roots.iter().cloned()).collect();
        let (mut claims, mut has_changed) = (FxHashMap::<(usize, Value), Tuple>::default(), false);
        while let Some(tuple) = pending.pop().map(|tuple| self.current_tuple(merge, &tuple)) {
            let members = || tuple.iter().copied().enumerate();
            if members().all(|member| self.form(member.1).is_none() || claims.get(&member) == Some(&tuple)) {
                continue;
            }
            if members().all(|member| self.form(member.1) == self.form(tuple[0]) && !claims.contains_key(&member)) {
                claims.extend(members().map(|member| (member, tuple.clone())));
                pending.extend(self.content_tuples(merge, &tuple).into_iter().map(|entry| entry.1));
            } else {
                for ((block, objects), &value) in merge.ways.iter_mut().zip(&tuple) {
                    self.real(objects, *block, value);
                }
                has_changed = true;
            }
        }
        has_changed
    }

    fn merged_value(&mut self, merge: &mut Merge, tuple: &[Value]) -> Value {
        let tuple = self.current_tuple(merge, tuple);
        if let Some(&known) = merge.values.get(&tuple) {
            return known;
        }
        let is_uniform = tuple.iter().all(|&value| value == tuple[0]);
        let value = match self.form(tuple[0]) {
            _ if is_uniform => tuple[0],
            Some(form) => self.add_virtual(form, self.sources[&tuple[0]]),
            None => {
                for (way, &value) in merge.ways.iter().zip(&tuple) {
                    self.pass(way.0, value);
                }
                self.graph.add_parameter(merge.block, self.graph.kind(tuple[0]))
            }
        };
        merge.values.insert(tuple.clone(), value);
        if self.form(value).is_some() {
            let contents = self.content_tuples(merge, &tuple);
            let contents =
                contents.into_iter().map(|(place, tuple)| (place, self.merged_value(merge, &tuple))).collect();
            merge.merged.all.insert(value, Object::Virtual(contents));
        }
        value
    }

    /// Adds an argument to the jump that ends the block.
    pub(super) fn pass(&mut self, block: Block, value: Value) {
        if let End::Jump(_, args) = &mut self.graph[block].end {
            args.push(value);
        }
    }
}

/// The object of one monitor, if each way knows it.
fn lock_tuple(merge: &Merge, position: usize) -> Option<Tuple> {
    merge.ways.iter().map(|way| way.1.locks[position].object).collect()
}
