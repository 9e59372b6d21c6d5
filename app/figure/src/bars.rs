//! A stacked bar for each lane, for a layer that has no timeline.

use std::ops::Range;

use raceway_core::{Class, LaneId, TimeRange, Unit};
use raceway_view::axis::{Axis, round_step};
use raceway_view::breakdown::{Breakdown, Options, Order};
use raceway_view::palette::{Colour, Shade};
use raceway_view::scene::Colouring;
use raceway_view::units;
use raceway_view::utilization::other_routines;

use crate::page::{Anchor, NOTE, Page, Rect};
use crate::panel::Subject;
use crate::rows::Rows;
use crate::scale::Scale;

/// Beside the longest bar, for its total.
pub const TOTAL_WIDTH: f32 = 54.0;

pub struct Bars {
    /// The name and colour of each part of a bar.
    pub parts: Vec<(String, Colour)>,
    /// In lane order, with a value for each part.
    lanes: Vec<(LaneId, Vec<f64>)>,
}

impl Bars {
    pub fn new(subject: &Subject) -> Self {
        let (run, scope) = (subject.run(), &subject.scope);
        let Breakdown { columns, lanes, .. } = match subject.panel.lit {
            Some(lit) => {
                Breakdown::of_routine(run, scope, &Options { order: Order::ByName, ..Options::default() }, lit)
            }
            None if subject.panel.colouring == Colouring::ByClass => return Self::by_class(subject),
            None => Breakdown::of_routines(run, scope, &Options::default()),
        };
        let part = |column: Option<_>| column.map_or_else(other_routines, |id| (subject.name(id), subject.colour(id)));
        // Shades are by class, and the same in all panels, so that their bars can be compared part by part.
        let mut order: Vec<_> = (0..columns.len()).collect();
        order.sort_by_key(|&index| columns[index].map(|id| subject.panel.shades[id.index()]).ok_or(()));
        let in_order = |(lane, values): (_, Vec<f64>)| (lane, order.iter().map(|&index| values[index]).collect());
        Self {
            parts: order.iter().map(|&index| part(columns[index])).collect(),
            lanes: lanes.into_iter().map(in_order).collect(),
        }
    }

    fn by_class(subject: &Subject) -> Self {
        let lanes = &subject.profile.lanes;
        let is_drawn = |&class: &Class| class != Class::Idle && lanes.iter().any(|usage| usage.times[class] > 0);
        let classes: Vec<_> = Class::ALL.into_iter().filter(is_drawn).collect();
        Self {
            parts: classes.iter().map(|&class| (class.name().into(), Shade::of(class).colour())).collect(),
            lanes: lanes
                .iter()
                .map(|usage| (usage.lane, classes.iter().map(|&c| usage.times[c] as f64).collect()))
                .collect(),
        }
    }

    pub fn longest(&self) -> f64 {
        self.lanes.iter().map(|(_, values)| values.iter().sum()).fold(0.0, f64::max)
    }

    /// Each part's mean over those of `lanes` that are drawn.
    fn mean(&self, lanes: &Range<u32>) -> Vec<f64> {
        let [first, end] = [lanes.start, lanes.end].map(|id| self.lanes.partition_point(|(lane, _)| lane.0 < id));
        let sum = |part: usize| self.lanes[first..end].iter().map(|(_, values)| values[part]).sum::<f64>();
        (0..self.parts.len()).map(|part| sum(part) / (end - first) as f64).collect()
    }

    pub fn draw(&self, page: &mut Page, unit: Unit, rows: &Rows, scale: &Scale, top: f32) {
        let mut rects = vec![Vec::new(); self.parts.len()];
        for row in rows.0.iter().filter(|row| !row.is_heading()) {
            let extent = row.extent_at(0);
            let down = top + extent.start as f32..top + extent.end as f32;
            let is_tall = down.end - down.start >= NOTE.size;
            let mut length = 0.0;
            for (rects, value) in rects.iter_mut().zip(self.mean(&row.lanes)) {
                let [left, right] = [length, length + value.max(0.0)].map(|length| scale.x_after(length));
                // Neighbours can be of one colour, where more routines are shown than a class has shades.
                let gap = if is_tall && right - left > 4.0 { 0.5 } else { 0.0 };
                rects.push(Rect::new(left..right - gap, down.clone()));
                length += value.max(0.0);
            }
            if is_tall {
                let room = Rect::new(scale.x_after(length) + 5.0..page.width, down);
                page.write(&units::value(unit, length), room, Anchor::Start, NOTE);
            }
        }
        rects.into_iter().zip(&self.parts).for_each(|(rects, (_, colour))| page.fill(rects, *colour));
    }
}

pub fn axis(unit: Unit, scale: &Scale) -> Axis {
    let TimeRange { end, .. } = scale.range;
    if unit == Unit::Nanoseconds {
        return Axis::new(scale.range, 0, scale.most_ticks());
    }
    // Ticks are round in what is counted, which can be anything from a fraction to more than an integer holds.
    let least = end.max(1) as f64 * unit.step() / scale.most_ticks().max(1) as f64;
    let decade = 10f64.powf(least.log10().floor());
    let spacing = round_step((least / decade).ceil() as i64) as f64 * decade;
    let counts = (0..=scale.most_ticks()).map(|index| index as f64 * spacing);
    let ticks = counts.map(|count| ((count / unit.step()).round() as i64, units::number(count)));
    Axis { base: None, ticks: ticks.filter(|&(value, _)| value <= end).collect() }
}
