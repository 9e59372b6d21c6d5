//! Small logs whose right answers are plain from the records.

use raceway_core::query::LaneSet;
use raceway_core::{LaneId, TimeRange, Value};

use crate::Record::*;
use crate::{load, load_from, log, rows};

#[test]
fn a_routine_follows_its_thread_to_another_capability() {
    let run = load(&log(&[
        (1, &[(60, Runs(7)), (70, Says("STOP work")), (72, Stops(7)), (100, FromTheFuture)]),
        (0, &[(0, Runs(7)), (5, Says("START work"))]),
        (0, &[(20, Stops(7)), (30, GcStarts), (41, GcEnds)]),
    ]));
    assert_eq!(
        (run.records, &run.warnings[..]),
        (Some(9), &["Records of unknown kinds: 1. They are skipped.".into()][..])
    );
    let running = [("Idle", 0, 157, 157), ("work", 1, 25, 25), ("GC", 1, 11, 11), ("Outside START/STOP", 0, 7, 7)];
    assert_eq!(rows(&run, "running"), running);
    assert_eq!(rows(&run, "elapsed"), [("work", 1, 65, 65)]);
}

#[test]
fn without_start_and_stop_the_table_is_by_each_threads_last_label() {
    let run = load(&log(&[
        (0, &[(0, Runs(1)), (1, Labels(1, "early")), (30, Stops(1)), (30, Runs(2)), (50, Stops(2)), (60, Runs(3))]),
        (0xffff, &[(40, Labels(1, "parser"))]),
    ]));
    assert_eq!(run.layers[0].info.id, "threads");
    assert_eq!(rows(&run, "threads"), [("parser", 1, 30, 30), ("thread 2", 1, 20, 20), ("Idle", 0, 10, 10)]);
}

#[test]
fn overlapping_pairs_keep_their_lengths_and_share_the_time() {
    let messages =
        [(0, "START a"), (10, "START b"), (30, "STOP a"), (70, "STOP b")].map(|(time, text)| (time, Says(text)));
    let run = load(&log(&[(0, &[&[(0, Runs(1))], &messages[..], &[(70, Stops(1))]].concat())]));
    for layer in ["running", "elapsed"] {
        assert_eq!(rows(&run, layer), [("b", 1, 60, 60), ("a", 1, 30, 10)]);
    }
}

#[test]
fn many_starts_without_a_stop_leave_the_pair_around_them_whole() {
    let leaks: Vec<_> = (1..=500).map(|time| (time, Says("START leak"))).collect();
    let records = [&[(0, Runs(1)), (0, Says("START main"))], &leaks[..], &[(900, Says("STOP main")), (900, Stops(1))]];
    let run = load(&log(&[(0, &records.concat())]));
    assert_eq!(rows(&run, "running"), [("main", 1, 900, 900)]);
    assert!(run.warnings[0].contains("no STOP in their thread: 500"));
}

#[test]
fn without_scheduler_events_the_rest_of_the_time_is_not_called_idle() {
    let run = load(&log(&[(
        0,
        &[(0, Says("START a")), (10, GcStarts), (15, GcEnds), (40, Says("STOP a")), (100, FromTheFuture)],
    )]));
    assert_eq!(rows(&run, "running"), [("Running or idle", 0, 60, 60), ("a", 1, 35, 35), ("GC", 1, 5, 5)]);
}

#[test]
fn a_threads_time_is_running_runnable_or_blocked_and_a_pause_counts_once() {
    let first = [(10, Runs(1)), (30, Blocks(1)), (40, GcStarts), (60, GcEnds), (90, Runs(2)), (95, Stops(2))];
    let second = [(45, GcStarts), (65, GcEnds), (70, Wakes(1)), (80, Runs(1)), (100, Stops(1))];
    let file = tempfile::NamedTempFile::new().unwrap();
    let run = load_from(&file, &log(&[(0, &first), (1, &second)]));
    let ([collections, threads], all) = (&run.events.reports[..], LaneSet::all(&run)) else { panic!() };

    let (whole, part) = (TimeRange::new(0, 101), TimeRange::new(20, 75));
    let (sheet, keys) = threads.sheet(whole, &all).unwrap();
    let expected = [
        "thread 1".into(),
        Value::Time(40),
        Value::Time(10),
        Value::Time(40),
        Value::Count(2),
        "on an MVar 100%".into(),
    ];
    assert_eq!((sheet.row(0), &sheet.row(1)[1..3]), (&expected[..], &[5, 5].map(Value::Time)[..]));
    assert_eq!(threads.sheet(part, &all).unwrap().0.row(0)[1..4], [10, 5, 40].map(Value::Time));
    assert_eq!(
        threads.places(keys[0], whole, &all),
        [(LaneId(0), TimeRange::new(10, 30)), (LaneId(1), TimeRange::new(80, 100))]
    );

    let (sheet, _) = collections.sheet(whole, &LaneId(1).into()).unwrap();
    assert_eq!((sheet.row_count(), &sheet.row(0)[1], &sheet.row(0)[5]), (1, &Value::Count(1), &Value::Time(25)));
}

#[test]
fn messages_of_one_turn_may_be_hours_apart() {
    const HOUR: u64 = 3_600_000_000_000;
    let records = [(1, Runs(1)), (2, Says("START a")), (HOUR, Says("START b")), (3 * HOUR, Says("STOP b"))];
    let run = load(&log(&[(0, &records), (0, &[(4 * HOUR, Says("STOP a")), (4 * HOUR, Stops(1))])]));
    let hours = |count| count * HOUR as i64;
    assert_eq!(rows(&run, "elapsed"), [("b", 1, hours(2), hours(2)), ("a", 1, hours(4) - 2, hours(2) - 2)]);
    assert_eq!(rows(&run, "running")[..2], rows(&run, "elapsed"));
}

#[test]
fn recursion_counts_once_however_deep_it_lies() {
    let starts = [["START below"; 40], ["START above"; 40]].concat();
    let stops = [["STOP above"; 40], ["STOP below"; 40]].concat();
    let records = Vec::from_iter((1..).zip(starts.into_iter().chain(stops).map(Says)));
    let run = load(&log(&[(0, &records)]));
    assert_eq!(rows(&run, "elapsed"), [("below", 40, 159, 80), ("above", 40, 79, 79)]);
}

#[test]
fn a_block_of_many_megabytes_is_read_whole() {
    let pairs = (1..).zip([Says("START a"), Says("STOP a")].repeat(200_000));
    let run = load(&log(&[(0, &Vec::from_iter([(0, Runs(1))].into_iter().chain(pairs).chain([(500_000, Stops(1))])))]));
    assert_eq!((run.records, &run.warnings[..]), (Some(400_002), &[][..]));
    assert_eq!(rows(&run, "elapsed"), [("a", 200_000, 200_000, 200_000)]);
    assert_eq!(rows(&run, "running")[1..], rows(&run, "elapsed"));
}
