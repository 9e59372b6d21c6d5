//! Results that go to files.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use raceway_formats::output::NewFile;

use crate::options::UsageError;

/// Has `fill` write a temporary file, which takes the place of `path` if all goes well. `inputs` are the paths that
/// stand for the runs being read, and none of their files is ever replaced.
pub fn write<'a, T>(
    path: &Path,
    inputs: impl IntoIterator<Item = &'a Path>,
    fill: impl FnOnce(&mut File) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut new = NewFile::create(path, inputs).map_err(failure(path))?;
    let result = fill(new.file())?;
    new.finish().map_err(failure(path))?;
    Ok(result)
}

/// For `map_err`. A path that may not be written is wrong usage.
pub fn failure(path: &Path) -> impl Fn(std::io::Error) -> anyhow::Error {
    move |cause| {
        let message = format!("cannot write {}: {cause}", path.display());
        if cause.kind() == ErrorKind::InvalidInput { UsageError(message).into() } else { anyhow::anyhow!(message) }
    }
}
