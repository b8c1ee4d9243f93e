//! The crate embeds the recorded results, so it is rebuilt when a day's first appear.

fn main() {
    println!("cargo::rerun-if-changed=results");
}
