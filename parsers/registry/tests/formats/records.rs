//! Record cursors and checks, held against the loaded model, a plain list, planted faults and `otf2-print`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use raceway_core::query::{LaneSet, Period, Scope, profile};
use raceway_core::{LaneId, LayerId, Nanos, Record};

use crate::common::{all_records, checks, cursor, example, fixture, load};
use crate::damage::Copy;

const TRACES: [&str; 16] = [
    "ghc-stress",
    "ghc-profiled",
    "eden-stored",
    "eden-deflate",
    "otf2-every-record",
    "otf2-big-endian",
    "otf2-eztrace",
    "otf1-long",
    "otf1-zlib",
    "charm-logs",
    "charm-logs-gzip",
    "tau-trace",
    "tau-trace-wide",
    "qrm-labels",
    "qrm-long",
    "paje",
];

#[test]
fn every_record_is_listed_once_in_time_order_and_understood() {
    for name in TRACES {
        let run = load(&fixture(name));
        let records = all_records(&run);
        // Paje's types and values have no time.
        let untimed = if name == "paje" { 11 } else { 0 };
        assert_eq!(Some(records.len() as u64 + untimed), run.records, "{name}");
        assert!(records.is_sorted_by_key(|record| record.time), "{name}");
        assert!(records.iter().all(|record| record.lane.is_none_or(|lane| lane.index() < run.lanes.len())), "{name}");
        let is_obscure = |text: &str| ["no sense", "unknown kind", "damaged"].iter().any(|word| text.contains(word));
        assert_eq!(records.iter().find(|record| is_obscure(&record.text)), None, "{name}");
    }
}

#[test]
fn only_traces_have_records() {
    for name in ["charm-phases", "tau-metrics", "tau-xml", "tau-ppk"] {
        assert!(raceway_formats::find_runs(&fixture(name)).unwrap()[0].format.records().is_none());
    }
}

#[test]
fn each_call_of_the_model_has_a_record_on_its_lane_at_its_time() {
    for (name, verb) in [
        ("otf2-eztrace", "enter "),
        ("otf1-zlib", "enter "),
        ("tau-trace", "enter "),
        ("charm-logs-gzip", "begin "),
        ("qrm-labels", "task "),
    ] {
        let run = load(&fixture(name));
        let (records, layer) = (all_records(&run), run.layer(LayerId::PRIMARY));
        for lane in run.lane_ids() {
            let scope = Scope { layer: LayerId::PRIMARY, period: Period::Whole, lanes: [lane].into_iter().collect() };
            for row in profile(&run, &scope).rows.iter().filter(|row| row.totals.calls > 0) {
                let start = format!("{verb}{}", layer.routine(row.routine).name);
                let ends_there =
                    |rest: &str| rest.is_empty() || rest.starts_with(", event") || rest.starts_with(" for");
                let is_call = |r: &&Record| r.lane == Some(lane) && r.text.strip_prefix(&start).is_some_and(ends_there);
                let calls: Vec<_> = records.iter().filter(is_call).collect();
                let first = layer.track(lane).unwrap().next_span(row.routine, Nanos::MIN).unwrap();
                assert_eq!(calls.len() as i64, row.totals.calls, "{name}: {start}");
                // qr_mumps rounds starts and widths apart.
                assert!((0..=1000).contains(&(first.range.start - calls[0].time)), "{name}: {start}");
            }
        }
    }
}

#[test]
fn eden_records_are_on_the_lanes_and_the_clock_of_their_messages() {
    let run = load(&fixture("eden-deflate"));
    let records = all_records(&run);
    let has =
        |time, lane, verb| records.iter().any(|r| (r.time, r.lane) == (time, Some(lane)) && r.text.starts_with(verb));
    assert!(run.events.messages.matched.len() > 10);
    for message in &run.events.messages.matched {
        assert!(has(message.sent, message.from, "sending") && has(message.received, message.to, "receiving"));
    }
}

