//! Checks a class's code before any of it runs.

use super::{Body, ClassRef};
use crate::Result;
use crate::java::exceptions::Exception;
use crate::memory::Meta;
use crate::thread::Thread;

/// Decodes and analyzes each method. That checks its control flow, stack depths and the kinds of its locals.
pub fn verify(thread: &Thread, class: ClassRef) -> Result<()> {
    for method in class.methods.iter().filter(|method| method.bytecode_size > 0) {
        Body::prepare(Meta::of(method)).map_err(|fault| {
            thread.throw(Exception::Verify, format_args!("{fault} in method '{}'", method.source_name()))
        })?;
    }
    Ok(())
}
