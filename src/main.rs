fn main() -> std::process::ExitCode {
    spinslip::run()
}
