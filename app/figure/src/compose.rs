//! Puts panels one under another, on shared scales, with one legend.

use std::ops::Range;

use raceway_core::{TimeRange, Unit};
use raceway_view::axis::Axis;

use crate::bars::{self, Bars};
use crate::legend::Legend;
use crate::page::{Anchor, NOTE, Page, Rect, TITLE};
use crate::panel::{Panel, Subject};
use crate::rows::Rows;
use crate::scale::{AXIS_HEIGHT, Scale};
use crate::strips::Strips;
use crate::{Size, utilization};

const MARGIN: f32 = 12.0;
const TITLE_HEIGHT: f32 = 24.0;
const PANEL_GAP: f32 = 8.0;
const GUTTER_GAP: f32 = 8.0;
const AXIS_GAP: f32 = 2.0;
/// Room for the words beside the charts and the axis.
const NARROWEST_GUTTER: f32 = 92.0;
const LEAST_LANE_ROOM: f32 = 48.0;
/// What call stacks may add to a figure's height.
const MOST_GROWTH: f32 = 4000.0;

pub fn page(panels: &[Panel], size: Size) -> Page {
    let mut page = Page::new(size.width as f32);
    let inside = MARGIN..page.width - MARGIN;
    let with_bars = |panel| {
        let subject = Subject::new(panel);
        let bars = (!subject.layer().has_timeline()).then(|| Bars::new(&subject));
        (subject, bars)
    };
    let subjects: Vec<_> = panels.iter().map(with_bars).collect();
    let legend = Legend::of_lanes(&subjects);

    let count = panels.len().max(1) as f32;
    let room = (size.height as f32 - 2.0 * MARGIN - legend.height(&page, &inside)) / count;
    let rows_of = |(subject, bars): &(Subject, Option<Bars>)| {
        let charts = if bars.is_none() { utilization::height(subject, room) } else { 0.0 };
        let left = (room - TITLE_HEIGHT - charts - AXIS_GAP - AXIS_HEIGHT - PANEL_GAP).floor().max(LEAST_LANE_ROOM);
        Rows::new(subject, left, left + MOST_GROWTH / count)
    };
    let rows: Vec<_> = subjects.iter().map(rows_of).collect();
    let names = rows.iter().zip(&subjects).map(|(rows, (subject, _))| rows.widest_name(&page, subject));
    let gutter_width = names.fold(0.0, f32::max).min(page.width * 0.25).max(NARROWEST_GUTTER).ceil();

    let figure = Figure {
        subjects: &subjects,
        gutter: inside.start..inside.start + gutter_width,
        across: inside.start + gutter_width + GUTTER_GAP..inside.end,
        room,
        pixels_per_point: size.pixels_per_point,
    };
    page.add_row(MARGIN / 2.0);
    for ((subject, bars), rows) in subjects.iter().zip(&rows) {
        figure.add_title(&mut page, subject);
        match bars {
            _ if rows.0.is_empty() => {}
            Some(bars) => figure.add_bars(&mut page, subject, bars, rows),
            None => figure.add_timeline(&mut page, subject, rows),
        }
        page.add_row(PANEL_GAP);
    }
    legend.add(&mut page, inside);
    page.add_row(MARGIN / 2.0);
    page
}

struct Figure<'a> {
    subjects: &'a [(Subject<'a>, Option<Bars>)],
    gutter: Range<f32>,
    across: Range<f32>,
    /// The height of a panel.
    room: f32,
    pixels_per_point: f32,
}

impl Figure<'_> {
    fn timelines(&self) -> impl Iterator<Item = &Subject<'_>> {
        self.subjects.iter().filter(|(_, bars)| bars.is_none()).map(|(subject, _)| subject)
    }

    fn is_aligned(&self) -> bool {
        self.subjects.len() > 1
    }

    fn add_title(&self, page: &mut Page, subject: &Subject) {
        let (title, caption) = (&subject.panel.title, subject.caption(!self.is_aligned()));
        let mut down = page.add_row(TITLE_HEIGHT);
        let inside = self.gutter.start..self.across.end;
        page.write(title, Rect::new(inside.clone(), down.clone()), Anchor::Start, TITLE);
        let mut anchor = Anchor::End;
        if inside.start + page.width_of(title, TITLE) + 2.0 * GUTTER_GAP + page.width_of(&caption, NOTE) > inside.end {
            (down, anchor) = (page.add_row(NOTE.size + 7.0), Anchor::Start);
        }
        page.write(&caption, Rect::new(inside, down), anchor, NOTE);
    }

    fn add_timeline(&self, page: &mut Page, subject: &Subject, rows: &Rows) {
        let zero = subject.panel.zero;
        let on_own_clock = |other: &Subject| {
            let [start, end] = [other.range().start, other.range().end].map(|time| time - other.panel.zero);
            TimeRange::new(start.saturating_add(zero), end.saturating_add(zero))
        };
        let range = self.timelines().map(on_own_clock).fold(subject.range(), TimeRange::union);
        let scale = Scale { range, across: self.across.clone() };
        // These come first: they index all lanes in parallel, and the charts use that index.
        let strips = Strips::new(subject, rows, &scale, self.pixels_per_point);
        utilization::add(page, subject, &scale, self.gutter.clone(), self.room);
        let down = page.add_row(rows.height());
        strips.draw(page, subject, &scale, down.clone());
        let title = if self.is_aligned() { "Aligned time" } else { "Time" };
        self.name_lanes(page, subject, rows, down);
        scale.add_axis(page, Axis::new(range, zero, scale.most_ticks()), title, self.gutter.clone());
    }

    fn add_bars(&self, page: &mut Page, subject: &Subject, bars: &Bars, rows: &Rows) {
        let (layer, unit) = (subject.layer(), subject.layer().unit);
        let longest = self.subjects.iter().filter_map(|(other, bars)| {
            let is_alike =
                other.layer().info.id == layer.info.id || [unit, other.layer().unit] == [Unit::Nanoseconds; 2];
            Some(bars.as_ref().filter(|_| is_alike)?.longest() * other.layer().unit.step() / unit.step())
        });
        let range = TimeRange::new(0, longest.fold(1.0, f64::max).ceil() as i64);
        let scale = Scale { range, across: self.across.start..self.across.end - bars::TOTAL_WIDTH };
        let down = page.add_row(rows.height());
        bars.draw(page, unit, rows, &scale, down.start);
        self.name_lanes(page, subject, rows, down);
        let title = if unit == Unit::Nanoseconds { "Exclusive time" } else { "Exclusive count" };
        scale.add_axis(page, bars::axis(unit, &scale), title, self.gutter.clone());
    }

    fn name_lanes(&self, page: &mut Page, subject: &Subject, rows: &Rows, down: Range<f32>) {
        rows.name(page, subject, self.gutter.clone(), &Rect::new(self.across.clone(), down));
        page.add_row(AXIS_GAP);
    }
}
