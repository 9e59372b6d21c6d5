use std::io::{Result, Write};

use raceway_core::{Class, LaneId, Statistics, UserEvent};
use raceway_view::names::printable;
use raceway_view::{info, names, sheet, units};
use rayon::prelude::*;

use super::routines::Listing;
use super::{Profiles, Summary, bins, exact};
use crate::text::{Align, write_pairs, write_table};

/// So many lanes are put into words in parallel.
const LANES_AT_ONCE: usize = 64;

pub fn write(summary: &Summary, out: &mut impl Write) -> Result<()> {
    let (run, primary) = (&summary.run, &summary.primary);
    write_pairs(out, info::overview(run))?;
    let facts = info::facts(run);
    if !facts.is_empty() {
        writeln!(out, "\nFacts")?;
        write_pairs(out, facts)?;
    }

    let part = format!("{}, {}", units::counted(primary.lanes.len(), "lane"), info::period(run, primary.range));

    let kinds = primary.utilization(run).into_iter().map(|(kind, _, times)| {
        let classes = Class::ALL.into_iter().filter(|&class| times[class] > 0);
        let shares =
            classes.map(|class| format!("{} {}", units::percent(times.share(class)), class.name().to_lowercase()));
        (kind.name().into(), shares.collect::<Vec<_>>().join(", "))
    });
    if kinds.len() > 0 {
        writeln!(out, "\nUtilization of {part}")?;
        write_pairs(out, kinds.collect())?;
    }

    for bins in summary.bins.chunk_by(|one, next| one.kind == next.kind) {
        writeln!(out, "\nUtilization over time: {}", bins[0].kind.name())?;
        bins::write_chart(out, run, bins)?;
    }

    for lanes in summary.lanes.chunks(LANES_AT_ONCE) {
        let texts: Result<Vec<_>> =
            lanes.par_iter().map(|(lane, profiles)| lane_text(summary, *lane, profiles)).collect();
        texts?.iter().try_for_each(|text| out.write_all(text))?;
    }

    for listing in summary.listings(&summary.totals).filter(|listing| !listing.lines.is_empty()) {
        let (info, profile) = (&listing.table.layer.info, listing.table.profile);
        let (name, lanes) = (printable(&info.name), units::counted(profile.lanes.len(), "lane"));
        let total = if summary.arguments.mean || summary.arguments.per_lane {
            format!(", total of {lanes}")
        } else {
            String::new()
        };
        let relation = if info.id == run.layers[0].info.id { "" } else { " (another view of the same run)" };
        let precision = if profile.is_approximate { " Approximate: summed from time bins." } else { "" };
        writeln!(out, "\n{name}{total}{relation}\n{}{precision}", printable(&info.meaning))?;
        write_routines(out, &listing)?;
        if summary.arguments.mean {
            writeln!(out, "\n{name}, mean of {lanes}")?;
            write_routines(out, &listing.mean())?;
        }
    }
    match &summary.user_events[..] {
        _ if !summary.arguments.user_events => Ok(()),
        [] => writeln!(out, "\nThere are no user events."),
        events => write_user_events(out, "User events", events.iter().map(|event| (event, event.overall())).collect()),
    }
}

fn lane_text(summary: &Summary, lane: LaneId, profiles: &Profiles) -> Result<Vec<u8>> {
    let (mut out, name) = (Vec::new(), format!("lane {} ({})", lane.0, names::lane(&summary.run, lane)));
    for listing in summary.listings(profiles).filter(|listing| !listing.lines.is_empty()) {
        writeln!(out, "\n{} on {name}", printable(&listing.table.layer.info.name))?;
        write_routines(&mut out, &listing)?;
    }
    let events: Vec<_> = summary.user_events.iter().filter_map(|event| on_lane(event, lane)).collect();
    if !events.is_empty() {
        write_user_events(&mut out, &format!("User events on {name}"), events)?;
    }
    Ok(out)
}

fn on_lane(event: &UserEvent, lane: LaneId) -> Option<(&UserEvent, Statistics)> {
    let index = event.lanes.binary_search_by_key(&Some(lane), |&(lane, _)| lane).ok()?;
    Some((event, event.lanes[index].1))
}

fn write_routines(out: &mut impl Write, listing: &Listing) -> Result<()> {
    let fields = listing.fields();
    let columns = fields.iter().map(|field| (field.title(), if field.is_text() { Align::Left } else { Align::Right }));
    let rows = listing.lines.iter().map(|line| fields.iter().map(|&field| listing.text(line, field)).collect());
    write_table(out, &columns.collect::<Vec<_>>(), rows)
}

fn write_user_events(out: &mut impl Write, title: &str, events: Vec<(&UserEvent, Statistics)>) -> Result<()> {
    let numbers = ["Count", "Min", "Max", "Mean", "Deviation"].map(|title| (title, Align::Right));
    let rows = events.into_iter().map(|(event, values)| {
        let mut cells: Vec<_> = exact::event_cells(event, values).iter().map(sheet::text).collect();
        cells.rotate_left(1);
        cells
    });
    writeln!(out, "\n{title}")?;
    write_table(out, &[&numbers[..], &[("Event", Align::Left)]].concat(), rows)
}
