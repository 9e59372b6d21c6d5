//! The `trace.svg` that qr_mumps 1.x draws of a factorization.
//!
//! Each task is a `<rect>` line, whose colour is its type, `y` its thread, and `x` and `width` its time in units of
//! 100 µs. The legend follows as `<text>` lines. Labels are not escaped and can hold NUL, so it is read by lines and
//! not as XML. Numbers that do not fit their field are written as stars.

mod lines;
mod picture;
mod records;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use raceway_core::build::{LaneSieve, LayerBuilder, RunBuilder, TrackBuilder};
use raceway_core::store::Track;
use raceway_core::{Class, Format, LaneKind, LayerInfo, LoadError, Nanos, Progress, RecordedTotal, Records, Routine};
use raceway_core::{RoutineId, TIME_LIMIT, TimeRange, Totals};
use raceway_parsing::records::Listing;
use raceway_parsing::text;
use rayon::prelude::*;

use crate::lines::{Fill, Task};
use crate::picture::{Picture, Thread};

const TASKS: LayerInfo = LayerInfo {
    id: "tasks",
    name: "Tasks",
    meaning: "Time in each type of task. The time between tasks is idle or spent scheduling.",
    gap: Some(("Idle", Class::Idle)),
    counts_calls: true,
};

/// Of a thread with more tasks, the tracer keeps the first ones and the very last.
const MOST_TASKS: usize = 15_000;
const LATEST_START_NS: Nanos = 1_000_000_000_000;

pub struct TracePicture;

impl Format for TracePicture {
    fn id(&self) -> &'static str {
        "qrm-svg"
    }

    fn name(&self) -> &'static str {
        "qr_mumps trace"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        let second_line = text::without_bom(head).strip_prefix(b"<svg>")?.trim_ascii_start();
        (second_line.starts_with(b"<rect style=\"fill:") || second_line.starts_with(b"<text x=\"0\""))
            .then(|| file.into())
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        let picture = Picture::read(path, run, progress)?;
        build(&picture, run);
        report(&picture, run);
        Ok(())
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(&Listing(records::streams))
    }
}

fn build(picture: &Picture, run: &mut RunBuilder) {
    let mut layer = LayerBuilder::new(TASKS);
    let intern = |fill| (fill, layer.intern(Routine::new(picture.name_of(&fill), "Task", Class::Useful)));
    let routines = BTreeMap::from_iter(picture.fills.iter().copied().map(intern));
    let add_lane = |(number, thread)| (run.add_lane(format!("Thread {number}"), LaneKind::Cpu, None), thread);
    let (lanes, sieve) = (Vec::from_iter(picture.threads.iter().map(add_lane)), run.sieve());
    let placed = lanes.par_iter().map(|&(lane, thread)| place(thread, &routines, &sieve.lane(lane)));

    for (Placed { track, mut losses, until }, (lane, thread)) in Vec::from_par_iter(placed).into_iter().zip(lanes) {
        layer.set_track(lane, track);
        let unplaced = thread.tasks.iter().filter(|task| task.start.is_none());
        let unplaced_ns =
            unplaced.map(|task| task.duration.unwrap_or(0)).reduce(|sum, ns| (sum + ns).min(TIME_LIMIT / 2));
        if let Some(unplaced_ns) = unplaced_ns {
            // The run lasted at least this long.
            run.cover(TimeRange::new(LATEST_START_NS, until.max(LATEST_START_NS) + unplaced_ns));
            let mut totals = BTreeMap::<RoutineId, Totals>::new();
            for task in &thread.tasks {
                totals.entry(routines[&task.fill]).or_default().add(Totals::flat(1, task.duration.unwrap_or(0)));
            }
            let total = |(routine, totals)| RecordedTotal { routine, totals, longest_call_ns: None };
            layer.set_recorded(lane, totals.into_iter().map(total).collect());
        }
        let has_lost_end = thread.losses.last() == Some(&thread.tasks.len());
        if unplaced_ns.is_some() || has_lost_end || thread.tasks.iter().any(|task| task.duration.is_none()) {
            losses.push(TimeRange::new(until, TIME_LIMIT));
        }
        losses.into_iter().for_each(|lost| run.mark_unrecorded(lane, lost));
    }
    run.add_layer(layer);
}

/// The tasks of a thread that have a start.
struct Placed {
    track: Track,
    losses: Vec<TimeRange>,
    until: Nanos,
}

fn place(thread: &Thread, routines: &BTreeMap<Fill, RoutineId>, sieve: &LaneSieve) -> Placed {
    let (mut track, mut losses, mut until) = (TrackBuilder::default(), Vec::new(), 0);
    track.sift(sieve);
    for (index, task) in thread.tasks.iter().enumerate() {
        let Some(start) = task.start else { continue };
        if index + 1 == MOST_TASKS && thread.tasks.len() == MOST_TASKS || thread.losses.binary_search(&index).is_ok() {
            losses.push(TimeRange::new(until, start));
        }
        until = start + task.duration.unwrap_or(0);
        // Start and width are rounded apart, so neighbours can overlap by a microsecond. The track clamps that.
        track.span(TimeRange::new(start, until), routines[&task.fill]);
    }
    Placed { track: track.finish(), losses, until }
}

fn report(picture: &Picture, run: &mut RunBuilder) {
    let count = |is_counted: fn(&Task) -> bool| {
        picture.threads.values().flat_map(|thread| &thread.tasks).filter(|task| is_counted(task)).count() as u64
    };
    let full_lanes = picture.threads.values().filter(|thread| thread.tasks.len() == MOST_TASKS).count() as u64;
    let unplaced = count(|task| task.start.is_none());
    run.set_records(count(|_| true));
    run.count("full_lanes", "Threads with dropped tasks", full_lanes);
    run.count("spans_without_start", "Tasks with no start time", unplaced);
    run.warn_count(
        "Threads that reached the tracer's limit of 15,000 tasks",
        full_lanes,
        "Later tasks but the last were dropped.",
    );
    run.warn_count(
        "Tasks that start after 1000 s",
        unplaced,
        "They count in the whole run, but have no place on the timeline.",
    );
    run.warn_count(
        "Tasks of over 1000 s",
        count(|task| task.duration.is_none()),
        "The file does not have their length.",
    );
    let shared = picture.labels.values().filter(|labels| labels.len() > 1);
    run.warn_each(
        shared.map(|labels| {
            format!("These types of task have one colour, and so are one routine: {}.", labels.join(", "))
        }),
    );
}
