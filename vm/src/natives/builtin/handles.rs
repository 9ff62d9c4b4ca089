//! `MethodHandleNatives`: resolves a `MemberName` to a method or a field.

use lanner_bytecode::{InvokeKind, Type};

use super::memory;
use crate::model::{ClassRef, Dispatch, Exception, FieldRef, MethodRef, known, lookup_field};
use crate::object::{Local, Value};
use crate::runtime::{
    Call, CallJava, INVOKE_INTERFACE, INVOKE_SPECIAL, INVOKE_STATIC, INVOKE_VIRTUAL, Initialize, MakeArrays,
    MakeStrings, Throw, boxing, constraints, handles, objects, reflection,
};
use crate::thread::{Result, Thread};
use crate::tiering::assumptions;

const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const IS_FIELD: i32 = 0x4_0000;
const CALLER_SENSITIVE: i32 = 0x10_0000;
const TRUSTED_FINAL: i32 = 0x20_0000;
const HIDDEN: i32 = 0x40_0000;
const KIND_SHIFT: i32 = 24;

/// Among the modes of a `Lookup`: it reaches only what is public.
const UNCONDITIONAL_LOOKUP: i32 = 0x20;

/// The reference kinds of fields. A static field's is one more than an instance field's.
const GET_FIELD: i32 = 1;
const PUT_FIELD: i32 = 3;

/// Its modifiers, and what its annotations say.
pub(super) fn flags_of(method: MethodRef) -> i32 {
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    let sensitivity = if method.hints.caller_sensitive { CALLER_SENSITIVE } else { 0 };
    i32::from(method.access.0) | sort | sensitivity | if method.hints.hidden { HIDDEN } else { 0 }
}

/// A `ResolvedMethodName`.
pub(super) fn new_resolved_name(thread: &Thread, method: MethodRef) -> Result<Local> {
    let resolved = objects::new_object(thread, known().resolved_method_name)?;
    resolved.set(known().resolved_target, method.address() as i32);
    if let Some(holder) = known().resolved_holder {
        resolved.set_ref(holder, &thread.mirror(method.holder));
    }
    Ok(resolved)
}

/// With `dispatches`, a call selects by the receiver if anything can override the method.
pub fn set_method(thread: &Thread, member: &Local, method: MethodRef, dispatches: bool) -> Result<()> {
    let kind = match method.dispatch {
        _ if method.access.is_static() => INVOKE_STATIC,
        Dispatch::Vtable(_) if dispatches => INVOKE_VIRTUAL,
        Dispatch::Itable(_) if dispatches => INVOKE_INTERFACE,
        _ => INVOKE_SPECIAL,
    };
    member.set_ref(known().member_method, &new_resolved_name(thread, method)?);
    member.set_ref(known().member_class, &thread.mirror(method.holder));
    member.set(known().member_flags, flags_of(method) | kind << KIND_SHIFT);
    Ok(())
}

fn set_field(thread: &Thread, member: &Local, field: FieldRef, is_setter: bool) {
    let kind = if is_setter { PUT_FIELD } else { GET_FIELD } + i32::from(field.access.is_static());
    field.arena().reach();
    member.set(known().member_field, field.address() as i32);
    member.set_ref(known().member_class, &thread.mirror(field.holder));
    member.set(
        known().member_flags,
        i32::from(field.access.0)
            | IS_FIELD
            | kind << KIND_SHIFT
            | if field.is_trusted_final() { TRUSTED_FINAL } else { 0 },
    );
}

/// Negative if a call of the member selects nothing.
fn dispatch_index(member: &Local) -> i64 {
    let kind = member.get::<i32>(known().member_flags) >> KIND_SHIFT & 0xF;
    let dispatches = matches!(kind, INVOKE_VIRTUAL | INVOKE_INTERFACE);
    match member.resolved_method().map(|method| method.dispatch) {
        Some(Dispatch::Vtable(index) | Dispatch::Itable(index)) if dispatches => index.into(),
        _ => -1,
    }
}

/// Of a `Class`, a `MethodType`, or a string that already is one.
fn descriptor_of(ty: &Local) -> String {
    if ty.is_a(known().class) {
        return ty.mirrored_class().descriptor();
    }
    if !ty.is_a(known().method_type) {
        return ty.text();
    }
    let parameters: String = ty
        .get_ref(known().type_parameters)
        .iter()
        .flat_map(Local::elements)
        .flatten()
        .map(|class| descriptor_of(&class))
        .collect();
    format!("({parameters}){}", ty.get_ref(known().type_result).map(|class| descriptor_of(&class)).unwrap_or_default())
}

