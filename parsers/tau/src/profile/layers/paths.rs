//! The rows named `a => b`, which are call paths or the parts of a phase.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use raceway_core::store::TotalsTable;
use raceway_core::{CallPaths, Phase, RecordedTotal, RoutineId, Totals};
use rayon::prelude::*;

use super::{Builder, Kind, MOST_CELLS, Values};

impl Builder {
    /// `routines` is by timer. Paths through anything else, such as a sample, are left out.
    pub(super) fn call_paths(&self, values: &Values, routines: &[Option<RoutineId>]) -> CallPaths {
        let frames_of = |(timer, name): (usize, &String)| {
            let mut timers = name.split(" => ").map(|frame| self.timer_named(frame)).peekable();
            if self.entries.kind(timer) != Kind::CallPath || self.is_phase((*timers.peek()?)?) {
                return None;
            }
            timers.map(|timer| routines[timer?]).collect()
        };
        let by_timer = Vec::from_par_iter(self.entries.timers.texts().par_iter().enumerate().map(frames_of));
        let mut frames = Vec::new();
        let add = |path: Option<_>| {
            frames.push(path?);
            Some(frames.len() as u32 - 1)
        };
        let (paths, mut lanes) =
            (by_timer.into_iter().map(add).collect(), vec![TotalsTable::default(); self.lane_count]);
        values.picked(&paths).for_each(|(lane, table)| lanes[lane.index()] = table);
        CallPaths { frames, lanes }
    }

    pub(super) fn used_call_paths(&self, values: &Values) -> u64 {
        if !self.entries.has(Kind::CallPath) {
            return 0;
        }
        let is_unused =
            Vec::from_iter(self.entries.kinds.iter().map(|&(kind, _)| AtomicBool::new(kind == Kind::CallPath)));
        let rows = values.lanes.par_iter().flat_map_iter(|(_, measurement)| measurement.rows.iter());
        let flags = rows.map(|(timer, _)| &is_unused[timer as usize]);
        // Looking first spares the cores from writing to memory that they share.
        flags.filter(|flag| flag.load(Relaxed) && flag.swap(false, Relaxed)).count() as u64
    }

    /// In a phase profile, `P => f` is all of `f` under the phase `P`, at any depth. `None` if there are too many.
    pub(super) fn phases(&self, values: &Values, routines: &[Option<RoutineId>]) -> Option<Vec<Phase>> {
        let names = self.entries.timers.texts();
        match (0..names.len()).filter(|&timer| self.is_phase(timer)).count() {
            0 => return Some(Vec::new()),
            phases if phases.saturating_mul(self.lane_count) > MOST_CELLS => return None,
            _ => {}
        }
        let phase_and_routine = |timer: usize| {
            let (phase, inner) = names[timer].split_once(" => ").unwrap_or((&names[timer], &names[timer]));
            let (phase, inner) =
                (self.timer_named(phase).filter(|&phase| self.is_phase(phase))?, self.timer_named(inner)?);
            Some((phase, routines[inner]?, inner != timer && self.is_phase(inner)))
        };
        let placements: Vec<_> = (0..names.len()).map(phase_and_routine).collect();

        let mut phases = BTreeMap::<&str, Vec<Vec<RecordedTotal>>>::new();
        for (lane, measurement) in &values.lanes {
            for (timer, totals) in measurement.rows.iter() {
                let Some((phase, routine, is_nested_phase)) = placements[timer as usize] else { continue };
                let lanes = phases.entry(&names[phase]).or_insert_with(|| vec![Vec::new(); self.lane_count]);
                // What runs in a nested phase is listed under that one only, so here its row stands for all of it.
                let totals = if is_nested_phase { Totals { exclusive: totals.inclusive, ..totals } } else { totals };
                lanes[lane.index()].push(RecordedTotal { routine, totals, longest_call_ns: None });
            }
        }
        let mut phases: Vec<_> =
            phases.into_iter().map(|(name, recorded)| Phase { name: name.into(), recorded }).collect();
        // "Iteration 2" comes before "Iteration 10".
        phases
            .sort_by_cached_key(|phase| (phase.name.trim_end_matches(char::is_numeric).to_string(), phase.name.len()));
        Some(phases)
    }

    fn is_phase(&self, timer: usize) -> bool {
        self.entries.kind(timer) == Kind::Flat && self.entries.groups_of(timer).contains("TAU_PHASE")
    }

    fn timer_named(&self, name: &str) -> Option<usize> {
        self.entries.timers.find(name.as_bytes()).map(|timer| timer as usize)
    }
}
