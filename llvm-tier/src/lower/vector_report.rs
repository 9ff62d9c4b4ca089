//! What the loop vectorizer has said and done. It is read right after that pass, while its blocks still have their names.

use inkwell::module::Module;

use crate::ir::Function;

/// Each number is a line of the loop that is meant.
#[derive(Default)]
pub struct VectorReport {
    /// `None` if the pass has not run.
    pub remarks: Option<Vec<(u32, String)>>,
    /// The loops whose vector form is behind a test that some stride is 1.
    pub guessed_strides: Vec<u32>,
    /// Those whose vector form is behind a test that their arrays do not overlap.
    pub tested_overlaps: Vec<u32>,
}

impl VectorReport {
    pub fn new(module: &Module, remarks: Vec<(u32, String)>) -> VectorReport {
        let (function, mut report) = (Function::of(module), VectorReport::default());
        for (index, block) in function.blocks.iter().enumerate() {
            let tests_stride = || block.instructions.iter().any(|it| it.name_starts_with("ident.check"));
            if block.label.name_starts_with("vector.scevcheck") && tests_stride() {
                report.guessed_strides.extend(guarded_loop(&function, index));
            } else if block.label.name_starts_with("vector.memcheck") {
                report.tested_overlaps.extend(guarded_loop(&function, index));
            }
        }
        VectorReport { remarks: Some(remarks), ..report }
    }
}

/// Each test before a vector loop goes on to the next block whose name starts with `vector.`, if it passes.
fn guarded_loop(function: &Function, mut index: usize) -> Option<u32> {
    while !function.blocks[index].label.name_starts_with("vector.body") {
        let mut successors = function.blocks[index].successors.iter().copied();
        index = successors.find(|&next| function.blocks[next].label.name_starts_with("vector."))?;
    }
    function.blocks[index].instructions.iter().rev().map(|it| it.line()).find(|&line| line != 0)
}
