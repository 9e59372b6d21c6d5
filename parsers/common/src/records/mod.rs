//! Listing a trace's records in time order, for any format that can cut its files into records.
//!
//! One scan cuts each [`Stream`] into pages of some kilobytes, and notes the first and last time in each (`index`).
//! A cursor then merges the few pages that cover its time (`cursor`). So records need be in no order in their files,
//! and only those that are asked for are put into words.

mod checks;
mod cursor;
mod decoded;
mod index;
pub mod words;

use std::path::Path;

use raceway_core::build::RunBuilder;
use raceway_core::query::LaneSet;
use raceway_core::{Check, Fault, LaneId, LoadError, Nanos, Progress, Record, RecordCursor, Records, Run};

pub use self::checks::{Checked, Step};
pub use self::cursor::Cursor;

/// A record as it is in its file.
#[derive(Clone, Copy, Debug)]
pub struct Raw<'a, Kind> {
    pub time: Nanos,
    pub lane: Option<LaneId>,
    pub kind: Kind,
    /// A part of the bytes that it was taken from.
    pub bytes: &'a [u8],
}

/// Where a stream's bytes can be found again.
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    File(&'a Path),
    /// A file that can only be read from its start. Its pages are kept in a temporary file.
    Compressed(&'a Path),
    /// Under the name of a file.
    Memory(&'a Path, &'a [u8]),
}

impl<'a> Content<'a> {
    pub fn path(self) -> &'a Path {
        let (Self::File(path) | Self::Compressed(path) | Self::Memory(path, _)) = self;
        path
    }
}

/// What is wrong with a stream's file, to complete "the file …".
pub type Damage = Option<String>;

/// Takes a piece of a stream: its offset, its bytes and the state.
pub trait Visit<State>: FnMut(u64, &[u8], &mut State) {}

impl<State, F: FnMut(u64, &[u8], &mut State)> Visit<State> for F {}

/// A file, or a part of one, whose records are read one after another.
pub trait Stream: Send + Sync + 'static {
    /// What a record takes over from those before it, such as the time.
    type State: Copy + Send + Sync;
    /// What it takes to understand a record, besides its bytes.
    type Kind: Copy + Send + Sync;

    fn content(&self) -> Content<'_>;

    /// The lane of all its records, if that is known without reading them.
    fn only_lane(&self) -> Option<LaneId> {
        None
    }

    /// Visits the content in pieces that no record reaches beyond, each with its offset and the state at its start.
    /// `visit` leaves the state as it is at the end of the piece.
    fn scan(&self, progress: &Progress, visit: impl Visit<Self::State>) -> Result<Damage, LoadError>;

    /// Takes the next record off a piece. `None` ends the piece.
    fn take<'a>(&self, rest: &mut &'a [u8], state: &mut Self::State) -> Option<Raw<'a, Self::Kind>>;

    /// `text` is empty.
    fn describe(&self, record: Raw<Self::Kind>, text: &mut String);

    fn is_secret(&self, _record: Raw<Self::Kind>) -> bool {
        false
    }
}

/// The records of a format, given how to make the streams of a run. That repeats the first steps of loading, with a
/// builder that is thrown away but for its warnings.
pub struct Listing<S>(pub fn(&Run, &mut RunBuilder, &Progress) -> Result<Vec<S>, LoadError>);

impl<S: Checked> Records for Listing<S> {
    fn open(&self, run: &Run, lanes: &LaneSet, progress: &Progress) -> Result<Box<dyn RecordCursor>, LoadError> {
        open(self.0(run, &mut scratch(run), progress)?, run, lanes, progress)
    }

    fn validate(&self, run: &Run, progress: &Progress) -> Result<Vec<Check>, LoadError> {
        let mut builder = scratch(run);
        let streams = self.0(run, &mut builder, progress)?;
        checks::validate(&streams, builder.finish().warnings.into_iter().next(), progress)
    }
}

pub fn scratch(run: &Run) -> RunBuilder {
    RunBuilder::new(run.format_id, run.format_name, run.path.clone())
}

/// The name of the check that a run's files are whole.
pub const FILES: &str = "files";

pub fn file_fault(path: &Path, damage: &str) -> Fault {
    Fault { why: format!("{} {damage}.", path.display()), records: Vec::new() }
}

/// What [`Records::open`] gives. Records of equal time come in the order of their streams.
pub fn open(
    streams: Vec<impl Stream>,
    run: &Run,
    lanes: &LaneSet,
    progress: &Progress,
) -> Result<Box<dyn RecordCursor>, LoadError> {
    let only = Some(lanes.clone()).filter(|lanes| lanes.len() < run.lanes.len());
    Ok(Box::new(Cursor::new(streams, only, progress)?))
}

pub fn in_words<S: Stream>(stream: &S, raw: Raw<S::Kind>) -> Record {
    let mut text = String::new();
    stream.describe(raw, &mut text);
    Record { time: raw.time, lane: raw.lane, text, is_secret: stream.is_secret(raw) }
}

/// Tells `progress` of the bytes that scanning the streams will take. Streams that share a file are neighbours.
fn expect<'a>(streams: impl Iterator<Item = &'a (impl Stream + 'a)>, progress: &Progress) {
    let mut contents: Vec<_> = streams.map(Stream::content).collect();
    contents.dedup_by_key(|content| content.path());
    for content in contents {
        match content {
            Content::File(path) | Content::Compressed(path) => crate::files::expect(progress, [path]),
            Content::Memory(_, bytes) => progress.expect(bytes.len() as u64),
        }
    }
}
