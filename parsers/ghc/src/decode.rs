//! Decodes one block, with nothing but the header to go by.

use raceway_core::{LaneId, Link, LinkKind, Marker, MarkerKind, Markers, Nanos, TimeRange};
use raceway_parsing::Names;

use crate::blocks::Block;
use crate::counters::{Band, CensusItem, Gauge};
use crate::facts::{CollectionRecord, Statistics, spark_counters};
use crate::frames::{self, A_DAY_NS, Ending, Frame, Frames};
use crate::header::Header;
use crate::ids;
use crate::layers::{CostCentre, TimeSample};
use crate::messages::MessageRecord;
use crate::payload::Payload;
use crate::schedule::Action;
use crate::source::{Placement, ThreadKey};

/// Records that are rare enough to be kept as they come, from one block or from all.
#[derive(Default)]
pub struct Details {
    pub spark_threads: Vec<ThreadKey>,
    /// The Eden process of each thread.
    pub processes: Vec<(ThreadKey, u32)>,
    pub gauges: Vec<(Gauge, Nanos, u64)>,
    pub census: Vec<CensusItem>,
    pub cost_centres: Vec<(u32, CostCentre)>,
    pub info_tables: Vec<(u64, String)>,
    pub time_samples: Vec<TimeSample>,
    pub messages: Vec<MessageRecord>,
    pub links: Vec<Link>,
    pub markers: Markers,
    pub metadata: Vec<(&'static str, String)>,
}

impl Details {
    pub fn append(&mut self, mut other: Self) {
        self.spark_threads.append(&mut other.spark_threads);
        self.processes.append(&mut other.processes);
        self.gauges.append(&mut other.gauges);
        self.census.append(&mut other.census);
        self.cost_centres.append(&mut other.cost_centres);
        self.info_tables.append(&mut other.info_tables);
        self.time_samples.append(&mut other.time_samples);
        self.messages.append(&mut other.messages);
        self.links.append(&mut other.links);
        self.markers.append(&other.markers);
        self.metadata.append(&mut other.metadata);
    }
}

#[derive(Default)]
pub struct DecodedBlock {
    /// The index of its log.
    pub source: u32,
    pub cap: Option<u16>,
    /// What the capability did, in time order.
    pub actions: Vec<(Nanos, Action)>,
    /// The labels of START and STOP messages, numbered within this block.
    pub routines: Names,
    pub thread_labels: Names,
    /// When which thread got which label.
    pub labelled: Vec<(Nanos, ThreadKey, u32)>,
    pub details: Details,
    pub statistics: Statistics,
    pub extent: Option<TimeRange>,
    /// The file offset at which the block stops making sense.
    pub corrupt_at: Option<u64>,
    /// From GHC 9.2 on, the end marker is inside the last block.
    pub has_end_marker: bool,
}

pub fn decode(bytes: &[u8], block: &Block, header: &Header, placement: Placement) -> DecodedBlock {
    let (source, cap) = (placement.index, block.cap.map(|cap| placement.cap(cap)));
    let attempt = |frames: Frames| {
        let out = DecodedBlock { source, cap, ..DecodedBlock::default() };
        Decoder { header, placement, cap, out }.decode(frames, block)
    };
    frames::read(bytes, block, header, attempt)
}

struct Decoder<'a> {
    header: &'a Header,
    placement: Placement,
    cap: Option<u16>,
    out: DecodedBlock,
}

