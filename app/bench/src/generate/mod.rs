//! Seeded traces. OTF2, OTF and GHC logs come from the real libraries. The rest follow each format's layout, but are no
//! evidence of what its real producers write.

mod charm_entries;
mod charm_logs;
mod charm_summary;
mod eden;
mod ghc;
mod paje;
mod qrm;
mod tau_merged;
mod tau_profile;
mod tau_trace;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;
use flate2::{Compression, write::GzEncoder};

use crate::measure::output_of;
use crate::programs::{self, Programs};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Otf2(Shape),
    Otf,
    OtfZlib,
    Ghc,
    Eden,
    CharmLogs,
    CharmSummary,
    TauProfile,
    TauXml,
    /// ParaProf's packed profile, before its gzip.
    TauPacked,
    TauTrace,
    Qrm,
    Paje,
}

/// What most of an OTF2 trace's events are.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Calls,
    DeepCalls,
    CallsOfManyRoutines,
    Messages,
    Counters,
}

#[derive(Clone, Copy)]
pub struct Size {
    /// Roughly, and before compression.
    pub bytes: u64,
    pub lanes: u64,
}

impl Size {
    /// How many items of this many bytes each lane holds.
    fn per_lane(self, item_bytes: u64) -> u64 {
        (self.bytes / self.lanes / item_bytes).max(1)
    }
}

impl Format {
    /// The file to open.
    pub fn file(self) -> &'static str {
        match self {
            Self::Otf2(_) => "traces.otf2",
            Self::Otf | Self::OtfZlib => "trace.otf",
            Self::Ghc => "pipeline.eventlog",
            Self::Eden => "stream.parevents",
            Self::CharmLogs => "synthetic.sts",
            Self::CharmSummary => "synthetic.sum.sts",
            Self::TauProfile => "profile.0.0.0",
            Self::TauXml => "tauprofile.xml",
            Self::TauPacked => "synthetic.ppk",
            Self::TauTrace => "tautrace.0.0.0.trc",
            Self::Qrm => "trace.svg",
            Self::Paje => "synthetic.trace",
        }
    }

    pub fn possible_lanes(self) -> RangeInclusive<u64> {
        match self {
            Self::Ghc => 1..=64,
            Self::Eden => 2..=256,
            Self::Qrm => 1..=32,
            Self::TauTrace => 1..=u16::MAX.into(),
            _ => 1..=u32::MAX.into(),
        }
    }

    pub fn has_timeline(self) -> bool {
        !matches!(self, Self::TauProfile | Self::TauXml | Self::TauPacked)
    }

    pub fn has_spans(self) -> bool {
        self.has_timeline() && self != Self::CharmSummary
    }

    pub fn write(self, folder: &Path, size: Size, seed: u64, programs: &Programs) -> Result<()> {
        let (rng, file) = (&mut Rng::with_seed(seed), &folder.join(self.file()));
        let solver = |program, options: &str, tenths_of_bytes_per_event| {
            let numbers = [size.lanes, size.per_lane(tenths_of_bytes_per_event) * 10, seed].map(|n| n.to_string());
            output_of(programs.compiled(program)?.arg(folder).args(numbers).arg(options)).map(drop)
        };
        match self {
            // libotf2 clears a whole chunk for each lane, so tiny lanes get small chunks.
            Self::Otf2(Shape::Calls) if size.lanes > 5000 => solver(&programs::WRITE_OTF2, "c", 120),
            Self::Otf2(Shape::Calls) => solver(&programs::WRITE_OTF2, "-", 120),
            Self::Otf2(Shape::DeepCalls) => solver(&programs::WRITE_OTF2, "d", 122),
            Self::Otf2(Shape::CallsOfManyRoutines) => solver(&programs::WRITE_OTF2, "r", 136),
            Self::Otf2(Shape::Messages) => solver(&programs::WRITE_OTF2, "m", 181),
            Self::Otf2(Shape::Counters) => solver(&programs::WRITE_OTF2, "n", 189),
            Self::Otf => solver(&programs::WRITE_OTF, "-", 146),
            Self::OtfZlib => solver(&programs::WRITE_OTF, "z", 146),
            Self::Ghc => ghc::write(file, size, seed, programs),
            Self::Eden => eden::write(file, size, rng),
            Self::CharmLogs => charm_logs::write(file, size, rng),
            Self::CharmSummary => charm_summary::write(file, size, rng),
            Self::TauProfile => tau_profile::write(folder, size, rng),
            Self::TauXml => tau_merged::write_xml(file, size, rng),
            Self::TauPacked => tau_merged::write_packed(file, size, rng),
            Self::TauTrace => tau_trace::write(folder, size, rng),
            Self::Qrm => qrm::write(file, size, rng),
            Self::Paje => paje::write(file, size, rng),
        }
    }
}

/// Compresses each file but Charm++'s index, which its runtime leaves plain.
pub fn gzip(files: &[PathBuf], folder: &Path) -> Result<()> {
    for plain in files {
        let copy = folder.join(plain.file_name().unwrap_or_default());
        if plain.extension().is_some_and(|extension| extension == "sts") {
            std::fs::copy(plain, copy)?;
        } else {
            let mut out = GzEncoder::new(create(&copy.with_added_extension("gz"))?, Compression::default());
            std::io::copy(&mut File::open(plain)?, &mut out)?;
            out.finish()?.flush()?;
        }
    }
    Ok(())
}

fn create(path: &Path) -> Result<BufWriter<File>> {
    Ok(BufWriter::with_capacity(1 << 16, File::create(path)?))
}

/// Adds to a file without keeping it open, since there can be more lanes than a process may have open files.
fn append(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(File::options().append(true).create(true).open(path)?.write_all(bytes)?)
}

#[cfg(test)]
mod tests;
