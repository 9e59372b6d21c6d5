use std::cell::RefCell;
use std::io::Write;

use raceway_core::{Class, FactValue, LayerId};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value, json};

use super::Summary;
use super::exact::{self, Exact};

/// Tables are written a row at a time, since those of all lanes can have millions.
pub fn write(summary: &Summary, out: &mut impl Write) -> std::io::Result<()> {
    let mut serializer = serde_json::Serializer::pretty(&mut *out);
    let mut document = serializer.serialize_map(None)?;
    for (key, value) in about_the_run(summary).as_object().into_iter().flatten() {
        document.serialize_entry(key, value)?;
    }
    for (key, table) in [("routines", exact::totals(summary))].into_iter().chain(exact::added(summary)) {
        document.serialize_entry(key, &Objects(RefCell::new(table)))?;
    }
    document.end()?;
    writeln!(out)
}

fn about_the_run(summary: &Summary) -> Value {
    let (run, primary) = (&summary.run, &summary.primary);
    let utilization = primary.utilization(run).into_iter().map(|(kind, lanes, times)| {
        let mut entry = Map::from_iter([("kind".into(), kind.id().into()), ("lanes".into(), lanes.into())]);
        entry.extend(Class::ALL.map(|class| (exact::class_key(class), times[class].into())));
        entry
    });
    let layers = summary.totals.iter().map(|&(id, ref profile)| {
        let (info, is_primary) = (&run.layer(id).info, id == LayerId::PRIMARY);
        json!({"id": info.id, "name": info.name, "primary": is_primary, "approximate": profile.is_approximate})
    });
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
        "messages": {"count": run.events.messages.sends, "bytes": run.events.messages.sent_bytes},
        "facts": facts.collect::<Map<_, _>>(),
        "metadata": run.metadata.iter().map(|(name, value)| (name.clone(), json!(value))).collect::<Map<_, _>>(),
        "warnings": run.warnings,
    })
}

/// A table as an array of objects.
struct Objects<'a>(RefCell<Exact<'a>>);

impl Serialize for Objects<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Exact { keys, rows } = &mut *self.0.borrow_mut();
        serializer.collect_seq(rows.map(|row| Object(keys, row)))
    }
}

struct Object<'a>(&'a [String], Vec<raceway_core::Value<'a>>);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(&self.1))
    }
}
