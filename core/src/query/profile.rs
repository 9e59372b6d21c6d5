//! The routine table and the utilization of a scope.

use rayon::prelude::*;

use super::lane_totals::{self, Window};
use super::{Period, Scope};
use crate::store::Tally;
use crate::{
    Class, ClassTimes, Grain, LaneId, LaneKind, Layer, Nanos, RecordedTotal, RoutineId, Run, TimeRange, Totals,
};

/// One routine, summed over the lanes of a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub routine: RoutineId,
    pub totals: Totals,
    /// Of the exclusive time, over the scope's lanes of the kinds that the routine runs on: a GPU kernel is not
    /// missing from a CPU. A lane of such a kind without the routine counts as zero.
    pub lane_min_ns: Nanos,
    pub lane_mean_ns: Nanos,
    pub lane_max_ns: Nanos,
    /// Known only where the file recorded it.
    pub longest_call_ns: Option<Nanos>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneUsage {
    pub lane: LaneId,
    pub times: ClassTimes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    pub range: TimeRange,
    /// By exclusive time, largest first. Idle time has a row.
    pub rows: Vec<Row>,
    /// In lane order.
    pub lanes: Vec<LaneUsage>,
    /// The exclusive time of all rows. In a layer with a gap, that is lanes × time.
    pub total_ns: Nanos,
    /// Whether routines' times come from bins, which the range may cut and the file may have rounded.
    pub is_approximate: bool,
}

impl Profile {
    /// A row's part of the total, from 0 to 1.
    pub fn share(&self, row: &Row) -> f64 {
        row.totals.exclusive_ns as f64 / self.total_ns.max(1) as f64
    }

    /// For each kind of lane in the scope: how many there are, and their time by class.
    pub fn utilization(&self, run: &Run) -> Vec<(LaneKind, usize, ClassTimes)> {
        let mut kinds = LaneKind::ALL.map(|kind| (kind, 0, ClassTimes::default()));
        for usage in &self.lanes {
            let (_, lanes, times) = &mut kinds[run.lane(usage.lane).kind as usize];
            *lanes += 1;
            times.add_all(&usage.times);
        }
        kinds.into_iter().filter(|&(_, lanes, _)| lanes > 0).collect()
    }
}

pub fn profile(run: &Run, scope: &Scope) -> Profile {
    let range = scope.period.range(run);
    let window = Window { range, includes_end: range.end == run.extent.end };
    let period = match scope.period {
        Period::MainPhase | Period::Range(_) if range == run.extent => Period::Whole,
        period => period,
    };
    let question = Question { run, layer: run.layer(scope.layer), period, window };

    let lanes: Vec<LaneId> = scope.lanes.iter().collect();
    // Each piece sets up tables as long as the layer's list of routines, so there are few of them.
    let piece_len = lanes.len().div_ceil(4 * rayon::current_num_threads()).max(1);
    let pieces = lanes.par_chunks(piece_len).map(|lanes| {
        let (mut sums, mut tally) = (Sums::default(), Tally::default());
        lanes.iter().for_each(|&lane| question.add_lane(lane, &mut tally, &mut sums));
        sums
    });
    let sums = pieces.reduce(Sums::default, Sums::merged);

    let lanes_by_kind = LaneKind::ALL.map(|kind| lanes.iter().filter(|&&lane| run.lane(lane).kind == kind).count());
    let finished = |(row, seen_on): (Row, LaneCounts)| {
        let peers: usize = seen_on.iter().zip(lanes_by_kind).map(|(&seen, all)| if seen > 0 { all } else { 0 }).sum();
        let lane_min_ns = if seen_on.iter().sum::<usize>() == peers { row.lane_min_ns } else { 0 };
        Row { lane_min_ns, lane_mean_ns: row.totals.exclusive_ns / peers as Nanos, ..row }
    };
    let mut rows: Vec<Row> = sums.rows.into_iter().flatten().map(finished).collect();
    rows.sort_by_key(|row| (std::cmp::Reverse(row.totals.exclusive_ns), row.routine));
    let total_ns = rows.iter().fold(0, |sum: Nanos, row| sum.saturating_add(row.totals.exclusive_ns));
    Profile { range, rows, lanes: sums.lanes, total_ns, is_approximate: sums.is_approximate }
}

struct Question<'a> {
    run: &'a Run,
    layer: &'a Layer,
    period: Period,
    window: Window,
}

