//! A run's records, log by log.

use std::path::PathBuf;
use std::sync::Arc;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LoadError, Nanos, Progress, Run};
use raceway_parsing::records::words::{Words, fill, senseless};
use raceway_parsing::records::{Checked, Content, Damage, Raw, Step, Stream, Visit};
use raceway_parsing::{Compression, Input, text};

use super::fields::Fields;
use super::files::{self, FIRST_WORD, LogFile};
use crate::sts::Sts;

/// How many fields come before a record's time, and its text. Old layouts lack the last fields, so each has its
/// label before it. A field named `-` is not shown.
#[inline]
fn layout(kind: i64) -> Option<(usize, &'static str)> {
    Some(match kind {
        1 => (2, "send {-}{entry}{-}, event {word}{-}, bytes {word}"),
        2 => (2, "begin {-}{entry}{-}, event {word}, from PE {word}, bytes {word}"),
        3 => (2, "end {-}{entry}"),
        6 => (0, "begin the computation"),
        7 => (0, "end the computation"),
        8 => (0, "begin flushing the log"),
        9 => (0, "end flushing the log"),
        11 => (0, "switch tracing on"),
        12 => (0, "switch tracing off"),
        13 => (1, "user event {user event}"),
        14 => (0, "begin idling"),
        15 => (0, "end idling"),
        16 => (0, "begin packing"),
        17 => (0, "end packing"),
        18 => (0, "begin unpacking"),
        19 => (0, "end unpacking"),
        20 => (2, "broadcast {-}{entry}{-}, event {word}{-}, bytes {word}{-}, PEs {word}"),
        21 => (2, "multicast {-}{entry}{-}, event {word}{-}, bytes {word}{-}, PEs {word}"),
        26 => (1, "user value {word}"),
        27 => (1, "memory in use: {word} bytes"),
        28 => (0, "note: {-}{note}"),
        29 => (0, "note for {-}{until} ns on {user event}: {note}"),
        30 => (1, "end phase {word}"),
        32 => (0, "statistic {-}{-}{statistic}"),
        98 => (1, "begin the bracket {user event}"),
        99 => (1, "end the bracket {user event}"),
        100 => (1, "begin or end the bracket {user event}{-}, event {word}"),
        _ => return None,
    })
}

pub struct PeLog {
    sts: Arc<Sts>,
    path: PathBuf,
    compression: Compression,
    lane: LaneId,
}

pub fn streams(run: &Run, builder: &mut RunBuilder, _: &Progress) -> Result<Vec<PeLog>, LoadError> {
    let sts = Arc::new(Sts::read(&run.path, builder)?);
    let log = |LogFile { lane, path, .. }| {
        Ok(PeLog { sts: sts.clone(), compression: Compression::plain_or_gzip(&path)?, path, lane })
    };
    files::logs_with_lanes(&run.path, &sts, builder)?.into_iter().map(log).collect()
}

#[derive(Clone, Copy, Default)]
pub struct State {
    /// A record whose time is unknown gets that of the one before it.
    now: Nanos,
    has_ended: bool,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Known(u8),
    Unknown,
    Senseless,
}

impl Stream for PeLog {
    type State = State;
    type Kind = Kind;

    fn content(&self) -> Content<'_> {
        self.compression.content(&self.path)
    }

    fn only_lane(&self) -> Option<LaneId> {
        Some(self.lane)
    }

    fn scan(&self, progress: &Progress, mut visit: impl Visit<State>) -> Result<Damage, LoadError> {
        let (input, mut state) = (Input::open(&self.path, self.compression, progress)?, State::default());
        let damage = input.for_each_piece(|offset, lines| visit(offset, lines, &mut state))?.damage();
        Ok(damage.or((!state.has_ended).then(|| "ends before its PE did".into())))
    }

    #[inline]
    fn take<'a>(&self, rest: &mut &'a [u8], state: &mut State) -> Option<Raw<'a, Kind>> {
        let mut lines = std::iter::from_fn(|| text::take_line(rest));
        let line = lines.find(|line| !line.is_empty() && !line.starts_with(FIRST_WORD))?;
        let mut f = Fields(line);
        let kind = f.integer().and_then(|kind| {
            let Some((before_time, _)) = layout(kind) else { return Some(Kind::Unknown) };
            (0..before_time).for_each(|_| _ = f.skip());
            *state = State { now: f.time()?, has_ended: state.has_ended || kind == 7 };
            Some(Kind::Known(kind as u8))
        });
        Some(Raw { time: state.now, lane: Some(self.lane), kind: kind.unwrap_or(Kind::Senseless), bytes: line })
    }

    fn describe(&self, Raw { time, kind, bytes: line, .. }: Raw<Kind>, text: &mut String) {
        let mut f = Fields(line);
        match (kind, f.integer().and_then(layout)) {
            (Kind::Senseless, _) => senseless(line, text),
            (_, Some((_, template))) => _ = fill(template, text, |name, text| self.field(name, &mut f, time, text)),
            (_, None) => {
                text.push_str("a record of an unknown kind: ");
                text.lossy(line);
            }
        }
    }
}

impl PeLog {
    #[inline]
    fn field(&self, name: &str, f: &mut Fields, time: Nanos, text: &mut String) -> Option<()> {
        match name {
            "-" => _ = f.skip(),
            "entry" => match f.integer()? {
                id if let Some((chare, entry)) = self.sts.entry(id as u32) => text.extend([chare, "::", entry]),
                id => text.show(format_args!("entry {id}")),
            },
            "user event" => text.push_str(&self.sts.user_event(f.integer()?)),
            "statistic" => {
                let (value, id) = (f.word(), f.skip().integer()?);
                text.extend([&self.sts.statistic(id), " = "]);
                text.lossy(value);
            }
            "until" => text.number(f.time()? - time),
            "note" => text.push_str(&f.note()),
            _ => text.lossy(Some(f.word()).filter(|word| !word.is_empty())?),
        }
        Some(())
    }
}

impl Checked for PeLog {
    /// The end of the computation ends whatever is open.
    const ENDS_ALL_CALLS: bool = false;
    /// A send names no receiver, and healthy logs have many executions whose send was not traced.
    const PAIRS_MESSAGES: bool = false;

    /// Old releases name the wrong entry method when a nested one ends, so ends are only counted.
    #[inline]
    fn step(&self, record: Raw<Kind>) -> Step {
        match record.kind {
            Kind::Known(2) => Step::Enter { stack: 0, routine: 0 },
            Kind::Known(3) => Step::Leave { stack: 0, routine: None },
            Kind::Known(11 | 12) => Step::Gap { stack: 0 },
            Kind::Known(29 | 100) | Kind::Unknown => Step::Late,
            Kind::Known(_) => Step::Other,
            Kind::Senseless => Step::Senseless,
        }
    }
}
