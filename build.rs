//! Makes the executable stand in for `libjvm.so`, so that the JDK's libraries bind to our `JVM_*` functions.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libjvm.so");
    // It tells the entries of a `JitCache` that this build has made.
    println!("cargo::rustc-link-arg-bins=-Wl,--build-id");
    // See `vm/src/base/system/process.rs`.
    println!("cargo::rustc-link-arg-bins=-Wl,--wrap=__cxa_atexit");
    println!("cargo::rerun-if-changed=src/llvm_constructors.ld");
    println!("cargo::rustc-link-arg-bins=-T{}/src/llvm_constructors.ld", env!("CARGO_MANIFEST_DIR"));
    if loader_reads_packed_relocations() {
        // They are nearly all LLVM's, and would take 1.7 MB of each run's memory.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    for prefix in ["JVM", "jio", "JNI"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={prefix}_*");
    }
}

fn loader_reads_packed_relocations() -> bool {
    let answer = std::process::Command::new("getconf").arg("GNU_LIBC_VERSION").output();
    let minor = |text: &str| text.trim().strip_prefix("glibc 2.")?.split('.').next()?.parse::<u32>().ok();
    answer.ok().and_then(|answer| minor(&String::from_utf8_lossy(&answer.stdout))).is_some_and(|minor| minor >= 36)
}
