//! Small traces that are built into the program.

use std::io;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use tempfile::TempDir;

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../resources/examples");

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Example {
    Mpi,
    Haskell,
    Charm,
    Tau,
    Comparison,
}

impl Example {
    pub const ALL: [Self; 5] = [Self::Mpi, Self::Haskell, Self::Charm, Self::Tau, Self::Comparison];

    /// Its folders, its title and a description.
    fn texts(self) -> [&'static str; 3] {
        match self {
            Self::Mpi => ["mpi", "MPI solver", "OTF2 trace of a simulated solver on 4 ranks"],
            Self::Haskell => ["haskell", "Haskell pipeline", "GHC eventlog of 6 workers on 4 capabilities"],
            Self::Charm => ["charm", "Charm++ stencil", "Summary of a 3D stencil on 4 processors"],
            Self::Tau => ["tau", "TAU ring", "Profile of a ring exchange on 4 ranks of 2 threads"],
            Self::Comparison => {
                ["mpi variants/mpi-slow", "Before and after", "The MPI solver against a slower version"]
            }
        }
    }

    pub fn title(self) -> &'static str {
        self.texts()[1]
    }

    pub fn description(self) -> &'static str {
        self.texts()[2]
    }
}

/// The examples as files, so that they load like any other trace. They are deleted when this is dropped.
#[derive(Default)]
pub struct ExampleFiles(Option<TempDir>);

impl ExampleFiles {
    pub fn holds(&self, path: &Path) -> bool {
        self.0.as_ref().is_some_and(|folder| path.starts_with(folder))
    }

    pub fn paths(&mut self, example: Example) -> io::Result<Vec<PathBuf>> {
        let folder = match self.0.take() {
            Some(folder) => folder,
            None => {
                let folder = TempDir::with_prefix("raceway-examples-")?;
                FILES.extract(&folder)?;
                folder
            }
        };
        let folder = self.0.insert(folder).path();
        Ok(example.texts()[0].split(' ').map(|name| folder.join(name)).collect())
    }
}
