//! A failed resolution fails alike on every later attempt (JVMS 5.4.3).
//!
//! Only classes and messages are kept. Each attempt gets a new error with its own stack trace, and the first one's
//! trace keeps no class loaded.

use super::call::CallJava;
use super::exceptions::Throw;
use super::strings::MakeStrings;
use crate::model::{ClassRef, RememberedError, Summary, known};
use crate::object::{Local, args};
use crate::runtime::classes::unload::keep_loaded;
use crate::thread::{Result, Thread, Thrown};

const FROM_MESSAGE: &str = "(Ljava/lang/String;)V";

fn summarize(thread: &Thread, throwable: &Local, owner: ClassRef) -> Summary {
    let can_be_made =
        |class: &ClassRef| !class.access.is_abstract() && class.declared_method("<init>", FROM_MESSAGE).is_some();
    let class = throwable.class().ancestry().find(can_be_made).unwrap_or(known().throwable);
    keep_loaded(thread, class, owner.arena());
    Summary { class, message: throwable.get_ref(known().throwable_message).map(|message| message.text()) }
}

fn make(thread: &Thread, summary: &Summary) -> Result<Local> {
    let message = summary.message.as_deref().map(|message| thread.new_string(message)).transpose()?;
    thread.construct(summary.class, FROM_MESSAGE, args![message])
}

/// It is to be kept by `owner`. `None` for what is no `LinkageError`: after that, resolution is tried again.
pub fn remember(thread: &Thread, error: &Local, owner: ClassRef) -> Option<RememberedError> {
    if !error.is_a(known().linkage_error) {
        return None;
    }
    let cause = error.get_ref(known().throwable_cause).filter(|cause| cause != error);
    Some(RememberedError {
        error: summarize(thread, error, owner),
        cause: cause.map(|cause| summarize(thread, &cause, owner)),
    })
}

pub fn throw_again(thread: &Thread, remembered: &RememberedError) -> Thrown {
    let make_both = || {
        let error = make(thread, &remembered.error)?;
        if let Some(cause) = &remembered.cause {
            error.set_ref(known().throwable_cause, &make(thread, cause)?);
        }
        Ok(error)
    };
    thread.throw_made(make_both())
}
