//! Decodes one block, with nothing but the header to go by.

use raceway_core::build::Sieve;
use raceway_core::{LaneId, Link, LinkKind, Marker, MarkerKind, Markers, Nanos, TimeRange};

use crate::brackets::{Bracket, BracketReader, Code};
use crate::capability::{Action, Change, Doings};
use crate::census::{CensusReader, CensusRecords};
use crate::facts::{CollectionRecord, Statistics, spark_counters};
use crate::frames::{self, Condition, Frame, Frames};
use crate::gauges::{Gauge, Readings};
use crate::header::Header;
use crate::ids;
use crate::layers::CostCentre;
use crate::messages::MessageRecord;
use crate::payload::Payload;
use crate::source::Placement;
use crate::sweep::Visit;
use crate::texts::Texts;
use crate::thread_names::{Namings, NamingsReader};

/// Records that are kept as they come, from one block or from all.
#[derive(Default)]
pub struct Details {
    pub cost_centres: Vec<(u32, CostCentre)>,
    pub info_tables: Vec<(u64, String)>,
    pub links: Vec<Link>,
    pub markers: Markers,
    pub metadata: Vec<(&'static str, String)>,
}

impl Details {
    pub fn append(&mut self, mut other: Self) {
        self.cost_centres.append(&mut other.cost_centres);
        self.info_tables.append(&mut other.info_tables);
        self.links.append(&mut other.links);
        self.markers.append(&other.markers);
        self.metadata.append(&mut other.metadata);
    }
}

/// All of a block but what its capability did.
#[derive(Default)]
pub struct Remainder {
    pub namings: Namings,
    pub readings: Readings,
    pub census: CensusRecords,
    pub messages: Vec<MessageRecord>,
    pub details: Details,
    pub statistics: Statistics,
    pub condition: Condition,
}

pub struct DecodedBlock {
    pub doings: Doings,
    /// Those of its brackets.
    pub labels: Texts,
    pub remainder: Remainder,
}

pub fn decode(Visit { source, block, .. }: Visit, bytes: &[u8], sieve: &Sieve) -> DecodedBlock {
    let (header, placement) = (&source.header, source.placement);
    let (mut decoded, condition) = frames::read(bytes, block, header, |frames| {
        let cap = block.cap.map(|cap| placement.cap(cap));
        let (namings, census, out) = Default::default();
        read_all(frames, Rare { placement, cap, sieve, namings, census, out }, header)
    });
    decoded.remainder.condition = condition;
    decoded
}

fn read_all<'a>(mut frames: Frames<'a, '_>, mut rare: Rare<'a, '_>, header: &Header) -> (&'a [u8], DecodedBlock) {
    let (has_cap, offset_ns) = (rare.cap.is_some(), rare.placement.offset_ns);
    let mut doings = DoingsBuilder::new(if has_cap { frames.rest.len() } else { 0 });
    let mut brackets = BracketReader::default();
    let (mut first, mut last) = (Nanos::MAX, Nanos::MIN);
    for Frame { read_as: id, time, payload: mut p, .. } in &mut frames {
        let time = time as Nanos + offset_ns;
        (first, last) = (first.min(time), last.max(time));
        rare.out.statistics.count(id);
        // The header has shown that a record of a fixed size is long enough. Any other that is too short is skipped.
        match id {
            ids::USER_MESSAGE => match brackets.read(p.0).filter(|_| has_cap) {
                Some(code) => doings.add_bracket(time, code),
                None => rare.marker(MarkerKind::Note, time, || p.text()),
            },
            ids::RUN_THREAD => doings.add_change(time, Action::Run(p.u32().unwrap_or(0))),
            ids::STOP_THREAD => {
                rare.out.statistics.count_stop(header.stop_status(p.u32().and(p.u16()).unwrap_or(0)));
                doings.add_change(time, Action::Stop);
            }
            ids::WAKE_THREAD => _ = rare.link_to(LinkKind::WakeUp, time, p),
            ids::GC_START => doings.add_change(time, Action::GcStart),
            ids::GC_END => doings.add_change(time, Action::GcEnd),
            ids::GC_WORK => doings.add_phase(time, Action::GcWork),
            ids::GC_IDLE => doings.add_phase(time, Action::GcIdle),
            ids::GC_DONE => doings.add_phase(time, Action::GcDone),
            ids::RECEIVE_START => doings.add_change(time, Action::ReceiveStart),
            ids::RECEIVE_END => doings.add_change(time, Action::ReceiveEnd),
            ids::CREATE_THREAD | ids::OLD_RUNNABLE_THREAD | ids::OTHER | ids::UNKNOWN => {}
            _ => _ = rare.record(id, time, p),
        }
    }
    let extent = (first <= last).then_some(TimeRange { start: first, end: last });
    let doings = Doings { changes: doings.changes, brackets: doings.brackets, extent };
    let remainder = Remainder { namings: rare.namings.finish(), census: rare.census.records, ..rare.out };
    (frames.rest, DecodedBlock { doings, labels: brackets.into_labels(), remainder })
}

struct DoingsBuilder {
    changes: Vec<Change>,
    brackets: Vec<Bracket>,
    /// The time of the latest change, and that of the latest bracket or change.
    base: Nanos,
    latest: Nanos,
}

impl DoingsBuilder {
    fn new(block_len: usize) -> Self {
        let (changes, brackets) = (Vec::with_capacity(block_len / 32), Vec::with_capacity(block_len / 32));
        Self { changes, brackets, base: 0, latest: Nanos::MAX }
    }

    #[inline(always)]
    fn add_change(&mut self, time: Nanos, action: Action) {
        self.changes.push(Change { time, action, first_bracket: self.brackets.len() as u32 });
        (self.base, self.latest) = (time, time);
    }

