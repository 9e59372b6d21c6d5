//! Parquet shards, made under `mpirun` and read by DuckDB and Spark.

use std::path::Path;

use anyhow::{Context, Result};

use crate::bench::{Bench, Trace};
use crate::generate::Format;
use crate::inputs::{GHC, OTF2, OTF2_4096, TAU};
use crate::measure::{Contender, output_of};
use crate::programs::installed;
use crate::report::time;
use crate::summary::{Routine, Summary, same};

const EXPORT: &str = "export PATH --format parquet";

/// Each query gives a name and three numbers.
const FROM_MESSAGES: &str = "SELECT 'messages', count(*), sum(bytes), 0 FROM messages";
const FROM_SHARDS: &str = "SELECT 'messages', sum(run_sends), sum(run_sent_bytes), 0 FROM shards";
/// Idle and unrecorded time are not among the routines of `summary`.
const FROM_TOTALS: &str = "SELECT name, sum(calls), sum(exclusive_ns), sum(inclusive_ns) \
    FROM totals JOIN routines USING (routine) \
    WHERE is_primary AND NOT (is_filler AND class IN ('idle', 'unknown')) GROUP BY routine, name";
/// A row without calls can stand for the time between spans.
const FROM_SPANS: &str = "SELECT name, count(*) FILTER (WHERE is_call), sum(exclusive_ns), \
    sum(duration_ns) FILTER (WHERE is_outermost) FROM spans JOIN routines USING (routine) \
    WHERE is_primary AND has_calls GROUP BY routine, name";

pub fn run(bench: &Bench) -> Result<()> {
    bench.report.table(
        "Shards",
        "Time and memory of an export to Parquet, whole and in a number of shards that does not divide the lanes. Each \
         engine then adds up the routine table and the messages from the shards, which must equal `summary`.",
        "Input | Lanes | Shards | Whole | Shard 0 | All under `mpirun` | DuckDB | Spark",
    );
    for input in bench.chosen(&[&[OTF2, OTF2_4096, GHC, TAU]]) {
        bench.report.row(input.name, || row(bench, &bench.trace(&input, 1.0)?));
    }
    Ok(())
}

fn row(bench: &Bench, trace: &Trace) -> Result<Vec<String>> {
    let shards = (3..).find(|&shards| !trace.lanes.is_multiple_of(shards)).unwrap_or_default();
    let exports = [format!("{EXPORT} -o out"), format!("{EXPORT} -o out --shard 0/{shards}")];
    let usages = bench.repeat(0.2).in_turn(&mut exports.map(|arguments| bench.job(bench.cli(&arguments, trace))))?;
    let mut cells = vec![trace.lanes.to_string(), shards.to_string(), usages[0].to_string(), usages[1].to_string()];

    let folder = tempfile::tempdir_in(&bench.scratch)?;
    match export_under_mpirun(bench, trace, shards, &folder.path().join("tables")) {
        Ok(seconds) => cells.push(time(seconds)),
        Err(error) => return Ok([cells, vec![bench.report.excuse(&error)]].concat()),
    }
    let (queries, expected) = questions(trace, &bench.summary(trace)?);
    for engine in [duckdb, spark] {
        let checked = engine(folder.path(), &queries).and_then(|answer| check(&expected, &answer));
        cells.push(
            checked.map_or_else(|error| bench.report.excuse(&error), |()| format!("{} rows equal", expected.len())),
        );
    }
    Ok(cells)
}

fn export_under_mpirun(bench: &Bench, trace: &Trace, shards: u64, tables: &Path) -> Result<f64> {
    let (mut mpirun, export) = (installed("mpirun", "openmpi-bin")?, bench.cli(EXPORT, trace));
    // Containers run as root. All ranks are on this machine, whatever its number of cores.
    mpirun.args("--allow-run-as-root --oversubscribe --bind-to none --mca oob_tcp_if_include lo".split(' '));
    mpirun.args(["-n", &shards.to_string(), "sh", "-c"]);
    mpirun.args([r#"exec "$@" --shard $OMPI_COMM_WORLD_RANK/$OMPI_COMM_WORLD_SIZE"#, "sh"]);
    mpirun.arg(export.get_program()).args(export.get_args()).arg("-o").arg(tables);
    Ok(bench.job(mpirun).run()?.seconds)
}

/// Returns the queries, and the lines that they should give together.
fn questions(trace: &Trace, summary: &Summary) -> (String, Vec<String>) {
    let line = |routine: &Routine| {
        let [calls, exclusive, inclusive] =
            [routine.calls, routine.exclusive_ns, routine.inclusive_ns].map(Option::unwrap_or_default);
        format!("{}\t{calls}\t{exclusive}\t{inclusive}", routine.name)
    };
    let messages = format!("messages\t{}\t{}\t0", summary.messages.count, summary.messages.bytes);
    let mut queries = vec![FROM_SHARDS, FROM_TOTALS];
    let mut lines = Vec::from_iter(summary.routines.iter().map(line).chain([messages.clone()]));
    if trace.input.format.has_spans() {
        queries.push(FROM_SPANS);
        lines.extend(summary.routines.iter().filter(|routine| routine.calls.is_some()).map(line));
    }
    // A Charm++ broadcast is one send, but a row of `messages` for each receiver.
    if trace.input.format != Format::CharmLogs {
        queries.push(FROM_MESSAGES);
        lines.push(messages);
    }
    lines.sort();
    (queries.join("; "), lines)
}

fn check(expected: &[String], answer: &str) -> Result<()> {
    // The sum of no rows is null.
    let answer = answer.replace("\tNULL", "\t0");
    let mut lines: Vec<_> = answer.lines().collect();
    lines.sort();
    expected.iter().zip(&lines).try_for_each(|(ours, theirs)| same("row", &**ours, theirs))?;
    same("rows", expected.len(), lines.len())
}

/// `view` says how an engine makes a view of `TABLE`.
fn script(view: &str, queries: &str) -> String {
    String::from_iter(["routines", "totals", "spans", "messages", "shards"].map(|table| view.replace("TABLE", table)))
        + queries
}

fn duckdb(folder: &Path, queries: &str) -> Result<String> {
    let mut duckdb = installed("duckdb", "duckdb-cli from PyPI")?;
    duckdb.args(["-list", "-noheader", "-separator", "\t", "-nullvalue", "NULL", "-c"]);
    duckdb.arg(script("CREATE VIEW TABLE AS FROM 'tables/TABLE/*.parquet'; ", queries));
    output_of(duckdb.current_dir(folder)).context("DuckDB")
}

fn spark(folder: &Path, queries: &str) -> Result<String> {
    let mut spark = installed("spark-sql", "pyspark from PyPI, and a Java runtime")?;
    spark.args("--master local[*] --conf spark.ui.enabled=false --silent -e".split(' '));
    spark.arg(script("CREATE TEMPORARY VIEW TABLE USING parquet OPTIONS (path 'tables/TABLE'); ", queries));
    output_of(spark.env("SPARK_LOCAL_IP", "127.0.0.1").current_dir(folder)).context("Spark")
}
