//! Serial phases of workers, of OpenMP threads and of accelerators, and where they are the same loss as an imbalance.

use super::crews::Crews;
use super::scan::Pause;
use super::serial::{Charge, Stretch, Sweep, by_routine, finding, idle_ns};
use super::study::{Study, lane_set, total};
use super::{Detail, Finding, Idlers, bins};
use crate::{Class, LaneId, LaneKind, LinkKind, Nanos, RoutineId};

/// Lanes take turns, and are not just uneven, if they lose this many times what their imbalance comes to.
const TAKING_TURNS: f64 = 1.5;
/// Work with this share of its time in serial stretches is not parallel at all.
const ALL_SERIAL: f64 = 0.8;
/// Of the usual step.
const SHORTEST_STEP: f64 = 0.1;
/// Placing threads on their lanes at the start takes no more migrations than this.
const MOVES_PER_LANE: usize = 4;

/// Adds serial phases to the imbalances in `findings`. Returns the time that lanes stood still for `collector`.
pub fn add(
    sweep: &Sweep,
    crews: &Crews,
    stretches: &[Stretch],
    collector: Option<RoutineId>,
    findings: &mut Vec<Finding>,
) -> Nanos {
    let study = sweep.study;
    let mut charges = of_workers(sweep, &crews.leaders, stretches, findings);
    let for_collector = total(charges.extract_if(.., |one| Some(one.routine) == collector).map(|one| one.idle_ns));
    add_workers(study, crews, charges, findings);

    let threads = crews.teams.iter().flat_map(|team| of_team(sweep, team));
    let hosts = of_accelerators(sweep, &crews.leaders);
    for (charges, idlers, kind) in
        [(threads.collect(), Idlers::Threads, LaneKind::Cpu), (hosts, Idlers::Accelerators, LaneKind::Accelerator)]
    {
        let is_program =
            |charge: &Charge| is_work(study, charge.routine) || study.class(charge.routine) == Class::Waiting;
        let groups = by_routine(charges.into_iter().filter(is_program)).into_values();
        let found =
            groups.filter_map(|own| finding(&own, idlers, study.scope.lanes.clone(), study.recorded(kind).len()));
        for mut serial in found {
            // Threads of nested teams are idle during the very imbalance of the routine around them.
            let is_same = |other: &&Finding| {
                other.evidence.routine.is_some_and(|id| study.is_openmp(id) && Some(id) == serial.evidence.routine)
                    && idlers == Idlers::Threads
            };
            serial.lost_ns -= total(findings.iter().filter(is_same).map(|other| other.lost_ns));
            findings.extend(study.is_notable(serial.lost_ns).then_some(serial));
        }
    }
    for_collector
}

fn is_work(study: &Study, routine: RoutineId) -> bool {
    matches!(study.class(routine), Class::Useful | Class::Unattributed | Class::Overhead)
        && !super::quality::is_tracer(study, routine)
}

/// Whether lanes that stand still have run out of work. Otherwise they wait in calls, which say more.
fn is_scheduled(study: &Study, lanes: &[LaneId]) -> bool {
    let events = &study.run.events;
    events.messages.sends == 0 && events.collectives.is_empty()
        || study.class_time(lanes, Class::Idle) > study.class_time(lanes, Class::Waiting)
}

fn stands_still(study: &Study, pause: &Pause) -> bool {
    pause.is_stall() && !study.is_openmp(pause.routine)
}

/// The stretches in which fewer than half of the leaders work, or one of two. None if no finding can come of them.
pub fn serial_stretches(sweep: &Sweep, crews: &Crews) -> Vec<Stretch> {
    let (study, lanes) = (sweep.study, &crews.leaders);
    let could_count = |routine, ns| study.is_notable(ns) && is_work(study, routine) && crews.is_left_to_few(routine);
    let has_candidate = study.profile.rows.iter().any(|row| could_count(row.routine, row.totals.exclusive));
    if lanes.len() < 2 || !has_candidate && !is_scheduled(study, lanes) {
        return Vec::new();
    }
    let few = ((lanes.len() - 1) / 2).max(1);
    let runners = |stalled| Some(lanes.len() - stalled).filter(|runners| (1..=few).contains(runners));
    sweep.stretches(lanes, |pause| stands_still(study, pause), runners)
}

/// Where messages drive the work, no call ends a step. The last stragglers of each do, by ending a serial stretch.
pub fn step_ends(study: &Study, crews: &Crews, stretches: &[Stretch]) -> Vec<Nanos> {
    let is_driven = study.run.events.messages.sends > 0 && is_scheduled(study, &crews.leaders);
    // A lane that wakes for a moment splits a stretch. A step has parallel time of about the usual length.
    let gaps = stretches.windows(2).map(|pair| (pair[0].range.end, (pair[1].range.start - pair[0].range.end) as f64));
    let usual = gaps.clone().map(|(_, ns)| ns * ns).sum::<f64>() / gaps.clone().map(|(_, ns)| ns).sum::<f64>();
    gaps.filter(|&(_, ns)| is_driven && ns >= usual * SHORTEST_STEP).map(|(end, _)| end).collect()
}

