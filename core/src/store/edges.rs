//! A track's times and codes, packed in blocks. Within a block, a row is an edge's code and its distance from the
//! block's first time, in as few bytes as the largest need: usually four. Any row can be read without its neighbours.

use std::ops::Range;

use super::{BLOCK_LEN, Code, drained};
use crate::Nanos;

/// Rows are read eight bytes at a time and masked, so the last one of a page needs bytes after it.
const PADDING: usize = 8;

/// Blocks are gathered in pages of about this size, so that a growing track is never copied, and fits into the holes that
/// a parser leaves in the heap.
const PAGE_LEN: usize = 60 << 10;

#[derive(Clone, Copy, Debug)]
struct Block {
    first_time: Nanos,
    page: u32,
    offset: u32,
    layout: Layout,
}

/// The code is in a row's lowest bits. The time follows at once, or on a byte of its own if both exceed one word.
#[derive(Clone, Copy, Debug)]
struct Layout {
    width: u8,
    code_bits: u8,
    time_bits: u8,
    time_byte: u8,
    time_shift: u8,
}

impl Layout {
    fn new(all_codes: u32, longest: u64) -> Self {
        let (code_bits, time_bits) = ((32 - all_codes.leading_zeros()) as u8, (64 - longest.leading_zeros()) as u8);
        let (time_byte, time_shift) = if code_bits + time_bits <= 64 { (0, code_bits) } else { (4, 0) };
        Self { width: time_byte + (time_shift + time_bits).div_ceil(8), code_bits, time_bits, time_byte, time_shift }
    }

    #[inline(always)]
    fn read(self, row: &[u8]) -> (Nanos, Code) {
        let word = |at: usize| u64::from_le_bytes(*row[at..].first_chunk().expect("pages are padded"));
        let time = (word(self.time_byte.into()) >> self.time_shift) & ((1 << self.time_bits) - 1);
        (time as Nanos, Code((word(0) & ((1 << self.code_bits) - 1)) as u32))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Edges {
    blocks: Box<[Block]>,
    pages: Box<[Box<[u8]>]>,
    len: usize,
}

impl Edges {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> (Nanos, Code) {
        debug_assert!(index < self.len);
        let block = &self.blocks[index / BLOCK_LEN];
        let (time, code) = block.layout.read(self.rows_from(block, index));
        (block.first_time + time, code)
    }

    #[inline(always)]
    fn rows_from(&self, block: &Block, index: usize) -> &[u8] {
        &self.pages[block.page as usize][block.offset as usize + index % BLOCK_LEN * usize::from(block.layout.width)..]
    }

    /// The index of the first edge at or after `time`, or the length.
    pub fn first_from(&self, time: Nanos) -> usize {
        // The whole run is asked for most often.
        if self.len == 0 || time > self.get(self.len - 1).0 {
            return self.len;
        }
        let blocks_below = self.blocks.partition_point(|block| block.first_time < time);
        let (mut low, mut high) = (blocks_below.saturating_sub(1) * BLOCK_LEN, self.len.min(blocks_below * BLOCK_LEN));
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) = std::hint::select_unpredictable(self.get(middle).0 < time, (middle + 1, high), (low, middle));
        }
        low
    }

    /// Unpacks some edges, a block at a time.
    #[inline]
    pub fn scan(&self, edges: Range<usize>, mut visit: impl FnMut(&[Nanos], &[Code])) {
        let (mut times, mut codes) = ([0; BLOCK_LEN], [Code(0); BLOCK_LEN]);
        let mut edge = edges.start;
        while edge < edges.end {
            let count = (BLOCK_LEN - edge % BLOCK_LEN).min(edges.end - edge);
            self.unpack(edge, &mut times[..count], &mut codes[..count]);
            visit(&times[..count], &codes[..count]);
            edge += count;
        }
    }

    fn unpack(&self, first: usize, times: &mut [Nanos], codes: &mut [Code]) {
        let block = &self.blocks[first / BLOCK_LEN];
        let (rows, layout, places) = (self.rows_from(block, first), block.layout, times.iter_mut().zip(codes));
        if layout.width == 4 && layout.code_bits < 32 {
            // The usual width, in a form that compiles to vector instructions.
            for (&row, (time, code)) in rows.as_chunks().0.iter().zip(places) {
                let row = u32::from_le_bytes(row);
                *time = block.first_time + Nanos::from(row >> layout.code_bits);
                *code = Code(row & ((1 << layout.code_bits) - 1));
            }
        } else {
            for (index, (time, code)) in places.enumerate() {
                (*time, *code) = layout.read(&rows[index * usize::from(layout.width)..]);
                *time += block.first_time;
            }
        }
    }
}

