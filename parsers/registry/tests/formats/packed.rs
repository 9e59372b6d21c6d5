//! What is particular to runs in archives. That they equal the unpacked ones is in `forms`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use raceway_core::{Alignment, Progress};
use raceway_formats::output::NewFile;
use raceway_formats::{FoundRun, find_runs};
use tar::EntryType;
use tempfile::TempDir;

use crate::common::{all_records, assert_same, checks, example, fixture, load, try_load};
use crate::packing::{Packing, entries, gzipped};

fn saved(name: &str, content: &[u8]) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(name);
    fs::write(&file, content).unwrap();
    (folder, file)
}

/// With whatever name it is given, which the library's own ways to write one refuse.
fn tar_entry(kind: EntryType, name: &str, target: &str, content: &[u8]) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_link_name_literal(target).unwrap();
    header.set_entry_type(kind);
    header.set_size(content.len() as u64);
    header.set_cksum();
    let mut bytes = [header.as_bytes(), content].concat();
    bytes.resize(bytes.len().next_multiple_of(512), 0);
    bytes
}

fn paje_tar() -> Vec<u8> {
    Packing::Tar.pack(entries("run", &fixture("paje")))
}

#[test]
fn an_archive_of_several_runs_offers_each_under_a_path_that_opens_it() {
    let files = [entries("all/one", &fixture("paje")), entries("all/two", &fixture("otf2-eztrace"))].concat();
    let (_folder, archive) = saved("runs.tar.gz", &Packing::GzippedTar.pack(files));
    let paths: Vec<_> = find_runs(&archive).unwrap().into_iter().map(|run| run.path).collect();
    assert_eq!(paths, ["all/one/workers.trace", "all/two/eztrace_log.otf2"].map(|name| archive.join(name)));
    for path in [&paths[1], &archive.join("all/two"), &archive.join("all/two/eztrace_log/0.evt")] {
        let run = load(path);
        assert_same(&run, &load(&fixture("otf2-eztrace")), "the second");
        assert_eq!((&run.path, run.check_unchanged()), (&paths[1], Ok(())));
    }
    let message = try_load(&archive.join("all/three")).unwrap_err().to_string();
    assert!(message.starts_with(&format!("cannot read {}", archive.join("all/three").display())), "{message}");
}

#[test]
fn records_checks_and_merging_read_the_unpacked_files() {
    let (plain, log) = (load(&fixture("ghc-stress")), fs::read(fixture("ghc-stress/pipeline.eventlog")).unwrap());
    let (_folder, archive) = saved("pipeline.eventlog.gz", &gzipped(&log));
    let run = load(&archive);
    assert_eq!((&run.path, all_records(&run), checks(&run)), (&archive, all_records(&plain), checks(&plain)));

    let (format, progress) = (FoundRun::of(&plain).unwrap().format, &Progress::default());
    let unloaded = format.records().unwrap().open_unloaded(&archive, progress).unwrap().unwrap();
    let merged = |other: &Path| {
        let mut bytes = Vec::new();
        format.merger().unwrap().merge(&[&plain.path, other], Alignment::Start, &mut bytes, progress).unwrap();
        bytes
    };
    assert!(merged(&archive) == merged(&plain.path));
    drop(run);
    assert_eq!(unloaded.cursor.map(Result::unwrap).collect::<Vec<_>>(), all_records(&plain));
}

#[test]
fn a_reload_sees_a_new_archive_and_the_old_run_keeps_its_files() {
    let pack = |log: PathBuf| Packing::Zip.pack([("a.eventlog", fs::read(log).unwrap())]);
    let (_folder, archive) = saved("run.zip", &pack(fixture("ghc-stress/pipeline.eventlog")));
    let old = load(&archive);
    fs::write(&archive, pack(example("haskell/pipeline.eventlog"))).unwrap();
    let new = FoundRun::of(&old).unwrap().load(&Progress::default()).unwrap();
    assert_eq!((new.format_id, new.records), ("ghc-eventlog", Some(14_057)));
    assert_eq!(all_records(&old), all_records(&load(&fixture("ghc-stress"))));
}

#[test]
fn a_cut_archive_gives_the_members_before_the_cut() {
    for packing in Packing::ALL {
        let files = entries("run", &fixture("tau-odd-names"));
        let bytes = packing.pack(files.clone());
        let (_folder, archive) = saved("run", &bytes[..bytes.len() * 9 / 12]);
        let run = load(&archive);
        let start =
            format!("{} is cut off at byte {}, in or after run/profile.1.0.", archive.display(), bytes.len() * 9 / 12);
        assert!(
            run.warnings[0].starts_with(&start) && (4..6).contains(&run.lanes.len()),
            "{packing:?}: {:?}",
            run.warnings
        );
    }
}

#[test]
fn a_wrong_checksum_is_a_warning_and_fails_validation() {
    let mut bytes = gzipped(&paje_tar());
    let sum = bytes.len() - 8;
    bytes[sum] ^= 1;
    let run = load(&saved("run.tgz", &bytes).1);
    assert!(run.warnings[0].contains("may be wrong"), "{:?}", run.warnings);
    assert_eq!(checks(&run)[0].fault.as_ref().unwrap().why, run.warnings[0]);
}

