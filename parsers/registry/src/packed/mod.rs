//! Runs in a tar or zip archive, or in a gzipped file.
//!
//! An archive is unpacked into a scratch folder, under its own name. A run's path treats the archive as that folder,
//! as in `runs.tar.gz/first/traces.otf2`, and a gzipped file stands for its content. Parsers get the path in the scratch
//! folder, and what they say is put back in terms of the archive.

mod archive;
mod format;
mod scratch;
mod unpack;
mod zips;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::SystemTime;

use raceway_core::{LoadError, Progress, Run};

use self::archive::Archive;
pub(crate) use self::archive::{Packing, inflated_head};
pub(crate) use self::format::packed;
use self::scratch::Scratch;
use self::unpack::Faults;

/// So that all runs of an archive share one scratch folder. The newest is last.
static IN_USE: Mutex<Vec<Weak<Unpacked>>> = Mutex::new(Vec::new());

/// The files of an archive, for as long as something holds this.
#[derive(Debug)]
pub struct Unpacked {
    archive: PathBuf,
    /// The archive's length and time when it was unpacked.
    version: (u64, Option<SystemTime>),
    scratch: Scratch,
    faults: Faults,
}

impl Unpacked {
    /// Unpacks `archive`, which is an absolute path, unless it is in use and has not changed.
    pub(crate) fn new(archive: &Path, progress: &Progress) -> Result<Arc<Self>, LoadError> {
        let metadata = archive.metadata().map_err(LoadError::reading(archive))?;
        let version = (metadata.len(), metadata.modified().ok());
        if let Some(unpacked) = Self::holding(archive).filter(|unpacked| unpacked.version == version) {
            return Ok(unpacked);
        }
        let packing = Packing::of(archive).ok_or_else(|| crate::find::not_a_trace(archive))?;
        let scratch = Scratch::new(&scratch::parent()).map_err(scratch::unwritable)?;
        let mut unpacked = Self { archive: archive.into(), version, scratch, faults: Faults::default() };
        unpacked.faults =
            unpack::unpack(&Archive::new(archive, packing, version.0, progress), &unpacked.real(archive))?;

        let unpacked = Arc::new(unpacked);
        let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        in_use.retain(|other| other.strong_count() > 0);
        in_use.push(Arc::downgrade(&unpacked));
        Ok(unpacked)
    }

    /// The archive as it is now.
    pub(crate) fn renewed(&self, progress: &Progress) -> Result<Arc<Self>, LoadError> {
        Self::new(&self.archive, progress)
    }

    fn holding(path: &Path) -> Option<Arc<Self>> {
        let in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner).clone();
        in_use.iter().rev().filter_map(Weak::upgrade).find(|unpacked| path.starts_with(&unpacked.archive))
    }

    pub(crate) fn of(run: &Run) -> Option<Arc<Self>> {
        run.unpacked.clone()?.downcast().ok()
    }

    /// The folder that the scratch folder stands in for.
    fn folder(&self) -> &Path {
        self.archive.parent().unwrap_or(&self.archive)
    }

    pub(crate) fn real(&self, shown: &Path) -> PathBuf {
        moved(shown, self.folder(), &self.scratch.files)
    }

    pub(crate) fn shown(&self, real: &Path) -> PathBuf {
        moved(real, &self.scratch.files, self.folder())
    }

    fn shown_text(&self, text: &str) -> String {
        text.replace(&*self.scratch.files.join("").to_string_lossy(), &self.folder().join("").to_string_lossy())
    }

    /// A run that fails in a damaged archive most likely does so for that.
    pub(crate) fn shown_error(&self, error: LoadError) -> LoadError {
        let error = error.reworded(|path| self.shown(path), |text| self.shown_text(text));
        match self.faults.damage.last() {
            Some(damage) if !matches!(error, LoadError::Cancelled | LoadError::Crashed { .. }) => {
                LoadError::unsupported(&self.archive, format!("it {damage}. In what is left: {error}"))
            }
            _ => error,
        }
    }

    /// Those of the archive, and then a parser's.
    fn warnings(&self, of_parser: impl IntoIterator<Item = String>) -> Vec<String> {
        let faults = self.faults.damage.iter().chain(&self.faults.left_out);
        let own = faults.map(|fault| format!("{} {fault}.", self.archive.display()));
        own.chain(of_parser.into_iter().map(|warning| self.shown_text(&warning))).collect()
    }

    /// Makes a run that was loaded from here speak of the archive, and keep its files.
    pub(crate) fn adopt(self: Arc<Self>, run: &mut Run) {
        run.warnings = self.warnings(std::mem::take(&mut run.warnings));
        run.unpacked = Some(self);
    }
}

fn moved(path: &Path, from: &Path, to: &Path) -> PathBuf {
    path.strip_prefix(from).map_or_else(|_| path.into(), |rest| to.iter().chain(rest).collect())
}
