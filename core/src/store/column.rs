//! Integers packed in blocks. A block stores its smallest value once and each value's distance from it in as few
//! bytes as the largest needs. Neighbouring times and routine ids are close, so they take one to three bytes each,
//! while no value is ever too large and any one can be read without its neighbours.

use std::ops::Range;

pub const BLOCK_LEN: usize = 256;

/// Every value is read as eight bytes and masked, so the last one needs bytes after it.
const PADDING: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Block {
    base: i64,
    /// The offset of its bytes, shifted left by four, and the bytes per value.
    place: u64,
}

impl Block {
    #[inline(always)]
    fn read(self, bytes: &[u8], index: usize) -> i64 {
        let (offset, width) = ((self.place >> 4) as usize, (self.place & 15) as usize);
        let mask = u64::MAX.unbounded_shr(64 - 8 * width as u32);
        let word = bytes[offset + index * width..].first_chunk().expect("the column is padded");
        self.base.wrapping_add((u64::from_le_bytes(*word) & mask) as i64)
    }
}

#[derive(Debug, Default)]
pub struct Column {
    blocks: Vec<Block>,
    bytes: Vec<u8>,
    len: usize,
}

impl Column {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> i64 {
        debug_assert!(index < self.len);
        self.blocks[index / BLOCK_LEN].read(&self.bytes, index % BLOCK_LEN)
    }

    /// In a sorted column, the index of the first value that is at least `value`, or the length.
    pub fn first_at_least(&self, value: i64) -> usize {
        let blocks_below = self.blocks.partition_point(|block| block.base < value);
        let (mut low, mut high) = (blocks_below.saturating_sub(1) * BLOCK_LEN, self.len.min(blocks_below * BLOCK_LEN));
        while low < high {
            let middle = low + (high - low) / 2;
            if self.get(middle) < value { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// Unpacks the same rows of several columns, a block at a time.
    #[inline]
    pub fn scan<const N: usize>(columns: [&Self; N], rows: Range<usize>, mut visit: impl FnMut([&[i64]; N])) {
        let mut buffers = [[0; BLOCK_LEN]; N];
        let mut row = rows.start;
        while row < rows.end {
            let count = (BLOCK_LEN - row % BLOCK_LEN).min(rows.end - row);
            for (column, buffer) in columns.iter().zip(&mut buffers) {
                column.unpack(row, &mut buffer[..count]);
            }
            visit(buffers.each_ref().map(|buffer| &buffer[..count]));
            row += count;
        }
    }

    fn unpack(&self, first: usize, values: &mut [i64]) {
        let block = self.blocks[first / BLOCK_LEN];
        for (index, value) in (first % BLOCK_LEN..).zip(values) {
            *value = block.read(&self.bytes, index);
        }
    }

    /// Appends a block. Only the last may be short.
    pub(super) fn push_block(&mut self, values: &[i64]) {
        let (low, high) = values.iter().fold((i64::MAX, i64::MIN), |(low, high), &v| (low.min(v), high.max(v)));
        self.push_block_between(values, low, high);
    }

    /// The same, for values that are known to lie between two others.
    pub(super) fn push_block_between(&mut self, values: &[i64], base: i64, highest: i64) {
        debug_assert!(self.len.is_multiple_of(BLOCK_LEN) && (1..=BLOCK_LEN).contains(&values.len()));
        let width = (u64::BITS - highest.abs_diff(base).leading_zeros()).div_ceil(8) as usize;
        let offset = self.bytes.len().saturating_sub(PADDING);
        self.bytes.resize(offset + values.len() * width + PADDING, 0);
        let bytes = &mut self.bytes[offset..];
        // A width known at compile time lets the common cases use vector instructions.
        match width {
            0 => {}
            1 => pack(values, base, 1, bytes),
            2 => pack(values, base, 2, bytes),
            3 => pack(values, base, 3, bytes),
            4 => pack(values, base, 4, bytes),
            _ => pack(values, base, width, bytes),
        }
        self.blocks.push(Block { base, place: (offset << 4 | width) as u64 });
        self.len += values.len();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.blocks.shrink_to_fit();
        self.bytes.shrink_to_fit();
    }
}

#[inline(always)]
fn pack(values: &[i64], base: i64, width: usize, bytes: &mut [u8]) {
    for (place, value) in bytes.chunks_exact_mut(width).zip(values) {
        place.copy_from_slice(&value.wrapping_sub(base).to_le_bytes()[..width]);
    }
}

#[derive(Debug, Default)]
pub struct ColumnBuilder {
    column: Column,
    pending: Vec<i64>,
}

impl ColumnBuilder {
    #[inline]
    pub fn push(&mut self, value: i64) {
        self.pending.push(value);
        if self.pending.len() == BLOCK_LEN {
            self.column.push_block(&self.pending);
            self.pending.clear();
        }
    }

    pub fn finish(mut self) -> Column {
        if !self.pending.is_empty() {
            self.column.push_block(&self.pending);
        }
        self.column.shrink_to_fit();
        self.column
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column_of(values: &[i64]) -> Column {
        let mut builder = ColumnBuilder::default();
        values.iter().for_each(|&value| builder.push(value));
        builder.finish()
    }

    #[test]
    fn values_of_every_width_come_back() {
        for bits in 0..64 {
            let values: Vec<i64> = (0..700i64).map(|n| n.wrapping_mul(0x5851_f42d_4c95_7f2d) >> bits).collect();
            let column = column_of(&values);
            let mut scanned = Vec::new();
            Column::scan([&column], 3..700, |[block]| scanned.extend_from_slice(block));
            assert_eq!(scanned, values[3..]);
            assert!((0..700).all(|index| column.get(index) == values[index]));
        }
    }

    #[test]
    fn search_agrees_with_a_slice_where_equal_values_cross_blocks() {
        let values: Vec<i64> = (0..2000).map(|n| n / 300 * 2).collect();
        let column = column_of(&values);
        for wanted in -1..16 {
            assert_eq!(column.first_at_least(wanted), values.partition_point(|&value| value < wanted));
        }
    }

    #[test]
    fn close_values_take_one_byte_each() {
        let values: Vec<i64> = (0..1024).map(|n| (1 << 60) + n).collect();
        assert_eq!(column_of(&values).bytes.len(), 1024 + PADDING);
    }
}
