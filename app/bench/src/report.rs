//! Markdown tables, printed a row at a time.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fmt;
use std::process::ExitCode;

use anyhow::Result;

use crate::Options;
use crate::measure::{Stopped, Usage};
use crate::programs::Missing;

#[derive(Default)]
pub struct Report {
    /// The head of the current table until its first row, so that a table with no rows is left out.
    head: Cell<String>,
    columns: Cell<usize>,
    missing: RefCell<BTreeSet<&'static str>>,
    failures: Cell<usize>,
}

impl Report {
    pub fn begin(Options { seed, scale, runs, threads, .. }: &Options) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        println!("Seed {seed}, scale {scale}, {threads} threads on {cores} cores, files in the page cache.");
        println!("Times are medians of {runs} runs, or of fewer for slow commands. Memory is the peak resident size.");
        Self::default()
    }

    /// `columns` are separated by ` | `.
    pub fn table(&self, title: &str, about: &str, columns: &str) {
        self.columns.set(columns.split('|').count());
        self.head.set(format!("\n## {title}\n\n{about}\n\n| {columns} |\n|{}\n", "---|".repeat(self.columns.get())));
    }

    /// Prints the first cell and the rest, or why there is no rest.
    pub fn row(&self, first: &str, rest: impl FnOnce() -> Result<Vec<String>>) {
        let mut cells = rest().unwrap_or_else(|error| vec![self.excuse(&error)]);
        cells.resize(self.columns.get() - 1, String::new());
        println!("{}| {first} | {} |", self.head.take(), cells.join(" | "));
    }

    /// Takes note of an error, and returns what stands in its cell.
    pub fn excuse(&self, error: &anyhow::Error) -> String {
        if let Some(missing @ Missing(packages)) = error.downcast_ref() {
            self.missing.borrow_mut().insert(packages);
            return missing.to_string();
        }
        if error.is::<Stopped>() {
            return error.to_string();
        }
        eprintln!("Failed: {error:#}");
        self.failures.update(|failures| failures + 1);
        "**failed**".into()
    }

    /// A section of text in place of a table.
    pub fn text(&self, title: &str, text: Result<String>) {
        println!("\n## {title}\n\n{}", text.unwrap_or_else(|error| self.excuse(&error)));
    }

    pub fn finish(&self) -> ExitCode {
        let missing = Vec::from_iter(self.missing.take());
        if !missing.is_empty() {
            println!("\nSome rows need packages (Debian's, unless said otherwise): {}.", missing.join("; "));
        }
        if self.failures.get() == 0 {
            return ExitCode::SUCCESS;
        }
        println!("\nFailures: {}. Standard error has their causes.", self.failures.get());
        ExitCode::FAILURE
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, {}", time(self.seconds), size(self.peak_bytes))
    }
}

fn three_digits(value: f64) -> String {
    let decimals = [99.95, 9.995].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}

pub fn time(seconds: f64) -> String {
    if seconds < 0.9995 { format!("{:.0} ms", seconds * 1e3) } else { three_digits(seconds) + " s" }
}

pub fn size(bytes: f64) -> String {
    match bytes {
        ..9.95e6 => format!("{:.1} MB", bytes / 1e6),
        ..999.5e6 => format!("{:.0} MB", bytes / 1e6),
        _ => three_digits(bytes / 1e9) + " GB",
    }
}

pub fn ratio(ratio: f64) -> String {
    three_digits(ratio) + "×"
}

pub fn verdict(target: &str, is_met: bool) -> String {
    format!("{target}: {}", if is_met { "met" } else { "**missed**" })
}
