//! Walks the entries of a tar or zip archive, or the one of a gzipped file, within the limits on both.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use raceway_core::{LoadError, Progress};
use raceway_parsing::Input;
use tar::EntryType;

use super::zips;

/// A run has up to a few files for each lane.
const MOST_ENTRIES: usize = 1_000_000;

/// Making a file takes far longer than reading its entry, so after this many the rest are counted first.
const UNCOUNTED_ENTRIES: usize = 10_000;

const TAR_BLOCK_LEN: u64 = 512;
const TAR_MAGIC_OFFSET: usize = 257;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Tar,
    GzippedTar,
    Zip,
    Gzip,
}

impl Packing {
    pub fn of(file: &Path) -> Option<Self> {
        let is_tar = |head: &[u8]| head.get(TAR_MAGIC_OFFSET..).is_some_and(|rest| rest.starts_with(b"ustar"));
        match head(File::open(file).ok()?, TAR_BLOCK_LEN) {
            head if is_tar(&head) => Some(Self::Tar),
            head if head.starts_with(&zips::MAGIC) => Some(Self::Zip),
            head if !head.starts_with(&[0x1f, 0x8b]) => None,
            _ => Some(if is_tar(&inflated_head(file, TAR_BLOCK_LEN)?) { Self::GzippedTar } else { Self::Gzip }),
        }
    }
}

/// As much of the first `len` bytes as can be read.
pub fn head(reader: impl Read, len: u64) -> Vec<u8> {
    let mut head = Vec::new();
    _ = reader.take(len).read_to_end(&mut head);
    head
}

pub fn inflated_head(file: &Path, len: u64) -> Option<Vec<u8>> {
    Some(head(MultiGzDecoder::new(BufReader::new(File::open(file).ok()?)), len))
}

pub enum Entry<'a> {
    File(&'a mut dyn Read),
    Folder,
    /// To a path that starts at the archive's top.
    Link(PathBuf),
    /// A pipe or a device.
    Special,
}

/// Takes an entry and its name, which is empty for a gzipped file. An error that holds a [`LoadError`] ends the walk
/// with that, and any other is the archive's fault.
pub type Visit<'a> = &'a mut dyn FnMut(&Path, Entry) -> io::Result<ControlFlow<()>>;

pub struct Archive<'a> {
    pub path: &'a Path,
    pub packing: Packing,
    pub len: u64,
    pub progress: &'a Progress,
    is_counted: Cell<bool>,
}

impl<'a> Archive<'a> {
    pub fn new(path: &'a Path, packing: Packing, len: u64, progress: &'a Progress) -> Self {
        Self { path, packing, len, progress, is_counted: Cell::new(false) }
    }

    /// Only one walk should show as progress.
    pub fn walk(&self, is_shown: bool) -> Walk<'_> {
        Walk { archive: self, is_shown, bytes_read: Cell::new(0) }
    }

    pub fn check_entries(&self, count: usize) -> io::Result<()> {
        if count > MOST_ENTRIES {
            return Err(
                self.refusal(format!("it has over {MOST_ENTRIES} entries. Unpack it, and open the run's folder"))
            );
        }
        if count > UNCOUNTED_ENTRIES && !self.is_counted.replace(true) {
            self.walk(false).visit(&mut |_, _| Ok(ControlFlow::Continue(()))).map_err(io::Error::other)?;
        }
        Ok(())
    }

    pub fn refusal(&self, cause: impl Into<String>) -> io::Error {
        io::Error::other(LoadError::unsupported(self.path, cause))
    }

    pub fn cut_off(&self, last: &Path) -> String {
        format!("is cut off at byte {}{}. What came later is missing", self.len, in_or_after(last))
    }
}

fn in_or_after(entry: &Path) -> String {
    if entry.as_os_str().is_empty() { String::new() } else { format!(", in or after {}", entry.display()) }
}

pub struct Walk<'a> {
    pub archive: &'a Archive<'a>,
    is_shown: bool,
    bytes_read: Cell<u64>,
}

