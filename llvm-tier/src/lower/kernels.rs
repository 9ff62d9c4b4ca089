//! The kernels that have a *short form* in `short_forms.ll`, which is tried first. Where a search or a comparison ends
//! soon, a call takes longer than the work.

use inkwell::IntPredicate;
use lanner_bytecode::Kind;
use lanner_vm::compiler::kernels::Kernel;

use super::Lowering;
use super::emit::{Ir, result};
use super::masked::masked_form;

/// What a short form gives for the arguments that it leaves to the kernel. No two lengths or letters differ by that much.
pub const NOT_SHORT: i32 = i32::MIN;
const BYTES: i32 = 0;
const CHARS: i32 = 1;

/// Its name, and the arguments that it takes after the kernel's.
pub fn short_form(kernel: Kernel) -> Option<(&'static str, &'static [i32])> {
    Some(match &*kernel.name() {
        "StringLatin1.indexOfChar([BIII)I" => ("find_letter", &[BYTES]),
        "StringUTF16.indexOfChar([BIII)I" => ("find_letter", &[CHARS]),
        "StringLatin1.indexOf([BI[BII)I" => ("find_word", &[BYTES, BYTES]),
        "StringUTF16.indexOfUnsafe([BI[BII)I" => ("find_word", &[CHARS, CHARS]),
        "StringUTF16.indexOfLatin1Unsafe([BI[BII)I" => ("find_word", &[CHARS, BYTES]),
        "StringLatin1.compareTo([B[B)I" => ("compare_texts", &[BYTES]),
        "StringUTF16.compareTo([B[B)I" => ("compare_texts", &[CHARS]),
        "Arrays.equals([B[B)Z" => ("same_elements", &[BYTES]),
        "Arrays.equals([C[C)Z" => ("same_elements", &[CHARS]),
        _ => return None,
    })
}

impl<'ctx> Lowering<'_, 'ctx> {
    /// The lengths are compared where LLVM's passes see it, since that decides most comparisons.
    pub(super) fn same_bytes(&mut self, a: Ir<'ctx>, b: Ir<'ctx>) -> Ir<'ctx> {
        let if_as_long = |this: &mut Self, otherwise| {
            let (length, contents) = (this.array_length(a), this.ir.next_block());
            this.ir.branch(this.ir.equals(length, this.array_length(b)), [(contents, 1), (otherwise, 1)]);
            this.ir.enter(contents);
            result(this.call_leaf("same_bytes", &[a, b, this.ir.zero_extend(length, Kind::Long)]))
        };
        self.either_value(if_as_long, |this| this.ir.truth(false))
    }

    pub(super) fn run_kernel(&mut self, kernel: Kernel, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let form = short_form(kernel).or_else(|| masked_form(kernel).filter(|_| self.has_masked_moves));
        let Some((name, widths)) = form else { return self.call_kernel(kernel, args) };
        let if_short = |this: &mut Self, otherwise| {
            let args: Vec<_> = args.iter().copied().chain(widths.iter().map(|&width| this.ir.int(width))).collect();
            let answer = result(this.call_leaf(name, &args));
            this.ir.proceed_if(this.ir.compare(IntPredicate::NE, answer, this.ir.long(NOT_SHORT.into())), otherwise);
            answer
        };
        self.either_value(if_short, |this| this.call_kernel(kernel, args))
    }
}
