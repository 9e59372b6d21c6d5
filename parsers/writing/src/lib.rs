//! What the writers of export formats share: the part of a run to write, and the description of a writer.

use std::io::{Error, Result, Write};
use std::path::Path;

use raceway_core::query::{LaneSet, Period};
use raceway_core::store::{Step, Track};
use raceway_core::{Class, Counter, GroupId, LaneId, Layer, LayerId, Marker, MarkerKind, Message, Nanos};
use raceway_core::{Progress, RoutineId, Run, TimeRange};

/// Progress is reported after this many steps of a track.
const STEPS_PER_REPORT: u64 = 1 << 16;

/// A format that runs can be written in. The registry lists them.
pub struct Writer {
    /// The stable name on the command line.
    pub id: &'static str,
    pub meaning: &'static str,
    pub output: Output,
}

pub enum Output {
    /// One layer's spans, and the events, as a file.
    TraceFile(fn(&Cut, &mut dyn Write) -> Result<()>),
    /// The same as files in a folder, which exists and is empty.
    TraceFolder(fn(&Cut, &Path) -> Result<()>),
    /// Any layers, as a folder for each table. The names of a shard's files start with its `stem`.
    Tables(fn(&Cut, &Shard, &Path) -> Result<()>),
}

/// One of the equal shares of a run's lanes, which separate processes can write.
pub struct Shard {
    /// From 0.
    pub index: u32,
    pub count: u32,
    pub stem: String,
}

impl Shard {
    /// The table that is put in place last, and so tells that the others are.
    pub const LAST_TABLE: &str = "shards";
}

/// The part of a run to write.
pub struct Cut<'a> {
    pub run: &'a Run,
    /// Never empty. A trace has the first.
    pub layers: Vec<LayerId>,
    pub period: Period,
    pub lanes: LaneSet,
    pub progress: &'a Progress,
}

/// Neighbouring lanes of one group, or of none.
pub struct Process {
    pub group: Option<GroupId>,
    pub lanes: Vec<LaneId>,
}

impl<'a> Cut<'a> {
    pub fn range(&self) -> TimeRange {
        self.period.range(self.run)
    }

    pub fn holds(&self, time: Nanos) -> bool {
        self.range().with_end_of(self.run.extent).contains(time)
    }

    /// On the clock of the window's axis.
    pub fn shown(&self, time: Nanos) -> Nanos {
        time - self.run.origin()
    }

