use std::collections::BTreeMap;

use raceway_core::Progress;
use raceway_core::query::LaneSet;

use crate::log::{GLOBAL, Record, fields, log, stop};
use crate::{
    assert_same_lines, dump, event_lines, fixture, own, own_logs, raceway, run, samples_with, shown_by_ghc_events,
};

#[test]
#[ignore = "needs ghc-events"]
fn real_logs_are_listed_as_ghc_events_shows_them() {
    let [example, _, profiled] = own_logs();
    [example, profiled].iter().for_each(|path| assert_same_lines(&dump(path), &shown_by_ghc_events(path), path));
}

#[test]
#[ignore = "needs ghc-events"]
fn records_that_no_sample_has_are_listed_as_ghc_events_shows_them() {
    let sizes = [(36, 0), (37, 0), (56, 12), (104, 12), (105, 8), (106, 8), (107, 8), (111, 0), (112, 0), (113, 0)];
    let sizes = sizes.into_iter().chain([(47, 2), (48, 2), (69, 17), (141, 20), (142, 12), (999, 3)]);
    let mut records: Vec<Record> = sizes.map(|(id, size)| (1, id, (0x51..).take(size).collect())).collect();
    records.extend((0..=13).chain([18, 20]).flat_map(|status| [0, 7].map(|owner| stop(0, 1, status, owner))));
    records.extend((1..=4).map(|kind| (GLOBAL, 25, fields(&[(3, 4), (kind, 2)]))));
    let profile = |by| [&fields(&[(0, 1), (5, 8), (by, 4)])[..], b"m\0\0t\0\0\0\0b\0"].concat();
    records.extend((1..=8).map(|by| (GLOBAL, 160, profile(by))));
    records.extend([
        (GLOBAL, 42, b"name\0\0\0\x07".into()),
        (GLOBAL, 140, b"\0\0\0\x07cycles".into()),
        (GLOBAL, 30, "\0\0\0\0a \"b\\\0\x1b\n\x0eH\x7f\0λ1λx\0".into()),
    ]);
    let file = log(&records);
    assert_same_lines(&dump(file.path()), &shown_by_ghc_events(file.path()), file.path());
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_is_listed_as_ghc_events_showed_it() {
    let mut compared = 0;
    for file in ["show-0.17.txt", "show-0.17.txt.gz"] {
        for sample in samples_with(file) {
            assert_same_lines(&dump(&sample), &event_lines(&run("gzip", &[&"-dcf", &sample.join(file)]).out), &sample);
            compared += 1;
        }
    }
    assert!(compared >= 23, "{compared}");

    // Version 0.17 misreads these. A later one shows them, and their block markers too.
    for file in ["trace-binary-nonutf", "nonmoving-gc-pruned-segments", "ticky-json"] {
        let file = format!("{file}.eventlog.reference");
        let sample = &samples_with(&file)[0];
        let shown = event_lines(&std::fs::read_to_string(sample.join(file)).unwrap());
        let lines = shown.split_inclusive('\n').filter(|line| *line != "\n" && !line.contains(" event block: "));
        assert_same_lines(&dump(sample), &String::from_iter(lines), sample);
    }
}

#[test]
fn a_range_and_lanes_keep_just_their_lines() {
    for (path, word) in [
        (own("resources/examples/haskell"), "cap"),
        (own("resources/examples/mpi"), "lane"),
        (fixture("tau-trace"), "lane"),
    ] {
        let all = dump(&path);
        let time = |line: &str| line.split(':').next().unwrap().parse::<i64>().unwrap();
        let [from, to] = [1, 2].map(|third| time(all.lines().nth(all.lines().count() * third / 3).unwrap()));
        let is_on = |line: &str, lane: u32| line.split(": ").nth(1) == Some(&format!("{word} {lane}"));
        let kept = all.lines().filter(|line| (from..to).contains(&time(line)) && (is_on(line, 0) || is_on(line, 2)));

        let [from, to] = [from, to].map(|time| format!("{time}ns"));
        let part = raceway(&[&"dump", &path, &"--from", &from, &"--to", &to, &"--lanes", &"0,2"]).out;
        assert!(part.lines().count() > 100 && part.lines().eq(kept), "{path:?}");
        let [before, after] =
            [("--to", &to), ("--from", &to)].map(|(flag, time)| raceway(&[&"dump", &path, &flag, time]).out);
        assert!(before + &after == all, "{path:?}");
    }
}

#[test]
fn a_cut_log_gives_its_whole_records_and_a_warning() {
    let file = log(&[(0, 19, "kept".into()), (0, 19, "lost".into())]);
    file.as_file().set_len(file.as_file().metadata().unwrap().len() - 3).unwrap();
    for ran in [raceway(&[&"dump", &file.path()]), raceway(&[&"dump", &file.path(), &"--lanes", &"0"])] {
        assert_eq!((ran.status, &*ran.out), (0, "10: cap 0: kept\n"));
        assert!(ran.errors.contains("is cut off at byte"), "{}", ran.errors);
    }
}

#[test]
fn no_text_steers_the_terminal() {
    let file = log(&[(0, 19, "a\x1b[2J\r\u{9b}\u{202e}\tb\nc".into()), (0, 58, b"\xff".into())]);
    assert_eq!(dump(file.path()), "10: cap 0: a\\u{1b}[2J\\r\\u{9b}\\u{202e}\tb\nc\n20: cap 0: marker: \u{fffd}\n");
}

#[test]
fn the_environment_is_printed_and_is_the_only_secret() {
    let file = log(&[(GLOBAL, 30, b"\0\0\0\0prog\0".into()), (GLOBAL, 31, b"\0\0\0\0KEY=hidden\0".into())]);
    assert!(dump(file.path()).ends_with("20: capset 0: env: [\"KEY=hidden\"]\n"));

    let (found, progress) = (raceway_formats::find_runs(file.path()).unwrap().remove(0), Progress::default());
    let run = found.load(&progress).unwrap();
    let records = found.format.records().unwrap().open(&run, &LaneSet::all(&run), &progress).unwrap();
    assert_eq!(Vec::from_iter(records.map(|record| record.unwrap().is_secret)), [false, true]);
}

/// The sum, for each routine of a layer, of the number after `label` in the lines that `keep` likes.
fn sums(text: &str, layer: &str, label: &str, keep: impl Fn(&str) -> bool) -> BTreeMap<String, i64> {
    let mut sums = BTreeMap::new();
    for line in text.lines().filter(|line| keep(line)) {
        let [_, _, own_layer, values, name] = line.splitn(5, ": ").collect::<Vec<_>>()[..] else { panic!("{line}") };
        let number = values.rsplit_once(label).unwrap().1.split([' ', ',']).next().unwrap().parse::<i64>().unwrap();
        *sums.entry(name.into()).or_default() += if own_layer == layer { number } else { 0 };
    }
    sums
}

fn reference(name: &str) -> serde_json::Map<String, serde_json::Value> {
    let expected: serde_json::Value =
        serde_json::from_slice(&std::fs::read(fixture(name).join("expected.json")).unwrap()).unwrap();
    expected["routines"].as_object().unwrap().clone()
}

#[test]
fn a_profiles_totals_add_up_to_those_of_paraprof() {
    let text = dump(&own("resources/examples/tau"));
    for (label, key) in [("calls ", "calls"), ("inclusive ", "inclusive_ns"), ("exclusive ", "exclusive_ns")] {
        let sums = sums(&text, "timers", label, |line| line.starts_with("total: "));
        reference("example-tau").iter().for_each(|(name, totals)| assert_eq!(sums[name], totals[key], "{name}"));
    }
    assert!(text.contains("\nuser event: lane 0: count 30, min 4096, mean 63488, max 122880: Bytes touched\n"));
    assert_eq!(raceway(&[&"dump", &own("resources/examples/tau"), &"--from", &"1ms"]).status, 2);
}

#[test]
fn bins_come_in_time_order_and_their_calls_add_up_to_those_of_projections() {
    let is_bin = |line: &str| line.starts_with(|c: char| c.is_ascii_digit());
    let calls = sums(&dump(&own("resources/examples/charm")), "entries", "calls ", is_bin);
    let tiles = reference("example-charm").into_iter().filter(|(name, _)| name.starts_with("Stencil::"));
    assert!(tiles.map(|(name, totals)| assert_eq!(calls[&name], totals["calls"], "{name}")).count() > 1);

    let mixed = dump(&fixture("charm-mixed-bins"));
    let times: Vec<_> = mixed.lines().filter_map(|line| line.split(':').next()?.parse::<i64>().ok()).collect();
    assert!(times.len() > 100 && times.is_sorted());
}
