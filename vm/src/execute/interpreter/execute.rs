//! What each instruction means (JVMS chapter 6).
//!
//! The collector reads a frame as the analysis describes it *before* the instruction. So an op writes its result only
//! after its last safepoint, and at a safepoint its operands are on the stack.

use std::sync::atomic::{AtomicU64, Ordering, fence};

use lanner_bytecode::{Instruction, InvokeKind, Pc, Type, arithmetic};
use lanner_policy::{Level, Trigger};

use super::{begin_call, enter, enter_studied, is_notification_due, replace_frame};
use crate::model::study::Context;
use crate::model::{
    BodyRef, ClassRef, Dispatch, Exception, FrameSlot, LinkWord, MethodRef, OPERATIONS, Op, Operation, Right,
    primitive_array,
};
use crate::object::{Local, NoCollection, Place, RawRef, RawValue};
use crate::runtime::{Throw, exceptions, link_instruction, objects};
use crate::thread::{Frame, Result, Resumption, Role, Thread, Thrown, monitor};
use crate::tiering::{levels, studies, trial};

/// The position of the top frame, held in registers. Whatever is not inlined takes a copy, so that it stays there.
///
/// Every method is unsafe for one reason: it trusts that the bytecode is well typed and stays within its frame. It reads
/// a reference from the frame again after each safepoint.
#[derive(Clone, Copy)]
struct Machine<'a> {
    thread: &'a Thread,
    frame: &'a Frame,
    body: BodyRef,
    op: &'static Op,
}

/// `Err` stops the machine.
type Step = std::result::Result<(), Resumption>;

/// Runs the top frame, and the interpreted methods that it calls, until something else has to happen to a frame.
///
/// # Safety
/// `frame` is the top one, and is a frame of `body`.
#[inline(never)]
pub unsafe fn execute(thread: &Thread, frame: &Frame, body: BodyRef) -> Resumption {
    // SAFETY: the bytecode has been verified, or belongs to the trusted class library.
    unsafe {
        let mut machine = Machine { thread, frame, body, op: &*body.op_at(frame.pc.get()) };
        loop {
            // Each arm tests its own outcome, so that the ops which cannot stop the machine test nothing.
            seq_macro::seq!(CODE in 0..=255 {
                match machine.op.code {
                    #(CODE => if let Err(next) = machine.step::<CODE>() {
                        return next;
                    },)*
                }
            });
        }
    }
}