fn resolve_member(thread: &Thread, member: &Local, caller: Option<ClassRef>, modes: i32) -> Result<()> {
    if member.resolved_method().is_some() || member.resolved_field().is_some() {
        return Ok(());
    }
    let part =
        |field| member.get_ref(field).ok_or_else(|| thread.throw(Exception::IllegalArgument, "nothing to resolve"));
    let (class, name, descriptor) = (
        part(known().member_class)?.mirrored_class(),
        part(known().member_name_field)?.text(),
        descriptor_of(&part(known().member_type)?),
    );
    let flags: i32 = member.get(known().member_flags);
    let kind = flags >> KIND_SHIFT & 0xF;
    let is_public_lookup = modes & UNCONDITIONAL_LOOKUP != 0;
    class.link(thread)?;
    if flags & IS_FIELD != 0 {
        let field =
            lookup_field(class, &name, &descriptor).ok_or_else(|| thread.throw(Exception::NoSuchField, &name))?;
        if let Some(caller) = caller.filter(|_| !is_public_lookup) {
            constraints::check_field(thread, caller, field)?;
        }
        set_field(thread, member, field, kind >= PUT_FIELD);
        return Ok(());
    }
    // An array has the methods of `Object`, and the class library checks the use of those.
    let from = caller.filter(|_| !class.is_array());
    let call = Call {
        kind: handles::call_kind(kind),
        from,
        is_public_lookup,
        named: class,
        name: &name,
        descriptor: &descriptor,
    };
    let method = call.link(thread)?;
    set_method(thread, member, method, matches!(kind, INVOKE_VIRTUAL | INVOKE_INTERFACE))?;
    // A class may inherit a default method, and a reference through the class stays a virtual one.
    if kind == INVOKE_VIRTUAL && method.holder.is_interface() {
        let flags: i32 = member.get(known().member_flags);
        member.set(known().member_flags, flags & !(0xF << KIND_SHIFT) | INVOKE_VIRTUAL << KIND_SHIFT);
        member.set_ref(known().member_class, &thread.mirror(class));
    }
    Ok(())
}

builtins! { natives {
    /// There is nothing to register, and code holds a call site itself rather than its context.
    fn registerNatives | clearCallSiteContext(_) -> () {
        Ok(())
    }

    fn init(thread, member: Local, reflected: Local) -> () {
        if reflected.is_a(known().reflect_field) {
            let field = thread.non_null(reflection::field_of(&reflected))?;
            set_field(thread, &member, field, false);
            return Ok(());
        }
        match thread.non_null(reflection::method_of(&reflected))? {
            // The class library makes these up itself when it finds the member unresolved.
            method if InvokeKind::polymorphic(method.holder.name(), method.name()).is_some() => Ok(()),
            method => set_method(thread, &member, method, true),
        }
    }

    fn expand(thread, member: Local) -> () {
        let (method, field) = (member.resolved_method(), member.resolved_field());
        let (name, descriptor) = match (&method, &field) {
            (Some(method), _) => (method.name(), method.descriptor()),
            (None, Some(field)) => (field.name(), field.descriptor()),
            (None, None) => return Ok(()),
        };
        for (field, text) in [(known().member_name_field, name), (known().member_type, descriptor)] {
            if member.get_ref(field).is_none() {
                member.set_ref(field, &thread.intern_text(text)?);
            }
        }
        Ok(())
    }

    fn resolve(thread, member: Local, caller: Option<Local>, modes: i32, is_speculative: bool) -> Option<Local> {
        match resolve_member(thread, &member, caller.map(|caller| caller.mirrored_class()), modes) {
            Err(thrown) if is_speculative => thread.ignore_linkage_error(thrown).map(|()| None),
            outcome => outcome.map(|()| Some(member)),
        }
    }

    fn objectFieldOffset | staticFieldOffset(thread, member: Local) -> i64 {
        Ok(memory::reveal_offset(thread, thread.non_null(member.resolved_field())?))
    }

    fn staticFieldBase(thread, member: Local) -> ClassRef {
        Ok(thread.non_null(member.resolved_field())?.holder)
    }

    /// For an assertion that compares the VM's constants with the library's. An empty box ends the list at once.
    fn getNamedCon(_) -> i32 {
        Ok(0)
    }

    /// For assertions: a field's offset and class, or a method's place in its dispatch table and the member itself.
    fn getMemberVMInfo(thread, member: Local) -> Local {
        let (index, target) = match member.resolved_field() {
            Some(field) => (field.offset.into(), thread.mirror(field.holder)),
            None => (dispatch_index(&member), member),
        };
        let index = boxing::to_object(thread, Some(Type::Long), Value::from(index))?;
        thread.new_array_of(known().object, [index, Some(target)], Ok)
    }

    fn setCallSiteTargetNormal | setCallSiteTargetVolatile(thread, site: Local, target: Local) -> () {
        site.set_ref(known().call_site_target, &target);
        assumptions::call_site_changed(thread, &site);
        Ok(())
    }
}}

/// A signature-polymorphic method that is called through a `MemberName` rather than by an instruction.
/// Only the class library can name `invokeBasic` and `linkTo*`, and it passes what the target takes.
pub fn call_polymorphic(thread: &Thread, method: MethodRef, mut arguments: Vec<Value>) -> Result<Value> {
    match InvokeKind::polymorphic(method.holder.name(), method.name()).filter(|_| !method.access.is_varargs()) {
        Some(InvokeKind::Basic) => {
            let handle = thread.non_null(arguments[0].clone().object())?;
            let entry = handle.get_ref(known().handle_form).and_then(|form| form.get_ref(known().form_vmentry));
            thread.call(thread.non_null(entry.as_ref().and_then(Local::resolved_method))?, &arguments)
        }
        Some(InvokeKind::Handle) | None => {
            let what = match method.holder.name() {
                "java/lang/invoke/VarHandle" => "VarHandle access mode methods".to_owned(),
                _ => format!("MethodHandle.{}", method.name()),
            };
            Err(thread.throw(Exception::UnsupportedOperation, format!("{what} cannot be invoked reflectively")))
        }
        Some(kind) => {
            let target =
                thread.non_null(arguments.pop().and_then(Value::object).as_ref().and_then(Local::resolved_method))?;
            if kind == InvokeKind::LinkToVirtual {
                thread.call_selected(target, &arguments)
            } else {
                thread.call(target, &arguments)
            }
        }
    }
}
