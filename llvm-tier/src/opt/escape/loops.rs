//! Virtual objects round a loop. The header keeps the web of objects that enters it, with a parameter for each place
//! that holds no virtual object. The back edge must bring a web of the same shape.

use rustc_hash::FxHashMap;

use super::Analysis;
use super::locks::Held;
use super::objects::{Object, Objects};
use crate::ssa::{Block, End, Loop, Place, Value};

pub struct Header {
    block: Block,
    pub objects: Objects,
    /// The virtual objects that values from before the loop stand for.
    kept: Vec<Value>,
    /// What stands for each of the original parameters.
    parameters: Vec<Value>,
}

impl Analysis<'_> {
    fn take_arguments(&mut self, block: Block) -> Vec<Value> {
        if let End::Jump(_, args) = &mut self.graph[block].end { std::mem::take(args) } else { Vec::new() }
    }

    pub(super) fn enter_loop(&mut self, shape: &Loop, mut before: Objects) -> Header {
        let (block, args) = (shape.header, self.take_arguments(shape.preheader));
        if self.lessons.contains(&(block, None)) {
            for position in 0..before.locks.len() {
                self.realize_lock(&mut before, shape.preheader, position);
            }
            before.locks.fill(Held::UNKNOWN);
        }
        let mut kept = self.live_objects(block);
        kept.extend(before.locks.iter().filter_map(|held| held.object).filter(|&it| self.form(it).is_some()));
        let roots = || kept.iter().chain(&args).copied();
        for object in self.reachable(&before, roots()) {
            if self.lessons.contains(&(block, Some(self.sources[&object]))) {
                self.real(&mut before, shape.preheader, object);
            }
        }

        let originals = std::mem::take(&mut self.graph[block].parameters);
        let carry = |this: &mut Self, value: Value| match this.current(&before, value) {
            object if this.form(object).is_some() => object,
            value => {
                this.pass(shape.preheader, value);
                this.graph.add_parameter(block, this.graph.kind(value))
            }
        };
        let parameters: Vec<Value> = args.iter().map(|&arg| carry(self, arg)).collect();
        let mut objects = Objects { locks: before.locks.clone(), ..Objects::default() };
        for object in self.reachable(&before, roots()) {
            let places = self.form(object).map(Place::all_of).unwrap_or_default();
            let carried = |place| {
                let content = self.content(&before, object, place);
                (place, carry(self, content))
            };
            objects.all.insert(object, Object::Virtual(places.into_iter().map(carried).collect()));
        }
        let (kept, materialized): (Vec<Value>, Vec<Value>) =
            kept.into_iter().partition(|&object| self.current(&before, object) == object);
        for object in materialized {
            objects.all.insert(object, Object::Real(self.current(&before, object)));
        }
        for (old, &new) in originals.into_iter().zip(&parameters) {
            self.replacements.insert(old, new);
        }
        Header { block, objects, kept, parameters }
    }

    /// Returns whether the back edge fits the header. If not, there are new lessons.
    pub(super) fn close_loop(&mut self, header: &Header, latch: Block, objects: &mut Objects) -> bool {
        let args = self.take_arguments(latch);
        let kept = header.kept.iter().map(|&object| (object, object));
        let roots: Vec<(Value, Value)> = kept.chain(header.parameters.iter().copied().zip(args)).collect();
        let (passed, misfits) = loop {
            let (passed, misfits) = self.match_web(header, objects, &roots);
            let escaping: Vec<Value> = passed.iter().map(|it| it.1).filter(|&it| self.form(it).is_some()).collect();
            if escaping.is_empty() {
                break (passed, misfits);
            }
            for object in escaping {
                self.real(objects, latch, object);
            }
        };
        let same_locks = (header.objects.locks.iter().zip(&objects.locks)).all(|(&wanted, &held)| {
            let [wanted, held] = [self.current_lock(&header.objects, wanted), self.current_lock(objects, held)];
            wanted == held || (wanted == Held::UNKNOWN && !held.is_elided)
        });
        if !misfits.is_empty() {
            self.lessons.extend(misfits.iter().map(|object| (header.block, Some(self.sources[object]))));
            return false;
        }
        if !same_locks {
            self.lessons.insert((header.block, None));
            return false;
        }
        let passed: FxHashMap<Value, Value> = passed.into_iter().collect();
        for parameter in self.graph[header.block].parameters.clone() {
            self.pass(latch, passed[&parameter]);
        }
        true
    }

    /// What each parameter would receive, and the header's objects that have no virtual counterpart of their own.
    fn match_web(
        &mut self,
        header: &Header,
        objects: &Objects,
        roots: &[(Value, Value)],
    ) -> (Vec<(Value, Value)>, Vec<Value>) {
        let (mut passed, mut misfits, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        let mut pending = roots.to_vec();
        while let Some((wanted, brought)) = pending.pop() {
            let pair = (wanted, self.current(objects, brought));
            let is_taken = |other: &(Value, Value)| other.0 == pair.0 || other.1 == pair.1;
            match self.form(wanted) {
                None => passed.push(pair),
                Some(_) if pairs.contains(&pair) => {}
                form if form != self.form(pair.1) || pairs.iter().any(is_taken) => misfits.push(wanted),
                Some(_) => {
                    pairs.push(pair);
                    for &(place, content) in header.objects.contents(wanted) {
                        pending.push((content, self.content(objects, pair.1, place)));
                    }
                }
            }
        }
        (passed, misfits)
    }
}
