//! Holds each fixture against the totals of its format's own tool.

use raceway_core::{FactValue, Totals};
use serde_json::Value;

use crate::common::{fixture, load, totals};

fn check(name: &str, layers: &[&str]) {
    let expected: Value = serde_json::from_slice(&std::fs::read(fixture(name).join("expected.json")).unwrap()).unwrap();
    let run = load(&fixture(name).join(expected["open"].as_str().unwrap()));
    assert_eq!(run.format_id, expected["format"]);
    assert_eq!(run.lanes.len(), expected["lanes"]);
    assert_eq!(run.records, expected["records"].as_u64());
    assert_eq!(run.events.messages.sends, expected["messages"]["count"].as_u64().unwrap_or(0));
    assert_eq!(run.events.messages.sent_bytes, expected["messages"]["bytes"].as_u64().unwrap_or(0));

    let shared_facts: Vec<_> =
        run.facts.iter().filter_map(|f| Some((f, expected["facts"][&f.key].as_f64()?))).collect();
    assert!(shared_facts.len() >= 3);
    for (fact, wanted) in shared_facts {
        let got = match fact.value {
            FactValue::Count(count) | FactValue::Bytes(count) => count as f64,
            FactValue::Time(ns) => ns as f64,
            FactValue::Percent(percent) => (percent * 1e6).round() / 1e6,
        };
        assert_eq!(got, wanted, "{}", fact.key);
    }
    if let Some(latency) = expected["facts"]["message_latency_ns"].as_i64() {
        assert_eq!(run.events.messages.matched.iter().map(|m| m.received - m.sent).sum::<i64>(), latency);
    }

    for (routine, wanted) in expected["routines"].as_object().into_iter().flatten() {
        let [calls, inclusive, exclusive] =
            ["calls", "inclusive_ns", "exclusive_ns"].map(|k| wanted[k].as_i64().unwrap());
        let got = layers.iter().find_map(|layer| totals(&run, layer, routine));
        assert_eq!(got, Some(Totals { calls, inclusive, exclusive }), "{name}: {routine}");
    }
}

#[test]
fn eventlogs_agree_with_ghc_events() {
    for name in ["example-haskell", "ghc-stress", "ghc-profiled"] {
        check(name, &["elapsed"]);
    }
}

#[test]
fn otf2_archives_agree_with_libotf2() {
    for name in ["example-mpi", "otf2-every-record", "otf2-big-endian", "otf2-eztrace"] {
        check(name, &["calls"]);
    }
}

#[test]
fn charm_summaries_agree_with_projections() {
    for name in ["example-charm", "charm-phases", "charm-mixed-bins", "charm-version2", "charm-sumonly"] {
        check(name, &["entries", "packing"]);
    }
}
