use std::ops::Range;

use eframe::egui::{Color32, Mesh, Rangef, Rect, TextureHandle, Ui};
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

    /// Like `buckets`, but never more than a texture is wide.
    pub fn texture_buckets(self, ui: &Ui, points: f32, extent: TimeRange) -> Buckets {
        let widest_texture = ui.input(|input| input.max_texture_side) as f32;
        self.buckets(points.max((self.across.span() + 520.0) / widest_texture), extent)
    }

    /// Adds some rows of a texture that spans `range`. Only the part in view becomes a rectangle, since all of it can
    /// be wider than `f32` can place exactly.
    pub fn add_texels(
        self,
        mesh: &mut Mesh,
        texture: &TextureHandle,
        range: TimeRange,
        rows: Range<usize>,
        down: Rangef,
        extent: TimeRange,
    ) {
        let across = self.span(range.clipped(extent));
        let [start, end] = [range.start, range.end].map(|time| self.viewport.position_of(time));
        let u = |x: f32| ((self.position(x) - start) / (end - start)) as f32;
        let v = |row: usize| row as f32 / texture.resolution()[1] as f32;
        let uv = Rect::from_x_y_ranges(u(across.min)..=u(across.max), v(rows.start)..=v(rows.end));
        mesh.add_rect_with_uv(Rect::from_x_y_ranges(across, down), uv, Color32::WHITE);
    }
}