#[test]
fn messages_about_a_member_name_it_by_the_archive() {
    let mut files = entries("run", &fixture("otf2-eztrace"));
    files.iter_mut().filter(|(name, _)| name.ends_with("/0.evt")).for_each(|(_, content)| content.truncate(3000));
    let (_folder, archive) = saved("run.zip", &Packing::Zip.pack(files.clone()));
    let (run, member) = (load(&archive), archive.join("run/eztrace_log/0.evt"));
    for text in [&run.warnings[0], &checks(&run)[0].fault.as_ref().unwrap().why] {
        assert!(text.starts_with(member.to_str().unwrap()), "{text}");
    }
    files.retain(|(name, _)| !name.ends_with("log.def"));
    fs::write(&archive, Packing::Zip.pack(files)).unwrap();
    let message = try_load(&archive).unwrap_err().to_string();
    assert!(message.contains(archive.join("run/eztrace_log.def").to_str().unwrap()), "{message}");
}

#[test]
fn no_entry_reaches_outside_the_scratch_folder() {
    let (outside, kept) = saved("kept", &fs::read(fixture("qrm-labels/trace.svg")).unwrap());
    let (before, place) = (fs::read(&kept).unwrap(), outside.path().to_str().unwrap());
    let names = [format!("{place}/kept"), format!("../../../../../..{place}/new"), "door/new".into(), "alias".into()];
    let links = [
        tar_entry(EntryType::Symlink, "door", place, b""),
        tar_entry(EntryType::Link, "alias", &format!("{place}/other"), b""),
        tar_entry(EntryType::Symlink, "run/trace.svg", kept.to_str().unwrap(), b""),
        tar_entry(EntryType::Fifo, "run/pipe", "", b""),
        tar_entry(EntryType::Char, "run/device", "", b""),
    ];
    let files = names.each_ref().map(|name| tar_entry(EntryType::Regular, name, "", b"text"));
    let tar = [links.concat(), files.concat(), paje_tar()].concat();
    let mut zipped = entries("run", &fixture("paje"));
    zipped.extend(names.map(|name| (name, b"text".to_vec())));
    for (bytes, warnings) in [(tar, 1), (Packing::Zip.pack(zipped), 0)] {
        let (folder, archive) = saved("run", &bytes);
        let [found] = &find_runs(&archive).unwrap()[..] else { panic!("a link was followed") };
        let run = found.load(&Progress::default()).unwrap();
        assert_eq!(run.warnings.iter().filter(|warning| warning.contains("are left out")).count(), warnings);
        assert_eq!([&outside, &folder].map(|folder| folder.path().read_dir().unwrap().count()), [1, 1]);
        assert_eq!(fs::read(&kept).unwrap(), before);
    }
}

#[test]
fn links_within_an_archive_are_followed() {
    let profile = fs::read(fixture("tau-odd-names/profile.0.0.0")).unwrap();
    let tar = [
        tar_entry(EntryType::Symlink, "run/profile.2.0.0", "../run/profile.0.0.0", b""),
        tar_entry(EntryType::Regular, "run/profile.0.0.0", "", &profile),
        tar_entry(EntryType::Link, "run/profile.1.0.0", "run/profile.0.0.0", b""),
        tar_entry(EntryType::Symlink, "latest", "run", b""),
        vec![0; 1024],
    ];
    let run = load(&saved("run.tar", &tar.concat()).1);
    assert_eq!((run.lanes.len(), run.warnings), (3, Vec::new()));
}

#[test]
fn archives_past_a_limit_are_refused() {
    // Gzip streams can be joined, which makes a large one quickly.
    let zeros = gzipped(&vec![0; 4 << 20]).repeat(2048);
    let mut huge = tar::Header::new_gnu();
    huge.set_size(8 << 30);
    huge.set_cksum();
    let trace = tar_entry(EntryType::Regular, "trace", "", &fs::read(fixture("paje/workers.trace")).unwrap());
    let folders =
        (0..1024).map(|index| tar_entry(EntryType::Directory, &format!("{:x}", index * 2654435761u64), "", b""));
    for (bytes, cause) in [
        ([gzipped(huge.as_bytes()), zeros].concat(), "inflates to over 200 times"),
        (
            [gzipped(&trace), gzipped(&folders.collect::<Vec<_>>().concat()).repeat(1000)].concat(),
            "over 1000000 entries",
        ),
        (Packing::Tar.pack([("run.tar", paje_tar())]), "holds archives"),
    ] {
        let (_folder, archive) = saved("large", &bytes);
        let message = find_runs(&archive).unwrap_err().to_string();
        assert!(message.contains(archive.to_str().unwrap()) && message.contains(cause), "{message}");
    }
}

#[test]
fn one_gzipped_file_does_not_pass_for_a_run_of_several() {
    let profile = gzipped(&fs::read(fixture("tau-odd-names/profile.0.0.0")).unwrap());
    let (folder, first) = saved("profile.0.0.0.gz", &profile);
    assert_eq!(load(&first).lanes.len(), 1);
    fs::write(folder.path().join("profile.1.0.0.gz"), profile).unwrap();
    for (path, cause) in [(&*first, "one of several files"), (folder.path(), "2 packed files")] {
        let message = find_runs(path).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn an_output_never_replaces_an_archive_that_is_read() {
    let trace = fs::read(fixture("paje/workers.trace")).unwrap();
    for bytes in [paje_tar(), gzipped(&trace)] {
        let (folder, archive) = saved("packed", &bytes);
        let run = load(&archive);
        let create = |path: &Path| NewFile::create(path, [&*run.path]).map(drop).map_err(|error| error.kind());
        assert_eq!([create(&archive), create(&folder.path().join("other"))], [Err(ErrorKind::InvalidInput), Ok(())]);
    }
}
