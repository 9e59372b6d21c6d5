//! Joins decoded blocks into what is known of a whole run.
//!
//! While one batch of blocks is decoded, each capability follows its blocks of the batch before, and the pieces of the
//! batch before that are paired.

use std::collections::BTreeMap;

use raceway_core::build::Sieve;
use raceway_core::{LaneId, LoadError, Progress, TimeRange};
use raceway_parsing::Names;
use rayon::prelude::*;

use crate::brackets::Code;
use crate::capability::{Capability, Doings, Piece};
use crate::census::Censuses;
use crate::decode::{DecodedBlock, Details, Remainder, decode};
use crate::facts::Statistics;
use crate::frames::Condition;
use crate::gauges::Gauges;
use crate::ids;
use crate::interleave::{Chunk, Interleaver};
use crate::layers::GcPhases;
use crate::messages::Routes;
use crate::pairing::{Pairing, Setting};
use crate::source::Source;
use crate::sweep::{Sweep, Visit};
use crate::thread_names::ThreadNames;

pub struct Log<'a> {
    /// Up to the highest that owns a block.
    pub caps: Vec<Capability>,
    pub routines: Names,
    pub pairing: Pairing,
    pub gathered: Gathered<'a>,
}

/// What needs no order among the capabilities.
pub struct Gathered<'a> {
    pub thread_names: ThreadNames,
    pub gauges: Gauges,
    pub censuses: Censuses,
    pub routes: Routes,
    pub details: Details,
    pub statistics: Statistics,
    pub sampled_blocks: Vec<Visit<'a>>,
    pub conditions: Vec<(Visit<'a>, Condition)>,
    /// Of each block that has records.
    pub extents: Vec<TimeRange>,
}

/// A block of a capability, and the number in the run of each of its labels.
struct Labelled<'a> {
    visit: Visit<'a>,
    doings: Doings,
    labels: Vec<u32>,
}

type Followed = (usize, Chunk<Piece, Setting>);

impl<'a> Log<'a> {
    pub fn read(
        sources: &'a [Source],
        lane_count: usize,
        phases: GcPhases,
        sieve: &Sieve,
        progress: &Progress,
    ) -> Result<Self, LoadError> {
        let sweep = Sweep::new(sources);
        let cap_count =
            sweep.streams.iter().filter_map(|&(cap, _)| Some(usize::from(cap?) + 1)).fold(lane_count, usize::max);
        let sieves: Vec<_> = (0..cap_count as u32).map(|cap| sieve.lane(LaneId(cap))).collect();
        let mut caps: Vec<_> = sieves.iter().cloned().map(Capability::new).collect();
        let (mut routines, mut pairing) = (Names::default(), Pairing::new(sources, sieves));
        let mut gathered = Gathered::new(sources);

        let mut interleaver = Interleaver::new(sweep.streams.iter().map(|&(cap, blocks)| cap.map_or(0, |_| blocks)));
        let mut pair = |followed: Vec<Followed>| {
            followed.into_iter().for_each(|(stream, chunk)| interleaver.add(stream, chunk));
            interleaver.drain(|piece, setting| pairing.add(piece, setting));
        };
        let mut followed = Vec::new();
        let consume = |batch: Vec<(Visit<'a>, DecodedBlock)>| {
            let follow_and_gather = || {
                let (mut by_cap, mut remainders) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
                for (visit, DecodedBlock { doings, labels, remainder }) in batch {
                    let is_corrupt = remainder.condition.garbage_at().is_some();
                    remainders.push((visit, remainder));
                    gathered.extents.extend(doings.extent);
                    let Some(cap) = sweep.streams[visit.stream].0 else { continue };
                    let visit = Visit { ends_in_loss: visit.ends_in_loss || is_corrupt, ..visit };
                    let labels = labels.iter().map(|label| routines.number(label.as_bytes())).collect();
                    by_cap.entry(cap).or_default().push(Labelled { visit, doings, labels });
                }
                let gather = || remainders.into_iter().for_each(|(visit, block)| gathered.add(visit, block, sieve));
                rayon::join(gather, || follow(&mut caps, by_cap, phases)).1
            };
            let earlier = std::mem::take(&mut followed);
            followed = rayon::join(|| pair(earlier), follow_and_gather).1;
        };
        sweep.run(progress, |visit, bytes| decode(visit, bytes, sieve), consume)?;
        pair(followed);
        gathered.conditions.sort_by_key(|(visit, _)| visit.rank);
        Ok(Self { caps, routines, pairing, gathered })
    }
}

fn follow(caps: &mut [Capability], mut by_cap: BTreeMap<u16, Vec<Labelled>>, phases: GcPhases) -> Vec<Followed> {
    let busy: Vec<_> =
        caps.iter_mut().zip(0..=u16::MAX).filter_map(|(own, cap)| Some((own, cap, by_cap.remove(&cap)?))).collect();
    let of_cap = busy.into_par_iter().flat_map_iter(|(own, cap, blocks)| {
        blocks.into_iter().map(move |Labelled { visit, mut doings, labels }| {
            visit.follows_loss.then(|| own.lose_records());
            let items = own.follow(&mut doings, phases);
            visit.ends_in_loss.then(|| own.lose_records());
            let mut brackets = doings.brackets;
            for bracket in &mut brackets {
                bracket.code = Code::new(labels[bracket.code.label() as usize], bracket.code.is_start());
            }
            let shared = Setting { cap, placement: visit.source.placement, brackets };
            (visit.stream, Chunk { items, shared, horizon: own.now })
        })
    });
    of_cap.collect()
}

impl<'a> Gathered<'a> {
    fn new(sources: &[Source]) -> Self {
        let (gauges, censuses, routes, details, statistics, sampled_blocks, conditions, extents) = Default::default();
        let thread_names = ThreadNames::new(sources);
        Self { thread_names, gauges, censuses, routes, details, statistics, sampled_blocks, conditions, extents }
    }

    fn add(&mut self, visit: Visit<'a>, block: Remainder, sieve: &Sieve) {
        self.thread_names.add(&block.namings, visit.source.placement);
        self.gauges.add(block.readings, visit, sieve);
        self.censuses.add(block.census, sieve);
        self.routes.add(&block.messages, visit.source, sieve);
        self.details.append(block.details);
        self.sampled_blocks.extend(block.statistics.has(ids::TIME_SAMPLE).then_some(visit));
        self.statistics.add(block.statistics);
        self.conditions.push((visit, block.condition));
    }
}
