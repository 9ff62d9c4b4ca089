//! Gathers what LLVM says while it works: its errors, and the vectorizer's remarks.

use std::ffi::{CStr, c_void};

use inkwell::llvm_sys::LLVMDiagnosticSeverity::{LLVMDSError, LLVMDSRemark};
use inkwell::llvm_sys::core::{
    LLVMContextSetDiagnosticHandler, LLVMDisposeMessage, LLVMGetDiagInfoDescription, LLVMGetDiagInfoSeverity,
};
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::module::Module;

#[derive(Default)]
pub struct Diagnostics {
    pub errors: Vec<String>,
    /// Each with the line that it is about.
    pub remarks: Vec<(u32, String)>,
    keeps_remarks: bool,
}

/// Without a handler, LLVM would print its remarks, and end the process at an error.
pub fn gather<T>(module: &Module, keeps_remarks: bool, work: impl FnOnce() -> T) -> (T, Diagnostics) {
    let (mut diagnostics, context) =
        (Diagnostics { keeps_remarks, ..Diagnostics::default() }, module.get_context().raw());
    // SAFETY: the handler is removed before `diagnostics` is read. A panic in between drops the context.
    unsafe { LLVMContextSetDiagnosticHandler(context, Some(keep), (&raw mut diagnostics).cast()) };
    let result = work();
    // SAFETY: the context is alive.
    unsafe { LLVMContextSetDiagnosticHandler(context, None, std::ptr::null_mut()) };
    (result, diagnostics)
}

extern "C" fn keep(diagnostic: LLVMDiagnosticInfoRef, diagnostics: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the pointer that `gather` gave it.
    let (severity, diagnostics) =
        unsafe { (LLVMGetDiagInfoSeverity(diagnostic), &mut *diagnostics.cast::<Diagnostics>()) };
    // SAFETY: LLVM gives a string of its own making, which is freed after its last use.
    let text = || unsafe {
        let message = LLVMGetDiagInfoDescription(diagnostic);
        let text = CStr::from_ptr(message).to_string_lossy().trim().to_owned();
        LLVMDisposeMessage(message);
        text
    };
    match severity {
        LLVMDSError => diagnostics.errors.push(text()),
        LLVMDSRemark if diagnostics.keeps_remarks => diagnostics.remarks.extend(split_remark(&text())),
        _ => {}
    }
}

/// From `FILE:LINE:COLUMN: TEXT`.
fn split_remark(remark: &str) -> Option<(u32, String)> {
    let (place, text) = remark.split_once(": ")?;
    Some((place.split(':').nth(1)?.parse().ok()?, text.into()))
}
