use std::path::{Path, PathBuf};

use crate::build::RunBuilder;
use crate::{LaneId, LoadError, Nanos, Progress};

/// A trace format. A parser crate implements this, and the registry lists it.
pub trait Format: Sync {
    /// The stable name in JSON output.
    fn id(&self) -> &'static str;

    /// The name that people know, such as "GHC eventlog".
    fn name(&self) -> &'static str;

    /// If `file`, whose first bytes are `head`, is part of a run in this format: the path that stands for that run.
    ///
    /// Every file of one run gives the same path. It need not exist, so that `load` can say what is missing.
    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf>;

    /// Decodes the run that `run_of` named.
    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError>;

    /// The model keeps no raw records. A format that can list them reads its files again through this cursor.
    fn records(&self, _path: &Path) -> Result<Option<Box<dyn RecordCursor>>, LoadError> {
        Ok(None)
    }
}

/// One record of a trace, in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub time: Nanos,
    pub lane: Option<LaneId>,
    pub text: String,
}

/// A run's records in time order.
pub trait RecordCursor: Iterator<Item = Result<Record, LoadError>> + Send {
    /// Moves to the first record at or after `time`.
    fn seek(&mut self, time: Nanos) -> Result<(), LoadError>;
}
