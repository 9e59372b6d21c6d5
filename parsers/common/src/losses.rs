use raceway_core::{Nanos, TimeRange};

/// Later losses are taken as a part of the last of these.
const MOST_LOSSES: usize = 64;

/// The times around each stretch of a file that cannot be read.
#[derive(Debug, Default)]
pub struct Losses {
    pub ranges: Vec<TimeRange>,
    /// Of the latest record that could be read.
    pub now: Option<Nanos>,
    is_losing: bool,
}

impl Losses {
    pub fn lose_record(&mut self) {
        self.is_losing = true;
    }

    #[inline]
    pub fn keep_record(&mut self, time: Nanos) {
        if self.is_losing {
            self.end_loss(time);
        }
        self.now = Some(time);
    }

    /// Whether the last records were lost, so that nothing is known after [`Self::now`].
    pub fn is_losing(&self) -> bool {
        self.is_losing
    }

    #[cold]
    fn end_loss(&mut self, time: Nanos) {
        let lost = TimeRange::between(self.now.unwrap_or(time), time);
        let earlier = if self.ranges.len() == MOST_LOSSES { self.ranges.pop() } else { None };
        self.ranges.push(earlier.map_or(lost, |earlier| earlier.union(lost)));
        self.is_losing = false;
    }
}
