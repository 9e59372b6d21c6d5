use std::ops::Index;

use crate::Nanos;

/// What a stretch of a worker's time was good for. Utilization follows from this alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Useful,
    /// Busy, but the trace does not say with what.
    Unattributed,
    /// Waiting or communicating.
    Waiting,
    /// The runtime's or the tracer's own work.
    Overhead,
    /// Start-up and shutdown.
    Startup,
    Idle,
    /// Tracing was off, or the data is lost.
    Unknown,
}

impl Class {
    /// In the order of a stacked bar, from the bottom.
    pub const ALL: [Self; 7] =
        [Self::Useful, Self::Unattributed, Self::Waiting, Self::Overhead, Self::Startup, Self::Idle, Self::Unknown];

    /// The stable name in JSON and CSV output.
    pub fn id(self) -> &'static str {
        match self {
            Self::Useful => "useful",
            Self::Unattributed => "unattributed",
            Self::Waiting => "waiting",
            Self::Overhead => "overhead",
            Self::Startup => "startup",
            Self::Unknown => "unknown",
            Self::Idle => "idle",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Useful => "Useful",
            Self::Unattributed => "Unattributed",
            Self::Waiting => "Waiting",
            Self::Overhead => "Overhead",
            Self::Startup => "Start-up",
            Self::Unknown => "Unknown",
            Self::Idle => "Idle",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Useful => "The program's own work",
            Self::Unattributed => "Busy, but the trace does not say with what",
            Self::Waiting => "Communicating, or waiting for another worker or a device",
            Self::Overhead => "Work of the runtime or the tracer, such as garbage collection",
            Self::Startup => "Start-up and shutdown",
            Self::Unknown => "Tracing was off, or the data is lost",
            Self::Idle => "Nothing to do",
        }
    }
}

/// Time per class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClassTimes([Nanos; Class::ALL.len()]);

impl ClassTimes {
    pub fn add(&mut self, class: Class, time: Nanos) {
        self.0[class as usize] = self[class].saturating_add(time);
    }

    pub fn add_all(&mut self, other: &Self) {
        Class::ALL.into_iter().for_each(|class| self.add(class, other[class]));
    }

    /// The class's part of all time here, from 0 to 1.
    pub fn share(&self, class: Class) -> f64 {
        self[class] as f64 / self.0.iter().map(|&time| time as f64).sum::<f64>().max(1.0)
    }

    /// The part spent in the program's work, as far as the trace tells it from the rest.
    pub fn busy_share(&self) -> f64 {
        self.share(Class::Useful) + self.share(Class::Unattributed)
    }
}

impl Index<Class> for ClassTimes {
    type Output = Nanos;

    fn index(&self, class: Class) -> &Nanos {
        &self.0[class as usize]
    }
}