#[test]
fn loose_eden_logs_keep_their_capabilities_apart() {
    let folder = tempfile::tempdir().unwrap();
    let logs = [fixture("ghc-stress/pipeline.eventlog"), example("haskell/pipeline.eventlog")];
    for (log, machine) in logs.iter().zip([2, 10]) {
        std::fs::copy(log, folder.path().join(format!("p#{machine}.eventlog"))).unwrap();
    }
    let (run, last) = (load(folder.path()), load(&logs[1]));
    let texts = |run, lane: usize| {
        Vec::from_iter(cursor(run, &LaneSet::from(lane as u32..lane as u32 + 1)).map(|r| r.unwrap().text))
    };
    assert_eq!(texts(&run, run.lanes.len() - 1), texts(&last, last.lanes.len() - 1));
    assert_eq!(Some(all_records(&run).len() as u64), run.records);
    assert_eq!(faults(folder.path()), [""; 0]);
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn seeking_among_some_lanes_gives_what_filtering_the_list_does(
        name in proptest::sample::select(&TRACES[..]),
        chosen: [bool; 16],
        stops in proptest::collection::vec((any::<Index>(), -1..=1i64, 0..3000usize), 1..12),
    ) {
        let run = load(&fixture(name));
        let lanes: LaneSet = run.lane_ids().filter(|lane| chosen[lane.index() % 16]).collect();
        let is_wanted = |record: &&Record| lanes.len() == run.lanes.len() || record.lane.is_some_and(|lane| lanes.contains(lane));
        let (all, mut cursor) = (all_records(&run), cursor(&run, &lanes));
        for (near, offset, count) in stops {
            let time = near.get(&all).time + offset;
            cursor.seek(time).unwrap();
            let expected = all.iter().filter(is_wanted).filter(|record| record.time >= time).take(count);
            let read: Vec<_> = cursor.by_ref().take(count).map(Result::unwrap).collect();
            prop_assert!(read.iter().eq(expected));
        }
    }
}

#[test]
fn a_file_that_vanishes_gives_one_error() {
    let copy = Copy::of(&example("mpi"));
    let run = load(copy.folder.path());
    let mut cursor = cursor(&run, &LaneSet::all(&run));
    std::fs::remove_file(copy.folder.path().join("traces/2.evt")).unwrap();
    assert!(cursor.find_map(Result::err).unwrap().to_string().contains("2.evt"));
    assert!(cursor.next().is_none());
}

/// The failed checks, each with its reason and its records.
fn faults(path: &Path) -> Vec<String> {
    let failed = checks(&load(path)).into_iter().filter_map(|check| Some((check.name, check.fault?)));
    let records = |records: Vec<Record>| String::from_iter(records.iter().map(|record| format!(" | {}", record.text)));
    failed.map(|(name, fault)| format!("{name}: {}{}", fault.why, records(fault.records))).collect()
}

#[test]
fn healthy_traces_are_valid() {
    for name in TRACES.iter().filter(|name| !name.starts_with("otf2")) {
        assert_eq!(faults(&fixture(name)), [""; 0], "{name}");
    }
    assert_eq!(faults(&example("mpi")), [""; 0]);
}

#[test]
fn the_known_faults_of_eztrace_are_found() {
    let [nesting, messages] = &faults(&fixture("otf2-eztrace"))[..] else { panic!("two checks fail") };
    assert!(nesting.ends_with("innermost open one. | leave Working | enter EZTrace finalize"), "{nesting}");
    assert!(messages.starts_with("messages: A message is sent and never received. | start a send"), "{messages}");
}

#[test]
fn a_planted_fault_fails_its_own_check_and_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("t.otf", "1:1\n2:2\n");
    write("t.0.def", "DF1G0NM\"f\"\nDF2G0NM\"g\"\n");
    write("t.2.events", "9\n*2\nR1L8T5C0\n");
    let send = "S2L8T5C0";
    for (events, expected) in [
        (format!("E1 E2 L2 {send} L"), None),
        (
            format!("E1 E2 {send} L1 L2"),
            Some("nesting: A call ends that is not the innermost open one. | leave f | enter g"),
        ),
        (format!("E1 L L {send}"), Some("nesting: A call ends while none is open. | leave")),
        (format!("E1 E2 L {send}"), Some("nesting: A call never ends. | enter f")),
        (
            format!("E1 3 L {send}"),
            Some("order: A record is earlier than one that was written before it. | leave | enter f"),
        ),
        (
            format!("{send} 6 S2L9T5C0"),
            Some("messages: A message is sent and never received. | send to process 2, 9 bytes, tag 5, group 0"),
        ),
        (
            "N".into(),
            Some(
                "messages: A message is received that was never sent. | receive from process 1, 8 bytes, tag 5, group 0",
            ),
        ),
        (format!("{send} E"), Some("files: A record makes no sense. | a line that makes no sense: E")),
    ] {
        write("t.1.events", &format!("5\n*1\n{}\n", events.replace(' ', "\n")));
        assert_eq!(faults(folder.path()), Vec::from_iter(expected), "{events}");
    }
}

