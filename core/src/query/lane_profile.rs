//! The rows of one lane: which of its grains answers for a period, and what the gap comes to.

use rayon::iter::Either;

use super::lane_totals::{self, Window};
use super::{Period, Scope};
use crate::store::Tally;
use crate::{Class, ClassTimes, Grain, LaneId, Layer, Nanos, RecordedTotal, RoutineId, Run, Totals};

pub struct LaneProfile<'a> {
    pub lane: LaneId,
    /// In no particular order.
    pub rows: &'a [(RoutineId, Totals)],
    pub times: ClassTimes,
    pub(super) longest_calls: Vec<(RoutineId, Nanos)>,
    pub(super) is_approximate: bool,
}

/// Visits the scope's lanes in parallel, in a few pieces of consecutive lanes, and returns what each piece came to.
pub fn fold_lanes<T: Default + Send>(run: &Run, scope: &Scope, visit: impl Fn(&mut T, &LaneProfile) + Sync) -> Vec<T> {
    let window = Window::of(run, scope.period);
    let period = match scope.period {
        Period::MainPhase | Period::Range(_) if window.range == run.extent => Period::Whole,
        period => period,
    };
    let question = Question { run, layer: run.layer(scope.layer), period, window };

    let pieces = scope.lanes.fold(<(T, Tally, Vec<_>)>::default, |(folded, tally, rows), lane| {
        visit(folded, &question.answer(lane, tally, rows));
    });
    pieces.into_iter().map(|(folded, ..)| folded).collect()
}

struct Question<'a> {
    run: &'a Run,
    layer: &'a Layer,
    period: Period,
    window: Window,
}

impl Question<'_> {
    fn answer<'a>(
        &'a self,
        lane: LaneId,
        tally: &mut Tally,
        rows: &'a mut Vec<(RoutineId, Totals)>,
    ) -> LaneProfile<'a> {
        let recorded = self.recorded(lane);
        let (is_recorded, mut longest_calls) = (recorded.is_some(), Vec::new());
        let from_file = recorded.into_iter().flatten().filter(|total| self.is_from_file(total.routine));
        from_file.for_each(|RecordedTotal { routine, totals, longest_call_ns }| {
            tally.of(routine).add(totals);
            longest_calls.extend(longest_call_ns.map(|ns| (routine, ns)));
        });

        let (mut times, mut is_approximate) = (ClassTimes::default(), false);
        let is_placed = !matches!(self.period, Period::Phase(_));
        match self.layer.grain(lane) {
            Grain::Bins(bins) if is_placed => {
                let is_wanted = |routine| !is_recorded || !self.is_from_file(routine);
                lane_totals::add_bins(tally, bins, self.window.range, is_wanted);
                is_approximate = !is_recorded;
            }
            _ if is_recorded => {}
            Grain::Spans(track) => lane_totals::add_track(tally, track, self.window),
            Grain::LooseSpans(spans) => lane_totals::add_loose_spans(tally, spans, self.window),
            Grain::Bins(_) | Grain::Nothing => {}
        }
        *tally.of(RoutineId::GAP) = Totals::default();
        if is_placed && self.layer.info.gap.is_some() {
            self.add_unrecorded(lane, tally, &mut times);
            self.add_gap(tally);
        }

        rows.clear();
        rows.extend(tally.drain());
        rows.iter().for_each(|&(routine, totals)| times.add(self.layer.routine(routine).class, totals.exclusive));
        LaneProfile { lane, rows, times, longest_calls, is_approximate }
    }

    fn recorded(&self, lane: LaneId) -> Option<impl Iterator<Item = RecordedTotal>> {
        match self.period {
            Period::Whole | Period::MainPhase => {
                Some(Either::Left(self.layer.lanes[lane.index()].recorded.as_ref()?.iter()))
            }
            Period::Phase(phase) => {
                Some(Either::Right(self.layer.phases[phase].recorded[lane.index()].iter().copied()))
            }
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
        let spent = routines.iter().fold(0, |sum: Nanos, &routine| sum.saturating_add(tally.of(routine).exclusive));
        let mut gap = self.window.range.duration().saturating_sub(spent);
        if gap < 0 {
            // Bins are rounded and recorded totals are not, so the fillers give way: overhead first.
            let mut fillers: Vec<_> = routines.into_iter().filter(|&id| self.layer.routine(id).is_filler).collect();
            fillers.sort_by_key(|&id| self.layer.routine(id).class);
            for filler in fillers {
                let given = tally.of(filler).exclusive.clamp(0, -gap);
                tally.add(filler, 0, -given, -given);
                gap += given;
            }
        }
        tally.add(RoutineId::GAP, 0, gap.max(0), gap.max(0));
    }
}