#[expect(unsafe_op_in_unsafe_fn, reason = "the whole block rests on the one promise stated on `Machine`")]
impl<'a> Machine<'a> {
    #[inline(always)]
    unsafe fn step<const CODE: usize>(&mut self) -> Step {
        use Operation::*;
        if CODE >= OPERATIONS.len() {
            std::hint::unreachable_unchecked();
        }
        let op = self.op;
        match const { OPERATIONS[CODE % OPERATIONS.len()] } {
            Move => self.give(self.left()),
            MoveTwo => {
                self.give(self.left());
                *self.slot(op.extra) = self.right(Right::InSlot);
            }
            Set => self.give(u64::from(op.left as u32) | (op.right as u64) << 32),
            // A constant is a number or a root, and has 64 bits either way.
            Constant => self.give(Place::at(self.link()?.low() as usize, Type::Long).read().bits()),
            Rearrange => rearrange(self.slot(op.left), self.body.code.at(op.pc)),

            Binary(kind, operator, right) => {
                let result = arithmetic::binary(kind, operator, self.left(), self.right(right));
                self.give(result.ok_or_else(|| exceptions::division_by_zero(self.throwing()))?);
            }
            Negate(kind) => self.give(arithmetic::negate(kind, self.left())),
            Convert(from, to) => self.give(arithmetic::convert(from, to, self.left())),
            Compare(kind) => {
                let order = arithmetic::compare(kind, self.left(), self.right(Right::InSlot));
                self.give(order.map_or(op.extra, |order| order as i32) as u64);
            }

            If(kind, condition, right) => {
                let order = arithmetic::compare(kind, self.left(), self.right(right));
                if order.is_some_and(|order| condition.holds(order)) {
                    self.count(0);
                    return self.jump(op.to as Pc, self.beside(op.extra));
                }
                self.count(1);
            }
            Goto => return self.jump(op.to as Pc, self.beside(op.extra)),
            Switch => {
                let switch = &self.body.code.switches[op.extra as usize];
                let case = switch.case_of(self.left() as i32);
                self.count(case);
                return self.jump(switch.target_of(case), &*self.body.op_at(switch.target_of(case)));
            }
            Invoke(kind) => return self.call(self.callee(kind)?),
            Return(ty) => return self.leave(ty.narrow(self.left())),
            Throw => Err(self.throwing().throw_object(&Local::of(self.object()?)))?,

            GetStatic(ty) => self.give(Place::at(self.link()?.low() as usize, ty).read().bits()),
            PutStatic(ty) => {
                let link = self.link()?;
                store_field(link, Place::at(link.low() as usize, ty), RawValue::from_bits(ty, self.left()));
            }
            GetField(ty) => {
                let offset = self.link()?.low() as usize;
                self.give(Place::at(self.object()?.address() + offset, ty).read().bits());
            }
            PutField(ty) => {
                let link = self.link()?;
                let place = Place::at(self.object()?.address() + link.low() as usize, ty);
                store_field(link, place, RawValue::from_bits(ty, self.right(Right::InSlot)));
            }
            ArrayLength => self.give(self.object()?.length() as u64),
            ArrayLoad(ty) => self.give(self.element(ty)?.1.read().bits()),
            ArrayStore(ty) => self.store_element(ty)?,

            New => {
                let class = self.linked_class()?;
                self.give(objects::new_object(self.saved(), class)?.bits());
            }
            RegisterFinalizer => {
                let object = self.object()?;
                if object.class().has_finalizer {
                    objects::register_finalizer(self.saved(), &Local::of(object))?;
                }
            }
            NewArray(element) => {
                let class = if element == Type::Ref { self.linked_class()? } else { primitive_array(element) };
                self.give(objects::new_array(self.saved(), class, self.left() as i32)?.bits());
            }
            NewMultiArray => self.give(self.new_multi_array()?),
            CheckCast => {
                if let Some((actual, wanted)) = self.type_test()?
                    && !actual.is_subtype_of(wanted)
                {
                    Err(exceptions::class_cast(self.throwing(), actual, wanted))?;
                }
                self.give(self.left());
            }
            InstanceOf => {
                self.give(self.type_test()?.is_some_and(|(actual, wanted)| actual.is_subtype_of(wanted)).into())
            }

            MonitorEnter => {
                let object = self.object()?;
                monitor::enter_raw(self.saved(), object);
                self.frame.locks.set(self.frame.locks.get() + 1);
            }
            MonitorExit => {
                if !monitor::exit_raw(self.thread, self.object()?, self.frame.locks.get() as usize) {
                    Err(exceptions::unbalanced_monitors(self.throwing()))?;
                }
                self.frame.locks.set(self.frame.locks.get() - 1);
            }
        }
        self.op = self.next();
        Ok(())
    }

    #[inline(always)]
    fn slot(self, slot: FrameSlot) -> *mut u64 {
        (std::ptr::from_ref(self.frame) as usize).wrapping_add_signed(slot as isize) as *mut u64
    }

    #[inline(always)]
    unsafe fn left(self) -> u64 {
        *self.slot(self.op.left)
    }

    #[inline(always)]
    unsafe fn right(self, right: Right) -> u64 {
        if right == Right::InSlot { *self.slot(self.op.right) } else { self.op.right as u64 }
    }

    #[inline(always)]
    unsafe fn give(self, result: u64) {
        *self.slot(self.op.to) = result;
    }

