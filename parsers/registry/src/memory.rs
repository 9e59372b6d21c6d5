//! Stops a load that is about to use up the memory, before the system kills the program for it.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use raceway_core::Progress;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// A load takes a megabyte or two in a millisecond and core.
const INTERVAL: Duration = Duration::from_millis(20);

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    pub needed: u64,
    pub free: u64,
}

/// Runs a load, and cancels it if it will not fit.
pub fn guarded<T>(progress: &Progress, load: impl FnOnce() -> T) -> Result<T, Shortage> {
    std::thread::scope(|scope| {
        let (loading, ended) = channel::<()>();
        let guard = scope.spawn(move || {
            let (mut system, mut used_before) = (None, None);
            while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let (used, free) = used_and_free(system.get_or_insert_with(|| System::new().ok()).as_mut()?)?;
                let grown = used.saturating_sub(*used_before.get_or_insert(used));
                if let Some(shortage) = shortage(grown, free, progress.fraction().into()) {
                    progress.cancel();
                    return Some(shortage);
                }
            }
            None
        });
        let loaded = load();
        drop(loading);
        guard.join().ok().flatten().map_or(Ok(loaded), Err)
    })
}

/// A load that has done `fraction` of its work is short of memory if little is left, or if it plainly heads there.
fn shortage(grown: u64, free: u64, fraction: f64) -> Option<Shortage> {
    let room = grown + free;
    let needed = if fraction > 0.0 { (grown as f64 / fraction) as u64 } else { grown };
    let is_short = grown > free * 8 || (grown > room / 5 && needed > room + room / 2);
    is_short.then_some(Shortage { needed: needed.max(room), free: room })
}

/// By this process. What is free is the least that the machine, a container or a batch system leaves it.
fn used_and_free(system: &mut System) -> Option<(u64, u64)> {
    let own = sysinfo::get_current_pid().ok()?;
    system.refresh_memory();
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[own]),
        false,
        ProcessRefreshKind::nothing().with_memory(),
    );
    let process = system.process(own)?;
    // A control group counts cached files as used, though it gives them up when it must.
    let in_group = process.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    // A growing list needs addresses for twice its size, and threads reserve some that they never use.
    let of_addresses =
        address_limit().map(|limit| (limit.saturating_sub(96 << 20) / 3 * 2).saturating_sub(process.memory()));
    // A window reserves gigabytes of them.
    let unreserved = address_limit().map(|limit| limit.saturating_sub(process.virtual_memory() + (32 << 20)));
    let free = [in_group, of_addresses, unreserved].into_iter().flatten().fold(system.available_memory(), u64::min);
    Some((process.memory(), free))
}

/// That of `ulimit -v`.
fn address_limit() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(unix))]
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_load_is_stopped_early_only_if_it_plainly_will_not_fit() {
        assert_eq!(shortage(250, 750, 0.05), Some(Shortage { needed: 5000, free: 1000 }));
        assert_eq!(shortage(900, 100, 0.99), Some(Shortage { needed: 1000, free: 1000 }));
        for (grown, fraction) in [(100, 0.01), (500, 0.0), (500, 0.4), (800, 0.95)] {
            assert_eq!(shortage(grown, 1000 - grown, fraction), None);
        }
    }
}