impl Decoder<'_> {
    fn decode(mut self, mut frames: Frames, block: &Block) -> (Ending, DecodedBlock) {
        self.out.actions.reserve(if self.cap.is_some() { frames.rest.len() / 20 } else { 0 });
        let (mut first, mut last) = (Nanos::MAX, Nanos::MIN);
        for Frame { read_as: id, time, payload, .. } in &mut frames {
            let time = time as Nanos + self.placement.offset_ns;
            (first, last) = (first.min(time), last.max(time));
            self.out.statistics.count(id);
            // A record too short for its fields is one that Raceway does not know.
            _ = self.record(id, time, payload);
        }
        let ending = frames.ending(block);
        (self.out.has_end_marker, self.out.corrupt_at) = (ending == Ending::EndMarker, ending.garbage_at());
        self.out.extent = (first <= last).then_some(TimeRange { start: first, end: last });
        (ending, self.out)
    }

    #[inline(always)]
    fn record(&mut self, id: u16, time: Nanos, mut p: Payload) -> Option<()> {
        let action = match id {
            ids::USER_MESSAGE => match bracket(p.0).filter(|_| self.cap.is_some()) {
                Some((true, label)) => Action::Start(self.out.routines.number(label)),
                Some((false, label)) => Action::Finish(self.out.routines.number(label)),
                None => return self.marker(MarkerKind::Note, time, &p.text()),
            },
            ids::RUN_THREAD => Action::Run(p.u32()?),
            ids::STOP_THREAD => {
                let (_thread, status) = (p.u32()?, p.u16()?);
                self.out.statistics.count_stop(self.header.stop_status(status));
                Action::Stop
            }
            ids::GC_START => Action::GcStart,
            ids::GC_END => Action::GcEnd,
            ids::GC_WORK => Action::GcWork,
            ids::GC_IDLE => Action::GcIdle,
            ids::GC_DONE => Action::GcDone,
            ids::RECEIVE_START => Action::ReceiveStart,
            ids::RECEIVE_END => Action::ReceiveEnd,
            ids::CREATE_THREAD | ids::OLD_RUNNABLE_THREAD | ids::OTHER => return None,
            _ => return self.detail(id, time, p),
        };
        self.out.actions.push((time, action));
        Some(())
    }

    #[inline(never)]
    fn detail(&mut self, id: u16, time: Nanos, mut p: Payload) -> Option<()> {
        let DecodedBlock { details, statistics, .. } = &mut self.out;
        let placement = self.placement;
        let machine_cap = placement.machine.map(|_| placement.first_cap);
        match id {
            ids::WAKE_THREAD | ids::MIGRATE_THREAD => {
                let kind = if id == ids::WAKE_THREAD { LinkKind::WakeUp } else { LinkKind::Migration };
                let (_thread, to) = (p.u32()?, p.u16()?);
                details.links.push(link(kind, time, self.cap?, placement.cap(to))?);
            }
            ids::STEAL_SPARK => details.links.push(link(LinkKind::Steal, time, placement.cap(p.u16()?), self.cap?)?),
            ids::OLD_STEAL_SPARK => {
                details.links.push(link(LinkKind::Steal, time, placement.cap(p.u32().and(p.u16())?), self.cap?)?)
            }
            ids::THREAD_LABEL => {
                self.out.labelled.push((time, placement.thread(p.u32()?), self.out.thread_labels.number(p.0)))
            }
            ids::CREATE_SPARK_THREAD => details.spark_threads.push(placement.thread(p.u32()?)),
            ids::ASSIGN_THREAD => details.processes.push((placement.thread(p.u32()?), p.u32()?)),

            ids::USER_MARKER => self.marker(MarkerKind::Bookmark, time, &p.text())?,
            ids::LOG_MESSAGE => self.marker(MarkerKind::Note, time, p.text().trim_end())?,
            ids::BINARY_MESSAGE => self.marker(MarkerKind::Note, time, &p.0.escape_ascii().to_string())?,

            ids::STARTUP => statistics.declare_caps(placement.cap(p.u16()?).into()),
            ids::CREATE_CAP => statistics.declare_caps(usize::from(placement.cap(p.u16()?)) + 1),
            ids::GC_STATS => statistics.add_collection(CollectionRecord::read(p)?),
            ids::SPARK_COUNTERS => {
                let (fates, left) = spark_counters(p)?;
                statistics.sparks.insert(self.cap, fates);
                details.gauges.push((Gauge::SparkPool(self.cap), time, left));
            }
            ids::HEAP_ALLOCATED => details.gauges.push((Gauge::Allocated(self.cap), time, p.u32().and(p.u64())?)),
            ids::HEAP_SIZE => details.gauges.push((Gauge::HeapSize(machine_cap), time, p.u32().and(p.u64())?)),
            ids::HEAP_LIVE => details.gauges.push((Gauge::LiveData(machine_cap), time, p.u32().and(p.u64())?)),
            ids::BLOCKS_SIZE => details.gauges.push((Gauge::BlocksInUse(machine_cap), time, p.u32().and(p.u64())?)),

            ids::CENSUS_START => details.census.push(CensusItem::Start(time)),
            // A biographical profile is written at exit, with the time of each census.
            ids::DATED_CENSUS_START => {
                details.census.push(CensusItem::Start(p.u64().and(p.u64())?.min(time as u64) as Nanos));
            }
            ids::CENSUS_BAND_BY_STACK | ids::CENSUS_BAND_BY_NAME => {
                let (_profile, bytes) = (p.u8()?, p.u64()?);
                let is_named = id == ids::CENSUS_BAND_BY_NAME;
                let band = if is_named { Band::Named(p.terminated_text()?) } else { Band::Stack(p.stack()?) };
                details.census.push(CensusItem::Band(band, bytes));
            }
            ids::COST_CENTRE => details.cost_centres.push((p.u32()?, CostCentre::read(p)?)),
            ids::INFO_TABLE => details.info_tables.push((p.u64()?, p.terminated_text()?)),
            ids::TIME_PROFILE_START => statistics.tick_interval_ns = Some(p.u64()?.min(A_DAY_NS) as Nanos),
            ids::TIME_SAMPLE => {
                let (cap, _tick) = (p.u32()?.saturating_add(placement.first_cap.into()), p.u64()?);
                details.time_samples.push(TimeSample { cap, time, stack: p.stack()? });
            }
            ids::SEND_MESSAGE | ids::RECEIVE_MESSAGE => {
                let lane = LaneId(placement.first_cap.into());
                details.messages.push(MessageRecord::read(id == ids::SEND_MESSAGE, time, lane, p)?);
            }
            // Its clock counts in tens of nanoseconds.
            ids::CREATE_MACHINE => statistics.machine = Some((p.u16()?, i128::from(p.u64()?) * 10 - i128::from(time))),
            ids::WALL_CLOCK => {
                let (_capset, seconds, nanos) = (p.u32()?, p.u64()?, p.u32()?);
                statistics.wall_clock_origin =
                    Some(i128::from(seconds) * 1_000_000_000 + i128::from(nanos) - i128::from(time));
            }
            _ => details.metadata.extend(metadata(id, p).filter(|_| placement.index == 0)),
        }
        Some(())
    }

    #[inline(never)]
    fn marker(&mut self, kind: MarkerKind, time: Nanos, text: &str) -> Option<()> {
        self.out.details.markers.push(Marker { kind, time, lane: self.cap.map(|cap| LaneId(cap.into())), text });
        Some(())
    }
}

