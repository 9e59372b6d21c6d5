use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::build::RunBuilder;
use crate::query::LaneSet;
use crate::{LaneId, LoadError, Nanos, Progress, Run};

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

    /// `None` for a format that has only totals or bins. Asking reads no file.
    fn records(&self) -> Option<&dyn Records> {
        None
    }

    /// `None` if several runs in this format cannot be made one.
    fn merger(&self) -> Option<&dyn Merger> {
        None
    }
}

/// The model keeps no raw records. A format that has them reads the files of a loaded run again.
pub trait Records: Sync {
    /// Reads the files of `lanes` once, to index them, and gives a cursor at the first record. Records of no lane are
    /// among them if `lanes` are all that the run has.
    fn open(&self, run: &Run, lanes: &LaneSet, progress: &Progress) -> Result<Box<dyn RecordCursor>, LoadError>;

    /// All records of the run that `run_of` named, and any warning, if that takes no loading. Only a format whose
    /// notation is verbatim can do so, since the loaded run says where time starts.
    fn open_unloaded(&self, _path: &Path, _progress: &Progress) -> Result<Option<Unloaded>, LoadError> {
        Ok(None)
    }

    /// Makes every check that applies to the format.
    fn validate(&self, run: &Run, progress: &Progress) -> Result<Vec<Check>, LoadError>;

    fn notation(&self) -> Notation {
        Notation { lane_word: "lane", is_verbatim: false }
    }
}

pub struct Unloaded {
    pub cursor: Box<dyn RecordCursor>,
    pub warning: Option<String>,
}

/// How records are listed as lines, so that a format can match its own tool.
#[derive(Clone, Copy, Debug)]
pub struct Notation {
    /// Stands before a lane's number.
    pub lane_word: &'static str,
    /// Times count from the trace's own zero, wherever [`Run::origin`] is, and texts keep line breaks and tabs.
    pub is_verbatim: bool,
}

/// One record of a trace, in words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// On the run's clock.
    pub time: Nanos,
    pub lane: Option<LaneId>,
    /// It has the trace's own texts in it, with any control codes.
    pub text: String,
    /// It holds the program's environment, which can have secrets.
    pub is_secret: bool,
}

/// A run's records in time order. Those with equal times always come in the same order, within a file in the file's.
///
/// It holds none of the run's files open. After an error it gives nothing until the next seek.
pub trait RecordCursor: Iterator<Item = Result<Record, LoadError>> + Send {
    /// Moves, forwards or backwards, to the first record at or after `time`. That reads some kilobytes for each lane,
    /// and next to nothing for a move nearby.
    fn seek(&mut self, time: Nanos) -> Result<(), LoadError>;

    /// Like `next`, but reuses the memory of `record`. Returns whether there was one.
    fn next_into(&mut self, record: &mut Record) -> Result<bool, LoadError>;
}

/// The verdict of one consistency check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub name: &'static str,
    /// The first one.
    pub fault: Option<Fault>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What is wrong, as a sentence.
    pub why: String,
    /// The bad record, and then any that it clashes with. A fault of a whole file has none.
    pub records: Vec<Record>,
}

pub trait Merger: Sync {
    /// Writes the runs that `run_of` named as one, in which each has lanes of its own. Returns warnings.
    fn merge(
        &self,
        runs: &[&Path],
        alignment: Alignment,
        out: &mut dyn Write,
        progress: &Progress,
    ) -> Result<Vec<String>, MergeError>;
}

/// Where merged runs lie in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    /// All start together.
    Start,
    /// Each starts as long after the first as it really did.
    WallClock,
}

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error(transparent)]
    Input(#[from] LoadError),
    #[error("cannot merge {}: {cause}", path.display())]
    Misfit { path: PathBuf, cause: String },
    #[error(transparent)]
    Output(#[from] io::Error),
}
