use std::io;
use std::path::{Path, PathBuf};

/// Why a path gave no run at all. Damage that leaves something whole is a warning on the run instead.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("cannot write to {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    /// No format claims the path.
    #[error("found no trace in {}. Raceway reads {known_formats}.", path.display())]
    NotATrace { path: PathBuf, known_formats: String },
    #[error("{} is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    /// A known format, in a variant or of a size that Raceway does not read.
    #[error("cannot open {}: {cause}", path.display())]
    Unsupported { path: PathBuf, cause: String },
    /// Sizes are in bytes. `lanes` is 0 if they are not known yet.
    #[error("{} {}", path.display(), Self::shortage(*needed, *free))]
    TooLarge { path: PathBuf, needed: u64, free: u64, lanes: usize },
    /// A parser panicked.
    #[error("cannot open {}: Raceway failed while reading it ({cause}). That is a bug in Raceway", path.display())]
    Crashed { path: PathBuf, cause: String },
    #[error("loading was cancelled")]
    Cancelled,
}

impl LoadError {
    /// For `map_err` on file operations.
    pub fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Unreadable { path: path.into(), cause }
    }

    /// Completes "the run …". What a load needs is a guess from its progress, which can turn out too low.
    pub fn shortage(needed_bytes: u64, free_bytes: u64) -> String {
        match [needed_bytes, free_bytes].map(|bytes| bytes / 1_000_000) {
            [needed, free] if needed > free => format!("needs about {needed} MB of memory, and {free} MB are free"),
            [_, free] => format!("needs more than the {free} MB of memory that are free"),
        }
    }

    pub fn damaged(path: &Path, cause: impl Into<String>) -> Self {
        Self::Damaged { path: path.into(), cause: cause.into() }
    }

    pub fn unsupported(path: &Path, cause: impl Into<String>) -> Self {
        Self::Unsupported { path: path.into(), cause: cause.into() }
    }

    /// For files that the user knows under other names.
    pub fn reworded(mut self, new_path: impl Fn(&Path) -> PathBuf, new_text: impl Fn(&str) -> String) -> Self {
        match &mut self {
            Self::Unreadable { path, .. }
            | Self::Unwritable { path, .. }
            | Self::NotATrace { path, .. }
            | Self::TooLarge { path, .. } => {
                *path = new_path(path);
            }
            Self::Damaged { path, cause } | Self::Unsupported { path, cause } | Self::Crashed { path, cause } => {
                (*path, *cause) = (new_path(path), new_text(cause));
            }
            Self::Cancelled => {}
        }
        self
    }
}