/// The convention of ghc-events-analyze: `START label` or `STOP label`, with an optional number before the label.
#[inline]
fn bracket(message: &[u8]) -> Option<(bool, &[u8])> {
    let starts = message.strip_prefix(b"START ").map(|label| (true, label));
    let (is_start, label) = starts.or_else(|| message.strip_prefix(b"STOP ").map(|label| (false, label)))?;
    let digits = label.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_numbered = digits > 0 && label.get(digits) == Some(&b' ');
    Some((is_start, if is_numbered { label[digits..].trim_ascii_start() } else { label }))
}

fn link(kind: LinkKind, time: Nanos, from: u16, to: u16) -> Option<Link> {
    (from != to).then_some(Link { kind, time, from: LaneId(from.into()), to: LaneId(to.into()) })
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

#[cfg(test)]
mod tests {
    use super::bracket;

    #[test]
    fn only_a_number_that_stands_alone_is_dropped_from_a_label() {
        assert_eq!(bracket(b"START 3 share"), Some((true, &b"share"[..])));
        assert_eq!(bracket(b"STOP 3d render"), Some((false, &b"3d render"[..])));
        assert_eq!(bracket(b"STOP 42"), Some((false, &b"42"[..])));
        assert_eq!(bracket(b"STARTED"), None);
    }
}
