//! The library embeds the kernels and the recorded results, so it is rebuilt when they change.

fn main() {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-changed=book/results");
}
