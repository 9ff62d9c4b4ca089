//! Writes the virtual objects and elided monitors of one point into its frame state.

use super::Analysis;
use super::objects::Objects;
use crate::ssa::{FrameState, Place, Removed, State, Value};

impl Analysis<'_> {
    pub(super) fn rewrite_state(&mut self, objects: &Objects, state: State) -> State {
        let mut frame = self.current_frame(objects, state);
        let held = objects.locks.iter().map(|&held| self.current_lock(objects, held));
        let elided = (0..).zip(held).filter(|(_, held)| held.is_elided);
        let locks: Vec<(u16, Value)> = elided.filter_map(|(position, held)| Some((position, held.object?))).collect();

        let callers = frame.caller.into_iter().flat_map(|caller| self.graph.frames(caller));
        let slots = callers.chain([&frame]).flat_map(|frame| &frame.values).map(|entry| entry.1);
        // An earlier run of the pass has described these.
        let earlier = &frame.removed.objects;
        let in_earlier = earlier.iter().flat_map(|object| &object.1).map(|entry| entry.1);
        let virtuals = self.reachable(objects, slots.chain(in_earlier).chain(locks.iter().map(|lock| lock.1)));
        let contents = |object: Value| -> Vec<(Place, Value)> {
            let described = earlier.iter().find(|it| it.0 == object).map(|it| &it.1[..]);
            let all = described
                .unwrap_or(objects.contents(object))
                .iter()
                .map(|&(place, value)| (place, self.current(objects, value)));
            all.filter(|entry| !self.graph.is_zero(entry.1)).collect()
        };
        frame.removed = Removed { objects: virtuals.into_iter().map(|it| (it, contents(it))).collect(), locks };
        self.intern(frame)
    }

    fn current_frame(&mut self, objects: &Objects, state: State) -> FrameState {
        let mut frame = self.graph[state].clone();
        for entry in &mut frame.values {
            entry.1 = self.current(objects, entry.1);
        }
        if let Some(caller) = frame.caller {
            let caller = self.current_frame(objects, caller);
            frame.caller = Some(self.intern(caller));
        }
        frame
    }

    fn intern(&mut self, frame: FrameState) -> State {
        *self.states.entry(frame).or_insert_with_key(|frame| self.graph.add_state(frame.clone()))
    }
}
