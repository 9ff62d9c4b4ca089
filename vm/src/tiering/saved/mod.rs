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
use crate::base::flags;

struct JitCache {
    folder: Folder,
    environment: Environment,
}

static CACHE: OnceCell<JitCache> = OnceCell::new();

/// Before the first class is defined.
pub fn open() -> Result<(), String> {
    let flags = &flags().jit_cache;
    if !flags.folder.is_empty() {
        let refuse = |fault| format!("JitCache: cannot use '{}': {fault}", flags.folder);
        let folder =
            Folder::open(&lanner_host::os_text::to_path(&flags.folder), flags.size.0 as u64).map_err(refuse)?;
        _ = CACHE.set(JitCache { folder, environment: Environment::current() });
    }
    Ok(())
}

/// Tells the logs what each entry that is not yet loaded still waits for.
pub fn report_at_exit() {
    claim::give_up_all();
}
