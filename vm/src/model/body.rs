//! A method's bytecode, decoded at its first call, with all that running it gathers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use lanner_bytecode::{Analysis, BadCode, Bytecode, Instruction, Invoke, InvokeKind, Kind, Pc};
use lanner_classfile::Store;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::class::ClassRef;
use super::link_word::LinkWord;
use super::method::{Method, MethodRef};
use super::profile::Profile;
use super::program::Program;
use super::programs::ProgramCell;
use super::record::Record;
use crate::base::{Meta, fatal};

/// Whether a frame keeps the object in a local that it will not read again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DeadLocals {
    /// As in HotSpot's interpreter, on which programs rely in code that runs once.
    Kept,
    Dropped,
}

type ReferenceSlots = FxHashMap<(Pc, DeadLocals), Arc<[u32]>>;

pub type BodyRef = Meta<Body>;

pub struct Body {
    pub method: MethodRef,
    pub code: Bytecode,
    /// One `LinkWord` for each instruction.
    pub(super) links: &'static [AtomicU64],
    pub(super) program: ProgramCell,
    analysis: OnceCell<Box<Analysis>>,
    reference_slots: Mutex<Option<Box<ReferenceSlots>>>,
    entered_handlers: &'static [AtomicBool],
    /// Whether `code` and `program` point into a snapshot.
    is_stored: bool,
    has_met_null: AtomicBool,
    pub(crate) profile: OnceCell<Meta<Profile>>,
    /// Most methods never consult the policy, and never get one.
    pub(crate) record: Mutex<Option<Box<Record>>>,
}

impl Body {
    #[inline]
    pub(crate) fn links(&self) -> &[AtomicU64] {
        self.links
    }

    /// The body of a method that has bytecode.
    pub(crate) fn prepare(method: MethodRef) -> Result<BodyRef, BadCode> {
        let make = || Ok::<_, BadCode>(method.arena().add(Body::new(method, decode(&method)?)));
        method.body.get_or_try_init(|| method.stored_body.map_or_else(make, Ok)).copied()
    }

    /// One for a snapshot, with its program. Subroutines can make a body of any size, so those are left out.
    pub(super) fn prepare_in(store: &mut impl Store, method: MethodRef) -> Option<BodyRef> {
        let code = decode(&method).ok().filter(|code| !code.had_subroutines)?;
        let mut body = Body::new(method, code.moved_to(store));
        body.is_stored = true;
        body.program = ProgramCell::holding(Program::new(&method, &body.code, body.link_address(0)).moved_to(store));
        Some(method.arena().add(body))
    }

    fn new(method: MethodRef, code: Bytecode) -> Body {
        let entered_handlers = match code.handlers.len() {
            0 => &[],
            count => method.arena().slice((0..count).map(|_| AtomicBool::new(false))),
        };
        Body {
            method,
            links: method.arena().slice(code.instructions.iter().map(|_| AtomicU64::new(0))),
            program: ProgramCell::default(),
            analysis: OnceCell::new(),
            reference_slots: Mutex::default(),
            entered_handlers,
            is_stored: false,
            has_met_null: AtomicBool::new(false),
            profile: OnceCell::new(),
            record: Mutex::default(),
            code,
        }
    }

    pub fn analysis(&self) -> &Analysis {
        self.analysis.get_or_init(|| match Analysis::new(&self.code, &self.method.arguments) {
            Ok(analysis) => Box::new(analysis),
            Err(fault) => fatal(format!("the method {} is malformed: {fault}", self.method)),
        })
    }

    /// The bytes that it takes in its arena, and elsewhere. Its profile is not among them.
    pub(crate) fn sizes(&self) -> [usize; 2] {
        let analysis = self.analysis.get().map_or(0, |analysis| analysis.size(&self.code));
        let record = self.record.lock().as_deref().map_or(0, size_of_val);
        [size_of::<Body>() + size_of_val(self.links), self.code.size() + self.program.size() + analysis + record]
    }

    /// The slots that hold a reference before `pc`, in rising order.
    pub(crate) fn reference_slots(&self, pc: Pc, dead_locals: DeadLocals) -> Arc<[u32]> {
        let mut known = self.reference_slots.lock();
        let slots = known.get_or_insert_default().entry((pc, dead_locals)).or_insert_with(|| {
            let shape = match dead_locals {
                DeadLocals::Kept => self.analysis().whole_shape_at(&self.code, pc),
                DeadLocals::Dropped => self.analysis().shape_at(&self.code, pc),
            };
            shape.values().filter(|&(_, kind)| kind == Kind::Ref).map(|(slot, _)| slot as u32).collect()
        });
        slots.clone()
    }

