//! `jdk.internal.reflect.ConstantPool`, through which the class library reads annotations. It holds the class.

use lanner_classfile::{Constant, MemberRef, Type};

use crate::model::{Class, ClassRef, Exception, Revision, lookup_field};
use crate::object::{Local, Value};
use crate::runtime::{CallJava, MakeArrays, MakeStrings, Throw, reflection, resolve_class, resolve_constant};
use crate::thread::{Result, Thread, Thrown};

fn wrong_type(thread: &Thread) -> Thrown {
    thread.throw(Exception::IllegalArgument, "Wrong type at constant pool index")
}

fn out_of_bounds(thread: &Thread) -> Thrown {
    thread.throw(Exception::IllegalArgument, "Constant pool index out of bounds")
}

/// An index that this accepts fits 16 bits.
fn entry<'c>(thread: &Thread, class: &'c Class, index: i32) -> Result<Constant<'c>> {
    let pool = &class.file().pool;
    ((index as usize) < pool.entries().len()).then(|| pool.get(index as u16)).ok_or_else(|| out_of_bounds(thread))
}

/// For the kinds of entry that annotations name, which may be those of a later revision.
fn reflected<'c>(thread: &Thread, class: &'c Class, index: i32) -> Result<Constant<'c>> {
    index.try_into().ok().and_then(|index| class.reflected_constant(index)).ok_or_else(|| out_of_bounds(thread))
}

pub(super) fn text_in<'r>(thread: &Thread, revision: &'r Revision, index: u16) -> Result<&'r str> {
    let pool = &revision.file().pool;
    let is_in_bounds = usize::from(index) < pool.entries().len();
    pool.utf8(index).map_err(|_| if is_in_bounds { wrong_type(thread) } else { out_of_bounds(thread) })
}

fn constant(thread: &Thread, class: ClassRef, index: i32, wanted: Type) -> Result<Value> {
    match (reflected(thread, &class, index)?, wanted) {
        (Constant::Int(value), Type::Int) => Ok(value.into()),
        (Constant::Long(value), Type::Long) => Ok(value.into()),
        (Constant::Float(value), Type::Float) => Ok(value.into()),
        (Constant::Double(value), Type::Double) => Ok(value.into()),
        (Constant::String { .. }, Type::Ref) => Ok(resolve_constant(thread, class.definition, index as u16)?.1),
        _ => Err(wrong_type(thread)),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Loading {
    IfNeeded,
    Never,
}

fn class_at(thread: &Thread, class: ClassRef, index: i32, loading: Loading) -> Result<Option<ClassRef>> {
    entry(thread, &class, index)?;
    let name = class.file().pool.class_name(index as u16).map_err(|_| wrong_type(thread))?;
    if loading == Loading::Never
        && class.definition.resolved_class(index as u16).or_else(|| class.loader.find_loaded(name)).is_none()
    {
        return Ok(None);
    }
    resolve_class(thread, class.definition, index as u16).map(Some)
}

fn member_at<'c>(thread: &Thread, class: &'c Class, index: i32) -> Result<MemberRef<'c>> {
    entry(thread, class, index)?;
    let pool = &class.file().pool;
    pool.field(index as u16).or_else(|_| pool.method(index as u16)).map_err(|_| wrong_type(thread))
}

fn not_found(thread: &Thread, sort: &str) -> Thrown {
    thread.throw_named("java/lang/RuntimeException", Some(&format!("Unable to look up {sort} in target class")))
}

fn method_at(thread: &Thread, class: ClassRef, index: i32, loading: Loading) -> Result<Option<Local>> {
    let (Constant::Method { .. } | Constant::InterfaceMethod { .. }) = entry(thread, &class, index)? else {
        return Err(wrong_type(thread));
    };
    let member = member_at(thread, &class, index)?;
    let Some(named) = class_at(thread, class, member.class_index.into(), loading)? else { return Ok(None) };
    let method = named.declared_method(member.name, member.descriptor).ok_or_else(|| not_found(thread, "method"))?;
    reflection::new_executable(thread, method).map(Some)
}

fn field_at(thread: &Thread, class: ClassRef, index: i32, loading: Loading) -> Result<Option<Local>> {
    let Constant::Field { .. } = entry(thread, &class, index)? else { return Err(wrong_type(thread)) };
    let member = member_at(thread, &class, index)?;
    let Some(named) = class_at(thread, class, member.class_index.into(), loading)? else { return Ok(None) };
    let field = lookup_field(named, member.name, member.descriptor).ok_or_else(|| not_found(thread, "field"))?;
    reflection::new_field(thread, field).map(Some)
}

