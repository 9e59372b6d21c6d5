//! The rows named `a => b`, which are call paths or the parts of a phase.

use std::collections::BTreeMap;

use raceway_core::{CallPaths, Phase, RecordedTotal, RoutineId};
use rustc_hash::FxHashMap;

use super::{Builder, Kind, Metric};
use crate::profile::data::Row;

impl Builder {
    /// `routines` is by timer. Paths through anything else, such as a sample, are left out.
    pub(super) fn call_paths(&self, metric: &Metric, routines: &[Option<RoutineId>]) -> CallPaths {
        let (by_name, mut frames) = (self.timers_by_name(), Vec::new());
        let add_path = |(name, &kind): (&String, &Kind)| {
            if kind != Kind::CallPath {
                return None;
            }
            let timers: Vec<_> = name.split(" => ").map(|frame| by_name.get(frame).copied()).collect::<Option<_>>()?;
            if self.is_phase(timers[0]) {
                return None;
            }
            frames.push(timers.into_iter().map(|timer| routines[timer]).collect::<Option<_>>()?);
            Some(frames.len() as u32 - 1)
        };
        let paths: Vec<_> = self.entries.timers.texts().iter().zip(&self.kinds).map(add_path).collect();

        let mut lanes = vec![Vec::new(); self.lanes.len()];
        let recorded = self.by_lane(metric, |row, totals| Some((paths[row.timer as usize]?, totals)));
        recorded.for_each(|(lane, totals)| lanes[lane.index()] = totals);
        CallPaths { frames, lanes }
    }

    /// In a phase profile, `P => f` is all of `f` under the phase `P`, at any depth.
    pub(super) fn phases(&self, metric: &Metric, routines: &[Option<RoutineId>]) -> Vec<Phase> {
        let names = self.entries.timers.texts();
        let is_phase = |timer| self.is_phase(timer);
        if !(0..names.len()).any(is_phase) {
            return Vec::new();
        }
        let by_name = self.timers_by_name();
        let phase_and_routine = |timer: usize| {
            let (phase, inner) = names[timer].split_once(" => ").unwrap_or((&names[timer], &names[timer]));
            let (phase, inner) = (Some(*by_name.get(phase)?).filter(|&phase| is_phase(phase))?, *by_name.get(inner)?);
            Some((phase, routines[inner]?, inner != timer && is_phase(inner)))
        };
        let placements: Vec<_> = (0..names.len()).map(phase_and_routine).collect();

        let mut phases = BTreeMap::<&str, Vec<Vec<RecordedTotal>>>::new();
        for measurement in &metric.measurements {
            for row in measurement.rows.iter().filter(|row| row.calls > 0.0) {
                let Some((phase, routine, is_nested_phase)) = placements[row.timer as usize] else { continue };
                let lanes = phases.entry(&names[phase]).or_insert_with(|| vec![Vec::new(); self.lanes.len()]);
                // What runs in a nested phase is listed under that one only, so here its row stands for all of it.
                let totals =
                    metric.totals(&if is_nested_phase { Row { exclusive: row.inclusive, ..*row } } else { *row });
                let total = RecordedTotal { routine, totals, longest_call_ns: None };
                lanes[self.lanes[&measurement.thread].index()].push(total);
            }
        }
        let mut phases: Vec<_> =
            phases.into_iter().map(|(name, recorded)| Phase { name: name.into(), recorded }).collect();
        // "Iteration 2" comes before "Iteration 10".
        phases
            .sort_by_cached_key(|phase| (phase.name.trim_end_matches(char::is_numeric).to_string(), phase.name.len()));
        phases
    }

    fn is_phase(&self, timer: usize) -> bool {
        self.kinds[timer] == Kind::Flat && self.entries.groups[timer].contains("TAU_PHASE")
    }

    fn timers_by_name(&self) -> FxHashMap<&str, usize> {
        self.entries.timers.texts().iter().map(String::as_str).zip(0..).collect()
    }
}
