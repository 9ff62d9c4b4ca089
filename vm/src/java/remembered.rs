//! A failed resolution fails alike on every later attempt (JVMS 5.4.3).
//!
//! Only classes and messages are kept. Each attempt gets a new error with its own stack trace, and the first one's
//! trace keeps no class loaded.

use super::known::known;
use crate::class::ClassRef;
use crate::heap::Local;
use crate::thread::Thread;
use crate::{Result, Thrown, args};

const FROM_MESSAGE: &str = "(Ljava/lang/String;)V";

pub struct RememberedError {
    error: Summary,
    cause: Option<Summary>,
}

struct Summary {
    /// The throwable's class, or else its nearest superclass that can be made from a message.
    class: ClassRef,
    message: Option<String>,
}

impl Summary {
    fn of(throwable: &Local, owner: ClassRef) -> Summary {
        let can_be_made =
            |class: &ClassRef| !class.access.is_abstract() && class.declared_method("<init>", FROM_MESSAGE).is_some();
        let class = throwable.class().ancestry().find(can_be_made).unwrap_or(known().throwable);
        owner.keep_loaded(class);
        Summary { class, message: throwable.get_ref(known().throwable_message).map(|message| message.text()) }
    }

    fn make(&self, thread: &Thread) -> Result<Local> {
        let message = self.message.as_deref().map(|message| thread.new_string(message)).transpose()?;
        thread.construct(self.class, FROM_MESSAGE, args![message])
    }
}

impl RememberedError {
    /// It is to be kept by `owner`. `None` for what is no `LinkageError`: after that, resolution is tried again.
    pub fn of(error: &Local, owner: ClassRef) -> Option<RememberedError> {
        error.is_a(known().linkage_error).then(|| {
            let cause = error.get_ref(known().throwable_cause).filter(|cause| cause != error);
            RememberedError { error: Summary::of(error, owner), cause: cause.map(|cause| Summary::of(&cause, owner)) }
        })
    }

    /// For an error that has no message of its own.
    pub fn or_message(mut self, message: Option<&str>) -> RememberedError {
        self.error.message = self.error.message.or(message.map(Into::into));
        self
    }

    pub fn without_cause(self) -> RememberedError {
        RememberedError { cause: None, ..self }
    }

    pub fn throw(&self, thread: &Thread) -> Thrown {
        let make = || {
            let error = self.error.make(thread)?;
            if let Some(cause) = &self.cause {
                error.set_ref(known().throwable_cause, &cause.make(thread)?);
            }
            Ok(error)
        };
        thread.throw_made(make())
    }
}
