//! Charm++ and OTF 1 runs, which are many text files: long ones, ones that were handled, and ones with holes.

use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;

use raceway_core::query::Period;
use raceway_core::{Class, FactValue, LaneId, LayerId, Nanos, Run, TimeRange};

use crate::common::{fixture, load, table, totals, try_load, utilization};
use crate::damage::Copy;

const PLAIN_FIXTURES: [&str; 4] = ["charm-phases", "charm-sumonly", "charm-logs", "otf1-long"];

fn load_files(files: &[(&str, &str)]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    load(folder.path())
}

fn otf(events: &str, other_events: &str) -> Run {
    let definitions = "DTR3b9aca00\nDP1\nDP2\nDP3\nDF1G0NM\"main\"\nDF2G0NM\"work\"\n";
    let master = "1:1,3\n2:2\n";
    load_files(&[("t.otf", master), ("t.0.def", definitions), ("t.1.events", events), ("t.2.events", other_events)])
}

/// The second process is in `main` from 0 to 256 ns.
fn short_otf(events: &str) -> Run {
    otf(events, "0\n*2\nE1\n100\n*2\nL\n")
}

fn log(lines: &str) -> Run {
    let sts = "VERSION 11.0\nCHARE 0 \"C\" -1\nENTRY CHARE 5 \"work()\" 0 0\nEND\n";
    load_files(&[("t.sts", sts), ("t.0.log", &format!("PROJECTIONS-RECORD 0\n{lines}"))])
}

fn time_of(run: &Run, lane: usize, class: Class) -> Nanos {
    table(run, LayerId::PRIMARY, Period::Whole).lanes[lane].times[class]
}

#[track_caller]
fn assert_warns(run: &Run, words: &str) {
    assert!(run.warnings.iter().any(|warning| warning.contains(words)), "{:?}", run.warnings);
}

#[test]
fn an_otf_stream_of_many_pieces_gives_the_planted_times() {
    let (mut events, mut now, mut planted) = (String::new(), 0x1_0000_0000, 0);
    for call in 0..40_000 {
        let (process, length) = (1 + call / 3 % 2 * 2, call * 7919 % 5000);
        // Some stretches with no time line are longer than a piece.
        let values = "CNT1V5\n".repeat(if call % 15_000 == 1 { 90_000 } else { call as usize % 3 });
        let leave = ["L", "L2", "LEAVE 2 SCL 7"][call as usize % 3];
        write!(events, "{now:x}\n*{process}\n{values}E2\n{:x}\n*{process}\n{leave}\n", now + length).unwrap();
        (now, planted) = (now + length + 10, planted + length);
    }
    for events in [events.replace('\n', "\r\n"), events] {
        let run = short_otf(&events);
        let work = totals(&run, "calls", "work").unwrap();
        assert_eq!((work.calls, work.exclusive, run.extent.end), (40_000, planted, now - 10));
        assert_eq!((run.warnings.len(), run.lanes[0].unrecorded.len()), (0, 0));
    }
}

#[test]
fn a_log_of_many_pieces_gives_the_planted_times() {
    let (mut lines, mut now, mut planted) = (String::new(), 99_000_000, 0);
    for call in 0..30_000 {
        let end = now + call * 7919 % 5000;
        write!(lines, "2 4 5 {now} {} 0 96\n1 4 5 {now} {call} 0 8\n3 0 5 {end} 0 0\n", call - 1).unwrap();
        (planted, now) = (planted + end - now, end + 3);
    }
    let run = log(&format!("{lines}7 {now}\n"));
    let work = totals(&run, "entries", "C::work()").unwrap();
    assert_eq!((work.calls, work.exclusive, run.events.messages.matched.len()), (30_000, planted * 1000, 29_999));
    assert_eq!(run.warnings, [""; 0]);
}

#[test]
fn zeros_in_a_log_are_not_idle_time() {
    let run = log("14 10 0\n15 20 0\n14 30 0\0\0\0\0 7 0\n2 4 5 90 -1 0 0\n3 0 5 95\n14 95 0\n\0\n3 0 5 99\n7 100\n");
    assert_warns(&run, "t.0.log has lines that make no sense: 2, from byte 37");
    assert_eq!([Class::Idle, Class::Unknown].map(|class| time_of(&run, 0, class)), [10_000, 74_000]);
}

#[test]
fn one_late_time_in_a_log_changes_little() {
    let steps: String = (1..20).map(|step| format!("14 {step}0 0\n15 {step}5 0\n")).collect();
    let run = log(&format!("{}7 200\n", steps.replace("15 55 ", "15 55000000000000 ")));
    assert_warns(&run, "t.0.log has times far ahead");
    let idle = run.facts.iter().find(|fact| fact.key == "idle_ns").unwrap();
    assert_eq!((run.extent.end, &idle.value), (200_000, &FactValue::Time(100_000)));
}

#[test]
fn an_otf_stream_that_ends_inside_a_call_is_not_idle_afterwards() {
    let run = short_otf("0\n*1\nE1\n10\n*1\nE2\n");
    assert_warns(&run, "t.1.events ends while calls are open");
    assert_eq!([0, 2].map(|lane| time_of(&run, lane, Class::Unknown)), [240, 256]);
}

#[test]
fn a_lost_enter_leaves_no_idle_time() {
    let run = short_otf("0\n*1\nE1\n10\n*1\nE\0\n20\n*1\nL\n30\n*1\nE2\n40\n*1\nL\n100\n*1\nL\n");
    assert_warns(&run, "t.1.events has lines that make no sense: 1, from byte 14");
    assert_eq!([Class::Idle, Class::Useful].map(|class| time_of(&run, 0, class)), [0, 16]);
}

