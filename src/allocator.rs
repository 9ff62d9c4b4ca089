//! The process's allocator. It serves LLVM too, which spends a fifth of its time in the C library's otherwise.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_arena_reserve`, which the bindings do not name.
const ARENA_SIZE_OPTION: libmimalloc_sys::mi_option_t = 23;
const ARENA_KILOBYTES: std::ffi::c_long = 64 << 10;

/// Runs before the first allocation, which would reserve a gigabyte of what `ulimit -v` allows.
#[used]
#[unsafe(link_section = ".preinit_array")]
static SHRINK_ARENAS: extern "C" fn() = {
    extern "C" fn shrink() {
        // SAFETY: no other thread exists yet.
        unsafe { libmimalloc_sys::mi_option_set(ARENA_SIZE_OPTION, ARENA_KILOBYTES) }
    }
    shrink
};
