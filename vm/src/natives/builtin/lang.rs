//! Built-in methods of `java.lang`.

use std::time::Duration;

use crate::base::{nano_time, wall_milliseconds};
use crate::model::{ClassRef, Exception, known};
use crate::natives::jvm::{arrays, classes, system};
use crate::object::Local;
use crate::runtime::{MakeStrings, Throw, backtrace, exceptions, nest_host, objects, protection_domain};
use crate::thread::monitor;

builtins! { object {
    fn getClass(_, this: Local) -> ClassRef {
        Ok(this.class())
    }

    fn hashCode(_, this: Local) -> i32 {
        Ok(this.identity_hash())
    }

    fn clone(thread, this: Local) -> Local {
        if !this.is_a(known().cloneable) || this.is_a(known().reference) {
            return Err(thread.throw(Exception::CloneNotSupported, this.class()));
        }
        objects::new_copy(thread, &this)
    }

    fn wait | wait0(thread, this: Local, milliseconds: i64) -> () {
        let timeout = u64::try_from(milliseconds).map_err(|_| thread.throw(Exception::IllegalArgument, "timeout value is negative"))?;
        monitor::wait(thread, &this, (timeout > 0).then(|| Duration::from_millis(timeout))).map_err(|fault| exceptions::monitor_fault(thread, fault))
    }

    fn notify(thread, this: Local) -> () {
        monitor::notify(thread, &this, 1).map_err(|fault| exceptions::monitor_fault(thread, fault))
    }

    fn notifyAll(thread, this: Local) -> () {
        monitor::notify(thread, &this, usize::MAX).map_err(|fault| exceptions::monitor_fault(thread, fault))
    }
}}

builtins! { class {
    fn isInstance(_, this: ClassRef, object: Option<Local>) -> bool {
        Ok(object.is_some_and(|object| object.is_a(this)))
    }

    fn isAssignableFrom(_, this: ClassRef, other: ClassRef) -> bool {
        Ok(other.is_subtype_of(this))
    }

    fn isArray(_, this: ClassRef) -> bool {
        Ok(this.is_array())
    }

    fn isInterface(_, this: ClassRef) -> bool {
        Ok(this.is_interface())
    }

    fn isPrimitive(_, this: ClassRef) -> bool {
        Ok(this.is_primitive())
    }

    fn isHidden(_, this: ClassRef) -> bool {
        Ok(this.is_hidden)
    }

    fn getModifiers(_, this: ClassRef) -> i32 {
        Ok(this.modifiers().into())
    }

    fn getSuperclass(_, this: ClassRef) -> Option<ClassRef> {
        Ok(this.reflected_superclass())
    }

    fn isRecord0(_, this: ClassRef) -> bool {
        Ok(classes::is_record(this))
    }

    fn getDeclaringClass0(thread, this: ClassRef) -> Option<ClassRef> {
        classes::declaring_class(thread, this)
    }

    fn getEnclosingMethod0(thread, this: ClassRef) -> Option<Local> {
        classes::enclosing_method(thread, this)
    }

    fn getNestHost0(thread, this: ClassRef) -> ClassRef {
        nest_host(thread, this)
    }

    fn getProtectionDomain0(thread, this: ClassRef) -> Option<Local> {
        Ok(protection_domain(thread, this).filter(|_| !this.is_array()))
    }
}}

builtins! { throwable {
    fn fillInStackTrace(thread, this: Local, _dummy: i32) -> Local {
        backtrace::fill_in(thread, &this).map(|()| this)
    }
}}

builtins! { reference {
    fn refersTo0(_, this: Local, object: Option<Local>) -> bool {
        Ok(this.get_ref(known().referent) == object)
    }

    fn clear0(_, this: Local) -> () {
        this.set_ref(known().referent, None);
        Ok(())
    }
}}

builtins! { others {
    fn identityHashCode(_, object: Option<Local>) -> i32 {
        Ok(object.map_or(0, |object| object.identity_hash()))
    }

    fn nanoTime(_) -> i64 {
        Ok(nano_time())
    }

    fn currentTimeMillis(_) -> i64 {
        Ok(wall_milliseconds())
    }

    fn getClassAccessFlags(_, class: ClassRef) -> i32 {
        Ok(class.access.0.into())
    }

    fn intern(thread, this: Local) -> Local {
        Ok(thread.intern(this))
    }

    fn sqrt(_, value: f64) -> f64 {
        Ok(value.sqrt())
    }

    fn getNanoTimeAdjustment(_, base: i64) -> i64 {
        Ok(system::nanoseconds_since(base))
    }
}}

builtins! { array {
    fn newArray(thread, component: ClassRef, length: i32) -> Local {
        match component.loaded_array_class() {
            Some(class) => objects::new_array(thread, class, length),
            None => arrays::new_array(thread, component, &[length]),
        }
    }

    fn getLength(thread, array: Local) -> i32 {
        arrays::length(thread, &array)
    }

    fn get(thread, array: Local, index: i32) -> Option<Local> {
        arrays::get(thread, &array, index)
    }

    fn set(thread, array: Local, index: i32, value: Option<Local>) -> () {
        arrays::set(thread, &array, index, value)
    }
}}
