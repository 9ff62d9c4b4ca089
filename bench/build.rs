//! The workloads are bundled in the binary.

fn main() {
    println!("cargo::rerun-if-changed=workloads");
}
