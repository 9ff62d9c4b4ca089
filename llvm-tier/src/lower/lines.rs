//! Gives each instruction a line number, which LLVM carries through its passes into the object's line table.
//!
//! The numbers are no source lines: each indexes `Tables::lines`, which tells where in the graph the instruction arose.

use inkwell::debug_info::{
    AsDIScope, DIFlags, DIFlagsConstants, DIScope, DWARFEmissionKind, DWARFSourceLanguage, DebugInfoBuilder,
};
use lanner_vm::compiler::Position;

use super::Lowering;
use super::emit::Emitter;
use crate::ir::ENTRY_SYMBOL;
use crate::ssa::{Block, Op, Value};

#[derive(Clone, Copy, PartialEq)]
pub struct Line {
    pub position: Option<Position>,
    /// For a jump into a loop, that loop's header: LLVM names a loop by the line of that jump.
    pub block: Block,
    /// Only an instruction that the findings may list has a line of its own.
    pub value: Option<Value>,
}

#[derive(Default)]
pub struct Lines(Vec<Line>);

pub(super) struct LineWriter<'ctx> {
    builder: DebugInfoBuilder<'ctx>,
    scope: DIScope<'ctx>,
}

impl Lines {
    /// `None` for line 0, which LLVM gives to an instruction that it has merged or moved.
    pub fn get(&self, number: u32) -> Option<Line> {
        self.0.get((number as usize).checked_sub(1)?).copied()
    }
}

impl<'ctx> LineWriter<'ctx> {
    pub fn new(ir: &Emitter<'_, 'ctx>) -> Self {
        let (language, kind) = (DWARFSourceLanguage::Java, DWARFEmissionKind::LineTablesOnly);
        let (builder, unit) = (ir.module)
            .create_debug_info_builder(true, language, "graph", "", "", true, "", 0, "", kind, 0, false, false, "", "");
        let (file, flags) = (unit.get_file(), DIFlags::ZERO);
        let ty = builder.create_subroutine_type(file, None, &[], flags);
        let function = builder.create_function(
            file.as_debug_info_scope(),
            ENTRY_SYMBOL,
            None,
            file,
            1,
            ty,
            false,
            true,
            1,
            flags,
            true,
        );
        ir.function.set_subprogram(function);
        LineWriter { builder, scope: function.as_debug_info_scope() }
    }

    pub fn finish(self) {
        self.builder.finalize();
    }
}

fn needs_own_line(op: Op) -> bool {
    op.is_safepoint() || matches!(op, Op::Allocate(_))
}

impl Lowering<'_, '_> {
    pub(super) fn start_line_of_block(&mut self, block: Block) {
        self.start_line(self.graph[block].position, block, None);
    }

    pub(super) fn start_line_of(&mut self, value: Value, block: Block) {
        let node = &self.graph[value];
        self.start_line(node.position, block, needs_own_line(node.op).then_some(value));
    }

    /// For the end of `block`.
    pub(super) fn start_last_line(&mut self, block: Block) {
        self.start_line(None, block, None);
    }

    /// What has no position goes with the instruction before it.
    fn start_line(&mut self, position: Option<Position>, block: Block, value: Option<Value>) {
        let lines = &mut self.tables.lines.0;
        let line = Line { position: position.or_else(|| lines.last()?.position), block, value };
        if lines.last() != Some(&line) {
            lines.push(line);
            let LineWriter { builder, scope } = &self.line_writer;
            let location = builder.create_debug_location(self.ir.context, lines.len() as u32, 0, *scope, None);
            self.ir.builder.set_current_debug_location(location);
        }
    }
}