    /// Monitors that a frame holds before `pc`, that of a synchronized method included.
    pub fn locks_at(&self, pc: Pc) -> usize {
        self.analysis().monitors_at(pc) + usize::from(self.method.access.is_synchronized())
    }

    /// `None` until the method is profiled. Level 3 is only asked to compile a method that has one.
    #[inline]
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.get().map(|profile| &**profile)
    }

    #[inline]
    pub(crate) fn link_word(&self, pc: Pc) -> LinkWord {
        LinkWord(self.links[pc as usize].load(Ordering::Acquire))
    }

    /// Where code that was compiled before the instruction was linked finds its `LinkWord`.
    pub fn link_address(&self, pc: Pc) -> u32 {
        Meta::of(&self.links[pc as usize]).address()
    }

    /// Whether the handler at this index of `code.handlers` has ever caught anything, in any tier.
    pub fn handler_was_entered(&self, index: usize) -> bool {
        self.entered_handlers[index].load(Ordering::Relaxed)
    }

    pub(crate) fn note_handler_entered(&self, index: usize) {
        self.entered_handlers[index].store(true, Ordering::Relaxed);
    }

    /// Whether one of its null checks has failed in the interpreter.
    pub fn has_met_null(&self) -> bool {
        self.has_met_null.load(Ordering::Relaxed)
    }

    pub(crate) fn note_null_met(&self) {
        self.has_met_null.store(true, Ordering::Relaxed);
    }

    /// Forgets its counts, its profile and its failed speculations. It has no code, and no compile is running.
    pub(crate) fn forget_runs(&self) {
        self.method.counters.clear();
        self.profile().into_iter().for_each(Profile::clear);
        self.entered_handlers.iter().for_each(|entered| entered.store(false, Ordering::Relaxed));
        self.has_met_null.store(false, Ordering::Relaxed);
        *self.record.lock() = None;
    }

    /// The verifier lets any object stand for an interface, so an `invokespecial` in one tests its receiver.
    pub fn required_of_special_receiver(&self, invoke: Invoke) -> Option<ClassRef> {
        let (holder, pool) = (self.method.holder, &self.method.revision.file.pool);
        let is_constructor = || pool.method(invoke.index).is_ok_and(|method| method.name == "<init>");
        (invoke.kind == InvokeKind::Special && holder.is_interface() && !is_constructor()).then_some(holder)
    }

    /// A bare getter or setter, or a constant.
    pub fn is_trivial(&self) -> bool {
        use Instruction::*;
        !self.method.access.is_synchronized()
            && matches!(
                self.code.instructions[..],
                [Load(_, 0), GetField(..), Return(_)]
                    | [Load(_, 0), Load(_, 1), PutField(..), Return(None)]
                    | [Null | Immediate(..) | SmallDouble(_) | Constant(..), Return(Some(_))]
            )
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        if self.is_stored {
            std::mem::forget(std::mem::take(&mut self.code));
            self.program.take().into_iter().for_each(Program::leave_in_store);
        }
    }
}

fn decode(method: &Method) -> Result<Bytecode, BadCode> {
    let raw = method.code().ok_or_else(|| BadCode::new("Bad Code attribute"))?;
    let pool = &method.revision.file.pool;
    let mut code = match method.holder.superclass.is_none() && method.is_constructor() {
        true if method.bytecode_size == 1 => Bytecode::object_constructor(),
        true => Bytecode::decode(&raw, pool)?.registering_finalizer(),
        false => Bytecode::decode(&raw, pool)?,
    };
    // The boot classes are trusted. Most methods never need the analysis itself, so it is not kept.
    if !method.holder.is_boot() {
        code.instructions.iter_mut().for_each(withhold_unchecked_call);
        Analysis::check(&code, &method.arguments)?;
    }
    Ok(code)
}

/// `invokeBasic` and `linkTo*` trust their arguments and are never linked. Outside the class library they become
/// ordinary calls, which fail their access check.
fn withhold_unchecked_call(instruction: &mut Instruction) {
    use InvokeKind::*;
    if let Instruction::Invoke(Invoke { kind, .. }) = instruction {
        *kind = match *kind {
            Basic => Virtual,
            LinkToStatic | LinkToSpecial | LinkToVirtual => Static,
            other => other,
        };
    }
}
