//! A time scale at its place on the page, and the axis under a panel.

use std::ops::Range;

use raceway_core::query::Buckets;
use raceway_core::{Nanos, TimeRange};
use raceway_view::axis::Axis;

use crate::page::{Anchor, LINE_HEIGHT, NOTE, Page, Rect, WEAK_INK};

pub const AXIS_HEIGHT: f32 = TICK_LENGTH + LINE_HEIGHT;
const TICK_LENGTH: f32 = 5.0;
const POINTS_PER_TICK: f32 = 72.0;

/// `range` can also be of a layer's counts.
#[derive(Clone)]
pub struct Scale {
    pub range: TimeRange,
    pub across: Range<f32>,
}

impl Scale {
    pub fn width(&self) -> f32 {
        self.across.end - self.across.start
    }

    pub fn x(&self, time: Nanos) -> f32 {
        self.x_after((time - self.range.start) as f64)
    }

    /// The place of what lies `length` after the start.
    pub fn x_after(&self, length: f64) -> f32 {
        self.across.start + self.width() * (length / self.range.duration().max(1) as f64).clamp(0.0, 1.0) as f32
    }

    pub fn span(&self, range: TimeRange) -> Range<f32> {
        self.x(range.start)..self.x(range.end)
    }

    pub fn time_at(&self, x: f32) -> Nanos {
        self.range.start + (self.range.duration() as f64 * f64::from((x - self.across.start) / self.width())) as Nanos
    }

    /// The time that this many points stand for, at least a nanosecond.
    pub fn nanos(&self, points: f32) -> Nanos {
        (self.time_at(self.across.start + points) - self.range.start).max(1)
    }

    pub fn buckets(&self, range: TimeRange, least_points: f32) -> Buckets {
        Buckets::covering(range, self.nanos(least_points))
    }

    pub fn most_ticks(&self) -> usize {
        (self.width() / POINTS_PER_TICK) as usize
    }

    /// Adds the axis to the bottom of the page. Its base, or else `title`, stands in the `gutter`.
    pub fn add_axis(&self, page: &mut Page, axis: Axis, title: &str, gutter: Range<f32>) {
        let row = page.add_row(AXIS_HEIGHT);
        let labels = row.start + TICK_LENGTH..row.end;
        let mut lines = vec![Rect::new(self.across.clone(), row.start..row.start + 1.0)];
        let mut free_from = 0.0;
        for (time, label) in axis.ticks {
            let x = self.x(time).round().min(self.across.end - 1.0);
            lines.push(Rect::new(x..x + 1.0, row.start..labels.start));
            let width = page.width_of(&label, NOTE);
            let left = (x + 0.5 - width / 2.0).min(page.width - width - 2.0).max(gutter.end + 4.0);
            if left >= free_from {
                page.write(&label, Rect::new(left..left + width, labels.clone()), Anchor::Middle, NOTE);
                free_from = left + width + 6.0;
            }
        }
        page.fill(lines, WEAK_INK);
        page.write(axis.base.as_deref().unwrap_or(title), Rect::new(gutter, labels), Anchor::Start, NOTE);
    }
}
