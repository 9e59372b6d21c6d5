//! Finds a log's blocks by hopping from one block marker to the next.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::{Range, RangeInclusive};

use memchr::memmem;

use crate::frames;
use crate::header::{Header, Size};
use crate::ids;
use crate::payload::Payload;

/// A marker's id, time, size, end time and capability.
pub const MARKER_LEN: usize = 24;
pub const NO_CAP: u16 = 0xffff;
/// The size that the runtime gives its blocks. Longer ones, and records outside any, are cut into pieces of that size.
const USUAL_BLOCK_LEN: u64 = 2 << 20;
const LEAST_READ_LEN: usize = 4 << 10;

#[derive(Clone, Debug)]
pub struct Block {
    /// Of its records, without the marker.
    pub bytes: Range<u64>,
    pub cap: Option<u16>,
    /// When its buffer was opened and written. Records outside any block have no such times.
    pub lifetime: Option<RangeInclusive<u64>>,
    /// About when the records before it in its buffer end.
    pub follows: u64,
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

/// The log is the bytes `within` the file, and all offsets count from its start.
pub fn find(file: impl Read + Seek, within: Range<u64>, header: &Header) -> io::Result<Blocks> {
    let mut found = Blocks { file_len: within.end - within.start, ..Blocks::default() };
    let mut window = Window { file, within, offset: 0, bytes: Vec::new() };
    let mut offset = header.len;
    while offset < found.file_len {
        let bytes = window.from(offset, MARKER_LEN)?;
        let lost_the_thread = found.garbage.last().is_some_and(|garbage| garbage.end == offset);
        let is_last = offset + 2 == found.file_len;
        offset = match step(Payload(bytes), offset, header) {
            Some(Step::End) if is_last || !lost_the_thread => {
                found.has_end_marker = true;
                let trailing = offset + 2..found.file_len;
                found.garbage.extend((!is_last).then_some(trailing));
                break;
            }
            Some(Step::Block(block)) if !lost_the_thread || is_plausible(&block) => {
                found.add_in_pieces(block, &mut window, header)?
            }
            Some(Step::Record(record)) if !lost_the_thread => found.add_loose_record(record),
            None if !lost_the_thread => break,
            _ => {
                // The last two bytes may be the start of a marker, or the end of the log.
                let marker = memmem::find(&bytes[1..], &ids::BLOCK_MARKER.to_be_bytes());
                found.add_garbage(offset..offset + 1 + marker.unwrap_or(bytes.len().saturating_sub(3)) as u64)
            }
        };
    }
    Ok(found)
}

impl Blocks {
    /// How many stretches of garbage lie before `offset`, but for one at the end of the file. Each may hide blocks.
    pub fn losses_before(&self, offset: u64) -> usize {
        self.garbage.partition_point(|garbage| garbage.end <= offset && garbage.end < self.file_len)
    }

    fn add(&mut self, mut block: Block) -> u64 {
        block.is_cut = block.bytes.end > self.file_len;
        block.bytes = block.bytes.start.min(self.file_len)..block.bytes.end.min(self.file_len);
        let end = block.bytes.end;
        self.blocks.push(block);
        end
    }

    /// Tools write a capability as one block. The size of a long block may also be damaged, so it ends with its records.
    fn add_in_pieces(
        &mut self,
        mut block: Block,
        window: &mut Window<impl Read + Seek>,
        header: &Header,
    ) -> io::Result<u64> {
        let is_long = block.len() > USUAL_BLOCK_LEN;
        while is_long && block.bytes.start < block.bytes.end.min(self.file_len) {
            let (start, most) = (block.bytes.start, block.len().min(USUAL_BLOCK_LEN) as usize);
            let bytes = window.from(start, most)?;
            let piece = &bytes[..bytes.len().min(most)];
            let (mut rest, mut latest) = (piece, block.follows);
            while let Ok((frame, after)) = frames::split(rest, header) {
                (rest, latest) = (after, frame.time);
            }
            block.bytes.start += (piece.len() - rest.len()) as u64;
            if block.bytes.start == start {
                break;
            }
            self.add(Block { bytes: start..block.bytes.start, ..block.clone() });
            block.follows = latest;
        }
        Ok(if is_long { block.bytes.start } else { self.add(block) })
    }

