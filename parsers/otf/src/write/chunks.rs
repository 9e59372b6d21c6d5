//! Encodes records, and packs them into a file's chunks.

use std::fs::File;
use std::io::{Error, Result, Write};
use std::path::Path;

pub const LEAST_CHUNK_SIZE: usize = 256 << 10;
const GREATEST_CHUNK_SIZE: usize = 16 << 20;
const HEADER_LEN: usize = 18;
const END_OF_FILE: [u8; 2] = [2, 1];
const TIMESTAMP: u8 = 5;
const TIMESTAMP_LEN: usize = 9;

/// Bytes on their way to being a record.
#[derive(Default)]
pub struct Fields(Vec<u8>);

impl Fields {
    pub fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub fn u8(self, value: u8) -> Self {
        self.bytes(&[value])
    }

    pub fn u64(self, value: u64) -> Self {
        self.bytes(&value.to_le_bytes())
    }

    /// In as few bytes as it needs, after their count.
    pub fn number(self, value: impl Into<u64>) -> Self {
        let value = value.into();
        let len = (u64::BITS - value.leading_zeros()).div_ceil(8);
        self.u8(len as u8).bytes(&value.to_le_bytes()[..len as usize])
    }

    pub fn numbers(self, values: impl IntoIterator<Item = impl Into<u64>>) -> Self {
        values.into_iter().fold(self, Self::number)
    }

    pub fn undefined(self) -> Self {
        self.u8(0xff)
    }

    /// A text ends at its first zero byte, so it can hold none.
    pub fn text(self, text: &str) -> Self {
        self.bytes(text.replace('\0', "\u{fffd}").as_bytes()).u8(0)
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    /// With its id and length before it.
    pub fn record(self, id: u8) -> Vec<u8> {
        let start = Self(Vec::with_capacity(self.0.len() + 2)).u8(id);
        let start =
            if self.0.len() < 0xff { start.u8(self.0.len() as u8) } else { start.u8(0xff).u64(self.0.len() as u64) };
        start.bytes(&self.0).0
    }
}

/// The least size of chunk that holds each of `records`.
pub fn size_for<'a>(records: impl Iterator<Item = &'a Vec<u8>>) -> Result<usize> {
    let needed = HEADER_LEN + records.map(Vec::len).max().unwrap_or(0) + END_OF_FILE.len();
    let size = needed.next_power_of_two().max(LEAST_CHUNK_SIZE);
    let too_long = || Error::other("a name or the list of lanes is longer than the 16 MiB that OTF2 allows");
    Some(size).filter(|&size| size <= GREATEST_CHUNK_SIZE).ok_or_else(too_long)
}

pub struct ChunkWriter {
    file: File,
    size: usize,
    chunk: Vec<u8>,
    /// The time of this chunk's latest event.
    now: Option<u64>,
    events: u64,
    events_before_chunk: u64,
}

impl ChunkWriter {
    pub fn create(path: &Path, size: usize) -> Result<Self> {
        let file = File::create_new(path)?;
        Ok(Self { file, size, chunk: vec![0; HEADER_LEN], now: None, events: 0, events_before_chunk: 0 })
    }

    pub fn definition(&mut self, record: &[u8]) -> Result<()> {
        self.make_room(record.len())?;
        self.chunk.extend_from_slice(record);
        Ok(())
    }

    /// Events come in time order. The record is the first `len` of `bytes`, since an array is quicker to copy.
    #[inline]
    pub fn event<const N: usize>(&mut self, ticks: u64, (bytes, len): &([u8; N], u8)) -> Result<()> {
        self.make_room(TIMESTAMP_LEN + N)?;
        if self.now.replace(ticks) != Some(ticks) {
            let mut timestamp = [TIMESTAMP; TIMESTAMP_LEN];
            timestamp[1..].copy_from_slice(&ticks.to_le_bytes());
            self.chunk.extend_from_slice(&timestamp);
        }
        let end = self.chunk.len() + usize::from(*len);
        self.chunk.extend_from_slice(bytes);
        self.chunk.truncate(end);
        self.events += 1;
        Ok(())
    }

    #[inline]
    fn make_room(&mut self, len: usize) -> Result<()> {
        if self.chunk.len() + len + END_OF_FILE.len() > self.size {
            // Zero also says that the chunk ends.
            self.chunk.resize(self.size, 0);
            self.write_chunk()?;
        }
        Ok(())
    }

    fn write_chunk(&mut self) -> Result<()> {
        let header = Fields::default().bytes(&[3, 0x42]).u64(self.events_before_chunk + 1).u64(self.events);
        self.chunk[..HEADER_LEN].copy_from_slice(&header.0);
        self.file.write_all(&self.chunk)?;
        self.chunk.truncate(HEADER_LEN);
        (self.now, self.events_before_chunk) = (None, self.events);
        Ok(())
    }

    /// Returns the number of events.
    pub fn finish(mut self) -> Result<u64> {
        self.chunk.extend_from_slice(&END_OF_FILE);
        self.write_chunk()?;
        Ok(self.events)
    }
}

/// A record in the form that [`ChunkWriter::event`] takes.
pub fn padded<const N: usize>(record: &[u8]) -> ([u8; N], u8) {
    let mut bytes = [0; N];
    bytes[..record.len()].copy_from_slice(record);
    (bytes, record.len() as u8)
}
