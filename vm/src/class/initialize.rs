//! Linking and initialization of a class (JVMS 5.4 and 5.5).

use std::sync::atomic::Ordering::{Acquire, Release};

use once_cell::sync::OnceCell;
use parking_lot::{Condvar, Mutex};

use super::{Class, State, constraints, resolve_constant, verify};
use crate::events::{self, Event};
use crate::heap::{self, Global, Local};
use crate::java::exceptions::{self, Exception};
use crate::java::known::known;
use crate::jit::assumptions;
use crate::thread::Thread;
use crate::{Result, Thrown, args};

#[derive(Default)]
pub struct Initialization {
    /// The address of the thread that is running the initializer.
    owner: Mutex<Option<usize>>,
    finished: Condvar,
    /// An `ExceptionInInitializerError` that tells later users of the class why it failed.
    failure: OnceCell<Global>,
}

impl Class {
    fn has_state(&self, state: State) -> bool {
        self.state.load(Acquire) == state as u32
    }

    pub(crate) fn is_linked(&self) -> bool {
        !self.has_state(State::Loaded)
    }

    pub(crate) fn link(&self, thread: &Thread) -> Result<()> {
        if self.is_linked() {
            return Ok(());
        }
        thread.check_stack()?;
        self.superclass.iter().chain(&self.interfaces).try_for_each(|parent| parent.link(thread))?;
        if !self.is_boot() && !self.is_reflection_accessor() {
            verify::verify(thread, self.this())?;
            constraints::check_overrides(thread, self.this())?;
        }
        _ = self.state.compare_exchange(State::Loaded as u32, State::Linked as u32, Release, Acquire);
        Ok(())
    }

    /// Returns when the class is initialized, or at once if this thread is initializing it.
    #[inline]
    pub(crate) fn initialize(&self, thread: &Thread) -> Result<()> {
        if self.is_initialized() { Ok(()) } else { self.initialize_slowly(thread) }
    }

    fn initialize_slowly(&self, thread: &Thread) -> Result<()> {
        self.link(thread)?;
        let (me, Initialization { owner, finished, failure }) =
            (std::ptr::from_ref(thread) as usize, &self.initialization);
        loop {
            let mut current = owner.lock();
            match *current {
                Some(other) if other == me => return Ok(()),
                Some(_) => drop(current),
                None if self.is_initialized() => return Ok(()),
                None if self.has_state(State::Failed) => {
                    drop(current);
                    let (message, cause) = (format!("Could not initialize class {self}"), failure.get());
                    return Err(thread.throw_with_cause(
                        Exception::NoClassDefFound,
                        &message,
                        cause.and_then(Global::get),
                    ));
                }
                None => {
                    *current = Some(me);
                    self.state.store(State::Initializing as u32, Release);
                    break;
                }
            }
            thread.awaited_class.set(Some(self.this()));
            thread.blocking(|| finished.wait_while(&mut owner.lock(), |owner| owner.is_some()));
            thread.awaited_class.set(None);
        }
        let outcome = self.run_initializers(thread).map_err(|thrown| self.record_failure(thread, thread.catch(thrown)));
        let mut current = owner.lock();
        self.state.store(if outcome.is_ok() { State::Initialized } else { State::Failed } as u32, Release);
        *current = None;
        finished.notify_all();
        drop(current);
        outcome.inspect(|()| assumptions::class_initialized(thread, self.this()))
    }

    /// Throws the exception again, or an error that wraps it.
    fn record_failure(&self, thread: &Thread, exception: Local) -> Thrown {
        match summarize_failure(thread, &exception) {
            Ok(summary) => _ = self.initialization.failure.set(Global::for_arena(self.this().arena(), Some(&summary))),
            // There is no stack or memory for it.
            Err(thrown) => drop(thread.catch(thrown)),
        }
        if exception.is_a(known().error) {
            return thread.throw_object(&exception);
        }
        let wrapper = thread.boot_class(Exception::InInitializer.class_name());
        thread
            .throw_made(wrapper.and_then(|class| thread.construct(class, "(Ljava/lang/Throwable;)V", args![exception])))
    }

    fn run_initializers(&self, thread: &Thread) -> Result<()> {
        for field in self.fields.iter().filter(|field| field.access.is_static()) {
            let Some(index @ 1..) = field.attributes.index(&self.file.pool, "ConstantValue") else { continue };
            let (ty, value) = resolve_constant(thread, self.this(), index)?;
            if ty.kind() != field.ty.kind() {
                return Err(
                    thread.throw(Exception::ClassFormat, format_args!("Inconsistent constant value type for {field}"))
                );
            }
            // SAFETY: that is the field's address, and the kinds agree.
            unsafe { heap::store(field.offset as usize, field.ty, value.bits()) };
        }
        if !self.is_interface() {
            self.superclass.map_or(Ok(()), |superclass| superclass.initialize(thread))?;
            self.initialize_interfaces_with_code(thread)?;
        }
        events::emit(Event::ClassInitializing { class: self.this() });
        let Some(initializer) = self.declared_method("<clinit>", "()V") else { return Ok(()) };
        thread.call(initializer, &[]).map(drop)
    }

    /// Those that declare an instance method with a body, each after its own superinterfaces.
    fn initialize_interfaces_with_code(&self, thread: &Thread) -> Result<()> {
        let interfaces = self.interfaces.iter().flat_map(|direct| direct.get().all_interfaces());
        interfaces.filter(|it| !it.is_initialized() && it.has_instance_code()).try_for_each(|it| it.initialize(thread))
    }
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
