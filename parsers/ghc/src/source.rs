//! One log's bytes, header and blocks. A run is one of these, or for Eden, one for each machine.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use raceway_core::{LoadError, Nanos, Progress};
use raceway_parsing::Buffer;
use raceway_parsing::records::Damage;
use rayon::prelude::*;

use crate::blocks::{self, Block, Blocks};
use crate::facts::Setup;
use crate::frames::{self, Condition, Ending};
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

    /// The global records of an Eden machine go to its first capability.
    pub fn lane_of(self, block: &Block) -> Option<u16> {
        block.cap.or(self.machine.map(|_| 0)).map(|cap| self.cap(cap))
    }

    pub fn thread(self, own: u32) -> ThreadKey {
        u64::from(self.index) << 32 | u64::from(own)
    }
}

/// Where a log's bytes are.
pub enum Storage {
    /// All of a file, or a member that an archive stores as it is.
    File(PathBuf, Range<u64>),
    Memory(Vec<u8>),
}

trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

impl Storage {
    pub fn whole_file(path: PathBuf) -> Result<Self, LoadError> {
        let len = path.metadata().map_err(LoadError::reading(&path))?.len();
        Ok(Self::File(path, 0..len))
    }

    pub fn bytes(&self) -> Range<u64> {
        match self {
            Self::File(_, bytes) => bytes.clone(),
            Self::Memory(bytes) => 0..bytes.len() as u64,
        }
    }

    /// A handle of its own gives each thread a position of its own.
    fn open(&self) -> io::Result<Box<dyn Seekable + '_>> {
        Ok(match self {
            Self::File(path, _) => Box::new(File::open(path)?),
            Self::Memory(bytes) => Box::new(Cursor::new(bytes)),
        })
    }
}

pub struct Source {
    /// For a member of an archive, a path below the archive's.
    pub path: PathBuf,
    pub storage: Storage,
    pub header: Header,
    pub blocks: Blocks,
    pub placement: Placement,
    /// Empty until it is surveyed.
    pub setup: Setup,
}

impl Source {
    pub fn of_file(path: PathBuf) -> Result<Self, LoadError> {
        Self::new(path.clone(), Storage::whole_file(path)?)
    }

    pub fn new(path: PathBuf, storage: Storage) -> Result<Self, LoadError> {
        let (mut reader, within) = (storage.open().map_err(LoadError::reading(&path))?, storage.bytes());
        reader.seek(SeekFrom::Start(within.start)).map_err(LoadError::reading(&path))?;
        let header = Header::read(&path, (&mut reader).take(within.end - within.start))?;
        let blocks = blocks::find(reader, within, &header).map_err(LoadError::reading(&path))?;
        Ok(Self { path, storage, header, blocks, placement: Placement::default(), setup: Setup::default() })
    }

    pub fn read<'a>(&self, block: &Block, buffer: &'a mut Buffer) -> Result<&'a [u8], LoadError> {
        let len = block.len() as usize;
        let read = |file| blocks::read_at(file, self.storage.bytes().start + block.bytes.start, buffer.room(len));
        self.storage.open().and_then(read).map_err(LoadError::reading(&self.path))?;
        Ok(&buffer[..len])
    }

    /// A block's bytes, up to where they stop being records, and with absurd times mended.
    pub fn whole_records(&self, block: &Block) -> Result<(Vec<u8>, Condition), LoadError> {
        let mut buffer = Buffer::default();
        let ((), condition) = frames::read(self.read(block, &mut buffer)?, block, &self.header, |mut frames| {
            frames.by_ref().for_each(drop);
            (frames.rest, ())
        });
        let mut bytes = buffer[..condition.whole_len].to_vec();
        for (record, time) in &condition.mended {
            bytes[(record.start - block.bytes.start) as usize + 2..][..8].copy_from_slice(&time.to_be_bytes());
        }
        Ok((bytes, condition))
    }

    /// With what the global blocks say of the process, which may be at either end of the file.
    pub fn surveyed(self, progress: &Progress) -> Result<Self, LoadError> {
        let survey = |buffer: &mut _, block| {
            progress.advance(0)?;
            let (setup, _) = frames::read(self.read(block, buffer)?, block, &self.header, |mut frames| {
                let mut setup = Setup::default();
                frames.by_ref().for_each(|f| _ = setup.add(f.read_as, f.time as Nanos, f.payload));
                (frames.rest, setup)
            });
            Ok(setup)
        };
        let global = self.blocks.blocks.par_iter().filter(|block| block.cap.is_none());
        let setup =
            global.map_init(Buffer::default, survey).try_reduce(Setup::default, |one, later| Ok(one.with(later)))?;
        Ok(Self { setup, ..self })
    }

    /// Those that it declares or that own a record, or if there are none, those that it has samples of.
    pub fn cap_count(&self) -> usize {
        let owners = self.blocks.blocks.iter().filter(|block| block.len() >= frames::LEAST_RECORD_LEN);
        let count =
            owners.filter_map(|block| Some(usize::from(block.cap?) + 1)).fold(self.setup.declared_caps, usize::max);
        if count > 0 { count } else { self.setup.sampled_caps }
    }

    /// The first thing that is wrong with the file.
    pub fn damage(&self) -> Result<Damage, LoadError> {
        let Blocks { blocks, garbage, has_end_marker, file_len } = &self.blocks;
        let conditions = blocks.par_iter().map(|block| Ok(self.whole_records(block)?.1));
        let conditions = conditions.collect::<Result<Vec<_>, LoadError>>()?;
        let is_cut = !has_end_marker && !conditions.iter().any(|block| block.ending == Ending::EndMarker);
        let between = garbage.first().map(|bytes| format!("has no records from byte {} to {}", bytes.start, bytes.end));
        let inside = conditions.iter().find_map(Condition::damage);
        Ok(inside.or(between).or(is_cut.then(|| format!("is cut off at byte {file_len}"))))
    }
}
