//! What the CPU can do.

use std::arch::is_x86_feature_detected;

/// The first CPUs with AVX-512 lower their clock to run it, and are told by their lack of VBMI.
#[inline]
pub fn has_fast_avx512() -> bool {
    is_x86_feature_detected!("avx512vbmi") && is_x86_feature_detected!("avx512bw")
}
