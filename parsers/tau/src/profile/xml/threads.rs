//! Follows one file's items in order, and keeps each thread's latest profile.

use raceway_parsing::{Names, Piece, text};

use super::items::{EVENT_ROW_LEN, Item, Items, Snapshot};
use crate::ids::ById;
use crate::profile::data::{Thread, Wanted, user_event_statistics};
use crate::profile::dictionary::{Dictionary, Timer};
use crate::profile::markup::{Element, Elements};
use crate::profile::measurement::{Metric, Packer, Row};
use crate::threads::ThreadId;

const ALL_THREADS: &[u8] = b"*";

#[derive(Default)]
struct Definitions {
    metrics: ById<Metric>,
    timers: ById<Timer>,
    user_events: ById<u32>,
}

#[derive(Default)]
struct Declared {
    id: Option<ThreadId>,
    definitions: Option<Box<Definitions>>,
    latest: Option<Thread>,
    snapshots: u64,
}

#[derive(Default)]
pub struct Threads {
    keys: Names,
    /// By the number of their key.
    declared: Vec<Declared>,
    shared: Definitions,
    packer: Packer,
    /// The content of the first thread's `<metadata>`.
    pub metadata: Option<(Option<ThreadId>, Vec<u8>)>,
    pub has_bad_rows: bool,
}

impl Threads {
    pub fn add(&mut self, piece: &Piece, items: &Items, dictionary: &Dictionary, wanted: &Wanted) {
        let text = piece.bytes();
        for (key, item) in &items.items {
            if let (ALL_THREADS, Item::Definitions(place)) = (&text[key.clone()], item) {
                self.shared.add(&text[place.clone()], dictionary);
                continue;
            }
            let index = self.keys.number(&text[key.clone()]) as usize;
            self.declared.resize_with(self.keys.texts().len(), Declared::default);
            let thread = &mut self.declared[index];
            match item {
                Item::Thread { id, metadata } => {
                    thread.id = *id;
                    // Rank 0 is declared twice, once with more metadata.
                    let is_better = |(first, known): &(_, Vec<_>)| (id, known.len()) <= (first, metadata.len());
                    if !metadata.is_empty() && self.metadata.as_ref().is_none_or(is_better) {
                        self.metadata = Some((*id, text[metadata.clone()].into()));
                    }
                }
                Item::Definitions(place) => {
                    thread.definitions.get_or_insert_default().add(&text[place.clone()], dictionary)
                }
                Item::Profile(snapshot) => {
                    let own = thread.definitions.as_deref().unwrap_or(&self.shared);
                    let latest = resolve(snapshot, &items.numbers, [own, &self.shared], &mut self.packer);
                    let latest = match thread.id {
                        Some(id) => wanted.sift(Thread { id, ..latest }),
                        None => latest,
                    };
                    self.has_bad_rows |= latest.has_lost_timers;
                    (thread.latest, thread.snapshots) = (Some(latest), thread.snapshots + 1);
                }
            }
        }
    }

    pub fn count(&self) -> usize {
        self.declared.len()
    }

    pub fn most_snapshots(&self) -> u64 {
        self.declared.iter().map(|thread| thread.snapshots).max().unwrap_or(0)
    }

    /// Whether every thread has a profile, and every profile a thread.
    pub fn are_whole(&self) -> bool {
        self.declared.iter().all(|thread| thread.id.is_some() == thread.latest.is_some())
    }

    pub fn finish(self) -> impl Iterator<Item = Thread> {
        self.declared.into_iter().filter_map(|Declared { id, latest, .. }| {
            Some(Thread { id: id?, ..latest.unwrap_or(Thread { has_lost_timers: true, ..Thread::default() }) })
        })
    }
}

impl Definitions {
    fn add(&mut self, content: &[u8], dictionary: &Dictionary) {
        Elements { rest: content }.for_each(|definition| _ = self.define(definition, dictionary));
    }

    fn define(&mut self, definition: Element, dictionary: &Dictionary) -> Option<()> {
        let (id, name) = (text::integer(definition.attribute("id")?)?, definition.child("name")?.text());
        let groups = || definition.child("group").map(Element::text).unwrap_or_default();
        match definition.name {
            b"metric" => self.metrics.insert(id, Metric::new(&name)),
            b"event" => self.timers.insert(id, dictionary.timer(name.as_bytes(), groups().as_bytes())),
            b"userevent" => self.user_events.insert(id, dictionary.user_event(name.as_bytes())),
            _ => {}
        }
        Some(())
    }
}

#[inline(always)]
fn find<T>([own, shared]: [&ById<T>; 2], id: i64) -> Option<&T> {
    if own.is_empty() { shared.get(id) } else { own.get(id).or_else(|| shared.get(id)) }
}

fn resolve(snapshot: &Snapshot, numbers: &[f64], [own, shared]: [&Definitions; 2], packer: &mut Packer) -> Thread {
    let is_damaged = std::cell::Cell::new(snapshot.has_bad_rows);
    let undefined = || is_damaged.set(true);
    let user_events = numbers[snapshot.user_events.clone()].as_chunks::<EVENT_ROW_LEN>().0.iter();
    let user_events = user_events.filter_map(|&[id, statistics @ ..]| {
        let event = find([&own.user_events, &shared.user_events], id as i64).ok_or_else(undefined).ok()?;
        Some((*event, user_event_statistics(statistics)))
    });
    let user_events = user_events.collect();

    let rows = numbers[snapshot.timers.clone()].chunks_exact(snapshot.timer_row_len());
    let measurement = |(index, &id): (usize, &i64)| {
        let metric = find([&own.metrics, &shared.metrics], id).cloned();
        let rows = rows.clone().filter_map(
            #[inline(always)]
            |row| {
                let timer = *find([&own.timers, &shared.timers], row[0] as i64).ok_or_else(undefined).ok()?;
                let (exclusive, inclusive) = (row[3 + 2 * index], row[4 + 2 * index]);
                Some(Row { timer, calls: row[1], child_calls: row[2], exclusive, inclusive })
            },
        );
        packer.pack(&metric.unwrap_or_else(|| Metric::new(&format!("metric {id}"))), rows)
    };
    let measurements = snapshot.metrics.iter().take_while(|_| rows.len() > 0).enumerate().map(measurement).collect();
    Thread { id: ThreadId::default(), measurements, user_events, has_lost_timers: is_damaged.get() }
}