/// After `finish` it is ready for another track.
#[derive(Debug, Default)]
pub(crate) struct EdgesBuilder {
    blocks: Vec<Block>,
    pages: Vec<Box<[u8]>>,
    len: usize,
    page: Vec<u8>,
}

impl EdgesBuilder {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Appends a block, whose times rise. Only the last may be short.
    pub fn push_block(&mut self, times: &[Nanos], codes: &[Code]) {
        debug_assert!(self.len.is_multiple_of(BLOCK_LEN) && (1..=BLOCK_LEN).contains(&times.len()));
        let first_time = times[0];
        let all_codes = codes.iter().fold(0, |all, code| all | code.0);
        let layout = Layout::new(all_codes, times[times.len() - 1].abs_diff(first_time));
        let (offset, width) = (self.page.len(), usize::from(layout.width));
        self.page.resize(offset + times.len() * width + PADDING, 0);
        let (rows, values) = (&mut self.page[offset..], times.iter().zip(codes));
        let shifted = |time: Nanos| ((time - first_time) as u64) << layout.time_shift;
        if width == 4 {
            for (row, (&time, code)) in rows.as_chunks_mut().0.iter_mut().zip(values) {
                *row = (shifted(time) as u32 | code.0).to_le_bytes();
            }
        } else {
            // Each word runs into the next row, which then overwrites it.
            let shared = if layout.time_byte == 0 { u32::MAX } else { 0 };
            for (index, (&time, code)) in values.enumerate() {
                let row = &mut rows[index * width..][..usize::from(layout.time_byte) + 8];
                row[..4].copy_from_slice(&code.0.to_le_bytes());
                let word = shifted(time) | u64::from(code.0 & shared);
                row[layout.time_byte.into()..].copy_from_slice(&word.to_le_bytes());
            }
        }
        self.page.truncate(self.page.len() - PADDING);
        let page = self.pages.len() as u32;
        self.blocks.push(Block { first_time, page, offset: offset as u32, layout });
        self.len += times.len();
        if self.page.len() >= PAGE_LEN {
            self.end_page();
        }
    }

    fn end_page(&mut self) {
        self.page.extend([0; PADDING]);
        self.pages.push(self.page.as_slice().into());
        self.page.clear();
    }

    pub fn finish(&mut self) -> Edges {
        if self.blocks.last().is_some_and(|block| block.page as usize == self.pages.len()) {
            self.end_page();
        }
        Edges { blocks: drained(&mut self.blocks), pages: drained(&mut self.pages), len: std::mem::take(&mut self.len) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges_of(rows: &[(Nanos, Code)]) -> Edges {
        let mut builder = EdgesBuilder::default();
        for block in rows.chunks(BLOCK_LEN) {
            let (times, codes): (Vec<_>, Vec<_>) = block.iter().copied().unzip();
            builder.push_block(&times, &codes);
        }
        builder.finish()
    }

    #[test]
    fn rows_of_every_width_come_back() {
        for (time_bits, code_bits) in (0..53).flat_map(|time| [0, 1, 11, 24, 32].map(|code| (time, code))) {
            let code = |row: i64| Code((row as u32).wrapping_mul(0x9e37_79b9).unbounded_shr(32 - code_bits));
            let rows: Vec<_> = (0..600).map(|row| ((row << time_bits >> 1) - 77, code(row))).collect();
            let (edges, mut scanned) = (edges_of(&rows), Vec::new());
            edges.scan(3..600, |times, codes| scanned.extend(times.iter().copied().zip(codes.iter().copied())));
            assert_eq!(scanned, rows[3..]);
            assert!((0..600).all(|index| edges.get(index) == rows[index]));
        }
    }

    #[test]
    fn search_agrees_with_a_slice_where_equal_times_cross_blocks_and_pages() {
        let rows: Vec<_> = (0..200_000).map(|row| (row / 300 * 2, Code(1 << 20))).collect();
        let edges = edges_of(&rows);
        assert!(edges.pages.len() > 1);
        for wanted in -1..1400 {
            assert_eq!(edges.first_from(wanted), rows.partition_point(|row| row.0 < wanted));
        }
    }
}
