use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use raceway_core::build::LayerBuilder;
use raceway_core::{Routine, RoutineId};

const LEAST_SLOTS: usize = 2048;
const MOST_PROBES: usize = 16;

/// A layer's routines by the ids of a trace, for all threads at once. Each is added when its id is first used, and
/// only that takes a lock.
pub struct RoutineIds<'a> {
    layer: &'a Mutex<LayerBuilder>,
    /// A hash table of an id above its routine. Zero is an empty slot, since no id stands for the gap.
    slots: Box<[AtomicU64]>,
}

impl<'a> RoutineIds<'a> {
    /// `count` is how many ids the trace defines. Others work too, though a great many of them are slow.
    pub fn new(layer: &'a Mutex<LayerBuilder>, count: usize) -> Self {
        let len = (count * 2).next_power_of_two().max(LEAST_SLOTS);
        Self { layer, slots: (0..len).map(|_| AtomicU64::new(0)).collect() }
    }

    #[inline(always)]
    pub fn get(&self, id: u32, describe: impl FnOnce() -> Routine) -> RoutineId {
        routine_in(self.slot(id, 0).load(Relaxed), id).unwrap_or_else(|| self.search_or_add(id, describe))
    }

    /// Ids that count up get neighbouring slots.
    #[inline(always)]
    fn slot(&self, id: u32, probe: usize) -> &AtomicU64 {
        let spread = (id >> 16).wrapping_mul(0x9e37_79b9) >> 8;
        &self.slots[(id.wrapping_add(spread) as usize).wrapping_add(probe * probe) & (self.slots.len() - 1)]
    }

    #[cold]
    fn search_or_add(&self, id: u32, describe: impl FnOnce() -> Routine) -> RoutineId {
        let mut slots = (0..MOST_PROBES).map(|probe| self.slot(id, probe));
        slots.clone().find_map(|slot| routine_in(slot.load(Relaxed), id)).unwrap_or_else(|| {
            let described = describe();
            let routine = self.layer.lock().unwrap_or_else(PoisonError::into_inner).intern(described);
            let entry = u64::from(id) << 32 | u64::from(routine.0);
            slots.any(|slot| slot.compare_exchange(0, entry, Relaxed, Relaxed).err().is_none_or(|old| old == entry));
            routine
        })
    }
}

#[inline(always)]
fn routine_in(entry: u64, id: u32) -> Option<RoutineId> {
    (entry != 0 && entry >> 32 == u64::from(id)).then_some(RoutineId(entry as u32))
}

#[cfg(test)]
mod tests {
    use raceway_core::Class;

    use super::*;
    use crate::classes::FLUSHES;

    #[test]
    fn ids_keep_their_routines_when_there_are_more_than_fit() {
        let layer = Mutex::new(LayerBuilder::new(FLUSHES));
        let ids = RoutineIds::new(&layer, 0);
        let routines = || (0..5000u32).map(|n| ids.get(n << 19, || Routine::new(n.to_string(), "", Class::Useful)).0);
        assert!(routines().eq(2..5002) && routines().eq(2..5002));
    }
}