impl Question<'_> {
    fn add_lane(&self, lane: LaneId, tally: &mut Tally, sums: &mut Sums) {
        let recorded = self.recorded(lane);
        let from_file = recorded.into_iter().flatten().filter(|total| self.is_from_file(total.routine));
        for &RecordedTotal { routine, totals, .. } in from_file.clone() {
            tally.of(routine).add(totals);
        }

        let mut times = ClassTimes::default();
        let is_placed = !matches!(self.period, Period::Phase(_));
        match self.layer.grain(lane) {
            Grain::Bins(bins) if is_placed => {
                let is_wanted = |routine| recorded.is_none() || !self.is_from_file(routine);
                lane_totals::add_bins(tally, bins, self.window.range, is_wanted);
                sums.is_approximate |= recorded.is_none();
            }
            _ if recorded.is_some() => {}
            Grain::Spans(track) => lane_totals::add_track(tally, track, self.window),
            Grain::LooseSpans(spans) => lane_totals::add_loose_spans(tally, spans, self.window),
            Grain::Bins(_) | Grain::Nothing => {}
        }
        *tally.of(RoutineId::GAP) = Totals::default();
        if is_placed && self.layer.info.gap.is_some() {
            self.add_unrecorded(lane, tally, &mut times);
            self.add_gap(tally);
        }

        let one_lane = LaneKind::ALL.map(|kind| usize::from(kind == self.run.lane(lane).kind));
        for (routine, totals) in tally.drain() {
            times.add(self.layer.routine(routine).class, totals.exclusive_ns);
            let time = totals.exclusive_ns;
            sums.add(
                Row {
                    routine,
                    totals,
                    lane_min_ns: time,
                    lane_mean_ns: time,
                    lane_max_ns: time,
                    longest_call_ns: None,
                },
                one_lane,
            );
        }
        for total in from_file {
            if let Some(Some((row, _))) = sums.rows.get_mut(total.routine.index()) {
                row.longest_call_ns = row.longest_call_ns.max(total.longest_call_ns);
            }
        }
        sums.lanes.push(LaneUsage { lane, times });
    }

    fn recorded(&self, lane: LaneId) -> Option<&[RecordedTotal]> {
        match self.period {
            Period::Whole | Period::MainPhase => self.layer.lanes[lane.index()].recorded.as_deref(),
            Period::Phase(phase) => Some(&self.layer.phases[phase].recorded[lane.index()]),
            Period::Range(_) => None,
        }
    }

    /// Recorded totals have no times, but all except start-up and shutdown lie in the main phase.
    fn is_from_file(&self, routine: RoutineId) -> bool {
        let routine = self.layer.routine(routine);
        !routine.is_filler && (self.period != Period::MainPhase || routine.class != Class::Startup)
    }

    /// A routine that is open while nothing is recorded keeps that time, as in other tools, but its class does not.
    fn add_unrecorded(&self, lane: LaneId, tally: &mut Tally, times: &mut ClassTimes) {
        let mut add = |routine, time| {
            if routine == RoutineId::GAP {
                tally.add(RoutineId::UNRECORDED, 0, time, time);
            } else {
                times.add(self.layer.routine(routine).class, -time);
                times.add(Class::Unknown, time);
            }
        };
        for range in self.run.lane(lane).unrecorded_in(self.window.range) {
            match self.layer.track(lane) {
                Some(track) => lane_totals::for_each_innermost(track, range, &mut add),
                None => add(RoutineId::GAP, range.duration()),
            }
        }
    }

    /// Makes the lane's rows add up to the length of the range.
    fn add_gap(&self, tally: &mut Tally) {
        let routines = tally.touched().to_vec();
        let spent = routines.iter().fold(0, |sum: Nanos, &routine| sum.saturating_add(tally.of(routine).exclusive_ns));
        let mut gap = self.window.range.duration().saturating_sub(spent);
        if gap < 0 {
            // Bins are rounded and recorded totals are not, so the fillers give way: overhead first.
            let mut fillers: Vec<_> = routines.into_iter().filter(|&id| self.layer.routine(id).is_filler).collect();
            fillers.sort_by_key(|&id| self.layer.routine(id).class);
            for filler in fillers {
                let given = tally.of(filler).exclusive_ns.clamp(0, -gap);
                tally.add(filler, 0, -given, -given);
                gap += given;
            }
        }
        tally.add(RoutineId::GAP, 0, gap.max(0), gap.max(0));
    }
}

/// By kind.
type LaneCounts = [usize; LaneKind::ALL.len()];

#[derive(Default)]
struct Sums {
    /// By routine: its row, and on how many lanes it was seen.
    rows: Vec<Option<(Row, LaneCounts)>>,
    lanes: Vec<LaneUsage>,
    is_approximate: bool,
}

impl Sums {
    fn add(&mut self, other: Row, lanes: LaneCounts) {
        if other.routine.index() >= self.rows.len() {
            self.rows.resize(other.routine.index() + 1, None);
        }
        match &mut self.rows[other.routine.index()] {
            Some((row, count)) => {
                row.totals.add(other.totals);
                row.lane_min_ns = row.lane_min_ns.min(other.lane_min_ns);
                row.lane_max_ns = row.lane_max_ns.max(other.lane_max_ns);
                row.longest_call_ns = row.longest_call_ns.max(other.longest_call_ns);
                count.iter_mut().zip(lanes).for_each(|(count, more)| *count += more);
            }
            empty => *empty = Some((other, lanes)),
        }
    }

    fn merged(mut self, mut later: Self) -> Self {
        later.rows.into_iter().flatten().for_each(|(row, lanes)| self.add(row, lanes));
        self.lanes.append(&mut later.lanes);
        self.is_approximate |= later.is_approximate;
        self
    }
}
