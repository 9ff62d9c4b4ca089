//! Short copies and conversions for a CPU that can mask each byte of a move. They take neither a call nor a branch on the
//! length, and most that programs make are of a few elements.

use lanner_bytecode::Type;
use lanner_vm::compiler::kernels::Kernel;

/// A longer copy is a call.
const COPIED_BYTES: usize = 32;

/// A function of `masked_forms.ll`, and the arguments that it takes after the kernel's.
pub fn masked_form(kernel: Kernel) -> Option<(&'static str, &'static [i32])> {
    Some(match &*kernel.name() {
        "StringLatin1.inflate([BI[CII)V" => ("widen_letters", &[]),
        "StringUTF16.compress([CI[BII)I" => ("narrow_letters", &[0xFF]),
        "StringCoding.implEncodeAsciiArray([CI[BII)I" => ("narrow_letters", &[0x7F]),
        "StringCoding.countPositives([BII)I" => ("count_ascii", &[]),
        _ => return None,
    })
}

pub fn copy_name(ty: Type) -> String {
    format!("copy_i{}", 8 * ty.size())
}

/// The definition of the function of that name.
pub fn copy_helper(ty: Type) -> String {
    let numbers = [("BITS", 8 * ty.size()), ("BYTES", ty.size()), ("LANES", COPIED_BYTES / ty.size())];
    let template = include_str!("masked_copy.ll").to_owned();
    numbers.into_iter().fold(template, |text, (name, number)| text.replace(name, &number.to_string()))
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use super::*;
    use crate::ir_text::parse_ir;

    /// A CPU without masked moves never reads these.
    #[test]
    fn each_copy_is_valid() {
        for ty in [Type::Byte, Type::Char, Type::Float, Type::Long] {
            let (context, text) = (Context::create(), include_str!("prelude.ll").to_owned() + &copy_helper(ty));
            let module = parse_ir(&context, &text).unwrap();
            assert!(module.verify().is_ok() && module.get_function(&copy_name(ty)).is_some());
        }
    }
}
