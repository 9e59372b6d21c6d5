//! The one place where time becomes a position on screen.

use raceway_core::{Nanos, TimeRange};

/// Zoomed in all the way, a nanosecond is a tenth of the view.
const NARROWEST_NS: f64 = 10.0;

/// The part of a run that is in view. Positions are fractions of the view's width, from 0 at its left edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    bounds: TimeRange,
    /// From the start of `bounds`, so that it keeps fractions of a nanosecond whatever the trace's clock reads.
    offset_ns: f64,
    width_ns: f64,
}

impl Viewport {
    /// Shows `range`, as far as it lies in `bounds`.
    pub fn new(bounds: TimeRange, range: TimeRange) -> Self {
        let width_ns = (range.duration() as f64).max(NARROWEST_NS);
        let offset_ns = (range.start - bounds.start) as f64 - (width_ns - range.duration() as f64) / 2.0;
        Self { bounds, offset_ns, width_ns }.within_bounds()
    }

    /// Shows `range` instead.
    pub fn showing(self, range: TimeRange) -> Self {
        Self::new(self.bounds, range)
    }

    /// Shows `range` with a margin, so that both its ends can be seen.
    pub fn around(self, range: TimeRange) -> Self {
        self.showing(range).zoomed(1.0 / 1.1, 0.5)
    }

    /// The same view on a clock that reads `lead_ns` more.
    pub fn shifted(self, lead_ns: Nanos) -> Self {
        Self { bounds: self.bounds.shifted(lead_ns), ..self }
    }

    pub fn bounds(self) -> TimeRange {
        self.bounds
    }

    pub fn width_ns(self) -> f64 {
        self.width_ns
    }

    /// All that is in view.
    pub fn range(self) -> TimeRange {
        TimeRange::new(self.time_at(0.0), self.bounds.start + (self.offset_ns + self.width_ns).ceil() as Nanos)
    }

    pub fn position_of(self, time: Nanos) -> f64 {
        ((time - self.bounds.start) as f64 - self.offset_ns) / self.width_ns
    }

    /// The nanosecond that `position` lies in.
    pub fn time_at(self, position: f64) -> Nanos {
        self.bounds.start + (self.offset_ns + position.clamp(-1.0, 2.0) * self.width_ns).floor() as Nanos
    }

    /// Magnifies by `factor`. The moment at `position` stays where it is.
    pub fn zoomed(self, factor: f64, position: f64) -> Self {
        let width_ns = (self.width_ns / factor).clamp(NARROWEST_NS, self.widest_ns());
        Self { offset_ns: self.offset_ns + position * (self.width_ns - width_ns), width_ns, ..self }.within_bounds()
    }

    /// Moves on by `distance` widths of the view.
    pub fn panned(self, distance: f64) -> Self {
        Self { offset_ns: self.offset_ns + distance * self.width_ns, ..self }.within_bounds()
    }

    fn widest_ns(self) -> f64 {
        (self.bounds.duration() as f64).max(NARROWEST_NS)
    }

    fn within_bounds(self) -> Self {
        let width_ns = self.width_ns.min(self.widest_ns());
        Self { offset_ns: self.offset_ns.clamp(0.0, self.widest_ns() - width_ns), width_ns, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An hour on a clock that counts from 1970.
    const RUN: TimeRange = TimeRange { start: 1_800_000_000_000_000_000, end: 1_800_003_600_000_000_000 };

    #[test]
    fn zooming_to_a_nanosecond_keeps_the_moment_under_the_pointer() {
        let mut view = Viewport::new(RUN, RUN);
        let moment = view.time_at(0.75);
        (0..200).for_each(|_| view = view.zoomed(1.3, 0.75));
        assert_eq!(view.width_ns(), NARROWEST_NS);
        assert!((view.time_at(0.75) - moment).abs() <= 1);
        assert!((view.position_of(moment + 1) - view.position_of(moment) - 0.1).abs() < 1e-9);
    }

    #[test]
    fn the_view_stays_inside_the_run() {
        let view = Viewport::new(RUN, TimeRange::new(RUN.start + 1000, RUN.start + 2000));
        assert_eq!(view.panned(-5.0).range(), TimeRange::new(RUN.start, RUN.start + 1000));
        assert_eq!(view.zoomed(1e-30, 0.2).range(), RUN);
    }
}
