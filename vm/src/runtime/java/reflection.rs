//! `Field`, `Method` and `Constructor` objects, and calls through them. A member's *slot* is its place in its class.

use lanner_classfile::{Attributes, Reader, Type, renumber_annotations};

use super::arrays::MakeArrays;
use super::boxing;
use super::call::CallJava;
use super::exceptions::Throw;
use super::strings::MakeStrings;
use crate::base::{Meta, Pin};
use crate::model::{ClassRef, Exception, Field, FieldRef, Method, MethodRef, Revision, known};
use crate::object::{Local, Value, args};
use crate::runtime::classes::initialize::Initialize;
use crate::runtime::classes::package_access::load_type_for;
use crate::runtime::classes::resolve::resolve_class;
use crate::thread::{Result, Thread};

pub fn field_of(object: &Local) -> Option<FieldRef> {
    let class = object.get_ref(known().field_class)?.mirrored_class();
    class.fields().get(object.get::<i32>(known().field_slot) as usize).map(Meta::of)
}

/// For a `Method` or a `Constructor`.
pub fn method_of(object: &Local) -> Option<MethodRef> {
    let known = known();
    let (class, slot) = if object.is_a(known.reflect_method) {
        (known.method_class, known.method_slot)
    } else {
        (known.constructor_class, known.constructor_slot)
    };
    object.get_ref(class)?.mirrored_class().method_in_slot(object.get::<i32>(slot) as usize)
}

/// The attributes of a class, a member or a record component. It keeps their revision loaded.
pub struct Declaration<'a> {
    revision: &'a Revision,
    attributes: Attributes<'a>,
    _pin: Pin,
}

impl<'a> Declaration<'a> {
    pub fn new(revision: &'a Revision, attributes: Attributes<'a>) -> Self {
        Declaration { revision, attributes, _pin: Meta::of(revision).arena().pin() }
    }

    pub fn of_class(revision: &'a Revision) -> Self {
        Declaration::new(revision, revision.file().attributes)
    }

    pub fn of_method(method: &'a Method) -> Self {
        Declaration::new(&method.revision, method.attributes())
    }

    /// A field that the VM has added has none.
    pub fn of_field(revision: &'a Revision, field: &Field) -> Self {
        let member = field.holder.fields().element_offset(field).and_then(|slot| revision.file().fields.get(slot));
        Declaration::new(revision, member.map(|member| member.attributes).unwrap_or_default())
    }

    /// One that holds annotations, as a `byte[]`, or null.
    pub fn annotations(&self, thread: &Thread, name: &str) -> Result<Option<Local>> {
        let Some(content) = self.revision.file().attribute_in(self.attributes, name) else { return Ok(None) };
        if Meta::of(self.revision) == self.revision.class.definition {
            return thread.new_primitive_array(content).map(Some);
        }
        let overflow = || thread.throw(Exception::Internal, "the redefinitions of a class have too many constants");
        let (class, pool) = (self.revision.class, &self.revision.file().pool);
        let new_index = |index| class.reflected_index(pool.get(index), index).ok_or_else(overflow);
        thread.new_primitive_array(&renumber_annotations(name, content, new_index)?).map(Some)
    }

    pub fn generic_signature(&self, thread: &Thread) -> Result<Option<Local>> {
        let file = self.revision.file();
        let index = file.attribute_in(self.attributes, "Signature").and_then(|content| Reader::new(content).u16().ok());
        index.and_then(|index| file.pool.utf8(index).ok()).map(|text| thread.new_string(text)).transpose()
    }
}

pub fn new_field(thread: &Thread, field: FieldRef) -> Result<Local> {
    let (class, revision) = (field.holder, field.holder.revision.load());
    let declaration = Declaration::of_field(&revision, &field);
    let slot = class.fields().iter().position(|other| Meta::of(other) == field).unwrap_or_default();
    let arguments = args![
        thread.mirror(class),
        thread.intern_text(field.name())?,
        thread.mirror(load_type_for(thread, class, field.descriptor())?),
        i32::from(field.access.0),
        field.is_trusted_final(),
        slot as i32,
        declaration.generic_signature(thread)?,
        declaration.annotations(thread, "RuntimeVisibleAnnotations")?,
    ];
    thread.construct(
        known().reflect_field,
        "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/Class;IZILjava/lang/String;[B)V",
        arguments,
    )
}

