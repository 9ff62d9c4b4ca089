//! Floats of 16 bits. The CPU's instructions make a signalling NaN quiet, which the library's code does not. Level 4 uses
//! those instructions, so the other levels must too.

use super::raw::{float_of_half, half_of_float};

pub fn are_native() -> bool {
    is_x86_feature_detected!("f16c")
}

pub extern "C" fn widen(half: i32) -> i64 {
    float_of_half(half as i16).to_bits().into()
}

pub extern "C" fn narrow(float: f32) -> i64 {
    half_of_float(float).into()
}
