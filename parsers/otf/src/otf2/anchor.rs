//! The anchor file, which says how the rest of an archive is stored.

use std::io::{ErrorKind, Read};
use std::path::Path;

use nom::bytes::complete::{tag, take, take_till};
use nom::combinator::cond;
use nom::multi::length_count;
use nom::number::Endianness;
use nom::number::complete::{u8, u32, u64};
use nom::sequence::terminated;
use nom::{IResult, Parser};
use raceway_core::LoadError;

use super::chunks::byte_order;
use super::cursor::ByteOrder;

const CHUNK_SIZES: std::ops::RangeInclusive<u64> = 256 << 10..=16 << 20;
const LONGEST_ANCHOR: u64 = 16 << 20;

#[derive(Debug)]
pub struct Anchor {
    pub event_chunk_size: u64,
    pub definition_chunk_size: u64,
    pub metadata: Vec<(String, String)>,
    trace_format: u8,
    substrate: u8,
    compression: u8,
}

pub fn is_anchor(head: &[u8]) -> bool {
    head.get(2..7) == Some(b"OTF2\0")
}

pub fn read(path: &Path) -> Result<Anchor, LoadError> {
    let mut bytes = Vec::new();
    match std::fs::File::open(path).and_then(|file| file.take(LONGEST_ANCHOR).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let cause = "the archive's anchor file is missing. It is written last, so the traced program did not \
                         finish, or the copy is incomplete";
            return Err(LoadError::unsupported(path, cause));
        }
        result => result.map_err(LoadError::reading(path))?,
    };
    let order = byte_order(&bytes).filter(|_| is_anchor(&bytes));
    let endianness = match order.ok_or_else(|| LoadError::damaged(path, "it does not start like an OTF2 anchor"))? {
        ByteOrder::Little => Endianness::Little,
        ByteOrder::Big => Endianness::Big,
    };
    let (_, anchor) = anchor(&bytes, endianness).map_err(|_| LoadError::damaged(path, "the anchor is cut off"))?;

    let refuse = |cause| Err(LoadError::unsupported(path, cause));
    if anchor.trace_format > 2 {
        refuse("it is in a newer layout of OTF2 than version 3.2 writes")
    } else if anchor.substrate == 2 {
        refuse("its events are packed in SIONlib containers. Record again with SCOREP_TRACING_USE_SION=false")
    } else if anchor.compression == 2 {
        refuse("it uses OTF2's deprecated zlib compression")
    } else if ![anchor.event_chunk_size, anchor.definition_chunk_size].iter().all(|size| CHUNK_SIZES.contains(size)) {
        Err(LoadError::damaged(path, "its chunk sizes are not between 256 KiB and 16 MiB"))
    } else {
        Ok(anchor)
    }
}

fn anchor(input: &[u8], endianness: Endianness) -> IResult<&[u8], Anchor> {
    let (input, (_, version, trace_format, (major, minor, patch))) = (take(7u8), u8, u8, (u8, u8, u8)).parse(input)?;
    let (input, (event_chunk_size, definition_chunk_size)) = (u64(endianness), u64(endianness)).parse(input)?;
    let (input, (substrate, compression, _counts)) = (u8, u8, take(16u8)).parse(input)?;
    let (input, (machine, creator, description)) = (text, text, text).parse(input)?;
    let (input, properties) = cond(version >= 2, length_count(u32(endianness), (text, text))).parse(input)?;

    let library = format!("{major}.{minor}.{patch}");
    let named =
        [("Written by", creator), ("OTF2 version", library), ("Machine", machine), ("Description", description)];
    let metadata = named.into_iter().map(|(name, value)| (name.into(), value)).chain(properties.unwrap_or_default());
    let metadata = metadata.collect();
    Ok((input, Anchor { event_chunk_size, definition_chunk_size, metadata, trace_format, substrate, compression }))
}

fn text(input: &[u8]) -> IResult<&[u8], String> {
    terminated(take_till(|byte| byte == 0), tag("\0")).map(|text| String::from_utf8_lossy(text).into()).parse(input)
}