    pub fn layer(&self) -> &'a Layer {
        self.run.layer(self.layers[0])
    }

    pub fn processes(&self) -> Vec<Process> {
        let (lanes, group) = (Vec::from_iter(self.lanes.iter()), |lane: LaneId| self.run.lane(lane).group);
        let processes = lanes.chunk_by(|&one, &next| group(one) == group(next));
        processes.map(|lanes| Process { group: group(lanes[0]), lanes: lanes.into() }).collect()
    }

    /// Tells the progress that the spans of `lanes` will be visited.
    pub fn expect_spans(&self, lanes: &LaneSet) {
        let loaded = self.run.part.range(self.run.origin()).clipped(self.run.extent);
        let share = self.range().duration() as f64 / loaded.duration().max(1) as f64;
        self.progress.expect((self.span_count(lanes) as f64 * 2.0 * share) as u64);
    }

    /// Of all that is loaded.
    pub fn span_count(&self, lanes: &LaneSet) -> usize {
        let tracks =
            self.layers.iter().flat_map(|&id| lanes.iter().filter_map(move |lane| self.run.layer(id).track(lane)));
        tracks.map(Track::span_count).sum()
    }

    /// Visits a lane's enters and leaves, with times as [shown](Self::shown).
    #[inline]
    pub fn steps(&self, layer: &Layer, lane: LaneId, mut visit: impl FnMut(Step) -> Result<()>) -> Result<()> {
        let (origin, mut count) = (self.run.origin(), 0);
        let Some(track) = layer.track(lane) else { return Ok(()) };
        track.try_steps(self.range(), self.run.extent, |step| {
            count += 1;
            if count % STEPS_PER_REPORT == 0 {
                self.progress.advance(STEPS_PER_REPORT).map_err(Error::other)?;
            }
            visit(Step { time: step.time - origin, ..step })
        })?;
        self.progress.advance(count % STEPS_PER_REPORT).map_err(Error::other)
    }

    /// The steps of a trace's layer. Other tools take the time in no span to be idle. So idle time gets no span, and a
    /// gap that is something else, such as a scheduler's overhead, gets one.
    #[inline]
    pub fn trace_steps(&self, lane: LaneId, mut visit: impl FnMut(Step) -> Result<()>) -> Result<()> {
        let layer = self.layer();
        let (mut depth, mut gap_start) = (0, self.shown(self.range().start));
        self.steps(layer, lane, |step| {
            depth += i32::from(step.enters);
            let is_bottom = depth == 1;
            depth -= i32::from(!step.enters);
            if is_bottom {
                let start = std::mem::replace(&mut gap_start, step.time);
                if step.enters {
                    self.fill_gap(lane, TimeRange::new(start, step.time), &mut visit)?;
                }
                if layer.routine(step.routine).is_filler && layer.routine(step.routine).class == Class::Idle {
                    return Ok(());
                }
            }
            visit(step)
        })?;
        self.fill_gap(lane, TimeRange::new(gap_start, self.shown(self.range().end)), &mut visit)
    }

    fn fill_gap(&self, lane: LaneId, shown: TimeRange, visit: &mut impl FnMut(Step) -> Result<()>) -> Result<()> {
        if matches!(self.layer().routine(RoutineId::GAP).class, Class::Idle | Class::Unknown) {
            return Ok(());
        }
        let gap = shown.shifted(self.run.origin());
        let mut start = gap.start;
        for unrecorded in self.run.lane(lane).unrecorded_in(gap).chain([TimeRange::at(gap.end)]) {
            for (time, enters) in
                [(start, true), (unrecorded.start, false)].into_iter().filter(|_| start < unrecorded.start)
            {
                visit(Step {
                    time: self.shown(time),
                    routine: RoutineId::GAP,
                    enters,
                    is_call: false,
                    is_outermost: true,
                })?;
            }
            start = unrecorded.end;
        }
        Ok(())
    }

    /// Those that have both ends in the cut.
    pub fn whole_messages(&self) -> impl Iterator<Item = &'a Message> {
        let has_end = |lane, time| self.lanes.contains(lane) && self.holds(time);
        self.run.events.messages.matched.iter().filter(move |m| has_end(m.from, m.sent) && has_end(m.to, m.received))
    }

    /// Those of the lanes or of no lane, each with its points in the cut.
    pub fn counters(&self) -> impl Iterator<Item = (&'a Counter, &'a [(Nanos, f64)])> {
        let range = self.range().with_end_of(self.run.extent);
        let counters = self.run.events.counters.iter().filter(|counter| self.has(counter.lane)).map(move |counter| {
            let [first, end] =
                [range.start, range.end].map(|time| counter.points.partition_point(|point| point.0 < time));
            (counter, &counter.points[first..end])
        });
        counters.filter(|(_, points)| !points.is_empty())
    }

    /// Those of the lanes or of no lane, by kind and then in time order.
    pub fn markers(&self) -> impl Iterator<Item = Marker<'a>> {
        let of_kind = |kind| self.run.events.markers.since(kind, self.range().start).take_while(|m| self.holds(m.time));
        [MarkerKind::Bookmark, MarkerKind::Note].into_iter().flat_map(of_kind).filter(|marker| self.has(marker.lane))
    }

    fn has(&self, lane: Option<LaneId>) -> bool {
        lane.is_none_or(|lane| self.lanes.contains(lane))
    }
}

/// The stable name in exports.
pub fn marker_kind_id(kind: MarkerKind) -> &'static str {
    match kind {
        MarkerKind::Bookmark => "bookmark",
        MarkerKind::Note => "note",
    }
}
