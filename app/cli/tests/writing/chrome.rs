use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Deserialize;

use crate::{Replay, Sample, fixtures};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    trace_events: Vec<Event>,
}

#[derive(Deserialize)]
struct Event {
    ph: char,
    name: Option<String>,
    ts: Option<f64>,
    tid: Option<i64>,
    id: Option<u64>,
}

fn events(sample: &Sample) -> Vec<Event> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("trace.json");
    sample.export("chrome", &file, &[]);
    serde_json::from_slice::<Document>(&std::fs::read(file).unwrap()).unwrap().trace_events
}

#[test]
fn begins_and_ends_add_up_to_the_routine_table() {
    fixtures().par_iter().filter(|sample| sample.is_trace()).for_each(|sample| {
        let (events, mut replay) = (events(sample), Replay::default());
        let names = events.iter().filter(|event| event.ph == 'M' && event.name.as_deref() == Some("thread_name"));
        let threads: BTreeSet<_> = names.map(|event| event.tid).collect();
        assert_eq!(threads.len(), sample.summary["lanes"]);
        for event in events.iter().filter(|event| matches!(event.ph, 'B' | 'E')) {
            assert!(threads.contains(&event.tid));
            replay.step(event.tid.unwrap(), (event.ts.unwrap() * 1000.0).round() as i64, event.name.as_deref());
        }
        sample.assert_totals(replay.finish());

        let ids = |phase| events.iter().filter(|event| event.ph == phase).map(|event| event.id).collect::<Vec<_>>();
        assert_eq!(ids('s'), ids('f'));
        assert!(!sample.is_whole() || ids('s').len() as u64 == sample.matched_messages());
    });
}

#[test]
fn counters_and_markers_are_there() {
    let events = events(&Sample::new(vec!["haskell".into()]).unwrap());
    let has = |phase, start| events.iter().any(|e| e.ph == phase && e.name.as_ref().unwrap().starts_with(start));
    assert!(has('C', "Heap") && has('i', "round 150"));
}
