//! Lets every format take paths that lead through an archive.

use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use raceway_core::build::RunBuilder;
use raceway_core::query::LaneSet;
use raceway_core::{Alignment, Check, Fault, Format, LoadError, MergeError, Merger, Nanos, Notation, Progress};
use raceway_core::{Record, RecordCursor, Records, Run, Unloaded};
use raceway_parsing::records::FILES;

use super::{Packing, Unpacked};
use crate::FORMATS;

struct Packed(&'static dyn Format);

static PACKED: LazyLock<Vec<Packed>> = LazyLock::new(|| FORMATS.iter().map(|&format| Packed(format)).collect());

/// The same format, but it also takes paths into archives that are in use.
pub fn packed(format: &'static dyn Format) -> &'static dyn Format {
    PACKED.iter().find(|packed| packed.id() == format.id()).map_or(format, |packed| packed)
}

/// Where a path's files are: in an archive, or else at the path itself.
struct Place(Option<Arc<Unpacked>>);

impl Place {
    fn of(path: &Path) -> Self {
        // A plain trace may have taken the place of an archive that is still in use.
        Self(Unpacked::holding(path).filter(|unpacked| Packing::of(&unpacked.archive).is_some() || !path.exists()))
    }

    fn real(&self, path: &Path) -> PathBuf {
        self.0.as_ref().map_or_else(|| path.into(), |unpacked| unpacked.real(path))
    }

    fn real_run<'a>(&self, run: &'a Run) -> Cow<'a, Run> {
        let mut run = Cow::Borrowed(run);
        if let Some(unpacked) = &self.0 {
            run.to_mut().path = unpacked.real(&run.path);
        }
        run
    }

    fn cursor(self, cursor: Box<dyn RecordCursor>) -> Box<dyn RecordCursor> {
        if self.0.is_some() { Box::new(Cursor(cursor, self)) } else { cursor }
    }

    fn shown<T>(&self, result: Result<T, LoadError>) -> Result<T, LoadError> {
        result.map_err(|error| self.0.iter().fold(error, |error, unpacked| unpacked.shown_error(error)))
    }

    fn warnings(&self, of_parser: Vec<String>) -> Vec<String> {
        self.0.iter().fold(of_parser, |warnings, unpacked| unpacked.warnings(warnings))
    }
}

#[deny(clippy::missing_trait_methods)]
impl Format for Packed {
    fn id(&self) -> &'static str {
        self.0.id()
    }

    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        self.0.run_of(file, head)
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        let place = Place::of(path);
        place.shown(self.0.load(&place.real(path), run, progress))
    }

    fn records(&self) -> Option<&dyn Records> {
        self.0.records().and(Some(self))
    }

    fn merger(&self) -> Option<&dyn Merger> {
        self.0.merger().and(Some(self))
    }
}

impl Packed {
    fn own_records(&self) -> &dyn Records {
        self.0.records().expect("only a format with records offers them")
    }
}

#[deny(clippy::missing_trait_methods)]
impl Records for Packed {
    fn open(&self, run: &Run, lanes: &LaneSet, progress: &Progress) -> Result<Box<dyn RecordCursor>, LoadError> {
        let place = Place(Unpacked::of(run));
        place.shown(self.own_records().open(&place.real_run(run), lanes, progress)).map(|cursor| place.cursor(cursor))
    }

    fn open_unloaded(&self, path: &Path, progress: &Progress) -> Result<Option<Unloaded>, LoadError> {
        let place = Place::of(path);
        let unloaded = place.shown(self.own_records().open_unloaded(&place.real(path), progress))?;
        Ok(unloaded.map(|Unloaded { cursor, warning }| Unloaded {
            warning: place.warnings(Vec::from_iter(warning)).into_iter().reduce(|all, next| format!("{all} {next}")),
            cursor: place.cursor(cursor),
        }))
    }

    fn validate(&self, run: &Run, progress: &Progress) -> Result<Vec<Check>, LoadError> {
        let place = Place(Unpacked::of(run));
        let mut checks = place.shown(self.own_records().validate(&place.real_run(run), progress))?;
        let Some(unpacked) = place.0 else { return Ok(checks) };
        for Check { name, fault } in &mut checks {
            if *name == FILES && !unpacked.faults.damage.is_empty() {
                *fault = Some(Fault { why: unpacked.warnings([]).remove(0), records: Vec::new() });
            }
            fault.iter_mut().for_each(|fault| fault.why = unpacked.shown_text(&fault.why));
        }
        Ok(checks)
    }

    fn notation(&self) -> Notation {
        self.own_records().notation()
    }
}

impl Merger for Packed {
    fn merge(
        &self,
        runs: &[&Path],
        alignment: Alignment,
        out: &mut dyn Write,
        progress: &Progress,
    ) -> Result<Vec<String>, MergeError> {
        let places: Vec<_> = runs.iter().map(|path| Place::of(path)).collect();
        let paths: Vec<_> = places.iter().zip(runs).map(|(place, path)| place.real(path)).collect();
        let paths: Vec<_> = paths.iter().map(PathBuf::as_path).collect();
        let merger = self.0.merger().expect("only a format that can merge offers to");
        let merged = merger.merge(&paths, alignment, out, progress);
        places.iter().flat_map(|place| &place.0).fold(merged, |merged, unpacked| match merged {
            Ok(warnings) => Ok(unpacked.warnings(warnings)),
            Err(MergeError::Input(error)) => Err(unpacked.shown_error(error).into()),
            Err(MergeError::Misfit { path, cause }) => Err(MergeError::Misfit { path: unpacked.shown(&path), cause }),
            Err(error) => Err(error),
        })
    }
}

/// It keeps the files that it reads.
struct Cursor(Box<dyn RecordCursor>, Place);

impl Iterator for Cursor {
    type Item = Result<Record, LoadError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.1.shown(self.0.next()?))
    }
}

#[deny(clippy::missing_trait_methods)]
impl RecordCursor for Cursor {
    fn seek(&mut self, time: Nanos) -> Result<(), LoadError> {
        self.1.shown(self.0.seek(time))
    }

    fn next_into(&mut self, record: &mut Record) -> Result<bool, LoadError> {
        self.1.shown(self.0.next_into(record))
    }
}
