//! The censuses of a heap profile.

use std::collections::BTreeMap;

use raceway_core::build::{Excerpt, Sieve};
use raceway_core::{Counter, CounterKind, Nanos};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::ids;
use crate::layers::CostCentres;
use crate::payload::Payload;

#[derive(PartialEq, Eq, Hash)]
enum Band {
    Named(String),
    /// Cost centres, innermost first.
    Stack(Vec<u32>),
}

/// Older logs have no record for the end of a census.
enum Item {
    Start(Nanos),
    /// An index in the block's bands, and the size in bytes.
    Band(u32, u64),
}

/// Those of one block.
#[derive(Default)]
pub struct CensusRecords {
    items: Vec<Item>,
    bands: Vec<Band>,
}

#[derive(Default)]
pub struct CensusReader<'a> {
    pub records: CensusRecords,
    /// By the id of the record and the bytes that name the band.
    numbers: FxHashMap<(u16, &'a [u8]), u32>,
}

impl<'a> CensusReader<'a> {
    pub fn read(&mut self, id: u16, time: Nanos, mut p: Payload<'a>) -> Option<()> {
        let CensusRecords { items, bands } = &mut self.records;
        items.push(match id {
            ids::CENSUS_START => Item::Start(time),
            // A biographical profile is written at exit, with the time of each census.
            ids::DATED_CENSUS_START => Item::Start(p.u64().and(p.u64())?.min(time as u64) as Nanos),
            _ => {
                let (_profile, bytes, key) = (p.u8()?, p.u64()?, (id, p.0));
                let number = self.numbers.get(&key).copied().or_else(|| {
                    let is_named = id == ids::CENSUS_BAND_BY_NAME;
                    bands.push(if is_named {
                        Band::Named(p.terminated_text()?)
                    } else {
                        Band::Stack(p.stack()?.collect())
                    });
                    Some(*self.numbers.entry(key).or_insert(bands.len() as u32 - 1))
                });
                Item::Band(number?, bytes)
            }
        });
        Some(())
    }
}

#[derive(Default)]
pub struct Censuses {
    times: Vec<Nanos>,
    numbers: FxHashMap<Band, usize>,
    /// By band: the index of each census that lists it, and its size there.
    sizes: Vec<Excerpt<(i64, f64)>>,
}

impl Censuses {
    pub fn add(&mut self, CensusRecords { items, bands }: CensusRecords, sieve: &Sieve) {
        let mut number = |band| {
            let next = self.numbers.len();
            *self.numbers.entry(band).or_insert(next)
        };
        let numbers: Vec<_> = bands.into_iter().map(&mut number).collect();
        self.sizes.resize_with(self.numbers.len(), || sieve.any_lane().points());
        for item in items {
            match (item, self.times.len().checked_sub(1)) {
                (Item::Start(time), _) => self.times.push(time),
                (Item::Band(band, bytes), Some(index)) => {
                    self.sizes[numbers[band as usize]].push(self.times[index], (index as i64, bytes as f64))
                }
                (Item::Band(..), None) => {}
            }
        }
    }

    /// One for each band. It has a point in the censuses that list the band, and a zero next to each absence.
    pub fn counters(mut self, centres: &CostCentres, info_tables: &FxHashMap<u64, String>) -> Vec<Counter> {
        let name_of = |band: Band| match band {
            // A profile by info table names its bands by address.
            Band::Named(name) => {
                let address = name.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
                address.and_then(|address| info_tables.get(&address)).cloned().unwrap_or(name)
            }
            Band::Stack(stack) if stack.is_empty() => "MAIN".into(),
            Band::Stack(stack) => stack.iter().map(|&id| centres.routine(id).name).collect::<Vec<_>>().join("/"),
        };
        let mut by_name = BTreeMap::<String, Vec<_>>::new();
        for (band, number) in self.numbers {
            let sizes = std::mem::take(&mut self.sizes[number]).finish();
            if !sizes.is_empty() {
                by_name.entry(name_of(band)).or_default().push(sizes);
            }
        }
        let counter = |(name, bands): (String, Vec<Vec<_>>)| {
            let mut points = with_absences(bands.concat(), &self.times);
            points.sort_by_key(|&(time, _)| time);
            let name = format!("Heap profile: {name}");
            Counter { name, unit: "bytes".into(), kind: CounterKind::Part, lane: None, points }
        };
        by_name.into_par_iter().map(counter).collect()
    }
}

fn with_absences(mut sizes: Vec<(i64, f64)>, times: &[Nanos]) -> Vec<(Nanos, f64)> {
    sizes.sort_by_key(|&(index, _)| index);
    let (mut points, mut unlisted) = (Vec::with_capacity(sizes.len() + 2), 0);
    let mut by_census = sizes.chunk_by(|one, next| one.0 == next.0).peekable();
    while let Some(listed) = by_census.next() {
        let index = listed[0].0 as usize;
        points.extend((index > unlisted).then(|| (times[index - 1], 0.0)));
        points.push((times[index], listed.iter().map(|&(_, bytes)| bytes).sum()));
        let is_absent_next = by_census.peek().is_none_or(|next| next[0].0 as usize > index + 1);
        points.extend(times.get(index + 1).filter(|_| is_absent_next).map(|&time| (time, 0.0)));
        unlisted = index + 1 + usize::from(is_absent_next);
    }
    points
}
