//! The natives of the Vector API, which ask what the CPU has. Level 4 compiles its operations: see `model/vectors.rs`.

use std::arch::is_x86_feature_detected;

use crate::base::{flags, has_fast_avx512};
use crate::model::ClassRef;
use crate::object::Local;
use crate::runtime::MakeStrings;

/// As `UseAVX` counts.
fn avx_level() -> u32 {
    let levels = [is_x86_feature_detected!("avx"), is_x86_feature_detected!("avx2"), has_fast_avx512()];
    (levels.into_iter().take_while(|&has| has).count() as u32).min(flags().optimizer.use_avx)
}

builtins! { support {
    /// It is declared to give an int.
    fn registerNatives(_) -> i32 {
        Ok(0)
    }

    /// -1 for a class that is no primitive. The first AVX has wide instructions only for floating point.
    fn getMaxLaneCount(_, element: ClassRef) -> i32 {
        let Some(ty) = element.value_type().filter(|_| element.is_primitive()) else { return Ok(-1) };
        let bytes = match (avx_level(), ty.kind().is_floating()) {
            (0, _) | (1, false) => 16,
            (1 | 2, _) => 32,
            _ => 64,
        };
        Ok((bytes / ty.size()) as i32)
    }

    /// Those that the library asks about. It expects them to agree with the lane counts.
    fn getCPUFeatures(thread) -> Local {
        thread.new_string(["sse2", "sse2 avx", "sse2 avx avx2", "sse2 avx avx2 avx512f avx512dq"][avx_level() as usize])
    }
}}
