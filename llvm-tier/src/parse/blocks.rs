//! The order in which a scope's blocks are parsed, and the opening and closing of its loops.
//!
//! A *sweep* parses the blocks that one block leads to, in reverse post-order. One is enough for most methods. An entry
//! in the middle of a loop later reaches that loop's header, which starts another sweep: the rest of the first
//! iteration is peeled, and the loops keep their nesting.

use std::collections::BTreeMap;

use lanner_bytecode::{Instruction, Pc};
use lanner_vm::compiler::{Body, ClassRef};
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::loops::{NaturalLoop, natural_loops};
use super::path::{Frame, Path};
use super::peeling::Peeled;
use super::{Builder, Ended, Step};
use crate::ssa::{Block, End, Op, Value};

/// For a loop without a profile.
const ASSUMED_TRIPS: f64 = 4.0;

pub struct Agenda {
    /// Each bytecode block's place in reverse post-order. The maps below are keyed by it.
    positions: Vec<usize>,
    /// `None` if the method has an irreducible loop. Then every header takes all live slots as parameters and forgets
    /// what the scope has learned, so that any path can join it.
    loops: Option<FxHashMap<usize, NaturalLoop>>,
    facts_at_entry: FxHashMap<Value, Facts>,
    current: usize,
    waiting: BTreeMap<usize, Vec<Path>>,
    next_sweeps: BTreeMap<usize, Vec<Path>>,
    open_loops: BTreeMap<usize, OpenLoop>,
    /// The loops whose back edge leads to another copy of their header, in this sweep.
    peeled: BTreeMap<usize, Peeled>,
}

struct OpenLoop {
    header: Block,
    /// The frame slot of each of the header's parameters.
    slots: Vec<usize>,
    /// The parameters, by their index, that are expected to hold vectors of one class.
    species: Vec<(usize, ClassRef)>,
    back_edges: Vec<Path>,
}

impl Agenda {
    pub fn new(body: &Body) -> Self {
        let blocks = &body.analysis().blocks;
        let mut positions = vec![0; blocks.all.len()];
        for (position, &block) in blocks.order.blocks.iter().enumerate() {
            positions[block] = position;
        }
        let (facts_at_entry, waiting, next_sweeps, open_loops, peeled) = Default::default();
        Agenda {
            positions,
            loops: natural_loops(body),
            facts_at_entry,
            current: 0,
            waiting,
            next_sweeps,
            open_loops,
            peeled,
        }
    }

    /// All iterations of a peeled loop come before the blocks that they leave to, so that those are parsed once.
    fn take_next(&mut self, body: &Body) -> Option<(usize, Vec<Path>)> {
        let order = &body.analysis().blocks.order.blocks;
        let peeled = self.loops.iter().flat_map(|loops| self.peeled.keys().map(|&header| &loops[&order[header]]));
        let mut within =
            peeled.flat_map(|it| self.waiting.keys().find(|&&position| it.blocks.contains(order[position])));
        let next = *within.next().or(self.waiting.keys().next())?;
        self.waiting.remove_entry(&next)
    }
}

