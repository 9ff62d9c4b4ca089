//! The virtual objects at one point, and their materialization.

use std::collections::BTreeMap;

use lanner_bytecode::Kind;
use lanner_vm::compiler::Form;

use super::Analysis;
use super::locks::Held;
use crate::ssa::{Block, Graph, Op, Order, Place, Value};

#[derive(Clone)]
pub enum Object {
    /// In the order of their offsets. Any other place holds 0.
    Virtual(Vec<(Place, Value)>),
    Real(Value),
}

#[derive(Clone, Default)]
pub struct Objects {
    /// By their `Op::Virtual`. Two that are virtual at one point are two objects.
    pub all: BTreeMap<Value, Object>,
    /// The monitors of all inlined frames, the first entered first.
    pub locks: Vec<Held>,
}

impl Objects {
    /// A frame that is replaced on the stack brings its monitors.
    pub fn at_entry(graph: &Graph) -> Objects {
        let state = graph[Graph::ENTRY].body.iter().find_map(|&value| graph[value].state);
        let locks = vec![Held::UNKNOWN; state.map_or(0, |state| graph[state].locks.into())];
        Objects { all: BTreeMap::new(), locks }
    }

    pub fn contents(&self, object: Value) -> &[(Place, Value)] {
        if let Some(Object::Virtual(contents)) = self.all.get(&object) { contents } else { &[] }
    }

    pub fn set(&mut self, object: Value, place: Place, value: Value) {
        if let Some(Object::Virtual(contents)) = self.all.get_mut(&object) {
            match contents.binary_search_by_key(&place.offset(), |entry| entry.0.offset()) {
                Ok(index) => contents[index].1 = value,
                Err(index) => contents.insert(index, (place, value)),
            }
        }
    }
}

impl Analysis<'_> {
    pub(super) fn add_virtual(&mut self, form: Form, source: Value) -> Value {
        let object = self.graph.add_node(Op::Virtual(form), &[], Some(Kind::Ref), None);
        self.sources.insert(object, source);
        object
    }

    pub(super) fn form(&self, value: Value) -> Option<Form> {
        if let Op::Virtual(form) = self.graph[value].op { Some(form) } else { None }
    }

    /// What stands for `value` here. It is an `Op::Virtual` only if the object is virtual here.
    pub(super) fn current(&self, objects: &Objects, value: Value) -> Value {
        let value = self.replacements.resolve(value);
        if let Some(&Object::Real(real)) = self.form(value).and_then(|_| objects.all.get(&value)) {
            real
        } else {
            value
        }
    }

    pub(super) fn content(&mut self, objects: &Objects, object: Value, place: Place) -> Value {
        match objects.contents(object).iter().find(|entry| entry.0 == place) {
            Some(entry) => self.current(objects, entry.1),
            None => self.graph.zero(place.ty().kind()),
        }
    }

    /// The virtual objects that `roots` lead to, each once.
    pub(super) fn reachable(&self, objects: &Objects, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(roots));
        while let Some(value) = pending.pop().map(|value| self.current(objects, value)) {
            if self.form(value).is_some() && !found.contains(&value) {
                found.push(value);
                pending.extend(objects.contents(value).iter().map(|entry| entry.1));
            }
        }
        found
    }

    /// As `current`, but a virtual object is first allocated at the end of `block`, with all that it leads to.
    pub(super) fn real(&mut self, objects: &mut Objects, block: Block, value: Value) -> Value {
        let mut filled = Vec::new();
        for object in self.reachable(objects, [value]) {
            let (Some(form), source) = (self.form(object), self.sources[&object]) else { continue };
            let mut contents = objects.contents(object).to_vec();
            let boxed = match form {
                Form::Box(_) => Some(self.content(objects, object, Place::all_of(form)[0])),
                Form::Instance(_) | Form::Array(..) => None,
            };
            contents.retain(|entry| boxed.is_none() && !self.graph.is_zero(entry.1));
            let real = self.graph.append(block, Op::Allocate(form), boxed.as_slice(), Some(Kind::Ref), None);
            self.graph[real].position = self.graph[source].position;
            objects.all.insert(object, Object::Real(real));
            filled.push((object, real, contents));
        }
        for (object, real, contents) in &filled {
            for &(place, content) in contents {
                let content = self.current(objects, content);
                let (op, args) = match place {
                    Place::Field(field) => (Op::StoreField(field, Order::Plain), vec![*real, content]),
                    Place::Element(ty, index) => {
                        (Op::StoreElement { array: ty, ty }, vec![*real, self.graph.int(index as i32), content])
                    }
                    Place::Lanes(_) => unreachable!("only a later pass describes an array so"),
                };
                self.graph.append(block, op, &args, None, None);
            }
            self.relock(objects, block, *object);
        }
        if let Some(&(_, real, _)) = filled.iter().find(|object| !object.2.is_empty()) {
            self.graph.append(block, Op::Publish, &[real], None, None);
        }
        self.current(objects, value)
    }
}
