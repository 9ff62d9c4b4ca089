//! What each instruction means (JVMS chapter 6).
//!
//! An instruction leaves its operands on the stack until it is past its last safepoint, because the collector reads
//! the frame as the analysis describes it *before* the instruction.

use std::sync::atomic::{Ordering, fence};

use lanner_bytecode::{Instruction, Invoke, InvokeKind, Kind, Pc, Type, arithmetic};
use lanner_policy::{Level, Trigger};

use super::{Resumption, begin_call, is_notification_due, replace_frame};
use crate::Result;
use crate::class::{self, Body, ClassRef, Dispatch, LinkWord, MethodRef};
use crate::heap::{self, Local, RawRef};
use crate::java::exceptions::{self, Exception};
use crate::java::handles;
use crate::jit::profile::Profile;
use crate::jit::tiering;
use crate::stack::Frame;
use crate::thread::{Thread, monitor};

/// A frame's position, held in registers while it runs.
///
/// Every method is unsafe for one reason: it trusts that the bytecode is well typed and stays within its frame.
struct Machine<'a> {
    thread: &'a Thread,
    frame: &'a Frame,
    body: &'static Body,
    locals: *mut u64,
    sp: *mut u64,
    pc: Pc,
}

/// Runs the top frame until it calls, returns or throws.
///
/// # Safety
/// `frame` is the top one, and is a frame of `body`.
#[inline(always)]
pub unsafe fn execute(thread: &Thread, frame: &Frame, body: &'static Body) -> Resumption {
    let mut machine = Machine { thread, frame, body, locals: frame.locals, sp: frame.sp.get(), pc: frame.pc.get() };
    // SAFETY: the bytecode has been verified, or belongs to the trusted class library.
    unsafe { machine.run() }.unwrap_or(Resumption::Threw)
}

