//! A folder shaped like a JDK, whose `bin/java` is Lanner. All else in it is a link into the real JDK.
//!
//! A VM that runs from it has it as `java.home`, so the JVMs that a build tool starts are Lanner too.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use lanner_vm::Jdk;

pub fn make(folder: &Path) -> Result<(), String> {
    let jdk = Jdk::find()?;
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(format!("{} is not empty: remove it, or name another folder", folder.display()));
    }
    fill(folder, &jdk.home).map_err(|error| format!("cannot make {}: {error}", folder.display()))
}

fn fill(folder: &Path, jdk: &Path) -> io::Result<()> {
    fs::create_dir_all(folder.join("bin"))?;
    link_entries(jdk, folder, "bin")?;
    link_entries(&jdk.join("bin"), &folder.join("bin"), "java")?;
    symlink(std::env::current_exe()?, folder.join("bin/java"))
}

fn link_entries(from: &Path, to: &Path, except: &str) -> io::Result<()> {
    for entry in from.read_dir()? {
        let name = entry?.file_name();
        // A JDK has links that lead nowhere, to packages that are not installed.
        if let Some(target) = from.join(&name).canonicalize().ok().filter(|_| name != except) {
            symlink(target, to.join(name))?;
        }
    }
    Ok(())
}
