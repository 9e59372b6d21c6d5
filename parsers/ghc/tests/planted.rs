//! Small logs, assembled here, whose right answers are plain from the records.

use raceway_core::build::RunBuilder;
use raceway_core::query::{LaneSet, Scope, profile};
use raceway_core::{Format, LaneId, Progress, Run, TimeRange, Value};
use raceway_ghc::Eventlog;

#[derive(Clone, Copy)]
enum Record {
    Runs(u32),
    Stops(u32),
    /// On an MVar.
    Blocks(u32),
    Wakes(u32),
    GcStarts,
    GcEnds,
    Says(&'static str),
    Labels(u32, &'static str),
    FromTheFuture,
}

use Record::*;

const VARIABLE: u16 = 0xffff;

fn encode(&(time, record): &(u64, Record)) -> Vec<u8> {
    let with_length = |payload: Vec<u8>| [&(payload.len() as u16).to_be_bytes()[..], &payload].concat();
    let (id, payload): (u16, _) = match record {
        Runs(thread) => (1, thread.to_be_bytes().into()),
        Stops(thread) => (2, [&thread.to_be_bytes()[..], &[0, 3]].concat()),
        Blocks(thread) => (2, [&thread.to_be_bytes()[..], &[0, 7]].concat()),
        Wakes(thread) => (8, [&thread.to_be_bytes()[..], &[0, 0]].concat()),
        GcStarts => (9, vec![]),
        GcEnds => (10, vec![]),
        Says(text) => (19, with_length(text.into())),
        Labels(thread, label) => (44, with_length([&thread.to_be_bytes(), label.as_bytes()].concat())),
        FromTheFuture => (999, vec![1, 2, 3]),
    };
    [&id.to_be_bytes()[..], &time.to_be_bytes(), &payload].concat()
}

/// As from GHC 9.2 on, the end marker is inside the last block.
fn log(blocks: &[(u16, &[(u64, Record)])]) -> Vec<u8> {
    let mut bytes = b"hdrbhetb".to_vec();
    for (id, size) in
        [(1u16, 4u16), (2, 6), (8, 6), (9, 0), (10, 0), (18, 14), (19, VARIABLE), (44, VARIABLE), (999, 3)]
    {
        bytes.extend([&b"etb\0"[..], &id.to_be_bytes(), &size.to_be_bytes(), &[0; 8], b"ete\0"].concat());
    }
    bytes.extend(b"hetehdredatb");
    for (index, (cap, records)) in blocks.iter().enumerate() {
        let mut body: Vec<u8> = records.iter().flat_map(encode).collect();
        body.extend(if index + 1 == blocks.len() { &[0xff; 2][..] } else { &[] });
        let size = (24 + body.len() as u32).to_be_bytes();
        bytes.extend([&[0, 18][..], &[0; 8], &size, &1_000_000u64.to_be_bytes(), &cap.to_be_bytes(), &body].concat());
    }
    bytes
}

fn load(bytes: &[u8]) -> Run {
    load_from(&tempfile::NamedTempFile::new().unwrap(), bytes)
}

fn load_from(file: &tempfile::NamedTempFile, bytes: &[u8]) -> Run {
    std::fs::write(file, bytes).unwrap();
    let mut run = RunBuilder::new("", "", file.path().into());
    Eventlog.load(file.path(), &mut run, &Progress::default()).unwrap();
    run.finish()
}

/// Name, calls, inclusive and exclusive time.
fn rows<'a>(run: &'a Run, layer: &str) -> Vec<(&'a str, i64, i64, i64)> {
    let layer = run.layer_ids().find(|&id| run.layer(id).info.id == layer).unwrap();
    let rows = profile(run, &Scope::whole(run, layer)).rows.into_iter();
    let name = |routine| run.layer(layer).routine(routine).name.as_str();
    rows.map(|row| (name(row.routine), row.totals.calls, row.totals.inclusive, row.totals.exclusive)).collect()
}

#[test]
fn a_routine_follows_its_thread_to_another_capability() {
    let run = load(&log(&[
        (1, &[(60, Runs(7)), (70, Says("STOP work")), (72, Stops(7)), (100, FromTheFuture)]),
        (0, &[(0, Runs(7)), (5, Says("START work"))]),
        (0, &[(20, Stops(7)), (30, GcStarts), (41, GcEnds)]),
    ]));
    assert_eq!((run.records, &run.warnings[..]), (Some(9), &[][..]));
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
fn reading_finds_the_next_block_after_garbage() {
    let mut bytes = log(&[(0, &[(0, Runs(1)), (10, Stops(1))]), (1, &[(0, Runs(2)), (30, Stops(2))])]);
    let second_block = bytes.len() - (24 + 14 + 16 + 2);
    bytes.splice(second_block..second_block, [0xab; 101]);
    let run = load(&bytes);
    assert_eq!(run.records, Some(4));
    assert!(run.warnings.len() == 1 && run.warnings[0].contains(&format!("from byte {second_block} to")));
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
