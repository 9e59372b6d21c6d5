//! Writing files so that a failure leaves no half file, and no trace is lost.

use std::fs::File;
use std::io::{Error, ErrorKind, Result};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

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
        // A link stays a link.
        let place = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let owners = crate::find_runs(&place).into_iter().flatten().map(|run| run.path);
        let owners: Vec<_> = owners.chain([place.clone()]).collect();
        if inputs.into_iter().any(|input| owners.contains(&real(input))) {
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

fn temporary() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".raceway-").suffix(".tmp");
    builder
}

fn folder_of(place: &Path) -> Result<&Path> {
    place.parent().ok_or(ErrorKind::InvalidInput.into())
}

/// Without links. The path that stands for a run need not exist, but its folder does.
fn real(path: &Path) -> PathBuf {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}
