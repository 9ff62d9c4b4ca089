//! The C library's functions that compiled code may call, where the CPU has no instruction for an operation.

use lanner_bytecode::arithmetic;

unsafe extern "C" {
    fn floor(a: f64) -> f64;
    fn floorf(a: f32) -> f32;
    fn ceil(a: f64) -> f64;
    fn ceilf(a: f32) -> f32;
    fn rint(a: f64) -> f64;
    fn rintf(a: f32) -> f32;
    fn fma(a: f64, b: f64, c: f64) -> f64;
    fn fmaf(a: f32, b: f32, c: f32) -> f32;
}

/// LLVM takes the `float` form for an operation on a `double` that was widened from one.
pub(super) const FUNCTIONS: &[(&str, *const ())] = &[
    ("fmod", arithmetic::double_remainder as _),
    ("fmodf", arithmetic::float_remainder as _),
    ("floor", floor as _),
    ("floorf", floorf as _),
    ("ceil", ceil as _),
    ("ceilf", ceilf as _),
    ("rint", rint as _),
    ("rintf", rintf as _),
    ("fma", fma as _),
    ("fmaf", fmaf as _),
];

pub fn stubs_by_name() -> impl Iterator<Item = (&'static str, usize)> {
    FUNCTIONS.iter().map(|function| function.0).zip(super::stubs::stubs().library.iter().copied())
}
