//! Makes a module from the text of LLVM's IR.
//! It must not know the SSA or the VM.

use std::ffi::CStr;
use std::ptr::null_mut;

use inkwell::context::Context;
use inkwell::llvm_sys::core::LLVMDisposeMessage;
use inkwell::llvm_sys::ir_reader::LLVMParseIRInContext2;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;

/// Inkwell's `create_module_from_ir` never frees the text, which would cost that much memory for each compile.
pub fn parse_ir<'c>(context: &'c Context, text: &str) -> Result<Module<'c>, String> {
    let terminated = format!("{text}\0");
    let buffer = MemoryBuffer::create_from_memory_range(&terminated.as_bytes()[..text.len()], "lanner");
    let (mut module, mut message) = (null_mut(), null_mut());
    // SAFETY: LLVM only borrows the buffer, and finds the zero that it needs just past its end. It gives us either a
    // module of this context or a message, to own.
    unsafe {
        if LLVMParseIRInContext2(context.raw(), buffer.as_mut_ptr(), &mut module, &mut message) == 0 {
            return Ok(Module::new(module));
        }
        let fault = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        Err(fault)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resident_megabytes() -> usize {
        let sizes = std::fs::read_to_string("/proc/self/statm").unwrap();
        sizes.split(' ').nth(1).unwrap().parse::<usize>().unwrap() / 256
    }

    #[test]
    fn a_text_is_not_kept() {
        let text = format!("declare void @last() ; {}", "x".repeat(1 << 20));
        let (context, before) = (Context::create(), resident_megabytes());
        for _ in 0..400 {
            assert!(parse_ir(&context, &text).unwrap().get_function("last").is_some());
        }
        assert!(resident_megabytes() < before + 200);
    }

    #[test]
    fn a_fault_is_named() {
        assert!(parse_ir(&Context::create(), "declare @f()").unwrap_err().contains("expected type"));
    }
}
