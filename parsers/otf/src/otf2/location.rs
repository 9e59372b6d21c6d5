//! Reads the two files of a location, and notes what is wrong with them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use raceway_core::build::TrackBuilder;
use raceway_core::{LaneId, LoadError, Progress};

use super::anchor::Anchor;
use super::chunks::ChunkReader;
use super::events::{Archive, Decoded, Decoder};
use super::local::{IdKind, LocalDefinitions};

pub struct Task {
    pub location: u64,
    pub lane: Option<LaneId>,
    pub process: u32,
    pub events_path: PathBuf,
    pub bytes: u64,
    /// The first and last events tell all that is needed of it: when it began and ended, and its main phase.
    pub is_skimmed: bool,
    /// A location that recorded nothing may rightly have no file.
    pub expects_events: bool,
}

pub struct Outcome {
    pub task: Task,
    pub decoded: Box<Decoded>,
    pub has_definitions: bool,
    pub renumbers_regions: bool,
    pub warnings: Vec<String>,
}

/// The buffers and tables that a thread keeps from one location to the next.
pub struct LocationReader<'a> {
    archive: &'a Archive<'a>,
    definitions: ChunkReader<'a>,
    events: ChunkReader<'a>,
    track: TrackBuilder,
}

impl<'a> LocationReader<'a> {
    pub fn new(archive: &'a Archive<'a>, anchor: &Anchor, progress: &'a Progress) -> Self {
        Self {
            archive,
            definitions: ChunkReader::new(anchor.definition_chunk_size, progress),
            events: ChunkReader::new(anchor.event_chunk_size, progress),
            track: TrackBuilder::default(),
        }
    }

    pub fn read(&mut self, task: Task) -> Result<Outcome, LoadError> {
        let mut warnings = Vec::new();
        let mut warn = |path: &Path, damage: Option<String>, effect: &str| {
            warnings.extend(damage.map(|damage| format!("{} {damage}. {effect}", path.display())));
        };

        let mut local = LocalDefinitions::default();
        let path = task.events_path.with_extension("def");
        let damage = unless_absent(&path, || self.definitions.read_definitions(&path, |id, c| local.add(id, c)))?;
        let has_definitions = damage.is_some();
        warn(&path, damage.flatten(), "Names and times on its lane may be wrong.");

        let mut decoder = Decoder::new(self.archive, &local, &task, &mut self.track);
        let (path, skipped) = (&task.events_path, if task.is_skimmed { self.events.middle(task.bytes) } else { 0 });
        let mut read = || self.events.read_skipping(path, skipped, |_, records| decoder.chunk(records));
        let is_whole = match if task.bytes > 0 { Some(read()?) } else { unless_absent(path, read)? } {
            Some(damage) => {
                warn(path, damage.describe(), "The events that are lost show as not recorded.");
                damage.cut_off.is_none()
            }
            None => {
                warn(path, task.expects_events.then(|| "is missing or empty".into()), "Its lane has no data.");
                !task.expects_events
            }
        };
        let decoded = Box::new(decoder.finish(is_whole));
        Ok(Outcome {
            task,
            decoded,
            has_definitions,
            renumbers_regions: local.table(IdKind::Region).is_some(),
            warnings,
        })
    }
}

/// Calls `read` unless the file is missing or has no bytes.
pub fn unless_absent<T>(path: &Path, read: impl FnOnce() -> Result<T, LoadError>) -> Result<Option<T>, LoadError> {
    match path.metadata() {
        Ok(metadata) if metadata.len() == 0 => Ok(None),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        _ => read().map(Some),
    }
}
