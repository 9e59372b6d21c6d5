//! Other people's programs from `PATH`, the drivers in `programs/`, and Raceway's own binaries.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::measure::output_of;

/// Names the packages that would help.
#[derive(Debug, thiserror::Error)]
#[error("needs {0}")]
pub struct Missing(pub &'static str);

pub fn installed(program: &str, packages: &'static str) -> Result<Command> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders).map(|folder| folder.join(program)).find(|file| file.is_file());
    Ok(Command::new(found.ok_or(Missing(packages))?))
}

pub struct Source {
    program: &'static str,
    file: &'static str,
    compiler: &'static str,
    flags: &'static str,
    /// A program that comes with the library.
    sign_of_library: &'static str,
    packages: &'static str,
}

pub const WRITE_OTF2: Source = Source {
    program: "write-otf2",
    file: "write-trace.c",
    compiler: "cc",
    flags: "-O2 -lotf2",
    sign_of_library: "otf2-config",
    packages: "gcc libotf2-trace-dev",
};
pub const COUNT_OTF2: Source =
    Source { program: "count-otf2", file: "count-events.c", flags: "-O2 -lotf2 -pthread", ..WRITE_OTF2 };
pub const WRITE_OTF: Source = Source {
    program: "write-otf",
    flags: "-O2 -DOTF1 -I/usr/include/open-trace-format -lopen-trace-format",
    sign_of_library: "otfconfig",
    packages: "gcc libopen-trace-format-dev",
    ..WRITE_OTF2
};
pub const PIPELINE: Source = Source {
    program: "pipeline",
    file: "Pipeline.hs",
    compiler: "ghc",
    flags: "-v0 -O -threaded -eventlog -rtsopts -outputdir .",
    sign_of_library: "ghc",
    packages: "ghc",
};
pub const COUNT_GHC: Source = Source {
    program: "count-ghc",
    file: "CountEvents.hs",
    flags: "-v0 -O2 -outputdir .",
    sign_of_library: "ghc-events",
    packages: "ghc libghc-ghc-events-dev",
    ..PIPELINE
};

/// Compiles each driver when it is first needed.
pub struct Programs(TempDir);

impl Programs {
    pub fn new(parent: &Path) -> Result<Self> {
        Ok(Self(tempfile::tempdir_in(parent)?))
    }

    pub fn compiled(&self, source: &Source) -> Result<Command> {
        let program = self.0.path().join(source.program);
        if !program.exists() {
            installed(source.sign_of_library, source.packages)?;
            let (mut compiler, objects) =
                (installed(source.compiler, source.packages)?, tempfile::tempdir_in(&self.0)?);
            compiler.arg(crate_folder().join("programs").join(source.file)).args(source.flags.split(' '));
            output_of(compiler.arg("-o").arg(&program).current_dir(&objects))?;
        }
        Ok(Command::new(program))
    }
}

pub fn crate_folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Returns the file that the user gave, or else builds the target called `name` with these arguments to cargo.
pub fn given_or_built(given: Option<&Path>, name: &str, arguments: &str) -> Result<PathBuf> {
    if let Some(file) = given {
        return file.canonicalize().with_context(|| file.display().to_string());
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments.split(' ')).arg("--message-format=json-render-diagnostics").current_dir(crate_folder());
    let output = cargo.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cargo {arguments} failed");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let mut of_target = messages.map_while(Result::ok).filter(|message| message["target"]["name"] == name);
    of_target.find_map(|message| message["executable"].as_str().map(PathBuf::from)).context("cargo built no program")
}