impl Walk<'_> {
    /// Returns what is wrong with the archive, each to complete "the archive …".
    pub fn visit(&self, visit: Visit) -> Result<Vec<String>, LoadError> {
        let Archive { path, packing, .. } = *self.archive;
        let file = Metered(File::open(path).map_err(LoadError::reading(path))?, self);
        let inflated = |file| Inflated(MultiGzDecoder::new(BufReader::with_capacity(64 << 10, file)), self, 0);
        let (mut last, mut count, mut faults) = (PathBuf::new(), 0, Vec::new());
        let visit: Visit = &mut |name, entry| {
            name.clone_into(&mut last);
            count += 1;
            self.archive.check_entries(count)?;
            visit(name, entry)
        };
        let ending = match packing {
            Packing::Tar => {
                let mut tar = tar::Archive::new(file);
                let flow = tar.entries_with_seek().and_then(|entries| visit_tar(entries, visit));
                check_tar_end(flow, tar)
            }
            Packing::GzippedTar => {
                let mut tar = tar::Archive::new(inflated(file));
                let flow = tar.entries().and_then(|entries| visit_tar(entries, visit));
                check_tar_end(flow, tar)
            }
            Packing::Zip => zips::visit(BufReader::new(file), self.archive, &mut faults, visit),
            Packing::Gzip => visit(Path::new(""), Entry::File(&mut inflated(file))).map(drop),
        };
        match ending.map_err(io::Error::downcast::<LoadError>) {
            Ok(()) => {}
            Err(Ok(refusal)) => return Err(refusal),
            Err(Err(fault)) if fault.kind() == ErrorKind::UnexpectedEof => faults.push(self.archive.cut_off(&last)),
            Err(Err(fault)) => faults.push(format!(
                "is cut off or damaged{} ({fault}). What came later is missing, and what came before may be wrong",
                in_or_after(&last)
            )),
        }
        Ok(faults)
    }

    /// Holds what has come out of the archive against what has been read of it, so that a refusal comes early.
    pub fn check_expansion(&self, bytes: u64) -> io::Result<()> {
        if bytes > Input::most_bytes(self.bytes_read.get().min(self.archive.len)) {
            return Err(self.archive.refusal(Input::TOO_INFLATED));
        }
        self.archive.progress.advance(0).map_err(io::Error::other)
    }
}

fn visit_tar(entries: tar::Entries<impl Read>, visit: Visit) -> io::Result<ControlFlow<()>> {
    for member in entries {
        let mut member = member?;
        let (name, target) = (member.path()?.into_owned(), member.link_name()?.unwrap_or_default().into_owned());
        let entry = match member.header().entry_type() {
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => Entry::File(&mut member),
            EntryType::Link => Entry::Link(target),
            EntryType::Symlink => Entry::Link(name.with_file_name(target)),
            EntryType::Char | EntryType::Block | EntryType::Fifo => Entry::Special,
            // The rest describe the archive, and have as little to unpack.
            _ => Entry::Folder,
        };
        if visit(&name, entry)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// The entries end at a block of zeros, or wherever the file does. A whole archive has only more zeros after that, and
/// reading them also checks the gzip stream's sum.
fn check_tar_end(flow: io::Result<ControlFlow<()>>, tar: tar::Archive<impl Read>) -> io::Result<()> {
    if flow?.is_break() {
        return Ok(());
    }
    let mut rest = BufReader::new(tar.into_inner()).bytes().peekable();
    rest.peek().ok_or(ErrorKind::UnexpectedEof)?;
    rest.try_for_each(|byte| if byte? == 0 { Ok(()) } else { Err(io::Error::other("zeros in place of an entry")) })
}

struct Metered<'a>(File, &'a Walk<'a>);

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (len, walk) = (self.0.read(buffer)?, self.1);
        walk.bytes_read.update(|bytes| bytes + len as u64);
        walk.archive.progress.advance(if walk.is_shown { len as u64 } else { 0 }).map_err(io::Error::other)?;
        Ok(len)
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

/// With the count of bytes so far. Names and skipped entries never reach a visitor, and need the limit too.
struct Inflated<'a, R>(R, &'a Walk<'a>, u64);

impl<R: Read> Read for Inflated<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        self.2 += len as u64;
        self.1.check_expansion(self.2).map(|()| len)
    }
}
