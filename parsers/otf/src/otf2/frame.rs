//! An event is an optional timestamp, which holds until the next one, an optional attribute list, and a record.
//! Ten kinds of record are a bare number; all others have a length, by which unknown ones are skipped.

use super::chunks::{END_OF_CHUNK, END_OF_FILE};
use super::cursor::Cursor;

pub const TIMESTAMP: u8 = 5;
const ATTRIBUTES: u8 = 6;
pub const ENTER: u8 = 12;
pub const LEAVE: u8 = 13;

pub struct Frame<'a> {
    pub ticks: Option<u64>,
    pub attributes: Option<Cursor<'a>>,
    pub record: u8,
    pub payload: Cursor<'a>,
}

impl<'a> Frame<'a> {
    /// `None` at the end of a chunk's events, and for one that is damaged.
    #[inline(always)]
    pub fn take(c: &mut Cursor<'a>) -> Option<Self> {
        let (mut record, mut ticks, mut attributes) = (c.u8()?, None, None);
        if record == TIMESTAMP {
            (ticks, record) = (Some(c.u64()?), c.u8()?);
        }
        if record == ATTRIBUTES {
            (attributes, record) = (Some(c.payload()?), c.u8()?);
        }
        let from_number = *c;
        let payload = match record {
            END_OF_CHUNK | END_OF_FILE | TIMESTAMP | ATTRIBUTES => return None,
            ENTER | LEAVE => c.c32().map(|_| from_number)?,
            // The other bare records: requests, and OpenMP forks and tasks.
            16 | 17 | 20 | 21 | 24 | 28..=30 => c.c64().map(|_| from_number)?,
            _ => c.payload()?,
        };
        Some(Self { ticks, attributes, record, payload })
    }
}