    #[inline(always)]
    unsafe fn beside(self, bytes: i32) -> &'static Op {
        &*((std::ptr::from_ref(self.op) as usize).wrapping_add_signed(bytes as isize) as *const Op)
    }

    #[inline(always)]
    unsafe fn next(self) -> &'static Op {
        self.beside(size_of::<Op>() as i32)
    }

    /// Makes the frame ready for a safepoint before `pc`.
    #[inline(always)]
    fn save_at(self, pc: Pc) {
        self.frame.pc.set(pc);
        self.frame.sp.set(self.frame.operands().wrapping_add(self.body.program().depth_at(pc)));
    }

    /// The thread, once the frame is ready for a safepoint. No reference among the op's operands may be a fused load.
    #[inline(always)]
    fn saved(&self) -> &Thread {
        self.save_at(self.op.pc);
        self.thread
    }

    /// The same for an exception, which discards the operands.
    #[inline(always)]
    fn throwing(&self) -> &Thread {
        std::hint::cold_path();
        self.frame.pc.set(self.op.pc);
        self.frame.sp.set(self.frame.operands());
        self.thread
    }

    #[inline(always)]
    unsafe fn non_null(self, bits: u64) -> Result<RawRef<'a>> {
        RawRef::new(bits).ok_or_else(|| self.null_pointer())
    }

    #[inline(always)]
    fn null_pointer(&self) -> Thrown {
        self.body.note_null_met();
        exceptions::null_pointer(self.throwing())
    }

    #[inline(always)]
    unsafe fn object(self) -> Result<RawRef<'a>> {
        self.non_null(self.left())
    }

    /// It may reach a safepoint, so the operands are read after it.
    #[inline(always)]
    unsafe fn link(self) -> Result<LinkWord> {
        let link = LinkWord((*(self.op.extra as u32 as usize as *const AtomicU64)).load(Ordering::Acquire));
        if link.is_ready() { Ok(link) } else { link_slowly(self.thread, self.frame, self.body, self.op) }
    }

    #[inline(always)]
    unsafe fn linked_class(self) -> Result<ClassRef> {
        Ok(ClassRef::from_address(self.link()?.low()).unwrap_unchecked())
    }

    #[inline(always)]
    fn count(self, cell: usize) {
        if let Some(profile) = self.body.profile() {
            std::hint::cold_path();
            if !trial::ignores(self.thread) {
                profile.count(self.op.pc, cell);
            }
            if self.thread.burst.is_on() {
                study_edge(self.thread, self.frame, self.op.pc, cell);
            }
        }
    }

    /// The class of a reference, which the profile records. `None` for null.
    #[inline(always)]
    unsafe fn observe_class(self, bits: u64) -> Option<ClassRef> {
        let class = RawRef::new(bits).map(RawRef::class);
        if let Some(profile) = self.body.profile() {
            std::hint::cold_path();
            if !trial::ignores(self.thread) {
                profile.count_class(self.op.pc, class);
            }
            if self.thread.burst.is_on() {
                study_class(self.thread, self.frame, self.op.pc, class);
            }
        }
        class
    }

    /// The operand's class and the instruction's. Null passes without resolving anything.
    #[inline(always)]
    unsafe fn type_test(self) -> Result<Option<(ClassRef, ClassRef)>> {
        let Some(actual) = self.observe_class(self.left()) else { return Ok(None) };
        Ok(Some((actual, self.linked_class()?)))
    }

    /// The array, and the place of the element.
    #[inline(always)]
    unsafe fn element(self, ty: Type) -> Result<(RawRef<'a>, Place<'a>)> {
        let (array, index) = (self.object()?, self.right(Right::InSlot) as u32);
        if index >= array.length() as u32 {
            return Err(exceptions::index_out_of_bounds(self.throwing(), index as i32, array.length()));
        }
        Ok((array, Place::at(array.element_address(ty, index as usize), ty)))
    }

    #[inline(always)]
    unsafe fn store_element(self, ty: Type) -> Result<()> {
        let ((array, place), mut value) = (self.element(ty)?, *self.slot(self.op.to));
        if ty == Type::Byte && array.class().element_type() == Some(Type::Boolean) {
            value = Type::Boolean.narrow(value);
        } else if ty == Type::Ref
            && let Some(wanted) = self.observe_class(array.bits()).and_then(|class| class.element_class)
            && let Some(actual) = RawRef::new(value).map(RawRef::class)
            && !actual.is_subtype_of(wanted)
        {
            return Err(self.throwing().throw(Exception::ArrayStore, actual));
        }
        place.write(RawValue::from_bits(ty, value));
        Ok(())
    }

    #[inline(always)]
    unsafe fn new_multi_array(self) -> Result<u64> {
        let class = self.linked_class()?;
        let lengths: Vec<i32> = (self.op.left..self.op.right).step_by(8).map(|it| *self.slot(it) as i32).collect();
        Ok(objects::new_multi_array(self.saved(), class, &lengths)?.bits())
    }

    #[inline(always)]
    unsafe fn jump(&mut self, target: Pc, op: &'static Op) -> Step {
        if std::mem::replace(&mut self.op, op).pc < target {
            return Ok(());
        }
        let is_due = is_notification_due(&self.body, Trigger::Loop);
        if is_due || self.thread.is_polled() {
            self.save_at(target);
            return pause_in_loop(self.thread, self.frame, self.body, is_due);
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn callee(self, kind: InvokeKind) -> Result<MethodRef> {
        let linked_method = |link: LinkWord| MethodRef::from_address(link.low()).unwrap_unchecked();
        let member = || self.non_null(*self.slot(self.op.right - 8)).map(|member| member.member_target());
        let method = match kind {
            InvokeKind::Static => linked_method(self.link()?),
            InvokeKind::Special => {
                let (link, receiver) = (self.link()?, self.object()?);
                if let Some(interface) = ClassRef::from_address(link.high())
                    && !receiver.class().is_subtype_of(interface)
                {
                    return Err(exceptions::foreign_receiver(self.throwing(), receiver.class(), interface));
                }
                linked_method(link)
            }
            InvokeKind::Virtual | InvokeKind::Interface => {
                let link = self.link()?;
                let receiver = self.observe_class(self.left()).ok_or_else(|| self.null_pointer())?;
                return match (linked_method(link).dispatch, ClassRef::from_address(link.high())) {
                    (_, Some(named)) if !receiver.is_subtype_of(named) => {
                        Err(exceptions::not_implemented(self.throwing(), receiver, named))
                    }
                    (Dispatch::Direct, _) => Ok(linked_method(link)),
                    (Dispatch::Vtable(index), _) => Ok(*receiver.vtable().get_unchecked(index as usize)),
                    (Dispatch::Itable(_), _) => self.select(receiver, linked_method(link)),
                };
            }
            InvokeKind::Dynamic | InvokeKind::Handle => {
                let link = self.link()?;
                if kind == InvokeKind::Handle {
                    self.object()?;
                }
                if link.high() != 0 {
                    *self.slot(self.op.right) = NoCollection::unchecked().constant_at(link.high(), Type::Ref).bits();
                }
                if self.body.code.takes_segment(self.op.pc) {
                    self.observe_class(*self.slot(self.op.left).add(1));
                    return Ok(linked_method(link));
                }
                linked_method(link)
            }
            InvokeKind::Basic => self.object()?.form_target(),
            InvokeKind::LinkToStatic => member()?,
            InvokeKind::LinkToSpecial => self.object().and_then(|_| member())?,
            InvokeKind::LinkToVirtual => self.select(self.object()?.class(), member()?)?,
        };
        self.count(0);
        Ok(method)
    }

    #[inline(always)]
    fn select(self, receiver: ClassRef, resolved: MethodRef) -> Result<MethodRef> {
        receiver.select(resolved).ok_or_else(|| exceptions::not_implemented(self.throwing(), receiver, resolved.holder))
    }

    #[inline(always)]
    unsafe fn call(&mut self, method: MethodRef) -> Step {
        let (thread, arguments, next) = (self.thread, self.slot(self.op.left), self.next());
        self.frame.pc.set(self.op.pc);
        self.frame.sp.set(arguments);
        let context = if thread.burst.is_on() { study_call(thread, self.frame, method) } else { None };
        if let Some(body) = method.body()
            && ((method.compiled_entry().is_none() && !studies::is_subject(&body)) || context.is_some())
            && method.intrinsic.is_none()
            && thread.frames.has_room_at(arguments)
        {
            let frame = match context {
                Some(context) => enter_studied(thread, body, context, arguments)?,
                None => enter(thread, body, arguments)?,
            };
            frame.return_to.set(Some(next));
            *self = Machine { thread, frame, body, op: &*body.program().first() };
            return Ok(());
        }
        match begin_call(thread, method, arguments) {
            // A deoptimization may have left frames above this one.
            Resumption::Returned(result) if thread.frames.top().is_some_and(|top| std::ptr::eq(top, self.frame)) => {
                (*arguments, self.op) = (result, next);
                Ok(())
            }
            other => Err(other),
        }
    }

    #[inline(always)]
    unsafe fn leave(&mut self, result: u64) -> Step {
        let Machine { thread, frame, op, .. } = *self;
        let (locks, expected) = (frame.locks.get(), op.right as u32);
        // It is made while its trace has this frame, and thrown in the caller: the analysis leads no return to a handler.
        let outcome = if locks == expected { Ok(()) } else { Err(exceptions::unbalanced_monitors(self.throwing())) };
        if locks != 0 {
            monitor::exit_top(thread, locks as usize);
        }
        thread.frames.pop(frame);
        outcome?;
        let op = frame.return_to.get().ok_or(Resumption::Returned(result))?;
        let Some(caller @ &Frame { role: Role::Interpreted(body), .. }) = frame.caller else {
            std::hint::unreachable_unchecked()
        };
        *frame.locals = result;
        *self = Machine { thread, frame: caller, body, op };
        Ok(())
    }
}

#[cold]
fn study_edge(thread: &Thread, frame: &Frame, pc: Pc, edge: usize) {
    thread.burst.with_context(frame, |study, context| study.count_edge(context, pc, edge));
}

#[cold]
fn study_class(thread: &Thread, frame: &Frame, pc: Pc, class: Option<ClassRef>) {
    thread.burst.with_context(frame, |study, context| study.count_class(context, pc, class));
}

/// The callee's context, if the study follows the call. Level 4 would not inline the others.
#[cold]
fn study_call(thread: &Thread, frame: &Frame, callee: MethodRef) -> Option<Context> {
    let is_followed = callee.intrinsic.is_none() && !callee.hints.dont_inline && !callee.is_replaced();
    callee.body().filter(|_| is_followed).and_then(|_| thread.burst.follow_call(frame, frame.pc.get(), callee))
}

/// Puts the operands of fused loads on the stack meanwhile, since the collector expects them there.
///
/// # Safety
/// The arguments are those of the running `Machine`.
#[cold]
unsafe fn link_slowly(thread: &Thread, frame: &Frame, body: BodyRef, op: &'static Op) -> Result<LinkWord> {
    let (machine, instruction) = (Machine { thread, frame, body, op }, body.code.at(op.pc));
    let popped = instruction.stack_effect().0;
    let sources = &[op.left, op.right][..if let Instruction::PutField(..) = instruction { 2 } else { popped.min(1) }];
    machine.save_at(op.pc);
    // SAFETY: all these slots are the frame's.
    unsafe {
        let operands = frame.sp.get().sub(popped);
        sources.iter().enumerate().for_each(|(index, &source)| *operands.add(index) = *machine.slot(source));
        let link = link_instruction(thread, &body, op.pc)?;
        sources.iter().enumerate().for_each(|(index, &source)| *machine.slot(source) = *operands.add(index));
        Ok(link)
    }
}

/// At the head of a loop, stops for a safepoint and lets compiled code take the frame over.
///
/// # Safety
/// `frame` is the top one, and has been saved.
#[cold]
unsafe fn pause_in_loop(thread: &Thread, frame: &Frame, body: BodyRef, notifies: bool) -> Step {
    thread.poll();
    thread.check_stop()?;
    let is_studied = thread.burst.is_on() && thread.burst.with_context(frame, |study, _| study.step()).is_some();
    if notifies
        && !is_studied
        && let Some(code) = levels::notify(thread, body, Level::Interpreted, Trigger::Loop, frame.pc.get())
    {
        // SAFETY: the caller's promise.
        return Err(unsafe { replace_frame(thread, frame, code) });
    }
    Ok(())
}

/// # Safety
/// `top` is just above the operands.
unsafe fn rearrange(top: *mut u64, instruction: Instruction) {
    // SAFETY: the stack has the slots that the instruction takes, and room for those that it adds.
    unsafe {
        let Instruction::Dup { count, skip } = instruction else { return top.sub(1).swap(top.sub(2)) };
        let (count, bottom) = (usize::from(count), top.sub((count + skip).into()));
        bottom.add(count).copy_from(bottom, count + usize::from(skip));
        bottom.copy_from_nonoverlapping(top, count);
    }
}

#[inline(always)]
fn store_field<'n>(link: LinkWord, place: Place<'n>, value: RawValue<'n>) {
    place.write(value);
    if link.is_volatile() {
        fence(Ordering::SeqCst);
    }
}
