//! Levels 1 to 3: bytecode to machine code in one forward pass, with no intermediate form.
//!
//! The levels differ in instrumentation, and in how much they inline. The code assumes only that no agent redefines what it has inlined.

mod emit;
mod frame;
mod pinning;
mod shortcut;
mod state;
mod x64;

use lanner_vm::compiler::{Bailout, Code, Compiler, Placer, Query, Task};

use self::emit::Emitter;

pub struct QuickTier;

impl Compiler for QuickTier {
    fn compile(&self, task: &Task, query: &mut Query, placer: &mut Placer) -> Result<Code, Bailout> {
        let mut emitter = Emitter::new(task, query, None)?;
        emitter.emit_method();
        // How much of the frame its callees need is known only once they have been inlined.
        if let Some(room) = emitter.better_room() {
            drop(emitter);
            query.start_again();
            emitter = Emitter::new(task, query, Some(room))?;
            emitter.emit_method();
        }
        emitter.finish(placer)
    }
}
