//! `profile.N.C.T`: one text file for each thread, and with several metrics, one `MULTI__<metric>` folder for each.
//!
//! A file has a count and the metric, a line of column names and metadata, the timers, a section of aggregates that is
//! always empty, and the user events. Quotes in names are not escaped, so rows are read from the right.

use std::path::{Path, PathBuf};

use memchr::{memmem, memrchr};
use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress};
use raceway_parsing::{Compression, Input, files, text};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::data::{Dictionary, Measurement, Profile, Row, user_event_statistics};
use super::layers;
use super::markup::Elements;
use crate::threads::{ThreadId, split_name};

const METRIC_FOLDER: &str = "MULTI__";

pub struct TextProfile;

impl Format for TextProfile {
    fn id(&self) -> &'static str {
        "tau-profile"
    }

    fn name(&self) -> &'static str {
        "TAU profile"
    }

    /// The first thread's file, or with several metrics, the folder above theirs.
    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        first_line(text::lines(text::without_bom(head)).next()?)?;
        let Some((prefix, _)) = file.file_name()?.to_str().and_then(split_name) else { return Some(file.into()) };
        let is_of_metric =
            file.parent()?.file_name().and_then(|name| name.to_str()).is_some_and(|n| n.starts_with(METRIC_FOLDER));
        Some(if is_of_metric && prefix == "profile" {
            file.parent()?.parent()?.into()
        } else {
            file.with_file_name(format!("{prefix}.0.0.0"))
        })
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        let files = files_of(path)?;
        files::expect(progress, files.iter().map(|(_, path)| path));
        let dictionary = Dictionary::default();
        let new_reader =
            || Reader { dictionary: &dictionary, timers: FxHashMap::default(), user_events: FxHashMap::default() };
        let read = files.par_iter().enumerate().map_init(
            || (new_reader(), Vec::new()),
            |(reader, content), (index, (thread, path))| {
                content.clear();
                Input::open(path, Compression::None, progress)?.read_all(content)?;
                Ok(reader.read(*thread, text::without_bom(content), index == 0))
            },
        );
        let read = read.collect::<Result<Vec<_>, LoadError>>()?;

        let damaged = files.iter().zip(&read).filter_map(|((_, path), file)| Some((path.display(), file.damage?)));
        run.warn_each(damaged.map(|(path, lost)| format!("{path} is cut off or damaged. Lost: {lost}.")));
        let mut profile = Profile { dictionary, ..Profile::default() };
        for file in read {
            profile.measurements.extend(file.measurement);
            profile.metadata.extend(file.metadata);
        }
        if profile.measurements.is_empty() {
            return Err(LoadError::damaged(path, "no file of the profile has a whole first line"));
        }
        layers::build(profile, run);
        Ok(())
    }
}

fn files_of(run: &Path) -> Result<Vec<(ThreadId, PathBuf)>, LoadError> {
    let with_prefix = |folder: &Path, wanted: &str| {
        files::list(folder, |name| split_name(name).filter(|(prefix, _)| *prefix == wanted).map(|(_, id)| id))
    };
    if run.is_dir() {
        let folders = files::list(run, |name| name.starts_with(METRIC_FOLDER).then_some(()))?;
        let folders = folders.iter().filter(|(_, folder)| folder.is_dir());
        return Ok(folders.map(|(_, folder)| with_prefix(folder, "profile")).collect::<Result<Vec<_>, _>>()?.concat());
    }
    match run.file_name().and_then(|name| split_name(name.to_str()?)) {
        Some((prefix, _)) => with_prefix(files::folder_of(run), prefix),
        None => Ok(vec![([0; 3], run.into())]),
    }
}

/// The number of timers, and the metric.
fn first_line(line: &[u8]) -> Option<(i64, String)> {
    let (count, tag) = line.split_at(line.iter().position(|&byte| byte == b' ')?);
    let metric = match tag.strip_prefix(b" templated_functions")? {
        b"" => "TIME".into(),
        b"_hw_counters" => "hardware counter".into(),
        named => text::normalised(named.strip_prefix(b"_MULTI_")?),
    };
    Some((text::integer(count)?, metric))
}

#[derive(Default)]
struct File {
    measurement: Option<Measurement>,
    metadata: Vec<(String, String)>,
    /// What is lost.
    damage: Option<&'static str>,
}

