//! Elapsed time by START and STOP routine: from one message to the other, wherever the thread was in between.

use raceway_core::build::LayerBuilder;
use raceway_core::store::{LooseSpan, LooseSpansBuilder};
use raceway_core::{LaneId, LayerInfo, LoadError, Nanos, RoutineId, TimeRange};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{MOST_OPEN_ROUTINES, Scheduled, Share, take_latest};

const ELAPSED: LayerInfo = LayerInfo {
    id: "elapsed",
    name: "Elapsed time",
    meaning: "Time from each START to its STOP, with the time that the thread was blocked or waited for a turn.",
    gap: None,
    counts_calls: true,
};

/// To tell recursion, this many frames at the bottom of a stack are searched. Those above are counted in a map.
const SEARCHED_FRAMES: usize = 16;

#[derive(Clone, Copy)]
struct Frame {
    routine: RoutineId,
    start: Nanos,
    cap: u16,
    outermost: bool,
    is_call: bool,
}

/// By stack and routine, the open frames that are too high to be searched.
#[derive(Default)]
struct HighFrames(FxHashMap<(u32, RoutineId), u32>);

impl HighFrames {
    /// Returns whether it is the first.
    #[inline(never)]
    fn add(&mut self, stack: u32, routine: RoutineId) -> bool {
        let count = self.0.entry((stack, routine)).or_default();
        *count += 1;
        *count == 1
    }

    #[inline(never)]
    fn remove(&mut self, stack: u32, routine: RoutineId) {
        let key = (stack, routine);
        let others = self.0.remove(&key).map(|count| count - 1).filter(|&others| others > 0);
        self.0.extend(others.map(|count| (key, count)));
    }
}

pub fn layer(log: &Scheduled, shares: Vec<Share>) -> Result<(LayerBuilder, Option<String>), LoadError> {
    let mut layer = LayerBuilder::new(ELAPSED);
    let routines = log.intern_routines(&mut layer);

    let build = |Share { script, lanes, work }| {
        let mut lanes: Vec<_> = lanes.into_iter().map(|is_own| is_own.then(LooseSpansBuilder::default)).collect();
        let (mut high, mut is_too_deep) = (HighFrames::default(), false);
        script.play(work, |turn, brackets, stack: &mut Vec<Frame>| {
            for (time, code) in brackets {
                let routine = routines[code.label() as usize];
                if code.is_start() {
                    if stack.len() == MOST_OPEN_ROUTINES {
                        is_too_deep = true;
                        continue;
                    }
                    let outermost = (stack.len() < SEARCHED_FRAMES || high.add(turn.stack, routine))
                        && stack.iter().take(SEARCHED_FRAMES).all(|frame| frame.routine != routine);
                    stack.push(Frame { routine, start: time, cap: turn.cap, outermost, is_call: true });
                } else if let Some((depth, frame)) = take_latest(stack, |frame| frame.routine == routine) {
                    if stack.len() >= SEARCHED_FRAMES {
                        // The frame itself was high, or the lowest high one has moved down.
                        let no_longer = if depth >= SEARCHED_FRAMES { frame } else { stack[SEARCHED_FRAMES - 1] };
                        high.remove(turn.stack, no_longer.routine);
                    }
                    let parent = depth.checked_sub(1).map_or(RoutineId::GAP, |below| stack[below].routine);
                    end(frame, turn.thread, time, parent, &mut lanes);
                    // Pairs may overlap. A routine that outlasts its parent goes on under the next one down.
                    if let Some(child) = stack.get_mut(depth) {
                        end(*child, turn.thread, time, routine, &mut lanes);
                        (child.start, child.is_call) = (time, false);
                    }
                }
            }
        })?;
        Ok((lanes, is_too_deep))
    };
    let mut is_too_deep = false;
    for (lanes, share_is_too_deep) in shares.into_par_iter().map(build).collect::<Result<Vec<_>, LoadError>>()? {
        let own = (0..).map(LaneId).zip(lanes).filter_map(|(lane, spans)| Some((lane, spans?)));
        own.for_each(|(lane, spans)| layer.set_loose_spans(lane, spans.finish()));
        is_too_deep |= share_is_too_deep;
    }
    let warning =
        format!("A thread has over {MOST_OPEN_ROUTINES} START messages open at once. Further ones are left out.");
    Ok((layer, is_too_deep.then_some(warning)))
}

#[inline(always)]
fn end(frame: Frame, thread: u32, time: Nanos, parent: RoutineId, lanes: &mut [Option<LooseSpansBuilder>]) {
    let Frame { routine, start, cap, outermost, is_call } = frame;
    if let Some(spans) = &mut lanes[usize::from(cap)] {
        spans.push(LooseSpan { range: TimeRange::new(start, time), thread, routine, parent, outermost, is_call });
    }
}
