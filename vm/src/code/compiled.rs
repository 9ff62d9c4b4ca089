//! Compiled code, and the one description of its frames that serves stack traces, roots, exceptions and
//! deoptimization.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32};

use lanner_bytecode::{Pc, Type};
use lanner_policy::Reason;
use serde::{Deserialize, Serialize};

use super::assumption::Assumption;
use super::cache::Space;
use super::exits::Exits;
use super::form::Form;
use super::positions::Positions;
use super::relocation::Relocation;
use super::sites::Sites;
use super::task::Task;
use crate::base::{Global, fatal};
use crate::model::MethodRef;

/// A compiler's output. Offsets are from the start of `bytes`.
#[derive(Default, Serialize, Deserialize)]
pub struct Code {
    /// Instructions and read-only data, relocated for the address that the `Placer` gave.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Level 4: each address in `bytes`, so that another run can use them.
    pub relocations: Vec<Relocation>,
    pub entry: u32,
    pub sites: Vec<Site>,
    /// Quick tier: the code for each reachable handler, by the handler's target. It is entered with the frame's rbp,
    /// the exception in rax, and nothing in any other register, rsp included.
    pub handlers: Vec<(Pc, u32)>,
    /// Level 4: what the argument of `Runtime::Deoptimize` indexes.
    pub traps: Vec<Trap>,
    /// Levels 1 and 4: each access that stands in for a test for null, in order, and where to go on if it faults.
    pub null_faults: Vec<(u32, u32)>,
    pub positions: Positions,
    /// Level 4: it has calls or tests of classes that a study might remove.
    pub is_improvable: bool,
    /// Quick tier: where a frame can leave the code.
    pub exits: Exits,
    /// The methods whose bytecode it has built in or relies on. The VM fills it in.
    pub inlined: Box<[MethodRef]>,
}

impl Code {
    /// The bytes that describe the code for as long as it lives.
    pub(crate) fn size_of_records(&self) -> usize {
        let tables = size_of_val(&*self.handlers) + size_of_val(&*self.traps) + size_of_val(&*self.null_faults);
        size_of::<CompiledMethod>()
            + tables
            + size_of_val(&*self.inlined)
            + self.exits.size()
            + self.positions.size()
            + Sites::size_for(&self.sites)
    }
}

/// A speculation, and the instruction whose `TrapHistory` records its failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trap {
    pub reason: Reason,
    pub method: MethodRef,
    pub pc: Pc,
}

/// A number for one instruction, unique among all methods.
pub fn site_of(method: MethodRef, pc: Pc) -> u64 {
    u64::from(method.address()) << 32 | u64::from(pc)
}

/// The state of a compiled frame during one of its calls.
#[derive(Debug, Serialize, Deserialize)]
pub struct Site {
    pub return_offset: u32,
    /// The compiled method, then each method inlined into the last. All but the innermost stand at a call, with its
    /// arguments popped.
    pub scopes: Box<[Scope]>,
    pub continuation: Continuation,
    pub on_exception: OnException,
    pub roots: Roots,
    pub removed: Option<Box<Removed>>,
}

