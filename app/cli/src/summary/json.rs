use raceway_core::query::Row;
use raceway_core::{Class, FactValue};
use raceway_view::table::{Table, Value as Cell, export_keys};
use serde_json::{Map, Value, json};

use super::Summary;

pub fn document(summary: &Summary) -> Value {
    let (run, primary) = (&summary.run, summary.primary());
    let utilization = primary.utilization(run).into_iter().map(|(kind, lanes, times)| {
        let mut entry = Map::from_iter([("kind".into(), kind.id().into()), ("lanes".into(), lanes.into())]);
        entry.extend(Class::ALL.map(|class| (format!("{}_ns", class.id()), times[class].into())));
        entry
    });
    let layers = summary.tables().enumerate().map(|(index, Table { layer, profile })| {
        json!({"id": layer.info.id, "name": layer.info.name, "primary": index == 0, "approximate": profile.is_approximate})
    });
    let routines =
        summary.tables().flat_map(|table| table.profile.rows.iter().filter_map(move |row| routine(table, row)));
    let facts = run.facts.iter().map(|fact| {
        let value = match fact.value {
            FactValue::Count(count) | FactValue::Bytes(count) => count.into(),
            FactValue::Time(ns) => ns.into(),
            FactValue::Percent(percent) => percent.into(),
        };
        (fact.key.clone(), value)
    });
    let on_shown_clock = |time| time - run.origin();
    json!({
        "format": run.format_id,
        "path": run.path.to_string_lossy(),
        "lanes": primary.lanes.len(),
        "records": run.records,
        "start_ns": on_shown_clock(primary.range.start),
        "duration_ns": primary.range.duration(),
        "main_phase": run.main_phase.map(|phase| json!({"start_ns": on_shown_clock(phase.start), "duration_ns": phase.duration()})),
        "assumed_time_unit_ns": run.assumed_time_unit,
        "utilization": utilization.collect::<Vec<_>>(),
        "layers": layers.collect::<Vec<_>>(),
        "routines": routines.collect::<Vec<_>>(),
        "messages": {"count": run.events.messages.sends, "bytes": run.events.messages.sent_bytes},
        "facts": facts.collect::<Map<_, _>>(),
        "metadata": run.metadata.iter().map(|(name, value)| (name.clone(), json!(value))).collect::<Map<_, _>>(),
        "warnings": run.warnings,
    })
}

/// Idle and unrecorded time are not routines. They are under `utilization`.
fn routine(table: Table, row: &Row) -> Option<Map<String, Value>> {
    let routine = table.routine(row);
    if routine.is_filler && matches!(routine.class, Class::Idle | Class::Unknown) {
        return None;
    }
    let values = table.exported(row).map(|value| match value {
        Cell::Missing => Value::Null,
        Cell::Text(text) => text.into(),
        Cell::Count(number) | Cell::Time(number) => number.into(),
        Cell::Amount(number) | Cell::Share(number) => number.into(),
    });
    Some(export_keys().map(String::from).zip(values).collect())
}
