use std::path::Path;
use std::process::Command;

use raceway_core::RoutineId;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{Sample, corpus, load, output_of};

/// The rows of each query. Each table is a view of all its files.
fn answers<const N: usize>(folder: &Path, queries: [&str; N]) -> [Vec<Value>; N] {
    let tables = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let views: String = tables.map(|table| format!("CREATE VIEW {table} AS FROM '{table}/*.parquet';")).collect();
    let copies = (0..).zip(queries).map(|(index, query)| format!("COPY ({query}) TO '../{index}.json' (ARRAY);"));
    output_of(
        Command::new("duckdb")
            .current_dir(folder)
            .args(["-no-init", "-bail", "-c"])
            .arg(views + &copies.collect::<String>()),
    );
    std::array::from_fn(|index| {
        serde_json::from_slice(&std::fs::read(folder.join(format!("../{index}.json"))).unwrap()).unwrap()
    })
}

/// Some keys of some rows, in an order that does not depend on theirs.
fn picked<'a>(rows: impl IntoIterator<Item = &'a Value>, keys: &[&str]) -> Vec<String> {
    let mut rows: Vec<_> =
        rows.into_iter().map(|row| Value::from_iter(keys.iter().map(|&key| row[key].clone())).to_string()).collect();
    rows.sort();
    rows
}

const FROM_TOTALS: &str = "
    SELECT layer, name, class, sum(calls)::BIGINT calls, sum(exclusive_ns)::BIGINT exclusive_ns,
           sum(inclusive_ns)::BIGINT inclusive_ns, sum(exclusive_count) exclusive_count
    FROM totals JOIN routines USING (routine) WHERE NOT is_filler OR class NOT IN ('idle', 'unknown')
    GROUP BY routine, layer, name, class";

const FROM_SPANS: &str = "
    SELECT layer, name, class, sum(exclusive_ns)::BIGINT exclusive_ns, if(has_calls, sum(is_call::INT)::BIGINT, NULL) calls,
           coalesce(sum(duration_ns) FILTER (is_outermost), 0)::BIGINT inclusive_ns
    FROM spans JOIN routines USING (routine) WHERE is_primary AND (NOT is_filler OR class NOT IN ('idle', 'unknown'))
    GROUP BY routine, layer, name, class, has_calls HAVING calls > 0 OR sum(duration_ns) > 0";

const OF_THE_RUN: &str = "
    SELECT (SELECT count(*) FROM lanes) lanes, (SELECT count(*) FROM shards) shards,
           (SELECT {'count': sum(run_sends)::BIGINT, 'bytes': sum(run_sent_bytes)::BIGINT} FROM shards) sends,
           (SELECT {'count': count(*), 'bytes': coalesce(sum(bytes), 0)::BIGINT} FROM messages) messages,
           (SELECT count(*) FROM counters) points, (SELECT count(*) FROM markers) markers";

fn check(sample: &Sample, shards: u32) {
    let folder = tempfile::tempdir().unwrap();
    let (out, arguments, summary) = (folder.path().join("out"), &sample.arguments, &sample.summary);
    match shards {
        1 => sample.export("parquet", &out, &[]),
        _ => (0..shards)
            .into_par_iter()
            .for_each(|i| sample.export("parquet", &out, &[&format!("--shard={i}/{shards}")])),
    }
    let [totals, spans, run] = answers(&out, [FROM_TOTALS, FROM_SPANS, OF_THE_RUN]);

    let keys = ["layer", "name", "class", "calls", "exclusive_ns", "inclusive_ns"];
    assert_eq!(picked(&totals, &keys), picked(sample.routines(), &keys), "{arguments:?}");
    let counted = |rows: &[Value]| rows.iter().filter_map(|row| row["exclusive_count"].as_f64()).sum::<f64>();
    assert!((counted(&totals) - counted(sample.routines())).abs() <= counted(&totals).abs() * 1e-9, "{arguments:?}");
    if sample.is_trace() {
        let primary = sample.routines().iter().filter(|row| row["layer"] == summary["layers"][0]["id"]);
        // The time between a scheduler's spans has a row, but is no span.
        let gap = load(&arguments[0]).layers[0].routine(RoutineId::GAP).name.clone();
        let primary = primary.filter(|row| row["name"] != gap || !row["calls"].is_null());
        assert_eq!(picked(&spans, &keys), picked(primary, &keys), "{arguments:?}");
    }

    let (run, matched) = (&run[0], sample.matched_messages());
    assert_eq!(
        [&run["lanes"], &run["shards"], &run["sends"]],
        [&summary["lanes"], &json!(shards), &summary["messages"]]
    );
    if sample.is_whole() {
        assert_eq!(run["messages"]["count"], matched, "{arguments:?}");
        assert!(summary["messages"]["count"] != matched || run["messages"] == summary["messages"], "{arguments:?}");
        summary["facts"]
            .get("metric_values")
            .into_iter()
            .for_each(|values| assert_eq!(run["points"], *values, "{arguments:?}"));
        summary["facts"]
            .get("markers")
            .into_iter()
            .for_each(|markers| assert_eq!(run["markers"], *markers, "{arguments:?}"));
    }
}

#[test]
#[ignore = "needs duckdb and RACEWAY_CORPUS"]
fn duckdb_gets_the_tables_of_the_summary_from_all_shards() {
    corpus().par_iter().for_each(|sample| check(sample, if sample.is_whole() { 3 } else { 1 }));
}
