//! One log's bytes, header and blocks. A run is one of these, or for Eden, one for each machine.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use raceway_core::{LoadError, Nanos};
use raceway_parsing::records::Damage;
use rayon::prelude::*;

use crate::blocks::{self, Block, Blocks};
use crate::decode::{DecodedBlock, decode};
use crate::frames::{self, Ending};
use crate::header::Header;

/// A thread's number, with the index of its log above it: each machine numbers its own threads.
pub type ThreadKey = u64;

/// Where a log's records go in the run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    pub index: u32,
    /// Set if the run has several machines.
    pub machine: Option<u16>,
    pub first_cap: u16,
    pub offset_ns: Nanos,
}

impl Placement {
    pub fn cap(self, own: u16) -> u16 {
        own.saturating_add(self.first_cap)
    }

    pub fn thread(self, own: u32) -> ThreadKey {
        u64::from(self.index) << 32 | u64::from(own)
    }
}

pub struct Source {
    /// For a member of an archive, a path below the archive's.
    pub path: PathBuf,
    /// Set if the bytes are not the file's at `path`.
    pub unpacked: Option<Vec<u8>>,
    pub header: Header,
    pub blocks: Blocks,
    pub placement: Placement,
}

trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

/// A handle of its own gives each thread a position of its own.
fn open<'a>(path: &Path, unpacked: Option<&'a [u8]>) -> io::Result<Box<dyn Seekable + 'a>> {
    Ok(match unpacked {
        Some(bytes) => Box::new(Cursor::new(bytes)),
        None => Box::new(File::open(path)?),
    })
}

impl Source {
    pub fn new(path: PathBuf, unpacked: Option<Vec<u8>>) -> Result<Self, LoadError> {
        let mut reader = open(&path, unpacked.as_deref()).map_err(LoadError::reading(&path))?;
        let header = Header::read(&path, &mut reader)?;
        let blocks = blocks::find(reader, &header).map_err(LoadError::reading(&path))?;
        Ok(Self { path, unpacked, header, blocks, placement: Placement::default() })
    }

    pub fn decode(&self, block: &Block, buffer: &mut Vec<u8>) -> Result<DecodedBlock, LoadError> {
        self.read(block, buffer)?;
        Ok(decode(buffer, block, &self.header, self.placement))
    }

    /// A block's bytes, up to where they stop being records.
    pub fn whole_records(&self, block: &Block) -> Result<(Vec<u8>, Ending), LoadError> {
        let mut bytes = Vec::new();
        self.read(block, &mut bytes)?;
        let (left_over, ending) = frames::read(&bytes, block, &self.header, |mut frames| {
            frames.by_ref().for_each(drop);
            let ending = frames.ending(block);
            (ending, (frames.rest.len(), ending))
        });
        bytes.truncate(bytes.len() - left_over);
        Ok((bytes, ending))
    }

    /// The first thing that is wrong with the file.
    pub fn damage(&self) -> Result<Damage, LoadError> {
        let Blocks { blocks, garbage, has_end_marker, file_len } = &self.blocks;
        let endings = blocks.par_iter().map(|block| Ok(self.whole_records(block)?.1));
        let endings = endings.collect::<Result<Vec<_>, LoadError>>()?;
        let is_cut = !has_end_marker && !endings.contains(&Ending::EndMarker);
        let between = garbage.first().map(|bytes| format!("has no records from byte {} to {}", bytes.start, bytes.end));
        let inside = endings.into_iter().find_map(Ending::damage);
        Ok(inside.or(between).or(is_cut.then(|| format!("is cut off at byte {file_len}"))))
    }

    fn read(&self, block: &Block, buffer: &mut Vec<u8>) -> Result<(), LoadError> {
        buffer.resize(block.len() as usize, 0);
        let read = |mut reader: Box<dyn Seekable>| {
            reader.seek(SeekFrom::Start(block.bytes.start)).and_then(|_| reader.read_exact(buffer))
        };
        open(&self.path, self.unpacked.as_deref()).and_then(read).map_err(LoadError::reading(&self.path))
    }
}
