//! Routines × lanes: the numbers behind the bars of the Lanes view.

use std::collections::BTreeSet;

use raceway_core::query::{LaneProfile, Row, Scope, fold_lanes, profile};
use raceway_core::{Class, LaneId, Layer, Routine, RoutineId, Run, Statistics, Totals};

use crate::{units, utilization};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Exclusive,
    Inclusive,
    Calls,
    ChildCalls,
    /// Inclusive.
    PerCall,
}

impl Measure {
    pub const ALL: [Self; 5] = [Self::Exclusive, Self::Inclusive, Self::Calls, Self::ChildCalls, Self::PerCall];

    pub fn name(self) -> &'static str {
        match self {
            Self::Exclusive => "Exclusive",
            Self::Inclusive => "Inclusive",
            Self::Calls => "Calls",
            Self::ChildCalls => "Child calls",
            Self::PerCall => "Per call",
        }
    }

    pub fn needs_calls(self) -> bool {
        !matches!(self, Self::Exclusive | Self::Inclusive)
    }

    /// Whether the values of several routines have a sum that means anything.
    pub fn adds_up(self) -> bool {
        !matches!(self, Self::Inclusive | Self::PerCall)
    }

    pub fn of(self, totals: Totals) -> f64 {
        match self {
            Self::Exclusive => totals.exclusive as f64,
            Self::Inclusive => totals.inclusive as f64,
            Self::Calls => totals.calls as f64,
            Self::ChildCalls => totals.child_calls as f64,
            Self::PerCall if totals.calls == 0 => 0.0,
            Self::PerCall => totals.inclusive as f64 / totals.calls as f64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    ByValue,
    ByName,
    /// Work first, and by name within a class, so that the bars of different runs are alike.
    ByClass,
    /// By the routines' values on this lane.
    AsOnLane(LaneId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub measure: Measure,
    /// Of each lane's total, hidden groups included. A value per call has no total.
    pub in_percent: bool,
    pub order: Order,
    /// How many routines get a column of their own.
    pub top: usize,
    pub hidden_groups: BTreeSet<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            measure: Measure::Exclusive,
            in_percent: false,
            order: Order::ByValue,
            top: 12,
            hidden_groups: BTreeSet::new(),
        }
    }
}

impl Options {
    fn is_share(&self) -> bool {
        self.in_percent && self.measure != Measure::PerCall
    }

    /// A value of a [`Breakdown`] of `layer`, for people to read.
    pub fn text(&self, layer: &Layer, value: f64) -> String {
        match self.measure {
            _ if self.is_share() => units::percent(value),
            Measure::Calls | Measure::ChildCalls => units::number(value),
            _ => units::value(layer.unit, value),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Breakdown {
    /// `None`, at the end, stands for all other routines.
    pub columns: Vec<Option<RoutineId>>,
    /// Each lane, with a value for each column.
    pub lanes: Vec<(LaneId, Vec<f64>)>,
    /// By column, over all lanes. A lane without the routine counts as zero.
    pub statistics: Vec<Statistics>,
}

impl Breakdown {
    /// The largest routines, and the rest as one. Of several lanes, idle time is left out: it would make all equal.
    pub fn of_routines(run: &Run, scope: &Scope, options: &Options) -> Self {
        let layer = run.layer(scope.layer);
        let is_shown = |row: &Row| {
            let Routine { group, class, .. } = layer.routine(row.routine);
            let is_wanted =
                !options.hidden_groups.contains(&**group) && (*class != Class::Idle || scope.lanes.len() == 1);
            is_wanted && options.measure.of(row.totals) > 0.0
        };
        let mut rows: Vec<_> = profile(run, scope).rows.into_iter().filter(is_shown).collect();
        rows.sort_by(|one, other| options.measure.of(other.totals).total_cmp(&options.measure.of(one.totals)));
        if let Order::AsOnLane(lane) = options.order {
            let mut on_lane = vec![0.0; layer.routines.len()];
            let reference = profile(run, &Scope { lanes: lane.into(), ..scope.clone() });
            reference.rows.iter().for_each(|row| on_lane[row.routine.index()] = options.measure.of(row.totals));
            rows.sort_by(|one, other| on_lane[other.routine.index()].total_cmp(&on_lane[one.routine.index()]));
        }
        let mut own: Vec<_> = rows.iter().map(|row| row.routine).collect();
        let rest = own.split_off(options.top.min(own.len()));
        if matches!(options.order, Order::ByName | Order::ByClass) {
            let class = |routine| (options.order == Order::ByClass).then_some(layer.routine(routine).class);
            own.sort_by_cached_key(|&routine| (class(routine), layer.routine(routine).name.to_lowercase()));
        }
        Self::new(run, scope, options, own, &rest)
    }

    /// One column. The lanes are in their own order, unless the order is by value.
    pub fn of_routine(run: &Run, scope: &Scope, options: &Options, routine: RoutineId) -> Self {
        let mut breakdown = Self::new(run, scope, options, vec![routine], &[]);
        if options.order == Order::ByValue {
            breakdown.lanes.sort_by(|(_, one), (_, other)| other[0].total_cmp(&one[0]));
        }
        breakdown
    }

    fn new(run: &Run, scope: &Scope, options: &Options, own: Vec<RoutineId>, rest: &[RoutineId]) -> Self {
        let mut column_of = vec![None; run.layer(scope.layer).routines.len()];
        own.iter().enumerate().for_each(|(column, routine)| column_of[routine.index()] = Some(column));
        rest.iter().for_each(|routine| column_of[routine.index()] = Some(own.len()));
        let columns: Vec<_> = own.into_iter().map(Some).chain(rest.first().map(|_| None)).collect();

        let add_lane = |lanes: &mut Vec<_>, lane: &LaneProfile| {
            let (mut sums, mut whole) = (vec![Totals::default(); columns.len()], Totals::default());
            for &(routine, totals) in lane.rows {
                column_of[routine.index()].into_iter().for_each(|column| sums[column].add(totals));
                // Inclusive values overlap, so their whole is the sum of the exclusive ones.
                whole.add(Totals { inclusive: totals.exclusive, ..totals });
            }
            let scale = if options.is_share() { options.measure.of(whole).max(1.0) } else { 1.0 };
            lanes.push((lane.lane, sums.into_iter().map(|sum| options.measure.of(sum) / scale).collect::<Vec<_>>()));
        };
        let lanes = fold_lanes(run, scope, add_lane).concat();
        let statistics =
            (0..columns.len()).map(|column| lanes.iter().map(|(_, values)| values[column]).collect()).collect();
        Self { columns, lanes, statistics }
    }

    /// The lanes in each of `steps` equal ranges from the first column's least value to its greatest.
    pub fn histogram(&self, steps: usize) -> Vec<Vec<LaneId>> {
        let Statistics { min, max, .. } = self.statistics[0];
        utilization::histogram(self.lanes.iter().map(|(lane, values)| (*lane, (values[0] - min) / (max - min))), steps)
    }
}
