//! Merges eventlogs. Readers sort the blocks of a log by time anyway, so each log's blocks are copied in turn, with
//! their ids moved past those of the logs before.

mod declarations;
mod fields;

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::Path;

use raceway_core::{Alignment, LoadError, MergeError, Merger, Progress};
use raceway_parsing::files;
use rayon::prelude::*;

use self::fields::{Field, Id, Layouts};
use crate::blocks::{Block, MARKER_LEN, NO_CAP};
use crate::frames::{self, A_DAY_NS, Frame};
use crate::header::{self, Declaration, Size};
use crate::source::Source;
use crate::{Eventlog, ids};

/// Blocks are rewritten in parallel, this many at a time.
const BATCH_LEN: usize = 16;

/// The least and the greatest of each kind of [`Id`] that is used.
#[derive(Clone, Copy)]
struct Used([(u64, u64); Id::ALL.len()]);

impl Used {
    const NONE: Self = Self([(u64::MAX, 0); _]);

    #[inline]
    fn add(&mut self, id: Id, value: u64) {
        let (least, greatest) = &mut self.0[id as usize];
        if value <= id.limit() {
            (*least, *greatest) = (value.min(*least), value.max(*greatest));
        }
    }

    fn with(mut self, other: Self) -> Self {
        for ((least, greatest), other) in self.0.iter_mut().zip(other.0) {
            (*least, *greatest) = (other.0.min(*least), other.1.max(*greatest));
        }
        self
    }

    fn range(&self, id: Id) -> Option<RangeInclusive<u64>> {
        let (least, greatest) = self.0[id as usize];
        (least <= greatest).then_some(least..=greatest)
    }
}

struct Input {
    source: Source,
    layouts: Layouts,
    used: Used,
    /// The nanoseconds since 1970 at its time 0.
    origin: Option<i128>,
    /// What is added to each kind of [`Id`].
    shifts: [u64; Id::ALL.len()],
    delay_ns: u64,
}

fn misfit(source: &Source, cause: impl Into<String>) -> MergeError {
    MergeError::Misfit { path: source.path.clone(), cause: cause.into() }
}

impl Merger for Eventlog {
    fn merge(
        &self,
        runs: &[&Path],
        alignment: Alignment,
        out: &mut dyn Write,
        progress: &Progress,
    ) -> Result<Vec<String>, MergeError> {
        // Surveying, and rewriting.
        files::expect(progress, runs.iter().chain(runs));
        let mut warnings = Vec::new();
        let mut inputs =
            runs.iter().map(|path| Input::survey(path, &mut warnings, progress)).collect::<Result<Vec<_>, _>>()?;
        let declared = declarations::unite(inputs.iter().map(|input| &input.source), &mut warnings)?;
        let caps = keep_apart(&mut inputs)?;
        if alignment == Alignment::WallClock {
            align(&mut inputs)?;
        }

        out.write_all(&header::write(declared.values().cloned()))?;
        for input in &inputs {
            for batch in input.source.blocks.blocks.chunks(BATCH_LEN) {
                let blocks = batch.par_iter().map(|block| input.rewrite(block, &declared, caps));
                blocks.collect::<Result<Vec<_>, _>>()?.iter().try_for_each(|bytes| out.write_all(bytes))?;
                progress.advance(batch.iter().map(Block::len).sum())?;
            }
        }
        out.write_all(&ids::END_OF_LOG.to_be_bytes())?;
        Ok(warnings)
    }
}

/// Ids move only as far as they must. Returns the number of capabilities.
fn keep_apart(inputs: &mut [Input]) -> Result<u16, MergeError> {
    let mut first_free = [0u64; Id::ALL.len()];
    for input in inputs {
        for (id, used) in Id::ALL.into_iter().filter_map(|id| Some((id, input.used.range(id)?))) {
            let shift = first_free[id as usize].saturating_sub(*used.start());
            let greatest = used.end().checked_add(shift).filter(|&greatest| greatest <= id.limit());
            let full = || misfit(&input.source, "the logs have more capabilities or threads than one log can hold");
            (first_free[id as usize], input.shifts[id as usize]) = (greatest.ok_or_else(full)? + 1, shift);
        }
    }
    Ok(first_free[Id::Cap as usize] as u16)
}

