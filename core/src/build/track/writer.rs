//! Packs nested edges, and makes the indexes of a track.

use std::mem::take;

use crate::store::{Chapter, ChapterRow, Code, EdgesBuilder, Nesting, Tally, Track, drained};
use crate::{Nanos, RoutineId};

/// A chapter ends once it has this many edges for each of its rows, which keeps the index near a tenth of the track.
const EDGES_PER_CHAPTER_ROW: usize = 64;
/// With fewer, rows would be larger than their edges, and no quicker to add up.
const LEAST_EDGES_PER_ROW: usize = 4;
const LEAST_CHAPTER_EDGES: usize = 4096;

/// After `finish` it is ready for another track.
#[derive(Debug)]
pub struct Writer {
    edges: EdgesBuilder,
    nesting: Vec<Nesting>,
    chapters: Vec<Chapter>,
    depth: u32,
    max_depth: u32,
    chapter: Tally,
    last_tallied: (Nanos, RoutineId),
}

impl Default for Writer {
    fn default() -> Self {
        Self {
            edges: EdgesBuilder::default(),
            nesting: Vec::new(),
            chapters: Vec::new(),
            depth: 0,
            max_depth: 0,
            chapter: Tally::default(),
            last_tallied: (0, RoutineId::GAP),
        }
    }
}

impl Writer {
    /// Only the last block may be short.
    pub fn push_block(&mut self, times: &[Nanos], codes: &[Code]) {
        if times.is_empty() {
            return;
        }
        self.edges.push_block(times, codes);
        self.chapter.add_edges::<1>(times, codes, &mut self.last_tallied);
        let walk = DepthWalk::of(codes);
        let depth_before = self.depth;
        self.depth = depth_before.wrapping_add_signed(walk.change.into());
        self.nesting.push(Nesting { depth_before, least_depth: depth_before.wrapping_add_signed(walk.least.into()) });
        self.max_depth = self.max_depth.max(depth_before.wrapping_add_signed(walk.most.into()));
        if self.chapter_edges().len() >= LEAST_CHAPTER_EDGES.max(self.chapter.touched().len() * EDGES_PER_CHAPTER_ROW) {
            self.end_chapter();
        }
    }

    fn chapter_edges(&self) -> std::ops::Range<usize> {
        self.chapters.last().map_or(0, |chapter| chapter.edges.end)..self.edges.len()
    }

    fn end_chapter(&mut self) {
        let edges = self.chapter_edges();
        if edges.is_empty() {
            return;
        }
        if edges.len() < self.chapter.touched().len() * LEAST_EDGES_PER_ROW {
            self.chapter.drain().for_each(drop);
            return self.chapters.push(Chapter { edges, rows: None });
        }
        let mut rows = Vec::with_capacity(self.chapter.touched().len());
        rows.extend(self.chapter.drain().map(|(routine, totals)| ChapterRow {
            routine,
            calls: totals.calls as u32,
            child_calls: totals.child_calls as u32,
            inclusive: totals.inclusive,
            exclusive: totals.exclusive,
        }));
        self.chapters.push(Chapter { edges, rows: Some(rows.into()) });
    }

    pub fn finish(&mut self) -> Track {
        self.end_chapter();
        self.last_tallied = (0, RoutineId::GAP);
        Track {
            edges: self.edges.finish(),
            nesting: drained(&mut self.nesting),
            chapters: drained(&mut self.chapters),
            max_depth: take(&mut self.max_depth),
            ..Track::default()
        }
    }
}

/// How the depth moves over some edges, from zero.
#[derive(Clone, Copy, Default)]
struct DepthWalk {
    change: i16,
    least: i16,
    most: i16,
}

impl DepthWalk {
    /// By the bits that say which of eight edges enter.
    const OF_EIGHT: [Self; 256] = {
        let (mut walks, mut index) = ([Self { change: 0, least: 0, most: 0 }; 256], 0);
        while index < 256 * 8 {
            walks[index / 8] = walks[index / 8].then(Self::of_one((index / 8) >> (index % 8) & 1 != 0));
            index += 1;
        }
        walks
    };

    const fn of_one(enters: bool) -> Self {
        if enters { Self { change: 1, least: 0, most: 1 } } else { Self { change: -1, least: -1, most: 0 } }
    }

    #[inline(always)]
    const fn then(self, next: Self) -> Self {
        let (least, most) = (self.change + next.least, self.change + next.most);
        Self {
            change: self.change + next.change,
            least: if least < self.least { least } else { self.least },
            most: if most > self.most { most } else { self.most },
        }
    }

    fn of(codes: &[Code]) -> Self {
        let (eights, rest) = codes.as_chunks::<8>();
        let bits = |eight: &[Code; 8]| (0..8).fold(0, |bits, index| bits | (eight[index].0 & 1) << index) as u8;
        let walks = eights.iter().map(|eight| Self::OF_EIGHT[usize::from(bits(eight))]);
        walks.chain(rest.iter().map(|code| Self::of_one(code.enters()))).fold(Self::default(), Self::then)
    }
}
