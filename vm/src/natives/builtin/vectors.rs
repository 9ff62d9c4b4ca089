//! The natives of the Vector API. No compiler knows its operations, so the library's own loops over the lanes run.

use crate::base::has_fast_avx512;
use crate::model::ClassRef;

fn widest_vector_bytes() -> usize {
    match (has_fast_avx512(), std::arch::is_x86_feature_detected!("avx2")) {
        (true, _) => 64,
        (false, true) => 32,
        (false, false) => 16,
    }
}

builtins! { support {
    /// It is declared to give an int.
    fn registerNatives(_) -> i32 {
        Ok(0)
    }

    /// -1 for a class that is no primitive.
    fn getMaxLaneCount(_, element: ClassRef) -> i32 {
        let ty = element.value_type().filter(|_| element.is_primitive());
        Ok(ty.map_or(-1, |ty| (widest_vector_bytes() / ty.size()) as i32))
    }
}}
