//! The fields and elements whose contents are known at a point, from an earlier load, store or allocation.

use lanner_bytecode::Type;
use lanner_vm::compiler::{ClassRef, FieldRef, Form};
use rustc_hash::FxHashMap;

use super::fold::is_narrowed;
use super::{Effects, Graph, Heap, Op, Order, Place, Value};

/// Each path and block has a copy, and each store searches it.
const MAX_ENTRIES: usize = 200;
const MAX_BLANK_PLACES: usize = 32;

/// A static field has no object, and a field no index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Address {
    heap: Heap,
    object: Option<Value>,
    index: Option<Value>,
}

/// Why a content is known. Where ways meet, the greater holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Grounds {
    /// It is that of a box, which nothing writes.
    Boxed,
    /// It is that of a final field, and no barrier has come since.
    Settled,
    /// Only because the field is final.
    Trusted,
    /// No barrier has come since.
    Recent,
}

#[derive(Clone, Copy)]
struct Content {
    value: Value,
    grounds: Grounds,
}

#[derive(Clone, Default)]
pub struct Known(FxHashMap<Address, Content>);

/// What a plain load or store touches.
fn address(op: Op, args: &[Value]) -> Option<Address> {
    match op {
        Op::LoadField(field, false) | Op::StoreField(field, Order::Plain) => Some(Address {
            heap: Heap::Field(field),
            object: (!field.access.is_static()).then(|| args[0]),
            index: None,
        }),
        Op::LoadElement { array, ty } | Op::StoreElement { array, ty } if array == ty => {
            Some(Address { heap: Heap::elements(ty), object: Some(args[0]), index: Some(args[1]) })
        }
        _ => None,
    }
}

fn are_distinct_objects(graph: &Graph, a: Value, b: Value) -> bool {
    let is_older = |value: Value| graph[value].op.is_constant() || graph[Graph::ENTRY].parameters.contains(&value);
    let are_apart = |a: Value, b: Value| graph[a].op.is_fresh() && (graph[b].op.is_fresh() || is_older(b));
    a != b && (are_apart(a, b) || are_apart(b, a))
}

fn may_overlap(graph: &Graph, a: &Address, b: &Address) -> bool {
    let index = |address: &Address| graph.as_integer(address.index?);
    a.heap == b.heap
        && index(a).zip(index(b)).is_none_or(|(a, b)| a == b)
        && a.object.zip(b.object).is_none_or(|(a, b)| !are_distinct_objects(graph, a, b))
}

impl Known {
    /// What a load with these operands would give.
    pub fn load(&self, op: Op, args: &[Value]) -> Option<Value> {
        self.0.get(&address(op, args)?).map(|content| content.value)
    }

    /// Whether `load` knows that only because the field is final.
    pub fn is_trusted(&self, op: Op, args: &[Value]) -> bool {
        address(op, args).and_then(|it| self.0.get(&it)).is_some_and(|content| content.grounds == Grounds::Trusted)
    }

    /// Whether the store would write what is there already.
    pub fn is_redundant_store(&self, op: Op, args: &[Value]) -> bool {
        matches!(op.effects(), Effects::Writes(_)) && self.load(op, args) == args.last().copied()
    }

    fn insert(&mut self, address: Address, value: Value, grounds: Grounds) {
        if self.0.len() >= MAX_ENTRIES {
            self.0.clear();
        }
        self.0.insert(address, Content { value, grounds });
    }

    /// Follows an instruction.
    pub fn note(&mut self, graph: &mut Graph, value: Value) {
        let (op, args) = (graph[value].op, &graph[value].args);
        match (op, op.effects(), address(op, args)) {
            (_, Effects::Reads(_), Some(address)) => self.insert(address, value, Grounds::Recent),
            (_, Effects::Writes(heap), Some(address)) => {
                self.0.retain(|other, _| !may_overlap(graph, &address, other));
                let stored = args[args.len() - 1];
                if !matches!(heap, Heap::Elements(ty) if ty != Type::Ref && !is_narrowed(graph, stored, ty)) {
                    self.insert(address, stored, Grounds::Recent);
                }
            }
            (_, Effects::Writes(heap), None) => self.0.retain(|other, _| other.heap != heap),
            (_, Effects::Barrier, _) => self.forget_unsettled(),
            (Op::Allocate(Form::Box(cache)), ..) => {
                let address = Address { heap: Heap::Field(cache.value), object: Some(value), index: None };
                self.insert(address, args[0], Grounds::Boxed)
            }
            (Op::Allocate(form), ..) => self.note_blank(graph, value, form),
            _ => {}
        }
    }

    fn note_blank(&mut self, graph: &mut Graph, object: Value, form: Form) {
        for place in Place::all_of(form).into_iter().take(MAX_BLANK_PLACES) {
            let (heap, index) = match place {
                Place::Field(field) => (Heap::Field(field), None),
                Place::Element(ty, index) => (Heap::elements(ty), Some(graph.int(index as i32))),
                Place::Lanes(_) => continue,
            };
            self.insert(Address { heap, object: Some(object), index }, graph.zero(place.ty().kind()), Grounds::Recent);
        }
    }

    /// The last constructor of `class` has returned, so the fields that `is_fixed` picks keep their values.
    pub fn settle(&mut self, object: Value, class: ClassRef, is_fixed: impl Fn(FieldRef) -> bool) {
        for (address, content) in self.0.iter_mut().filter(|entry| entry.0.object == Some(object)) {
            if matches!(address.heap, Heap::Field(field) if field.holder == class && is_fixed(field)) {
                content.grounds = Grounds::Settled;
            }
        }
    }

    /// Before a write that may be to one of the object's final fields.
    pub fn unsettle(&mut self, object: Value) {
        self.0.retain(|address, content| address.object != Some(object) || content.grounds == Grounds::Recent);
    }

    pub fn forget_unsettled(&mut self) {
        self.0.retain(|_, content| content.grounds != Grounds::Recent);
        for content in self.0.values_mut().filter(|content| content.grounds == Grounds::Settled) {
            content.grounds = Grounds::Trusted;
        }
    }

    /// Before code with these effects, in any order.
    pub fn forget_written(&mut self, effects: impl Iterator<Item = Effects>) {
        for effects in effects {
            match effects {
                _ if self.0.is_empty() => return,
                Effects::Writes(heap) => self.0.retain(|address, _| address.heap != heap),
                Effects::Barrier => self.forget_unsettled(),
                _ => {}
            }
        }
    }

    /// Keeps what holds on the other way too.
    pub fn meet(&mut self, other: &Known) {
        self.0.retain(|address, content| {
            let Some(other) = other.0.get(address).filter(|other| other.value == content.value) else { return false };
            let both = [content.grounds, other.grounds];
            content.grounds = content.grounds.max(other.grounds);
            // `Recent` would hide that one way takes the field on trust.
            !(both.contains(&Grounds::Trusted) && both.contains(&Grounds::Recent))
        });
    }
}
