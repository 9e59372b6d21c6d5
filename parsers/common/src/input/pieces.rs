//! Cuts a file's content into pieces that no record reaches beyond.

use std::io::{self, ErrorKind};
use std::ops::Range;

use raceway_core::LoadError;

use super::{Ending, Input};
use crate::{Buffer, text};

/// Small enough to stay in a core's own cache between reading and parsing.
const PIECE_LEN: usize = 256 << 10;
pub(super) const LONGEST_LINE: usize = 64 << 20;
/// Such a record can be the names of a million call paths.
pub(super) const LONGEST_RECORD: usize = 1 << 30;

/// Whole records, with their offset in the content. It serves as the buffer for a later piece.
#[derive(Debug, Default)]
pub struct Piece {
    buffer: Buffer,
    records: Range<usize>,
    offset: u64,
}

impl Piece {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.records.clone()]
    }

    pub fn offset(&self) -> u64 {
        self.offset + self.records.start as u64
    }

    /// Where a part of [`Self::bytes`] lies in them. What is parsed cannot borrow from its piece, but can keep this.
    #[inline]
    pub fn place_of(&self, part: &[u8]) -> Range<usize> {
        let start = part.first().and_then(|first| self.bytes().element_offset(first)).unwrap_or(0);
        start..start + part.len()
    }

    /// The offset in the content of a part of [`Self::bytes`].
    pub fn offset_of(&self, part: &[u8]) -> u64 {
        self.offset() + self.place_of(part).start as u64
    }

    pub fn is_first(&self) -> bool {
        self.offset == 0
    }
}

/// Says how many of the bytes are whole records. Those that it leaves come again, with more after them.
pub trait Cut: FnMut(&[u8]) -> usize + Send {}

impl<F: FnMut(&[u8]) -> usize + Send> Cut for F {}

pub fn after_last_line(text: &[u8]) -> usize {
    memchr::memrchr(b'\n', text).map_or(0, |last| last + 1)
}

pub(super) struct Pieces<'a, C> {
    pub input: Input<'a>,
    cut: C,
    longest_record: usize,
    /// What follows the latest piece.
    tail: Vec<u8>,
}

impl<'a, C: Cut> Pieces<'a, C> {
    pub fn new(input: Input<'a>, cut: C, longest_record: usize) -> Self {
        Self { input, cut, longest_record, tail: Vec::new() }
    }

    pub fn has_more(&self) -> bool {
        !self.input.has_ended
    }

    /// Only the last piece can be empty.
    pub fn read(&mut self, piece: &mut Piece) -> Result<(), LoadError> {
        let mut filled = self.tail.len();
        piece.offset = self.input.len - filled as u64;
        let mut wanted = self.input.likely_len_left().min(PIECE_LEN).max(filled * 2);
        piece.buffer.room(wanted)[..filled].copy_from_slice(&self.tail);
        let whole = loop {
            filled += self.input.fill(&mut piece.buffer.room(wanted)[filled..])?;
            let whole = (self.cut)(&piece.buffer[..filled]);
            if whole > 0 || !self.has_more() {
                break whole;
            } else if filled >= self.longest_record {
                let cause = format!("a record is over {} MB long", self.longest_record >> 20);
                (self.input.fault, self.input.has_ended) = (Some(io::Error::new(ErrorKind::InvalidData, cause)), true);
                break 0;
            }
            wanted = (wanted * 2).min(self.longest_record);
        };
        self.tail.clear();
        self.tail.extend_from_slice(&piece.buffer[whole..filled]);
        let start = if piece.is_first() { whole - text::without_bom(&piece.buffer[..whole]).len() } else { 0 };
        piece.records = start..whole;
        Ok(())
    }

    #[inline]
    pub fn for_each(mut self, mut visit: impl FnMut(u64, &[u8])) -> Result<Ending, LoadError> {
        let mut piece = Piece::default();
        while self.has_more() {
            self.read(&mut piece)?;
            visit(piece.offset(), piece.bytes());
        }
        Ok(self.ending())
    }

    pub fn ending(self) -> Ending {
        Ending { len: self.input.len - self.tail.len() as u64, tail: self.tail, stream_fault: self.input.fault }
    }
}
