//! Finding the other files of a run.

use std::fs::{DirEntry, FileType};
use std::path::{Path, PathBuf};

use raceway_core::{LoadError, Progress};

/// The entries of a folder for whose names `key_of` gives a key, in the order of the keys.
pub fn list<K: Ord>(folder: &Path, key_of: impl Fn(&str) -> Option<K>) -> Result<Vec<(K, PathBuf)>, LoadError> {
    let mut files = Vec::new();
    for entry in folder.read_dir().map_err(LoadError::reading(folder))? {
        let entry = entry.map_err(LoadError::reading(folder))?;
        let file = key_of(&entry.file_name().to_string_lossy()).map(|key| (key, entry.path()));
        files.extend(file.filter(|_| !is_special(&entry)));
    }
    files.sort();
    Ok(files)
}

/// Reading a pipe or a device may never end.
fn is_special(entry: &DirEntry) -> bool {
    let is_plain = |kind: FileType| kind.is_file() || kind.is_dir();
    !entry.file_type().is_ok_and(is_plain) && entry.path().metadata().is_ok_and(|target| !is_plain(target.file_type()))
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Tells a load's progress that it will read these files.
pub fn expect(progress: &Progress, files: impl IntoIterator<Item = impl AsRef<Path>>) {
    progress.expect(files.into_iter().filter_map(|file| file.as_ref().metadata().ok()).map(|file| file.len()).sum());
}

/// The file, or else what `gzip` made of it.
pub fn plain_or_gzipped(path: &Path) -> Option<PathBuf> {
    [path.into(), path.with_added_extension("gz")].into_iter().find(|path| path.exists())
}
