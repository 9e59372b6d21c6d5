//! `tauprofile.xml`, with all threads of a run, and `snapshot.N.C.T`, with the successive profiles of one.
//!
//! `<thread>` declares a lane, `<definitions>` gives ids to metrics, timers and user events for one thread or for all,
//! and `<profile>` has the numbers. Snapshots are cumulative, so only a thread's last counts. The statistics over
//! threads that TAU adds are skipped.

mod items;
mod threads;

use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress};
use raceway_parsing::{Input, Piece, Skipped, files, inflated_head, text};
use rayon::prelude::*;

use self::items::{BLOCK_END, BLOCK_START, Items};
use self::threads::Threads;
use super::data::{Profile, Wanted};
use super::dictionary::Dictionary;
use super::markup;
use crate::threads::{ThreadId, split_name};

pub struct XmlProfile;

fn snapshot_thread(name: &str) -> Option<ThreadId> {
    split_name(name.strip_suffix(".gz").unwrap_or(name)).filter(|(prefix, _)| *prefix == "snapshot").map(|(_, id)| id)
}

impl Format for XmlProfile {
    fn id(&self) -> &'static str {
        "tau-snapshot"
    }

    fn name(&self) -> &'static str {
        "TAU XML profile"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        text::without_bom(&inflated_head(head)).trim_ascii_start().strip_prefix(BLOCK_START)?;
        let is_snapshot = file.file_name()?.to_str().and_then(snapshot_thread).is_some();
        Some(if is_snapshot { file.with_file_name("snapshot.0.0.0") } else { file.into() })
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        super::load(read, path, run, progress)
    }
}

fn read(path: &Path, wanted: &Wanted, progress: &Progress) -> Result<Profile, LoadError> {
    let files = match path.file_name().and_then(|name| snapshot_thread(name.to_str()?)) {
        Some(_) => files::list(files::folder_of(path), snapshot_thread)?.into_iter().map(|(_, path)| path).collect(),
        None => vec![path.to_path_buf()],
    };
    files::expect(progress, &files);
    let mut profile = Profile::default();
    let read: Vec<_> = files
        .par_iter()
        .map(|path| read_file(path, &profile.dictionary, wanted, progress))
        .collect::<Result<_, _>>()?;
    let metadata = read.iter().find_map(|(threads, _)| threads.metadata.as_ref());
    profile.metadata = metadata.map(|(_, content)| markup::metadata(content)).unwrap_or_default();
    for (threads, warnings) in read {
        profile.snapshots = profile.snapshots.max(threads.most_snapshots());
        profile.threads.extend(threads.finish());
        profile.warnings.extend(warnings);
    }
    if profile.snapshots == 0 || profile.threads.is_empty() {
        return Err(LoadError::damaged(path, "it ends before its first whole profile"));
    }
    Ok(profile)
}

/// Also returns warnings.
fn read_file(
    path: &Path,
    dictionary: &Dictionary,
    wanted: &Wanted,
    progress: &Progress,
) -> Result<(Threads, Vec<String>), LoadError> {
    let (mut threads, mut skipped, mut damage, mut ends_block) = (Threads::default(), Skipped::default(), None, false);
    let consume = |piece: &Piece, items: &mut Items| {
        threads.add(piece, items, dictionary, wanted);
        items.unknown_elements.iter().for_each(|&offset| skipped.unknown.add(offset));
        damage = damage.or(items.damage);
        ends_block = piece.bytes().ends_with(BLOCK_END) || ends_block && piece.bytes().is_empty();
        crate::threads::check_count(path, threads.count())
    };
    let input = Input::open_plain_or_gzip(path, progress)?;
    let mut ending = input.parse_records(items::cut, |piece, items: &mut Items| items.parse(piece), consume)?;
    // A merged file has a NUL after each rank's blocks.
    ending.tail.retain(|&byte| byte != 0);

    let cut = ending.damage().or((!ends_block).then(|| format!("is cut off at byte {}", ending.len)));
    let damage = damage.map(|at| format!("is damaged at byte {at}"));
    let damage =
        damage.or((threads.has_bad_rows || !threads.are_whole()).then(|| "has parts that make no sense".into()));
    let shown = path.display();
    let warnings = cut.into_iter().chain(damage);
    let warnings =
        warnings.map(|damage| format!("{shown} {damage}. Threads, timers or later snapshots may be missing."));
    Ok((threads, warnings.chain(skipped.warnings(path, "elements")).collect()))
}