impl Builder<'_> {
    /// Parses the innermost scope, starting with the current path at the scope's `pc`.
    pub(super) fn parse_scope(&mut self) {
        let body = self.body();
        let start = body.analysis().blocks.index_of(self.pc());
        let path = self.take_path();
        let agenda = &mut self.scope().agenda;
        if agenda.loops.is_none() {
            agenda.facts_at_entry = path.facts.clone();
        }
        agenda.next_sweeps.insert(agenda.positions[start], vec![path]);
        while let Some((position, paths)) = self.scope().agenda.next_sweeps.pop_last() {
            self.scope().agenda.waiting.insert(position, paths);
            while let Some((position, paths)) = self.scope().agenda.take_next(&body) {
                if self.is_too_large() {
                    return;
                }
                self.parse_block(position, paths);
            }
            self.close_loops();
            self.scope().agenda.peeled.clear();
        }
    }

    fn parse_block(&mut self, position: usize, paths: Vec<Path>) {
        let body = self.body();
        let blocks = &body.analysis().blocks;
        let index = blocks.order.blocks[position];
        let block = &blocks.all[index];
        self.scope().agenda.current = position;
        self.move_to(block.start);
        if self.merge(paths).is_err() {
            return;
        }
        if blocks.order.loop_headers.contains(index) {
            self.enter_header(index, position);
        }
        if self.parse_range(block.start..block.end).is_ok() {
            self.go_to(block.end);
        }
    }

    fn parse_range(&mut self, range: std::ops::Range<Pc>) -> Step {
        for pc in range {
            self.move_to(pc);
            self.parse_instruction()?;
        }
        Ok(())
    }

    /// Parses instructions that end in a branch or a return, apart from the other paths that will reach them.
    pub(super) fn parse_apart(&mut self, range: std::ops::Range<Pc>) -> Ended {
        let pc = self.pc();
        _ = self.parse_range(range);
        self.move_to(pc);
        Ended
    }

    fn enter_header(&mut self, index: usize, position: usize) {
        let (body, context, last) = (self.body(), self.context(), self.scopes.len() - 1);
        let studied = |pc, shared: &[u64]| self.query.studied_edges(&body, context, pc, shared);
        let agenda = &mut self.scopes[last].agenda;
        let found = agenda.loops.as_ref().map(|loops| &loops[&index]);
        let (is_plain, trips) = (found.is_some_and(|it| it.is_plain), found.and_then(|it| it.trips(&body, studied)));
        let ends_early = found.is_some_and(|it| it.ends_early);
        let is_one_block = found.is_some_and(|it| it.blocks.iter().eq([index]));
        let earlier = agenda.peeled.remove(&position);
        // The handler of a `synchronized` block covers itself. As a loop it would forget what it knows of its exception.
        let block = &body.analysis().blocks.all[index];
        let is_own_handler = is_one_block && block.handlers.contains(&index) && earlier.is_none();
        if is_own_handler {
            let once = Peeled::once(self.graph.value_count());
            self.scope().agenda.peeled.insert(position, once);
        } else if is_plain && let Some(peeled) = self.peel(trips, ends_early, earlier) {
            self.scope().agenda.peeled.insert(position, peeled);
        } else {
            self.open_loop(index, position, trips);
        }
    }

    /// Ends the current path at the start of a bytecode block.
    pub(super) fn go_to(&mut self, target: Pc) -> Ended {
        // The caller may be able to tell the results apart.
        if self.scopes.len() > 1 && self.returns_at(target) {
            return self.parse_apart(target..target + 1);
        }
        let (body, mut path) = (self.body(), self.take_path());
        let live = body.analysis().live_locals_at(&body.code, target);
        for (slot, local) in path.frame.locals.iter_mut().enumerate() {
            if !live.contains(slot) {
                *local = None;
            }
        }
        let agenda = &mut self.scope().agenda;
        let position = agenda.positions[body.analysis().blocks.index_of(target)];
        match agenda.open_loops.get_mut(&position) {
            Some(open) => open.back_edges.push(path),
            None if position > agenda.current || agenda.peeled.contains_key(&position) => {
                agenda.waiting.entry(position).or_default().push(path)
            }
            None => agenda.next_sweeps.entry(position).or_default().push(path),
        }
        Ended
    }

    /// Whether the instruction does nothing but return a value.
    pub(super) fn returns_at(&self, pc: Pc) -> bool {
        matches!(self.body().code.at(pc), Instruction::Return(Some(_))) && !self.body().method.access.is_synchronized()
    }

    /// Whether the current block ends in a loop's own test and `target` lies outside that loop.
    pub(super) fn leaves_loop_at_its_test(&mut self, target: Pc) -> bool {
        let body = self.body();
        let blocks = &body.analysis().blocks;
        let (here, there) = (blocks.index_of(self.pc()), blocks.index_of(target));
        let mut loops = self.scope().agenda.loops.iter().flat_map(|loops| loops.values());
        loops.any(|found| found.tests.contains(&here) && !found.blocks.contains(there))
    }

    fn open_loop(&mut self, index: usize, position: usize, trips: Option<f64>) {
        let frequency = self.path.frequency * trips.unwrap_or(ASSUMED_TRIPS);
        let (body, pc, header) = (self.body(), self.pc(), self.graph.add_block(frequency));
        let mut path = self.take_path();
        let agenda = &self.scopes[self.scopes.len() - 1].agenda;
        let assigned = agenda.loops.as_ref().map(|loops| &loops[&index].assigned_locals);
        let live = body.analysis().live_locals_at(&body.code, pc);
        let (locals, mut slots, mut args) = (path.frame.locals.len(), Vec::new(), Vec::new());
        for (slot, content) in path.frame.slots_mut().enumerate() {
            if slot < locals && !live.contains(slot) {
                *content = None;
            }
            if let Some(value) = content
                && (slot >= locals || assigned.is_none_or(|assigned| assigned.contains(slot)))
            {
                slots.push(slot);
                args.push(*value);
                *value = self.graph.add_parameter(header, self.graph.kind(*value));
            }
        }
        let lasting = args.iter().map(|&initial| assigned.and_then(|_| self.lasting_species(&path, initial)));
        let species: Vec<_> = lasting.enumerate().filter_map(|(index, class)| Some((index, class?))).collect();
        for &(index, class) in &species {
            self.facts.insert(self.graph[header].parameters[index], Facts::object_of(class));
        }
        self.graph[path.block].end = End::Jump(header, args);
        path.known.forget_unsettled();
        let (facts, known) = match assigned {
            Some(_) => (path.facts, path.known),
            None => (agenda.facts_at_entry.clone(), Default::default()),
        };
        self.path = Path { frame: path.frame, facts, known, frequency, ..Path::new(header) };
        self.graph[header].loop_state = Some(self.checkpoint());
        self.graph[header].trips = trips;
        self.scope().agenda.open_loops.insert(position, OpenLoop { header, slots, species, back_edges: Vec::new() });
    }

    /// Gives each loop of this sweep one latch, which polls.
    fn close_loops(&mut self) {
        let body = self.body();
        let blocks = &body.analysis().blocks;
        let mut open_loops = std::mem::take(&mut self.scope().agenda.open_loops);
        for (&position, open) in &mut open_loops {
            if self.merge(std::mem::take(&mut open.back_edges)).is_ok() {
                self.move_to(blocks.all[blocks.order.blocks[position]].start);
                let args = passed_values(&self.path.frame, &open.slots);
                if open.species.iter().try_for_each(|&(index, class)| self.check_species(args[index], class)).is_ok() {
                    let state = self.state_before();
                    self.append(Op::Poll, &[], None, Some(state));
                    self.end(End::Jump(open.header, args));
                }
            }
        }
        let agenda = &mut self.scope().agenda;
        if agenda.loops.is_none() {
            agenda.open_loops = open_loops;
        }
    }
}

/// A slot without a value makes the list short, which the verifier reports.
fn passed_values(frame: &Frame, slots: &[usize]) -> Vec<Value> {
    let all: Vec<_> = frame.slots().collect();
    slots.iter().filter_map(|&slot| all[slot]).collect()
}
