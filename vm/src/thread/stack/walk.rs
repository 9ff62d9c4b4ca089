//! Walks a thread that is the current one, or is stopped.

use lanner_bytecode::{Kind, Pc};
use lanner_classfile::Type;
use smallvec::SmallVec;

use super::frame::{Frame, Role};
use crate::code::{CompiledMethod, Location, Roots, Scope, Site, StackSlot, code_cache, stubs};
use crate::model::{Body, BodyRef, DeadLocals, MethodRef};
use crate::object::{Local, Mutator, NoCollection, RootSlot, Visitor};
use crate::thread::state::Thread;

/// A compiled frame that is making a call.
#[derive(Clone, Copy)]
pub struct CompiledFrame {
    /// The callee's rbp: this frame's rbp is saved there, and its return address follows.
    callee: usize,
    pub compiled: &'static CompiledMethod,
    pub site: &'static Site,
    /// Whether its code was invalidated, so that it deoptimizes when control returns to it.
    pub is_doomed: bool,
}

impl CompiledFrame {
    /// `None` if the caller is the stub through which Rust called compiled code.
    #[inline]
    fn caller_of(thread: &Thread, callee: usize) -> Option<CompiledFrame> {
        // SAFETY: `callee` is the rbp of a live stub or compiled frame.
        let mut return_address = unsafe { *((callee + 8) as *const usize) };
        let is_doomed = return_address == stubs().deoptimize_on_return;
        if is_doomed {
            return_address = *thread.patched_returns.borrow().get(&(callee + 8))?;
        }
        let compiled = code_cache().find(return_address)?;
        Some(CompiledFrame { callee, compiled, site: compiled.site(return_address), is_doomed })
    }

    /// The frame that called the stub through which the thread has entered the VM.
    pub fn calling_runtime(thread: &Thread) -> Option<CompiledFrame> {
        Self::caller_of(thread, thread.exit_frame.get())
    }

    pub fn rbp(&self) -> usize {
        // SAFETY: each frame starts by saving its caller's rbp.
        unsafe { *(self.callee as *const usize) }
    }

    pub fn return_address(&self) -> usize {
        self.compiled.space.start() + self.site.return_offset as usize
    }

    pub fn slot(&self, slot: StackSlot) -> *mut u64 {
        match slot {
            StackSlot::FromRbp(offset) => self.rbp().wrapping_add_signed(offset as isize) as *mut u64,
            StackSlot::FromRsp(offset) => (self.callee + 16).wrapping_add_signed(offset as isize) as *mut u64,
        }
    }

    fn location_of(&self, scope: usize, local: u32) -> Option<Location> {
        match self.site.roots {
            Roots::Slots { base } => Some(Location::Stack(StackSlot::FromRbp(base + 8 * local as i32))),
            Roots::Pairs(_) => {
                self.site.scopes[scope].values.iter().find(|value| value.0 == local).map(|value| value.1)
            }
        }
    }

    /// The value at one of its site's locations. `None` if that is a register, or an object that has been removed.
    pub fn read(&self, token: &NoCollection, location: Location) -> Option<u64> {
        match location {
            Location::Constant(bits) => Some(bits),
            Location::Object(slot) => Some(token.constant_at(slot.0, Type::Ref).bits()),
            // SAFETY: the site says that the frame has this slot.
            Location::Stack(slot) => Some(unsafe { self.slot(slot).read_unaligned() }),
            Location::Virtual(_) | Location::Register(_) => None,
        }
    }

    /// Makes the call return to the deoptimizing stub.
    pub fn doom(&self, thread: &Thread) {
        if !self.is_doomed {
            thread.patched_returns.borrow_mut().insert(self.callee + 8, self.return_address());
            // SAFETY: that is the frame's return address, and its thread is stopped or is this one.
            unsafe { *((self.callee + 8) as *mut usize) = stubs().deoptimize_on_return };
        }
    }

    /// Forgets the frame, so that its caller is the one that called the VM. Its memory stays until Rust returns.
    pub fn pop(&self, thread: &Thread) {
        if self.is_doomed {
            thread.patched_returns.borrow_mut().remove(&(self.callee + 8));
        }
        thread.exit_frame.set(self.rbp());
    }

    /// # Safety
    /// The world is stopped.
    unsafe fn visit_roots(&self, visitor: &mut Visitor<'_, '_>) {
        // SAFETY: the site says that these slots hold references.
        unsafe {
            match &self.site.roots {
                &Roots::Slots { base } => {
                    let (body, scope, locals) =
                        (self.compiled.task.body, &self.site.scopes[0], self.slot(StackSlot::FromRbp(base)));
                    let references = body.reference_slots(scope.pc, DeadLocals::Dropped);
                    visit_slots(
                        &body,
                        &references,
                        locals,
                        locals.add(body.code.max_locals),
                        scope.depth.into(),
                        visitor,
                    );
                }
                Roots::Pairs(pairs) => {
                    // Pairs may share slots, so all are read before any is written.
                    let moved: SmallVec<[u64; 32]> = (pairs.iter())
                        .map(|&(base, derived)| {
                            let mut base = *self.slot(base);
                            let offset = (*self.slot(derived)).wrapping_sub(base);
                            RootSlot::at(&raw mut base).visit(visitor);
                            base.wrapping_add(offset)
                        })
                        .collect();
                    pairs.iter().zip(moved).for_each(|(&(_, derived), value)| *self.slot(derived) = value);
                }
            }
        }
    }
}

