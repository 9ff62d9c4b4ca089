//! Describes a vector in a frame state as two virtual objects: its own, and the array of its lanes.

use lanner_bytecode::Kind;
use lanner_vm::compiler::Form;
use rustc_hash::FxHashMap;

use crate::ssa::{Boxing, Graph, Op, Place, State, Value};

/// A virtual object with its contents.
type Described = (Value, Vec<(Place, Value)>);

#[derive(Default)]
pub struct Virtuals {
    /// By the reference that they stand for. The vector's own object comes first.
    objects: FxHashMap<Value, [Described; 2]>,
    /// Equal states stay one, so that their guards still share an exit.
    rewritten: FxHashMap<State, State>,
}

pub fn forms(boxing: Boxing) -> [Form; 2] {
    [Form::Instance(boxing.class), Form::Array(boxing.array, boxing.shape.count.into())]
}

impl Virtuals {
    pub fn add(&mut self, graph: &mut Graph, reference: Value, boxing: Boxing, lanes: Value) {
        let [object, array] = forms(boxing).map(|form| graph.add_node(Op::Virtual(form), &[], Some(Kind::Ref), None));
        let described =
            [(object, vec![(Place::Field(boxing.payload), array)]), (array, vec![(Place::Lanes(boxing.shape), lanes)])];
        self.objects.insert(reference, described);
    }

    pub fn rewrite(&mut self, graph: &mut Graph, state: State) -> State {
        if let Some(&known) = self.rewritten.get(&state) {
            return known;
        }
        let named: Vec<&[Described; 2]> =
            graph.state_operands(state).iter().filter_map(|value| self.objects.get(value)).collect();
        if named.is_empty() {
            return state;
        }
        // It names a value that is replaced, so this is a new state.
        let new = graph.map_state(state, &|value| self.objects.get(&value).map_or(value, |pair| pair[0].0));
        graph[new].removed.objects.extend(named.into_iter().flatten().cloned());
        self.rewritten.insert(state, new);
        new
    }
}
