use lanner_bytecode::{Kind, Type};

use crate::ssa::testing::{LOAD_INT, STORE_INT, Sketch};
use crate::ssa::{Effects, Fence, Heap, Known, Op, Value};

/// Code that has stored `value` in `array[0]`, and what is known after it.
struct AfterStore {
    sketch: Sketch,
    known: Known,
    array: Value,
    other_array: Value,
    value: Value,
    zero: Value,
}

impl AfterStore {
    fn new() -> AfterStore {
        let (mut sketch, [array, other_array, value]) = Sketch::new([Kind::Ref, Kind::Ref, Kind::Int]);
        let zero = sketch.int(0);
        let mut code = AfterStore { sketch, known: Known::default(), array, other_array, value, zero };
        code.perform(STORE_INT, &[array, zero, value]);
        code
    }

    fn perform(&mut self, op: Op, args: &[Value]) {
        let instruction = self.sketch.perform(op, args);
        self.known.note(&mut self.sketch.graph, instruction);
    }

    fn remembers(&self) -> bool {
        self.known.load(LOAD_INT, &[self.array, self.zero]) == Some(self.value)
    }
}

fn survives(op: Op, operands: impl FnOnce(&mut AfterStore) -> Vec<Value>) -> bool {
    let mut code = AfterStore::new();
    let args = operands(&mut code);
    code.perform(op, &args);
    code.remembers()
}

#[test]
fn a_stored_element_is_known_until_a_store_may_overlap_it() {
    let store_short = Op::StoreElement { array: Type::Short, ty: Type::Short };
    assert!(survives(STORE_INT, |code| vec![code.array, code.sketch.int(1), code.zero]));
    assert!(survives(store_short, |code| vec![code.other_array, code.zero, code.zero]));
    assert!(!survives(STORE_INT, |code| vec![code.other_array, code.zero, code.zero]));
    assert!(!survives(STORE_INT, |code| vec![code.array, code.value, code.zero]));
    assert!(!survives(Op::CopyElements(Type::Int), |code| {
        vec![code.array, code.value, code.other_array, code.value, code.value]
    }));
}

#[test]
fn a_new_array_is_none_of_the_arguments() {
    assert!(survives(STORE_INT, |code| {
        let copy = code.sketch.compute(Op::Clone, &[code.array], Kind::Ref);
        vec![copy, code.zero, code.zero]
    }));
}

#[test]
fn only_a_fence_that_shows_the_writes_of_other_threads_forgets() {
    assert!(survives(Op::Fence(Fence::Release), |_| Vec::new()));
    assert!(!survives(Op::Fence(Fence::Acquire), |_| Vec::new()));
}

#[test]
fn a_store_that_may_narrow_its_value_leaves_the_element_unknown() {
    let (load, store) = (
        Op::LoadElement { array: Type::Short, ty: Type::Short },
        Op::StoreElement { array: Type::Short, ty: Type::Short },
    );
    let mut code = AfterStore::new();
    let short = code.sketch.compute(Op::Convert(Type::Short), &[code.value], Kind::Int);
    for (stored, loaded) in [(short, Some(short)), (code.value, None)] {
        code.perform(store, &[code.other_array, code.zero, stored]);
        assert_eq!(code.known.load(load, &[code.other_array, code.zero]), loaded);
    }
}

#[test]
fn a_store_of_what_is_there_is_redundant() {
    let AfterStore { known, array, value, zero, .. } = AfterStore::new();
    assert!(known.is_redundant_store(STORE_INT, &[array, zero, value]));
    assert!(!known.is_redundant_store(STORE_INT, &[array, zero, zero]));
}

#[test]
fn where_ways_meet_only_what_both_know_holds() {
    let mut code = AfterStore::new();
    let mut before = code.known.clone();
    code.known.meet(&before);
    assert!(code.remembers());
    code.perform(STORE_INT, &[code.array, code.zero, code.zero]);
    before.meet(&code.known);
    assert_eq!(before.load(LOAD_INT, &[code.array, code.zero]), None);
}

#[test]
fn a_loop_forgets_only_what_it_writes() {
    let mut code = AfterStore::new();
    code.known.forget_written([Effects::Reads(Heap::Elements(Type::Int)), Effects::Writes(Heap::Native)].into_iter());
    assert!(code.remembers());
    code.known.forget_written([Effects::Writes(Heap::Elements(Type::Int))].into_iter());
    assert!(!code.remembers());
}