    fn add_loose_record(&mut self, mut record: Block) -> u64 {
        let start = record.bytes.start;
        let continues = |last: &mut Block| {
            last.lifetime.is_none() && last.bytes.end == start && start - last.bytes.start < USUAL_BLOCK_LEN
        };
        if let Some(last) = self.blocks.pop_if(continues) {
            (record.bytes.start, record.follows) = (last.bytes.start, last.follows);
        }
        self.add(record)
    }

    fn add_garbage(&mut self, Range { start, end }: Range<u64>) -> u64 {
        let start = self.garbage.pop_if(|garbage| garbage.end == start).map_or(start, |garbage| garbage.start);
        self.garbage.push(start..end);
        end
    }
}

enum Step {
    End,
    Block(Block),
    /// One outside any block.
    Record(Block),
    Garbage,
}

/// `None` if the file ends too soon to tell.
fn step(mut bytes: Payload, offset: u64, header: &Header) -> Option<Step> {
    if let Err(frames::Unreadable::Garbage) = frames::split(bytes.0, header) {
        match bytes.clone().u16()? {
            ids::END_OF_LOG => return Some(Step::End),
            ids::BLOCK_MARKER => {}
            _ => return Some(Step::Garbage),
        }
    }
    let Some(record) = header.record_type(bytes.u16()?) else { return Some(Step::Garbage) };
    let time = bytes.u64()?;
    let end = match record.size {
        Size::Fixed(len) => offset + 10 + u64::from(len),
        Size::Variable => offset + 12 + u64::from(bytes.u16()?),
    };
    let loose = Block { bytes: offset..end, cap: None, lifetime: None, follows: time, is_cut: false };
    if record.read_as != ids::BLOCK_MARKER {
        return Some(Step::Record(loose));
    }
    // The size counts from the marker's own first byte.
    let (block_end, end_time, cap) = (offset + u64::from(bytes.u32()?), bytes.u64()?, bytes.u16()?);
    let cap = Some(cap).filter(|&cap| cap != NO_CAP);
    let block = Block { bytes: end..block_end, cap, lifetime: Some(time..=end_time), ..loose };
    Some(if block_end < end { Step::Garbage } else { Step::Block(block) })
}

/// Whether bytes in the middle of garbage are a block marker, rather than look like one by chance.
fn is_plausible(block: &Block) -> bool {
    const A_YEAR_NS: u64 = 1 << 55;
    block.lifetime.as_ref().is_some_and(|lifetime| !lifetime.is_empty() && (1..A_YEAR_NS).contains(lifetime.end()))
        && block.len() <= USUAL_BLOCK_LEN
        && block.cap.is_none_or(|cap| cap < 4096)
}

/// The bytes of a log near the latest offset that was asked for.
struct Window<R> {
    file: R,
    within: Range<u64>,
    offset: u64,
    bytes: Vec<u8>,
}

impl<R: Read + Seek> Window<R> {
    /// At least `len` bytes, unless the log ends first. Offsets never go back.
    fn from(&mut self, offset: u64, len: usize) -> io::Result<&[u8]> {
        let left = self.within.end - self.within.start - offset;
        if offset + left.min(len as u64) > self.offset + self.bytes.len() as u64 {
            self.offset = offset;
            self.bytes.resize(left.min(len.max(LEAST_READ_LEN) as u64) as usize, 0);
            read_at(&mut self.file, self.within.start + offset, &mut self.bytes)?;
        }
        Ok(&self.bytes[(offset - self.offset) as usize..])
    }
}

/// Of bytes that the file is known to have had.
pub fn read_at(mut file: impl Read + Seek, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other("it became shorter while it was read"),
        _ => error,
    })
}
