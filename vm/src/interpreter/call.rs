//! Calling Java from Rust, in whichever tier the method is.

use lanner_classfile::{Kind, Type};

use crate::Result;
use crate::class::{ClassRef, MethodRef};
use crate::heap::{self, Local, Primitive};
use crate::java::exceptions::{self, Exception};
use crate::java::known::known;
use crate::thread::Thread;

/// An argument or a result that is safe to hold across a safepoint. A `void` result is `Bits(0)`.
#[derive(Clone)]
pub enum Value {
    Bits(u64),
    Ref(Option<Local>),
}

impl Value {
    /// # Safety
    /// If `ty` is `Ref`, `bits` is 0 or an object's address.
    pub unsafe fn from_slot(ty: Option<Type>, bits: u64) -> Value {
        // SAFETY: the caller's promise.
        if ty == Some(Type::Ref) { Value::Ref(unsafe { Local::from_bits(bits) }) } else { Value::Bits(bits) }
    }

    /// A reference's bits are good until the next safepoint.
    pub fn bits(&self) -> u64 {
        match self {
            Value::Bits(bits) => *bits,
            Value::Ref(object) => object.as_ref().map_or(0, Local::bits),
        }
    }

    pub fn object(self) -> Option<Local> {
        if let Value::Ref(object) = self { object } else { None }
    }
}

impl<T: Primitive> From<T> for Value {
    fn from(value: T) -> Self {
        Value::Bits(value.to_slot())
    }
}

macro_rules! value_from {
    ($($ty:ty => $convert:expr;)*) => {$(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Self {
                $convert(value)
            }
        }
    )*};
}

value_from! {
    () => |()| Value::Bits(0);
    Local => |object| Value::Ref(Some(object));
    &Local => |object: &Local| Value::Ref(Some(object.clone()));
    Option<Local> => Value::Ref;
    ClassRef => |class: ClassRef| Value::Ref(Some(class.mirror()));
}

#[macro_export]
#[doc(hidden)]
macro_rules! args {
    ($($value:expr),* $(,)?) => { &[$($crate::interpreter::Value::from($value)),*] };
}

impl Thread {
    /// Runs exactly `method`. The caller answers for the classes of the arguments.
    pub(crate) fn call(&self, method: MethodRef, arguments: &[Value]) -> Result<Value> {
        let are_references = arguments.iter().map(|argument| matches!(argument, Value::Ref(_)));
        assert!(
            are_references.eq(method.arguments.iter().map(|&kind| kind == Kind::Ref)),
            "wrong arguments for {method}"
        );
        let write = |slots: &mut [u64]| {
            method.argument_positions().zip(arguments).for_each(|((slot, _), argument)| slots[slot] = argument.bits())
        };
        // SAFETY: the kinds are checked, and the result is rooted at once.
        unsafe { Ok(Value::from_slot(method.result, super::invoke(self, method, write)?)) }
    }

    fn find(&self, class: ClassRef, name: &str, descriptor: &str) -> Result<MethodRef> {
        class
            .find_method(name, descriptor)
            .ok_or_else(|| self.throw(Exception::NoSuchMethod, format_args!("{class}.{name}{descriptor}")))
    }

    pub(crate) fn call_exact(
        &self,
        class: ClassRef,
        name: &str,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        self.call(self.find(class, name, descriptor)?, arguments)
    }

    pub(crate) fn call_static(
        &self,
        class: ClassRef,
        name: &str,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        class.initialize(self)?;
        self.call_exact(class, name, descriptor, arguments)
    }

    /// Dispatches `resolved` on the first argument.
    pub(crate) fn call_selected(&self, resolved: MethodRef, arguments: &[Value]) -> Result<Value> {
        let Some(Value::Ref(Some(receiver))) = arguments.first() else { return Err(exceptions::null_pointer(self)) };
        let method = receiver.class().select(resolved);
        self.call(
            method.ok_or_else(|| exceptions::not_implemented(self, receiver.class(), resolved.holder))?,
            arguments,
        )
    }

    pub(crate) fn call_virtual(
        &self,
        class: ClassRef,
        name: &str,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<Value> {
        self.call_selected(self.find(class, name, descriptor)?, arguments)
    }

    /// An instance with no constructor run.
    pub(crate) fn allocate(&self, class: ClassRef) -> Result<Local> {
        if class.access.is_abstract() {
            return Err(self.throw(Exception::NotInstantiable, class));
        }
        if class == known().class {
            return Err(self.throw(Exception::NotAccessible, class));
        }
        class.initialize(self)?;
        heap::new_object(self, class)
    }

    pub(crate) fn construct(&self, class: ClassRef, descriptor: &str, arguments: &[Value]) -> Result<Local> {
        let object = self.allocate(class)?;
        self.call_exact(class, "<init>", descriptor, &[args![&object], arguments].concat())?;
        Ok(object)
    }
}
