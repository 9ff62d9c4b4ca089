//! What a compiler may ask about things that change: objects, the class hierarchy, and failed speculations.
//!
//! Classes, methods, fields and counts it reads directly. An answer that could stop being true is recorded as an
//! assumption, which the VM checks again when it installs the code and watches from then on. One that could be different
//! in another run is recorded as a premise or a reading, which are saved with the code.

use std::cell::{RefCell, RefMut};
use std::sync::atomic::Ordering::SeqCst;

use indexmap::IndexSet;
use lanner_bytecode::{Pc, Type};
use lanner_flags::Flags;
use lanner_policy::{Cause, Level, Reason, Trigger};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::broker::broker;
use super::escapes::Fate;
use super::methods;
use super::studies::Reading;
use crate::base::{Global, compiles_the_world, dice_for, flags, has_jit_cache};
use crate::code::{
    Answer, Assumption, BoxCache, Content, Downcall, Fault, Learned, Notes, Premise, Remark, Slot, Source, Task,
    Wanted, assumption,
};
use crate::event;
use crate::model::study::Context;
use crate::model::{
    Body, BodyRef, ClassRef, FieldRef, Link, MethodRef, Receivers, RevisionRef, known, primitive_array,
};
use crate::object::NoCollection;
use crate::thread::safepoint;

/// A constant object. Two are equal exactly when they are the same object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    /// Counts from 0 within a compile, so it makes a stable name.
    pub index: u32,
    pub class: ClassRef,
    pub slot: Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// A number, as slot bits.
    Bits(u64),
    Null,
    Object(Object),
}

/// The fields through which code finds the target of a `Basic` or `LinkTo` call.
///
/// `Basic` follows all four from the handle, and `LinkTo` the last two from the member name. The first three hold
/// references that are not null, and the last a 32-bit `MethodRef`. `LinkToVirtual` then selects by
/// `Runtime::Select`, and `LinkToSpecial` and `LinkToVirtual` check their receiver for null.
#[derive(Clone, Copy)]
pub struct HandleOffsets {
    pub form: FieldRef,
    pub vmentry: FieldRef,
    pub method: FieldRef,
    pub target: FieldRef,
}

pub struct Query {
    pub(super) task: Task,
    pub(super) objects: Vec<Global>,
    /// Those of the classes that the compiler was told of, and that could be unloaded.
    pub(super) mirrors: RefCell<FxHashMap<ClassRef, Global>>,
    /// The same for the later revisions of classes.
    pub(super) anchors: RefCell<FxHashMap<RevisionRef, Global>>,
    pub(super) assumptions: Vec<Assumption>,
    pub(super) inlined: RefCell<IndexSet<MethodRef, FxBuildHasher>>,
    /// Only for code that is to be saved.
    pub(super) learned: RefCell<Option<Learned>>,
    pub(super) notes: RefCell<Notes>,
    /// For a second compile.
    study: Option<Reading>,
    pub wanted: Wanted,
}

/// Method handles take the offsets of their own final fields, and replace a value only by one that does the same.
fn is_always_fixed(field: FieldRef) -> bool {
    let is_of_handles = field.holder.is_boot() && field.holder.name().starts_with("java/lang/invoke/");
    field.is_trusted_final() || (field.access.is_final() && is_of_handles)
}

impl Query {
    pub(super) fn new(task: &Task) -> Query {
        // A trial's code suits only the inputs of its test.
        let is_to_be_saved = task.level == Level::Optimized && has_jit_cache() && task.cause != Cause::Trial;
        let wanted = event::wanted(task);
        Query {
            task: *task,
            objects: Vec::new(),
            mirrors: RefCell::default(),
            anchors: RefCell::default(),
            assumptions: Vec::new(),
            inlined: RefCell::default(),
            learned: RefCell::new(is_to_be_saved.then(Learned::default)),
            notes: RefCell::default(),
            study: Reading::for_task(task),
            // A later run may ask.
            wanted: Wanted { remarks: wanted.remarks || is_to_be_saved, ..wanted },
        }
    }

