//! Every file but the anchor is a row of equal chunks. Records never cross a chunk's end, so after a bad record,
//! reading goes on with the next chunk.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use raceway_core::{LoadError, Progress};
use raceway_parsing::Buffer;

use super::cursor::{ByteOrder, Cursor};

const HEADER_LEN: usize = 18;
pub const END_OF_CHUNK: u8 = 0;
pub const END_OF_FILE: u8 = 2;

pub fn byte_order(header: &[u8]) -> Option<ByteOrder> {
    match header {
        [3, 0x42, ..] => Some(ByteOrder::Little),
        [3, 0x23, ..] => Some(ByteOrder::Big),
        _ => None,
    }
}

/// Why the records of a chunk ended.
pub enum Stop {
    EndOfChunk,
    EndOfFile,
    /// The next record, this far from the chunk's end, is cut off or makes no sense.
    BadRecord {
        remaining: usize,
    },
}

impl Stop {
    /// Before `rest`, which does not start with an event.
    pub fn before(rest: &[u8]) -> Self {
        match rest.first() {
            Some(&END_OF_CHUNK) => Self::EndOfChunk,
            Some(&END_OF_FILE) => Self::EndOfFile,
            _ => Self::BadRecord { remaining: rest.len() },
        }
    }
}

/// Where a file is not whole, as byte offsets.
#[derive(Debug, Default)]
pub struct Damage {
    pub first_bad_record: Option<u64>,
    pub cut_off: Option<u64>,
}

impl Damage {
    /// Completes "the file …".
    pub fn describe(&self) -> Option<String> {
        let bad = self.first_bad_record.map(|offset| format!("has a damaged record at byte {offset}"));
        let cut = self.cut_off.map(|offset| format!("is cut off at byte {offset}"));
        bad.into_iter().chain(cut).reduce(|bad, cut| format!("{bad} and {cut}"))
    }
}

/// Reads the files of one kind through one buffer.
pub struct ChunkReader<'a> {
    chunk_size: u64,
    buffer: Buffer,
    progress: &'a Progress,
}

impl<'a> ChunkReader<'a> {
    pub fn new(chunk_size: u64, progress: &'a Progress) -> Self {
        Self { chunk_size, buffer: Buffer::default(), progress }
    }

    /// Gives the records of each chunk to `decode`, with their offset. A chunk with a bad header has none.
    pub fn read(&mut self, path: &Path, decode: impl FnMut(u64, Cursor) -> Stop) -> Result<Damage, LoadError> {
        self.read_skipping(path, 0, decode)
    }

    /// How many bytes lie between the first chunk of a file of this length and its last two.
    pub fn middle(&self, len: u64) -> u64 {
        len.div_ceil(self.chunk_size).saturating_sub(3) * self.chunk_size
    }

    /// Like `read`, but passes over `skipped` bytes after the first chunk.
    pub fn read_skipping(
        &mut self,
        path: &Path,
        skipped: u64,
        mut decode: impl FnMut(u64, Cursor) -> Stop,
    ) -> Result<Damage, LoadError> {
        let mut file = File::open(path).map_err(LoadError::reading(path))?;
        let (mut damage, mut end) = (Damage::default(), 0);
        loop {
            if end == self.chunk_size && skipped > 0 {
                end = file.seek(SeekFrom::Start(end + skipped)).map_err(LoadError::reading(path))?;
                self.progress.advance(skipped)?;
            }
            let len = self.fill(&mut file).map_err(LoadError::reading(path))?;
            let chunk = &self.buffer[..len];
            self.progress.advance(len as u64)?;
            end += len as u64;
            let records = byte_order(chunk).zip(chunk.get(HEADER_LEN..));
            let (order, rest) = records.unwrap_or((ByteOrder::Little, &[]));
            let stop_offset = match decode(end - rest.len() as u64, Cursor { rest, order }) {
                Stop::EndOfFile => return Ok(damage),
                Stop::EndOfChunk => None,
                Stop::BadRecord { remaining } => Some(end - if records.is_some() { remaining } else { len } as u64),
            };
            if (len as u64) < self.chunk_size {
                // A file that ends as it should is not cut off, whatever lies before that.
                match stop_offset.filter(|_| chunk.ends_with(&[END_OF_FILE, 1])) {
                    Some(offset) => _ = damage.first_bad_record.get_or_insert(offset),
                    None => damage.cut_off = Some(stop_offset.unwrap_or(end)),
                }
                return Ok(damage);
            }
            damage.first_bad_record = damage.first_bad_record.or(stop_offset);
        }
    }

    /// Reads a chunk, or what is left of the file, in as few calls as can be. Returns its length.
    fn fill(&mut self, file: &mut File) -> std::io::Result<usize> {
        let mut len = 0;
        while (len as u64) < self.chunk_size {
            let room = (2 * len).max(self.buffer.len()).max(64 << 10).min(self.chunk_size as usize);
            match file.read(&mut self.buffer.room(room)[len..]) {
                Ok(0) => break,
                Ok(more) => len += more,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(len)
    }

    /// Gives each record of a file without events to `decode`, and counts those that it finds too short.
    pub fn read_definitions(
        &mut self,
        path: &Path,
        mut decode: impl FnMut(u8, Cursor) -> Option<()>,
    ) -> Result<Option<String>, LoadError> {
        let mut misfits = 0;
        let damage = self.read(path, |_, mut cursor| {
            loop {
                let bad = Stop::BadRecord { remaining: cursor.rest.len() };
                match cursor.u8() {
                    Some(END_OF_CHUNK) => return Stop::EndOfChunk,
                    Some(END_OF_FILE) => return Stop::EndOfFile,
                    Some(id) => match cursor.payload() {
                        Some(payload) => misfits += u64::from(decode(id, payload).is_none()),
                        None => return bad,
                    },
                    None => return bad,
                }
            }
        })?;
        let misfits = (misfits > 0).then(|| format!("has records that do not fit their length ({misfits})"));
        Ok(damage.describe().or(misfits))
    }
}
