//! Linking and initialization of a class (JVMS 5.4 and 5.5).

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::resolve::resolve_constant;
use super::{constraints, verify};
use crate::base::{Global, Meta};
use crate::event;
use crate::event::Event;
use crate::model::{Class, ClassRef, Exception, Initialization, State, known};
use crate::object::{Local, args};
use crate::runtime::java::call::CallJava;
use crate::runtime::java::exceptions;
use crate::runtime::java::exceptions::Throw;
use crate::runtime::java::strings::MakeStrings;
use crate::thread::{Result, Thread, Thrown, upcalls};

/// Takes a loaded class through its remaining states.
pub trait Initialize {
    fn link(&self, thread: &Thread) -> Result<()>;

    /// Returns when the class is initialized, or at once if this thread is initializing it.
    fn initialize(&self, thread: &Thread) -> Result<()>;
}

impl Initialize for Class {
    fn link(&self, thread: &Thread) -> Result<()> {
        if self.is_linked() {
            return Ok(());
        }
        thread.check_stack()?;
        self.superclass.iter().chain(self.interfaces.iter()).try_for_each(|parent| parent.link(thread))?;
        verify::verify(thread, self.definition)?;
        if !self.is_boot() && !self.is_reflection_accessor() {
            constraints::check_overrides(thread, self.this())?;
        }
        _ = self.state.compare_exchange(State::Loaded as u32, State::Linked as u32, Release, Acquire);
        Ok(())
    }

    #[inline]
    fn initialize(&self, thread: &Thread) -> Result<()> {
        let is_usable = self.is_initialized() || self.initialization.owner.load(Relaxed) == address_of(thread);
        if is_usable { Ok(()) } else { initialize_slowly(thread, self.this()) }
    }
}

fn address_of(thread: &Thread) -> usize {
    std::ptr::from_ref(thread) as usize
}

/// This thread is not running the initializer.
fn initialize_slowly(thread: &Thread, class: ClassRef) -> Result<()> {
    class.link(thread)?;
    let Initialization { owner, lock, finished, failure } = &class.initialization;
    loop {
        let held = lock.lock();
        match owner.load(Relaxed) {
            1.. => drop(held),
            0 if class.is_initialized() => return Ok(()),
            0 if class.has_state(State::Failed) => {
                drop(held);
                let (message, cause) = (format!("Could not initialize class {class}"), failure.get());
                return Err(thread.throw_with_cause(
                    Exception::NoClassDefFound,
                    &message,
                    cause.and_then(|root| thread.global(root)),
                ));
            }
            0 => {
                owner.store(address_of(thread), Relaxed);
                class.state.store(State::Initializing as u32, Release);
                break;
            }
        }
        thread.awaited_class.set(Some(class));
        let wait = || thread.blocking(|| finished.wait_while(&mut lock.lock(), |()| owner.load(Relaxed) != 0));
        thread.pinned(|| thread.reporting_pin("Class initialization", wait));
        thread.awaited_class.set(None);
    }
    let outcome = run_initializers(thread, class).map_err(|thrown| record_failure(thread, class, thread.catch(thrown)));
    let held = lock.lock();
    class.state.store(if outcome.is_ok() { State::Initialized } else { State::Failed } as u32, Release);
    owner.store(0, Relaxed);
    finished.notify_all();
    drop(held);
    outcome?;
    (upcalls().class_initialized)(thread, class);
    Ok(())
}

/// Throws the exception again, or an error that wraps it.
fn record_failure(thread: &Thread, class: ClassRef, exception: Local) -> Thrown {
    match summarize_failure(thread, &exception) {
        Ok(summary) => summary.store_in(class.initialization.failure.get_or_init(|| Global::for_arena(class.arena()))),
        // There is no stack or memory for it.
        Err(thrown) => drop(thread.catch(thrown)),
    }
    if exception.is_a(known().error) {
        return thread.throw_object(&exception);
    }
    let wrapper = thread.boot_class(Exception::InInitializer.class_name());
    thread.throw_made(wrapper.and_then(|class| thread.construct(class, "(Ljava/lang/Throwable;)V", args![exception])))
}

fn run_initializers(thread: &Thread, class: ClassRef) -> Result<()> {
    for field in class.fields().iter().filter(|field| field.access.is_static()) {
        let Some(index @ 1..) = field.attributes().index(&class.file().pool, "ConstantValue") else { continue };
        let (ty, value) = resolve_constant(thread, class.definition, index)?;
        if ty.kind() != field.ty.kind() {
            return Err(
                thread.throw(Exception::ClassFormat, format_args!("Inconsistent constant value type for {field}"))
            );
        }
        thread.set_static(Meta::of(field), &value);
    }
    if !class.is_interface() {
        class.superclass.map_or(Ok(()), |superclass| superclass.initialize(thread))?;
        initialize_interfaces_with_code(thread, class)?;
    }
    event::emit(Event::ClassInitializing { class });
    let Some(initializer) = class.declared_method("<clinit>", "()V") else { return Ok(()) };
    thread.call(initializer, &[]).map(drop)
}

/// Those that declare an instance method with a body, each after its own superinterfaces.
fn initialize_interfaces_with_code(thread: &Thread, class: ClassRef) -> Result<()> {
    let interfaces = class.interfaces.iter().flat_map(|direct| direct.all_interfaces());
    interfaces.filter(|it| !it.is_initialized() && it.has_instance_code()).try_for_each(|it| it.initialize(thread))
}

/// It has the exception's text and stack trace but not the exception, which might keep other classes loaded.
fn summarize_failure(thread: &Thread, exception: &Local) -> Result<Local> {
    let name = thread.object().and_then(|object| object.get_ref(known().thread_name)).map(|name| name.text());
    let message = format!("Exception {} [in thread \"{}\"]", exceptions::describe(exception), name.unwrap_or_default());
    let class = thread.boot_class(Exception::InInitializer.class_name())?;
    let summary = thread.construct(class, "(Ljava/lang/String;)V", args![thread.new_string(&message)?])?;
    let descriptor = "()[Ljava/lang/StackTraceElement;";
    let trace = thread.call_virtual(known().throwable, "getStackTrace", descriptor, args![exception])?;
    summary.set_ref(known().throwable_stack_trace, trace.object().as_ref());
    summary.set_ref(known().throwable_backtrace, None);
    Ok(summary)
}
