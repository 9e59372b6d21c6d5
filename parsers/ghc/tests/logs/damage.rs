//! Damaged logs and archives give what is whole, and say what is not.

use std::io::Write;

use raceway_core::build::RunBuilder;
use raceway_core::query::LaneSet;
use raceway_core::{Format, LoadError, Progress, Run, TimeRange};
use raceway_ghc::{Eden, Eventlog};

use crate::Record::{self, *};
use crate::{encode, load, load_from, log, rows};

const MARKER_LEN: usize = 24;

fn turn(thread: u32, start: u64, end: u64) -> [(u64, Record); 2] {
    [(start, Runs(thread)), (end, Stops(thread))]
}

fn offset_of(record: (u64, Record), bytes: &[u8]) -> usize {
    memchr::memmem::find(bytes, &encode(&record)).unwrap()
}

fn unrecorded(run: &Run, lane: usize) -> Vec<(i64, i64)> {
    run.lanes[lane].unrecorded.iter().map(|&TimeRange { start, end }| (start, end)).collect()
}

#[test]
fn reading_finds_the_next_block_after_garbage() {
    let mut bytes = log(&[(0, &[(0, Runs(1)), (10, Stops(1))]), (1, &[(0, Runs(2)), (30, Stops(2))])]);
    let second_block = bytes.len() - (24 + 14 + 16 + 2);
    bytes.splice(second_block..second_block, [0xab; 101]);
    let run = load(&bytes);
    assert_eq!(run.records, Some(4));
    assert!(run.warnings.len() == 1 && run.warnings[0].contains(&format!("from byte {second_block} to")));
}

#[test]
fn a_block_whose_marker_is_lost_is_not_idle_time() {
    let mut bytes = log(&[(0, &turn(1, 1, 10)), (0, &turn(1, 20, 30)), (0, &turn(1, 40, 50))]);
    let marker = offset_of((20, Runs(1)), &bytes) - MARKER_LEN;
    bytes[marker] = 0xab;
    assert_eq!(unrecorded(&load(&bytes), 0), [(10, 40)]);
}

#[test]
fn wherever_a_log_is_cut_no_lost_turn_is_idle_time() {
    let turns = [(0, 1, 10), (1, 5, 25), (0, 20, 30), (1, 40, 90), (0, 50, 60)];
    let records = turns.map(|(cap, start, end)| (cap, turn(cap.into(), start, end)));
    let bytes = log(&records.each_ref().map(|(cap, turn)| (*cap, &turn[..])));
    for len in offset_of((25, Stops(1)), &bytes)..bytes.len() {
        let run = load(&bytes[..len]);
        assert!(run.warnings[0].contains(&format!("is cut off at byte {len}")));
        for (cap, start, end) in turns {
            let is_whole = offset_of((end, Stops(cap.into())), &bytes) + 16 <= len;
            let lost = TimeRange::new(start as i64, end as i64).clipped(run.extent);
            let is_marked = run.lanes[usize::from(cap)].unrecorded.iter().any(|&range| lost.clipped(range) == lost);
            assert!(if is_whole { !is_marked } else { is_marked || lost.is_empty() }, "{len} {start}");
        }
    }
}

#[test]
fn a_damaged_block_size_loses_nothing() {
    let mut bytes = log(&[(0, &turn(1, 1, 10)), (1, &turn(2, 20, 30))]);
    let size = offset_of((1, Runs(1)), &bytes) - MARKER_LEN + 10;
    bytes[size] = 0xf0;
    assert_eq!(load(&bytes).records, Some(4));
}

#[test]
fn zeros_are_not_records() {
    let mut bytes = log(&[(0, &turn(1, 5, 10)), (1, &turn(2, 20, 30))]);
    let end = offset_of((20, Runs(2)), &bytes) - MARKER_LEN;
    bytes.splice(end.., [0; 140_000]);
    let run = load(&bytes);
    assert_eq!((run.records, run.extent), (Some(2), TimeRange::new(5, 10)));
    assert!(run.warnings[1].contains(&format!("has no records from byte {end} to")), "{:?}", run.warnings);
}

