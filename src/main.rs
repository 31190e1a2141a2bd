//! The `scant` binary.

fn main() -> std::process::ExitCode {
    // Mesa looks for a Wayland display, and prints an error that is none where this is unset.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet that could read the environment.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", "/nonexistent") };
    }
    scant::cli::main()
}
