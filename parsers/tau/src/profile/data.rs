//! A profile, whatever its encoding.

use std::sync::{Mutex, PoisonError};

use raceway_core::Statistics;
use raceway_parsing::{Names, text};

use crate::threads::ThreadId;

/// One timer on one thread, by one metric. Times are microseconds.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub timer: u32,
    pub calls: f64,
    pub child_calls: f64,
    pub exclusive: f64,
    pub inclusive: f64,
}

/// One thread by one metric. Calls and user events are the same by every metric.
#[derive(Clone, Debug, Default)]
pub struct Measurement {
    pub thread: ThreadId,
    pub metric: String,
    pub rows: Vec<Row>,
    pub user_events: Vec<(u32, Statistics)>,
}

/// Numbers the names of timers and user events for all threads. Padding differs from place to place, so names are
/// normalised.
#[derive(Debug, Default)]
pub struct Dictionary(Mutex<Entries>);

#[derive(Debug, Default)]
pub struct Entries {
    pub timers: Names,
    /// By timer.
    pub groups: Vec<String>,
    pub user_events: Names,
}

impl Dictionary {
    pub fn timer(&self, name: &[u8], groups: &[u8]) -> u32 {
        let name = text::normalised(name);
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let timer = entries.timers.number(name.as_bytes());
        if timer as usize == entries.groups.len() {
            entries.groups.push(String::from_utf8_lossy(groups).into());
        }
        timer
    }

    pub fn user_event(&self, name: &[u8]) -> u32 {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).user_events.number(text::normalised(name).as_bytes())
    }

    pub fn into_entries(self) -> Entries {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reads `count max min mean sumsqr`, as the text and XML encodings order them.
pub fn user_event_statistics<'a>(mut words: impl Iterator<Item = &'a [u8]>) -> Option<Statistics> {
    let [count, max, min, mean, sum_of_squares] = [(); 5].map(|()| text::float(words.next()?));
    Some(Statistics::from_sum_of_squares(count?, min?, max?, mean?, sum_of_squares?))
}

#[derive(Debug, Default)]
pub struct Profile {
    pub dictionary: Dictionary,
    pub measurements: Vec<Measurement>,
    /// Of the first thread.
    pub metadata: Vec<(String, String)>,
}
