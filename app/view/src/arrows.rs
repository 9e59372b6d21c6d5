//! Messages on the timeline: arrows while they can be told apart, and otherwise how many end in each place.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use raceway_core::query::{Buckets, LaneSet, Span, calls_of};
use raceway_core::{Layer, LinkKind, Message, Run};
use rayon::prelude::*;

use crate::layout::{Layout, Row};

/// With more than this in view, arrows hide the calls that they join.
const MOST_ARROWS: usize = 250;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrow {
    pub message: Message,
    /// Set if it stands for a scheduler's action, which takes no time and carries no data.
    pub link: Option<LinkKind>,
    /// Of its two ends, in the layout.
    pub heights: [f64; 2],
}

impl Arrow {
    /// From the sender's row and call to the receiver's.
    pub fn new(message: Message, link: Option<LinkKind>, rows: [&Row; 2], calls: [Option<Span>; 2]) -> Self {
        let heights = [0, 1].map(|end| rows[end].extent_at(calls[end].map_or(0, |call| call.depth)));
        Self { message, link, heights: heights.map(|extent| extent.start.midpoint(extent.end)) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Arrows {
    Few(Vec<Arrow>),
    /// The ends in each bucket, for each of `rows` of the layout in turn.
    Crowded {
        rows: Range<usize>,
        counts: Vec<u32>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArrowRequest {
    pub buckets: Buckets,
    /// The rows of the layout that are in view.
    pub rows: Range<usize>,
    /// One end at least is on these.
    pub lanes: LaneSet,
}

impl Arrows {
    pub fn new(run: &Run, layer: &Layer, layout: &Layout, request: &ArrowRequest) -> Self {
        let ArrowRequest { buckets, rows, lanes } = request;
        let (row_of, view) = (layout.rows_by_lane(run.lanes.len()), buckets.range());
        let in_view = || {
            let messages = run.events.messages.matched.par_iter().map(|&message| (message, None));
            let links = run.events.links.par_iter().map(|link| {
                (
                    Message { from: link.from, to: link.to, sent: link.time, received: link.time, bytes: 0 },
                    Some(link.kind),
                )
            });
            messages.chain(links).filter_map(|(message, link)| {
                // One that only passes through would be a line with no ends.
                if !view.contains(message.sent) && !view.contains(message.received) {
                    return None;
                }
                let ends = [row_of[message.from.index()]?, row_of[message.to.index()]?];
                let is_wanted = lanes.contains(message.from) || lanes.contains(message.to);
                (is_wanted && ends.iter().any(|row| rows.contains(row))).then_some((message, link, ends))
            })
        };

        let few: Vec<_> = in_view().take_any(MOST_ARROWS + 1).collect();
        if few.len() <= MOST_ARROWS {
            let arrow = |(message, link, ends): (Message, _, [usize; 2])| {
                Arrow::new(message, link, ends.map(|row| &layout.rows[row]), calls_of(layer, &message))
            };
            return Self::Few(few.into_iter().map(arrow).collect());
        }

        let counts: Vec<_> = (0..rows.len() * buckets.count()).map(|_| AtomicU32::new(0)).collect();
        in_view().for_each(|(message, _, ends)| {
            for (row, time) in ends.into_iter().zip([message.sent, message.received]) {
                if let Some(bucket) = buckets.holding(time).filter(|_| rows.contains(&row)) {
                    counts[(row - rows.start) * buckets.count() + bucket].fetch_add(1, Relaxed);
                }
            }
        });
        Self::Crowded { rows: rows.clone(), counts: counts.into_iter().map(AtomicU32::into_inner).collect() }
    }
}
