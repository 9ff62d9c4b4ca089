//! What every layer stands on: the run's settings, the address map, the operating system, and fatal errors.
//!
//! It must not name a class or an object.

mod cache_folder;
mod cpu;
mod failure;
pub mod header;
mod jdk;
mod launch;
mod memory;
mod release;
mod settings;
pub mod signals;
mod stress;
mod system;

pub use self::cache_folder::{CacheFolder, FileKind, jit_cache_folder, open_jit_cache};
pub use self::cpu::has_fast_avx512;
pub use self::failure::fatal;
pub use self::header::{
    AGED, ARRAY_DATA, ARRAY_LENGTH, CLASS, CONTENDED, HASH_SHIFT, HEADER_SIZE, LOCKED, NARROW_LIMIT, NARROW_SHIFT,
    has_narrow_references, stored_size,
};
pub use self::jdk::Jdk;
pub use self::launch::{Assertions, Launch, Main, Question, Stream};
pub use self::memory::arena::{Arena, GRANULE, Kept, Pin, SetAside, metadata_has_room, metadata_peak, metadata_used};
pub use self::memory::mapping::{
    Mapping, forget_pages, populate, prefer_huge_pages, prefer_small_pages, release_pages, resident_in,
    return_free_memory,
};
pub use self::memory::metadata::Meta;
pub use self::memory::reservation::Reservation;
pub use self::memory::roots::{Global, STATIC_TAG};
pub use self::memory::{
    CARDS, CODE, HEAP_START, HUGE_PAGE, METADATA, PAGE, ROOTS, SNAPSHOTS, reserve_metadata, reserve_roots,
};
pub(crate) use self::release::MainReport;
pub use self::release::{RELEASES, Release};
pub use self::settings::{
    compiles_the_world, flags, has_jit_cache, is_output_stable, jdk, launch, release, set_flags, set_program, uptime,
};
pub use self::signals::timers::Activity;
pub use self::signals::{FAILED_WRITES, chain, lost_pages, timers};
pub use self::stress::{
    FORCED_AT_POLLS, FORCED_COLLECTIONS, FORCED_DEOPTIMIZATIONS, dice_for, next_interval, passes_over_loop,
    report_stress, seed_in_use, stress_choice,
};
pub use self::system::current::{CURRENT_MUTATOR, CURRENT_THREAD};
pub use self::system::process::{
    file_at, halt, load_averages, nano_time, own_group, own_user, peer_user, raise_file_limit, user_name,
    wall_milliseconds, wall_time,
};
pub use self::system::threads::{
    CpuClock, call_at_thread_end, has_mappings_for, own_stack_end, own_thread_id, set_own_name, sleep_while_equal,
    spawn_thread, stack_pointer, wake_sleeper,
};