/// What escape analysis has taken out of the code, and a deoptimization puts back.
#[derive(Debug, Serialize, Deserialize)]
pub struct Removed {
    pub objects: Box<[VirtualObject]>,
    /// The monitors that are not on the lock stack, each with the number of the scopes' monitors before it.
    pub locks: Box<[(u16, Location)]>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct VirtualObject {
    pub form: Form,
    /// By offset. The rest is 0.
    pub contents: Box<[(u32, Type, Location)]>,
}

impl Site {
    /// For each scope, outermost first, how many entries of the thread's lock stack are its own.
    pub(crate) fn lock_counts(&self) -> impl Iterator<Item = usize> {
        let elided = self.removed.as_ref().map_or(&[][..], |removed| &removed.locks);
        self.scopes.iter().scan(0, move |next, scope| {
            let own = std::mem::replace(next, *next + scope.locks)..*next;
            Some(own.len() - elided.iter().filter(|lock| own.contains(&lock.0)).count())
        })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Scope {
    pub method: MethodRef,
    pub pc: Pc,
    /// How many monitors the scope has entered, that of a synchronized method and elided ones included.
    pub locks: u16,
    /// The slots in use on the operand stack.
    pub depth: u16,
    /// Level 4: each live value by its slot, with stack slots numbered after the locals. A reference in a stack slot is
    /// among the site's roots.
    pub values: Arc<[(u32, Location)]>,
}

/// How the interpreter takes up the innermost scope after a deoptimization.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Continuation {
    /// Enter the method: it has not yet taken its own monitor.
    Enter,
    /// Run the instruction at `pc`, whose operands are on the stack. The call's result is dropped.
    Reexecute,
    /// The call does the instruction's work. Its operands are popped; push its result, if it has one, and go on.
    After,
    /// Only for `Runtime::Deoptimize`: throw the reference on top of the stack from `pc`.
    Rethrow,
}

/// What the unwinder does with an exception that the call throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum OnException {
    /// Search the handlers of the scopes. One that catches is entered by `Code::handlers`, or at level 4 by
    /// deoptimizing. If none does, propagate.
    Dispatch,
    /// Release the scopes' locks and pop the frame.
    Propagate,
    /// Only for a Java call: return to the site with the exception pending. The code tests for it and clears it.
    Resume,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Roots {
    /// The frame holds all its slots, ascending from `rbp + base`, 8 bytes each. The bytecode analysis says which of
    /// the locals and of the `depth` stack slots are references before `pc`.
    Slots { base: i32 },
    /// Each pair is a reference and a pointer derived from it, often the same slot.
    Pairs(Box<[(StackSlot, StackSlot)]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StackSlot {
    FromRbp(i32),
    /// From rsp as it was just before the call instruction.
    FromRsp(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Location {
    Constant(u64),
    /// One of the code's constant objects.
    Object(Slot),
    /// An index into `Removed::objects`.
    Virtual(u32),
    /// Always read as 8 bytes.
    Stack(StackSlot),
    /// By DWARF number: 0 to 15 are the integer registers, 17 to 32 and 67 to 82 are xmm0 to xmm31. Only for
    /// `Runtime::Deoptimize`, where it is never a reference, and for an exit.
    Register(u16),
}

/// Code in the cache.
pub struct CompiledMethod {
    pub task: Task,
    pub space: Space,
    /// The bytes of the space that the code takes.
    pub size: usize,
    /// Its `bytes` have moved to the cache, its `sites` to the next field, and its `relocations` are gone.
    pub code: Code,
    pub sites: Sites,
    /// How many exceptions its failed checks have made.
    pub faults: AtomicU32,
    pub assumptions: Vec<Assumption>,
    /// Its constant objects, which lead to each class that it names and its method does not. Only a frame of the code
    /// keeps them alive; otherwise the code goes when one of them dies.
    pub constants: Vec<Global>,
    /// No new call enters it.
    pub is_retired: AtomicBool,
    /// Its frames must not go on either.
    pub is_withdrawn: AtomicBool,
}

impl CompiledMethod {
    pub fn entry(&self) -> usize {
        self.space.start() + self.code.entry as usize
    }

    /// Where to go on when the instruction at this address has faulted on null. A signal handler may ask.
    pub fn after_null_fault(&self, address: usize) -> Option<usize> {
        let (faults, offset) = (&self.code.null_faults, (address - self.space.start()) as u32);
        let index = faults.binary_search_by_key(&offset, |fault| fault.0).ok()?;
        Some(self.space.start() + faults[index].1 as usize)
    }

    #[inline]
    pub fn site(&self, return_address: usize) -> &Site {
        let offset = (return_address - self.space.start()) as u32;
        self.sites
            .at(offset)
            .unwrap_or_else(|| fatal(format!("{} has no site at offset {offset:#x}", self.task.body.method)))
    }

    /// Sends the calls of code that has no counters to the interpreter, until the method's next notification.
    pub fn disconnect(&self) {
        if self.task.level.is_final() {
            self.task.body.method.disconnect(self.entry());
        }
    }
}

/// The address of a slot that holds a constant object, and that the collector updates, as long as the code lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub(crate) u32);

impl Slot {
    pub fn address(self) -> u32 {
        self.0
    }
}
