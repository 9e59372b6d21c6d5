//! Numbers the names of timers and user events for all threads. Padding differs from place to place, so names are
//! normalised.

use std::sync::{Mutex, MutexGuard, PoisonError};

use raceway_parsing::{Names, text};

use crate::timers;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Flat,
    Sample,
    SampleSum,
    CallPath,
}

#[derive(Clone, Copy, Debug)]
pub struct Timer {
    pub number: u32,
    pub kind: Kind,
    pub is_start_up: bool,
}

#[derive(Debug, Default)]
pub struct Dictionary(Mutex<Entries>);

#[derive(Debug, Default)]
pub struct Entries {
    pub timers: Names,
    /// By timer, with the number of its groups.
    pub kinds: Vec<(Kind, u32)>,
    pub groups: Names,
    pub user_events: Names,
}

impl Dictionary {
    pub fn timer(&self, name: &[u8], groups: &[u8]) -> Timer {
        let name = text::normalised(name);
        let (kind, is_start_up) = (kind_of(&name), timers::is_start_up(&name));
        let entries = &mut *self.entries();
        let number = entries.timers.number(name.as_bytes());
        if number as usize == entries.kinds.len() {
            entries.kinds.push((kind, entries.groups.number(groups)));
        }
        Timer { number, kind, is_start_up }
    }

    pub fn user_event(&self, name: &[u8]) -> u32 {
        let name = text::normalised(name);
        self.entries().user_events.number(name.as_bytes())
    }

    pub fn into_entries(self) -> Entries {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Entries {
    pub fn kind(&self, timer: usize) -> Kind {
        self.kinds[timer].0
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.kinds.iter().any(|&(own, _)| own == kind)
    }

    /// Separated by `|`.
    pub fn groups_of(&self, timer: usize) -> &str {
        &self.groups.texts()[self.kinds[timer].1 as usize]
    }
}

fn kind_of(name: &str) -> Kind {
    match name {
        _ if name.contains(" => ") => Kind::CallPath,
        _ if name.starts_with("[SUMMARY]") => Kind::SampleSum,
        _ if ["[SAMPLE]", "[CONTEXT]", "[UNWIND]"].iter().any(|mark| name.starts_with(mark)) => Kind::Sample,
        _ => Kind::Flat,
    }
}
