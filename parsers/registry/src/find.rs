//! From the paths that a user gives to the runs that they mean.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use raceway_core::{LoadError, Progress};
use raceway_parsing::files::folder_of;

use crate::packed::{Packing, Unpacked, inflated_head, packed};
use crate::{FORMATS, FoundRun};

/// How much of a file a format sees to recognise it.
const HEAD_LEN: u64 = 1024;

/// How far below a folder with no trace of its own to look: far enough for `experiment/run-1/scorep-…/`.
const DEEPEST_SEARCH: usize = 3;

/// A search of something like a home folder ends after this many files and folders on each level below the first.
const MOST_SEARCHED: usize = 20_000;

/// The run that a file belongs to, or the runs in a folder or an archive. There is at least one.
pub fn find_runs(path: &Path) -> Result<Vec<FoundRun>, LoadError> {
    Finder::new(&Progress::default()).runs(path)
}

/// What a path holds.
#[derive(Debug)]
pub enum Found {
    Runs(Vec<FoundRun>),
    /// The path of an archive or into one, which takes [`Finder::runs`] a while.
    Packed(PathBuf),
}

/// A run's path and its format's id.
type RunKey = (PathBuf, &'static str);

fn key(run: &FoundRun) -> RunKey {
    (real(&run.path), run.format.id())
}

pub struct Finder<'a> {
    progress: &'a Progress,
    /// By folder, how many files of each run it has.
    censuses: HashMap<PathBuf, HashMap<PathBuf, usize>>,
}

impl<'a> Finder<'a> {
    pub fn new(progress: &'a Progress) -> Self {
        Self { progress, censuses: HashMap::new() }
    }

    /// Like [`find_runs`].
    pub fn runs(&mut self, path: &Path) -> Result<Vec<FoundRun>, LoadError> {
        match self.look_at(path)? {
            Found::Runs(runs) => Ok(runs),
            Found::Packed(path) => self.unpack(&path),
        }
    }

    /// What each of several paths holds, without unpacking it. Paths that mean the same as an earlier one, as the files
    /// of one run do, are left out.
    pub fn look_at_all(&mut self, paths: Vec<PathBuf>) -> Vec<(PathBuf, Result<Found, LoadError>)> {
        let mut seen = HashSet::new();
        let found = paths.into_iter().map(|path| (path.clone(), self.look_at(&path)));
        let is_new = |(_, found): &(_, Result<_, _>)| match found {
            Ok(Found::Runs(runs)) => seen.insert(runs.iter().map(key).collect()),
            Ok(Found::Packed(path)) => seen.insert(vec![(real(path), "")]),
            Err(_) => true,
        };
        found.filter(is_new).collect()
    }

    fn look_at(&mut self, path: &Path) -> Result<Found, LoadError> {
        // `0.evt` has a parent too.
        let absolute = std::path::absolute(path).map_err(LoadError::reading(path))?;
        let metadata = match path.metadata() {
            Err(_) if archive_around(&absolute).is_some() => return Ok(Found::Packed(absolute)),
            metadata => metadata.map_err(LoadError::reading(path))?,
        };
        if metadata.is_dir() {
            let folder = if path.is_symlink() { real(path) } else { absolute };
            let runs = self.search(&folder, DEEPEST_SEARCH)?;
            return if runs.is_empty() { only_archive(&folder).map(Found::Packed) } else { Ok(Found::Runs(runs)) };
        }
        if !metadata.is_file() {
            return Err(LoadError::unsupported(path, "it is a pipe or a device, and a trace must be a file"));
        }
        match self.run_through_link(&absolute).map_err(LoadError::reading(path))? {
            Some(run) => Ok(Found::Runs(vec![run])),
            None if Packing::of(path).is_some() => Ok(Found::Packed(absolute)),
            None => Err(not_a_trace(path)),
        }
    }

    fn unpack(&mut self, path: &Path) -> Result<Vec<FoundRun>, LoadError> {
        let archive = archive_around(path).ok_or_else(|| not_a_trace(path))?;
        if Packing::of(archive) == Some(Packing::Gzip) && has_fellow_members(archive) {
            let cause = "it is one of several files of a run. Unpack them all, or pack their whole folder";
            return Err(LoadError::unsupported(archive, cause));
        }
        let unpacked = Unpacked::new(archive, self.progress)?;
        let place = unpacked.real(path);
        // An archive is searched to any depth, since it often has the whole path from a cluster's root.
        let runs = if place.is_dir() {
            self.search(&place, usize::MAX)
        } else {
            run_of(&place).map(Vec::from_iter).map_err(LoadError::reading(&place))
        };
        let runs = runs.and_then(|runs| if runs.is_empty() { Err(not_a_trace(path)) } else { Ok(runs) });
        let adopted =
            |run: FoundRun| FoundRun { path: unpacked.shown(&run.path), unpacked: Some(unpacked.clone()), ..run };
        Ok(runs.map_err(|error| unpacked.shown_error(error))?.into_iter().map(adopted).collect())
    }

