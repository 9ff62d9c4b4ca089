//! The exceptions that the VM throws, with HotSpot's messages.

use std::fmt::Display;

use lanner_classfile::FormatError;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::call::CallJava;
use super::strings::MakeStrings;
use super::{backtrace, objects};
use crate::base::{Global, fatal, lost_pages, stack_pointer};
use crate::model::{ClassRef, Exception, known};
use crate::object::{Local, args};
use crate::runtime::classes::initialize::Initialize;
use crate::runtime::classes::wording;
use crate::runtime::threads::scoped_values;
use crate::thread::{MonitorFault, Result, Thread, Thrown, upcalls};

pub const BY_ZERO: &str = "/ by zero";
pub const NOT_OWNER: &str = "current thread is not owner";

/// For when not even an error can be allocated. Each of these is thrown once, and has room for a short stack trace.
static SPARES_WITH_TRACE: Mutex<Vec<Global>> = Mutex::new(Vec::new());
const SPARE_COUNT: usize = 4;
/// For when those are gone too.
static SPARE_OUT_OF_MEMORY: OnceCell<Global> = OnceCell::new();

/// Throws and catches on a thread. Whatever gives a `Thrown` has left an exception pending.
pub trait Throw {
    /// If the exception cannot be made, what prevented that is thrown instead.
    fn throw(&self, exception: Exception, message: impl Display) -> Thrown;

    fn throw_named(&self, name: &str, message: Option<&str>) -> Thrown;

    fn throw_new(&self, class: ClassRef, message: Option<&str>) -> Thrown;

    fn throw_made(&self, exception: Result<Local>) -> Thrown;

    fn throw_with_cause(&self, exception: Exception, message: &str, cause: Option<Local>) -> Thrown;

    /// Drops the pending exception, if `outcome` has left one.
    fn ignore_exception<T>(&self, outcome: Result<T>);

    /// Drops the pending exception if it is a `LinkageError`.
    fn ignore_linkage_error(&self, thrown: Thrown) -> Result<()>;

    /// Takes the pending exception, unless it is a `VirtualMachineError`.
    fn catch_unless_fatal(&self, thrown: Thrown) -> Result<Local>;

    fn non_null<T>(&self, object: Option<T>) -> Result<T>;

    fn well_formed<T>(&self, outcome: std::result::Result<T, FormatError>) -> Result<T>;

    /// Throws `StackOverflowError` if the native stack is used up.
    fn check_stack(&self) -> Result<()>;

    /// Runs an access to native memory, and throws if it meets a lost page of a mapped file.
    fn access_mapping<T>(&self, access: impl FnOnce() -> T + Copy) -> Result<T>;

    /// Throws the error that compiled code has left, if there is one.
    fn check_lost_page(&self) -> Result<()>;
}

impl Throw for Thread {
    #[cold]
    fn throw(&self, exception: Exception, message: impl Display) -> Thrown {
        self.throw_named(exception.class_name(), Some(&message.to_string()))
    }

    #[cold]
    fn throw_named(&self, name: &str, message: Option<&str>) -> Thrown {
        if SPARE_OUT_OF_MEMORY.get().is_none() {
            fatal(format!("{name} before the class library was ready: {}", message.unwrap_or_default()));
        }
        self.boot_class(name).map_or_else(|thrown| thrown, |class| self.throw_new(class, message))
    }

    fn throw_new(&self, class: ClassRef, message: Option<&str>) -> Thrown {
        self.throw_made(match message {
            Some(message) => self
                .new_string(message)
                .and_then(|message| self.construct(class, "(Ljava/lang/String;)V", args![message])),
            None => self.construct(class, "()V", &[]),
        })
    }

    fn throw_made(&self, exception: Result<Local>) -> Thrown {
        exception.map_or_else(|thrown| thrown, |exception| self.throw_object(&exception))
    }

    fn throw_with_cause(&self, exception: Exception, message: &str, cause: Option<Local>) -> Thrown {
        let made = self.catch(self.throw(exception, message));
        if cause.is_some() && made.class().name() == exception.class_name() {
            made.set_ref(known().throwable_cause, cause.as_ref());
        }
        self.throw_object(&made)
    }

    fn ignore_exception<T>(&self, outcome: Result<T>) {
        if let Err(thrown) = outcome {
            self.catch(thrown);
        }
    }

    fn ignore_linkage_error(&self, thrown: Thrown) -> Result<()> {
        let exception = self.catch(thrown);
        if exception.is_a(known().linkage_error) { Ok(()) } else { Err(self.throw_object(&exception)) }
    }

    fn catch_unless_fatal(&self, thrown: Thrown) -> Result<Local> {
        let exception = self.catch(thrown);
        if exception.is_a(known().virtual_machine_error) { Err(self.throw_object(&exception)) } else { Ok(exception) }
    }

    fn non_null<T>(&self, object: Option<T>) -> Result<T> {
        object.ok_or_else(|| null_pointer(self))
    }

    fn well_formed<T>(&self, outcome: std::result::Result<T, FormatError>) -> Result<T> {
        outcome.map_err(|fault| self.throw(Exception::ClassFormat, fault))
    }

    fn check_stack(&self) -> Result<()> {
        if self.has_stack_at(stack_pointer()) { Ok(()) } else { Err(stack_overflow(self)) }
    }

    #[inline]
    fn access_mapping<T>(&self, access: impl FnOnce() -> T + Copy) -> Result<T> {
        lost_pages::attempt(access)
            .ok_or_else(|| throw_lost_page(self, "a fault occurred in an unsafe memory access operation"))
    }

    #[inline(always)]
    fn check_lost_page(&self) -> Result<()> {
        let message = "a fault occurred in a recent unsafe memory access operation in compiled Java code";
        if self.has_lost_page.get() { Err(throw_lost_page(self, message)) } else { Ok(()) }
    }
}

