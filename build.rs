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
    for prefix in ["JVM", "jio", "JNI"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={prefix}_*");
    }
}
