//! Runs commands in turn, and takes their time and memory.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail};

use crate::programs::installed;

#[derive(Clone, Copy)]
pub struct Usage {
    pub seconds: f64,
    /// CPU time over elapsed time.
    pub cores: f64,
    pub peak_bytes: f64,
}

/// The median times and the highest peak of several runs.
fn typical(runs: &[Usage]) -> Usage {
    let sorted = |value: fn(&Usage) -> f64| {
        let mut values: Vec<_> = runs.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        values
    };
    let (middle, last) = ((runs.len() - 1) / 2, runs.len() - 1);
    Usage {
        seconds: sorted(|run| run.seconds)[middle],
        cores: sorted(|run| run.cores)[middle],
        peak_bytes: sorted(|run| run.peak_bytes)[last],
    }
}

/// Something that can be timed again and again.
pub trait Contender {
    fn run(&mut self) -> Result<Usage>;
}

#[derive(Clone, Copy)]
pub struct Repeat {
    pub runs: u32,
    /// A contender that has taken this long in all is not run again.
    pub patience_seconds: f64,
}

impl Repeat {
    /// Runs the contenders alternately, so that a change in the machine's load meets all of them.
    pub fn each_in_turn(self, contenders: &mut [impl Contender]) -> Vec<Result<Usage>> {
        let mut results = Vec::from_iter(contenders.iter().map(|_| Ok(Vec::<Usage>::new())));
        for _ in 0..self.runs {
            for (contender, result) in contenders.iter_mut().zip(&mut results) {
                if let Ok(runs) = result
                    && runs.iter().map(|run| run.seconds).sum::<f64>() < self.patience_seconds
                    && let Err(error) = contender.run().map(|run| runs.push(run))
                {
                    *result = Err(error);
                }
            }
        }
        results.into_iter().map(|runs| Ok(typical(&runs?))).collect()
    }

    /// The same, where all have to succeed.
    pub fn in_turn(self, contenders: &mut [impl Contender]) -> Result<Vec<Usage>> {
        self.each_in_turn(contenders).into_iter().collect()
    }

    pub fn alone(self, mut contender: impl Contender) -> Result<Usage> {
        Ok(self.in_turn(std::slice::from_mut(&mut contender))?[0])
    }
}

#[derive(Debug, thiserror::Error)]
#[error("stopped after {0} s")]
pub struct Stopped(u64);

/// A command that runs in an empty folder each time, so that it can write relative paths.
pub struct Job {
    command: Command,
    scratch: PathBuf,
    limit_seconds: Option<u64>,
    wants_output: bool,
    output: Option<File>,
}

impl Job {
    pub fn new(command: Command, scratch: PathBuf) -> Self {
        Self { command, scratch, limit_seconds: None, wants_output: false, output: None }
    }

    pub fn stopping_after(self, seconds: u64) -> Self {
        Self { limit_seconds: Some(seconds), ..self }
    }

    /// Keeps the standard output of the first run. All other output is discarded.
    pub fn keeping_output(self) -> Self {
        Self { wants_output: true, ..self }
    }

    pub fn output(&self) -> Result<String> {
        let (mut file, mut text) = (self.output.as_ref().context("no output was kept")?, String::new());
        file.rewind()?;
        file.read_to_string(&mut text)?;
        Ok(text)
    }
}

impl Contender for Job {
    fn run(&mut self) -> Result<Usage> {
        let folder = tempfile::tempdir_in(&self.scratch)?;
        // A child's peak starts at its parent's, so the parent has to be a small program.
        let mut timed = installed("time", "time")?;
        timed.args(["--quiet", "--format=%U %S %M", "--output=usage"]).current_dir(&folder).stdout(Stdio::null());
        if let Some(seconds) = self.limit_seconds {
            timed.args(["timeout", "--foreground", &seconds.to_string()]);
        }
        timed.arg(self.command.get_program()).args(self.command.get_args());
        timed.envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        if self.wants_output && self.output.is_none() {
            timed.stdout(self.output.insert(tempfile::tempfile_in(&self.scratch)?).try_clone()?);
        }
        let start = Instant::now();
        let ended = timed.output()?;
        let seconds = start.elapsed().as_secs_f64();
        if let Some(limit) = self.limit_seconds.filter(|&limit| seconds >= limit as f64) {
            bail!(Stopped(limit));
        }
        // A real eventlog can fail a check. `validate` has then done all its work, and prints no error.
        let validates = self.command.get_args().next().is_some_and(|command| command == "validate");
        if !(validates && ended.status.code() == Some(1) && ended.stderr.is_empty()) {
            succeeded(&self.command, &ended)?;
        }

        let usage = std::fs::read_to_string(folder.path().join("usage"))?;
        let numbers: Vec<f64> = usage.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        let [user, system, peak_kib] = numbers[..] else { bail!("`time` wrote {usage:?}") };
        Ok(Usage { seconds, cores: (user + system) / seconds, peak_bytes: peak_kib * 1024.0 })
    }
}

/// Runs a command without timing it.
pub fn output_of(command: &mut Command) -> Result<String> {
    let ended = command.output().with_context(|| format!("{command:?}"))?;
    succeeded(command, &ended)?;
    Ok(String::from_utf8(ended.stdout)?)
}

fn succeeded(command: &Command, ended: &Output) -> Result<()> {
    if !ended.status.success() {
        bail!("{command:?} ended with {}\n{}", ended.status, String::from_utf8_lossy(&ended.stderr));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    struct Scripted<'a> {
        name: char,
        seconds: std::vec::IntoIter<f64>,
        order: &'a RefCell<String>,
    }

    impl Contender for Scripted<'_> {
        fn run(&mut self) -> Result<Usage> {
            self.order.borrow_mut().push(self.name);
            let seconds = self.seconds.next().context("run too often")?;
            Ok(Usage { seconds, cores: 1.0, peak_bytes: seconds })
        }
    }

    #[test]
    fn contenders_alternate_until_they_have_used_up_their_runs_or_time() {
        let order = &RefCell::default();
        let mut contenders = [('a', vec![3.0, 1.0, 0.5, 2.0, 0.1]), ('b', vec![9.0, 8.0])]
            .map(|(name, seconds)| Scripted { name, seconds: seconds.into_iter(), order });
        let usages = Repeat { runs: 5, patience_seconds: 10.0 }.in_turn(&mut contenders).unwrap();
        assert_eq!(*order.borrow(), "ababaaa");
        assert_eq!((usages[0].seconds, usages[0].peak_bytes, usages[1].seconds), (1.0, 3.0, 8.0));
    }
}
