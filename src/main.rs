fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    share_one_heap();
    spinslip::run()
}

/// glibc gives each thread a heap of its own. Our tasks move between threads, so each of those heaps
/// would grow to hold a whole flood.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn share_one_heap() {
    if std::env::var_os("MALLOC_ARENA_MAX").is_none() {
        // SAFETY: it takes no pointer, and no other thread has been started.
        unsafe { nix::libc::mallopt(nix::libc::M_ARENA_MAX, 1) };
    }
}
