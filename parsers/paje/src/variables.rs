//! The changes of one variable, from when they are read until they are a counter's points.

use raceway_core::Nanos;

#[derive(Default)]
pub struct Variable {
    changes: Vec<(Nanos, f64)>,
    /// By change, up to the last that is: whether its number is added to the value.
    are_relative: Vec<bool>,
    latest: Option<Nanos>,
    pub is_unordered: bool,
}

impl Variable {
    pub fn restarted(&self) -> Self {
        Self { is_unordered: self.is_unordered, ..Self::default() }
    }

    #[inline]
    pub fn add(&mut self, time: Nanos, number: f64, is_relative: bool) {
        self.is_unordered |= Some(time) < self.latest.replace(time);
        if is_relative {
            self.are_relative.resize(self.changes.len(), false);
            self.are_relative.push(true);
        }
        self.changes.push((time, number));
    }

    pub fn clear(&mut self) {
        self.changes.clear();
        self.are_relative.clear();
    }

    /// The value at each time. Those that the caller leaves are the start for further changes.
    pub fn points(&mut self) -> &mut Vec<(Nanos, f64)> {
        if self.is_unordered {
            let are_relative = self.are_relative.drain(..).chain(std::iter::repeat(false));
            let mut both = Vec::from_iter(self.changes.drain(..).zip(are_relative));
            both.sort_by_key(|&((time, _), _)| time);
            (self.changes, self.are_relative) = both.into_iter().unzip();
        }
        let mut value = 0.0;
        for ((_, number), is_relative) in self.changes.iter_mut().zip(self.are_relative.drain(..)) {
            value = if is_relative { value + *number } else { *number };
            *number = value;
        }
        self.changes.dedup_by(|later, earlier| {
            earlier.1 = if later.0 == earlier.0 { later.1 } else { earlier.1 };
            later.0 == earlier.0
        });
        &mut self.changes
    }
}
