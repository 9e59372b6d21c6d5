//! Loads that are cancelled, that panic, or whose files change under them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use raceway_core::build::RunBuilder;
use raceway_core::query::LaneSet;
use raceway_core::{Format, LoadError, Progress};
use raceway_formats::{Finder, FoundRun, find_runs};
use rayon::prelude::*;

use crate::common::{SAMPLES, assert_same, example, fixture, load};
use crate::damage::Copy;
use crate::packing::Packing;

fn cancelled() -> Progress {
    let progress = Progress::default();
    progress.cancel();
    progress
}

#[test]
fn every_format_stops_when_cancelled() {
    for run in [example(""), fixture("")].iter().flat_map(|folder| find_runs(folder).unwrap()) {
        assert!(matches!(run.load(&cancelled()), Err(LoadError::Cancelled)), "{run:?}");
    }
}

#[test]
fn unpacking_stops_when_cancelled() {
    for packing in Packing::ALL {
        let archive = packing.pack_folder(&fixture("paje"));
        assert!(matches!(Finder::new(&cancelled()).runs(archive.path()), Err(LoadError::Cancelled)), "{packing:?}");
    }
}

/// Does `work`, and meanwhile `disturb` over and over.
fn disturbed<T>(work: impl FnOnce() -> T, disturb: impl Fn() + Sync) -> T {
    struct Done<'a>(&'a AtomicBool);
    impl Drop for Done<'_> {
        fn drop(&mut self) {
            self.0.store(true, Relaxed);
        }
    }
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let _done = Done(&is_done);
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                disturb();
                std::thread::yield_now();
            }
        });
        work()
    })
}

#[test]
fn a_load_that_is_cancelled_under_way_gives_all_or_nothing() {
    for sample in SAMPLES {
        let (whole, found) = (load(&fixture(sample)), find_runs(&fixture(sample)).unwrap().remove(0));
        for fraction in [0.0, 0.3, 0.6] {
            let progress = Progress::default();
            let cancel = || {
                if progress.fraction() > fraction {
                    progress.cancel();
                }
            };
            match disturbed(|| found.load(&progress), cancel) {
                Ok(run) => assert_same(&run, &whole, sample),
                Err(error) => assert!(matches!(error, LoadError::Cancelled), "{sample}: {error}"),
            }
        }
    }
}

/// Loads a run and reads its records, of which any step may fail, but only with an error about its files.
fn read(found: &FoundRun, folder: &Path, between: impl Fn()) -> Option<u64> {
    let (progress, mut count) = (&Progress::default(), None);
    let read = found.load(progress).and_then(|run| {
        count = run.records;
        let Some(records) = found.format.records() else { return Ok(()) };
        let mut cursor = records.open(&run, &LaneSet::all(&run), progress)?;
        between();
        cursor.try_for_each(|record| record.map(drop)).and(records.validate(&run, progress).map(drop))
    });
    if let Err(error) = read {
        let is_of_files = error.to_string().contains(folder.to_str().unwrap());
        assert!(is_of_files && !matches!(error, LoadError::Crashed { .. }), "{error}");
    }
    count
}

#[test]
fn files_may_shrink_and_grow_while_they_are_read() {
    for sample in SAMPLES {
        let (whole, copy) = (load(&fixture(sample)), Copy::of(&fixture(sample)));
        let (found, folder) = (find_runs(copy.folder.path()).unwrap().remove(0), copy.folder.path());
        let largest = copy.files.iter().max_by_key(|file| file.metadata().unwrap().len()).unwrap();
        let bytes = fs::read(largest).unwrap();
        let resize = |len: usize| {
            let mut file = fs::File::options().write(true).open(largest).unwrap();
            std::io::Write::write_all(&mut file, &bytes[..len]).and_then(|()| file.set_len(len as u64)).unwrap();
        };
        for (before, after) in [(bytes.len(), bytes.len() / 2), (bytes.len() * 3 / 4, bytes.len())] {
            resize(before);
            assert!(read(&found, folder, || resize(after)) <= whole.records, "{sample}");
            let flicker = || [after, before].into_iter().for_each(resize);
            disturbed(
                || (0..4).for_each(|_| assert!(read(&found, folder, || ()) <= whole.records, "{sample}")),
                flicker,
            );
        }
    }
}

struct Faulty;

impl Format for Faulty {
    fn id(&self) -> &'static str {
        "faulty"
    }

    fn name(&self) -> &'static str {
        "Faulty trace"
    }

    fn run_of(&self, _: &Path, _: &[u8]) -> Option<PathBuf> {
        None
    }

    fn load(&self, _: &Path, _: &mut RunBuilder, _: &Progress) -> Result<(), LoadError> {
        (0..64).into_par_iter().for_each(|lane| assert!(lane != 40, "lane {lane} is too much"));
        Ok(())
    }
}

#[test]
fn a_parser_that_panics_fails_only_its_own_run() {
    let before = load(&example("mpi"));
    let error = FoundRun::new(&Faulty, "run.faulty".into()).load(&Progress::default()).unwrap_err().to_string();
    assert!(
        ["run.faulty", "lane 40 is too much", "a bug in Raceway"].iter().all(|part| error.contains(part)),
        "{error}"
    );
    assert_same(&load(&example("mpi")), &before, "after the panic");
}
