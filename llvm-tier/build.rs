//! Links LLVM statically. `llvm-sys` could, but if LLVM is missing its error would not say what to install.

use std::path::Path;
use std::process::{Command, ExitCode};

const PREFIX: &str = "LLVM_SYS_221_PREFIX";
const REMEDY: &str = "On Debian 12: sudo apt-get install build-essential llvm-22-dev libpolly-22-dev libffi-dev \
                      libxml2-dev libz3-dev libzstd-dev zlib1g-dev. For an LLVM elsewhere, set LLVM_SYS_221_PREFIX.";

fn llvm_config(arguments: &[&str]) -> Result<String, String> {
    let program = std::env::var_os(PREFIX).map_or("llvm-config-22".into(), |it| Path::new(&it).join("bin/llvm-config"));
    match Command::new(&program).args(arguments).output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).trim().into()),
        Ok(output) => Err(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().into()),
        Err(error) => Err(format!("{}: {error}", program.display())),
    }
}

fn link() -> Result<(), String> {
    let version = llvm_config(&["--version"])?;
    if !version.starts_with("22.") {
        return Err(format!("found LLVM {version}"));
    }
    println!("cargo::rustc-link-search=native={}", llvm_config(&["--libdir"])?);
    // Each is `-lNAME`, or the path of `libNAME.so`.
    for library in llvm_config(&["--link-static", "--libs", "--system-libs"])?.split_whitespace() {
        let name = library.strip_prefix("-l").or_else(|| Path::new(library).file_stem()?.to_str()?.strip_prefix("lib"));
        println!("cargo::rustc-link-lib={}", name.ok_or(format!("llvm-config asks for {library}"))?);
    }
    println!("cargo::rustc-link-lib=ffi\ncargo::rustc-link-lib=stdc++");
    Ok(())
}

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs\ncargo::rerun-if-env-changed={PREFIX}");
    let Err(fault) = link() else { return ExitCode::SUCCESS };
    println!("cargo::error=Lanner needs LLVM 22 and its static libraries ({fault}). {REMEDY}");
    ExitCode::FAILURE
}
