//! Finds a log's blocks by hopping from one block marker to the next.

use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::ops::{Range, RangeInclusive};

use crate::header::{Header, Size};
use crate::ids;
use crate::payload::Payload;

/// A marker's id, time, size, end time and capability.
pub const MARKER_LEN: usize = 24;
pub const NO_CAP: u16 = 0xffff;
/// Records outside blocks are cut into pieces of the size that the runtime gives its blocks.
const USUAL_BLOCK_LEN: u64 = 2 << 20;

#[derive(Clone, Debug)]
pub struct Block {
    /// Of its records, without the marker.
    pub bytes: Range<u64>,
    pub cap: Option<u16>,
    /// When its buffer was opened and written. Records outside any block have no such times.
    pub lifetime: Option<RangeInclusive<u64>>,
    /// Whether the file ends before the block does.
    pub is_cut: bool,
}

impl Block {
    pub fn len(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

#[derive(Debug, Default)]
pub struct Blocks {
    pub blocks: Vec<Block>,
    /// Bytes between blocks that are not records.
    pub garbage: Vec<Range<u64>>,
    pub has_end_marker: bool,
    pub file_len: u64,
}

pub fn find(mut file: impl Read + Seek, header: &Header) -> io::Result<Blocks> {
    let mut found = Blocks { file_len: file.seek(SeekFrom::End(0))?, ..Blocks::default() };
    let mut window = Window { reader: BufReader::new(file), position: header.len };
    window.reader.seek(SeekFrom::Start(header.len))?;
    let mut offset = header.len;
    while offset < found.file_len {
        let (bytes, len) = window.read_at(offset)?;
        let lost_the_thread = found.garbage.last().is_some_and(|garbage| garbage.end == offset);
        let is_last = offset + 2 == found.file_len;
        offset = match step(Payload(&bytes[..len]), offset, header) {
            Some(Step::End) if is_last || !lost_the_thread => {
                found.has_end_marker = true;
                let trailing = offset + 2..found.file_len;
                found.garbage.extend(Some(trailing).filter(|_| !is_last));
                break;
            }
            Some(Step::Block(block)) if !lost_the_thread || is_plausible(&block) => found.add(block),
            Some(Step::Record(bytes)) if !lost_the_thread => found.add_loose_record(bytes),
            None if !lost_the_thread => break,
            _ => found.add_garbage_byte(offset),
        };
    }
    Ok(found)
}

impl Blocks {
    fn add(&mut self, mut block: Block) -> u64 {
        block.is_cut = block.bytes.end > self.file_len;
        block.bytes = block.bytes.start.min(self.file_len)..block.bytes.end.min(self.file_len);
        let end = block.bytes.end;
        self.blocks.push(block);
        end
    }

    fn add_loose_record(&mut self, mut bytes: Range<u64>) -> u64 {
        let continues = |last: &mut Block| {
            last.lifetime.is_none() && last.bytes.end == bytes.start && bytes.start - last.bytes.start < USUAL_BLOCK_LEN
        };
        bytes.start = self.blocks.pop_if(continues).map_or(bytes.start, |last| last.bytes.start);
        self.add(Block { bytes, cap: None, lifetime: None, is_cut: false })
    }

    fn add_garbage_byte(&mut self, offset: u64) -> u64 {
        let start = self.garbage.pop_if(|garbage| garbage.end == offset).map_or(offset, |garbage| garbage.start);
        self.garbage.push(start..offset + 1);
        offset + 1
    }
}

enum Step {
    End,
    Block(Block),
    Record(Range<u64>),
    Garbage,
}

/// `None` if the file ends too soon to tell.
fn step(mut bytes: Payload, offset: u64, header: &Header) -> Option<Step> {
    let id = bytes.u16()?;
    if id == ids::END_OF_LOG {
        return Some(Step::End);
    }
    let Some(record) = header.record_type(id) else { return Some(Step::Garbage) };
    let time = bytes.u64()?;
    let end = match record.size {
        Size::Fixed(len) => offset + 10 + u64::from(len),
        Size::Variable => offset + 12 + u64::from(bytes.u16()?),
    };
    if record.read_as != ids::BLOCK_MARKER {
        return Some(Step::Record(offset..end));
    }
    // The size counts from the marker's own first byte.
    let (block_end, end_time, cap) = (offset + u64::from(bytes.u32()?), bytes.u64()?, bytes.u16()?);
    let cap = Some(cap).filter(|&cap| cap != NO_CAP);
    let block = Block { bytes: end..block_end, cap, lifetime: Some(time..=end_time), is_cut: false };
    Some(if block_end < end { Step::Garbage } else { Step::Block(block) })
}

/// Whether bytes in the middle of garbage are a block marker, rather than look like one by chance.
fn is_plausible(block: &Block) -> bool {
    const A_YEAR_NS: u64 = 1 << 55;
    block.lifetime.as_ref().is_some_and(|lifetime| !lifetime.is_empty() && (1..A_YEAR_NS).contains(lifetime.end()))
        && block.len() <= USUAL_BLOCK_LEN
        && block.cap.is_none_or(|cap| cap < 4096)
}

/// Reads a marker's worth of bytes at any offset, from the buffer if the offset is near.
struct Window<R> {
    reader: BufReader<R>,
    position: u64,
}

impl<R: Read + Seek> Window<R> {
    fn read_at(&mut self, offset: u64) -> io::Result<([u8; MARKER_LEN], usize)> {
        let mut bytes = [0; MARKER_LEN];
        let distance = offset.checked_signed_diff(self.position).ok_or(ErrorKind::InvalidInput)?;
        self.reader.seek_relative(distance)?;
        let len = io::copy(&mut (&mut self.reader).take(MARKER_LEN as u64), &mut bytes.as_mut_slice())?;
        self.position = offset + len;
        Ok((bytes, len as usize))
    }
}
