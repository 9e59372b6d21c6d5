//! The rows of a panel's lanes, and their names.

use std::ops::Range;

use raceway_core::LaneId;
use raceway_core::query::LaneSet;
use raceway_view::layout::{Folding, Layout, Row, RowKind};

use crate::page::{Anchor, HEADING, LABEL, LINE_HEIGHT, Page, RULE, Rect, Style, WEAK_INK};
use crate::panel::Subject;

const INDENT: f32 = 10.0;

/// A bar needs less height than a timeline's lane.
const TALLEST_BAR_ROW: f32 = 32.0;

pub struct Rows(pub Vec<Row>);

impl Rows {
    /// The panel's folding can make them taller than `room`, and is given up if it makes them taller than `limit`.
    pub fn new(subject: &Subject, room: f32, limit: f32) -> Self {
        let (run, folding) = (subject.run(), &subject.panel.folding);
        let listed = folding.listed.as_ref().map_or_else(|| LaneSet::all(run), |lanes| lanes.iter().copied().collect());
        let unfolded = listed.without(&folding.hidden);
        let lanes: LaneSet = unfolded.iter().filter(|&lane| subject.panel.lanes.contains(lane)).collect();
        let room = if subject.layer().has_timeline() { room } else { room.min(lanes.len() as f32 * TALLEST_BAR_ROW) };
        // A layout knows nothing of the panel's lanes, so it gets as much more room as there are lanes to take out.
        let folded = |folding, laid_out: usize| {
            let room = f64::from(room) * laid_out as f64 / lanes.len().max(1) as f64;
            Self::of_lanes(Layout::new(run, subject.layer(), folding, room), &lanes)
        };
        let plain = Folding { shows_stacks: Some(false), ..Default::default() };
        Some(folded(folding, unfolded.len()))
            .filter(|rows| rows.height() <= limit)
            .unwrap_or_else(|| folded(&plain, LaneSet::all(run).len()))
    }

    fn of_lanes(layout: Layout, lanes: &LaneSet) -> Self {
        let (mut rows, mut top) = (Vec::new(), 0.0);
        let mut push = |row: Row| {
            rows.push(Row { top, ..row });
            top += row.height;
        };
        for row in layout.rows.into_iter().filter(|row| lanes.contains_any(&row.lanes)) {
            if row.kind != RowKind::Band {
                push(row);
                continue;
            }
            let kept: Vec<_> = row.lanes.clone().filter(|&lane| lanes.contains(LaneId(lane))).collect();
            for neighbours in kept.chunk_by(|lane, next| lane + 1 == *next) {
                let height = row.height * neighbours.len() as f64 / row.lanes.len() as f64;
                push(Row { lanes: neighbours[0]..neighbours[0] + neighbours.len() as u32, height, ..row.clone() });
            }
        }
        Self(rows)
    }

    pub fn height(&self) -> f32 {
        self.0.last().map_or(0.0, |row| (row.top + row.height - 0.01).ceil() as f32)
    }

    /// A heat map names only as many of its rows as there is room for.
    fn named(&self) -> impl Iterator<Item = (&Row, Style)> {
        let mut free_from = 0.0;
        let has_room = move |row: &&Row| {
            let fits = row.top >= free_from && row.top as f32 + LABEL.size <= self.height();
            free_from = if fits { row.top + f64::from(LINE_HEIGHT) - 3.0 } else { free_from };
            fits || row.kind != RowKind::Band
        };
        let style = |row: &Row| if matches!(row.kind, RowKind::Group { .. }) { HEADING } else { LABEL };
        self.0.iter().filter(has_room).map(move |row| (row, style(row)))
    }

    pub fn widest_name(&self, page: &Page, subject: &Subject) -> f32 {
        let width =
            |(row, style): (&Row, _)| row.indent as f32 * INDENT + page.width_of(&row.label(subject.run()), style);
        self.named().map(width).fold(0.0, f32::max)
    }

    /// Writes the names in `gutter`, beside the lanes' `area`.
    pub fn name(&self, page: &mut Page, subject: &Subject, gutter: Range<f32>, area: &Rect) {
        let (mut ticks, mut rules) = (Vec::new(), Vec::new());
        for (row, style) in self.named() {
            let top = area.down.start + row.top as f32;
            let height = match row.kind {
                RowKind::Band if (row.height as f32) < LABEL.size => {
                    ticks.push(Rect::new(area.across.start - 4.0..area.across.start, top.floor()..top.floor() + 1.0));
                    LABEL.size
                }
                RowKind::Lane { is_expanded: true, .. } => {
                    rules.push(Rect::new(gutter.start..area.across.end, top - 1.0..top));
                    (row.extent_at(0).end - row.top) as f32 + 2.0
                }
                _ => row.height as f32,
            };
            // A heading has no picture beside it.
            let across =
                gutter.start + row.indent as f32 * INDENT..if row.is_heading() { area.across.end } else { gutter.end };
            page.write(&row.label(subject.run()), Rect::new(across, top..top + height), Anchor::Start, style);
        }
        page.fill(ticks, WEAK_INK);
        page.fill(rules, RULE);
    }
}
