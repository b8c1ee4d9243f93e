//! `cargo run -p day63`

fn main() -> std::process::ExitCode {
    day63::DAY.main()
}
