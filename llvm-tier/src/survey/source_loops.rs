//! Matches the loops of the IR with those of the bytecode. One of the latter may have become many: its strips, its vector
//! form, what remains after that, and a copy for each side of a test.

use lanner_vm::compiler::Position;
use rustc_hash::FxHashMap;

use super::cycles::innermost_headers;
use crate::ir::Function;
use crate::lower::Lines;
use crate::ssa::{Block, Flow, Graph, Loop};

pub struct SourceLoop {
    pub start: Position,
    pub depth: usize,
    pub has_inner_loop: bool,
    /// Its average, by the profile.
    pub trips: Option<f64>,
    /// The graph's blocks. None if it has several ways in.
    pub blocks: Vec<Block>,
}

pub struct SourceLoops<'a> {
    /// A loop comes before those within it.
    pub all: Vec<SourceLoop>,
    lines: &'a Lines,
    /// The innermost loop of each block of the graph, and of the IR.
    in_graph: FxHashMap<Block, usize>,
    in_ir: Vec<Option<usize>>,
}

impl<'a> SourceLoops<'a> {
    pub fn new(graph: &Graph, function: &Function, lines: &'a Lines) -> Self {
        let mut loops = SourceLoops { all: Vec::new(), lines, in_graph: FxHashMap::default(), in_ir: Vec::new() };
        loops.add_those_of(graph);
        loops.match_with(function);
        loops
    }

    /// The innermost loop that repeats this block of the IR.
    pub fn around(&self, block: usize) -> Option<usize> {
        self.in_ir[block]
    }

    /// The innermost loop in which an instruction with this line arose.
    pub fn of_line(&self, number: u32) -> Option<usize> {
        self.in_graph.get(&self.lines.get(number)?.block).copied()
    }

    pub fn is_still_a_loop(&self, index: usize) -> bool {
        self.in_ir.contains(&Some(index))
    }

    fn add(&mut self, start: Position, outer: Option<usize>) -> usize {
        self.all.iter().position(|known| known.start == start).unwrap_or_else(|| {
            let depth = outer.map_or(0, |outer| self.all[outer].depth + 1);
            outer.into_iter().for_each(|outer| self.all[outer].has_inner_loop = true);
            self.all.push(SourceLoop { start, depth, has_inner_loop: false, trips: None, blocks: Vec::new() });
            self.all.len() - 1
        })
    }

    fn add_those_of(&mut self, graph: &Graph) {
        let shapes = Flow::new(graph).loops(graph);
        let path = |shape: &Loop| graph[shape.header].position.map(|start| graph.inlined.path(start));
        // Each loop comes after those around it, and among its neighbours where the bytecode has it.
        let nesting =
            |shape: &Loop| Vec::from_iter(shapes.iter().rev().filter(|it| it.contains(shape.header)).map(path));
        let mut in_order: Vec<&Loop> = shapes.iter().rev().collect();
        in_order.sort_by_cached_key(|shape| nesting(shape));
        for shape in in_order {
            let Some(start) = graph[shape.header].position else { continue };
            let index = self.add(start, self.in_graph.get(&shape.header).copied());
            self.in_graph.extend(shape.blocks.iter().map(|&block| (block, index)));
            let found = &mut self.all[index];
            // The loop over the strips comes first, and only the one within it has the trips.
            (found.trips, found.blocks) = (graph[shape.header].trips.or(found.trips), shape.blocks.clone());
        }
    }

    /// Code moves out of loops and not into them, so a loop of the IR is the outermost that its own branches came from.
    fn match_with(&mut self, function: &Function) {
        let headers = innermost_headers(function);
        let mut matches: FxHashMap<usize, usize> = FxHashMap::default();
        for (block, header) in function.blocks.iter().zip(&headers) {
            if let (Some(header), Some(source)) =
                (header, block.instructions.last().and_then(|it| self.of_line(it.line())))
            {
                let known = matches.entry(*header).or_insert(source);
                if self.all[source].depth < self.all[*known].depth {
                    *known = source;
                }
            }
        }
        for header in headers {
            let irregular = |this: &mut Self, header: usize| {
                let mut lines = function.blocks[header].instructions.iter().filter_map(|it| this.lines.get(it.line()));
                let start = lines.find_map(|line| line.position)?;
                Some(this.add(start, None))
            };
            let source = header.and_then(|header| matches.get(&header).copied().or_else(|| irregular(self, header)));
            self.in_ir.push(source);
        }
    }
}
