//! The ticks of a time axis.

use raceway_core::{Nanos, TimeRange};

use crate::units;

#[derive(Debug, PartialEq, Eq)]
pub struct Axis {
    /// What the ticks count from, when their whole times would be too long to read.
    pub base: Option<String>,
    pub ticks: Vec<(Nanos, String)>,
}

impl Axis {
    /// At most about `most` ticks, at round times from `origin`.
    pub fn new(range: TimeRange, origin: Nanos, most: usize) -> Self {
        let (start, end) = (range.start - origin, range.end - origin);
        let step = round_step(range.duration() / most.max(1) as Nanos);
        let base_step = 10i64.saturating_pow(range.duration().max(1).ilog10() + 1);
        let base = if end / step > 10_000 { start - start.rem_euclid(base_step) } else { 0 };
        let label = |time: Nanos| match (base, units::precise(time - base, end - base, step)) {
            (0, _) if time == 0 => "0".into(),
            (0, whole) => whole,
            (_, offset) => format!("+{offset}"),
        };
        let times =
            (start.div_euclid(step)..=end.div_euclid(step)).map(|index| index * step).filter(|&time| time >= start);
        Self {
            base: (base != 0).then(|| units::precise(base, base, base_step)),
            ticks: times.map(|time| (time + origin, label(time))).collect(),
        }
    }
}

/// The smallest of 1, 2, 5, 10, 20… that is at least `least`.
pub fn round_step(least: i64) -> i64 {
    let decade = 10i64.pow(least.max(1).ilog10());
    [1, 2, 5, 10].into_iter().map(|factor| decade.saturating_mul(factor)).find(|&step| step >= least).unwrap_or(least)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(start: Nanos, end: Nanos) -> (Option<String>, Vec<String>) {
        let axis = Axis::new(TimeRange::new(start + 7, end + 7), 7, 4);
        (axis.base, axis.ticks.into_iter().map(|(_, label)| label).collect())
    }

    #[test]
    fn ticks_are_round_and_share_a_unit() {
        assert_eq!(labels(0, 1_700_000), (None, ["0", "0.5 ms", "1.0 ms", "1.5 ms"].map(String::from).into()));
    }

    #[test]
    fn deep_zoom_counts_from_a_base() {
        let ticks = ["+45 ns", "+50 ns", "+55 ns"].map(String::from).into();
        assert_eq!(labels(2_500_000_143, 2_500_000_159), (Some("2.5000001 s".into()), ticks));
    }
}
