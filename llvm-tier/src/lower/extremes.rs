//! A running minimum or maximum of floats that the vectorizer has left scalar.
//!
//! `llvm.maximum` orders zeros and keeps NaN by a long chain of instructions, for which each iteration would wait. Two
//! numbers that differ need only one, so the others take a branch.

use inkwell::module::Module;

use crate::ir::{Function, Node, Opcode};

/// LLVM's name, and the comparison by which the first operand wins.
const SORTS: [(&str, &str); 2] = [("maximum", "ogt"), ("minimum", "olt")];
const TYPES: [(&str, &str); 2] = [("f32", "float"), ("f64", "double")];

/// Functions like those of `helpers.ll`.
pub fn helpers() -> String {
    let define = |(sort, wins): (&str, &str), (suffix, ty): (&str, &str)| {
        format!(
            "define internal {ty} @running_{sort}.{suffix}({ty} %a, {ty} %b) \
             alwaysinline nounwind willreturn \"gc-leaf-function\" memory(none) {{
  %differ = fcmp one {ty} %a, %b
  br i1 %differ, label %quick, label %exact, !prof !{{!\"branch_weights\", i32 2000, i32 1}}
quick:
  %wins = fcmp {wins} {ty} %a, %b
  %winner = select i1 %wins, {ty} %a, {ty} %b
  ret {ty} %winner
exact:
  %answer = call {ty} @llvm.{sort}.{suffix}({ty} %a, {ty} %b)
  ret {ty} %answer
}}
"
        )
    };
    SORTS.into_iter().flat_map(|sort| TYPES.map(|ty| define(sort, ty))).collect()
}

pub fn shorten(module: &Module) {
    let is_running = |call: &Node| call.operands().any(|it| it.is(Opcode::LLVMPHI));
    let function = Function::of(module);
    for name in SORTS.iter().flat_map(|sort| TYPES.map(|ty| format!("{}.{}", sort.0, ty.0))) {
        let (general, helper) = (format!("llvm.{name}"), module.get_function(&format!("running_{name}")));
        for call in function.instructions().filter(|node| node.calls(&general)).filter(is_running) {
            call.redirect(helper.expect("the module has the helpers"));
        }
    }
}
