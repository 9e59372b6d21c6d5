//! Writing files so that a failure leaves no half file, and no trace is lost.

use std::fs::File;
use std::io::{Error, ErrorKind, Result};
use std::path::{Path, PathBuf};

use raceway_writing::Shard;
use tempfile::{NamedTempFile, TempDir};

use crate::find::{archive_around, real, run_of};

const TEMPORARY_PREFIX: &str = ".raceway-";

/// A file under a temporary name beside its place. Dropping it removes it.
pub struct NewFile {
    temporary: NamedTempFile,
    place: PathBuf,
}

impl NewFile {
    /// `inputs` are the paths that stand for runs. If `path` is a file of one of them, or is no plain file, the error
    /// is of the kind `InvalidInput`.
    pub fn create<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        if path.exists() && !path.is_file() {
            return Err(Error::new(ErrorKind::InvalidInput, "it is a folder, a pipe or a device"));
        }
        let place = place_of(path)?;
        let owners = [path, &place].into_iter().filter_map(|file| run_of(&std::path::absolute(file).ok()?).ok()?);
        let owners: Vec<_> = owners.map(|run| real(&run.path)).chain([place.clone()]).collect();
        if inputs.into_iter().any(|input| owners.contains(&real(archive_around(input).unwrap_or(input)))) {
            return Err(Error::new(ErrorKind::InvalidInput, "it is a file of a run that is being read"));
        }
        // Unlike a temporary file, the result is for whoever may read the user's other files.
        let temporary = temporary().make_in(folder_of(&place)?, |name| File::create_new(name))?;
        Ok(Self { temporary, place })
    }

    pub fn file(&mut self) -> &mut File {
        self.temporary.as_file_mut()
    }

    /// Puts the file in its place.
    pub fn finish(self) -> Result<()> {
        self.temporary.persist(&self.place)?;
        Ok(())
    }
}

/// A folder under a temporary name. Dropping it removes it.
pub struct NewFolder {
    temporary: TempDir,
    place: PathBuf,
    is_shared: bool,
}

impl NewFolder {
    /// A folder is never replaced: if there is anything in it, the error is of the kind `InvalidInput`.
    pub fn create(path: &Path) -> Result<Self> {
        if path.exists() && !path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Error::new(ErrorKind::InvalidInput, "it exists, and is not an empty folder"));
        }
        let place = place_of(path)?;
        Ok(Self { temporary: temporary().tempdir_in(folder_of(&place)?)?, place, is_shared: false })
    }

    /// For one of several writers that fill a folder of folders, with files whose names start with `prefix`. If it
    /// holds anything else, the error is of the kind `InvalidInput`.
    pub fn shared(path: &Path, prefix: &str) -> Result<Self> {
        std::fs::create_dir_all(path)?;
        let is_named = |path: &Path, prefix| path.file_name().unwrap_or_default().to_string_lossy().starts_with(prefix);
        for folder in entries(path)?.into_iter().filter(|folder| !is_named(folder, TEMPORARY_PREFIX)) {
            if !folder.is_dir() || !entries(&folder)?.iter().all(|file| is_named(file, prefix)) {
                let cause = "it holds files that are not shards of the same run, cut and number of shards";
                return Err(Error::new(ErrorKind::InvalidInput, cause));
            }
        }
        Ok(Self { temporary: temporary().tempdir_in(path)?, place: path.into(), is_shared: true })
    }

    pub fn path(&self) -> &Path {
        self.temporary.path()
    }

    /// Puts the folder in its place or, if that is shared, each of its files.
    pub fn finish(self) -> Result<()> {
        if !self.is_shared {
            return std::fs::rename(self.path(), &self.place);
        }
        let placed = |path: &Path| self.place.join(path.strip_prefix(self.path()).expect("it was found there"));
        let mut folders = entries(self.path())?;
        folders.sort_by_key(|folder| folder.ends_with(Shard::LAST_TABLE));
        for folder in folders {
            std::fs::create_dir_all(placed(&folder))?;
            entries(&folder)?.iter().try_for_each(|file| std::fs::rename(file, placed(file)))?;
        }
        Ok(())
    }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}

/// What a link leads to, so that it stays a link.
fn place_of(path: &Path) -> Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

fn temporary() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(TEMPORARY_PREFIX).suffix(".tmp");
    builder
}

fn folder_of(place: &Path) -> Result<&Path> {
    place.parent().ok_or(ErrorKind::InvalidInput.into())
}
