//! Which rows the timeline has, and how tall they are.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use raceway_core::query::LaneSet;
use raceway_core::{GroupId, LaneId, Layer, Run};

use crate::names;
use crate::picture::Strip;

const GROUP_HEIGHTS: (f64, f64) = (16.0, 22.0);
const LANE_HEIGHTS: (f64, f64) = (15.0, 56.0);
const DEPTH_HEIGHTS: (f64, f64) = (15.0, 26.0);
/// Between a lane's stack and the next row.
const STACK_MARGIN: f64 = 5.0;
/// With more, a whole lane's stack is a blur, and the shares of its innermost routines say more.
const MOST_SPANS_SHOWN_STACKED: usize = 5000;
/// A heat map averages neighbouring lanes rather than make its rows thinner than this.
const THINNEST_BAND: f64 = 2.0;

/// The user's say in the layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folding {
    /// Whether lanes that would need scrolling are squeezed into a heat map instead.
    pub fits_all_lanes: bool,
    /// Whether lanes show their stacks. `None` shows them if they all fit and are not too crowded.
    pub shows_stacks: Option<bool>,
    /// The lanes for which the opposite holds.
    pub exceptions: HashSet<LaneId>,
    pub collapsed: HashSet<GroupId>,
    pub hidden: LaneSet,
    /// These lanes in this order, without their groups. `None` is the tree of all lanes.
    pub listed: Option<Arc<[LaneId]>>,
}

