//! `cargo run -p gallery`

fn main() -> std::process::ExitCode {
    gallery::main()
}
