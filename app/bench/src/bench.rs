//! What the groups share: options, traces on disk, and Raceway's commands.

use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::Options;
use crate::generate::{self, Format};
use crate::inputs::{self, Input};
use crate::measure::{Job, Repeat, output_of};
use crate::programs::{Programs, crate_folder, given_or_built, installed};
use crate::report::Report;
use crate::summary::Summary;

pub struct Bench {
    pub options: Options,
    pub report: Report,
    pub programs: Programs,
    pub inputs: PathBuf,
    pub scratch: TempDir,
    cli: PathBuf,
}

/// An input that is on disk and in the page cache.
pub struct Trace {
    pub input: Input,
    /// The one to open.
    pub file: PathBuf,
    pub files: Vec<PathBuf>,
    pub bytes: f64,
    pub lanes: u64,
}

impl Bench {
    pub fn new(options: Options) -> Result<Self> {
        installed("time", "the Debian package time")?;
        let cli = given_or_built(options.cli.as_deref(), "raceway-cli", "build --release --package raceway-cli")?;
        let inputs = options.inputs.clone().unwrap_or_else(|| crate_folder().join("../../target/bench"));
        std::fs::create_dir_all(&inputs)?;
        let inputs = inputs.canonicalize()?;
        // Not hidden, since an interrupted run leaves it behind.
        let scratch = TempDir::with_prefix_in("scratch-", &inputs)?;
        let programs = Programs::new(scratch.path())?;
        Ok(Self { report: Report::begin(&options), programs, options, inputs, scratch, cli })
    }

    /// The inputs that the user named, or else these.
    pub fn chosen(&self, usual: &[&[Input]]) -> Vec<Input> {
        match &self.options.only[..] {
            [] => usual.concat(),
            names => inputs::all().filter(|input| names.iter().any(|name| name == input.name)).collect(),
        }
    }

    /// Makes `share` of the input's size, unless it is there from an earlier time.
    pub fn trace(&self, input: &Input, share: f64) -> Result<Trace> {
        self.trace_in(&self.inputs, input, share)
    }

    pub fn trace_in(&self, parent: &Path, input: &Input, share: f64) -> Result<Trace> {
        let (size, seed) = (input.size(self.options.scale * share, self.options.lanes), self.options.seed);
        let name = format!("{}.{}kB.{}lanes.seed{seed}", input.name, size.bytes / 1000, size.lanes);
        let (folder, gzip_of) = (parent.join(&name), input.plain.filter(|_| input.format != Format::OtfZlib));
        if !folder.exists() {
            eprintln!("Making {name}");
            let unfinished = tempfile::tempdir_in(&self.scratch)?;
            match gzip_of {
                Some(plain) => generate::gzip(&self.trace(plain, share)?.files, unfinished.path())?,
                None => input.format.write(unfinished.path(), size, seed, &self.programs)?,
            }
            std::fs::rename(unfinished, &folder)?;
            // Writing back in the background would disturb the timing.
            output_of(Command::new("sync").arg("--file-system").arg(&folder))?;
        }
        let (files, mut file) = (files_in(&folder)?, folder.join(input.format.file()));
        if !file.exists() {
            file.add_extension("gz");
        }
        let warm = |file| std::io::copy(&mut File::open(file)?, &mut std::io::sink());
        let bytes = files.iter().map(warm).sum::<Result<u64, _>>()? as f64;
        Ok(Trace { input: *input, file, files, bytes, lanes: size.lanes })
    }

    /// `raceway-cli`, with arguments that are separated by spaces, and the trace in place of each `PATH`.
    pub fn cli(&self, arguments: &str, trace: &Trace) -> Command {
        let mut command = Command::new(&self.cli);
        command
            .args(arguments.split(' ').map(|word| if word == "PATH" { trace.file.as_ref() } else { OsStr::new(word) }));
        command.arg(format!("--threads={}", self.options.threads));
        command
    }

    pub fn job(&self, command: Command) -> Job {
        Job::new(command, self.scratch.path().into())
    }

    /// The full load that the window does, and the routine table.
    pub fn opening(&self, trace: &Trace) -> Job {
        self.job(self.cli("summary PATH --json", trace))
    }

    pub fn summary(&self, trace: &Trace) -> Result<Summary> {
        Summary::of(trace, &output_of(&mut self.cli("summary PATH --json", trace))?)
    }

    /// `seconds_a_run` is the time up to which a command gets all of its runs.
    pub fn repeat(&self, seconds_a_run: f64) -> Repeat {
        Repeat { runs: self.options.runs, patience_seconds: seconds_a_run * f64::from(self.options.runs) }
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_dir() { files.extend(files_in(&entry.path())?) } else { files.push(entry.path()) }
    }
    Ok(files)
}
