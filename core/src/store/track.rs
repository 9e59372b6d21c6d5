//! One lane's nested spans, stored as their edges in time order.
//!
//! An edge says when the stack changed and which routine is on top afterwards. Exclusive time is then the distance
//! between neighbours, a scan needs no stack, and loading only appends. Two small indexes make up for what is not
//! stored: [`Nesting`] finds the other end of a span, and a [`Chapter`] holds the totals of many edges.

use std::ops::Range;

use super::{BLOCK_LEN, Edges};
use crate::build::Reach;
use crate::{Nanos, RoutineId, TimeRange};

/// The routine on top after an edge, and three flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Code(pub u32);

impl Code {
    #[inline]
    pub fn top(self) -> RoutineId {
        RoutineId(self.0 >> 3)
    }

    #[inline]
    pub fn enters(self) -> bool {
        self.0 & 1 != 0
    }

    /// Whether the span that begins or ends here has no span of the same routine around it.
    #[inline]
    pub fn outermost(self) -> bool {
        self.0 & 2 != 0
    }

    /// Whether a call begins here, rather than continues after a pause.
    #[inline]
    pub fn is_call(self) -> bool {
        self.0 & 4 != 0
    }

    #[inline]
    fn depth_change(self) -> i32 {
        (self.0 & 1) as i32 * 2 - 1
    }
}

/// An edge with the state around it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub time: Nanos,
    pub code: Code,
    pub top_before: RoutineId,
    pub depth_before: u32,
}

/// The stack's depth over one block of edges.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Nesting {
    pub depth_before: u32,
    /// The least depth before, between or after its edges.
    pub least_depth: u32,
}

/// The totals of consecutive edges, as a scan of them would add them up.
#[derive(Debug)]
pub(crate) struct Chapter {
    pub edges: Range<usize>,
    /// `None` if the edges are as quickly scanned.
    pub rows: Option<Box<[ChapterRow]>>,
}

#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub(crate) struct ChapterRow {
    pub routine: RoutineId,
    pub calls: u32,
    pub child_calls: u32,
    /// Leave times minus enter times: a duration only together with the chapters that hold the other ends.
    pub inclusive: Nanos,
    pub exclusive: Nanos,
}

/// Every span in a track is closed.
#[derive(Debug, Default)]
pub struct Track {
    pub(crate) edges: Edges,
    pub(crate) nesting: Box<[Nesting]>,
    pub(crate) chapters: Box<[Chapter]>,
    pub(crate) max_depth: u32,
    /// With the spans that lie outside the part that is loaded.
    pub(crate) reach: Reach,
    pub(crate) is_too_deep: bool,
}

impl Track {
    pub fn span_count(&self) -> usize {
        self.edge_count() / 2
    }

    /// The deepest stack: 1 if no span lies in another.
    pub fn max_depth(&self) -> u32 {
        self.max_depth
    }

    /// With the spans that lie outside the part that is loaded. `None` if the lane has no spans at all.
    pub fn extent(&self) -> Option<TimeRange> {
        self.reach.whole()
    }

    pub(crate) fn edge_count(&self) -> usize {
        self.edges.len()
    }

    pub(crate) fn time(&self, edge: usize) -> Nanos {
        self.edges.get(edge).0
    }

    pub(crate) fn code(&self, edge: usize) -> Code {
        self.edges.get(edge).1
    }

    pub(crate) fn first_edge_from(&self, time: Nanos) -> usize {
        self.edges.first_from(time)
    }

    pub(crate) fn top_before(&self, edge: usize) -> RoutineId {
        edge.checked_sub(1).map_or(RoutineId::GAP, |previous| self.code(previous).top())
    }

    pub(crate) fn depth_before(&self, edge: usize) -> u32 {
        let Some(nesting) = self.nesting.get(edge / BLOCK_LEN).filter(|_| edge < self.edge_count()) else { return 0 };
        let in_block = edge / BLOCK_LEN * BLOCK_LEN..edge;
        nesting.depth_before.wrapping_add_signed(in_block.map(|edge| self.code(edge).depth_change()).sum())
    }

    #[inline]
    pub(crate) fn replay(&self, edges: Range<usize>, mut visit: impl FnMut(Edge)) {
        if edges.is_empty() {
            return;
        }
        let (mut top_before, mut depth_before) = (self.top_before(edges.start), self.depth_before(edges.start));
        self.edges.scan(edges, |times, codes| {
            for (&time, &code) in times.iter().zip(codes) {
                visit(Edge { time, code, top_before, depth_before });
                top_before = code.top();
                depth_before = depth_before.wrapping_add_signed(code.depth_change());
            }
        });
    }

    /// The edges that entered the spans open just before `edge`, outermost first, without the `skipped` outermost.
    pub(crate) fn open_before(&self, mut edge: usize, skipped: u32) -> Vec<usize> {
        let mut depth = self.depth_before(edge);
        let mut missing = depth;
        let mut entered = Vec::new();
        while missing > skipped {
            let nesting = self.nesting[(edge - 1) / BLOCK_LEN];
            if nesting.least_depth >= missing {
                (edge, depth) = ((edge - 1) / BLOCK_LEN * BLOCK_LEN, nesting.depth_before);
                continue;
            }
            edge -= 1;
            depth = depth.wrapping_add_signed(-self.code(edge).depth_change());
            if depth < missing {
                entered.push(edge);
                missing = depth;
            }
        }
        entered.reverse();
        entered
    }

    /// The edges that leave the spans open just before `edge`, in the order of `open_before`.
    pub(crate) fn closing_from(&self, mut edge: usize, skipped: u32) -> Vec<usize> {
        let mut depth = self.depth_before(edge);
        let mut missing = depth;
        let mut left = Vec::new();
        while missing > skipped {
            let block = edge / BLOCK_LEN;
            if self.nesting[block].least_depth >= missing {
                (edge, depth) = ((block + 1) * BLOCK_LEN, self.nesting[block + 1].depth_before);
                continue;
            }
            depth = depth.wrapping_add_signed(self.code(edge).depth_change());
            if depth < missing {
                left.push(edge);
                missing = depth;
            }
            edge += 1;
        }
        left.reverse();
        left
    }
}