fn of_workers(sweep: &Sweep, lanes: &[LaneId], stretches: &[Stretch], imbalances: &[Finding]) -> Vec<Charge> {
    let study = sweep.study;
    if !study.has_spans && lanes.len() > 1 {
        return bins::charges(study, lanes).unwrap_or_else(|| from_totals(study, lanes, imbalances));
    }
    let mut charges = sweep.charges(lanes, |pause| stands_still(study, pause), stretches);
    charges.retain(|charge| is_work(study, charge.routine));
    charges
}

/// Without times, a serial phase shows as the imbalance of a routine that one lane runs alone.
fn from_totals(study: &Study, lanes: &[LaneId], imbalances: &[Finding]) -> Vec<Charge> {
    let charge = |imbalance: &Finding| {
        let (routine, lane) = (imbalance.evidence.routine?, imbalance.lane?);
        let is_alone = lanes.iter().all(|&other| study.sheet(other).of(routine).is_some() == (other == lane));
        let idle_ns = imbalance.lost_ns.saturating_mul(lanes.len() as Nanos);
        is_alone.then_some(Charge { routine, lane, running_ns: study.sheet(lane).ns(routine), idle_ns, worst: None })
    };
    imbalances.iter().filter_map(charge).collect()
}

fn add_workers(study: &Study, crews: &Crews, charges: Vec<Charge>, findings: &mut Vec<Finding>) {
    let lanes = &crews.leaders;
    let as_finding = |charges: &[Charge]| finding(charges, Idlers::Workers, lane_set(lanes), lanes.len());
    let mut pooled = Vec::new();
    for (routine, own) in by_routine(charges) {
        let is_own_phase = study.is_notable(idle_ns(&own) / lanes.len() as Nanos)
            && crews.is_left_to_few(routine)
            && !study.is_thread(routine)
            && !study.routine(routine).is_filler;
        match is_own_phase.then(|| as_finding(&own)).flatten() {
            Some(mut serial) => {
                let same = findings.extract_if(.., |other| other.evidence.routine == Some(routine));
                // The steps share their loss out among routines, so their figure is the one that counts it once.
                serial.lost_ns = same.last().map_or(serial.lost_ns, |other| other.lost_ns);
                findings.push(serial);
            }
            None => pooled.extend(own),
        }
    }

    let Some(mut serial) = as_finding(&pooled).filter(|_| is_scheduled(study, lanes)) else { return };
    let is_rival = |other: &Finding| {
        matches!(other.detail, Detail::Imbalance { .. })
            && other.evidence.lanes.iter().all(|lane| lanes.binary_search(&lane).is_ok())
    };
    let uneven_ns = total(findings.iter().filter(|other| is_rival(other)).map(|other| other.lost_ns));
    let running_ns = total(pooled.iter().map(|charge| charge.running_ns));
    // Where a scheduler moves work about, which lane happened to run it means little.
    let moves =
        study.run.events.links.iter().filter(|link| link.kind != LinkKind::WakeUp).nth(MOVES_PER_LANE * lanes.len());
    if serial.lost_ns as f64 > uneven_ns as f64 * if moves.is_some() { 1.0 / TAKING_TURNS } else { TAKING_TURNS }
        || running_ns as f64 > study.class_time(lanes, Class::Useful) as f64 * ALL_SERIAL
    {
        findings.retain(|other| !is_rival(other));
        serial.lost_ns = serial.lost_ns.max(uneven_ns);
        findings.extend(study.is_notable(serial.lost_ns).then_some(serial));
    }
}

/// Idle threads are charged to whatever their master runs.
fn of_team(sweep: &Sweep, team: &[LaneId]) -> Vec<Charge> {
    let (study, master, threads) = (sweep.study, team[0], &team[1..]);
    if study.has_spans {
        let is_idle = |pause: &Pause| pause.class == Class::Idle;
        let stretches = sweep.stretches(threads, is_idle, |idle| (idle * 2 > threads.len()).then_some(1));
        return sweep.charges(&[master], |_| false, &stretches);
    }
    let is_alone = |routine| threads.iter().all(|&thread| study.sheet(thread).of(routine).is_none());
    let alone = study.sheet(master).rows.iter().filter(|row| is_alone(row.routine));
    let running_ns = total(alone.clone().map(|row| row.ns)).max(1);
    let idle_per_runner = (study.class_time(threads, Class::Idle) as f64 / running_ns as f64).min(threads.len() as f64);
    let charges = alone.map(|row| Charge {
        routine: row.routine,
        lane: master,
        running_ns: row.ns,
        idle_ns: (row.ns as f64 * idle_per_runner) as Nanos,
        worst: None,
    });
    charges.collect()
}

/// While every accelerator is idle, the hosts' own work is charged with it.
fn of_accelerators(sweep: &Sweep, hosts: &[LaneId]) -> Vec<Charge> {
    let devices = sweep.study.recorded(LaneKind::Accelerator);
    let stretches = sweep.stretches(devices, Pause::is_stall, |idle| (idle == devices.len()).then_some(hosts.len()));
    sweep.charges(hosts, Pause::is_stall, &stretches)
}
