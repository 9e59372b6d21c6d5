//! What there is to say about a whole run, as pairs of a label and a text.

use std::collections::BTreeMap;

use raceway_core::{FactValue, Run, TimeRange};

use crate::{names, part, units};

pub type Pairs = Vec<(String, String)>;

/// A range on the run's clock, with its length. A profile knows only the length.
pub fn period(run: &Run, range: TimeRange) -> String {
    if !run.has_timeline() {
        return units::duration(range.duration());
    }
    format!("{} ({})", units::duration(range.duration()), units::interval(range.start - run.origin(), range.duration()))
}

pub fn overview(run: &Run) -> Pairs {
    let kinds = run.lane_kinds().into_iter().map(|kind| {
        format!("{} {}", units::count(run.lanes.iter().filter(|lane| lane.kind == kind).count() as u64), kind.name())
    });
    let messages = &run.events.messages;
    let volume =
        if messages.sent_bytes > 0 { format!(", {}", units::bytes(messages.sent_bytes)) } else { String::new() };
    let collectives = run.events.collectives.len() as u64;
    let own = [
        ("File", Some(run.path.display().to_string())),
        ("Format", Some(run.format_name.into())),
        ("Lanes", Some(kinds.reduce(|all, kind| format!("{all}, {kind}")).unwrap_or("none".into()))),
        ("Loaded part", part::loaded(run)),
        ("Duration", (!run.extent.is_empty()).then(|| units::duration(run.extent.duration()))),
        (
            "Time unit",
            run.assumed_time_unit.map(|unit| format!("{} (assumed: the file does not say)", units::duration(unit))),
        ),
        ("Main phase", run.main_phase.map(|phase| period(run, phase))),
        ("Records", run.records.map(units::count)),
        ("Messages sent", (messages.sends > 0).then(|| units::count(messages.sends) + &volume)),
        ("Collective calls", (collectives > 0).then(|| units::count(collectives))),
    ];
    let own = own.into_iter().filter_map(|(label, text)| Some((label.into(), text?)));
    own.chain(run.metadata.iter().cloned()).map(printable).collect()
}

pub fn facts(run: &Run) -> Pairs {
    let text = |value| match value {
        FactValue::Count(count) => units::count(count),
        FactValue::Bytes(bytes) => units::bytes(bytes),
        FactValue::Time(ns) => units::duration(ns),
        FactValue::Percent(percent) => units::percent(percent / 100.0),
    };
    run.facts.iter().map(|fact| (fact.label.clone(), text(fact.value))).collect()
}

/// The counters of each name, with the number and range of their values.
pub fn counters(run: &Run) -> Pairs {
    let mut by_name = BTreeMap::new();
    for counter in &run.events.counters {
        let (count, low, high) = by_name.entry((&counter.name, &counter.unit)).or_insert((0, f64::MAX, f64::MIN));
        *count += counter.points.len();
        counter.points.iter().for_each(|&(_, value)| (*low, *high) = (low.min(value), high.max(value)));
    }
    let pairs = by_name.into_iter().filter(|(_, (count, ..))| *count > 0).map(|((name, unit), (count, low, high))| {
        let [low, high] = [low, high].map(|value| units::measured(value, unit));
        (name.clone(), format!("{}, from {low} to {high}", units::counted(count, "value")))
    });
    pairs.map(printable).collect()
}

fn printable((label, text): (String, String)) -> (String, String) {
    (names::printable(&label).into(), names::printable(text.trim_end()).into())
}
