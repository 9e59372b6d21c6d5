//! A `.trc` file has no header. Its first record always has the parameter 3, which tells its layout.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use raceway_core::{LoadError, Nanos, Progress, TIME_LIMIT};

/// A whole number of records of either size.
const BLOCK_LEN: u64 = 96 << 12;

#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub event: i64,
    pub node: u16,
    pub thread: u16,
    pub parameter: i64,
    pub time: Nanos,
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

/// Visits a file's whole records. Returns their number, and whether bytes are left that are none.
#[inline]
pub fn read(path: &Path, progress: &Progress, mut visit: impl FnMut(Record)) -> Result<(u64, bool), LoadError> {
    for_each_piece(path, progress, |_, bytes, layout| {
        bytes.chunks_exact(layout.len()).for_each(|bytes| visit(layout.decode(bytes)));
    })
}

/// The same, many records at a time, with their offset.
#[inline]
pub fn for_each_piece(
    path: &Path,
    progress: &Progress,
    mut visit: impl FnMut(u64, &[u8], Layout),
) -> Result<(u64, bool), LoadError> {
    let file = File::open(path).map_err(LoadError::reading(path))?;
    let (mut buffer, mut layout, mut count) = (Vec::new(), None, 0);
    loop {
        buffer.clear();
        let len = (&file).take(BLOCK_LEN).read_to_end(&mut buffer).map_err(LoadError::reading(path))?;
        progress.advance(len as u64)?;
        layout = layout.or_else(|| Layout::of(&buffer));
        let Some(layout) = layout else { return Ok((0, true)) };
        visit(count * layout.len() as u64, &buffer, layout);
        count += (len / layout.len()) as u64;
        if (len as u64) < BLOCK_LEN {
            return Ok((count, len % layout.len() != 0));
        }
    }
}
