//! The forms in which people bring a trace all give the run of the clean one, in every format.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use raceway_core::Progress;
use raceway_formats::{FORMATS, Finder, Found};

use crate::common::{SAMPLES, assert_same, fixture, load};
use crate::damage::copy_trace;
use crate::packing::{Packing, entries, gzipped};

/// A copy of a trace, in a folder of its own within `room`.
struct Trace<'a> {
    room: &'a Path,
    folder: PathBuf,
    files: Vec<PathBuf>,
}

impl Trace<'_> {
    fn write(&self, name: &str, content: &[u8]) -> Vec<PathBuf> {
        fs::write(self.room.join(name), content).unwrap();
        vec![self.room.join(name)]
    }

    fn moved_to(&self, name: impl AsRef<Path>) -> Vec<PathBuf> {
        fs::rename(&self.folder, self.room.join(&name)).unwrap();
        vec![self.room.join(&name), self.room.join(name).join(self.name(&self.files[0]))]
    }

    fn name<'a>(&self, file: &'a Path) -> &'a Path {
        file.strip_prefix(&self.folder).unwrap()
    }

    /// The content of a trace that is one file.
    fn only_file(&self) -> Option<Vec<u8>> {
        (self.files.len() == 1).then(|| fs::read(&self.files[0]).unwrap())
    }

    fn packed(&self, packing: Packing, inner: &str) -> Vec<PathBuf> {
        self.write("packed", &packing.pack(entries(inner, &self.folder)))
    }

    fn add_attribute_files(&self) {
        for file in &self.files {
            let name = format!("._{}", file.file_name().unwrap().display());
            for beside in [file.clone(), self.room.join("__MACOSX/run").join(self.name(file))] {
                fs::create_dir_all(beside.parent().unwrap()).unwrap();
                fs::write(beside.with_file_name(&name), b"\0\x05\x16\x07\0\x02\0\0Mac OS X        ").unwrap();
            }
        }
    }
}

/// Gives paths, each of which must open the run. So must all of them together.
type Form = (&'static str, fn(&Trace) -> Vec<PathBuf>);

const FORMS: &[Form] = &[
    ("its folder and its files", |trace| [&trace.files[..], &[trace.folder.clone(), trace.room.into()]].concat()),
    ("renamed", |trace| trace.only_file().map_or(Vec::new(), |content| trace.write("запуск 1.txt", &content))),
    ("spaces and other scripts", |trace| trace.moved_to("my run 実験 (копия)")),
    ("beside unrelated files", |trace| {
        fs::write(trace.folder.join("job.out"), "# started\n").unwrap();
        fs::write(trace.folder.join("empty"), "").unwrap();
        fs::write(trace.folder.join("source.tar.gz"), Packing::GzippedTar.pack([("main.c", "int main;")])).unwrap();
        fs::create_dir(trace.folder.join("build")).unwrap();
        vec![trace.folder.clone(), trace.files[0].clone()]
    }),
    ("copied by macOS", |trace| {
        trace.add_attribute_files();
        vec![trace.folder.clone(), trace.room.into()]
    }),
    ("zipped by macOS", |trace| {
        trace.add_attribute_files();
        trace.write("run.zip", &Packing::StreamedZip.pack(entries(".", trace.room)))
    }),
    ("tar", |trace| trace.packed(Packing::Tar, "run")),
    ("tar.gz of the files alone", |trace| trace.packed(Packing::GzippedTar, ".")),
    ("tar.gz of a long path", |trace| trace.packed(Packing::GzippedTar, &"scratch/実験 1/".repeat(12))),
    ("zip", |trace| trace.packed(Packing::Zip, "run")),
    ("an archive alone in a folder", |trace| {
        let archive = trace.packed(Packing::Zip, "run");
        fs::remove_dir_all(&trace.folder).unwrap();
        [archive, vec![trace.room.into()]].concat()
    }),
    ("gzipped", |trace| trace.only_file().map_or(Vec::new(), |content| trace.write("trace.gz", &gzipped(&content)))),
];

#[cfg(unix)]
const UNIX_FORMS: &[Form] = &[
    ("a link to its folder", |trace| vec![link(&trace.folder, &trace.room.join("latest")), trace.room.into()]),
    ("a link to a file", |trace| {
        let file = link(&trace.files[0], &trace.room.join("links").join(trace.files[0].file_name().unwrap()));
        vec![link(&trace.files[0], &trace.room.join("latest")), file, trace.room.join("links")]
    }),
    ("a folder of links", |trace| {
        let links = trace.files.iter().map(|file| link(file, &trace.room.join("links").join(trace.name(file))));
        links.chain([trace.room.join("links")]).collect()
    }),
    ("links into a store", |trace| {
        fs::create_dir(trace.room.join("store")).unwrap();
        for (index, file) in trace.files.iter().enumerate() {
            let stored = trace.room.join(format!("store/{index}"));
            fs::rename(file, &stored).unwrap();
            link(&stored, file);
        }
        [&trace.files[..], std::slice::from_ref(&trace.folder)].concat()
    }),
    ("beside pipes and bad links", |trace| {
        for (target, name) in [("gone", "dangling"), ("loop", "loop"), (".", "here"), ("..", "up")] {
            link(Path::new(target), &trace.folder.join(name));
        }
        for name in ["pipe", "profile.7.0.0", "features.7.sum", "features.7.log", "tautrace.7.0.0.trc"] {
            make_pipe(&trace.folder.join(name));
        }
        vec![trace.folder.clone(), trace.room.into()]
    }),
    ("read-only", |trace| {
        use std::os::unix::fs::PermissionsExt;
        let set = |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        trace.files.iter().for_each(|file| set(file, 0o444));
        set(&trace.folder, 0o555);
        vec![trace.folder.clone(), trace.files[0].clone()]
    }),
];

/// Other systems refuse such names.
#[cfg(target_os = "linux")]
const LINUX_FORMS: &[Form] = &[
    ("a folder whose name is not UTF-8", |trace| trace.moved_to(latin1("läuft"))),
    ("an archive whose name is not UTF-8", |trace| {
        fs::rename(&trace.packed(Packing::Tar, "run")[0], trace.room.join(latin1("läuft.tar"))).unwrap();
        vec![trace.room.join(latin1("läuft.tar"))]
    }),
];

#[cfg(target_os = "linux")]
fn latin1(name: &str) -> std::ffi::OsString {
    std::os::unix::ffi::OsStringExt::from_vec(name.chars().map(|letter| letter as u8).collect())
}

#[cfg(unix)]
fn link(target: &Path, link: &Path) -> PathBuf {
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, link).unwrap();
    link.into()
}