    /// The runs at the first level of a folder that has any. What cannot be read below the folder is no run.
    fn search(&mut self, folder: &Path, levels: usize) -> Result<Vec<FoundRun>, LoadError> {
        let mut level: Vec<_> = entries(folder).map_err(LoadError::reading(folder))?.collect();
        for _ in 0..levels {
            let mut runs = BTreeMap::new();
            for file in level.iter().filter(|path| path.is_file()) {
                self.progress.advance(0)?;
                runs.extend(
                    self.run_through_link(file).ok().flatten().map(|run| ((run.path.clone(), run.format.id()), run)),
                );
            }
            if !runs.is_empty() || level.is_empty() {
                // A link such as `latest` leads to a run that is there under its own name too.
                let (mut runs, mut seen) = (Vec::from_iter(runs.into_values()), HashSet::new());
                runs.sort_by_cached_key(|run| folder_of(&run.path).is_symlink());
                runs.retain(|run| seen.insert(key(run)));
                return Ok(runs);
            }
            level = level.iter().flat_map(|path| entries(path)).flatten().take(MOST_SEARCHED).collect();
        }
        Ok(Vec::new())
    }

    /// The rest of a run lies beside what a link leads to, unless more of it is gathered beside the link.
    fn run_through_link(&mut self, file: &Path) -> io::Result<Option<FoundRun>> {
        let here = run_of(file)?;
        if !file.is_symlink() {
            return Ok(here);
        }
        let target = file.canonicalize()?;
        Ok(match (here, run_of(&target)?) {
            (Some(here), Some(there)) => {
                Some(if self.members(&here, file) > self.members(&there, &target) { here } else { there })
            }
            (here, there) => there.or(here),
        })
    }

    /// How many files of a run are in the folder of one of them.
    fn members(&mut self, run: &FoundRun, file: &Path) -> usize {
        let census = self.censuses.entry(folder_of(file).into()).or_insert_with_key(|folder| {
            let mut census = HashMap::new();
            let runs = files_in(folder).filter_map(|file| run_of(&file).ok()?);
            runs.for_each(|run| *census.entry(run.path).or_default() += 1);
            census
        });
        census.get(&run.path).copied().unwrap_or(0)
    }
}

pub fn not_a_trace(path: &Path) -> LoadError {
    let names: Vec<_> = FORMATS.iter().map(|format| format.name()).collect();
    let known_formats = format!("these formats, also packed as .tar.gz, .tar, .zip or .gz: {}", names.join(", "));
    LoadError::NotATrace { path: path.into(), known_formats }
}

/// The run that a file belongs to, if it is no archive.
pub fn run_of(file: &Path) -> io::Result<Option<FoundRun>> {
    let mut head = Vec::with_capacity(HEAD_LEN as usize);
    File::open(file)?.take(HEAD_LEN).read_to_end(&mut head)?;
    Ok(claim(file, &head))
}

fn claim(file: &Path, head: &[u8]) -> Option<FoundRun> {
    // On other file systems and in archives, macOS keeps a file's attributes under its name after `._`.
    if file.file_name()?.as_encoded_bytes().starts_with(b"._") {
        return None;
    }
    FORMATS.iter().find_map(|&format| Some(FoundRun::new(packed(format), format.run_of(file, head)?)))
}

fn entries(folder: &Path) -> io::Result<impl Iterator<Item = PathBuf> + use<>> {
    Ok(folder.read_dir()?.flatten().map(|entry| entry.path()))
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).into_iter().flatten().filter(|path| path.is_file())
}

/// Without links. The path that stands for a run need not exist, but its folder does.
pub fn real(path: &Path) -> PathBuf {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}

/// The archive that a path names or leads through.
pub fn archive_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|path| path.is_file()).filter(|file| Packing::of(file).is_some())
}

/// Archives beside a run are not opened. In a folder with no run, one is what the user means.
fn only_archive(folder: &Path) -> Result<PathBuf, LoadError> {
    let mut archives: Vec<_> = files_in(folder).filter(|file| Packing::of(file).is_some()).collect();
    archives.sort();
    match &archives[..] {
        [] => Err(not_a_trace(folder)),
        [only] => Ok(only.clone()),
        [first, ..] => {
            let (count, first) = (archives.len(), first.file_name().unwrap_or_default().display());
            let cause = format!("it holds no trace, but {count} packed files, such as {first}. Open one of them");
            Err(LoadError::unsupported(folder, cause))
        }
    }
}

/// Whether a gzipped file is of a run that has other files, gzipped or not. Alone it would pass for the whole run.
fn has_fellow_members(gzipped: &Path) -> bool {
    let plain_name = |file: &Path| match file.extension() {
        Some(extension) if extension == "gz" => file.with_extension(""),
        _ => file.into(),
    };
    let run_path = |file: &Path| match Packing::of(file) {
        Some(Packing::Gzip) => Some(claim(&plain_name(file), &inflated_head(file, HEAD_LEN)?)?.path),
        _ => Some(run_of(file).ok()??.path),
    };
    let Some(own) = run_path(gzipped) else { return false };
    let is_named_alike =
        |file: &Path| file.file_prefix() == gzipped.file_prefix() && plain_name(file) != plain_name(gzipped);
    files_in(folder_of(gzipped)).any(|file| is_named_alike(&file) && run_path(&file).as_ref() == Some(&own))
}
