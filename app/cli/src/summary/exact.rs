//! The tables with exact values, which JSON and CSV share.

use raceway_core::{Class, LaneId, Statistics, UserEvent, Value};
use raceway_view::names;

use super::Summary;
use super::routines::Listing;

pub struct Exact<'a> {
    pub keys: Vec<String>,
    pub rows: Box<dyn Iterator<Item = Vec<Value<'a>>> + 'a>,
}

impl<'a> Exact<'a> {
    fn new(keys: impl IntoIterator<Item = impl Into<String>>, rows: impl Iterator<Item = Vec<Value<'a>>> + 'a) -> Self {
        Self { keys: keys.into_iter().map(Into::into).collect(), rows: Box::new(rows) }
    }
}

const LANE_KEYS: [&str; 2] = ["lane", "lane_name"];
const EVENT_KEYS: [&str; 6] = ["name", "count", "min", "max", "mean", "deviation"];

pub fn totals<'a>(summary: &'a Summary) -> Exact<'a> {
    Exact::new(Listing::keys(), summary.listings(&summary.totals).flat_map(|listing| rows(summary, listing)))
}

/// The tables that options add, with their keys in JSON. The last is the one for CSV.
pub fn added<'a>(summary: &'a Summary) -> Vec<(&'static str, Exact<'a>)> {
    let arguments = summary.arguments;
    let tables = [
        arguments.mean.then(|| ("mean_routines", means(summary))),
        arguments.per_lane.then(|| ("lane_routines", lane_routines(summary))),
        arguments.user_events.then(|| ("user_events", user_events(summary))),
        (arguments.user_events && arguments.per_lane).then(|| ("lane_user_events", lane_user_events(summary))),
        arguments.bins.map(|_| ("bins", bins(summary))),
    ];
    tables.into_iter().flatten().collect()
}

/// JSON has idle and unrecorded time under `utilization`.
fn rows<'a>(summary: &Summary, listing: Listing<'a>) -> impl Iterator<Item = Vec<Value<'a>>> + use<'a> {
    let listing = if summary.arguments.json { listing.routines_only() } else { listing };
    (0..listing.lines.len()).map(move |index| listing.exact(&listing.lines[index]))
}

fn means<'a>(summary: &'a Summary) -> Exact<'a> {
    Exact::new(Listing::keys(), summary.listings(&summary.totals).flat_map(|listing| rows(summary, listing.mean())))
}

fn lane_cells(summary: &Summary, lane: Option<LaneId>) -> [Value<'static>; 2] {
    lane.map_or([Value::Missing, Value::Missing], |id| {
        [Value::Count(id.0.into()), names::lane(&summary.run, id).into()]
    })
}

fn lane_routines<'a>(summary: &'a Summary) -> Exact<'a> {
    let rows = summary.lanes.iter().flat_map(move |(lane, profiles)| {
        let cells = lane_cells(summary, Some(*lane));
        let rows = summary.listings(profiles).flat_map(move |listing| rows(summary, listing));
        rows.map(move |row| cells.iter().cloned().chain(row).collect())
    });
    Exact::new(LANE_KEYS.into_iter().chain(Listing::keys()), rows)
}

/// Under `EVENT_KEYS`.
pub fn event_cells(event: &UserEvent, values: Statistics) -> Vec<Value<'_>> {
    let amounts = [values.min, values.max, values.mean, values.deviation()].map(Value::Amount);
    [event.name.as_str().into(), Value::Count(values.count as i64)].into_iter().chain(amounts).collect()
}

fn user_events<'a>(summary: &'a Summary) -> Exact<'a> {
    Exact::new(EVENT_KEYS, summary.user_events.iter().map(|event| event_cells(event, event.overall())))
}

fn lane_user_events<'a>(summary: &'a Summary) -> Exact<'a> {
    let rows = summary.user_events.iter().flat_map(move |event| {
        let row =
            move |&(lane, values)| lane_cells(summary, lane).into_iter().chain(event_cells(event, values)).collect();
        event.lanes.iter().map(row)
    });
    Exact::new(LANE_KEYS.into_iter().chain(EVENT_KEYS), rows)
}

fn bins<'a>(summary: &'a Summary) -> Exact<'a> {
    let keys = ["start_ns", "duration_ns", "kind", "lanes"].map(String::from);
    let rows = summary.bins.iter().map(|bin| {
        let [start, duration] = [bin.range.start - summary.run.origin(), bin.range.duration()].map(Value::Time);
        let times = Class::ALL.map(|class| Value::Time(bin.times[class]));
        [start, duration, bin.kind.id().into(), Value::Count(bin.lanes as i64)].into_iter().chain(times).collect()
    });
    Exact::new(keys.into_iter().chain(Class::ALL.map(class_key)), rows)
}

pub fn class_key(class: Class) -> String {
    format!("{}_ns", class.id())
}
