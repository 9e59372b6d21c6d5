//! Elapsed time by START and STOP routine: from one message to the other, wherever the thread was in between.

use raceway_core::build::LayerBuilder;
use raceway_core::store::{LooseSpan, LooseSpansBuilder};
use raceway_core::{LaneId, LayerInfo, Nanos, RoutineId, TimeRange};

use super::pairing::Pairing;
use super::walk::walk;
use super::{MOST_OPEN_ROUTINES, Scheduled};

const ELAPSED: LayerInfo = LayerInfo {
    id: "elapsed",
    name: "Elapsed time",
    meaning: "Time from each START to its STOP, with the time that the thread was blocked or waited for a turn.",
    gap: None,
    counts_calls: true,
};

#[derive(Clone, Copy)]
struct Frame {
    routine: RoutineId,
    start: Nanos,
    cap: u16,
    outermost: bool,
    is_call: bool,
}

pub fn layer(log: &Scheduled, pairing: &Pairing) -> (LayerBuilder, Option<String>) {
    let mut layer = LayerBuilder::new(ELAPSED);
    let routines = log.intern_routines(&mut layer);
    let mut lanes: Vec<_> = log.schedules.iter().map(|_| LooseSpansBuilder::default()).collect();
    let mut is_too_deep = false;

    walk(log.schedules, |cap, slice, owner, stack: &mut Vec<Frame>| {
        for bracket in pairing.matched(log.schedules, cap, slice) {
            let routine = routines[bracket.label as usize];
            let open = stack.iter().rposition(|frame| frame.routine == routine);
            if bracket.is_start && stack.len() == MOST_OPEN_ROUTINES {
                is_too_deep = true;
            } else if bracket.is_start {
                stack.push(Frame {
                    routine,
                    start: bracket.time,
                    cap: cap as u16,
                    outermost: open.is_none(),
                    is_call: true,
                });
            } else if let Some(depth) = open {
                let mut end = |Frame { routine, start, cap, outermost, is_call }, parent| {
                    let range = TimeRange::new(start, bracket.time);
                    lanes[usize::from(cap)].push(LooseSpan {
                        range,
                        thread: owner as u32,
                        routine,
                        parent,
                        outermost,
                        is_call,
                    });
                };
                end(stack.remove(depth), depth.checked_sub(1).map_or(RoutineId::GAP, |below| stack[below].routine));
                // Pairs may overlap. A routine that outlasts its parent goes on under the next one down.
                if let Some(child) = stack.get_mut(depth) {
                    end(*child, routine);
                    (child.start, child.is_call) = (bracket.time, false);
                }
            }
        }
    });

    (0..).map(LaneId).zip(lanes).for_each(|(lane, spans)| layer.set_loose_spans(lane, spans.finish()));
    let warning =
        format!("A thread has over {MOST_OPEN_ROUTINES} START messages open at once. Further ones are left out.");
    (layer, is_too_deep.then_some(warning))
}
