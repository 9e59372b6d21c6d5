//! An archive's events, location by location.

use std::sync::Arc;

use raceway_core::build::{Channel, RunBuilder};
use raceway_core::{LaneId, LoadError, Nanos, Progress, Run};
use raceway_parsing::records::{Checked, Content, Damage, Raw, Step, Stream, Visit};
use rayon::prelude::*;

use super::chunks::{ChunkReader, Stop};
use super::communicators::Communicators;
use super::cursor::{ByteOrder, Cursor};
use super::definitions::Definitions;
use super::frame::{ENTER, Frame, LEAVE, TIMESTAMP};
use super::local::{IdKind, LocalDefinitions};
use super::location::{Task, unless_absent};
use super::words::Describer;
use super::{anchor, lanes, load};
use crate::clock::{GlobalClock, LocalClock};

struct Archive {
    definitions: Definitions,
    communicators: Communicators,
    chunk_size: u64,
}

pub struct Location {
    archive: Arc<Archive>,
    task: Task,
    local: LocalDefinitions,
    clock: LocalClock,
}

pub fn streams(run: &Run, builder: &mut RunBuilder, progress: &Progress) -> Result<Vec<Location>, LoadError> {
    let anchor = anchor::read(&run.path)?;
    let reader = || ChunkReader::new(anchor.definition_chunk_size, progress);
    let definitions = load::read_definitions(&run.path.with_extension("def"), &mut reader(), builder)?;
    let clock = definitions.clock.unwrap_or(GlobalClock::NANOSECONDS);
    let mut tasks = load::tasks(&run.path, &definitions, &lanes::add(&definitions, builder));
    tasks.sort_by_key(|task| task.lane);
    let communicators = Communicators::new(&definitions);
    let archive = Arc::new(Archive { definitions, communicators, chunk_size: anchor.event_chunk_size });

    let read = tasks.into_par_iter().map_init(reader, |reader, task| {
        let (path, mut local) = (task.events_path.with_extension("def"), LocalDefinitions::default());
        let damage = unless_absent(&path, || reader.read_definitions(&path, |id, c| local.add(id, c)))?.flatten();
        let clock = LocalClock::new(clock, &local.clock_offsets);
        let warning = damage.map(|damage| format!("{} {damage}.", path.display()));
        Ok((Location { archive: archive.clone(), task, local, clock }, warning))
    });
    let (locations, warnings): (Vec<_>, Vec<_>) = read.collect::<Result<_, LoadError>>()?;
    builder.warn_each(warnings.into_iter().flatten());
    Ok(locations)
}

#[derive(Clone, Copy)]
pub struct State {
    order: ByteOrder,
    now: Nanos,
    /// The length of what was left of the piece after the latest event.
    remaining: u32,
}

impl Stream for Location {
    type State = State;
    type Kind = ByteOrder;

    fn content(&self) -> Content<'_> {
        Content::File(&self.task.events_path)
    }

    fn only_lane(&self) -> Option<LaneId> {
        self.task.lane
    }

    fn scan(&self, progress: &Progress, mut visit: impl Visit<State>) -> Result<Damage, LoadError> {
        let chunk = |offset, Cursor { rest, order }: Cursor| {
            let mut state = State { order, now: 0, remaining: rest.len() as u32 };
            // Every chunk with events starts with a timestamp.
            if rest.first() == Some(&TIMESTAMP) {
                visit(offset, rest, &mut state);
            }
            Stop::before(&rest[rest.len() - state.remaining as usize..])
        };
        let path = &self.task.events_path;
        Ok(match unless_absent(path, || ChunkReader::new(self.archive.chunk_size, progress).read(path, chunk))? {
            Some(damage) => damage.describe(),
            None => self.task.expects_events.then(|| "is missing or empty".into()),
        })
    }

    #[inline]
    fn take<'a>(&self, rest: &mut &'a [u8], state: &mut State) -> Option<Raw<'a, ByteOrder>> {
        let mut c = Cursor { rest, order: state.order };
        if let Some(ticks) = Frame::take(&mut c)?.ticks {
            state.now = self.clock.nanos(ticks);
        }
        state.remaining = c.rest.len() as u32;
        let bytes = rest.split_off(..rest.len() - c.rest.len())?;
        Some(Raw { time: state.now, lane: self.task.lane, kind: state.order, bytes })
    }

    fn describe(&self, record: Raw<ByteOrder>, text: &mut String) {
        let describer = Describer { definitions: &self.archive.definitions, local: &self.local, clock: &self.clock };
        frame(record).into_iter().for_each(|frame| describer.describe(frame, record.time, text));
    }
}

#[inline(always)]
fn frame(record: Raw<'_, ByteOrder>) -> Option<Frame<'_>> {
    Frame::take(&mut Cursor { rest: record.bytes, order: record.kind })
}

impl Checked for Location {
    #[inline]
    fn step(&self, record: Raw<ByteOrder>) -> Step {
        frame(record).and_then(|frame| self.meaning(frame.record, frame.payload)).unwrap_or(Step::Senseless)
    }
}

impl Location {
    #[inline]
    fn meaning(&self, record: u8, mut c: Cursor) -> Option<Step> {
        let call = |routine, enters| match enters {
            true => Step::Enter { stack: 0, routine },
            false => Step::Leave { stack: 0, routine: Some(routine) },
        };
        Some(match record {
            ENTER | LEAVE => call(self.local.global(IdKind::Region, c.c32()?), record == ENTER),
            // CallingContextEnter, CallingContextLeave
            66 | 67 => {
                let context = self.archive.definitions.contexts.get(&self.local.global(IdKind::Context, c.c32()?));
                call(context?.region, record == 66)
            }
            // MpiSend, MpiIsend
            14 | 15 => Step::Send(self.channel(&mut c, true)?),
            // MpiRecv, MpiIrecv
            18 | 19 => Step::Receive(self.channel(&mut c, false)?),
            // MpiProbe. One that names its message has claimed it.
            89 => match (self.channel(&mut c, false)?, c.c64()?) {
                (_, u64::MAX) => Step::Other,
                (channel, _) => Step::Receive(channel),
            },
            _ => Step::Other,
        })
    }

    fn channel(&self, c: &mut Cursor, is_send: bool) -> Option<Option<Channel>> {
        self.archive.communicators.channel(c, &self.local, self.task.process, is_send)
    }
}
