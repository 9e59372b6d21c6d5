//! `profile.N.C.T`: one text file for each thread, and with several metrics, one `MULTI__<metric>` folder for each.

mod rows;

use std::collections::BTreeMap;
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress};
use raceway_parsing::{Compression, Input, files, text};
use rayon::prelude::*;

use self::rows::{File, Reader, first_line};
use super::data::{Profile, Wanted};
use crate::threads::{self, ThreadId, split_name};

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
        super::load(read, path, run, progress)
    }
}

fn read(path: &Path, wanted: &Wanted, progress: &Progress) -> Result<Profile, LoadError> {
    let (files, mut profile) = (files_of(path)?, Profile::default());
    threads::check_count(path, files.len())?;
    progress.expect(files.len() as u64);
    // A reader learns all names anew, so there is one for each core and not one for each of rayon's pieces.
    let next = AtomicUsize::new(0);
    let read_some = |_| {
        let (mut reader, mut buffer, mut read) =
            (Reader::new(&profile.dictionary), raceway_parsing::Buffer::default(), Vec::new());
        for (index, (thread, path)) in
            iter::repeat_with(|| next.fetch_add(1, Relaxed)).map_while(|index| Some((index, files.get(index)?)))
        {
            let (content, _) = Input::open(path, Compression::None, &Progress::default())?.read_all(&mut buffer)?;
            let file = reader.read(*thread, text::without_bom(content), index == 0);
            read.push((index, File { thread: wanted.sift(file.thread), ..file }));
            progress.advance(1)?;
        }
        Ok(read)
    };
    let read = (0..rayon::current_num_threads()).into_par_iter().map(read_some);
    let mut read = Vec::from_iter(read.collect::<Result<Vec<_>, LoadError>>()?.into_iter().flatten());
    read.sort_by_key(|&(index, _)| index);

    let mut file_counts = BTreeMap::<_, usize>::new();
    files.iter().for_each(|(thread, _)| *file_counts.entry(thread).or_default() += 1);
    let metric_count = file_counts.values().copied().max().unwrap_or(0);
    for ((id, path), (_, mut file)) in files.iter().zip(read) {
        let path = path.display();
        if let Some((line, lost)) = file.damage {
            profile.warnings.push(format!("{path} is cut off or damaged at line {line}. Lost: {lost}."));
        }
        if file_counts[id] < metric_count {
            profile.warnings.push(format!("{path} has no counterpart in the folder of another metric."));
            file.thread.has_lost_timers = true;
        }
        profile.threads.push(file.thread);
        profile.metadata.extend(file.metadata);
    }
    if profile.threads.iter().all(|thread| thread.measurements.is_empty()) {
        return Err(LoadError::damaged(path, "no file of the profile has a whole first line"));
    }
    Ok(profile)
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
