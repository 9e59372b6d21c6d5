//! Joins decoded blocks, in file order, into what is known of a whole run.

use std::collections::BTreeMap;

use raceway_core::{Nanos, TIME_LIMIT, TimeRange};
use raceway_parsing::Names;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::decode::{DecodedBlock, Details};
use crate::facts::Statistics;
use crate::layers::GcPhases;
use crate::schedule::{Action, ScheduleBuilder};
use crate::source::ThreadKey;

#[derive(Default)]
pub struct Cap {
    pub schedule: ScheduleBuilder,
    /// The time of its latest record.
    latest: Option<Nanos>,
    /// Since when its records are lost, until the next one comes.
    lost_since: Option<Nanos>,
    lost: Vec<TimeRange>,
}

/// The part of a block that must be seen in order with its capability's other blocks.
struct Piece {
    actions: Vec<(Nanos, Action)>,
    labels: Vec<u32>,
    extent: Option<TimeRange>,
    is_corrupt: bool,
}

impl Cap {
    fn add(&mut self, piece: &Piece, phases: GcPhases) {
        if let Some(extent) = piece.extent {
            self.lost.extend(self.lost_since.take().map(|since| TimeRange::new(since, extent.start)));
            self.latest = self.latest.max(Some(extent.end));
        }
        self.schedule.add(&piece.actions, &piece.labels, phases);
        if piece.is_corrupt {
            self.lose_records();
        }
    }

    /// Says that the records after the latest one are missing.
    pub fn lose_records(&mut self) {
        let since = self.schedule.interrupt().or(self.latest).unwrap_or(0);
        self.lost_since.get_or_insert(since);
    }

    pub fn unrecorded(&self) -> impl Iterator<Item = TimeRange> {
        self.lost.iter().copied().chain(self.lost_since.map(|since| TimeRange::new(since, TIME_LIMIT)))
    }
}

/// Each thread's last label.
#[derive(Default)]
pub struct ThreadLabels {
    pub names: Names,
    /// When the label was set, and its number.
    pub of_thread: FxHashMap<ThreadKey, (Nanos, u32)>,
}

#[derive(Default)]
pub struct Log {
    /// Up to the highest that owns a record.
    pub caps: Vec<Cap>,
    pub routines: Names,
    pub thread_labels: ThreadLabels,
    pub details: Details,
    pub statistics: Statistics,
    pub extent: Option<TimeRange>,
    /// The index of a log, and an offset in it.
    pub corrupt_at: Vec<(u32, u64)>,
    /// The logs whose end marker is inside a block.
    pub ended: Vec<u32>,
}

impl Log {
    pub fn add(&mut self, mut decoded: Vec<DecodedBlock>, phases: GcPhases) {
        let mut pieces = BTreeMap::<usize, Vec<Piece>>::new();
        for decoded in &mut decoded {
            let (extent, is_corrupt) = (decoded.extent, decoded.corrupt_at.is_some());
            self.extent = self.extent.into_iter().chain(extent).reduce(TimeRange::union);
            self.corrupt_at.extend(decoded.corrupt_at.map(|at| (decoded.source, at)));
            self.ended.extend(decoded.has_end_marker.then_some(decoded.source));
            let Some(cap) = decoded.cap.map(usize::from) else { continue };
            if extent.is_some() && cap >= self.caps.len() {
                self.caps.resize_with(cap + 1, Cap::default);
            }
            let (actions, labels) = (std::mem::take(&mut decoded.actions), self.routines.absorb(&decoded.routines));
            pieces.entry(cap).or_default().push(Piece { actions, labels, extent, is_corrupt });
        }

        let follow_caps = || {
            let busy: Vec<_> =
                self.caps.iter_mut().zip(0..).filter_map(|(cap, id)| Some((cap, pieces.get(&id)?))).collect();
            busy.into_par_iter().for_each(|(cap, pieces)| pieces.iter().for_each(|piece| cap.add(piece, phases)));
        };
        let gather_the_rest = || {
            for block in decoded {
                let numbers = self.thread_labels.names.absorb(&block.thread_labels);
                for (time, thread, label) in block.labelled {
                    let latest = self.thread_labels.of_thread.entry(thread).or_default();
                    if time >= latest.0 {
                        *latest = (time, numbers[label as usize]);
                    }
                }
                self.details.append(block.details);
                self.statistics.add(block.statistics);
            }
        };
        rayon::join(gather_the_rest, follow_caps);
    }
}
