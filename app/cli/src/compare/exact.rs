//! A comparison for other programs to read.

use raceway_core::Value;
use raceway_view::compare::{Comparison, Row, Scaling, Stage};
use raceway_view::sheet::delimited;
use serde_json::{Map, json};

const KEYS: [&str; 7] = [
    "calls",
    "exclusive_ns",
    "inclusive_ns",
    "per_worker_ns",
    "exclusive_count",
    "inclusive_count",
    "per_worker_count",
];

/// Useful routines first, each stage by its largest growth per worker. Idle and unrecorded time are not routines.
fn routines(comparison: &Comparison) -> Vec<&Row> {
    let place = |row: &Row| (Stage::of(comparison.routine(row).class), comparison.routine(row).class);
    let growth = |row: &Row| (1..row.sides.len()).map(|run| comparison.growth(row, run)).fold(f64::MIN, f64::max);
    let mut rows: Vec<_> = comparison.rows.iter().filter(|row| !comparison.routine(row).is_absence()).collect();
    rows.sort_by(|one, other| place(one).cmp(&place(other)).then(growth(other).total_cmp(&growth(one))));
    rows
}

/// Under `KEYS`. A count is never under a key for a time.
fn values(comparison: &Comparison, row: &Row, run: usize) -> [Value<'static>; KEYS.len()] {
    let mut values = [const { Value::Missing }; _];
    if let Some(side) = row.sides[run] {
        values[0] = comparison.counted(row, run).map_or(Value::Missing, |side| Value::Count(side.totals.calls));
        let amount = |value| raceway_view::sheet::amount(comparison.matching.layer(run).unit, value);
        let own = [
            amount(side.totals.exclusive),
            amount(side.totals.inclusive),
            comparison.amount(comparison.per_worker(row, run)),
        ];
        values[if comparison.is_time() { 1 } else { 4 }..][..own.len()].clone_from_slice(&own);
    }
    values
}

pub fn json(comparison: &Comparison) -> serde_json::Value {
    let (matching, scaling) = (&comparison.matching, Scaling::new(comparison));
    let runs = matching.runs.iter().enumerate().map(|(index, run)| {
        let mut entry = json!({
            "name": comparison.names[index],
            "path": run.path.to_string_lossy(),
            "format": run.format_id,
            "layer": matching.layer(index).info.id,
            "lanes": comparison.lanes(index),
            "duration_ns": comparison.profiles[index].range.duration(),
            "sentence": (index > 0).then(|| comparison.sentence(index)),
            "warnings": run.warnings,
        });
        let figures = scaling.points.iter().position(|point| point.run == index).map(|row| scaling.runs.row(row));
        for (column, key) in (Scaling::FIRST_FIGURE..).zip(Scaling::FIGURE_KEYS) {
            entry[key] = json!(figures.map(|row| &row[column]));
        }
        entry
    });
    let routines = routines(comparison).into_iter().map(|row| {
        let (routine, sides) = (comparison.routine(row), 0..row.sides.len());
        let mut entry = Map::from_iter([
            ("name".into(), json!(routine.name)),
            ("class".into(), json!(routine.class.id())),
            ("guessed_match".into(), json!(matching.is_guess(row.entry))),
        ]);
        let values: Vec<_> = sides.map(|run| values(comparison, row, run)).collect();
        for (index, key) in KEYS.into_iter().enumerate().take(if comparison.is_time() { 4 } else { KEYS.len() }) {
            entry.insert(key.into(), values.iter().map(|side| json!(side[index])).collect());
        }
        entry
    });
    json!({"runs": runs.collect::<Vec<_>>(), "routines": routines.collect::<Vec<_>>()})
}

pub fn csv(comparison: &Comparison) -> std::io::Result<Vec<u8>> {
    let lines = routines(comparison).into_iter().flat_map(|row| {
        let (routine, is_guess) = (comparison.routine(row), comparison.matching.is_guess(row.entry));
        comparison.names.iter().enumerate().map(move |(run, name)| {
            let texts: [&str; 4] = [&routine.name, routine.class.id(), if is_guess { "true" } else { "false" }, name];
            texts.map(Value::from).into_iter().chain(values(comparison, row, run))
        })
    });
    delimited(b',', ["name", "class", "guessed_match", "run"].into_iter().chain(KEYS), lines)
}
