//! Reflection on fields, methods, constructors and record components.

use lanner_classfile::{Member, Reader};

use super::constant_pool;
use crate::base::Meta;
use crate::model::{ClassRef, Method, Revision, known};
use crate::object::{Local, args};
use crate::runtime::{CallJava, Declaration, Initialize, MakeArrays, MakeStrings, Throw, load_type_for, reflection};
use crate::thread::{Result, Thread};

fn executables(
    thread: &Thread,
    class: ClassRef,
    element: ClassRef,
    is_wanted: impl Fn(&Method) -> bool,
) -> Result<Local> {
    class.link(thread)?;
    thread.new_array_of(element, class.present_methods().filter(|method| is_wanted(method)), |method| {
        reflection::new_executable(thread, method)
    })
}

fn record_component(thread: &Thread, revision: &Revision, component_class: ClassRef, member: &Member) -> Result<Local> {
    let (record, pool) = (revision.class, &revision.file().pool);
    let declaration = Declaration::new(revision, member.attributes);
    let (name, descriptor) =
        (thread.well_formed(pool.utf8(member.name))?, thread.well_formed(pool.utf8(member.descriptor))?);
    let accessor = record.declared_method(name, &format!("(){descriptor}"));
    let component = thread.allocate(component_class)?;
    for (field, value) in [
        ("clazz", Some(thread.mirror(record))),
        ("name", Some(thread.intern_text(name)?)),
        ("type", Some(thread.mirror(load_type_for(thread, record, descriptor)?))),
        ("accessor", accessor.map(|method| reflection::new_executable(thread, method)).transpose()?),
        ("signature", declaration.generic_signature(thread)?.map(|text| thread.intern(text))),
        ("annotations", declaration.annotations(thread, "RuntimeVisibleAnnotations")?),
        ("typeAnnotations", declaration.annotations(thread, "RuntimeVisibleTypeAnnotations")?),
    ] {
        component.set_ref(thread.non_null(component_class.declared_field(field))?, value.as_ref());
    }
    Ok(component)
}

jvm_functions! {
    fn JVM_GetClassDeclaredFields(thread, class: ClassRef, only_public: bool) -> Local {
        class.link(thread)?;
        let fields = class.fields().iter().filter(|field| !field.is_injected && (!only_public || field.access.is_public()));
        thread.new_array_of(known().reflect_field, fields, |field| reflection::new_field(thread, Meta::of(field)))
    }

    fn JVM_GetClassDeclaredMethods(thread, class: ClassRef, only_public: bool) -> Local {
        executables(thread, class, known().reflect_method, |method| !method.name().starts_with('<') && (!only_public || method.access.is_public()))
    }

    fn JVM_GetClassDeclaredConstructors(thread, class: ClassRef, only_public: bool) -> Local {
        executables(thread, class, known().reflect_constructor, |method| method.is_constructor() && (!only_public || method.access.is_public()))
    }

    fn JVM_GetRecordComponents(thread, class: ClassRef) -> Local {
        let component_class = thread.boot_class("java/lang/reflect/RecordComponent")?;
        let revision = class.revision.load();
        let _loaded = revision.arena().pin();
        let members = thread.well_formed(revision.file().record_components())?;
        thread.new_array_of(component_class, &members, |member| record_component(thread, &revision, component_class, member))
    }

    fn JVM_GetFieldTypeAnnotations(thread, field: Local) -> Option<Local> {
        let field = thread.non_null(reflection::field_of(&field))?;
        Declaration::of_field(&field.holder.revision.load(), &field).annotations(thread, "RuntimeVisibleTypeAnnotations")
    }

    fn JVM_GetMethodTypeAnnotations(thread, method: Local) -> Option<Local> {
        let method = thread.non_null(reflection::method_of(&method))?;
        Declaration::of_method(&method.current()).annotations(thread, "RuntimeVisibleTypeAnnotations")
    }

    fn JVM_GetMethodParameters(thread, executable: Local) -> Option<Local> {
        let method = thread.non_null(reflection::method_of(&executable))?.current();
        let (pool, _loaded) = (&method.revision.file().pool, method.arena().pin());
        let Some(mut input) = method.attributes().find(pool, "MethodParameters").map(Reader::new) else { return Ok(None) };
        let class = thread.boot_class("java/lang/reflect/Parameter")?;
        let parameters = thread.new_array_of(class, 0..thread.well_formed(input.u8())?, |index| {
            let name = match thread.well_formed(input.u16())? {
                0 => None,
                index => Some(thread.new_string(constant_pool::text_in(thread, &method.revision, index)?)?),
            };
            let arguments = args![name, i32::from(thread.well_formed(input.u16())?), &executable, i32::from(index)];
            thread.construct(class, "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V", arguments)
        });
        parameters.map(Some)
    }

    fn JVM_InvokeMethod(thread, method: Local, receiver: Option<Local>, arguments: Option<Local>) -> Option<Local> {
        reflection::invoke(thread, thread.non_null(reflection::method_of(&method))?, receiver, arguments)
    }

    fn JVM_NewInstanceFromConstructor(thread, constructor: Local, arguments: Option<Local>) -> Local {
        let constructor = thread.non_null(reflection::method_of(&constructor))?;
        let object = thread.allocate(constructor.holder)?;
        reflection::invoke(thread, constructor, Some(object.clone()), arguments).map(|_| object)
    }
}