fn parameter_classes(thread: &Thread, method: MethodRef) -> Result<Vec<ClassRef>> {
    method
        .signature()
        .parameter_descriptors()
        .map(|descriptor| load_type_for(thread, method.holder, descriptor))
        .collect()
}

/// A `Method` or a `Constructor`.
pub fn new_executable(thread: &Thread, method: MethodRef) -> Result<Local> {
    let (class, method) = (method.holder, method.current());
    let declaration = Declaration::of_method(&method);
    let bytes = |name| declaration.annotations(thread, name);
    let thrown = method
        .attributes()
        .find(&method.revision.file().pool, "Exceptions")
        .and_then(|list| Reader::new(list).list(Reader::u16).ok());
    let parameters = thread.new_class_array(parameter_classes(thread, method)?)?;
    let slot = class.slot_of(method).unwrap_or_default();
    let common =
        args![
            thread.new_array_of(known().class, thrown.unwrap_or_default(), |index| Ok(
                thread.mirror(resolve_class(thread, method.revision, index)?)
            ))?,
            i32::from(method.access.0),
            slot as i32,
            declaration.generic_signature(thread)?,
            bytes("RuntimeVisibleAnnotations")?,
            bytes("RuntimeVisibleParameterAnnotations")?,
        ];
    if method.is_constructor() {
        let descriptor = "(Ljava/lang/Class;[Ljava/lang/Class;[Ljava/lang/Class;IILjava/lang/String;[B[B)V";
        return thread.construct(
            known().reflect_constructor,
            descriptor,
            &[&args![thread.mirror(class), parameters][..], common].concat(),
        );
    }
    let result = load_type_for(thread, class, method.signature().result_descriptor())?;
    let arguments = [
        &args![thread.mirror(class), thread.intern_text(method.name())?, parameters, thread.mirror(result)][..],
        common,
        args![bytes("AnnotationDefault")?],
    ]
    .concat();
    let descriptor = "(Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/Class;Ljava/lang/Class;[Ljava/lang/Class;IILjava/lang/String;[B[B[B)V";
    thread.construct(known().reflect_method, descriptor, &arguments)
}

/// `Method.invoke` and the constructor's part of `newInstance`, without their access checks.
pub fn invoke(
    thread: &Thread,
    method: MethodRef,
    receiver: Option<Local>,
    given: Option<Local>,
) -> Result<Option<Local>> {
    let illegal = |message| thread.throw(Exception::IllegalArgument, message);
    method.holder.initialize(thread)?;
    let mut arguments = Vec::new();
    if !method.access.is_static() {
        let receiver = Some(thread.non_null(receiver)?).filter(|receiver| receiver.is_a(method.holder));
        arguments.push(receiver.ok_or_else(|| illegal("object is not an instance of declaring class"))?.into());
    }
    let classes = parameter_classes(thread, method)?;
    if classes.len() != given.as_ref().map_or(0, Local::len) {
        return Err(illegal("wrong number of arguments"));
    }
    for (class, argument) in classes.into_iter().zip(given.iter().flat_map(Local::elements)) {
        let converted = match (class.value_type().filter(|&ty| ty != Type::Ref), argument) {
            (Some(_), None) => return Err(thread.throw_named(Exception::IllegalArgument.class_name(), None)),
            (Some(primitive), Some(boxed)) => boxing::unbox(&boxed, primitive).map(Value::Bits),
            (None, object) => object.as_ref().is_none_or(|object| object.is_a(class)).then_some(Value::Ref(object)),
        };
        arguments.push(converted.ok_or_else(|| illegal("argument type mismatch"))?);
    }
    let outcome = if method.access.is_static() {
        thread.call(method, &arguments)
    } else {
        thread.call_selected(method, &arguments)
    };
    let result = outcome.or_else(|thrown| {
        let cause = thread.catch(thrown);
        let wrapper = thread.boot_class("java/lang/reflect/InvocationTargetException")?;
        Err(thread.throw_made(thread.construct(wrapper, "(Ljava/lang/Throwable;)V", args![cause])))
    })?;
    boxing::to_object(thread, method.result, result)
}
