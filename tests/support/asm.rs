//! ASM, for the programs that make or edit class files. Not every JDK has a copy of its own.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Outcome, jdk_tool, maven};

const VERSION: &str = "9.8";

pub fn is_imported_by(source: &str) -> bool {
    source.contains(" org.objectweb.asm.")
}

/// Makes its classes appear in a folder of classes.
pub fn link_into(classes: &Path) {
    std::os::unix::fs::symlink(unpacked().join("org"), classes.join("org")).unwrap();
}

fn unpacked() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("asm-{VERSION}"));
    std::fs::create_dir_all(&folder).unwrap();
    let one_at_a_time = File::create(folder.join("lock")).unwrap();
    one_at_a_time.lock().unwrap();
    if !folder.join("done").exists() {
        for jar in maven::class_path(&[&format!("org.ow2.asm:asm-tree:{VERSION}")]).split(':') {
            Outcome::of(jdk_tool("jar").args(["xf", jar, "org"]).current_dir(&folder)).success();
        }
        File::create(folder.join("done")).unwrap();
    }
    folder
}