    /// A phase does not move the capability's clock, so no bracket may count from it.
    fn add_phase(&mut self, time: Nanos, action: Action) {
        self.add_change(time, action);
        self.latest = Nanos::MAX;
    }

    #[inline(always)]
    fn add_bracket(&mut self, time: Nanos, code: Code) {
        if time < self.latest || time - self.base > u32::MAX.into() {
            self.add_change(time, Action::Tick);
        }
        self.brackets.push(Bracket { delay_ns: (time - self.base) as u32, code });
        self.latest = time;
    }
}

/// Reads the records that are not the scheduler's.
struct Rare<'a, 's> {
    placement: Placement,
    cap: Option<u16>,
    sieve: &'s Sieve,
    namings: NamingsReader<'a>,
    census: CensusReader<'a>,
    out: Remainder,
}

impl<'a> Rare<'a, '_> {
    #[inline(never)]
    fn record(&mut self, id: u16, time: Nanos, mut p: Payload<'a>) -> Option<()> {
        let Remainder { details, statistics, readings, messages, .. } = &mut self.out;
        let placement = self.placement;
        match id {
            ids::MIGRATE_THREAD => self.link_to(LinkKind::Migration, time, p)?,
            ids::STEAL_SPARK => self.link(LinkKind::Steal, time, placement.cap(p.u16()?), self.cap?),
            ids::OLD_STEAL_SPARK => self.link(LinkKind::Steal, time, placement.cap(p.u32().and(p.u16())?), self.cap?),
            ids::THREAD_LABEL | ids::CREATE_SPARK_THREAD | ids::ASSIGN_THREAD => self.namings.read(id, time, p)?,

            ids::USER_MARKER => self.marker(MarkerKind::Bookmark, time, || p.text()),
            ids::LOG_MESSAGE => self.marker(MarkerKind::Note, time, || Payload(p.0.trim_ascii_end()).text()),
            ids::BINARY_MESSAGE => self.marker(MarkerKind::Note, time, || p.0.escape_ascii().to_string()),

            ids::GC_STATS => statistics.add_collection(CollectionRecord::read(p)?),
            ids::SPARK_COUNTERS => {
                let (fates, left) = spark_counters(p)?;
                statistics.sparks.insert(self.cap, fates);
                readings.add(Gauge::SparkPool, time, left);
            }
            ids::HEAP_ALLOCATED => readings.add(Gauge::Allocated, time, p.u32().and(p.u64())?),
            ids::HEAP_SIZE => readings.add(Gauge::HeapSize, time, p.u32().and(p.u64())?),
            ids::HEAP_LIVE => readings.add(Gauge::LiveData, time, p.u32().and(p.u64())?),
            ids::BLOCKS_SIZE => readings.add(Gauge::BlocksInUse, time, p.u32().and(p.u64())?),

            ids::CENSUS_START | ids::DATED_CENSUS_START | ids::CENSUS_BAND_BY_STACK | ids::CENSUS_BAND_BY_NAME => {
                self.census.read(id, time, p)?;
            }
            ids::COST_CENTRE => details.cost_centres.push((p.u32()?, CostCentre::read(p)?)),
            ids::INFO_TABLE => details.info_tables.push((p.u64()?, p.terminated_text()?)),
            ids::SEND_MESSAGE | ids::RECEIVE_MESSAGE => {
                messages.push(MessageRecord::read(id == ids::SEND_MESSAGE, time, p)?);
            }
            _ => details.metadata.extend(metadata(id, p).filter(|_| placement.index == 0)),
        }
        Some(())
    }

    #[inline(always)]
    fn link_to(&mut self, kind: LinkKind, time: Nanos, mut p: Payload) -> Option<()> {
        let (from, to) = (self.cap?, self.placement.cap(p.u32().and(p.u16())?));
        (from != to).then(|| self.link(kind, time, from, to))
    }

    #[inline(never)]
    fn link(&mut self, kind: LinkKind, time: Nanos, from: u16, to: u16) {
        let [from, to] = [from, to].map(|cap| LaneId(cap.into()));
        if from != to && [from, to].into_iter().any(|lane| self.sieve.lane(lane).holds(TimeRange::at(time))) {
            self.out.details.links.push(Link { kind, time, from, to });
        }
    }

    #[inline(never)]
    fn marker<Text: AsRef<str>>(&mut self, kind: MarkerKind, time: Nanos, text: impl FnOnce() -> Text) {
        let lane = self.cap.map(|cap| LaneId(cap.into()));
        if self.sieve.lane(lane).holds(TimeRange::at(time)) {
            self.out.details.markers.push(Marker { kind, time, lane, text: text().as_ref() });
        }
    }
}

/// Old logs also hold the program's environment. It can have secrets, so it is never read.
fn metadata(id: u16, mut p: Payload) -> Option<(&'static str, String)> {
    match id {
        ids::COMPILER_VERSION => return Some(("Compiler", p.text().into())),
        ids::INVOCATION => return Some(("Invocation", p.text().into())),
        _ => _ = p.u32()?,
    }
    Some(match id {
        ids::RTS_VERSION => ("Runtime", p.text().into()),
        ids::ARGUMENTS => ("Command line", p.text().replace('\0', " ").trim_end().into()),
        ids::PROCESS_ID => ("Process id", p.u32()?.to_string()),
        ids::HEAP_SETTINGS => {
            let (generations, _largest_heap, nursery) = (p.u16()?, p.u64()?, p.u64()?);
            ("Heap", format!("{generations} generations, {} KiB allocation area", nursery / 1024))
        }
        _ => return None,
    })
}
