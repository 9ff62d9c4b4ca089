//! The process's allocator. It serves LLVM too, which spends a fifth of its time in the C library's otherwise.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_arena_reserve`, which the bindings do not name.
const ARENA_SIZE_OPTION: libmimalloc_sys::mi_option_t = 23;
const ARENA_KILOBYTES: std::ffi::c_long = 64 << 10;
/// `mi_option_purge_delay`: how long free memory is kept. LLVM frees much, in bursts.
const PURGE_DELAY_OPTION: libmimalloc_sys::mi_option_t = 15;
const PURGE_MILLISECONDS: std::ffi::c_long = 50;

/// Runs before the first allocation, which would reserve a gigabyte of what `ulimit -v` allows.
#[used]
#[unsafe(link_section = ".preinit_array")]
static SHRINK_ARENAS: extern "C" fn() = {
    extern "C" fn shrink() {
        // SAFETY: no other thread exists yet.
        unsafe {
            libmimalloc_sys::mi_option_set(ARENA_SIZE_OPTION, ARENA_KILOBYTES);
            libmimalloc_sys::mi_option_set(PURGE_DELAY_OPTION, PURGE_MILLISECONDS);
        }
    }
    shrink
};
