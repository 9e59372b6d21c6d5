use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use raceway_core::{LoadError, Progress};

use crate::records::{Content, Damage, Visit};
use crate::text;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const BLOCK_LEN: u64 = 256 << 10;
const LONGEST_LINE: usize = 64 << 20;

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
    pub has_partial_line: bool,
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
            fault => (fault.is_some() || self.has_partial_line)
                .then(|| format!("is cut off at byte {} of its content", self.len)),
        }
    }
}

/// A file's content. Reading it advances a load's progress by the bytes of the file.
pub struct Input<'a> {
    reader: Box<dyn Read + 'a>,
    path: &'a Path,
    progress: &'a Progress,
    /// Traces compress by a factor of up to some tens. Content beyond this is refused.
    most_bytes: u64,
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

    /// How long a file's content may be.
    pub const fn most_bytes(file_len: u64) -> u64 {
        file_len.saturating_mul(200).saturating_add(256 << 20)
    }

    pub fn open(path: &'a Path, compression: Compression, progress: &'a Progress) -> Result<Self, LoadError> {
        let file = File::open(path).map_err(LoadError::reading(path))?;
        let most_bytes = Self::most_bytes(file.metadata().map_err(LoadError::reading(path))?.len());
        let (file, buffered) = (Metered(file, progress), |file| BufReader::with_capacity(64 << 10, file));
        let reader: Box<dyn Read> = match compression {
            Compression::None => Box::new(file),
            Compression::Gzip => Box::new(MultiGzDecoder::new(buffered(file))),
            Compression::Zlib => Box::new(ZlibDecoder::new(buffered(file))),
        };
        Ok(Self { reader, path, progress, most_bytes })
    }

    /// For a format that is gzipped or not under the same name.
    pub fn open_plain_or_gzip(path: &'a Path, progress: &'a Progress) -> Result<Self, LoadError> {
        Self::open(path, Compression::plain_or_gzip(path)?, progress)
    }

    /// Appends all that can be read to `content`.
    pub fn read_all(mut self, content: &mut Vec<u8>) -> Result<Ending, LoadError> {
        let mut ending = Ending::default();
        while self.read_block(content, &mut ending)? {}
        Ok(ending)
    }

    /// Visits each line without its line end. A last line that has none is left out: a cut number looks like a number.
    #[inline]
    pub fn for_each_line(self, mut visit: impl FnMut(&[u8])) -> Result<Ending, LoadError> {
        self.for_each_piece(|_, lines| text::lines(lines).for_each(&mut visit))
    }

    /// Visits the same lines many at a time, with their offset in the content.
    #[inline]
    pub fn for_each_piece(mut self, mut visit: impl FnMut(u64, &[u8])) -> Result<Ending, LoadError> {
        let (mut buffer, mut ending) = (Vec::new(), Ending::default());
        loop {
            let (is_first, known) = (ending.len == 0, buffer.len());
            let has_more = self.read_block(&mut buffer, &mut ending)?;
            let whole = memchr::memrchr(b'\n', &buffer[known..]).map_or(0, |last| known + last + 1);
            let lines = if is_first { text::without_bom(&buffer[..whole]) } else { &buffer[..whole] };
            visit(ending.len - (buffer.len() - whole + lines.len()) as u64, lines);
            buffer.drain(..whole);
            if !has_more || buffer.len() > LONGEST_LINE {
                let has_partial_line = !buffer.trim_ascii().is_empty();
                return Ok(Ending { len: ending.len - buffer.len() as u64, has_partial_line, ..ending });
            }
        }
    }

    /// For [`crate::records::Stream::scan`], with the state at the start of the file.
    pub fn scan<State>(self, mut state: State, mut visit: impl Visit<State>) -> Result<Damage, LoadError> {
        Ok(self.for_each_piece(|offset, lines| visit(offset, lines, &mut state))?.damage())
    }

    /// Returns whether there is more.
    fn read_block(&mut self, buffer: &mut Vec<u8>, ending: &mut Ending) -> Result<bool, LoadError> {
        let before = buffer.len();
        ending.stream_fault = (&mut self.reader).take(BLOCK_LEN).read_to_end(buffer).err();
        self.progress.advance(0)?;
        if let Some(cause) = ending.stream_fault.take_if(|fault| fault.raw_os_error().is_some()) {
            return Err(LoadError::Unreadable { path: self.path.into(), cause });
        }
        ending.len += (buffer.len() - before) as u64;
        if ending.len > self.most_bytes {
            return Err(LoadError::unsupported(self.path, Self::TOO_INFLATED));
        }
        Ok(ending.stream_fault.is_none() && (buffer.len() - before) as u64 == BLOCK_LEN)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn read(bytes: &[u8]) -> (Vec<u64>, Option<String>) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let (mut numbers, progress) = (Vec::new(), Progress::default());
        let input = Input::open_plain_or_gzip(file.path(), &progress).unwrap();
        let ending = input.for_each_line(|line| numbers.push(text::integer(line).unwrap() as u64)).unwrap();
        (numbers, ending.damage())
    }

    #[test]
    fn a_cut_stream_gives_its_whole_lines_and_says_so() {
        let text: String = (0..200_000).map(|number| format!("{number}\r\n")).collect();
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        for bytes in [encoder.finish().unwrap(), format!("\u{feff}{text}").into()] {
            assert_eq!(read(&bytes), ((0..200_000).collect(), None));
            let (numbers, damage) = read(&bytes[..bytes.len() / 2 + 1]);
            assert!(numbers.len() > 50_000 && numbers.iter().copied().eq(0..numbers.len() as u64));
            assert!(damage.unwrap().starts_with("is cut off at byte"));
        }
    }
}