#[test]
fn an_absurd_time_takes_that_of_the_next_record() {
    for absurd in [3_600_000_000_000, u64::MAX] {
        let bytes = log(&[(0, &[turn(1, 1, 10), turn(1, 20, absurd), turn(1, 35, 40)].concat())]);
        let file = tempfile::NamedTempFile::new().unwrap();
        let run = load_from(&file, &bytes);
        assert_eq!((run.extent, rows(&run, "threads")[0]), (TimeRange::new(1, 40), ("thread 1", 3, 29, 29)));
        let place = format!("has an absurd time at byte {}", offset_of((absurd, Stops(1)), &bytes));
        assert!(run.warnings.len() == 1 && run.warnings[0].contains(&place));

        let records = Eventlog.records().unwrap().open(&run, &LaneSet::all(&run), &Progress::default()).unwrap();
        assert_eq!(Vec::from_iter(records.map(|record| record.unwrap().time)), [1, 10, 20, 35, 35, 40]);
    }
}

#[test]
fn records_are_believed_over_the_time_of_their_block() {
    let mut bytes = log(&[(0, &[turn(1, 100, 110), turn(1, 120, 5_000_000_000)].concat())]);
    let written = offset_of((100, Runs(1)), &bytes) - 10;
    bytes[written..][..8].copy_from_slice(&7u64.to_be_bytes());
    let run = load(&bytes);
    assert_eq!((run.extent, &run.warnings[..]), (TimeRange::new(100, 5_000_000_000), &[][..]));
}

#[test]
fn labels_need_not_be_unicode_nor_ids_small() {
    let messages = [(2, SaysBytes(b"START caf\xe9")), (7, SaysBytes(b"STOP caf\xe9"))];
    let [run, stop] = turn(u32::MAX, 1, 10);
    let run = load(&log(&[(65_534, &[&[run], &messages[..], &[stop]].concat())]));
    assert_eq!((run.lanes.len(), rows(&run, "elapsed")), (65_535, vec![("caf\u{fffd}", 1, 5, 5)]));
    assert_eq!(rows(&run, "threads")[1], ("thread 4294967295", 1, 9, 9));
}

fn try_load(format: &dyn Format, bytes: &[u8], progress: &Progress) -> Result<(), LoadError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    format.load(file.path(), &mut RunBuilder::new("", "", file.path().into()), progress)
}

#[test]
fn a_cancelled_load_says_so() {
    let progress = Progress::default();
    progress.cancel();
    assert!(matches!(try_load(&Eventlog, &log(&[(0, &turn(1, 1, 2))]), &progress), Err(LoadError::Cancelled)));
}

#[test]
fn a_log_that_shrinks_while_it_is_listed_gives_an_error() {
    let (file, bytes) = (tempfile::NamedTempFile::new().unwrap(), log(&[(0, &turn(1, 1, 2))]));
    std::fs::write(&file, &bytes).unwrap();
    let mut listed = Eventlog.records().unwrap().open_unloaded(file.path(), &Progress::default()).unwrap().unwrap();
    file.as_file().set_len(bytes.len() as u64 - 10).unwrap();
    assert!(matches!(listed.cursor.next(), Some(Err(LoadError::Unreadable { .. }))));
}

/// Each member is within the limit, and an archive with no directory does not say how large they are.
#[test]
fn members_that_together_inflate_too_far_are_refused() {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(&[&log(&[])[..], &vec![0; 4 << 20]].concat()).unwrap();
    let member = [&b"PK\x03\x04\x14\0\x08\0\x08\0"[..], &[0; 20], &encoder.finish().unwrap()].concat();
    let error = try_load(&Eden, &member.repeat(100), &Progress::default()).unwrap_err();
    assert!(error.to_string().contains("inflates to over 200 times its size"), "{error}");
}