#[expect(unsafe_op_in_unsafe_fn, reason = "the whole block rests on the one promise stated on `Machine`")]
impl Machine<'_> {
    #[inline(always)]
    unsafe fn run(&mut self) -> Result<Resumption> {
        use Instruction::*;
        let (thread, instructions) = (self.thread, self.body.code.instructions.as_ptr());
        loop {
            match *instructions.add(self.pc as usize) {
                Nop => {}
                Null => self.push(Kind::Ref, 0),
                Immediate(kind, value) => self.push(kind, value as u64),
                SmallDouble(value) => self.push(Kind::Double, f64::from(value).to_bits()),
                Constant(kind, _) => {
                    let value = *(self.link()?.low() as usize as *const u64);
                    self.push(kind, value);
                }
                Load(kind, local) => self.push(kind, *self.locals.add(local.into())),
                Store(kind, local) => *self.locals.add(local.into()) = self.pop(kind),
                Increment(local, step) => {
                    let local = self.locals.add(local.into());
                    *local = (*local).wrapping_add(step as u64);
                }
                Pop(count) => self.sp = self.sp.sub(count.into()),
                Dup { count: 1, skip: 0 } => self.push(Kind::Int, self.peek(1)),
                Dup { count, skip } => {
                    let (count, moved) = (usize::from(count), usize::from(count + skip));
                    self.sp.sub(moved).add(count).copy_from(self.sp.sub(moved), moved);
                    self.sp.sub(moved).copy_from_nonoverlapping(self.sp, count);
                    self.sp = self.sp.add(count);
                }
                Swap => self.sp.sub(1).swap(self.sp.sub(2)),

                Binary(kind, op) => {
                    let (right, left) = (self.pop(op.right_kind(kind)), self.pop(kind));
                    let result = arithmetic::binary(kind, op, left, right);
                    self.push(kind, result.ok_or_else(|| exceptions::division_by_zero(self.throwing()))?);
                }
                Negate(kind) => {
                    let value = self.pop(kind);
                    self.push(kind, arithmetic::negate(kind, value));
                }
                Convert(from, to) => {
                    let value = self.pop(from);
                    self.push(to.kind(), arithmetic::convert(from, to, value));
                }
                Compare(kind, if_unordered) => {
                    let (right, left) = (self.pop(kind), self.pop(kind));
                    self.push(
                        Kind::Int,
                        arithmetic::compare(kind, left, right).map_or(if_unordered, |order| order as i8) as u64,
                    );
                }

                If(test, target) => {
                    let right = if test.with_zero { 0 } else { self.pop(Kind::Int) };
                    let left = self.pop(Kind::Int);
                    let order =
                        if test.kind == Kind::Int { (left as i32).cmp(&(right as i32)) } else { left.cmp(&right) };
                    let is_taken = test.condition.holds(order);
                    self.profile(|profile, pc| profile.count(pc, usize::from(!is_taken)));
                    if is_taken {
                        let Some(next) = self.jump(target) else { continue };
                        return Ok(next);
                    }
                }
                Goto(target) => {
                    let Some(next) = self.jump(target) else { continue };
                    return Ok(next);
                }
                Switch(table) => {
                    let switch = &self.body.code.switches[table as usize];
                    let case = switch.case_of(self.pop(Kind::Int) as i32);
                    self.profile(|profile, pc| profile.count(pc, case));
                    let Some(next) = self.jump(switch.target_of(case)) else { continue };
                    return Ok(next);
                }
                Invoke(invoke) => return self.invoke(invoke),
                Return(kind) => return self.leave(kind),
                Throw => return Err(self.throwing().throw_object(&Local::of(self.object(1)?))),

                GetStatic(ty, _) => {
                    let value = heap::load(self.link()?.low() as usize, ty);
                    self.push(ty.kind(), value);
                }
                PutStatic(ty, _) => {
                    let link = self.link()?;
                    store_field(0, link, ty, self.pop(ty.kind()));
                }
                GetField(ty, _) => {
                    let offset = self.link()?.low() as usize;
                    self.replace(1, ty.kind(), heap::load(self.object(1)?.address() + offset, ty));
                }
                PutField(ty, _) => {
                    let (link, object) = (self.link()?, self.object(1 + ty.kind().slots())?);
                    store_field(object.address(), link, ty, self.pop(ty.kind()));
                    self.pop(Kind::Ref);
                }
                ArrayLength => self.replace(1, Kind::Int, self.object(1)?.length() as u64),
                ArrayLoad(ty) => self.replace(2, ty.kind(), heap::load(self.element(2, ty)?.1, ty)),
                ArrayStore(ty) => self.store_element(ty)?,

                New(_) => {
                    let class = self.linked_class()?;
                    self.push(Kind::Ref, heap::new_object(self.saved(), class)?.bits());
                }
                NewArray(element) => {
                    let array = heap::new_array(self.saved(), class::primitive_array(element), self.peek(1) as i32)?;
                    self.replace(1, Kind::Ref, array.bits());
                }
                NewRefArray(_) => {
                    let class = self.linked_class()?;
                    self.replace(1, Kind::Ref, heap::new_array(self.saved(), class, self.peek(1) as i32)?.bits());
                }
                NewMultiArray(dimensions, _) => {
                    let (class, dimensions) = (self.linked_class()?, usize::from(dimensions));
                    let lengths: Vec<i32> = std::slice::from_raw_parts(self.sp.sub(dimensions), dimensions)
                        .iter()
                        .map(|&slot| slot as i32)
                        .collect();
                    self.replace(dimensions, Kind::Ref, heap::new_multi_array(self.saved(), class, &lengths)?.bits());
                }
                CheckCast(_) => {
                    if let Some((actual, wanted)) = self.type_test()?
                        && !actual.is_subtype_of(wanted)
                    {
                        return Err(exceptions::class_cast(self.throwing(), actual, wanted));
                    }
                }
                InstanceOf(_) => {
                    let is_instance = self.type_test()?.is_some_and(|(actual, wanted)| actual.is_subtype_of(wanted));
                    self.replace(1, Kind::Int, is_instance.into());
                }

                MonitorEnter => {
                    monitor::enter_raw(self.saved(), self.object(1)?);
                    self.frame.locks.set(self.frame.locks.get() + 1);
                    self.pop(Kind::Ref);
                }
                MonitorExit => {
                    if !monitor::exit_raw(thread, self.object(1)?, self.frame.locks.get() as usize) {
                        return Err(exceptions::not_monitor_owner(self.throwing()));
                    }
                    self.frame.locks.set(self.frame.locks.get() - 1);
                    self.pop(Kind::Ref);
                }
            }
            self.pc += 1;
        }
    }

    #[inline(always)]
    unsafe fn push(&mut self, kind: Kind, value: u64) {
        *self.sp = value;
        self.sp = self.sp.add(kind.slots());
    }

    #[inline(always)]
    unsafe fn pop(&mut self, kind: Kind) -> u64 {
        self.sp = self.sp.sub(kind.slots());
        *self.sp
    }

    #[inline(always)]
    unsafe fn replace(&mut self, slots: usize, kind: Kind, value: u64) {
        self.sp = self.sp.sub(slots);
        self.push(kind, value);
    }

    /// The top slot is at depth 1.
    #[inline(always)]
    unsafe fn peek(&self, depth: usize) -> u64 {
        *self.sp.sub(depth)
    }

    /// The thread, once the frame is ready for a safepoint.
    #[inline(always)]
    fn saved(&self) -> &Thread {
        self.frame.pc.set(self.pc);
        self.frame.sp.set(self.sp);
        self.thread
    }

    /// The same for an exception, which discards the operands.
    #[inline(always)]
    fn throwing(&self) -> &Thread {
        self.frame.pc.set(self.pc);
        self.frame.sp.set(self.frame.operands());
        self.thread
    }

    #[inline(always)]
    unsafe fn object(&self, depth: usize) -> Result<RawRef> {
        RawRef::new(self.peek(depth)).ok_or_else(|| exceptions::null_pointer(self.throwing()))
    }

    #[inline(always)]
    fn link(&self) -> Result<LinkWord> {
        let link = self.body.link_word(self.pc);
        if link.is_ready() { Ok(link) } else { class::link_instruction(self.saved(), self.body, self.pc) }
    }

    #[inline(always)]
    unsafe fn linked_class(&self) -> Result<ClassRef> {
        Ok(ClassRef::from_address(self.link()?.low()).unwrap_unchecked())
    }

    #[inline(always)]
    fn profile(&self, record: impl FnOnce(&Profile, Pc)) {
        if let Some(profile) = self.body.profile() {
            record(profile, self.pc);
        }
    }

    /// The class of the reference at `depth`, which the profile records. `None` for null.
    #[inline(always)]
    unsafe fn observe_class(&self, depth: usize) -> Option<ClassRef> {
        let class = RawRef::new(self.peek(depth)).map(RawRef::class);
        self.profile(|profile, pc| profile.count_class(pc, class));
        class
    }

    /// The operand's class and the instruction's. Null passes without resolving anything.
    #[inline(always)]
    unsafe fn type_test(&self) -> Result<Option<(ClassRef, ClassRef)>> {
        let Some(actual) = self.observe_class(1) else { return Ok(None) };
        Ok(Some((actual, self.linked_class()?)))
    }

    /// The array at `depth`, and the address of the element whose index is just above it.
    #[inline(always)]
    unsafe fn element(&self, depth: usize, ty: Type) -> Result<(RawRef, usize)> {
        let (array, index) = (self.object(depth)?, self.peek(depth - 1) as i32);
        if index as u32 >= array.length() as u32 {
            return Err(exceptions::index_out_of_bounds(self.throwing(), index, array.length()));
        }
        Ok((array, array.element_address(ty, index as usize)))
    }

    #[inline(always)]
    unsafe fn store_element(&mut self, mut ty: Type) -> Result<()> {
        let (array, address) = self.element(2 + ty.kind().slots(), ty)?;
        if ty == Type::Byte {
            ty = array.class().element_type().unwrap_or(ty);
        } else if ty == Type::Ref
            && let Some((actual, wanted)) = self.observe_class(1).zip(array.class().element_class)
            && !actual.is_subtype_of(wanted)
        {
            return Err(self.throwing().throw(Exception::ArrayStore, actual));
        }
        heap::store(address, ty, self.pop(ty.kind()));
        self.sp = self.sp.sub(2);
        Ok(())
    }

    /// Gives what comes next if compiled code has taken the frame over.
    #[inline(always)]
    unsafe fn jump(&mut self, target: Pc) -> Option<Resumption> {
        if std::mem::replace(&mut self.pc, target) < target {
            return None;
        }
        self.saved().poll();
        if !is_notification_due(self.body, Trigger::Loop) {
            return None;
        }
        let code = tiering::notify(self.thread, self.body, Level::Interpreted, Trigger::Loop, target)?;
        Some(replace_frame(self.thread, self.frame, code))
    }

    #[inline(always)]
    unsafe fn invoke(&mut self, invoke: Invoke) -> Result<Resumption> {
        let slots = usize::from(invoke.argument_slots);
        let linked_method = |link: LinkWord| MethodRef::from_address(link.low()).unwrap_unchecked();
        let method = match invoke.kind {
            InvokeKind::Static => linked_method(self.link()?),
            InvokeKind::Special => {
                let link = self.link()?;
                self.object(slots)?;
                linked_method(link)
            }
            InvokeKind::Virtual | InvokeKind::Interface => {
                let link = self.link()?;
                let receiver = self.observe_class(slots).ok_or_else(|| exceptions::null_pointer(self.throwing()))?;
                match (linked_method(link).dispatch, ClassRef::from_address(link.high())) {
                    (_, Some(named)) if !receiver.is_subtype_of(named) => {
                        return Err(exceptions::not_implemented(self.throwing(), receiver, named));
                    }
                    (Dispatch::Direct, _) => linked_method(link),
                    (Dispatch::Vtable(index), _) => *receiver.vtable.get_unchecked(index as usize),
                    (Dispatch::Itable(_), _) => self.select(receiver, linked_method(link))?,
                }
            }
            InvokeKind::Dynamic | InvokeKind::Handle => {
                let link = self.link()?;
                if invoke.kind == InvokeKind::Handle {
                    self.object(slots)?;
                }
                if link.high() != 0 {
                    *self.sp = heap::load(link.high() as usize, Type::Ref);
                }
                linked_method(link)
            }
            InvokeKind::Basic => handles::form_target(self.object(slots)?),
            InvokeKind::LinkToStatic => handles::member_target(self.object(1)?),
            InvokeKind::LinkToSpecial => {
                self.object(slots)?;
                handles::member_target(self.object(1)?)
            }
            InvokeKind::LinkToVirtual => {
                self.select(self.object(slots)?.class(), handles::member_target(self.object(1)?))?
            }
        };
        if !matches!(invoke.kind, InvokeKind::Virtual | InvokeKind::Interface) {
            self.profile(|profile, pc| profile.count(pc, 0));
        }
        self.sp = self.sp.sub(slots);
        Ok(begin_call(self.saved(), method, self.sp))
    }

    #[inline(always)]
    fn select(&self, receiver: ClassRef, resolved: MethodRef) -> Result<MethodRef> {
        receiver.select(resolved).ok_or_else(|| exceptions::not_implemented(self.throwing(), receiver, resolved.holder))
    }

    #[inline(always)]
    unsafe fn leave(&mut self, kind: Option<Kind>) -> Result<Resumption> {
        let method = self.body.method;
        let result = kind.zip(method.result).map_or(0, |(kind, ty)| ty.narrow(self.pop(kind)));
        let (locks, expected) = (self.frame.locks.get(), u32::from(method.access.is_synchronized()));
        monitor::exit_top(self.thread, locks as usize);
        self.thread.frames.pop(self.frame);
        if locks != expected {
            return Err(exceptions::not_monitor_owner(self.thread));
        }
        Ok(Resumption::Returned(result))
    }
}

/// # Safety
/// `base` is an object that has the linked field, or 0 for a static one.
#[inline(always)]
unsafe fn store_field(base: usize, link: LinkWord, ty: Type, value: u64) {
    // SAFETY: the caller's promise.
    unsafe { heap::store(base + link.low() as usize, ty, value) };
    if link.is_volatile() {
        fence(Ordering::SeqCst);
    }
}
