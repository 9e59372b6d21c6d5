use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::LoadError;

/// How far a load has come, shared between the loading threads and whoever waits for them.
#[derive(Debug, Default)]
pub struct Progress {
    expected: AtomicU64,
    done: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// Adds to the work to do. The parser chooses the unit, usually bytes.
    pub fn expect(&self, work: u64) {
        self.expected.fetch_add(work, Relaxed);
    }

    /// Counts finished work, and fails once the load is cancelled.
    pub fn advance(&self, work: u64) -> Result<(), LoadError> {
        self.done.fetch_add(work, Relaxed);
        if self.cancelled.load(Relaxed) { Err(LoadError::Cancelled) } else { Ok(()) }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn fraction(&self) -> f32 {
        (self.done.load(Relaxed) as f32 / self.expected.load(Relaxed).max(1) as f32).min(1.0)
    }
}
