//! Linking and initialization of a class (JVMS 5.4 and 5.5).

use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::{Condvar, Mutex};

use super::{Class, ClassRef, State, constraints, resolve_constant, verify};
use crate::events::{self, Event};
use crate::heap;
use crate::java::exceptions::Exception;
use crate::java::known::known;
use crate::jit::assumptions;
use crate::thread::Thread;
use crate::{Result, args};

#[derive(Default)]
pub struct Initialization {
    /// The address of the thread that is running the initializer.
    owner: Mutex<Option<usize>>,
    finished: Condvar,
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
        let (me, Initialization { owner, finished }) = (std::ptr::from_ref(thread) as usize, &self.initialization);
        loop {
            let mut current = owner.lock();
            match *current {
                Some(other) if other == me => return Ok(()),
                Some(_) => drop(current),
                None if self.is_initialized() => return Ok(()),
                None if self.has_state(State::Failed) => {
                    drop(current);
                    return Err(
                        thread.throw(Exception::NoClassDefFound, format_args!("Could not initialize class {self}"))
                    );
                }
                None => {
                    *current = Some(me);
                    self.state.store(State::Initializing as u32, Release);
                    break;
                }
            }
            thread.blocking(|| finished.wait_while(&mut owner.lock(), |owner| owner.is_some()));
        }
        let outcome = self.run_initializers(thread);
        let mut current = owner.lock();
        self.state.store(if outcome.is_ok() { State::Initialized } else { State::Failed } as u32, Release);
        *current = None;
        finished.notify_all();
        drop(current);
        outcome.inspect(|()| assumptions::class_initialized(thread, self.this()))
    }

    fn run_initializers(&self, thread: &Thread) -> Result<()> {
        for field in self.fields.iter().filter(|field| field.access.is_static()) {
            let Some(index) = field.attributes.index(&self.file.pool, "ConstantValue") else { continue };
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
            initialize_interfaces_with_code(thread, &self.interfaces)?;
        }
        events::emit(Event::ClassInitializing { class: self.this() });
        let Some(initializer) = self.declared_method("<clinit>", "()V") else { return Ok(()) };
        thread.call(initializer, &[]).map(drop).or_else(|thrown| {
            let mut exception = thread.catch(thrown);
            if !exception.is_a(known().error) {
                let wrapper = thread.boot_class("java/lang/ExceptionInInitializerError")?;
                exception = thread.construct(wrapper, "(Ljava/lang/Throwable;)V", args![exception])?;
            }
            Err(thread.throw_object(&exception))
        })
    }
}

/// Those that declare an instance method with a body, each after its own superinterfaces.
fn initialize_interfaces_with_code(thread: &Thread, interfaces: &[ClassRef]) -> Result<()> {
    for interface in interfaces {
        initialize_interfaces_with_code(thread, &interface.interfaces)?;
        if interface.methods.iter().any(|method| !method.access.is_abstract() && !method.access.is_static()) {
            interface.initialize(thread)?;
        }
    }
    Ok(())
}
