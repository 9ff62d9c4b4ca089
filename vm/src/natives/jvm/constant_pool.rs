//! `jdk.internal.reflect.ConstantPool`, through which the class library reads annotations. It holds the class.

use lanner_classfile::{Constant, Type};

use crate::class::{ClassRef, resolve_class, resolve_constant};
use crate::heap::Local;
use crate::interpreter::Value;
use crate::java::exceptions::Exception;
use crate::thread::Thread;
use crate::{Result, Thrown};

fn wrong_type(thread: &Thread) -> Thrown {
    thread.throw(Exception::IllegalArgument, "Wrong type at constant pool index")
}

fn entry(class: ClassRef, index: i32) -> &'static Constant<'static> {
    class.file.pool.get(index.try_into().unwrap_or(0))
}

fn constant(thread: &Thread, class: ClassRef, index: i32, wanted: Type) -> Result<Value> {
    match (entry(class, index), wanted) {
        (Constant::Int(_), Type::Int)
        | (Constant::Long(_), Type::Long)
        | (Constant::Float(_), Type::Float)
        | (Constant::Double(_), Type::Double)
        | (Constant::String { .. }, Type::Ref) => Ok(resolve_constant(thread, class, index as u16)?.1),
        _ => Err(wrong_type(thread)),
    }
}

jvm_functions! {
    fn JVM_GetClassConstantPool(thread, class: Local) -> Local {
        let pool = thread.allocate(thread.boot_class("jdk/internal/reflect/ConstantPool")?)?;
        pool.set_ref(thread.non_null(pool.class().declared_field("constantPoolOop"))?, &class);
        Ok(pool)
    }

    fn JVM_ConstantPoolGetSize(_, _: usize, class: ClassRef) -> i32 {
        Ok(class.file.pool.entries().len() as i32)
    }

    fn JVM_ConstantPoolGetClassAt(thread, _: usize, class: ClassRef, index: i32) -> ClassRef {
        let Constant::Class { .. } = entry(class, index) else { return Err(wrong_type(thread)) };
        resolve_class(thread, class, index as u16)
    }

    fn JVM_ConstantPoolGetUTF8At(thread, _: usize, class: ClassRef, index: i32) -> Local {
        let Constant::Utf8(text) = entry(class, index) else { return Err(wrong_type(thread)) };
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
