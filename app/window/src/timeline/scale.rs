use eframe::egui::{Rangef, Rect};
use raceway_core::query::Buckets;
use raceway_core::{Nanos, TimeRange};
use raceway_view::viewport::Viewport;

/// Shapes are cut off this many points outside the view: far enough to hide the cut, near enough for `f32`.
const OVERHANG: f64 = 8.0;

/// A viewport at its place in the window.
#[derive(Clone, Copy)]
pub struct Scale {
    pub viewport: Viewport,
    pub across: Rangef,
    pub pixels_per_point: f32,
}

impl Scale {
    pub fn rect(self, down: impl Into<Rangef>) -> Rect {
        Rect::from_x_y_ranges(self.across, down)
    }

    pub fn x(self, time: Nanos) -> f32 {
        let width = f64::from(self.across.span());
        self.across.min + (self.viewport.position_of(time) * width).clamp(-OVERHANG, width + OVERHANG) as f32
    }

    pub fn span(self, range: TimeRange) -> Rangef {
        Rangef::new(self.x(range.start), self.x(range.end))
    }

    /// From 0 at the view's left edge to 1 at its right.
    pub fn position(self, x: f32) -> f64 {
        f64::from((x - self.across.min) / self.across.span())
    }

    pub fn time_at(self, x: f32) -> Nanos {
        self.viewport.time_at(self.position(x))
    }

    /// The time that this many points stand for, at least a nanosecond.
    pub fn nanos(self, points: f32) -> Nanos {
        (self.viewport.width_ns() * f64::from(points / self.across.span())).ceil().max(1.0) as Nanos
    }

    /// Buckets at least `points` wide for the view and some way around it, so that most pans need no new ones.
    pub fn buckets(self, points: f32, extent: TimeRange) -> Buckets {
        let least_ns = self.nanos(points);
        let stretches = Buckets::covering(self.viewport.range(), self.nanos(64.0));
        let (covered, margin) = (stretches.range(), stretches.width_ns());
        Buckets::covering(TimeRange::new(covered.start - margin, covered.end + margin).clipped(extent), least_ns)
    }
}
