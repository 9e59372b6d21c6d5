//! The tables of what a run holds beside its layers.

use std::io::Result;

use raceway_core::CounterKind;
use raceway_writing::marker_kind_id;

use crate::Share;

pub const TABLES: [fn(&Share) -> Result<()>; 4] = [messages, counters, markers, unrecorded];

/// A message belongs to the lane and the moment of its send, so that cuts and shards add up.
fn messages(share: &Share) -> Result<()> {
    let cut = share.cut;
    let columns = ["int64 sender", "int64 receiver", "int64 sent_ns", "int64 received_ns", "int64 bytes"];
    let mut messages = cut.run.events.messages.matched.iter().filter(|m| share.has(Some(m.from)) && cut.holds(m.sent));
    share.table(("messages", 0), columns, |table| {
        messages.try_for_each(|message| {
            let [sent, received] = [message.sent, message.received].map(|time| cut.shown(time).into());
            table.push([message.from.into(), message.to.into(), sent, received, message.bytes.into()])
        })
    })
}

fn counters(share: &Share) -> Result<()> {
    let columns = [
        "optional int64 lane",
        "binary name (STRING)",
        "binary unit (STRING)",
        "binary kind (STRING)",
        "int64 time_ns",
        "double value",
    ];
    share.table(("counters", 0), columns, |table| {
        share.cut.counters().filter(|(counter, _)| share.has(counter.lane)).try_for_each(|(counter, points)| {
            let kind = match counter.kind {
                CounterKind::Level | CounterKind::Part => "level",
                CounterKind::Accumulated => "accumulated",
                CounterKind::Increment => "increment",
            };
            let [name, unit, kind] = [&counter.name, &counter.unit, kind].map(Into::into);
            points.iter().try_for_each(|&(time, value)| {
                table.push([counter.lane.into(), name, unit, kind, share.cut.shown(time).into(), value.into()])
            })
        })
    })
}

fn markers(share: &Share) -> Result<()> {
    let columns = ["optional int64 lane", "binary kind (STRING)", "int64 time_ns", "binary text (STRING)"];
    share.table(("markers", 0), columns, |table| {
        share.cut.markers().filter(|marker| share.has(marker.lane)).try_for_each(|marker| {
            let time = share.cut.shown(marker.time);
            table.push([marker.lane.into(), marker_kind_id(marker.kind).into(), time.into(), marker.text.into()])
        })
    })
}

/// Without these, lost data would look like idle time.
fn unrecorded(share: &Share) -> Result<()> {
    let cut = share.cut;
    share.table(("unrecorded", 0), ["int64 lane", "int64 start_ns", "int64 duration_ns"], |table| {
        share.lanes.iter().try_for_each(|lane| {
            let mut ranges = cut.run.lane(lane).unrecorded_in(cut.range());
            ranges
                .try_for_each(|range| table.push([lane.into(), cut.shown(range.start).into(), range.duration().into()]))
        })
    })
}
