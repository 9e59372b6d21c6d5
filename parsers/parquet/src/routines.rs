//! The tables of routines and of their totals on each lane.

use std::io::Result;

use raceway_core::query::{Scope, fold_lanes};
use raceway_core::{LayerId, RoutineId, Unit};
use raceway_writing::Cut;

use crate::Share;

/// Numbers the routines of all layers by layer and name. A parser's own ids can differ from one load to the next, and
/// shards must agree.
pub struct RoutineNumbers {
    in_order: Vec<(LayerId, RoutineId)>,
    /// By layer and routine.
    numbers: Vec<Vec<i64>>,
}

impl RoutineNumbers {
    pub fn new(cut: &Cut) -> Self {
        let run = cut.run;
        let of_layer =
            |&layer: &LayerId| (0..run.layer(layer).routines.len() as u32).map(move |id| (layer, RoutineId(id)));
        let mut in_order: Vec<_> = cut.layers.iter().flat_map(of_layer).collect();
        in_order.sort_by_key(|&(layer, id)| {
            let routine = run.layer(layer).routine(id);
            (layer.0, &routine.name, routine.is_filler, routine.class)
        });
        let mut numbers: Vec<_> = run.layers.iter().map(|layer| vec![0; layer.routines.len()]).collect();
        (0..).zip(&in_order).for_each(|(number, (layer, id))| numbers[layer.0][id.index()] = number);
        Self { in_order, numbers }
    }

    /// By routine.
    pub fn of(&self, layer: LayerId) -> &[i64] {
        &self.numbers[layer.0]
    }
}

pub fn names(share: &Share) -> Result<()> {
    let columns = [
        "int64 routine",
        "binary name (STRING)",
        "binary layer (STRING)",
        "boolean is_primary",
        "binary class (STRING)",
        "optional binary family (STRING)",
        "boolean is_filler",
        "boolean has_calls",
        "optional binary file (STRING)",
        "optional int64 line",
    ];
    share.table(("routines", 0), columns, |table| {
        (0i64..).zip(&share.numbers.in_order).filter(|_| share.has(None)).try_for_each(|(number, &(layer_id, id))| {
            let layer = share.cut.run.layer(layer_id);
            let routine = layer.routine(id);
            table.push([
                number.into(),
                routine.name.as_str().into(),
                layer.info.id.as_str().into(),
                (layer_id == LayerId::PRIMARY).into(),
                routine.class.id().into(),
                Some(&*routine.group).filter(|group| !group.is_empty()).into(),
                routine.is_filler.into(),
                (layer.info.counts_calls && !routine.is_filler).into(),
                routine.source.as_ref().map(|source| source.file.as_str()).into(),
                routine.source.as_ref().and_then(|source| source.line).into(),
            ])
        })
    })
}

/// Every kind of run has these, and a count is never in a column for a time.
pub fn totals(share: &Share) -> Result<()> {
    let Share { cut, lanes, .. } = share;
    let columns = [
        "int64 lane",
        "int64 routine",
        "optional int64 calls",
        "optional int64 exclusive_ns",
        "optional int64 inclusive_ns",
        "optional double exclusive_count",
        "optional double inclusive_count",
    ];
    share.table(("totals", 0), columns, |table| {
        for &id in &cut.layers {
            let (layer, scope) = (cut.run.layer(id), Scope { layer: id, period: cut.period, lanes: lanes.clone() });
            let rows = fold_lanes(cut.run, &scope, |rows: &mut Vec<_>, lane| {
                rows.extend(lane.rows.iter().map(|&(routine, totals)| (lane.lane, routine, totals)));
            });
            for (lane, routine, totals) in rows.into_iter().flatten() {
                let calls = (layer.info.counts_calls && !layer.routine(routine).is_filler).then_some(totals.calls);
                let [exclusive, inclusive] = [totals.exclusive, totals.inclusive].map(|value| match layer.unit {
                    Unit::Nanoseconds => (Some(value), None),
                    Unit::Count { step } => (None, Some(value as f64 * step)),
                });
                table.push([
                    lane.into(),
                    share.numbers.of(id)[routine.index()].into(),
                    calls.into(),
                    exclusive.0.into(),
                    inclusive.0.into(),
                    exclusive.1.into(),
                    inclusive.1.into(),
                ])?;
            }
        }
        Ok(())
    })
}
