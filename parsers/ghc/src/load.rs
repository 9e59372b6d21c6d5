//! The steps of loading the logs of a run.

use std::ops::Range;
use std::path::Path;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LaneKind, LoadError, Progress, TIME_LIMIT, TimeRange};

use crate::facts::Setup;
use crate::frames::{Condition, Ending};
use crate::layers::{self, CostCentres, GcPhases, Sampled};
use crate::log::{Gathered, Log};
use crate::source::{Placement, Source};
use crate::sweep::Visit;
use crate::{ids, messages, reports};

/// Opens and surveys the logs of a run, in the order of their capabilities.
pub type Open = fn(&Path, &mut RunBuilder, &Progress) -> Result<Vec<Source>, LoadError>;

pub fn load(path: &Path, open: Open, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let sources = &open(path, run, progress)?;
    let bytes: u64 = sources.iter().map(|source| source.blocks.file_len).sum();
    // Building the layers takes about as long as decoding.
    progress.expect(2 * bytes);
    let placements = add_lanes(sources, run);
    let (sieve, (phases, mut phase_layer)) = (run.sieve(), GcPhases::new());
    let Log { mut caps, routines, pairing, gathered } = Log::read(sources, placements.len(), phases, &sieve, progress)?;
    let Gathered { thread_names, gauges, censuses, routes, mut details, statistics, .. } = gathered;

    let cut = warn_of_damage(sources, &gathered.conditions, run);
    let mut schedules = Vec::new();
    for ((mut cap, &placement), lane) in caps.drain(..).zip(&placements).zip((0..).map(LaneId)) {
        // Each capability's last buffer is written at exit.
        if cut[placement.index as usize] {
            cap.lose_records();
        }
        cap.unrecorded().for_each(|range| run.mark_unrecorded(lane, range));
        let (schedule, phase_track) = cap.finish(placement);
        phase_layer.set_track(lane, phase_track);
        schedules.push(schedule);
    }
    let busy = || schedules.iter().filter_map(|schedule| schedule.extent);
    gathered.extents.iter().copied().chain(busy()).for_each(|extent| run.cover(extent));
    // Eden's machines start one after another, and the program runs only once they all have.
    if let Some(start) = busy().map(|extent| extent.start).min().filter(|_| sources.len() > 1) {
        run.set_main_phase(TimeRange::new(start, TIME_LIMIT));
    }

    let setup = sources.iter().map(|source| source.setup).fold(Setup::default(), Setup::with);
    details.metadata.into_iter().for_each(|(name, value)| run.describe(name, value));
    statistics.report(&setup, &schedules, &gauges, run);
    run.events.reports = reports::offered(&statistics, path, open);

    let (script, counts, threads) = pairing.finish();
    counts.report(run);
    let centres = CostCentres::new(details.cost_centres);
    let sampled = Sampled {
        blocks: gathered.sampled_blocks,
        centres: &centres,
        tick_ns: setup.tick_interval_ns,
        extent: gathered.extents.into_iter().reduce(TimeRange::union).unwrap_or_default(),
    };
    let scheduled = layers::Scheduled {
        schedules: &schedules,
        routines: &routines,
        threads: &threads,
        thread_names: &thread_names,
        sources,
        has_scheduler_events: statistics.has(ids::RUN_THREAD),
        sieve: &sieve,
    };
    let events = || {
        let bands = || censuses.counters(&centres, &details.info_tables.into_iter().collect());
        (rayon::join(|| gauges.counters(), bands), routes.matched())
    };
    let add_layers = || scheduled.add_layers(counts.has_pairs().then_some(script), sampled, run, (progress, bytes));
    let (added, ((gauges, bands), matched)) = rayon::join(add_layers, events);
    added?;
    run.add_layer(phase_layer);

    details.links.retain(|link| link.from.index().max(link.to.index()) < placements.len());
    (run.events.links, run.events.markers) = (details.links, details.markers);
    run.events.counters.extend(gauges.into_iter().chain(bands));
    if !placements.is_empty() {
        messages::add(matched, run);
    }
    Ok(())
}

/// Returns the placement of each lane's log.
fn add_lanes(sources: &[Source], run: &mut RunBuilder) -> Vec<Placement> {
    let mut placements = Vec::new();
    for source in sources {
        let count = source.cap_count();
        let count = if source.placement.machine.is_some() { count.max(1) } else { count };
        for number in 0..count {
            let name = match source.placement.machine {
                Some(machine) if count == 1 => format!("Machine {machine}"),
                Some(machine) => format!("Machine {machine}, capability {number}"),
                None => format!("Capability {number}"),
            };
            run.add_lane(name, LaneKind::Cpu, None);
            placements.push(source.placement);
        }
    }
    placements
}

/// Returns whether each log is cut off.
fn warn_of_damage(sources: &[Source], conditions: &[(Visit, Condition)], run: &mut RunBuilder) -> Vec<bool> {
    let mut cut: Vec<_> = sources.iter().map(|source| !source.blocks.has_end_marker).collect();
    for (visit, _) in conditions.iter().filter(|(_, condition)| condition.ending == Ending::EndMarker) {
        cut[visit.source.placement.index as usize] = false;
    }
    run.warn_each(sources.iter().zip(&cut).filter(|&(_, &is_cut)| is_cut).map(|(source, _)| {
        format!(
            "{} is cut off at byte {}: the program was killed or still runs, or the copy is incomplete. \
             Each capability shows as not recorded after its last record, and some may be missing.",
            source.path.display(),
            source.blocks.file_len
        )
    }));
    let by_path = || conditions.iter().map(|(visit, condition)| (visit.source.path.display(), condition));
    run.warn_each(by_path().filter_map(|(path, condition)| {
        Some(format!("{path} has a damaged record at byte {}. The rest of its block is lost.", condition.garbage_at()?))
    }));
    run.warn_each(by_path().flat_map(|(path, condition)| {
        condition.mended.iter().map(move |(bytes, _)| {
            format!("{path} has an absurd time at byte {}. That record takes the time of what follows it.", bytes.start)
        })
    }));
    run.warn_each(sources.iter().flat_map(|source| {
        let path = source.path.display();
        source.blocks.garbage.iter().map(move |Range { start, end }| {
            format!("{path} has no records from byte {start} to {end}. Some may be lost.")
        })
    }));
    cut
}
