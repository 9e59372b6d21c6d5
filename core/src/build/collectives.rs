use rustc_hash::FxHashMap;

use super::{Excerpt, LaneSieve};
use crate::{Collective, Events, LaneId};

/// The members of one operation can be this many operations apart in time.
const MARGIN: usize = 64;

/// One lane's collective operations.
#[derive(Debug, Default)]
pub struct Collectives {
    sieve: LaneSieve,
    kept: Excerpt<Collective>,
    earlier: FxHashMap<(u32, LaneId), u32>,
}

impl Collectives {
    pub fn sifted(sieve: &LaneSieve) -> Self {
        Self { sieve: sieve.clone(), kept: Excerpt::new(sieve.range, MARGIN), earlier: FxHashMap::default() }
    }

    pub fn push(&mut self, collective: Collective) {
        if self.sieve.is_chosen {
            self.kept.push_noting(collective.end, collective, |dropped| {
                let is_earlier = dropped.end < self.sieve.range.start;
                *self.earlier.entry((dropped.communicator, dropped.lane)).or_default() += u32::from(is_earlier);
            });
        }
    }

    /// Lanes must come in the order of their ids.
    pub fn add_to(mut self, events: &mut Events) {
        self.kept.items_mut().sort_by_key(|collective| collective.start);
        events.collectives.append(self.kept.items_mut());
        events.earlier_collectives.extend(self.earlier);
    }
}