#[test]
fn a_garbled_process_does_not_take_another_streams_lane() {
    let run = otf("0\n*1\nE1\n100\n*1\nL\n", "0\n*2\nE2\n8\n*1\nE2\n10\n*2\nL\n");
    assert_warns(&run, "t.2.events has lines that make no sense: 1");
    assert_eq!(totals(&run, "calls", "main").unwrap().inclusive, 256);
}

#[test]
fn an_otf_trace_opens_without_its_master_file() {
    let copy = Copy::of(&fixture("otf1-long"));
    fs::remove_file(copy.folder.path().join("trace.otf")).unwrap();
    let (whole, run) = (load(&fixture("otf1-long")), load(copy.folder.path()));
    assert_warns(&run, "trace.otf is missing");
    assert_eq!((run.records, utilization(&run, Period::Whole)), (whole.records, utilization(&whole, Period::Whole)));
}

#[test]
fn unknown_records_are_counted_and_change_nothing() {
    for (name, file, line) in [
        ("charm-phases", "features.1.sum", "Energy: 1 2 3\n"),
        ("charm-phases", "features.1.sumd", "BytesPerEP 0+5\n"),
        ("charm-logs", "features.1.log", "57 1 2 3\n"),
        ("otf1-long", "trace.2.events", "ZAP 5 \"new\"\n"),
        ("otf1-long", "trace.0.def", "DZ5\n"),
    ] {
        let copy = Copy::of(&fixture(name));
        copy.edit(file, |bytes| {
            let place = 1 + (0..bytes.len()).filter(|&at| bytes[at] == b'\n').nth(1).unwrap();
            bytes.splice(place..place, line.repeat(2).bytes());
        });
        let (clean, run) = (load(&fixture(name)), load(copy.folder.path()));
        assert_warns(&run, "Records of unknown kinds: 2.");
        assert_eq!((&run.facts, run.warnings.len()), (&clean.facts, clean.warnings.len() + 1), "{file}");
        assert_eq!(utilization(&run, Period::Whole), utilization(&clean, Period::Whole), "{file}");
    }
}

#[test]
fn any_file_of_a_gzipped_run_opens_all_of_it() {
    for name in PLAIN_FIXTURES {
        let (clean, folder) = (load(&fixture(name)), tempfile::tempdir().unwrap());
        for file in fixture(name).read_dir().unwrap().flatten().filter(|file| file.file_name() != "expected.json") {
            let packed = fs::File::create(folder.path().join(format!("実験 1.{}.gz", file.file_name().display())));
            let mut encoder = flate2::write::GzEncoder::new(packed.unwrap(), flate2::Compression::fast());
            encoder.write_all(&fs::read(file.path()).unwrap()).unwrap();
        }
        for file in folder.path().read_dir().unwrap().flatten() {
            let run = load(&file.path());
            assert_eq!((&run.facts, run.warnings.len()), (&clean.facts, clean.warnings.len()), "{file:?}");
            assert_eq!(utilization(&run, Period::Whole), utilization(&clean, Period::Whole), "{file:?}");
        }
    }
}

#[test]
fn missing_and_leftover_files_of_pes_are_named() {
    for (name, ending) in [("charm-phases", "sum"), ("charm-logs", "log")] {
        let copy = Copy::of(&fixture(name));
        let [from, to] = [2, 7].map(|pe| copy.folder.path().join(format!("features.{pe}.{ending}")));
        fs::rename(from, to).unwrap();
        let run = load(copy.folder.path());
        assert_warns(&run, "The first is PE 2.");
        assert_warns(&run, &format!("features.7.{ending} is left out"));
        assert_eq!(run.lanes.len(), 3);
    }
}

#[test]
fn one_file_that_is_no_log_costs_only_its_lane() {
    let copy = Copy::of(&fixture("charm-logs"));
    let spoil = |pe: u32| copy.edit(format!("features.{pe}.log"), |bytes| bytes[0] = 0);
    spoil(1);
    let run = load(copy.folder.path());
    assert_warns(&run, "features.1.log is not read");
    assert_eq!(run.lane(LaneId(1)).unrecorded, [run.extent]);
    [0, 2, 3].into_iter().for_each(spoil);
    assert!(try_load(copy.folder.path()).unwrap_err().to_string().contains("+binary-trace"));
}

fn summary(first_sum: &str) -> Run {
    load_files(&[("t.0.sum", first_sum), ("t.1.sum", SUM), ("t.sum.sts", "END\n")])
}

const SUM: &str = "ver:7.1 0/2 count:4 ep:1 interval:1e-3 phases:0\n  20+4\nEPExeTime: 800 \nEPCallTime: 4 \n\
                   MaxEPTime: 200 \nNumMarks: 0 \nIdlePercent:   80  79  80+2\n";

#[test]
fn bins_whose_idle_share_is_lost_are_not_idle() {
    let run = summary(&SUM[..SUM.len() - 6]);
    assert_warns(&run, "t.0.sum is cut off or damaged. Lost: idle times from bin 2 on.");
    assert_eq!([Class::Idle, Class::Unknown].map(|class| time_of(&run, 0, class)), [1_590_000, 1_600_000]);
}

#[test]
fn a_summary_with_absurd_sizes_costs_only_its_lane() {
    for (old, new, words) in [
        ("1e-3", "1e+3", "times as long as the other PEs"),
        ("ep:1", "ep:9999999999", "up to 1048576 entry methods"),
        ("count:4", "count:99999999999", "bins for each PE"),
    ] {
        let run = summary(&SUM.replace(old, new));
        assert_warns(&run, words);
        assert_eq!((run.extent, time_of(&run, 0, Class::Unknown)), (TimeRange::new(0, 4_000_000), 4_000_000));
    }
}
