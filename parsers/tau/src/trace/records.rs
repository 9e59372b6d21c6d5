//! A `.trc` file has no header. Its first record always has the parameter 3, which tells its layout.

use std::path::Path;
use std::sync::OnceLock;

use raceway_core::{LoadError, Nanos, Progress, TIME_LIMIT};
use raceway_parsing::{Cut, Piece};

use super::definitions::open_if_there;
use crate::threads::ThreadId;

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub event: i64,
    pub node: u16,
    pub thread: u16,
    pub parameter: i64,
    pub time: Nanos,
}

impl Record {
    pub fn thread_id(self) -> ThreadId {
        [self.node.into(), 0, self.thread.into()]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Before August 2005, 64-bit machines wrote a 64-bit id and padding.
    is_wide: bool,
    is_big_endian: bool,
}

impl Layout {
    pub fn of(head: &[u8]) -> Option<Self> {
        let layouts = [(false, false), (false, true), (true, false), (true, true)];
        let mut layouts = layouts.into_iter().map(|(is_wide, is_big_endian)| Self { is_wide, is_big_endian });
        layouts.find(|layout| head.get(..layout.len()).is_some_and(|first| layout.decode(first).parameter == 3))
    }

    pub fn len(self) -> usize {
        if self.is_wide { 32 } else { 24 }
    }

    #[inline(always)]
    pub fn decode(self, bytes: &[u8]) -> Record {
        let field = |offset: usize, len: usize| {
            let mut word = [0; 8];
            word[..len].copy_from_slice(&bytes[offset..][..len]);
            if self.is_big_endian { u64::from_be_bytes(word) >> (64 - 8 * len) } else { u64::from_le_bytes(word) }
        };
        let (event, ids, rest) = if self.is_wide { (field(0, 8), 8, 16) } else { (field(0, 4), 4, 8) };
        Record {
            event: event as i64,
            node: field(ids, 2) as u16,
            thread: field(ids + 2, 2) as u16,
            parameter: field(rest, 8) as i64,
            time: field(rest + 8, 8).saturating_mul(1000).min(TIME_LIMIT as u64) as Nanos,
        }
    }
}

/// The records of one piece of a file.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    bytes: &'a [u8],
    layout: Layout,
}

impl Records<'_> {
    /// Of the record with this number in the file, from 0.
    pub fn offset_of(self, number: u64) -> u64 {
        number * self.layout.len() as u64
    }

    #[inline(always)]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Record> {
        self.bytes.chunks_exact(self.layout.len()).map(move |bytes| self.layout.decode(bytes))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum End {
    #[default]
    Whole,
    /// In a record, or before any that tells the layout.
    Cut,
    Missing,
}

/// Parses a file's whole records on all cores, and consumes them in order.
pub fn read<Parsed: Default + Send>(
    path: &Path,
    progress: &Progress,
    parse: impl Fn(Records, &mut Parsed) + Sync,
    mut consume: impl FnMut(Records, &mut Parsed) -> Result<(), LoadError> + Send,
) -> Result<End, LoadError> {
    let Some(input) = open_if_there(path, progress)? else { return Ok(End::Missing) };
    let layout = OnceLock::new();
    let ending = input.parse_records(
        cut(&layout),
        |piece, parsed| records_of(piece, &layout).into_iter().for_each(|records| parse(records, parsed)),
        |piece, parsed| records_of(piece, &layout).map_or(Ok(()), |records| consume(records, parsed)),
    )?;
    Ok(if ending.tail.is_empty() && layout.into_inner().flatten().is_some() { End::Whole } else { End::Cut })
}

/// Ends a piece after a record, and sets the layout at the first.
pub fn cut(layout: &OnceLock<Option<Layout>>) -> impl Cut {
    |bytes: &[u8]| bytes.len() - layout.get_or_init(|| Layout::of(bytes)).map_or(0, |own| bytes.len() % own.len())
}

fn records_of<'a>(piece: &'a Piece, layout: &OnceLock<Option<Layout>>) -> Option<Records<'a>> {
    Some(Records { bytes: piece.bytes(), layout: (*layout.get()?)? })
}