#[test]
fn a_lost_line_or_record_is_noticed_in_each_format() {
    let without_line = |start: &'static str| {
        move |bytes: &mut Vec<u8>| {
            let text = str::from_utf8(bytes).unwrap();
            let line = text.lines().find(|line| line.starts_with(start)).unwrap();
            *bytes = text.replacen(&format!("\n{line}\n"), "\n", 1).into();
        }
    };
    let repeat_a_task = |bytes: &mut Vec<u8>| {
        let text = str::from_utf8(bytes).unwrap();
        let line = text.lines().nth(1).unwrap();
        *bytes = text.replacen(line, &format!("{line}\n{line}"), 1).into();
    };
    type Change<'a> = &'a dyn Fn(&mut Vec<u8>);
    let cases: [(_, _, Change, _); 4] = [
        ("charm-logs", "features.1.log", &without_line("2 "), "nesting: A call ends while none is open. | end "),
        (
            "paje",
            "workers.trace",
            &without_line("12 "),
            "messages: A message is received that was never sent. | end Transfer",
        ),
        (
            "tau-trace",
            "tautrace.1.0.0.trc",
            &|bytes| _ = bytes.drain(48..72),
            "nesting: A call ends while none is open. | leave .TAU",
        ),
        ("qrm-labels", "trace.svg", &repeat_a_task, "order: A task starts before the one before it has ended. | task "),
    ];
    for (name, file, change, expected) in cases {
        let copy = Copy::of(&fixture(name));
        copy.edit(file, change);
        let faults = faults(copy.folder.path());
        assert!(faults.len() == 1 && faults[0].starts_with(expected), "{name}: {faults:?}");
    }
}

/// The numbers in a text that are too large to be a code, which each tool names in its own way.
fn large_numbers(text: &str) -> Vec<u64> {
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    numbers.filter(|&number| number >= 256).collect()
}

#[test]
#[ignore = "needs otf2-print"]
fn otf2_events_have_the_fields_that_otf2_print_shows() {
    for anchor in
        [fixture("otf2-big-endian/trace.otf2"), fixture("otf2-eztrace/eztrace_log.otf2"), example("mpi/traces.otf2")]
    {
        let printed = Command::new("otf2-print").arg(&anchor).output().expect("otf2-print is installed").stdout;
        let mut theirs = BTreeMap::<u64, Vec<String>>::new();
        let mut location = 0;
        for line in String::from_utf8_lossy(&printed).lines().skip_while(|line| !line.starts_with("---")).skip(1) {
            match line.split_whitespace().nth(1).and_then(|word| word.parse().ok()) {
                Some(own) if !line.starts_with(' ') => {
                    location = own;
                    theirs.entry(own).or_default().push(line.into());
                }
                _ => theirs.get_mut(&location).unwrap().last_mut().unwrap().push_str(line),
            }
        }
        let mut ours = BTreeMap::<Option<LaneId>, Vec<String>>::new();
        all_records(&load(&anchor))
            .into_iter()
            .for_each(|record| ours.entry(record.lane).or_default().push(record.text));

        let agrees = |ours: &String, theirs: &String| {
            let (kind, fields) = theirs.split_once(' ').unwrap();
            let call = || format!("{} {}", kind.to_lowercase(), fields.split('"').nth(1).unwrap_or_default());
            let is_same_call = !matches!(kind, "ENTER" | "LEAVE") || ours.split(';').next() == Some(&call());
            // A flush's end is given as its length, and each tool rounds fractions in its own way.
            let numbers = if kind == "BUFFER_FLUSH" { "" } else { ours.split("attribute 8").next().unwrap() };
            is_same_call && large_numbers(numbers).iter().all(|number| large_numbers(fields).contains(number))
        };
        assert_eq!(ours.len(), theirs.len());
        for (lane, ours) in ours {
            let is_same =
                |theirs: &Vec<_>| theirs.len() == ours.len() && ours.iter().zip(theirs).all(|(a, b)| agrees(a, b));
            assert!(theirs.values().any(is_same), "{anchor:?}: {lane:?}");
        }
    }
}
