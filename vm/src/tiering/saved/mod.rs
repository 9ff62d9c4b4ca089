//! `-XX:JitCache`: level-4 code that one run saves and another loads. `docs/jit-cache.md` gives the design.

pub mod claim;
mod entry;
mod experience;
mod folder;
pub mod notes;
mod restore;
pub mod save;

use once_cell::sync::OnceCell;

pub use self::claim::{give_up, try_to_load};
use self::entry::Environment;
use self::folder::Folder;
pub use self::save::sponsor;
use crate::base::{flags, jit_cache_folder};

struct JitCache {
    folder: Folder,
    environment: Environment,
}

static CACHE: OnceCell<JitCache> = OnceCell::new();

/// Before the first class is defined.
pub fn open() -> Result<(), String> {
    if let Some(files) = jit_cache_folder() {
        let refuse = |fault| format!("JitCache: cannot use '{}': {fault}", flags().jit_cache.folder);
        _ = CACHE.set(JitCache { folder: Folder::list(files).map_err(refuse)?, environment: Environment::current() });
    }
    Ok(())
}

/// Tells the logs what each entry that is not yet loaded still waits for.
pub fn report_at_exit() {
    claim::give_up_all();
}
