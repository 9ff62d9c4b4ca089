//! Calling Java from Rust, in whichever tier the method is.

use super::exceptions::Throw;
use super::{exceptions, objects};
use crate::model::{ClassRef, Exception, Loader, MethodRef, known};
use crate::object::{Local, Value, args};
use crate::runtime::classes::initialize::Initialize;
use crate::runtime::classes::loader::Load;
use crate::thread::{Result, Thread, upcalls};

/// Calls Java methods and constructors.
pub trait CallJava {
    /// A class of the class library, by its name in internal form.
    fn boot_class(&self, name: &str) -> Result<ClassRef>;

    /// Runs exactly `method`. The caller answers for the classes of the arguments.
    fn call(&self, method: MethodRef, arguments: &[Value]) -> Result<Value>;

    fn call_exact(&self, class: ClassRef, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value>;

    fn call_static(&self, class: ClassRef, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value>;

    /// Dispatches `resolved` on the first argument.
    fn call_selected(&self, resolved: MethodRef, arguments: &[Value]) -> Result<Value>;

    fn call_virtual(&self, class: ClassRef, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value>;

    /// An instance with no constructor run.
    fn allocate(&self, class: ClassRef) -> Result<Local>;

    fn construct(&self, class: ClassRef, descriptor: &str, arguments: &[Value]) -> Result<Local>;
}

impl CallJava for Thread {
    fn boot_class(&self, name: &str) -> Result<ClassRef> {
        Loader::boot().load(self, name)
    }

    fn call(&self, method: MethodRef, arguments: &[Value]) -> Result<Value> {
        self.pinned(|| (upcalls().invoke)(self, method, arguments))
    }

    fn call_exact(&self, class: ClassRef, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value> {
        self.call(find(self, class, name, descriptor)?, arguments)
    }

    fn call_static(&self, class: ClassRef, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value> {
        class.initialize(self)?;
        self.call_exact(class, name, descriptor, arguments)
    }

    fn call_selected(&self, resolved: MethodRef, arguments: &[Value]) -> Result<Value> {
        let Some(Value::Ref(Some(receiver))) = arguments.first() else { return Err(exceptions::null_pointer(self)) };
        let method = receiver.class().select(resolved);
        self.call(
            method.ok_or_else(|| exceptions::not_implemented(self, receiver.class(), resolved.holder))?,
            arguments,
        )
    }

    fn call_virtual(&self, class: ClassRef, name: &str, descriptor: &str, arguments: &[Value]) -> Result<Value> {
        self.call_selected(find(self, class, name, descriptor)?, arguments)
    }

    fn allocate(&self, class: ClassRef) -> Result<Local> {
        if class.access.is_abstract() {
            return Err(self.throw(Exception::NotInstantiable, class));
        }
        if class == known().class {
            return Err(self.throw(Exception::NotAccessible, class));
        }
        class.initialize(self)?;
        objects::new_object(self, class)
    }

    fn construct(&self, class: ClassRef, descriptor: &str, arguments: &[Value]) -> Result<Local> {
        let object = self.allocate(class)?;
        self.call_exact(class, "<init>", descriptor, &[args![&object], arguments].concat())?;
        Ok(object)
    }
}

fn find(thread: &Thread, class: ClassRef, name: &str, descriptor: &str) -> Result<MethodRef> {
    class
        .find_method(name, descriptor)
        .ok_or_else(|| thread.throw(Exception::NoSuchMethod, format_args!("{class}.{name}{descriptor}")))
}
