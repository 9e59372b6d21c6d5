//! Work in pieces so small that handing them out costs a good part of the time.

use rayon::prelude::*;

use super::quality;
use super::scan::Pause;
use super::study::{Study, lane_set, largest, sums, total};
use super::waits::Wait;
use super::{Detail, Evidence, Finding, Idlers};
use crate::{Class, LaneId, LaneKind, Message, Nanos, TimeRange};

/// A task, a spark or the time between two tasks is tiny below this.
pub const TINY_NS: Nanos = 10_000;
/// Fewer pieces than this are not "very many".
pub const MANY: u64 = 1000;
/// A message is tiny up to this size, where latency outweighs bandwidth on any network.
const TINY_BYTES: u64 = 1024;
/// Calls that take longer than this for a tiny message are held up by something else.
const MESSAGE_NS: Nanos = 50_000;

/// Adds tiny tasks, and takes their gaps out of the serial phases that those bring about by chance.
pub fn add_tasks(study: &Study, findings: &mut Vec<Finding>) {
    for tiny in LaneKind::ALL.into_iter().filter_map(|kind| tasks(study, study.recorded(kind))) {
        let index = findings.len();
        let is_serial = |other: &&mut Finding| {
            matches!(other.detail, Detail::SerialPhase { idlers: Idlers::Workers, .. })
                && study.kind_of(other) == study.kind_of(&tiny)
        };
        if let Some(serial) = findings.iter_mut().filter(is_serial).max_by_key(|serial| serial.lost_ns) {
            serial.cause = serial.cause.or((tiny.lost_ns > serial.lost_ns / 2).then_some(index));
            serial.lost_ns -= tiny.lost_ns.min(serial.lost_ns);
        }
        findings.push(tiny);
    }
}

/// A task is the work between two pauses. Its cost is a short pause after it, in which the lane fetches the next.
fn tasks(study: &Study, lanes: &[LaneId]) -> Option<Finding> {
    let is_fetching = |pause: &Pause| match pause.class {
        Class::Idle => true,
        Class::Overhead if !quality::is_instrumented(study) => true,
        _ => study.is_openmp(pause.routine),
    };
    let of_lane = |lane: LaneId| {
        let mut since = study.range.start;
        let gaps = study.sheet(lane).scan.pauses.chunk_by(|one, next| one.range.end == next.range.start);
        gaps.filter_map(move |gap| {
            let range = gap[0].range.union(gap[gap.len() - 1].range);
            let task = TimeRange::new(std::mem::replace(&mut since, range.end), range.start);
            let gap_ns = if range.duration() < TINY_NS { range.duration() } else { 0 };
            (task.duration() < TINY_NS && !task.is_empty() && gap.iter().all(is_fetching)).then_some((task, gap_ns))
        })
    };
    let gaps = |&lane: &LaneId| (lane, total(of_lane(lane).map(|(_, gap_ns)| gap_ns)));
    let by_lane: Vec<_> = lanes.par_iter().map(gaps).collect();
    let cost_ns = total(by_lane.iter().map(|&(_, ns)| ns));
    let (lane, _) = largest(by_lane).filter(|&(lane, _)| study.is_notable(study.per_lane(cost_ns, lane)))?;

    let tasks: Vec<_> = lanes.iter().flat_map(|&lane| of_lane(lane).map(move |(task, _)| (lane, task))).collect();
    let (count, routines) = (tasks.len() as u64, study.spent_in(&tasks));
    let detail = Detail::TinyTasks { count, mean_ns: total(routines.iter().map(|&(_, ns)| ns)) / count as Nanos };
    let evidence = Evidence { range: None, lanes: lane_set(lanes), routine: Some(routines.first()?.0) };
    (count >= MANY).then(|| Finding::new(detail, cost_ns, study.per_lane(cost_ns, lane), evidence).on(lane))
}

/// The cost is the time in the calls that send and receive them, without the waits for the other side.
pub fn messages(study: &Study, waits: &[Wait]) -> Option<Finding> {
    let all = &study.run.events.messages;
    let in_period = all.matched.iter().filter(|message| study.range.contains(message.sent));
    let tiny: Vec<&Message> = in_period.clone().filter(|message| message.bytes <= TINY_BYTES).collect();
    if all.sent_bytes == 0 || (tiny.len() as u64) < MANY || tiny.len() < in_period.count() / 2 {
        return None;
    }
    let ends = |message: &Message| {
        let send = study.sheet(message.from).scan.wait_from(message.sent).map(|call| (message.from, call));
        [send, study.sheet(message.to).scan.wait_until(message.received).map(|call| (message.to, call))]
    };
    let tiny: Vec<_> = tiny.into_par_iter().filter(|message| ends(message).iter().any(Option::is_some)).collect();
    let mut calls: Vec<_> = tiny.par_iter().flat_map_iter(|message| ends(message).into_iter().flatten()).collect();
    calls.par_sort_unstable_by_key(|(lane, call)| (*lane, call.range.start));
    calls.dedup_by_key(|(lane, call)| (*lane, call.range.start));
    let handling = calls.iter().map(|&(lane, call)| {
        let wait = waits.binary_search_by_key(&(lane, call.range.start), |wait| (wait.lane, wait.range.start));

        (call.routine, call.range.duration() - wait.map_or(0, |index| waits[index].range.duration()))
    });
    let by_routine = sums(handling.filter(|&(_, ns)| ns < MESSAGE_NS));
    let (cost_ns, count) = (total(by_routine.iter().map(|&(_, ns)| ns)), tiny.len() as u64);
    let evidence = study.evidence(None, Some(by_routine.first()?.0));
    let detail =
        Detail::TinyMessages { count, mean_bytes: tiny.iter().map(|message| message.bytes).sum::<u64>() / count };
    let finding = Finding::new(detail, cost_ns, study.per_lane(cost_ns, calls[0].0), evidence);
    (count >= MANY && study.is_notable(finding.lost_ns)).then_some(finding)
}
