//! Refusing what cannot fit in memory, before any of it is allocated.

use crate::{Error, Result};

const MEGABYTE: usize = 1 << 20;
/// Less than this is not worth the system calls of a check.
const CHECKED_FROM: usize = 64 * MEGABYTE;

/// Fails if the system would not let this process have so many `bytes` more, for `what`.
pub(crate) fn check_memory(what: impl std::fmt::Display, bytes: usize) -> Result<()> {
    if bytes < CHECKED_FROM
        || can_reserve(bytes) && container_limit().is_none_or(|most| bytes < most)
    {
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

/// Linux grants addresses beyond a container's limit, and ends the process when they are used.
fn container_limit() -> Option<usize> {
    ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .into_iter()
        .find_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok())
}
