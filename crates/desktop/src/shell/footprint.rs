//! Keeps the app small on Linux. The other systems' web views and allocators need no help.
#![allow(unsafe_code, reason = "neither the environment nor glibc's allocator has a safe interface")]

use std::sync::LazyLock;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

/// How long the app must rest before it gives memory back, so that a run of clicks reuses it.
const REST: Duration = Duration::from_secs(2);

/// Sets up the web view and the allocator.
///
/// # Safety
/// The process must have no other thread yet.
pub unsafe fn prepare() {
    // Nothing on a page moves, and compositing takes some 90 MiB and, with no GPU, doubles the time of a frame.
    const NO_COMPOSITING: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";
    if cfg!(target_os = "linux") && std::env::var_os(NO_COMPOSITING).is_none() {
        // SAFETY: with one thread, nothing reads the environment meanwhile.
        unsafe { std::env::set_var(NO_COMPOSITING, "1") };
    }
    // Left to itself glibc raises this to many MiB, which each thread's heap then keeps beyond any trim.
    // SAFETY: with one thread, nothing allocates meanwhile.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 10)
    };
}

/// Call it after any work. glibc would otherwise keep what an import or a report has freed.
pub fn release_memory_when_at_rest() {
    static WORKED: LazyLock<SyncSender<()>> = LazyLock::new(|| {
        let (sender, worked) = sync_channel(1);
        std::thread::spawn(move || {
            while worked.recv().is_ok() {
                while worked.recv_timeout(REST).is_ok() {}
                // SAFETY: it takes the allocator's own locks, and touches only free memory.
                #[cfg(all(target_os = "linux", target_env = "gnu"))]
                unsafe {
                    libc::malloc_trim(0)
                };
            }
        });
        sender
    });
    // If the channel is full, the thread has yet to hear the same news.
    let _ = WORKED.try_send(());
}
