use std::path::Path;
use std::process::Command;

use raceway_core::Run;
use rayon::prelude::*;

use crate::{Replay, Sample, corpus, fixtures, load, primary_totals};

fn for_each_export(samples: &[Sample], check: impl Fn(&Sample, &Path) + Sync) {
    samples.par_iter().filter(|sample| sample.is_trace()).for_each(|sample| {
        let folder = tempfile::tempdir().unwrap();
        sample.export("otf2", &folder.path().join("out"), &[]);
        check(sample, &folder.path().join("out/traces.otf2"));
    });
}

/// Messages, collectives, counters and markers, each as its lanes, times and values, in order.
fn events(run: &Run, origin: i64) -> [Vec<String>; 4] {
    let events = &run.events;
    let messages = events.messages.matched.iter();
    let messages = messages.map(|m| format!("{:?}", (m.from, m.to, m.sent - origin, m.received - origin, m.bytes)));
    let collectives = events.collectives.iter();
    let collectives = collectives.map(|c| format!("{:?}", (c.lane, c.start - origin, c.end - origin, c.sent_bytes)));
    let points = events.counters.iter().flat_map(|counter| counter.points.iter().map(move |point| (counter, point)));
    let points = points.map(|(c, (time, value))| format!("{:?}", (c.lane, &c.name, &c.unit, time - origin, value)));
    let kinds = [raceway_core::MarkerKind::Bookmark, raceway_core::MarkerKind::Note];
    let markers = kinds.into_iter().flat_map(|kind| events.markers.since(kind, i64::MIN));
    let markers = markers.map(|m| format!("{:?}", (m.lane, m.time - origin, m.text.replace('\0', "\u{fffd}"))));
    let mut all: [Vec<_>; 4] = [messages.collect(), collectives.collect(), points.collect(), markers.collect()];
    all.iter_mut().for_each(|lines| lines.sort());
    all
}

fn reads_back(sample: &Sample, anchor: &Path) {
    let copy = Sample::new(vec![anchor.to_str().unwrap().into()]).unwrap().summary;
    sample.assert_totals(primary_totals(&copy));
    let (original, arguments) = (&sample.summary, &sample.arguments);
    assert_eq!(copy["lanes"], original["lanes"], "{arguments:?}");
    assert!(copy["lanes"] == 0 || copy["duration_ns"] == original["duration_ns"], "{arguments:?}");
    assert_eq!(copy["messages"]["count"], copy["facts"]["matched_messages"].as_u64().unwrap_or(0), "{arguments:?}");
    let busy_ns = |summary: &serde_json::Value| -> i64 {
        let kinds = summary["utilization"].as_array().unwrap().iter();
        kinds.flat_map(|kind| ["useful_ns", "unattributed_ns"].map(|key| kind[key].as_i64().unwrap())).sum()
    };
    assert_eq!(busy_ns(&copy), busy_ns(original), "{arguments:?}");
    let primary = sample.routines().iter().filter(|routine| routine["layer"] == original["layers"][0]["id"]);
    for routine in primary.filter(|routine| routine["calls"].as_i64() > Some(0)) {
        let copied = copy["routines"].as_array().unwrap().iter().find(|copied| copied["name"] == routine["name"]);
        let [copied, own] = [copied, Some(routine)].map(|row| row.map(|row| (&row["calls"], &row["class"])));
        assert_eq!(copied, own, "{arguments:?}: {}", routine["name"]);
    }
    // A trace with no call at all is read as one that does not say how the time was spent.
    if original["format"] == "otf2" && !sample.routines().is_empty() {
        assert_eq!(copy["utilization"], original["utilization"], "{arguments:?}");
    }
    if sample.is_whole() {
        let run = load(&arguments[0]);
        for (copied, original) in events(&load(anchor), 0).iter().zip(events(&run, run.origin())) {
            let difference = copied.iter().zip(&original).find(|(copied, original)| copied != original);
            assert_eq!((difference, copied.len()), (None, original.len()), "{arguments:?}");
        }
    }
}

#[test]
fn raceway_reads_back_what_it_wrote() {
    for_each_export(fixtures(), reads_back);
}

#[test]
#[ignore = "needs otf2-print and RACEWAY_CORPUS"]
fn libotf2_reads_the_same_totals_with_no_warning() {
    for_each_export(corpus(), |sample, anchor| {
        let output =
            Command::new("otf2-print").args(["--warnings-as-errors", "--show-all"]).arg(anchor).output().unwrap();
        let [printed, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(
            output.status.success() && errors.is_empty() && !printed.contains("INVALID"),
            "{:?}: {errors}",
            sample.arguments
        );

        let mut replay = Replay::default();
        // A name can have line breaks, but no line of one starts like an event.
        let events = printed.replace("\nENTER ", "\0ENTER ").replace("\nLEAVE ", "\0LEAVE ");
        for event in events.split('\0').skip(1) {
            let [kind, location, time] = event.split_whitespace().take(3).collect::<Vec<_>>()[..] else {
                panic!("{event}")
            };
            let name = event.split_once("Region: \"").unwrap().1.split_once("\" <").unwrap().0;
            replay.step(location.parse().unwrap(), time.parse().unwrap(), (kind == "ENTER").then_some(name));
        }
        let sends = printed.matches("\nMPI_SEND ").count() as u64;
        sample.assert_totals(replay.finish());
        assert_eq!(sends, printed.matches("\nMPI_RECV ").count() as u64);
        assert!(!sample.is_whole() || sends == sample.matched_messages());
        reads_back(sample, anchor);
    });
}