/// # Safety
/// The world is stopped, and the slots are those of a frame of `body` that has these `references`.
unsafe fn visit_slots(
    body: &Body,
    references: &[u32],
    locals: *mut u64,
    operands: *mut u64,
    depth: usize,
    visitor: &mut Visitor<'_, '_>,
) {
    let local_count = body.code.max_locals;
    for slot in references.iter().map(|&slot| slot as usize).take_while(|&slot| slot < local_count + depth) {
        // SAFETY: the caller's promise.
        unsafe {
            RootSlot::at(if slot < local_count { locals.add(slot) } else { operands.add(slot - local_count) })
                .visit(visitor)
        };
    }
}

#[derive(Clone, Copy)]
pub enum PhysicalFrame {
    Interpreted(&'static Frame, BodyRef),
    Native(&'static Frame, MethodRef),
    Compiled(CompiledFrame),
}

impl PhysicalFrame {
    /// Each of its methods, innermost first, with the count of its entries on the lock stack.
    pub fn lock_counts(&self) -> Vec<(MethodRef, usize)> {
        match *self {
            PhysicalFrame::Interpreted(frame, _) | PhysicalFrame::Native(frame, _) => {
                vec![(self.activation(0).method, frame.locks.get() as usize)]
            }
            PhysicalFrame::Compiled(frame) => {
                let methods = frame.site.scopes.iter().map(|scope| scope.method);
                Vec::from_iter(methods.zip(frame.site.lock_counts())).into_iter().rev().collect()
            }
        }
    }

    /// How many methods it runs.
    #[inline]
    pub fn scope_count(&self) -> usize {
        if let PhysicalFrame::Compiled(frame) = self { frame.site.scopes.len() } else { 1 }
    }

    /// One of those, counted from the outermost.
    #[inline]
    pub fn activation(&self, scope: usize) -> Activation {
        match *self {
            PhysicalFrame::Interpreted(frame, body) => Activation { method: body.method, pc: frame.pc.get() },
            PhysicalFrame::Native(_, method) => Activation { method, pc: 0 },
            PhysicalFrame::Compiled(frame) => {
                let Scope { method, pc, .. } = frame.site.scopes[scope];
                Activation { method, pc }
            }
        }
    }

    /// The object in a local of one of its methods, which has let that object escape. `None` for null, and if the frame
    /// keeps no reference there any more.
    pub fn reference(&self, _running: &Mutator, scope: usize, local: u32) -> Option<Local> {
        let Activation { method, pc } = self.activation(scope);
        let dead_locals = if let PhysicalFrame::Compiled(_) = self { DeadLocals::Dropped } else { DeadLocals::Kept };
        if !method.body()?.reference_slots(pc, dead_locals).contains(&local) {
            return None;
        }
        // SAFETY: the collector has kept the reference current, and it is rooted at once.
        unsafe {
            Local::from_bits(match *self {
                PhysicalFrame::Interpreted(frame, _) | PhysicalFrame::Native(frame, _) => {
                    *frame.locals.add(local as usize)
                }
                PhysicalFrame::Compiled(frame) => {
                    let bits = frame.location_of(scope, local).and_then(|it| frame.read(NoCollection::unchecked(), it));
                    bits.unwrap_or_else(|| panic!("local {local} of {method} has not escaped"))
                }
            })
        }
    }
}

/// Innermost first.
#[inline]
pub fn physical_frames(thread: &Thread) -> impl Iterator<Item = PhysicalFrame> {
    let (mut next, mut callee) = (thread.frames.top(), thread.exit_frame.get());
    std::iter::from_fn(move || {
        loop {
            let frame = next?;
            let found = match frame.role {
                Role::Interpreted(body) => Some(PhysicalFrame::Interpreted(frame, body)),
                Role::Native(method) => Some(PhysicalFrame::Native(frame, method)),
                Role::Compiled { earlier_exit } => {
                    if let Some(compiled) = CompiledFrame::caller_of(thread, callee) {
                        callee = compiled.rbp();
                        return Some(PhysicalFrame::Compiled(compiled));
                    }
                    callee = earlier_exit;
                    None
                }
            };
            next = frame.caller;
            if found.is_some() {
                return found;
            }
        }
    })
}

/// A running method, as Java sees it: inlined or not.
#[derive(Clone, Copy)]
pub struct Activation {
    pub method: MethodRef,
    pub pc: Pc,
}

impl Activation {
    pub fn bci(self) -> u16 {
        self.method.body().map_or(0, |body| body.code.bci(self.pc))
    }
}

/// Innermost first.
pub fn activations(thread: &Thread) -> impl Iterator<Item = Activation> {
    activations_in(physical_frames(thread))
}

/// Names the frame of a native method, for as long as that runs.
#[derive(Clone, Copy)]
pub struct Anchor(Option<*const Frame>);

impl Anchor {
    pub fn at_running_native(thread: &Thread) -> Anchor {
        Anchor(thread.frames.top().map(std::ptr::from_ref))
    }

    /// That method and its callers, whatever it has called since.
    pub fn activations(self, thread: &Thread) -> impl Iterator<Item = Activation> {
        let is_it =
            move |frame: &PhysicalFrame| matches!(*frame, PhysicalFrame::Native(frame, _) if self.0 == Some(frame));
        activations_in(physical_frames(thread).skip_while(move |frame| !is_it(frame)))
    }
}

fn activations_in(frames: impl Iterator<Item = PhysicalFrame>) -> impl Iterator<Item = Activation> {
    frames.flat_map(|frame| {
        let (own, scopes) = match frame {
            PhysicalFrame::Interpreted(frame, body) => {
                (Some(Activation { method: body.method, pc: frame.pc.get() }), &[][..])
            }
            PhysicalFrame::Native(_, method) => (Some(Activation { method, pc: 0 }), &[][..]),
            PhysicalFrame::Compiled(frame) => (None, &frame.site.scopes[..]),
        };
        own.into_iter().chain(scopes.iter().rev().map(|scope| Activation { method: scope.method, pc: scope.pc }))
    })
}

/// # Safety
/// The world is stopped.
pub unsafe fn visit_frames(thread: &Thread, visitor: &mut Visitor<'_, '_>) {
    // SAFETY: the caller's promise.
    physical_frames(thread).for_each(|frame| unsafe { visit_frame(frame, visitor) });
}

/// # Safety
/// The world is stopped, and has been since the frame was found.
#[inline]
pub unsafe fn visit_frame(frame: PhysicalFrame, visitor: &mut Visitor<'_, '_>) {
    // SAFETY: each frame saved its position before its thread stopped.
    unsafe {
        match frame {
            PhysicalFrame::Interpreted(frame, body) => {
                let depth = frame.sp.get().offset_from_unsigned(frame.operands());
                let references = body.reference_slots(frame.pc.get(), DeadLocals::Kept);
                visit_slots(&body, &references, frame.locals, frame.operands(), depth, visitor);
            }
            PhysicalFrame::Native(frame, method) => {
                let references = method.argument_positions().filter(|&(_, kind)| kind == Kind::Ref);
                references.for_each(|(slot, _)| RootSlot::at(frame.locals.add(slot)).visit(visitor));
            }
            PhysicalFrame::Compiled(frame) => frame.visit_roots(visitor),
        }
    }
}

/// Moves each link that a walk follows by `distance`, so that it finds the frames in a copy of the thread's two stacks.
/// All else in the copy still points to the original place, so it can be walked and scanned there, but not run.
///
/// # Safety
/// The thread does not run, and the used parts of both stacks have just been copied that far.
pub unsafe fn follow_copy(thread: &Thread, distance: isize) {
    let moved = |address: usize| if address == 0 { 0 } else { address.wrapping_add_signed(distance) };
    let moved_frame =
        |frame: Option<&Frame>| frame.map_or(0, |frame| moved(std::ptr::from_ref(frame) as usize)) as *mut Frame;
    let patched = thread.patched_returns.take();
    thread.patched_returns.replace(patched.into_iter().map(|(place, address)| (moved(place), address)).collect());
    thread.exit_frame.set(moved(thread.exit_frame.get()));
    let (mut next, mut callee) = (moved_frame(thread.frames.top()), thread.exit_frame.get());
    // SAFETY: the caller's promise. Each link is moved before it is followed.
    unsafe {
        thread.frames.top.set(next.as_ref());
        while let Some(frame) = next.as_mut() {
            next = moved_frame(frame.caller);
            frame.caller = next.as_ref();
            frame.locals = moved(frame.locals as usize) as *mut u64;
            frame.sp.set(moved(frame.sp.get() as usize) as *mut u64);
            if let Role::Compiled { earlier_exit } = &mut frame.role {
                while let Some(compiled) = CompiledFrame::caller_of(thread, callee) {
                    *(callee as *mut usize) = moved(compiled.rbp());
                    callee = compiled.rbp();
                }
                *earlier_exit = moved(*earlier_exit);
                callee = *earlier_exit;
            }
        }
    }
}
