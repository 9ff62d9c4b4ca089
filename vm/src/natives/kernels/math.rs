//! `StrictMath`'s native methods without the JNI call around them, so that all tiers run one routine. And the clock.

use once_cell::sync::Lazy;

use crate::base::nano_time;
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

pub extern "C" fn clock() -> i64 {
    nano_time()
}
