//! Uneven work. Only what makes a lane the slowest of its step costs time: routines that make up for each other do not.

use std::collections::BTreeMap;

use super::crews::Crews;
use super::steps::Steps;
use super::study::{Study, lane_set, largest, sums, total};
use super::{Detail, Evidence, Finding};
use crate::{Class, LaneId, Nanos, RoutineId};

/// Imbalance moves between lanes if the steps show this many times what the totals do.
const MOVING: f64 = 1.25;

/// The lanes of one job or team.
pub struct Balance {
    pub steps: Steps,
    pub is_team: bool,
    /// Each routine's part of the steps' loss, the largest first.
    parts: Vec<(RoutineId, Nanos)>,
    /// How many lanes lose that time.
    width: Nanos,
}

/// `step_ends` serve for leaders whose steps no call marks.
pub fn balances(study: &Study, crews: &Crews, step_ends: &[Nanos]) -> Vec<Balance> {
    let (jobs, teams) = (crews.jobs.iter().map(|job| (job, false)), crews.teams.iter().map(|team| (team, true)));
    jobs.chain(teams).map(|(lanes, is_team)| Balance::of(study, crews, lanes, is_team, step_ends)).collect()
}

impl Balance {
    fn of(study: &Study, crews: &Crews, lanes: &[LaneId], is_team: bool, step_ends: &[Nanos]) -> Self {
        // What only a master runs is a serial phase.
        let counts = |routine| {
            study.class(routine) == Class::Useful
                && (!is_team || lanes[1..].iter().any(|&lane| study.sheet(lane).of(routine).is_some()))
        };
        let rows = |lane| study.sheet(lane).rows.iter().filter(|row| counts(row.routine)).map(|r| (r.routine, r.ns));
        let whole = Steps::whole(study, lanes, |lane| total(rows(lane).map(|(_, ns)| ns)));
        let stepwise = Steps::find(study, lanes, is_team)
            .or_else(|| (lanes == crews.leaders).then(|| Steps::ending_at(study, lanes, step_ends))?)
            .filter(|steps| is_team || steps.loss_ns() as f64 * MOVING >= whole.loss_ns() as f64);
        let slowest_work = match &stepwise {
            Some(steps) => {
                let slowest = |step: usize| (lanes[steps.steps[step].slowest], steps.slowest_load(step).range);
                study.spent_in(&(0..steps.steps.len()).map(slowest).collect::<Vec<_>>())
            }
            None => rows(lanes[whole.steps[0].slowest]).collect(),
        };
        let steps = stepwise.unwrap_or(whole);

        let of_all: BTreeMap<_, _> = sums(lanes.iter().flat_map(|&lane| rows(lane))).into_iter().collect();
        let excess = slowest_work.into_iter().filter_map(|(routine, ns)| {
            Some((routine, ns.saturating_sub(of_all.get(&routine)? / lanes.len() as Nanos))).filter(|&(_, ns)| ns > 0)
        });
        let mut parts = sums(excess);
        let scale = (steps.loss_ns() as f64 / total(parts.iter().map(|&(_, ns)| ns)) as f64).min(1.0);
        parts.iter_mut().for_each(|(_, ns)| *ns = (*ns as f64 * scale).round() as Nanos);

        let width = total(lanes.iter().map(|&lane| if is_team { 1 } else { crews.team_size(lane) }));
        Self { steps, is_team, parts, width }
    }

    fn lost_ns(&self, study: &Study, loss_ns: Nanos) -> Nanos {
        study.per_lane(loss_ns.saturating_mul(self.width), self.steps.lanes[0])
    }

    /// `None` stands for all useful work.
    fn finding(&self, study: &Study, routine: Option<RoutineId>, loss_ns: Nanos, lost_ns: Nanos) -> Option<Finding> {
        let Steps { lanes, steps, .. } = &self.steps;
        let time = |lane| routine.map_or(study.sheet(lane).times[Class::Useful], |id| study.sheet(lane).ns(id));
        let (slowest, most_ns) = largest(lanes.iter().map(|&lane| (lane, time(lane))))?;
        let mean_ns = total(lanes.iter().map(|&lane| time(lane))) / lanes.len() as Nanos;
        let in_totals = most_ns.saturating_sub(mean_ns);
        let evidence = Evidence { range: None, lanes: lane_set(lanes), routine };
        if steps.len() == 1 || loss_ns as f64 <= in_totals as f64 * MOVING {
            let cost_ns = if routine.is_some() { in_totals } else { loss_ns };
            let detail = Detail::Imbalance { most_ns, mean_ns, moving_steps: None };
            return Some(Finding::new(detail, cost_ns, lost_ns, evidence).on(slowest));
        }
        let (often_slowest, _) = *sums(steps.iter().map(|step| (lanes[step.slowest], step.loss_ns))).first()?;
        let (worst, _) = largest(steps.iter().map(|step| step.loss_ns).enumerate())?;
        let moving_steps = Some(steps.iter().filter(|step| step.loss_ns > 0).count());
        let evidence = Evidence { range: Some(self.steps.slowest_load(worst).range), ..evidence };
        let detail = Detail::Imbalance { most_ns, mean_ns, moving_steps };
        Some(Finding::new(detail, loss_ns, lost_ns, evidence).on(often_slowest))
    }
}

/// One for each routine that costs enough, and one for all the others if together they do. Where several teams have
/// the same routine, the worst stands for all.
pub fn findings(study: &Study, balances: &[Balance]) -> Vec<Finding> {
    let lost = |balance: &Balance, &(routine, ns): &(RoutineId, Nanos)| (routine, balance.lost_ns(study, ns));
    let all = sums(balances.iter().flat_map(|one| one.parts.iter().map(move |part| lost(one, part))));
    let (notable, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|&(id, ns)| study.is_notable(ns) && !study.is_thread(id));
    let rest = total(others.iter().map(|&(_, ns)| ns));

    let of_routine = |routine: Option<RoutineId>, lost_ns| {
        let is_own = |id| routine.map_or_else(|| notable.iter().all(|&(other, _)| other != id), |own| own == id);
        let loss = |balance: &Balance| total(balance.parts.iter().filter(|&&(id, _)| is_own(id)).map(|&(_, ns)| ns));
        let (worst, loss_ns) = largest(balances.iter().map(|balance| (balance, loss(balance))))?;
        worst.finding(study, routine, loss_ns, lost_ns)
    };
    let named = notable.iter().filter_map(|&(routine, lost_ns)| of_routine(Some(routine), lost_ns));
    // Small differences in many routines add up in any run, so it takes more of them.
    named.chain(study.is_notable(rest / 2).then(|| of_routine(None, rest)).flatten()).collect()
}
