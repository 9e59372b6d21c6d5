//! What a run has in place of records: totals, and bins of time.

use std::collections::BTreeMap;
use std::io::{Result, Write};

use raceway_core::query::{LaneSet, Period, Scope, fold_lanes, user_events};
use raceway_core::{Grain, LaneId, Layer, LayerId, Nanos, RecordedTotal, Run, TimeRange, Totals, Unit};
use raceway_view::names::printable;

/// The totals that the files recorded: of the whole run, of call paths, of phases and of user events.
pub fn write_totals(run: &Run, lanes: &LaneSet, out: &mut impl Write) -> Result<()> {
    for layer in &run.layers {
        let names = printable_names(layer);
        for lane in lanes.iter() {
            let whole = layer.lanes[lane.index()]
                .recorded
                .iter()
                .map(|recorded| ("total".into(), Vec::from_iter(recorded.iter())));
            let phases =
                layer.phases.iter().map(|phase| (printable(&phase.name), phase.recorded[lane.index()].clone()));
            for (when, recorded) in whole.chain(phases) {
                for RecordedTotal { routine, totals, .. } in recorded {
                    write_total(&when, lane, layer, totals, &names[routine.index()], out)?;
                }
            }
            for (path, totals) in layer.call_paths.lanes.get(lane.index()).into_iter().flat_map(|own| own.iter()) {
                let frames = layer.call_paths.frames[path as usize].iter().map(|frame| names[frame.index()].as_str());
                write_total("path", lane, layer, totals, &Vec::from_iter(frames).join(" => "), out)?;
            }
        }
    }
    for event in user_events(run, Period::Whole, lanes) {
        for (lane, values) in event.lanes {
            let lane = lane.map_or_else(String::new, |lane| format!("lane {}: ", lane.0));
            write!(out, "user event: {lane}count {}, min {}, mean {}, ", values.count, values.min, values.mean)?;
            writeln!(out, "max {}: {}", values.max, printable(&event.name))?;
        }
    }
    Ok(())
}

fn printable_names(layer: &Layer) -> Vec<String> {
    layer.routines.iter().map(|routine| printable(&routine.name).into()).collect()
}

fn write_total(
    when: &str,
    lane: LaneId,
    layer: &Layer,
    totals: Totals,
    name: &str,
    out: &mut impl Write,
) -> Result<()> {
    let Totals { calls, inclusive, exclusive, .. } = totals;
    write!(out, "{when}: lane {}: {}: calls {calls}, ", lane.0, printable(&layer.info.id))?;
    match layer.unit {
        Unit::Nanoseconds => writeln!(out, "inclusive {inclusive} ns, exclusive {exclusive} ns: {name}"),
        Unit::Count { step } => {
            writeln!(out, "inclusive {}, exclusive {}: {name}", inclusive as f64 * step, exclusive as f64 * step)
        }
    }
}

/// The bins that reach into `range`, each whole and at the time of its start.
pub fn write_bins(run: &Run, range: TimeRange, lanes: &LaneSet, out: &mut impl Write) -> Result<()> {
    let mut by_width = BTreeMap::<(Nanos, usize), Vec<LaneId>>::new();
    for (index, layer) in run.layers.iter().enumerate() {
        for lane in lanes.iter() {
            if let Grain::Bins(bins) = layer.grain(lane) {
                by_width.entry((bins.width_ns, index)).or_default().push(lane);
            }
        }
    }
    let names: Vec<_> = run.layers.iter().map(printable_names).collect();
    // Lanes can differ in the width of their bins. This holds the next bin of each width, by its start.
    let first_bin = |((width_ns, layer), lanes)| {
        ((range.start - range.start % width_ns, layer, width_ns), LaneSet::from_iter::<Vec<_>>(lanes))
    };
    let mut due: BTreeMap<_, _> = by_width.into_iter().map(first_bin).collect();
    while let Some(((start, index, width_ns), lanes)) = due.pop_first().filter(|((start, ..), _)| *start < range.end) {
        let scope =
            Scope { layer: LayerId(index), period: Period::Range(TimeRange::new(start, start + width_ns)), lanes };
        let (when, layer) = (start - run.origin(), printable(&run.layers[index].info.id));
        let pieces = fold_lanes(run, &scope, |text: &mut Vec<u8>, lane| {
            for (routine, Totals { calls, exclusive, .. }) in lane.rows {
                let (lane, name) = (lane.lane.0, &names[index][routine.index()]);
                _ = writeln!(text, "{when}: lane {lane}: {layer}: calls {calls}, {exclusive} of {width_ns} ns: {name}");
            }
        });
        pieces.iter().try_for_each(|text| out.write_all(text))?;
        due.insert((start + width_ns, index, width_ns), scope.lanes);
    }
    Ok(())
}