#[cold]
fn throw_lost_page(thread: &Thread, message: &str) -> Thrown {
    thread.has_lost_page.set(false);
    thread.throw(Exception::Internal, message)
}

/// As `Throwable.toString` spells it, without running Java code.
pub fn describe(throwable: &Local) -> String {
    match throwable.get_ref(known().throwable_message) {
        Some(message) => format!("{}: {}", throwable.class(), message.text()),
        None => throwable.class().to_string(),
    }
}

/// Early in the boot.
pub fn prepare(thread: &Thread) -> Result<()> {
    let message = thread.new_string("Java heap space")?;
    let new_spare = || {
        let spare = objects::new_object(thread, known().out_of_memory)?;
        spare.set_ref(known().throwable_message, &message);
        Ok(spare)
    };
    for _ in 0..SPARE_COUNT {
        let spare = new_spare()?;
        backtrace::reserve(thread, &spare)?;
        SPARES_WITH_TRACE.lock().push(spare.to_global());
    }
    let last = new_spare()?;
    SPARE_OUT_OF_MEMORY.get_or_init(|| last.to_global());
    [known().out_of_memory, known().stack_overflow].iter().try_for_each(|class| class.initialize(thread))
}

/// An error made without running Java code, for which there may be no stack or memory.
fn unconstructed(thread: &Thread, class: ClassRef, message: Option<&str>) -> Result<Local> {
    let error = objects::new_object(thread, class)?;
    error.set_ref(known().throwable_message, message.map(|message| thread.new_string(message)).transpose()?.as_ref());
    backtrace::fill_in(thread, &error).map(|()| error)
}

/// Unlike HotSpot's, it is a new object and keeps its message.
pub fn throw_without_trace(thread: &Thread, exception: Exception, message: Option<&str>) -> Thrown {
    let made = || {
        let made = thread.allocate(thread.boot_class(exception.class_name())?)?;
        made.set_ref(known().throwable_cause, &made);
        match message {
            Some(message) => made.set_ref(known().throwable_message, &thread.new_string(message)?),
            None => backtrace::fill_in_origin(thread, &made)?,
        }
        Ok(made)
    };
    thread.throw_made(made())
}

#[cold]
pub fn stack_overflow(thread: &Thread) -> Thrown {
    scoped_values::forget(thread);
    thread.throw_made(unconstructed(thread, known().stack_overflow, None))
}

#[cold]
pub fn out_of_memory(thread: &Thread, message: &str) -> Thrown {
    (upcalls().out_of_memory)(thread, message);
    scoped_values::forget(thread);
    if thread.is_out_of_memory.replace(true) {
        let spare = SPARE_OUT_OF_MEMORY.get().and_then(|root| thread.global(root));
        return thread.throw_object(&spare.unwrap_or_else(|| fatal("the heap is too small to start")));
    }
    let error = unconstructed(thread, known().out_of_memory, Some(message));
    thread.is_out_of_memory.set(false);
    if error.is_err()
        && let Some(spare) = SPARES_WITH_TRACE.lock().pop().and_then(|root| thread.global(&root))
    {
        backtrace::fill_in_reserved(thread, &spare);
        return thread.throw_object(&spare);
    }
    thread.throw_made(error)
}

#[cold]
pub fn null_pointer(thread: &Thread) -> Thrown {
    thread.throw_named(Exception::NullPointer.class_name(), None)
}

#[cold]
pub fn division_by_zero(thread: &Thread) -> Thrown {
    thread.throw(Exception::Arithmetic, BY_ZERO)
}

#[cold]
pub fn index_out_of_bounds(thread: &Thread, index: i32, length: i32) -> Thrown {
    thread.throw(Exception::ArrayIndexOutOfBounds, index_message(index, length))
}

pub fn index_message(index: i32, length: i32) -> String {
    format!("Index {index} out of bounds for length {length}")
}

#[cold]
pub fn class_cast(thread: &Thread, actual: ClassRef, wanted: ClassRef) -> Thrown {
    thread.throw(Exception::ClassCast, cast_message(thread, actual, wanted))
}

pub fn cast_message(thread: &Thread, actual: ClassRef, wanted: ClassRef) -> String {
    format!("class {actual} cannot be cast to class {wanted} {}", wording::origins(thread, &actual, &wanted))
}

#[cold]
pub fn not_implemented(thread: &Thread, class: ClassRef, interface: ClassRef) -> Thrown {
    thread.throw(Exception::IncompatibleClassChange, interface_message(class, interface))
}

pub fn interface_message(class: ClassRef, interface: ClassRef) -> String {
    format!("Class {class} does not implement the requested interface {interface}")
}

/// For an `invokespecial` in `interface`.
#[cold]
pub fn foreign_receiver(thread: &Thread, class: ClassRef, interface: ClassRef) -> Thrown {
    thread.throw(Exception::IllegalAccess, foreign_receiver_message(class, interface))
}

pub fn foreign_receiver_message(class: ClassRef, interface: ClassRef) -> String {
    format!("Receiver class {class} must be the current class or a subtype of interface {interface}")
}

#[cold]
pub fn unbalanced_monitors(thread: &Thread) -> Thrown {
    thread.throw_named(Exception::IllegalMonitorState.class_name(), None)
}

#[cold]
pub fn monitor_fault(thread: &Thread, fault: MonitorFault) -> Thrown {
    match fault {
        MonitorFault::NotOwner => thread.throw(Exception::IllegalMonitorState, NOT_OWNER),
        MonitorFault::Interrupted => thread.throw_named(Exception::Interrupted.class_name(), None),
    }
}
