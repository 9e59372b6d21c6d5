use super::{LaneSieve, TrackBuilder};
use crate::store::Track;
use crate::{Nanos, RoutineId, TimeRange};

/// Turns one lane's stack samples into spans, so that every view and query works on them as on calls.
#[derive(Debug, Default)]
pub struct SampleTrackBuilder {
    track: TrackBuilder,
    stack: Vec<RoutineId>,
    end: Option<Nanos>,
}

impl SampleTrackBuilder {
    /// As [`TrackBuilder::sift`].
    pub fn sift(&mut self, sieve: &LaneSieve) {
        self.track.sift(&LaneSieve { landmarks: None, ..sieve.clone() });
    }

    /// Adds a sample that stands for `range`, after all earlier ones. `stack` starts with the outermost frame.
    ///
    /// Frames that an adjoining sample shares become one span, except for the innermost `new_frames`.
    pub fn add(&mut self, range: TimeRange, stack: &[RoutineId], new_frames: usize) {
        let shared = self.stack.iter().zip(stack).take_while(|(old, new)| old == new).count();
        let adjoins = self.end.is_some_and(|end| end >= range.start);
        let kept = if adjoins { shared.min(stack.len().saturating_sub(new_frames)) } else { 0 };
        self.track.leave_to(self.end.unwrap_or(range.start), kept);
        stack[kept..].iter().for_each(|&routine| self.track.resume(range.start, routine));
        self.stack.clear();
        self.stack.extend_from_slice(stack);
        self.end = Some(range.end);
    }

    pub fn finish(mut self) -> Track {
        self.track.leave_to(self.end.unwrap_or_default(), 0);
        self.track.finish()
    }
}