/// Remembers the numbers of names as they are written, so that it rarely needs the shared dictionary.
struct Reader<'a> {
    dictionary: &'a Dictionary,
    timers: FxHashMap<Box<[u8]>, u32>,
    user_events: FxHashMap<Box<[u8]>, u32>,
}

fn remembered(known: &mut FxHashMap<Box<[u8]>, u32>, name: &[u8], look_up: impl FnOnce() -> u32) -> u32 {
    known.get(name).copied().unwrap_or_else(|| *known.entry(name.into()).or_insert_with(look_up))
}

impl Reader<'_> {
    fn read(&mut self, thread: ThreadId, content: &[u8], wants_metadata: bool) -> File {
        let (whole, is_cut) = text::whole_lines(content);
        let mut lines = text::lines(whole).filter(|line| !line.is_empty());
        let Some((count, metric)) = lines.next().and_then(first_line) else {
            return File { damage: Some("the whole thread"), ..File::default() };
        };
        let columns = lines.next().unwrap_or_default();
        let (columns, metadata) = columns.split_at(memchr::memchr(b'<', columns).unwrap_or(columns.len()));
        let metadata = Elements { rest: metadata }.next();
        // The name in the tag has lost its blanks and punctuation.
        let named = metadata.and_then(|all| {
            all.children().find(|a| a.child("name").is_some_and(|name| name.content == b"Metric Name"))
        });
        let metric = named.and_then(|attribute| attribute.child("value")).map_or(metric, |value| value.text());

        let mut measurement = Measurement { thread, metric, ..Measurement::default() };
        let has_squares = memmem::find(columns, b"SumExclSqr").is_some();
        let damage = match self.timers(&mut lines, count, has_squares, &mut measurement) {
            None => Some("some timers and the user events"),
            Some(()) if self.user_events(&mut lines, &mut measurement).is_none() => Some("some user events"),
            Some(()) => is_cut.then_some("some user events"),
        };
        let metadata = metadata.filter(|_| wants_metadata).map(|all| all.metadata()).unwrap_or_default();
        File { measurement: Some(measurement), metadata, damage }
    }

    fn timers<'t>(
        &mut self,
        lines: &mut impl Iterator<Item = &'t [u8]>,
        count: i64,
        has_squares: bool,
        into: &mut Measurement,
    ) -> Option<()> {
        let group = memmem::FinderRev::new(b" GROUP=\"");
        let mut is_whole = true;
        for _ in 0..count {
            let line = lines.next()?;
            let (row, groups) = line.split_at(group.rfind(line).unwrap_or(line.len()));
            let mut read_row = || {
                let (name, numbers) = quoted(row)?;
                let mut numbers = text::words(numbers).map(text::float);
                let [calls, child_calls, exclusive, inclusive] = [(); 4].map(|()| numbers.next().flatten());
                let listed_calls = numbers.nth(has_squares.into()).flatten()?;
                let groups = groups.get(8..groups.len().saturating_sub(1)).unwrap_or_default();
                let timer = remembered(&mut self.timers, name, || self.dictionary.timer(name, groups));
                into.rows.push(Row {
                    timer,
                    calls: calls?,
                    child_calls: child_calls?,
                    exclusive: exclusive?,
                    inclusive: inclusive?,
                });
                Some(listed_calls as usize)
            };
            match read_row() {
                // An obsolete build option lists each call on a line of its own.
                Some(listed_calls) => lines.take(listed_calls).for_each(drop),
                None => is_whole = false,
            }
        }
        let aggregates = text::integer(text::words(lines.next()?).next()?)?;
        lines.take(aggregates as usize).for_each(drop);
        is_whole.then_some(())
    }

    /// The section may be missing.
    fn user_events<'t>(&mut self, lines: &mut impl Iterator<Item = &'t [u8]>, into: &mut Measurement) -> Option<()> {
        let Some(heading) = lines.next() else { return Some(()) };
        let mut rows = lines.filter(|line| !line.starts_with(b"#"));
        for _ in 0..text::integer(text::words(heading).next()?)? {
            let (name, numbers) = quoted(rows.next()?)?;
            let event = remembered(&mut self.user_events, name, || self.dictionary.user_event(name));
            into.user_events.push((event, user_event_statistics(text::words(numbers))?));
        }
        Some(())
    }
}

/// A row's name, which ends at its last quote, and what follows.
fn quoted(row: &[u8]) -> Option<(&[u8], &[u8])> {
    let row = row.strip_prefix(b"\"")?;
    let end = memrchr(b'"', row)?;
    Some((&row[..end], &row[end + 1..]))
}
