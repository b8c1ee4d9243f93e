//! `cargo run -p day62`

fn main() -> std::process::ExitCode {
    day62::DAY.main()
}
