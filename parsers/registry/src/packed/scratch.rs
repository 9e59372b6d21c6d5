//! Private folders to unpack into.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use raceway_core::LoadError;
use tempfile::TempDir;

const PREFIX: &str = "raceway-unpacked-";

/// Locked for as long as the folder is in use. A process that is killed cannot remove its folder, but loses the lock.
const LOCK: &str = "lock";

/// A younger folder may be about to get its lock.
const LEAST_AGE_OF_ABANDONED: Duration = Duration::from_secs(60);

/// Dropping it removes it.
#[derive(Debug)]
pub struct Scratch {
    _lock: File,
    _folder: TempDir,
    /// Empty at first.
    pub files: PathBuf,
}

impl Scratch {
    pub fn new(parent: &Path) -> io::Result<Self> {
        remove_abandoned(parent);
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir_in(parent.canonicalize()?)?;
        let (lock, files) = (File::create_new(folder.path().join(LOCK))?, folder.path().join("files"));
        // Where a file system has no locks, no folder is taken for abandoned either.
        _ = lock.try_lock();
        fs::create_dir(&files)?;
        Ok(Self { _lock: lock, _folder: folder, files })
    }
}

/// `/tmp` is often small or in memory, and `/var/tmp` is meant for large files. `TMPDIR` overrides both.
pub fn parent() -> PathBuf {
    let large = Path::new("/var/tmp");
    let is_usable = || cfg!(unix) && tempfile::tempfile_in(large).is_ok();
    if std::env::var_os("TMPDIR").is_none() && is_usable() { large.into() } else { std::env::temp_dir() }
}

pub fn unwritable(cause: io::Error) -> LoadError {
    let advice = format!("{}. Archives are unpacked there, unless TMPDIR names another folder", cause.kind());
    LoadError::Unwritable { path: parent(), cause: io::Error::new(cause.kind(), advice) }
}

fn remove_abandoned(parent: &Path) {
    let is_abandoned = |lock: &Path| {
        let age = lock.symlink_metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()?.elapsed().ok()?;
        Some(age > LEAST_AGE_OF_ABANDONED && File::options().write(true).open(lock).ok()?.try_lock().is_ok())
    };
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && is_abandoned(&entry.path().join(LOCK)) == Some(true)
        {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn only_folders_that_no_process_holds_are_swept_away() {
        let parent = tempfile::tempdir().unwrap();
        let held = Scratch::new(parent.path()).unwrap();
        held._lock.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let [abandoned, other] = [&format!("{PREFIX}killed"), "other"].map(|name| parent.path().join(name));
        for folder in [&abandoned, &other] {
            fs::create_dir(folder).unwrap();
            File::create(folder.join(LOCK)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        drop(Scratch::new(parent.path()).unwrap());
        assert_eq!([&held.files, &abandoned, &other].map(|folder| folder.exists()), [true, false, true]);
        assert_eq!(parent.path().read_dir().unwrap().count(), 2);
    }
}
