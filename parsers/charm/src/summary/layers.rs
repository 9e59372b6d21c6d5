//! Puts the PEs' bins and totals into layers.

use std::collections::BTreeMap;

use raceway_core::build::{LayerBuilder, RunBuilder};
use raceway_core::store::{BinnedRoutine, Bins, Series};
use raceway_core::{Class, LaneId, LayerInfo, Phase, RecordedTotal, Routine, RoutineId, Totals};

use super::pe::Pe;
use super::sum::NANOS_PER_MICRO;
use super::totals::{EntryTotals, List};
use crate::entries::{self, PACKING, Role};
use crate::sts::Sts;

const ENTRY_METHODS: LayerInfo = LayerInfo {
    id: "entries",
    name: "Entry methods",
    meaning: "Time in each entry method. Nested calls count for the outermost one.",
    gap: Some(("Busy, unattributed", Class::Unattributed)),
    counts_calls: true,
};

/// The index of each layer in the arrays below.
const MAIN: usize = 0;
const PACKED: usize = 1;

pub struct Layers<'a> {
    sts: &'a Sts,
    layers: [LayerBuilder; 2],
    /// By entry method: its layer and routine.
    routines: BTreeMap<u32, (usize, RoutineId)>,
    /// Idle, overhead, silent, start-up and lost.
    fillers: [RoutineId; 5],
    phases: BTreeMap<u32, Vec<Vec<RecordedTotal>>>,
}

impl<'a> Layers<'a> {
    pub fn new(sts: &'a Sts, knows_idle_time: bool) -> Self {
        let mut layers = [ENTRY_METHODS, PACKING].map(LayerBuilder::new);
        let fillers = [
            (if knows_idle_time { "Idle" } else { "Idle or overhead" }, Class::Idle),
            ("Scheduler overhead", Class::Overhead),
            ("Tracing off, or overhead", Class::Unknown),
            ("Start-up", Class::Startup),
        ];
        let [idle, overhead, silent, start_up] =
            fillers.map(|(name, class)| layers[MAIN].add_apart(Routine::filler(name, class)));
        let fillers = [idle, overhead, silent, start_up, RoutineId::UNRECORDED];
        Self { sts, layers, routines: BTreeMap::new(), fillers, phases: BTreeMap::new() }
    }

    pub fn add(&mut self, lane: LaneId, pe: Pe) {
        let (states, unit_ns) = (pe.states, pe.header.bin_ns as f64 / 100.0);
        let in_percent = |routine, time| BinnedRoutine { routine, unit_ns, time, calls: Series::default() };
        let fillers =
            self.fillers.into_iter().zip([states.idle, states.overhead, states.silent, states.start_up, states.lost]);
        let fillers = fillers.filter(|(routine, time)| *routine != RoutineId::UNRECORDED || !time.is_empty());
        let mut binned = [fillers.map(|(routine, time)| in_percent(routine, time)).collect(), Vec::new()];
        binned[MAIN].extend(states.log_writing.map(|(entry, time)| in_percent(self.routine(entry).1, time)));
        if let Some(mut detail) = pe.detail {
            // A call of under a microsecond has no time.
            detail.calls.rows.keys().for_each(|&entry| _ = detail.micros.rows.entry(entry).or_default());
            for (entry, time) in detail.micros.rows {
                let ((layer, routine), calls) = (self.routine(entry), detail.calls.rows.remove(&entry));
                let unit_ns = NANOS_PER_MICRO as f64;
                binned[layer].push(BinnedRoutine { routine, unit_ns, time, calls: calls.unwrap_or_default() });
            }
        }

        let recorded = self.recorded(&pe.totals);
        for ((layer, routines), recorded) in self.layers.iter_mut().zip(binned).zip(recorded) {
            if !routines.is_empty() {
                layer.set_bins(lane, Bins { width_ns: pe.header.bin_ns, count: pe.header.bins, routines });
            }
            if !recorded.is_empty() {
                layer.set_recorded(lane, recorded);
            }
        }
        for (phase, totals) in &pe.phases {
            let [recorded, _packing] = self.recorded(totals);
            let lanes = self.phases.entry(*phase).or_default();
            lanes.resize_with(lane.index(), Vec::new);
            lanes.push(recorded);
        }
    }

    pub fn finish(mut self, run: &mut RunBuilder) {
        for (number, recorded) in self.phases {
            self.layers[MAIN].add_phase(Phase { name: format!("Phase {number}"), recorded });
        }
        self.layers.into_iter().for_each(|layer| run.add_layer(layer));
    }

    fn routine(&mut self, entry: u32) -> (usize, RoutineId) {
        *self.routines.entry(entry).or_insert_with(|| {
            let layer = if entries::role(self.sts, entry) == Role::Packing { PACKED } else { MAIN };
            (layer, self.layers[layer].intern(entries::routine(self.sts, entry)))
        })
    }

    /// By layer, the entry methods that ran.
    fn recorded(&mut self, totals: &EntryTotals) -> [Vec<RecordedTotal>; 2] {
        let mut recorded = [Vec::new(), Vec::new()];
        for entry in totals.entries() {
            let of = |list: &Option<List>| list.as_ref().map(|list| list.of(entry));
            let (layer, routine) = self.routine(entry);
            let longest_call_ns = of(&totals.longest_micros).map(|micros| micros * NANOS_PER_MICRO);
            let totals =
                Totals::flat(of(&totals.calls).unwrap_or(0), of(&totals.micros).unwrap_or(0) * NANOS_PER_MICRO);
            recorded[layer].push(RecordedTotal { routine, totals, longest_call_ns });
        }
        recorded
    }
}
