//! `StrictMath`'s native methods without the JNI call around them, so that all tiers run one routine. And the clock.

use once_cell::sync::Lazy;

use crate::{fatal, natives};

macro_rules! from_libjava {
    ($($name:ident($($argument:ident),*);)*) => {$(
        pub extern "C" fn $name($($argument: f64),*) -> i64 {
            type Native = extern "C" fn(usize, usize, $($argument: f64),*) -> f64;
            const SYMBOL: &str = concat!("Java_java_lang_StrictMath_", stringify!($name));
            static FUNCTION: Lazy<Native> = Lazy::new(|| {
                let address = natives::in_libjava(SYMBOL).unwrap_or_else(|| fatal(format!("this JDK has no {SYMBOL}")));
                // SAFETY: that is its JNI signature. It uses neither the environment nor the class.
                unsafe { std::mem::transmute::<usize, Native>(address) }
            });
            FUNCTION(0, 0, $($argument),*).to_bits() as i64
        }
    )*};
}

from_libjava! {
    sin(x); cos(x); tan(x); asin(x); acos(x); atan(x); atan2(y, x);
    log(x); log10(x); log1p(x); expm1(x); sinh(x); cosh(x); tanh(x);
}

pub extern "C" fn nano_time() -> i64 {
    natives::nano_time()
}
