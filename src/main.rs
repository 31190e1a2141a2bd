//! The `scant` binary.

/// It keeps freed memory for reuse, and asks for huge pages. With the system's allocator, touching new memory takes
/// most of the time of a short command, and a tenth of a long one.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Mesa looks for a Wayland display, and without a runtime folder prints an error that is none, unless the display
    // is an absolute path. The folder itself must stay unset: some builds of lavapipe allocate memory in it.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet that could read the environment.
        unsafe { std::env::set_var("WAYLAND_DISPLAY", "/nonexistent") };
    }
    scant::cli::main()
}