impl Default for Folding {
    fn default() -> Self {
        let (shows_stacks, exceptions, collapsed, hidden, listed) = Default::default();
        Self { fits_all_lanes: true, shows_stacks, exceptions, collapsed, hidden, listed }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowKind {
    /// A heading. Collapsed, it shows the mean of its lanes.
    Group { group: GroupId, is_collapsed: bool },
    /// One lane, as its innermost routine or, expanded, as a stack of `depth` strips.
    Lane { depth: u32, is_expanded: bool },
    /// A row of the heat map.
    Band,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub kind: RowKind,
    pub lanes: Range<u32>,
    pub indent: usize,
    /// In `f64`, since 100,000 rows are more points than `f32` can tell apart finely.
    pub top: f64,
    pub height: f64,
}

impl Row {
    pub fn first_lane(&self) -> LaneId {
        LaneId(self.lanes.start)
    }

    /// Whether it only names the rows under it.
    pub fn is_heading(&self) -> bool {
        matches!(self.kind, RowKind::Group { is_collapsed: false, .. })
    }

    pub fn label(&self, run: &Run) -> String {
        let lane = run.lane(self.first_lane());
        match self.kind {
            RowKind::Group { group, .. } => names::printable(&run.group(group).name).into(),
            // Under its group's heading, a lane need not repeat it.
            RowKind::Lane { .. } if self.indent > 0 && names::shares_group(run, self.first_lane()) => {
                names::printable(&lane.name).into()
            }
            RowKind::Lane { .. } | RowKind::Band => names::lane(run, self.first_lane()),
        }
    }

    /// The vertical extent of the strip that shows the spans of one depth.
    pub fn extent_at(&self, shown_depth: u32) -> Range<f64> {
        match self.kind {
            RowKind::Lane { depth, is_expanded: true } => {
                let height = (self.height - STACK_MARGIN) / f64::from(depth);
                let top = self.top + 2.0 + f64::from(shown_depth) * height;
                top..top + height - 1.0
            }
            _ => {
                let gap = (self.height / 8.0).floor().min(6.0);
                self.top + (gap / 2.0).floor()..self.top + self.height - (gap / 2.0).ceil()
            }
        }
    }

    /// The strips that reach into `visible`, each with its vertical extent.
    pub fn strips(&self, visible: &Range<f64>) -> Vec<(Strip, Range<f64>)> {
        match self.kind {
            _ if self.is_heading() => Vec::new(),
            RowKind::Lane { depth, is_expanded: true } => {
                let (top, height) = (self.extent_at(0).start, self.extent_at(1).start - self.extent_at(0).start);
                let depth_at = |y: f64| ((y - top) / height).clamp(0.0, depth.into());
                let depths = depth_at(visible.start) as u32..depth_at(visible.end).ceil() as u32;
                depths.map(|depth| (Strip::Depth(self.first_lane(), depth), self.extent_at(depth))).collect()
            }
            _ => vec![(Strip::Innermost(self.lanes.clone()), self.extent_at(0))],
        }
    }
}

#[derive(Debug, Default)]
pub struct Layout {
    pub rows: Vec<Row>,
    /// Whether lanes show their stacks, exceptions aside.
    pub shows_stacks: bool,
    /// Whether any lane has a stack to show.
    pub has_stacks: bool,
    /// Whether the lanes do not fit, and can be squeezed into a heat map.
    pub is_crowded: bool,
}

impl Layout {
    pub fn new(run: &Run, layer: &Layer, folding: &Folding, height: f64) -> Self {
        let shown = LaneSet::all(run).without(&folding.hidden);
        let has_stacks = shown.iter().any(|lane| layer.track(lane).is_some_and(|track| track.max_depth() > 1));
        // A band of the heat map is a range of lanes.
        let can_squeeze =
            folding.listed.is_none() && shown.ranges().len() as f64 * THINNEST_BAND <= height.max(THINNEST_BAND);
        let heat_map = || Self { rows: bands(&shown, height), shows_stacks: false, has_stacks, is_crowded: true };
        let are_too_many = folding.collapsed.is_empty() && shown.len() as f64 * LANE_HEIGHTS.0 > height;
        if can_squeeze && folding.fits_all_lanes && are_too_many {
            return heat_map();
        }
        let mut rows = match &folding.listed {
            Some(lanes) => lanes.iter().map(|&lane| lane_row(layer, lane, 0)).collect(),
            None => tree(run, layer, &folding.collapsed),
        };
        rows.retain(|row| shown.contains_any(&row.lanes));
        let least_height = |rows: &[Row]| rows.iter().map(|row| row_height(row.kind, 1.0)).sum::<f64>();
        let is_crowded = can_squeeze && least_height(&rows) > height;
        if is_crowded && folding.fits_all_lanes {
            return heat_map();
        }

        expand(&mut rows, |_| true);
        let spans = || run.lane_ids().filter_map(|lane| layer.track(lane)).map(|track| track.span_count());
        let are_readable = || least_height(&rows) <= height && spans().all(|count| count <= MOST_SPANS_SHOWN_STACKED);
        let shows_stacks = folding.shows_stacks.unwrap_or_else(are_readable);
        expand(&mut rows, |lane| shows_stacks != folding.exceptions.contains(&lane));
        // Rows grow into spare room. Margins do not, so this leaves a little of it.
        let growth = (height / least_height(&rows)).max(1.0);
        let mut top = 0.0;
        for row in &mut rows {
            (row.top, row.height) = (top, row_height(row.kind, growth).floor());
            top += row.height;
        }
        Self { rows, shows_stacks, has_stacks, is_crowded }
    }

    pub fn height(&self) -> f64 {
        self.rows.last().map_or(0.0, |row| row.top + row.height)
    }

    pub fn rows_in(&self, visible: &Range<f64>) -> &[Row] {
        &self.rows[self.indexes_in(visible)]
    }

    pub fn indexes_in(&self, visible: &Range<f64>) -> Range<usize> {
        let first = self.rows.partition_point(|row| row.top + row.height <= visible.start);
        first..self.rows.partition_point(|row| row.top < visible.end).max(first)
    }

    /// For each lane, the index of the row that draws it.
    pub fn rows_by_lane(&self, lane_count: usize) -> Vec<Option<usize>> {
        let mut row_of = vec![None; lane_count];
        for (index, row) in self.rows.iter().enumerate().filter(|(_, row)| !row.is_heading()) {
            row_of[row.lanes.start as usize..row.lanes.end as usize].fill(Some(index));
        }
        row_of
    }

    /// The row that draws a lane.
    pub fn row_of(&self, lane: LaneId) -> Option<&Row> {
        self.rows.iter().find(|row| row.lanes.contains(&lane.0) && !row.is_heading())
    }
}

fn row_height(kind: RowKind, growth: f64) -> f64 {
    let grown = |(least, most): (f64, f64)| (least * growth).min(most).floor();
    match kind {
        RowKind::Group { .. } => grown(GROUP_HEIGHTS),
        RowKind::Lane { depth, is_expanded: true } => f64::from(depth) * grown(DEPTH_HEIGHTS) + STACK_MARGIN,
        RowKind::Lane { .. } | RowKind::Band => grown(LANE_HEIGHTS),
    }
}

fn expand(rows: &mut [Row], is_wanted: impl Fn(LaneId) -> bool) {
    for row in rows {
        if let RowKind::Lane { depth: 2.., is_expanded } = &mut row.kind {
            *is_expanded = is_wanted(LaneId(row.lanes.start));
        }
    }
}

fn lane_row(layer: &Layer, lane: LaneId, indent: usize) -> Row {
    let kind = RowKind::Lane { depth: layer.track(lane).map_or(0, |track| track.max_depth()), is_expanded: false };
    Row { kind, lanes: lane.0..lane.0 + 1, indent, top: 0.0, height: 0.0 }
}

/// A group gets a heading only if that sets some lanes apart from others.
fn tree(run: &Run, layer: &Layer, collapsed: &HashSet<GroupId>) -> Vec<Row> {
    let mut lanes_of = vec![0..0; run.groups.len()];
    for lane in run.lane_ids() {
        for group in run.ancestors(lane) {
            let lanes = &mut lanes_of[group.index()];
            *lanes = if Range::is_empty(lanes) { lane.0 } else { lanes.start }..lane.0 + 1;
        }
    }

    let mut rows = Vec::new();
    let mut lane = LaneId(0);
    'lanes: while lane.index() < run.lanes.len() {
        let mut headed: Vec<_> = run.ancestors(lane).collect();
        headed.dedup_by_key(|group| lanes_of[group.index()].len());
        headed.retain(|group| (2..run.lanes.len()).contains(&lanes_of[group.index()].len()));
        for (indent, &group) in headed.iter().rev().enumerate() {
            let (lanes, is_collapsed) = (lanes_of[group.index()].clone(), collapsed.contains(&group));
            if lanes.start == lane.0 {
                let kind = RowKind::Group { group, is_collapsed };
                rows.push(Row { kind, lanes: lanes.clone(), indent, top: 0.0, height: 0.0 });
            }
            if is_collapsed {
                lane = LaneId(lanes.end);
                continue 'lanes;
            }
        }
        rows.push(lane_row(layer, lane, headed.len()));
        lane.0 += 1;
    }
    rows
}

fn bands(lanes: &LaneSet, height: f64) -> Vec<Row> {
    let (count, mut above) = (lanes.len() as f64, 0);
    let per_band = (count * THINNEST_BAND / height.max(THINNEST_BAND)).ceil().max(1.0) as usize;
    let of_range = |range: &Range<u32>| {
        let end = range.end;
        range.clone().step_by(per_band).map(move |first| first..end.min(first + per_band as u32))
    };
    let band = |lanes: Range<u32>| {
        let [top, bottom] = [above, above + lanes.len()].map(|above| above as f64 * height / count);
        above += lanes.len();
        Row { kind: RowKind::Band, lanes, indent: 0, top, height: bottom - top }
    };
    lanes.ranges().iter().flat_map(of_range).map(band).collect()
}
