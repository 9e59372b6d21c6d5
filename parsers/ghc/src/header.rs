//! The table of record sizes at the start of a log.

use std::io::Read;
use std::path::Path;

use nom::bytes::streaming::tag;
use nom::multi::{length_data, many0};
use nom::number::streaming::{be_u16, be_u32};
use nom::sequence::delimited;
use nom::{IResult, Parser};
use raceway_core::LoadError;

use crate::ids;

pub const MAGIC: &[u8] = b"hdrbhetb";

/// Real headers have about 3 KB.
const LONGEST_HEADER: u64 = 1 << 20;

/// Of a record's payload, which follows its id and time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Fixed(u16),
    Variable,
}

#[derive(Clone, Copy, Debug)]
pub struct RecordType {
    pub size: Size,
    /// The record's id if it has the layout that Raceway knows for that id, and otherwise [`ids::OTHER`].
    pub read_as: u16,
}

#[derive(Debug)]
pub struct Header {
    /// By id.
    types: Vec<Option<RecordType>>,
    pub len: u64,
    /// GHC 7.8.1 and 7.8.2 number the reasons for blocking differently from all other versions.
    pub has_shifted_stop_codes: bool,
}

impl Header {
    pub fn read(path: &Path, file: impl Read) -> Result<Self, LoadError> {
        let mut bytes = Vec::new();
        file.take(LONGEST_HEADER).read_to_end(&mut bytes).map_err(LoadError::reading(path))?;
        let (rest, mut declared) = declarations(&bytes).map_err(|error| match error {
            nom::Err::Incomplete(_) => LoadError::damaged(path, "it ends inside its header, before the first record"),
            nom::Err::Error(error) | nom::Err::Failure(error) => LoadError::damaged(
                path,
                format!("its header makes no sense at byte {}", bytes.len() - error.input.len()),
            ),
        })?;
        let has = |id| declared.iter().any(|&(declared, _)| declared == id);
        let has_shifted_stop_codes = has(ids::USER_MARKER) && !has(ids::STOP_CODES_FIXED);
        if !has(ids::BLOCK_MARKER) && declared.contains(&(ids::CREATE_THREAD, 10)) {
            return Err(LoadError::unsupported(path, "it is from a GHC older than 6.12, which has other records"));
        }
        if declared.contains(&(ids::CREATE_THREAD, 8)) {
            correct_6_12(&mut declared);
        }

        let mut types = vec![None; declared.iter().map(|&(id, _)| usize::from(id) + 1).max().unwrap_or(0)];
        for (id, size) in declared {
            let size = if size == u16::MAX { Size::Variable } else { Size::Fixed(size) };
            let is_known = match (size, ids::known_size(id)) {
                (Size::Fixed(size), Some(Size::Fixed(least))) => size >= least,
                (size, known) => Some(size) == known,
            };
            types[usize::from(id)] = Some(RecordType { size, read_as: if is_known { id } else { ids::OTHER } });
        }
        Ok(Self { types, len: (bytes.len() - rest.len()) as u64, has_shifted_stop_codes })
    }

    /// `None` for an id that the header does not declare: the data is corrupt from there.
    #[inline]
    pub fn record_type(&self, id: u16) -> Option<RecordType> {
        *self.types.get(usize::from(id))?
    }
}

/// Each record's id and size.
fn declarations(input: &[u8]) -> IResult<&[u8], Vec<(u16, u16)>> {
    let description_and_extras = (length_data(be_u32), length_data(be_u32));
    let declaration = delimited(tag("etb\0"), (be_u16, be_u16), (description_and_extras, tag("ete\0")));
    delimited(tag(MAGIC), many0(declaration), tag("hetehdredatb")).parse(input)
}

/// GHC 6.12 declares sizes that it does not write.
fn correct_6_12(declared: &mut [(u16, u16)]) {
    for (id, size) in declared {
        match *id {
            0..=6 | 8 | 15 => *size = size.saturating_sub(4),
            ids::STARTUP => *size = 2,
            _ => {}
        }
    }
}
