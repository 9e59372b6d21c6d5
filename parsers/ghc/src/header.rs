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
use crate::words::templates;

pub const MAGIC: &[u8] = b"hdrbhetb";
const END: &[u8] = b"hetehdredatb";

/// Real headers have about 3 KB.
const USUAL_HEADER: u64 = 16 << 10;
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
    /// The record's id if it has the layout that Raceway knows for that id, and otherwise [`ids::OTHER`] or
    /// [`ids::UNKNOWN`].
    pub read_as: u16,
}

/// One entry of the header.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub id: u16,
    /// All ones for a variable size.
    pub size: u16,
    pub description: Vec<u8>,
}

#[derive(Debug)]
pub struct Header {
    /// With the sizes that are really written.
    pub declared: Vec<Declaration>,
    /// By id.
    types: Vec<Option<RecordType>>,
    pub len: u64,
    /// GHC 7.8.1 and 7.8.2 number the reasons for blocking differently from all other versions.
    has_shifted_stop_codes: bool,
}

impl Header {
    pub fn read(path: &Path, mut file: impl Read) -> Result<Self, LoadError> {
        let mut bytes = Vec::new();
        for len in [USUAL_HEADER, LONGEST_HEADER - USUAL_HEADER] {
            if let Err(nom::Err::Incomplete(_)) = declarations(&bytes) {
                (&mut file).take(len).read_to_end(&mut bytes).map_err(LoadError::reading(path))?;
            }
        }
        let (rest, mut declared) = declarations(&bytes).map_err(|error| match error {
            nom::Err::Incomplete(_) => LoadError::damaged(path, "it ends inside its header, before the first record"),
            nom::Err::Error(error) | nom::Err::Failure(error) => LoadError::damaged(
                path,
                format!("its header makes no sense at byte {}", bytes.len() - error.input.len()),
            ),
        })?;
        let has = |id| declared.iter().any(|declaration| declaration.id == id);
        let thread_size = declared.iter().find(|declaration| declaration.id == ids::CREATE_THREAD).map(|d| d.size);
        let has_shifted_stop_codes = has(ids::USER_MARKER) && !has(ids::STOP_CODES_FIXED);
        if !has(ids::BLOCK_MARKER) && thread_size == Some(10) {
            return Err(LoadError::unsupported(path, "it is from a GHC older than 6.12, which has other records"));
        }
        if thread_size == Some(8) {
            correct_6_12(&mut declared);
        }

        let mut types = vec![None; declared.iter().map(|d| usize::from(d.id) + 1).max().unwrap_or(0)];
        for &Declaration { id, size, .. } in &declared {
            let size = if size == u16::MAX { Size::Variable } else { Size::Fixed(size) };
            let is_known = match (size, ids::known_size(id)) {
                (Size::Fixed(size), Some(Size::Fixed(least))) => size >= least,
                (size, known) => Some(size) == known,
            };
            let unread = templates::with_size(id, size).map_or(ids::UNKNOWN, |_| ids::OTHER);
            types[usize::from(id)] = Some(RecordType { size, read_as: if is_known { id } else { unread } });
        }
        Ok(Self { declared, types, len: (bytes.len() - rest.len()) as u64, has_shifted_stop_codes })
    }

    /// A thread's reason to stop, in the usual numbering.
    pub fn stop_status(&self, written: u16) -> u16 {
        match written {
            8 if self.has_shifted_stop_codes => 20,
            9..=20 if self.has_shifted_stop_codes => written - 1,
            _ => written,
        }
    }

    /// `None` for an id that the header does not declare: the data is corrupt from there.
    #[inline]
    pub fn record_type(&self, id: u16) -> Option<RecordType> {
        *self.types.get(usize::from(id))?
    }
}

fn declarations(input: &[u8]) -> IResult<&[u8], Vec<Declaration>> {
    let fields = (be_u16, be_u16, length_data(be_u32).map(<[u8]>::to_vec));
    let declaration = delimited(tag("etb\0"), fields, (length_data(be_u32), tag("ete\0")))
        .map(|(id, size, description)| Declaration { id, size, description });
    delimited(tag(MAGIC), many0(declaration), tag(END)).parse(input)
}

/// The bytes of a header.
pub fn write(declared: impl IntoIterator<Item = Declaration>) -> Vec<u8> {
    let entry = |Declaration { id, size, description }| {
        let (length, no_extras) = ((description.len() as u32).to_be_bytes(), [0; 4]);
        [&b"etb\0"[..], &id.to_be_bytes(), &size.to_be_bytes(), &length, &description, &no_extras, b"ete\0"].concat()
    };
    MAGIC.iter().copied().chain(declared.into_iter().flat_map(entry)).chain(END.iter().copied()).collect()
}

/// GHC 6.12 declares sizes that it does not write.
fn correct_6_12(declared: &mut [Declaration]) {
    for Declaration { id, size, .. } in declared {
        match *id {
            0..=6 | 8 | 15 => *size = size.saturating_sub(4),
            ids::STARTUP => *size = 2,
            _ => {}
        }
    }
}
