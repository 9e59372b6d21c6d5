//! Holds each fixture against the totals of its format's own tool.

use raceway_core::FactValue;
use serde_json::Value;

use crate::common::{fixture, load, totals};

/// A routine must be in one of `layers`.
fn check(name: &str, layers: &[&str]) {
    let expected: Value = serde_json::from_slice(&std::fs::read(fixture(name).join("expected.json")).unwrap()).unwrap();
    let run = load(&fixture(name).join(expected["open"].as_str().unwrap()));
    assert_eq!(run.format_id, expected["format"]);
    assert_eq!(run.lanes.len(), expected["lanes"]);
    let messages = &run.events.messages;
    for (got, wanted) in [
        (run.records, &expected["records"]),
        (Some(messages.sends), &expected["messages"]["count"]),
        (Some(messages.sent_bytes), &expected["messages"]["bytes"]),
    ] {
        assert!(wanted.is_null() || got == wanted.as_u64(), "{name}: {got:?} is not {wanted}");
    }

    let shared_facts: Vec<_> =
        run.facts.iter().filter_map(|f| Some((f, expected["facts"][&f.key].as_f64()?))).collect();
    assert!(!shared_facts.is_empty() || expected["routines"].is_object());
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
        let got = layers
            .iter()
            .find_map(|layer| totals(&run, layer, routine))
            .unwrap_or_else(|| panic!("{name}: no {routine}"));
        assert_eq!(got.calls, wanted["calls"], "{name}: {routine}");
        for (got, key) in [(got.inclusive, "inclusive_ns"), (got.exclusive, "exclusive_ns")] {
            // A reference that counts in floating point, or from the program's own clock, says how close it is.
            let wanted = wanted[key].as_f64().unwrap();
            let slack =
                expected["tolerance"].as_f64().map_or(0.0, |tolerance| tolerance * wanted + run.lanes.len() as f64);
            assert!((got as f64 - wanted).abs() <= slack, "{name}: {routine}: {key} is {got}, not {wanted}");
        }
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

#[test]
fn charm_logs_agree_with_projections() {
    for name in ["charm-logs", "charm-logs-gzip"] {
        check(name, &["entries"]);
    }
}

#[test]
fn eden_archives_agree_with_ghc_events() {
    for name in ["eden-stored", "eden-deflate"] {
        check(name, &[]);
    }
}

#[test]
fn otf1_traces_agree_with_libotf() {
    for name in ["otf1-long", "otf1-zlib"] {
        check(name, &["calls"]);
    }
}

#[test]
fn tau_profiles_agree_with_paraprof() {
    for name in ["example-tau", "tau-metrics", "tau-sampling", "tau-odd-names", "tau-xml", "tau-snapshots", "tau-ppk"] {
        check(name, &["timers", "samples"]);
    }
}

#[test]
fn tau_traces_agree_with_taus_reader() {
    for name in ["tau-trace", "tau-trace-wide"] {
        check(name, &["calls"]);
    }
}

#[test]
fn qr_mumps_pictures_agree_with_the_programs_own_log() {
    for name in ["qrm-labels", "qrm-long"] {
        check(name, &["tasks"]);
    }
}

#[test]
fn a_paje_trace_agrees_with_pj_dump() {
    check("paje", &["states", "thread-state"]);
}
