//! `cargo run -p dayNN`

fn main() -> std::process::ExitCode {
    course::main(&dayNN::DAY)
}
