//! Reading a file that may be compressed or cut off: whole, line by line, or in pieces on all cores.

mod pieces;
mod pipeline;

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use raceway_core::{LoadError, Progress};

pub use self::pieces::{Cut, Piece};
use self::pieces::{LONGEST_LINE, LONGEST_RECORD, Pieces, after_last_line};
use crate::records::{Content, Damage, Visit};
use crate::{Buffer, text};

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const LEAST_READ_LEN: usize = 4 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Zlib,
}

impl Compression {
    pub fn plain_or_gzip(path: &Path) -> Result<Self, LoadError> {
        let mut magic = Vec::new();
        File::open(path).and_then(|file| file.take(2).read_to_end(&mut magic)).map_err(LoadError::reading(path))?;
        Ok(if magic == GZIP_MAGIC { Self::Gzip } else { Self::None })
    }

    pub fn content(self, path: &Path) -> Content<'_> {
        if self == Self::None { Content::File(path) } else { Content::Compressed(path) }
    }
}

/// The start of a file's content, for a format that may be gzipped.
pub fn inflated_head(head: &[u8]) -> Vec<u8> {
    let mut inflated = Vec::new();
    // A head ends in the middle of the stream, so the error that follows its content is expected.
    _ = MultiGzDecoder::new(head).take(64).read_to_end(&mut inflated);
    if head.starts_with(GZIP_MAGIC) { inflated } else { head.into() }
}

/// How a file's content ended.
#[derive(Debug, Default)]
pub struct Ending {
    /// The length of the content that was whole.
    pub len: u64,
    /// What follows the last whole record.
    pub tail: Vec<u8>,
    /// Why a compressed stream did not end as it should.
    pub stream_fault: Option<io::Error>,
}

impl Ending {
    /// Completes "the file …", if it is not whole.
    pub fn damage(&self) -> Option<String> {
        match &self.stream_fault {
            Some(fault) if fault.kind() != ErrorKind::UnexpectedEof => {
                Some(format!("cannot be read past byte {} of its content ({fault})", self.len))
            }
            fault => (fault.is_some() || !text::without_bom(&self.tail).trim_ascii().is_empty())
                .then(|| format!("is cut off at byte {} of its content", self.len)),
        }
    }
}

/// A file's content. Reading it advances a load's progress by the bytes of the file.
pub struct Input<'a> {
    reader: Box<dyn Read + Send + 'a>,
    path: &'a Path,
    progress: &'a Progress,
    file_len: u64,
    is_compressed: bool,
    /// Of the content so far.
    len: u64,
    has_ended: bool,
    fault: Option<io::Error>,
}

struct Metered<'a>(File, &'a Progress);

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        self.1.advance(len as u64).map_err(io::Error::other)?;
        Ok(len)
    }
}

impl<'a> Input<'a> {
    /// Why content past [`Self::most_bytes`] is refused.
    pub const TOO_INFLATED: &'static str = "it inflates to over 200 times its size, which no trace does";

    /// How long a file's content may be. Traces compress by a factor of up to some tens.
    pub const fn most_bytes(file_len: u64) -> u64 {
        file_len.saturating_mul(200).saturating_add(256 << 20)
    }

    pub fn open(path: &'a Path, compression: Compression, progress: &'a Progress) -> Result<Self, LoadError> {
        let file = File::open(path).map_err(LoadError::reading(path))?;
        let file_len = file.metadata().map_err(LoadError::reading(path))?.len();
        let (file, buffered) = (Metered(file, progress), |file| BufReader::with_capacity(64 << 10, file));
        let reader: Box<dyn Read + Send> = match compression {
            Compression::None => Box::new(file),
            Compression::Gzip => Box::new(MultiGzDecoder::new(buffered(file))),
            Compression::Zlib => Box::new(ZlibDecoder::new(buffered(file))),
        };
        let is_compressed = compression != Compression::None;
        Ok(Self { reader, path, progress, file_len, is_compressed, len: 0, has_ended: false, fault: None })
    }

    /// For a format that is gzipped or not under the same name.
    pub fn open_plain_or_gzip(path: &'a Path, progress: &'a Progress) -> Result<Self, LoadError> {
        Self::open(path, Compression::plain_or_gzip(path)?, progress)
    }