#[cfg(unix)]
pub fn make_pipe(path: &Path) {
    assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
}

fn check(forms: &[Form]) {
    let progress = &Progress::default();
    for sample in SAMPLES {
        let original = load(&fixture(sample));
        for (form, make) in forms {
            let (room, about) = (tempfile::tempdir().unwrap(), format!("{sample}, {form}"));
            let folder = room.path().join("run");
            let paths = make(&Trace {
                room: room.path(),
                files: copy_trace(&fixture(sample), &folder),
                folder: folder.clone(),
            });
            let mut loaded = BTreeSet::new();
            for path in &paths {
                let runs = Finder::new(progress).runs(path).unwrap_or_else(|error| panic!("{about}: {error}"));
                let [run] = &runs[..] else { panic!("{about}: {path:?} gives {runs:?}") };
                if loaded.insert(run.path.clone()) {
                    assert_same(
                        &run.load(progress).unwrap_or_else(|error| panic!("{about}: {error}")),
                        &original,
                        &about,
                    );
                }
            }
            let together = Finder::new(progress).look_at_all(paths);
            assert!(matches!(together[..], [] | [(_, Ok(Found::Runs(_) | Found::Packed(_)))]), "{about}: {together:?}");
            // Or a read-only folder could not be removed.
            _ = fs::set_permissions(folder, room.path().metadata().unwrap().permissions());
        }
    }
}

#[test]
fn the_samples_cover_every_format() {
    let sampled = SAMPLES.map(|sample| load(&fixture(sample)).format_id);
    assert!(FORMATS.iter().all(|format| sampled.contains(&format.id())));
}

#[test]
fn every_form_gives_the_same_run() {
    check(FORMS);
}

#[cfg(unix)]
#[test]
fn links_pipes_and_permissions_change_nothing() {
    check(UNIX_FORMS);
}

#[cfg(target_os = "linux")]
#[test]
fn names_need_not_be_utf8() {
    check(LINUX_FORMS);
}