fn align(inputs: &mut [Input]) -> Result<(), MergeError> {
    let earliest = inputs.iter().filter_map(|input| input.origin).min().unwrap_or(0);
    for input in inputs {
        let origin = input.origin.ok_or_else(|| misfit(&input.source, "it has no wall-clock time to align it by"))?;
        let delay_ns = u64::try_from(origin - earliest).ok().filter(|&delay_ns| delay_ns < 365 * A_DAY_NS);
        input.delay_ns = delay_ns.ok_or_else(|| misfit(&input.source, "it started over a year after the first log"))?;
    }
    Ok(())
}

impl Input {
    fn survey(path: &Path, warnings: &mut Vec<String>, progress: &Progress) -> Result<Self, LoadError> {
        let source = Source::of_file(path.into())?.surveyed(progress)?;
        let layouts = Layouts::of(&source.header);
        let of_block = |block: &Block| {
            let (mut used, mut payload, (records, _)) = (Used::NONE, Vec::new(), source.whole_records(block)?);
            used.add(Id::Cap, block.cap.filter(|_| !records.is_empty()).map_or(0, u64::from));
            for frame in frames::all(&records, &source.header) {
                frame.payload.0.clone_into(&mut payload);
                layouts.change(frame.id, &mut payload, |field, value| {
                    if let Field::Id(id) = field {
                        used.add(id, value);
                    }
                    value
                });
            }
            progress.advance(block.len()).map(|()| used)
        };
        let blocks = &source.blocks.blocks;
        let mut used = blocks.par_iter().map(of_block).try_reduce(|| Used::NONE, |one, other| Ok(one.with(other)))?;

        let global = source.setup;
        [0, global.declared_caps.saturating_sub(1) as u64].into_iter().for_each(|cap| used.add(Id::Cap, cap));
        let name = path.display();
        warnings.extend(source.damage()?.map(|damage| format!("{name} {damage}. Its whole records are merged.")));
        warnings.extend(
            global.machine.map(|_| format!("{name} is Eden's. Its machines and processes keep their numbers.")),
        );
        Ok(Self { source, layouts, used, origin: global.wall_clock_origin, shifts: [0; _], delay_ns: 0 })
    }

    /// With its marker. A block without records is left out.
    fn rewrite(&self, block: &Block, declared: &BTreeMap<u16, Declaration>, caps: u16) -> Result<Vec<u8>, LoadError> {
        let (header, (records, _)) = (&self.source.header, self.source.whole_records(block)?);
        let mut out = Vec::with_capacity(MARKER_LEN + records.len());
        out.resize(MARKER_LEN, 0);
        let (mut first, mut last) = (u64::MAX, 0);
        for Frame { id, time, payload, .. } in frames::all(&records, header) {
            let time = time + self.delay_ns;
            (first, last) = (first.min(time), last.max(time));
            out.extend(id.to_be_bytes());
            out.extend(time.to_be_bytes());
            let is_variable = header.record_type(id).is_some_and(|record| record.size == Size::Variable);
            let len = if is_variable { payload.0.len() as u16 } else { declared[&id].size };
            if is_variable {
                out.extend(len.to_be_bytes());
            }
            let start = out.len();
            out.extend(payload.0);
            out.resize(start + usize::from(len), 0);
            match &mut out[start..] {
                [high, low, ..] if id == ids::STARTUP => [*high, *low] = caps.to_be_bytes(),
                payload => _ = self.layouts.change(id, payload, |field, value| self.moved(field, value)),
            }
        }
        if records.is_empty() {
            return Ok(Vec::new());
        }
        let cap = block.cap.map_or(NO_CAP, |cap| cap + self.shifts[Id::Cap as usize] as u16);
        let (id, len) = (ids::BLOCK_MARKER.to_be_bytes(), (out.len() as u32).to_be_bytes());
        let marker = [&id[..], &first.to_be_bytes(), &len, &last.to_be_bytes(), &cap.to_be_bytes()].concat();
        out[..MARKER_LEN].copy_from_slice(&marker);
        Ok(out)
    }

    #[inline]
    fn moved(&self, field: Field, value: u64) -> u64 {
        match field {
            Field::Id(id) if value <= id.limit() => value.wrapping_add(self.shifts[id as usize]),
            Field::Owner if value != 0 => value + self.shifts[Id::Thread as usize],
            Field::Id(_) | Field::Owner => value,
            Field::StopStatus => self.source.header.stop_status(value as u16).into(),
            Field::Time => value.saturating_add(self.delay_ns),
        }
    }
}
