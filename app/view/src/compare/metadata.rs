//! What the runs say about themselves, side by side.

use std::sync::Arc;

use raceway_core::{Run, Sheet, Value};
use rustc_hash::FxHashMap;

use crate::info;

/// A column for each run, and how many rows differ. Those come first.
pub fn metadata(runs: &[Arc<Run>], names: &[String]) -> (Sheet, usize) {
    let (mut rows, mut row_of) = (Vec::<Vec<Value>>::new(), FxHashMap::default());
    for pairs_of in [info::overview, info::facts] {
        for (index, run) in runs.iter().enumerate() {
            // A label can come more than once.
            let mut seen = FxHashMap::<String, usize>::default();
            for (label, text) in pairs_of(run) {
                let repeat = *seen.entry(label.clone()).and_modify(|count| *count += 1).or_default();
                let row = *row_of.entry((label.clone(), repeat)).or_insert(rows.len());
                if row == rows.len() {
                    rows.push([label.into()].into_iter().chain(runs.iter().map(|_| Value::Missing)).collect());
                }
                rows[row][1 + index] = text.into();
            }
        }
    }
    let is_shared = |row: &Vec<Value>| row[2..].iter().all(|text| *text == row[1]);
    rows.sort_by_key(is_shared);
    let differing = rows.partition_point(|row| !is_shared(row));
    let titles = ["Differences first".to_string()].into_iter().chain(names.iter().cloned());
    let mut sheet = Sheet::new(titles.map(|title| (title, "")));
    rows.into_iter().for_each(|row| sheet.push(row));
    (sheet, differing)
}
