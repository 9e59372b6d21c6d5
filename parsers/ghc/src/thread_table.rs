use rustc_hash::FxHashMap;

use crate::source::{Source, ThreadKey};

/// It takes more bytes of a log than this to create, run and stop a thread.
const LEAST_BYTES_PER_THREAD: u64 = 40;

/// A value for each thread. The runtime numbers threads as it creates them, so most numbers can index a vector.
pub struct ThreadTable<T> {
    /// By log: the values, and the number of threads that the log has room for.
    dense: Vec<(Vec<T>, usize)>,
    sparse: FxHashMap<ThreadKey, T>,
}

impl<T: Default> ThreadTable<T> {
    pub fn new(sources: &[Source]) -> Self {
        let room = |source: &Source| (source.blocks.file_len / LEAST_BYTES_PER_THREAD) as usize;
        Self { dense: sources.iter().map(|source| (Vec::new(), room(source))).collect(), sparse: FxHashMap::default() }
    }

    /// An empty one for the same logs.
    pub fn like<U>(other: &ThreadTable<U>) -> Self {
        Self { dense: other.dense.iter().map(|&(_, room)| (Vec::new(), room)).collect(), sparse: FxHashMap::default() }
    }

    /// It may be the default even though `entry` was never called.
    #[inline]
    pub fn get(&self, thread: ThreadKey) -> Option<&T> {
        self.dense[(thread >> 32) as usize].0.get(thread as u32 as usize).or_else(|| self.sparse.get(&thread))
    }

    #[inline]
    pub fn entry(&mut self, thread: ThreadKey) -> &mut T {
        let ((values, room), number) = (&mut self.dense[(thread >> 32) as usize], thread as u32 as usize);
        if number >= values.len() {
            if number >= *room {
                return self.sparse.entry(thread).or_default();
            }
            values.resize_with((number + 1).next_multiple_of(64).min(*room), T::default);
        }
        &mut values[number]
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (ThreadKey, &T)> {
        let dense = (0u64..).zip(&self.dense).flat_map(|(log, (values, _))| (log << 32..).zip(values));
        dense.chain(self.sparse.iter().map(|(&thread, value)| (thread, value)))
    }
}
