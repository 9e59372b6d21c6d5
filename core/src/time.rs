/// A moment on a run's clock, or a length of time, in nanoseconds.
pub type Nanos = i64;

/// Parsers keep moments within ±this (73 years), so that the difference of any two fits [`Nanos`].
pub const TIME_LIMIT: Nanos = 1 << 61;

/// The time from `start` up to, but without, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TimeRange {
    pub start: Nanos,
    pub end: Nanos,
}

impl TimeRange {
    /// An `end` before `start` gives an empty range.
    pub fn new(start: Nanos, end: Nanos) -> Self {
        Self { start, end: end.max(start) }
    }

    pub fn between(one: Nanos, other: Nanos) -> Self {
        Self { start: one.min(other), end: one.max(other) }
    }

    pub fn at(time: Nanos) -> Self {
        Self { start: time, end: time }
    }

    pub fn duration(self) -> Nanos {
        self.end - self.start
    }

    pub fn is_empty(self) -> bool {
        self.end <= self.start
    }

    pub fn contains(self, time: Nanos) -> bool {
        self.start <= time && time < self.end
    }

    /// The part inside `bounds`: an empty range at its nearer edge if there is none.
    pub fn clipped(self, bounds: Self) -> Self {
        Self::new(self.start.clamp(bounds.start, bounds.end), self.end.clamp(bounds.start, bounds.end))
    }

    /// With the nanosecond at its end if that is the end of `whole`, so that what happens at the very end counts.
    pub fn with_end_of(self, whole: Self) -> Self {
        Self { end: self.end + Nanos::from(self.end == whole.end), ..self }
    }

    pub fn shifted(self, by: Nanos) -> Self {
        Self { start: self.start.saturating_add(by), end: self.end.saturating_add(by) }
    }

    pub fn union(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}
