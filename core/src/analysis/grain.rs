//! Work in pieces so small that handing them out costs a good part of the time.

use rayon::prelude::*;

use super::quality;
use super::study::{Study, sums, total};
use super::waits::{Reason, Wait};
use super::{Detail, Finding};
use crate::query::Row;
use crate::{Class, LaneId, Message, Nanos};

/// A task, a spark or the time between two tasks is tiny below this.
pub const TINY_NS: Nanos = 10_000;
/// Fewer pieces than this are not "very many".
pub const MANY: u64 = 1000;
/// A message is tiny up to this size, where latency outweighs bandwidth on any network.
const TINY_BYTES: u64 = 1024;
/// Calls that take longer than this for a tiny message are held up by something else.
const MESSAGE_NS: Nanos = 50_000;

/// The cost is the time in short gaps between tasks, in which a lane does not wait for work but fetches it.
pub fn tasks(study: &Study) -> Option<Finding> {
    let is_task = |row: &&Row| {
        let routine = study.routine(row.routine);
        let is_handed_out = !quality::is_instrumented(study) || study.is_openmp(row.routine);
        routine.class == Class::Useful && !routine.is_filler && is_handed_out && row.totals.calls > 0
    };
    let tasks = study.profile.rows.iter().filter(is_task);
    let tiny: Vec<_> = tasks.clone().filter(|row| row.totals.inclusive / row.totals.calls < TINY_NS).collect();
    let count = total(tiny.iter().map(|row| row.totals.calls));
    if count < MANY as i64 || count < total(tasks.map(|row| row.totals.calls)) / 2 {
        return None;
    }
    let gaps = |lane: LaneId| {
        let pauses = &study.sheet(lane).scan.pauses;
        let is_gap = |pause: &super::scan::Pause| match pause.class {
            Class::Idle | Class::Overhead => study.routine(pause.routine).is_filler,
            _ => study.is_openmp(pause.routine),
        };
        let between_tasks = pauses.chunk_by(|one, next| one.range.end == next.range.start);
        let short = between_tasks.filter(|all| all[all.len() - 1].range.end - all[0].range.start < TINY_NS);
        total(short.flatten().filter(|pause| is_gap(pause)).map(|pause| pause.range.duration()))
    };
    let cost_ns = total(study.scope.lanes.iter().map(gaps));
    let routine = tiny.iter().max_by_key(|row| row.totals.calls)?.routine;
    let (lane, _) = study.worst_lane(|lane| study.sheet(lane).ns(routine))?;
    let mean_ns = total(tiny.iter().map(|row| row.totals.inclusive)) / count;
    let detail = Detail::TinyTasks { count: count as u64, mean_ns };
    let finding = Finding::new(detail, cost_ns, study.per_lane(cost_ns, lane), study.evidence(None, Some(routine)));
    study.is_notable(finding.lost_ns).then_some(finding)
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
        let waited = wait.ok().map(|index| waits[index]).filter(|wait| wait.reason != Reason::NoWork);
        (call.routine, call.range.duration() - waited.map_or(0, |wait| wait.range.duration()))
    });
    let by_routine = sums(handling.filter(|&(_, ns)| ns < MESSAGE_NS));
    let (cost_ns, count) = (total(by_routine.iter().map(|&(_, ns)| ns)), tiny.len() as u64);
    let evidence = study.evidence(None, Some(by_routine.first()?.0));
    let detail =
        Detail::TinyMessages { count, mean_bytes: tiny.iter().map(|message| message.bytes).sum::<u64>() / count };
    let finding = Finding::new(detail, cost_ns, study.per_lane(cost_ns, calls[0].0), evidence);
    (count >= MANY && study.is_notable(finding.lost_ns)).then_some(finding)
}
