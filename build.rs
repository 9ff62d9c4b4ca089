//! Makes the executable stand in for `libjvm.so`, so that the JDK's libraries bind to our `JVM_*` functions.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libjvm.so");
    // It tells the entries of a `JitCache` that this build has made.
    println!("cargo::rustc-link-arg-bins=-Wl,--build-id");
    // See `vm/src/base/system/process.rs`.
    println!("cargo::rustc-link-arg-bins=-Wl,--wrap=__cxa_atexit");
    for prefix in ["JVM", "jio", "JNI"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={prefix}_*");
    }
}
