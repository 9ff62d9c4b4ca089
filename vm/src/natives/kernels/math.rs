//! The functions of `Math` and `StrictMath`, and the clock.
//!
//! `StrictMath`'s are the JDK's native methods without the JNI call around them. `Math` may differ from those in the last
//! bit, and takes faster ones, most from the C library. Every level calls the same function, so results never change with the
//! level.

use super::raw::with_fma;
use super::sines;
use crate::base::{nano_time, wall_milliseconds};

pub mod strict {
    use once_cell::sync::Lazy;

    use crate::natives::jvm::libraries::strict_math_function;

    type Native = extern "C" fn(usize, usize, f64, f64) -> f64;

    macro_rules! from_libjava {
    ($($name:ident($first:ident $(, $second:ident)?);)*) => {$(
        pub extern "C" fn $name($first: f64 $(, $second: f64)?) -> i64 {
            static FUNCTION: Lazy<Native> = Lazy::new(|| strict_math_function(stringify!($name)));
            FUNCTION(0, 0, $first, [$($second,)? 0.0][0]).to_bits() as i64
        }
    )*};
}

    from_libjava! {
        sin(x); cos(x); tan(x); asin(x); acos(x); atan(x); atan2(y, x);
        log(x); log10(x); log1p(x); expm1(x); sinh(x); cosh(x); tanh(x);
    }
}

macro_rules! from_c_library {
    ($($name:ident)*) => {$(
        pub extern "C" fn $name(x: f64) -> i64 {
            x.$name().to_bits() as i64
        }
    )*};
}

from_c_library!(exp ln);

/// From about here, the C library takes the turns off an angle with too few digits for a result near 0 or a pole.
const HUGE_ANGLE: f64 = 1e8;

#[inline(always)]
fn by_size(x: f64, usual: fn(f64) -> f64, huge: fn(f64) -> f64) -> f64 {
    if x.abs() < HUGE_ANGLE { usual(x) } else { huge(x) }
}

pub extern "C" fn tan(x: f64) -> i64 {
    by_size(x, f64::tan, pxfm::f_tan).to_bits() as i64
}

pub extern "C" fn sin(x: f64) -> i64 {
    let quick = with_fma(
        #[inline(always)]
        || sines::sin(x),
    );
    quick.flatten().unwrap_or_else(|| by_size(x, f64::sin, pxfm::f_sin)).to_bits() as i64
}

pub extern "C" fn cos(x: f64) -> i64 {
    let quick = with_fma(
        #[inline(always)]
        || sines::cos(x),
    );
    quick.flatten().unwrap_or_else(|| by_size(x, f64::cos, pxfm::f_cos)).to_bits() as i64
}

/// The C library's can be 2 units off in the last place.
pub extern "C" fn log10(x: f64) -> i64 {
    pxfm::f_log10(x).to_bits() as i64
}

/// Level 4 puts `x * x` in place of a square, so that must be the result here too.
pub extern "C" fn pow(x: f64, y: f64) -> i64 {
    let result = if y == 2.0 {
        x * x
    } else if y == 0.5 && x > 0.0 {
        x.sqrt()
    } else if x.abs() == 1.0 && !y.is_finite() {
        // C makes these 1.
        f64::NAN
    } else {
        x.powf(y)
    };
    result.to_bits() as i64
}

pub extern "C" fn fma_double(a: f64, b: f64, c: f64) -> i64 {
    a.mul_add(b, c).to_bits() as i64
}

pub extern "C" fn fma_float(a: f32, b: f32, c: f32) -> i64 {
    a.mul_add(b, c).to_bits().into()
}

pub extern "C" fn clock() -> i64 {
    nano_time()
}

pub extern "C" fn wall_clock() -> i64 {
    wall_milliseconds()
}
