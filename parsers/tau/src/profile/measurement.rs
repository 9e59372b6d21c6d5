//! One thread's timers by one metric, packed as soon as they are read.

use std::sync::Arc;

use raceway_core::store::TotalsTable;
use raceway_core::{Totals, Unit};

use super::dictionary::{Kind, Timer};

/// The metrics that are elapsed time, the most telling first.
const WALL_CLOCKS: [&str; 9] = [
    "TIME",
    "GET_TIME_OF_DAY",
    "P_WALL_CLOCK_TIME",
    "LINUX_TIMERS",
    "BGL_TIMERS",
    "BGP_TIMERS",
    "BGQ_TIMERS",
    "CRAY_TIMERS",
    "TAUGPU_TIME",
];
const CPU_CLOCKS: [&str; 2] = ["CPU_TIME", "P_VIRTUAL_TIME"];

/// Keeps the sum of a lane's values within the model's limit for times.
const LARGEST_VALUE: i64 = 1 << 60;

const COUNTS: Unit = Unit::Count { step: 1.0 };
/// For a metric that ParaProf derived, which can be a ratio.
const MILLIONTHS: Unit = Unit::Count { step: 1e-6 };
const LARGEST_RATIO: f64 = 1e9;

/// The most telling metric is the least.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Metric {
    rank: usize,
    pub name: Arc<str>,
}

impl Metric {
    pub fn new(name: &str) -> Self {
        let rank = WALL_CLOCKS.iter().chain(&CPU_CLOCKS).position(|clock| name.eq_ignore_ascii_case(clock));
        Self { rank: rank.unwrap_or(usize::MAX), name: name.into() }
    }

    pub fn is_wall_clock(&self) -> bool {
        self.rank < WALL_CLOCKS.len()
    }

    fn is_time(&self) -> bool {
        self.rank < usize::MAX
    }
}

/// One timer as a file has it. Times are microseconds.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub timer: Timer,
    pub calls: f64,
    pub child_calls: f64,
    pub exclusive: f64,
    pub inclusive: f64,
}

#[derive(Debug)]
pub struct Measurement {
    pub metric: Metric,
    /// By the timers' numbers.
    pub rows: TotalsTable,
    unit: Unit,
    has_large_counts: bool,
    /// The exclusive values of the flat timers, and of those among them that are not start-up or shutdown.
    pub total: i64,
    pub main_total: i64,
    /// Negative, or not a number.
    pub impossible_values: u64,
}

/// Keeps its memory from one measurement to the next.
#[derive(Default)]
pub struct Packer(Vec<(u32, Totals)>);

impl Packer {
    #[inline]
    pub fn pack(&mut self, metric: &Metric, rows: impl Iterator<Item = Row> + Clone) -> Measurement {
        let has_large_counts = !metric.is_time() && rows.clone().any(|row| row.exclusive >= LARGEST_RATIO);
        let has_fractions = || rows.clone().any(|row| row.exclusive.fract() > 0.0 || row.inclusive.fract() > 0.0);
        let (unit, scale) = match metric.is_time() {
            true => (Unit::Nanoseconds, 1e3),
            false if !has_large_counts && has_fractions() => (MILLIONTHS, 1e6),
            false => (COUNTS, 1.0),
        };
        let (mut total, mut main_total, mut impossible_values) = (0, 0, 0);
        self.0.clear();
        // Old versions list every timer in every thread, with no calls where it never ran.
        for Row { timer, calls, child_calls, exclusive, inclusive } in rows.filter(|row| row.calls > 0.0) {
            let [exclusive, inclusive] = [exclusive, inclusive].map(|value| whole(value * scale));
            impossible_values += u64::from(exclusive.is_none()) + u64::from(inclusive.is_none());
            let [calls, child_calls, exclusive, inclusive] =
                [whole(calls), whole(child_calls), exclusive, inclusive].map(Option::unwrap_or_default);
            let own = if timer.kind == Kind::Flat { exclusive } else { 0 };
            total = LARGEST_VALUE.min(total + own);
            main_total = LARGEST_VALUE.min(main_total + if timer.is_start_up { 0 } else { own });
            self.0.push((timer.number, Totals { calls, child_calls, inclusive, exclusive }));
        }
        let (metric, rows) = (metric.clone(), TotalsTable::new(&self.0));
        Measurement { metric, rows, unit, has_large_counts, total, main_total, impossible_values }
    }
}

/// Rounds without `f64::round`, which is a library call on x86-64.
#[inline(always)]
fn whole(value: f64) -> Option<i64> {
    if (0.0..LARGEST_VALUE as f64).contains(&value) {
        Some((value + 0.5) as i64)
    } else {
        (value > 0.0 && value.is_finite()).then_some(LARGEST_VALUE)
    }
}

/// Brings all threads' measurements by one metric to one unit.
pub fn unify<'a>(measurements: impl Iterator<Item = &'a mut Measurement>) -> Unit {
    let measurements = Vec::from_iter(measurements);
    let unit = match measurements.first() {
        Some(first) if first.metric.is_time() => Unit::Nanoseconds,
        _ if measurements.iter().any(|own| own.has_large_counts) => COUNTS,
        _ if measurements.iter().any(|own| own.unit == MILLIONTHS) => MILLIONTHS,
        _ => COUNTS,
    };
    for own in measurements.into_iter().filter(|own| own.unit != unit) {
        let convert = |value: i64| match unit {
            COUNTS => (value + 500_000) / 1_000_000,
            _ => value.saturating_mul(1_000_000).min(LARGEST_VALUE),
        };
        let convert = |(timer, totals): (u32, Totals)| {
            (timer, Totals { inclusive: convert(totals.inclusive), exclusive: convert(totals.exclusive), ..totals })
        };
        (own.rows, own.unit) = (own.rows.iter().map(convert).collect(), unit);
    }
    unit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_millionths_if_any_thread_has_a_fraction_and_none_a_large_one() {
        let unified = |values: &[f64]| {
            let timer = Timer { number: 0, kind: Kind::Flat, is_start_up: false };
            let row = |value| Row { timer, calls: 1.0, child_calls: 0.0, exclusive: value, inclusive: value };
            let pack = |&value| Packer::default().pack(&Metric::new("IPC"), [row(value)].into_iter());
            let mut all = Vec::from_iter(values.iter().map(pack));
            let unit = unify(all.iter_mut());
            (unit, Vec::from_iter(all.iter().flat_map(|own| own.rows.iter()).map(|(_, totals)| totals.exclusive)))
        };
        assert_eq!(unified(&[2.0, 3.0]), (COUNTS, vec![2, 3]));
        assert_eq!(unified(&[2.0, 0.75]), (MILLIONTHS, vec![2_000_000, 750_000]));
        assert_eq!(unified(&[2e9, 0.75]), (COUNTS, vec![2_000_000_000, 1]));
    }
}
