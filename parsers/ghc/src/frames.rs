//! Cuts a block into records, by the sizes in the header.

use std::ops::RangeInclusive;

use raceway_core::TIME_LIMIT;
use raceway_parsing::records::Damage;

use crate::blocks::Block;
use crate::header::{Header, Size};
use crate::ids;
use crate::payload::Payload;

/// A block's own times need not bound its records, but a record this long after them is garbage.
pub const A_DAY_NS: u64 = 86_400_000_000_000;
const LATEST_NS: u64 = TIME_LIMIT as u64 / 2;

#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub id: u16,
    /// As in [`crate::header::RecordType`].
    pub read_as: u16,
    pub time: u64,
    pub payload: Payload<'a>,
}

/// Ends at the first bytes that are no record, and leaves them in `rest`.
pub struct Frames<'a, 'h> {
    pub rest: &'a [u8],
    header: &'h Header,
    times: RangeInclusive<u64>,
}

/// What follows a block's last whole record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Or a part of a record, if the file is cut off.
    Nothing,
    /// From GHC 9.2 on, it is inside the last block.
    EndMarker,
    Garbage {
        at: u64,
    },
}

impl Ending {
    pub fn garbage_at(self) -> Option<u64> {
        if let Self::Garbage { at } = self { Some(at) } else { None }
    }

    pub fn damage(self) -> Damage {
        self.garbage_at().map(|at| format!("has a damaged record at byte {at}"))
    }
}

enum Unreadable {
    EndsEarly,
    Garbage,
}

/// Gives a block's records to `attempt`, which also says how they ended. After garbage, it gets them once more.
pub fn read<T>(bytes: &[u8], block: &Block, header: &Header, attempt: impl Fn(Frames) -> (Ending, T)) -> T {
    let lifetime = block.lifetime.clone().filter(|lifetime| *lifetime.end() > 0);
    let latest = lifetime.as_ref().map_or(u64::MAX, |lifetime| lifetime.end().saturating_add(A_DAY_NS));
    let (ending, result) = attempt(Frames { rest: bytes, header, times: 0..=latest.min(LATEST_NS) });
    match lifetime.filter(|lifetime| ending.garbage_at().is_some() && *lifetime.end() < LATEST_NS) {
        // Garbage can pass for a few records before it is noticed. Their times give them away.
        Some(times) => attempt(Frames { rest: bytes, header, times }).1,
        None => result,
    }
}

impl<'a, 'h> Frames<'a, 'h> {
    /// Of bytes that are known to be records.
    #[inline]
    pub fn new(rest: &'a [u8], header: &'h Header) -> Self {
        Self { rest, header, times: 0..=LATEST_NS }
    }

    /// Once they are all taken.
    pub fn ending(&self, block: &Block) -> Ending {
        match self.peek() {
            _ if self.rest == ids::END_OF_LOG.to_be_bytes() => Ending::EndMarker,
            Err(Unreadable::EndsEarly) if block.is_cut || self.rest.is_empty() => Ending::Nothing,
            _ => Ending::Garbage { at: block.bytes.end - self.rest.len() as u64 },
        }
    }

    /// Also returns what comes after the record.
    #[inline(always)]
    fn peek(&self) -> Result<(Frame<'a>, &'a [u8]), Unreadable> {
        let mut rest = Payload(self.rest);
        let id = rest.u16().ok_or(Unreadable::EndsEarly)?;
        let record = self.header.record_type(id).ok_or(Unreadable::Garbage)?;
        let time = rest.u64().ok_or(Unreadable::EndsEarly)?;
        if !self.times.contains(&time) || record.read_as == ids::BLOCK_MARKER {
            return Err(Unreadable::Garbage);
        }
        let len = match record.size {
            Size::Fixed(len) => Some(len),
            Size::Variable => rest.u16(),
        };
        let payload = len.and_then(|len| rest.take(len)).ok_or(Unreadable::EndsEarly)?;
        Ok((Frame { id, read_as: record.read_as, time, payload }, rest.0))
    }
}

impl<'a> Iterator for Frames<'a, '_> {
    type Item = Frame<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Frame<'a>> {
        let frame;
        (frame, self.rest) = self.peek().ok()?;
        Some(frame)
    }
}
