//! What changed between runs. The first run of a comparison is its baseline.

mod alignment;
mod changes;
mod matching;
mod metadata;
mod scaling;
mod sentence;
mod tree;

use std::sync::Arc;

use raceway_core::query::{LaneSet, Period, Profile, Scope, fold_lanes, profile};
use raceway_core::{Nanos, Routine, Totals, Unit, Value};
use rayon::prelude::*;

pub use alignment::Anchor;
pub use changes::{Cause, Change, ChangeTable, Stage};
pub use matching::{Matching, NothingShared, SharedLayer, shared_layers};
pub use metadata::metadata;
pub use scaling::{Scaling, ScalingPoint};
pub use tree::DifferenceTree;

use crate::breakdown::Measure;

/// How the lanes' values become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Across {
    PerWorker,
    Sum,
    Max,
}

impl Across {
    pub const ALL: [Self; 3] = [Self::PerWorker, Self::Sum, Self::Max];

    pub fn name(self) -> &'static str {
        match self {
            Self::PerWorker => "per worker",
            Self::Sum => "summed over lanes",
            Self::Max => "max over lanes",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub measure: Measure,
    pub across: Across,
}

impl Default for Options {
    fn default() -> Self {
        Self { measure: Measure::Exclusive, across: Across::PerWorker }
    }
}

impl Options {
    pub const MEASURES: [Measure; 4] = [Measure::Exclusive, Measure::Inclusive, Measure::Calls, Measure::PerCall];

    /// What is shown beside the calls.
    fn time_measure(self) -> Measure {
        if self.measure == Measure::Calls { Measure::Exclusive } else { self.measure }
    }
}

/// One routine in one run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    /// Summed over lanes.
    pub totals: Totals,
    /// As the options ask. A layer of counts has those in place of a time.
    pub calls: f64,
    pub time: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// An index in the matching's entries.
    pub entry: usize,
    /// By run. `None` where a run lacks the routine.
    pub sides: Vec<Option<Side>>,
}

#[derive(Debug)]
pub struct Comparison {
    pub matching: Arc<Matching>,
    pub names: Vec<String>,
    pub options: Options,
    /// By run.
    pub scopes: Vec<Scope>,
    pub profiles: Vec<Profile>,
    pub rows: Vec<Row>,
}

impl Comparison {
    /// `parts` says which part of each run counts.
    pub fn new(matching: Arc<Matching>, names: Vec<String>, parts: Vec<(Period, LaneSet)>, options: Options) -> Self {
        let scope = |((period, lanes), &layer)| Scope { layer, period, lanes };
        let scopes: Vec<_> = parts.into_iter().zip(&matching.layers).map(scope).collect();
        let profiles: Vec<_> = matching.runs.par_iter().zip(&scopes).map(|(run, scope)| profile(run, scope)).collect();
        let mut comparison = Self { matching, names, options, scopes, profiles, rows: Vec::new() };

        let mut sides = vec![vec![None; comparison.scopes.len()]; comparison.matching.entry_count()];
        for (run, profile) in comparison.profiles.iter().enumerate() {
            let largest = (options.across == Across::Max).then(|| comparison.largest_on_a_lane(run));
            let lanes = if options.across == Across::Sum { 1.0 } else { comparison.lanes(run).max(1) as f64 };
            for &raceway_core::query::Row { routine, totals, .. } in &profile.rows {
                let shared_by = if options.measure == Measure::PerCall { 1.0 } else { lanes };
                let spread = [totals.calls as f64 / lanes, options.time_measure().of(totals) / shared_by];
                let [calls, time] = largest.as_ref().map_or(spread, |largest| largest[routine.index()]);
                let side = Side { totals, calls, time: time * comparison.step(run) };
                sides[comparison.matching.entry_of(run, routine)][run] = Some(side);
            }
        }
        let rows = sides.into_iter().enumerate().map(|(entry, sides)| Row { entry, sides });
        comparison.rows = rows.filter(|row| row.sides.iter().any(Option::is_some)).collect();
        comparison
    }

    /// By routine: the most calls, and the most time.
    fn largest_on_a_lane(&self, run: usize) -> Vec<[f64; 2]> {
        let routines = self.matching.layer(run).routines.len();
        let larger = |one: [f64; 2], other: [f64; 2]| [one[0].max(other[0]), one[1].max(other[1])];
        let pieces = fold_lanes(&self.matching.runs[run], &self.scopes[run], |largest: &mut Vec<_>, lane| {
            largest.resize(routines, [0.0; 2]);
            for &(routine, totals) in lane.rows {
                let own = [totals.calls as f64, self.options.time_measure().of(totals)];
                largest[routine.index()] = larger(largest[routine.index()], own);
            }
        });
        (0..routines).map(|routine| pieces.iter().map(|piece| piece[routine]).fold([0.0; 2], larger)).collect()
    }

    /// What a value of 1 in a run's layer stands for.
    pub fn step(&self, run: usize) -> f64 {
        self.matching.layer(run).unit.step()
    }

    pub fn is_time(&self) -> bool {
        self.matching.layer(0).unit == Unit::Nanoseconds
    }

    /// A time, or a count if the layers measure those.
    pub fn amount(&self, value: f64) -> Value<'static> {
        if self.is_time() { Value::Time(value.round() as Nanos) } else { Value::Amount(value) }
    }

    pub fn lanes(&self, run: usize) -> usize {
        self.profiles[run].lanes.len()
    }

    /// `None` for a profile that measured no elapsed time.
    pub fn elapsed_ns(&self, run: usize) -> Option<Nanos> {
        Some(self.profiles[run].range.duration()).filter(|&ns| ns > 0)
    }

    /// By what part of the baseline's elapsed time a run took longer.
    pub fn slowdown(&self, run: usize) -> Option<f64> {
        let (before, after) = self.elapsed_ns(0).zip(self.elapsed_ns(run))?;
        Some((after - before) as f64 / before as f64)
    }

    pub fn routine(&self, row: &Row) -> &Routine {
        self.matching.routine(row.entry)
    }

    /// A routine's exclusive value, summed over a run's lanes.
    pub fn exclusive(&self, row: &Row, run: usize) -> f64 {
        row.sides[run].map_or(0.0, |side| side.totals.exclusive as f64 * self.step(run))
    }

    pub fn per_worker(&self, row: &Row, run: usize) -> f64 {
        self.exclusive(row, run) / self.lanes(run).max(1) as f64
    }

    /// Of the exclusive value per worker, from the baseline to `run`.
    pub fn growth(&self, row: &Row, run: usize) -> f64 {
        self.per_worker(row, run) - self.per_worker(row, 0)
    }
}