    pub fn flags(&self) -> &'static Flags {
        flags()
    }

    /// Forgets the assumptions and notes of a graph that has been thrown away.
    pub fn start_again(&mut self) {
        self.assumptions.clear();
        self.inlined.take();
        self.learned.get_mut().iter_mut().for_each(|learned| *learned = Learned::default());
        self.notes.take();
    }

    /// What the compile has to tell the logs.
    pub fn notes(&self) -> RefMut<'_, Notes> {
        self.notes.borrow_mut()
    }

    /// Tells `ExplainJit` and the logs what a pass did at an instruction. `text` runs only if one of them is on.
    pub fn remark(&self, pass: &'static str, method: MethodRef, pc: Pc, text: impl FnOnce() -> String) {
        if self.wanted.remarks {
            let remark = Remark { pass, method, pc, text: text() };
            self.notes().remarks.push(remark);
        }
    }

    pub fn may_speculate(&self, body: &Body, pc: Pc, reason: Reason) -> bool {
        // Code for an unlinked instruction is no speculation that a compile could do without.
        let is_stressed = self.flags().stress.speculation && reason != Reason::Unloaded;
        let keeps_branch = reason == Reason::UnstableIf && compiles_the_world();
        methods::may_speculate(body, pc, reason)
            && !keeps_branch
            && !(is_stressed && self.dice(body, pc, reason).u8(..3) == 0)
    }

    /// Whether to inline at this call, if `StressInlining` has left that to chance.
    pub fn inlines_by_chance(&self, body: &Body, pc: Pc, target: MethodRef) -> Option<bool> {
        let mut dice = self.flags().stress.inlining.then(|| self.dice(body, pc, target.name()))?;
        dice.bool().then(|| dice.bool())
    }

    fn dice(&self, body: &Body, pc: Pc, question: impl std::hash::Hash) -> fastrand::Rng {
        dice_for((self.task.id, body.method.name(), pc, question))
    }

    /// The body of a method, decoded now if it has never been called. `None` if it has no bytecode.
    pub fn body(&self, method: MethodRef) -> Option<BodyRef> {
        if method.bytecode_size == 0 || !method.holder.is_linked() {
            return None;
        }
        let body = Body::prepare(method).ok()?;
        self.rely_on(Premise::Parsed(method));
        self.rely_on_bytecode(method);
        Some(body)
    }

    /// The method that a call of `method` would run now.
    pub fn current(&self, method: MethodRef) -> MethodRef {
        if !method.is_replaced() {
            return method;
        }
        let no_collection = safepoint::exclude();
        let current = method.current();
        if let Some(anchor) = current.revision.anchor() {
            self.anchors.borrow_mut().entry(current.revision).or_insert_with(|| no_collection.duplicate(anchor));
        }
        current
    }

    /// The code does what `method` does, without calling it. That is an assumption, since an agent may redefine it.
    /// So a compiler looks at what `current` gives, and calls `Method::original`.
    pub fn rely_on_bytecode(&self, method: MethodRef) {
        self.inlined.borrow_mut().insert(method);
    }

    fn rely_on(&self, premise: Premise) {
        if let Some(learned) = &mut *self.learned.borrow_mut() {
            learned.premises.insert(premise);
        }
    }

    /// `None` until the instruction has first run.
    pub fn link(&self, body: &Body, pc: Pc) -> Option<Link> {
        let link = body.link(pc)?;
        self.rely_on(Premise::Linked(body.method, pc, link.into()));
        Some(link)
    }

    /// The field of a linked access, for a choice that is right either way.
    pub fn likely_field(&self, body: &Body, pc: Pc) -> Option<FieldRef> {
        if let Link::Field(field) = body.link(pc)? { Some(field) } else { None }
    }

    pub fn is_initialized(&self, class: ClassRef) -> bool {
        if !class.is_initialized() {
            return false;
        }
        self.rely_on(Premise::Initialized(class));
        true
    }

    /// Whether `Unsafe.allocateInstance` only has to take the memory.
    pub fn allocates_without_checks(&self, class: ClassRef) -> bool {
        let has_instances = !class.is_array() && !class.is_primitive() && !class.access.is_abstract();
        has_instances && class != known().class && self.is_initialized(class) && class.allocates_inline()
    }

    pub fn object_class(&self) -> ClassRef {
        known().object
    }

    pub fn class_class(&self) -> ClassRef {
        known().class
    }

    pub fn thread_class(&self) -> ClassRef {
        known().thread
    }

    pub fn cloneable_class(&self) -> ClassRef {
        known().cloneable
    }

    pub fn is_cloneable(&self, class: ClassRef) -> bool {
        class.is_subtype_of(known().cloneable) && !class.is_subtype_of(known().reference)
    }

    pub fn referent_field(&self) -> FieldRef {
        known().referent
    }

    pub fn superclass_field(&self) -> FieldRef {
        known().class_superclass
    }

    pub fn component_type_field(&self) -> FieldRef {
        known().class_component_type
    }

    /// For a class with `Intrinsic::ValueOf`, once its cache has been filled.
    pub fn box_cache(&mut self, class: ClassRef) -> Option<BoxCache> {
        let simple_name = class.name().rsplit('/').next()?;
        let cache =
            self.loaded_class(class, &format!("L{}${simple_name}Cache;", class.name()))?.declared_field("cache")?;
        let Constant::Object(array) = self.constant_field(None, cache)? else { return None };
        let value = class.declared_field("value")?;
        let lowest = if value.ty == Type::Char { 0 } else { -128 };
        Some(BoxCache { value, cache, lowest, count: self.array_length(array)? as u32 })
    }

    pub fn primitive_array_class(&self, element: Type) -> ClassRef {
        primitive_array(element)
    }

    /// The class that a descriptor in `context` names, if its loader has already loaded it. The verifier does not
    /// check interface types, so a value declared as one may be any object.
    pub fn loaded_class(&self, context: ClassRef, descriptor: &str) -> Option<ClassRef> {
        let class = context.loader.find_loaded_type(descriptor)?;
        self.rely_on(Premise::Known { context, class });
        Some(class)
    }

    /// The class of the exception that `Runtime::MakeFault` gives, once that is loaded.
    pub fn class_of_fault(&self, fault: Fault) -> Option<ClassRef> {
        let name = match fault {
            Fault::NullPointer => "NullPointerException",
            Fault::DivisionByZero => "ArithmeticException",
            Fault::IndexOutOfBounds => "ArrayIndexOutOfBoundsException",
            Fault::ClassCast => "ClassCastException",
            Fault::ArrayStore => "ArrayStoreException",
            Fault::NotImplemented | Fault::ForeignReceiver | Fault::IllegalMonitorState => return None,
        };
        self.loaded_class(known().object, &format!("Ljava/lang/{name};"))
    }

    /// The class of a handler's `catch_type`, if that has been resolved. It has been for any handler that an
    /// exception has ever entered or passed over.
    pub fn catch_class(&self, body: &Body, catch_type: u16) -> Option<ClassRef> {
        let (method, index) = (body.method, catch_type);
        let class = method.revision.resolved_class(index)?;
        self.rely_on(Premise::Resolved { method, index, class });
        Some(class)
    }

    /// The one method that a call of `resolved` runs on any instance of `receiver` or its subtypes. An assumption.
    pub fn unique_target(&mut self, receiver: ClassRef, resolved: MethodRef) -> Option<MethodRef> {
        let no_collection = safepoint::exclude();
        let target = assumption::unique_target(receiver, resolved)?;
        self.keep_loaded(target.holder, &no_collection);
        self.assume(Assumption::UniqueTarget { receiver, resolved, target });
        Some(target)
    }

    /// A hint, and no assumption.
    pub fn is_not_yet_overridden(&self, method: MethodRef) -> bool {
        let _no_collection = safepoint::exclude();
        assumption::unique_target(method.holder, method) == Some(method)
    }

    /// The one class with instances among `class` and its subtypes. An assumption, unless the class is final.
    pub fn unique_class(&mut self, class: ClassRef) -> Option<ClassRef> {
        if class.is_final() {
            return Some(class);
        }
        let no_collection = safepoint::exclude();
        let only = assumption::unique_class(class)?;
        self.keep_loaded(only, &no_collection);
        self.assume(Assumption::UniqueClass { class, only });
        Some(only)
    }

    /// The code tests whether the class is initialized, and is to be compiled again once it is.
    pub fn await_initialization(&mut self, class: ClassRef) {
        self.assume(Assumption::Initializing(class));
    }

    /// That of the compiled method, if it has been studied.
    pub fn root_context(&self) -> Option<Context> {
        self.study.as_ref().map(|_| Context::ROOT)
    }

    /// That of a call, if the study has followed it.
    pub fn callee_context(&self, caller: Option<Context>, pc: Pc, callee: MethodRef) -> Option<Context> {
        self.study.as_ref()?.callee(caller?, pc, callee)
    }

    /// The `shared` counts of a branch or switch as they are in this context, if the study has seen it run.
    pub fn studied_edges(&self, body: &Body, context: Option<Context>, pc: Pc, shared: &[u64]) -> Option<Vec<u64>> {
        self.study.as_ref()?.edges((context?, body.method, pc), shared)
    }

    /// The classes that the profile has seen at an instruction.
    pub fn receivers(&self, body: &Body, context: Option<Context>, pc: Pc) -> Receivers {
        let no_collection = safepoint::exclude();
        let mut seen = body.profile().map(|profile| profile.receivers(&body.code, pc)).unwrap_or_default();
        if let (Some(study), Some(context)) = (&self.study, context) {
            seen = study.receivers((context, body.method, pc), seen);
        }
        seen.classes.iter().for_each(|row| self.keep_loaded(row.0, &no_collection));
        seen
    }

    fn keep_loaded(&self, class: ClassRef, token: &NoCollection) {
        if !class.arena().is_permanent() {
            self.mirrors.borrow_mut().entry(class).or_insert_with(|| token.duplicate(&class.mirror));
        }
    }

    fn assume(&mut self, assumption: Assumption) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }

    pub fn handle_offsets(&self) -> HandleOffsets {
        let known = known();
        HandleOffsets {
            form: known.handle_form,
            vmentry: known.form_vmentry,
            method: known.member_method,
            target: known.resolved_target,
        }
    }

    /// The `int` field of `java.lang.Class` that holds the address of the class.
    pub fn mirrored_class_field(&self) -> FieldRef {
        known().class_address
    }

    fn read(&mut self, source: Source) -> Option<Answer> {
        let token = safepoint::exclude();
        Some(match source.read(&token, |index| token.global(&self.objects[index as usize]))? {
            Content::Bits(bits) => Answer::Bits(bits),
            Content::Class(class) => Answer::Class(class),
            Content::Method(method) => Answer::Method(method),
            Content::Object(None) => Answer::Null,
            Content::Object(Some(object)) => {
                let index =
                    self.objects.iter().position(|known| token.global(known) == Some(object)).unwrap_or_else(|| {
                        self.objects.push(object.to_global());
                        self.objects.len() - 1
                    });
                Answer::Object(index as u32, object.class())
            }
        })
    }

    /// What lies at `source`, if the code may take it for fixed.
    fn answer(&mut self, source: Source, is_usable: impl FnOnce(Answer) -> bool) -> Option<Answer> {
        let answer = self.read(source).filter(|&answer| is_usable(answer))?;
        if let Some(learned) = self.learned.get_mut() {
            learned.readings.insert((source, answer));
        }
        Some(answer)
    }

    fn constant(&mut self, source: Source, may_be_default: bool) -> Option<Constant> {
        match self.answer(source, |answer| may_be_default || !matches!(answer, Answer::Null | Answer::Bits(0)))? {
            Answer::Bits(bits) => Some(Constant::Bits(bits)),
            Answer::Null => Some(Constant::Null),
            Answer::Object(index, class) => {
                Some(Constant::Object(Object { index, class, slot: Slot(self.objects[index as usize].address()) }))
            }
            Answer::Class(_) | Answer::Method(_) => None,
        }
    }

    /// The value of a linked `Constant` instruction, or the appendix of a linked call.
    pub fn linked_constant(&mut self, body: &Body, pc: Pc) -> Option<Constant> {
        self.link(body, pc)?;
        self.constant(Source::Linked(body.method, pc), true)
    }

    pub fn mirror(&mut self, class: ClassRef) -> Constant {
        self.constant(Source::Mirror(class), true).expect("each class has a slot for its mirror")
    }

    /// Whether an instance field keeps what its constructor gave it. Code that depends on that says so by
    /// `rely_on_fixed`. Programs often set their own final fields by reflection, and seldom the class library's.
    pub fn is_fixed_by_constructor(&self, field: FieldRef) -> bool {
        is_always_fixed(field) || (field.access.is_final() && field.holder.is_boot() && !field.is_exposed.load(SeqCst))
    }

    /// An assumption, unless nothing can change the field.
    pub fn rely_on_fixed(&mut self, field: FieldRef) {
        if !is_always_fixed(field) {
            self.assume(Assumption::Unexposed(field));
        }
    }

    /// The value of a static field, or of a field of `object`, if it will not change. That may be an assumption.
    pub fn constant_field(&mut self, object: Option<Object>, field: FieldRef) -> Option<Constant> {
        // As on HotSpot, a constant string is never read again.
        let (holder, is_of_string) = (field.holder, field.holder == known().string && field.access.is_final());
        let (source, is_fixed) = match object {
            None => (Source::Static(field), field.access.is_final() && holder != known().system),
            Some(object) => (Source::Field(object.index, field), is_of_string || self.is_fixed_by_constructor(field)),
        };
        if !(is_fixed || field.is_stable) || (object.is_none() && !self.is_initialized(holder)) {
            return None;
        }
        // A default value may be one that a constructor has yet to replace, and in a stable field it means "not set".
        let value = match (self.constant(source, is_fixed && (object.is_none() || is_of_string)), object) {
            (None, Some(object)) if is_fixed && !field.is_stable && self.is_built(object, holder) => {
                self.constant(source, true)?
            }
            (value, _) => value?,
        };
        if object.is_some() && !is_of_string && !field.is_stable {
            self.rely_on_fixed(field);
        }
        if let (true, Some(site), Constant::Object(target)) = (field == known().call_site_target, object, value) {
            self.assume(Assumption::CallSiteTarget { site: site.slot, target: target.slot });
        }
        Some(value)
    }

    /// The same, if that needs no assumption.
    pub fn lasting_field(&mut self, object: Option<Object>, field: FieldRef) -> Option<Constant> {
        let is_lasting = object.is_none() || field.is_stable || is_always_fixed(field);
        (is_lasting && field != known().call_site_target).then(|| self.constant_field(object, field))?
    }

    /// Whether the constructor of `class` has ended on an object that can be reached. It has if none lets `this` escape.
    fn is_built(&self, object: Object, class: ClassRef) -> bool {
        // Only the library can extend these classes, and it hands out no handle early.
        let is_handle = class.is_subtype_of(known().method_handle)
            || class.ancestry().any(|it| it.is_boot() && it.name() == "java/lang/invoke/VarHandle");
        // One that has never run has not made this object, but it may have in a run that loads the saved code.
        let may_have_run = |method: &MethodRef| method.body().is_some() || has_jit_cache();
        let mut constructors = class.declared_methods().filter(|it| it.is_constructor()).filter(may_have_run);
        // A constructor that has been replaced may have made it.
        let keeps_it =
            |it: MethodRef| !it.is_replaced() && self.fate_of_argument(object.class, it, &[true]) != Fate::Escapes;
        is_handle || constructors.all(keeps_it)
    }

    pub fn array_length(&mut self, array: Object) -> Option<i32> {
        match self.constant(Source::Length(array.index), true)? {
            Constant::Bits(length) => Some(length as i32),
            _ => None,
        }
    }

    /// An element of an array that came from a stable field, unless it is still 0.
    pub fn stable_element(&mut self, array: Object, index: i32) -> Option<Constant> {
        self.constant(Source::Element(array.index, index.try_into().ok()?), false)
    }

    /// The bits of an element of an array that nothing writes, such as the lanes of a vector.
    pub fn fixed_element(&mut self, array: Object, index: u32) -> Option<u64> {
        if let Constant::Bits(bits) = self.constant(Source::Element(array.index, index), true)? {
            Some(bits)
        } else {
            None
        }
    }

    /// Follows fields from the object of this index to one that names metadata.
    fn follow(&mut self, object: u32, path: &[FieldRef]) -> Option<Answer> {
        let (&field, rest) = path.split_first()?;
        match self.answer(Source::Field(object, field), |answer| answer != Answer::Null)? {
            Answer::Object(next, _) => self.follow(next, rest),
            last => Some(last),
        }
    }

    /// The class that a `java.lang.Class` stands for.
    pub fn mirrored_class(&mut self, mirror: Object) -> Option<ClassRef> {
        if let Answer::Class(class) = self.follow(mirror.index, &[known().class_address])? { Some(class) } else { None }
    }

    /// What a `Basic` call on a method handle runs, or what a member name names. A handle's form may be replaced,
    /// but only by one that does the same.
    pub fn handle_target(&mut self, handle_or_member: Object) -> Option<MethodRef> {
        let HandleOffsets { form, vmentry, method, target } = self.handle_offsets();
        let (start, path) = (handle_or_member.index, [form, vmentry, method, target]);
        let found = self.follow(start, &path).or_else(|| self.follow(start, &path[2..]))?;
        if let Answer::Method(method) = found { Some(method) } else { None }
    }

    /// What a `NativeEntryPoint` describes. Another run could not tell whether that is the same, so the code is not saved.
    pub fn downcall(&mut self, entry_point: Object) -> Option<Downcall> {
        let field = entry_point.class.declared_field(Downcall::FIELD).filter(|field| field.holder.is_boot())?;
        let Constant::Bits(address) = self.constant(Source::Field(entry_point.index, field), false)? else {
            return None;
        };
        self.learned.take();
        Downcall::at(address as usize)
    }

    /// The method's code at `level` consults the policy when `count & mask` is 0.
    pub fn notification_mask(&self, body: &Body, level: Level, trigger: Trigger) -> u32 {
        broker().policy.notification_mask(level, trigger, methods::record_of(body).history.traits)
    }
}
