//! Refusing what cannot fit in memory, before any of it is allocated.

use crate::{Error, Result};

const MEGABYTE: usize = 1 << 20;
/// Less than this is not worth the system calls of a check.
const CHECKED_FROM: usize = 64 * MEGABYTE;

/// Fails if the system would not let this process have so many `bytes` more, for `what`.
pub(crate) fn check_memory(what: impl std::fmt::Display, bytes: usize) -> Result<()> {
    if bytes < CHECKED_FROM || can_reserve(bytes) && linux_limits().all(|most| bytes < most) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{what} would take about {} MB of memory, which is more than this process can get",
        bytes / MEGABYTE
    )))
}

/// Asks for the addresses and gives them back. No page of them is touched.
fn can_reserve(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let is_granted = probe.try_reserve_exact(bytes).is_ok();
    // The compiler may otherwise leave out an allocation that nothing uses.
    std::hint::black_box(&probe);
    is_granted
}

/// The bytes of the machine and of the container. Linux may grant addresses beyond them, and ends the process when they are used.
fn linux_limits() -> impl Iterator<Item = usize> {
    let read = |file: &str| std::fs::read_to_string(file).unwrap_or_default();
    let machine = read("/proc/meminfo");
    let bytes_of = |key: &str| {
        let kilobytes = machine.split_whitespace().skip_while(|word| *word != key).nth(1)?;
        kilobytes.parse::<usize>().ok()?.checked_mul(1024)
    };
    let container = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .map(|file| read(file).trim().parse().ok());
    let swap = bytes_of("SwapTotal:").unwrap_or(0);
    container
        .into_iter()
        .chain([bytes_of("MemTotal:")])
        .flatten()
        .map(move |own| own.saturating_add(swap))
}
