//! A run's records, block by block.

use std::path::Path;
use std::sync::Arc;

use raceway_core::query::LaneSet;
use raceway_core::{Check, LaneId, LoadError, Nanos, Notation, Progress, RecordCursor, Records, Run, Unloaded};
use raceway_parsing::records::{self, Content, Cursor, Damage, Raw, Stream, Visit};

use crate::blocks::Block;
use crate::frames::Frames;
use crate::payload::Payload;
use crate::source::Source;
use crate::{Eventlog, ids, machines, words};

impl Records for Eventlog {
    fn open(&self, run: &Run, lanes: &LaneSet, progress: &Progress) -> Result<Box<dyn RecordCursor>, LoadError> {
        records::open(streams(vec![Source::new(run.path.clone(), None)?]), run, lanes, progress)
    }

    fn open_unloaded(&self, path: &Path, progress: &Progress) -> Result<Option<Unloaded>, LoadError> {
        let source = Source::new(path.into(), None)?;
        let warning =
            source.damage()?.map(|damage| format!("{} {damage}. Its whole records are listed.", path.display()));
        Ok(Some(Unloaded { cursor: Box::new(Cursor::new(streams(vec![source]), None, progress)?), warning }))
    }

    fn validate(&self, run: &Run, progress: &Progress) -> Result<Vec<Check>, LoadError> {
        machines::validate(vec![Source::new(run.path.clone(), None)?], None, progress)
    }

    /// That of `ghc-events show`.
    fn notation(&self) -> Notation {
        Notation { lane_word: "cap", is_verbatim: true }
    }
}

pub struct BlockStream {
    pub source: Arc<Source>,
    pub block: Block,
}

pub fn streams(sources: Vec<Source>) -> Vec<BlockStream> {
    let of_source = |source: Arc<Source>| {
        source.blocks.blocks.clone().into_iter().map(move |block| BlockStream { source: source.clone(), block })
    };
    sources.into_iter().map(Arc::new).flat_map(of_source).collect()
}

impl Stream for BlockStream {
    type State = ();
    /// The record's id.
    type Kind = u16;

    fn content(&self) -> Content<'_> {
        let Source { path, unpacked, .. } = &*self.source;
        unpacked.as_ref().map_or(Content::File(path), |bytes| Content::Memory(path, bytes))
    }

    /// The global records of an Eden machine go to its first capability.
    #[inline]
    fn only_lane(&self) -> Option<LaneId> {
        let placement = self.source.placement;
        self.block.cap.or(placement.machine.map(|_| 0)).map(|cap| LaneId(placement.cap(cap).into()))
    }

    fn scan(&self, progress: &Progress, mut visit: impl Visit<()>) -> Result<Damage, LoadError> {
        let (records, ending) = self.source.whole_records(&self.block)?;
        visit(self.block.bytes.start, &records, &mut ());
        progress.advance(self.block.len()).map(|()| ending.damage())
    }

    #[inline]
    fn take<'a>(&self, rest: &mut &'a [u8], (): &mut ()) -> Option<Raw<'a, u16>> {
        let mut frames = Frames::new(rest, &self.source.header);
        let frame = frames.next()?;
        *rest = frames.rest;
        let time = frame.time as Nanos + self.source.placement.offset_ns;
        Some(Raw { time, lane: self.only_lane(), kind: frame.id, bytes: frame.payload.0 })
    }

    fn describe(&self, record: Raw<u16>, text: &mut String) {
        words::describe(&self.source.header, record.kind, Payload(record.bytes), text);
    }

    fn is_secret(&self, record: Raw<u16>) -> bool {
        record.kind == ids::ENVIRONMENT
    }
}
