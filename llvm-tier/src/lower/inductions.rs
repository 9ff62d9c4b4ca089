//! Takes back a false promise that LLVM's loop vectorizer makes.
//!
//! It gives a counter's `nsw` to the counter's vector form, which adds several steps at once. But eight steps together can
//! overflow although the counter never does, as when it runs from the lowest int to the highest.

use inkwell::module::Module;

use crate::ir::{Function, Node, Opcode};

pub fn allow_wrapping(module: &Module) {
    for node in Function::of(module).instructions().filter(|node| node.shape().lanes.is_some()) {
        node.allow_signed_wrap();
        // The multiple of a variable step is worked out first, and then goes to every lane.
        if node.is(Opcode::LLVMInsertElement) {
            node.operands().for_each(Node::allow_signed_wrap);
        }
    }
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;
    use lanner_flags::Flags;

    use super::super::passes::{LOOP_VECTORIZER, Stage};
    use super::super::pipeline::Target;

    const VARIABLE_STEP: &str = "
        define i32 @compiled(i32 %first, i32 %step, i32 %count) {
        start:
          br label %loop
        loop:
          %done = phi i32 [ 0, %start ], [ %done.next, %loop ]
          %counter = phi i32 [ %first, %start ], [ %counter.next, %loop ]
          %sum = phi i32 [ 0, %start ], [ %sum.next, %loop ]
          %half = lshr i32 %counter, 1
          %sum.next = add i32 %sum, %half
          %counter.next = add nsw i32 %counter, %step
          %done.next = add i32 %done, 1
          %goes_on = icmp slt i32 %done.next, %count
          br i1 %goes_on, label %loop, label %end
        end:
          ret i32 %sum.next
        }";

    #[test]
    fn only_the_scalar_counter_is_promised_not_to_wrap() {
        let context = Context::create();
        let module = crate::ir_text::parse_ir(&context, VARIABLE_STEP).unwrap();
        let machine = Target::new("znver4", &Flags::default()).unwrap().machine().unwrap();
        machine.adopt(&module);
        machine.optimize(&module, &[Stage::Vectorizer(LOOP_VECTORIZER)], false).unwrap();
        let text = module.to_string();
        let promises: Vec<&str> = text.lines().filter(|line| line.contains(" nsw ")).map(str::trim).collect();
        assert!(text.contains("vector.body"), "{text}");
        assert_eq!(promises, ["%counter.next = add nsw i32 %counter, %step"]);
    }
}