    /// All that can be read.
    pub fn read_all(mut self, buffer: &mut Buffer) -> Result<(&[u8], Ending), LoadError> {
        let mut len = 0;
        while !self.has_ended {
            len += self.fill(&mut buffer.room(len + self.likely_len_left().min(1 << 20))[len..])?;
        }
        Ok((&buffer[..len], Ending { len: self.len, tail: Vec::new(), stream_fault: self.fault }))
    }

    /// Visits each line without its line end. A last line that has none is left out: a cut number looks like a number.
    #[inline]
    pub fn for_each_line(self, mut visit: impl FnMut(&[u8])) -> Result<Ending, LoadError> {
        self.for_each_piece(|_, lines| text::lines(lines).for_each(&mut visit))
    }

    /// Visits the same lines many at a time, with their offset in the content.
    #[inline]
    pub fn for_each_piece(self, visit: impl FnMut(u64, &[u8])) -> Result<Ending, LoadError> {
        Pieces::new(self, after_last_line, LONGEST_LINE).for_each(visit)
    }

    /// [`Self::for_each_piece`], for records that are not lines.
    pub fn for_each_records(self, cut: impl Cut, visit: impl FnMut(u64, &[u8])) -> Result<Ending, LoadError> {
        Pieces::new(self, cut, LONGEST_RECORD).for_each(visit)
    }

    /// Parses the same pieces on all cores, and consumes the results one at a time in the file's order. The first
    /// piece is consumed before any other is parsed, so what its header says can reach `parse` through a `OnceLock`.
    ///
    /// A `Parsed` is used for piece after piece and is never cleared here, so that it keeps its memory and can
    /// remember things. There are at most three for each thread, and a file of one piece starts no task. This may be
    /// called from a rayon task, and both functions may use rayon.
    pub fn parse_lines<Parsed: Default + Send>(
        self,
        parse: impl Fn(&Piece, &mut Parsed) + Sync,
        consume: impl FnMut(&Piece, &mut Parsed) -> Result<(), LoadError> + Send,
    ) -> Result<Ending, LoadError> {
        pipeline::run(Pieces::new(self, after_last_line, LONGEST_LINE), parse, consume)
    }

    /// [`Self::parse_lines`], for records that are not lines.
    pub fn parse_records<Parsed: Default + Send>(
        self,
        cut: impl Cut,
        parse: impl Fn(&Piece, &mut Parsed) + Sync,
        consume: impl FnMut(&Piece, &mut Parsed) -> Result<(), LoadError> + Send,
    ) -> Result<Ending, LoadError> {
        pipeline::run(Pieces::new(self, cut, LONGEST_RECORD), parse, consume)
    }

    /// For [`crate::records::Stream::scan`], with the state at the start of the file.
    pub fn scan<State>(self, mut state: State, mut visit: impl Visit<State>) -> Result<Damage, LoadError> {
        Ok(self.for_each_piece(|offset, lines| visit(offset, lines, &mut state))?.damage())
    }

    /// Enough to reach the end of a plain file, so that a small one gets a small buffer.
    fn likely_len_left(&self) -> usize {
        let likely_len = self.file_len.saturating_mul(if self.is_compressed { 8 } else { 1 });
        usize::try_from(likely_len.abs_diff(self.len)).unwrap_or(usize::MAX).saturating_add(LEAST_READ_LEN)
    }

    /// Fills all of `space` unless the content ends first. Returns how much that is.
    fn fill(&mut self, space: &mut [u8]) -> Result<usize, LoadError> {
        let mut filled = 0;
        while filled < space.len() && !self.has_ended {
            match self.reader.read(&mut space[filled..]) {
                Ok(len) => (filled, self.has_ended) = (filled + len, len == 0),
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) if cause.raw_os_error().is_some() => return Err(LoadError::reading(self.path)(cause)),
                Err(fault) => match fault.downcast() {
                    Ok(stop) => return Err(stop),
                    Err(fault) => (self.fault, self.has_ended) = (Some(fault), true),
                },
            }
        }
        self.progress.advance(0)?;
        self.len += filled as u64;
        if self.is_compressed && self.len > Self::most_bytes(self.file_len) {
            return Err(LoadError::unsupported(self.path, Self::TOO_INFLATED));
        }
        Ok(filled)
    }
}

#[cfg(test)]
mod tests;