jvm_functions! {
    fn JVM_GetClassConstantPool(thread, class: Local) -> Local {
        let pool = thread.allocate(thread.boot_class("jdk/internal/reflect/ConstantPool")?)?;
        pool.set_ref(thread.non_null(pool.class().declared_field("constantPoolOop"))?, &class);
        Ok(pool)
    }

    fn JVM_ConstantPoolGetSize(_, _: usize, class: ClassRef) -> i32 {
        Ok(class.file().pool.entries().len() as i32)
    }

    fn JVM_ConstantPoolGetTagAt(thread, _: usize, class: ClassRef, index: i32) -> i32 {
        Ok(entry(thread, &class, index)?.tag().into())
    }

    fn JVM_ConstantPoolGetClassAt(thread, _: usize, class: ClassRef, index: i32) -> Option<ClassRef> {
        class_at(thread, class, index, Loading::IfNeeded)
    }

    fn JVM_ConstantPoolGetClassAtIfLoaded(thread, _: usize, class: ClassRef, index: i32) -> Option<ClassRef> {
        class_at(thread, class, index, Loading::Never)
    }

    fn JVM_ConstantPoolGetMethodAt(thread, _: usize, class: ClassRef, index: i32) -> Option<Local> {
        method_at(thread, class, index, Loading::IfNeeded)
    }

    fn JVM_ConstantPoolGetMethodAtIfLoaded(thread, _: usize, class: ClassRef, index: i32) -> Option<Local> {
        method_at(thread, class, index, Loading::Never)
    }

    fn JVM_ConstantPoolGetFieldAt(thread, _: usize, class: ClassRef, index: i32) -> Option<Local> {
        field_at(thread, class, index, Loading::IfNeeded)
    }

    fn JVM_ConstantPoolGetFieldAtIfLoaded(thread, _: usize, class: ClassRef, index: i32) -> Option<Local> {
        field_at(thread, class, index, Loading::Never)
    }

    fn JVM_ConstantPoolGetMemberRefInfoAt(thread, _: usize, class: ClassRef, index: i32) -> Local {
        let member = member_at(thread, &class, index)?;
        thread.new_string_array([member.class, member.name, member.descriptor])
    }

    fn JVM_ConstantPoolGetClassRefIndexAt(thread, _: usize, class: ClassRef, index: i32) -> i32 {
        Ok(member_at(thread, &class, index)?.class_index.into())
    }

    fn JVM_ConstantPoolGetNameAndTypeRefIndexAt(thread, _: usize, class: ClassRef, index: i32) -> i32 {
        match entry(thread, &class, index)? {
            Constant::Field { name_and_type, .. }
            | Constant::Method { name_and_type, .. }
            | Constant::InterfaceMethod { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => Ok(name_and_type.into()),
            _ => Err(wrong_type(thread)),
        }
    }

    fn JVM_ConstantPoolGetNameAndTypeRefInfoAt(thread, _: usize, class: ClassRef, index: i32) -> Local {
        let Constant::NameAndType { name, descriptor } = entry(thread, &class, index)? else { return Err(wrong_type(thread)) };
        thread.new_string_array([text_in(thread, &class.definition, name)?, text_in(thread, &class.definition, descriptor)?])
    }

    fn JVM_ConstantPoolGetUTF8At(thread, _: usize, class: ClassRef, index: i32) -> Local {
        let Constant::Utf8(text) = reflected(thread, &class, index)? else { return Err(wrong_type(thread)) };
        thread.new_string(text)
    }

    fn JVM_ConstantPoolGetIntAt(thread, _: usize, class: ClassRef, index: i32) -> Value {
        constant(thread, class, index, Type::Int)
    }

    fn JVM_ConstantPoolGetLongAt(thread, _: usize, class: ClassRef, index: i32) -> Value {
        constant(thread, class, index, Type::Long)
    }

    fn JVM_ConstantPoolGetFloatAt(thread, _: usize, class: ClassRef, index: i32) -> Value {
        constant(thread, class, index, Type::Float)
    }

    fn JVM_ConstantPoolGetDoubleAt(thread, _: usize, class: ClassRef, index: i32) -> Value {
        constant(thread, class, index, Type::Double)
    }

    fn JVM_ConstantPoolGetStringAt(thread, _: usize, class: ClassRef, index: i32) -> Value {
        constant(thread, class, index, Type::Ref)
    }
}
