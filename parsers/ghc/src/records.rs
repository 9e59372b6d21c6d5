//! A run's records, block by block.

use std::path::Path;
use std::sync::Arc;

use raceway_core::query::LaneSet;
use raceway_core::{Check, LaneId, LoadError, Nanos, Notation, Progress, RecordCursor, Records, Run, Unloaded};
use raceway_parsing::records::{self, Content, Cursor, Damage, Raw, Stream, Visit};

use crate::blocks::Block;
use crate::frames::{self, LATEST_NS};
use crate::payload::Payload;
use crate::source::{Source, Storage};
use crate::{Eventlog, ids, machines, words};

impl Records for Eventlog {
    fn open(&self, run: &Run, lanes: &LaneSet, progress: &Progress) -> Result<Box<dyn RecordCursor>, LoadError> {
        records::open(streams(vec![Source::of_file(run.path.clone())?]), run, lanes, progress)
    }

    fn open_unloaded(&self, path: &Path, progress: &Progress) -> Result<Option<Unloaded>, LoadError> {
        let source = Source::of_file(path.into())?;
        let warning =
            source.damage()?.map(|damage| format!("{} {damage}. Its whole records are listed.", path.display()));
        Ok(Some(Unloaded { cursor: Box::new(Cursor::new(streams(vec![source]), None, progress)?), warning }))
    }

    fn validate(&self, run: &Run, progress: &Progress) -> Result<Vec<Check>, LoadError> {
        machines::validate(vec![Source::of_file(run.path.clone())?], None, progress)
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
    /// The time of a record whose own is absurd. That one is a piece by itself.
    type State = Option<u64>;
    /// The record's id.
    type Kind = u16;

    fn content(&self) -> Content<'_> {
        match &self.source.storage {
            Storage::File(path, _) => Content::File(path),
            Storage::Memory(bytes) => Content::Memory(&self.source.path, bytes),
        }
    }

    #[inline]
    fn only_lane(&self) -> Option<LaneId> {
        self.source.placement.lane_of(&self.block).map(|cap| LaneId(cap.into()))
    }

    fn scan(&self, progress: &Progress, mut visit: impl Visit<Option<u64>>) -> Result<Damage, LoadError> {
        let ((records, condition), first) = (self.source.whole_records(&self.block)?, self.block.bytes.start);
        let mended = condition.mended.iter().flat_map(|(bytes, time)| [(bytes.start, None), (bytes.end, Some(*time))]);
        let mut start = first;
        for (end, mut time) in mended.chain([(first + records.len() as u64, None)]) {
            let piece = &records[(start - first) as usize..(end - first) as usize];
            visit(self.source.storage.bytes().start + std::mem::replace(&mut start, end), piece, &mut time);
        }
        progress.advance(self.block.len()).map(|()| condition.damage())
    }

    #[inline]
    fn take<'a>(&self, rest: &mut &'a [u8], mended: &mut Option<u64>) -> Option<Raw<'a, u16>> {
        let frame;
        (frame, *rest) = frames::split(rest, &self.source.header).ok()?;
        let time = mended.unwrap_or(frame.time).min(LATEST_NS) as Nanos + self.source.placement.offset_ns;
        Some(Raw { time, lane: self.only_lane(), kind: frame.id, bytes: frame.payload.0 })
    }

    fn describe(&self, record: Raw<u16>, text: &mut String) {
        words::describe(&self.source.header, record.kind, Payload(record.bytes), text);
    }

    fn is_secret(&self, record: Raw<u16>) -> bool {
        record.kind == ids::ENVIRONMENT
    }
}
