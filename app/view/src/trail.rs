//! Places on the timeline that belong together, such as the turns of one thread or the critical path.

use raceway_core::query::Buckets;
use raceway_core::{LaneId, TimeRange};

use crate::layout::Layout;

/// With more steps from row to row than this in view, their lines hide the rest.
const MOST_JOINED: usize = 300;

#[derive(Debug, PartialEq)]
pub struct Trail {
    pub name: String,
    /// In time order.
    pub places: Vec<(LaneId, TimeRange)>,
    /// Whether each place leads to the next.
    pub is_joined: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct TrailPicture {
    /// With their rows of the layout. Places with less than a bucket between them are one.
    pub stretches: Vec<(usize, TimeRange)>,
    /// From the end of a place to the start of the next, as a row and a time.
    pub joins: Vec<[(usize, i64); 2]>,
}

impl Trail {
    pub fn longest(&self) -> Option<usize> {
        (0..self.places.len()).rev().max_by_key(|&place| self.places[place].1.duration())
    }

    pub fn draw(&self, layout: &Layout, lane_count: usize, buckets: Buckets) -> TrailPicture {
        let (row_of, view) = (layout.rows_by_lane(lane_count), buckets.range());
        let placed = self.places.iter().filter_map(|&(lane, range)| Some((row_of[lane.index()]?, range)));
        let (mut picture, mut last_of_row) = (TrailPicture::default(), vec![None::<usize>; layout.rows.len()]);
        let mut previous = None::<(usize, TimeRange)>;
        for (row, range) in placed {
            let from = previous.replace((row, range)).map(|(row, range)| (row, range.end));
            let is_in_view = |&(_, end): &(usize, i64)| end < view.end && range.start >= view.start;
            let join = from
                .filter(is_in_view)
                .filter(|from| self.is_joined && from.0 != row && picture.joins.len() <= MOST_JOINED);
            picture.joins.extend(join.map(|from| [from, (row, range.start)]));
            if range.end < view.start || range.start >= view.end {
                continue;
            }
            let last = last_of_row[row].map(|last| &mut picture.stretches[last].1);
            match last.filter(|last| range.start - last.end < buckets.width_ns()) {
                Some(last) => *last = last.union(range),
                None => {
                    last_of_row[row] = Some(picture.stretches.len());
                    picture.stretches.push((row, range));
                }
            }
        }
        if picture.joins.len() > MOST_JOINED {
            picture.joins.clear();
        }
        picture
    }
}
