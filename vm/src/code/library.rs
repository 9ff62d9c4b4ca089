//! The C library's functions that compiled code may call, where the CPU has no instruction for an operation.

use lanner_bytecode::arithmetic;

use super::stubs::stubs;

macro_rules! in_c {
    ($($name:ident($($argument:ident),*): $ty:ty = $method:ident;)*) => {$(
        extern "C" fn $name($($argument: $ty),*) -> $ty {
            <$ty>::$method($($argument),*)
        }
    )*};
}

in_c! {
    floor(a): f64 = floor;
    floorf(a): f32 = floor;
    ceil(a): f64 = ceil;
    ceilf(a): f32 = ceil;
    rint(a): f64 = round_ties_even;
    rintf(a): f32 = round_ties_even;
    fma(a, b, c): f64 = mul_add;
    fmaf(a, b, c): f32 = mul_add;
}

/// LLVM takes the `float` form for an operation on a `double` that was widened from one.
pub const FUNCTIONS: &[(&str, *const ())] = &[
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
    FUNCTIONS.iter().map(|function| function.0).zip(stubs().library.iter().copied())
}
