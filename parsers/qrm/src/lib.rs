//! The `trace.svg` that qr_mumps 1.x draws of a factorization.
//!
//! Each task is a `<rect>` line, whose colour is its type, `y` its thread, and `x` and `width` its time in units of
//! 100 µs. The legend follows as `<text>` lines. Labels are not escaped and can hold NUL, so it is read by lines and
//! not as XML. Numbers that do not fit their field are written as stars.

mod lines;
mod records;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use raceway_core::build::{LayerBuilder, RunBuilder, TrackBuilder};
use raceway_core::{Class, Format, LaneKind, LayerInfo, LoadError, Nanos, Progress, RecordedTotal, Records, Routine};
use raceway_core::{RoutineId, TIME_LIMIT, TimeRange, Totals};
use raceway_parsing::records::Listing;
use raceway_parsing::{Compression, Input, files, text};

use crate::lines::{Fill, Line, Task};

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

/// For a file that is cut off before its legend.
const USUAL_TYPES: [(&Fill, &str); 5] = [
    (b"#d38d5f", "Panel"),
    (b"#ffdd55", "Update"),
    (b"#8dd35f", "Activate"),
    (b"#80b3ff", "Assemble"),
    (b"#e580ff", "Clean"),
];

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
        run.warn_count(
            &format!("Lines of {} that make no sense", path.display()),
            picture.bad_lines,
            "They are skipped.",
        );
        picture.build(run);
        Ok(())
    }

    fn records(&self) -> Option<&dyn Records> {
        Some(&Listing(records::streams))
    }
}

#[derive(Default)]
struct Picture {
    threads: BTreeMap<i64, Vec<Task>>,
    labels: BTreeMap<Fill, Vec<String>>,
    bad_lines: u64,
    is_whole: bool,
}

impl Picture {
    fn read(path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<Self, LoadError> {
        let mut picture = Self::default();
        files::expect(progress, [path]);
        let ending = Input::open(path, Compression::None, progress)?.for_each_line(|line| picture.add(line))?;
        // With no line end after `</svg>`, the legend before it is whole all the same.
        picture.is_whole |=
            !picture.labels.is_empty() && path.metadata().is_ok_and(|file| file.len() == ending.len + 6);
        if !picture.is_whole {
            run.warn(format!(
                "{} is cut off at byte {}. Tasks, threads and names may be missing.",
                path.display(),
                ending.len
            ));
        }
        Ok(picture)
    }

    fn add(&mut self, line: &[u8]) {
        match lines::parse(line) {
            Some(Line::Task(thread, task)) => self.threads.entry(thread).or_default().push(task),
            Some(Line::Type(fill, label)) => self.labels.entry(fill).or_default().push(label),
            Some(Line::End) => self.is_whole = true,
            Some(Line::Nothing) => {}
            None => self.bad_lines += 1,
        }
    }

    fn name_of(&self, fill: &Fill) -> String {
        let usual = || USUAL_TYPES.iter().find(|(usual, _)| *usual == fill).map(|(_, name)| name.to_string());
        let labelled = self.labels.get(fill).map(|labels| labels.join(" or "));
        labelled.or_else(usual).unwrap_or_else(|| format!("type {}", fill.escape_ascii()))
    }

    fn build(&self, run: &mut RunBuilder) {
        let (mut layer, mut track, mut routines) = (LayerBuilder::new(TASKS), TrackBuilder::default(), BTreeMap::new());
        for (position, (thread, tasks)) in self.threads.iter().enumerate() {
            let lane = run.add_lane(format!("Thread {thread}"), LaneKind::Cpu, None);
            let (mut totals, mut placed_until) = (BTreeMap::<RoutineId, Totals>::new(), 0);
            for (index, task) in tasks.iter().enumerate() {
                let intern = || layer.intern(Routine::new(self.name_of(&task.fill), "Task", Class::Useful));
                let routine = *routines.entry(task.fill).or_insert_with(intern);
                totals.entry(routine).or_default().add(Totals::flat(1, task.duration.unwrap_or(0)));
                let Some(start) = task.start else { continue };
                if index + 1 == MOST_TASKS {
                    run.mark_unrecorded(lane, TimeRange::new(placed_until, start));
                }
                // Start and width are rounded apart, so neighbours can overlap by a microsecond. The track clamps that.
                track.span(TimeRange::new(start, start + task.duration.unwrap_or(0)), routine);
                placed_until = start + task.duration.unwrap_or(0);
            }
            layer.set_track(lane, track.finish());

            let unplaced = tasks.iter().filter(|task| task.start.is_none());
            let unplaced_ns =
                unplaced.map(|task| task.duration.unwrap_or(0)).reduce(|sum, ns| (sum + ns).min(TIME_LIMIT / 2));
            if let Some(unplaced_ns) = unplaced_ns {
                // The run lasted at least this long.
                run.cover(TimeRange::at(placed_until.max(LATEST_START_NS) + unplaced_ns));
                let totals = totals.into_iter().map(|(routine, totals)| RecordedTotal {
                    routine,
                    totals,
                    longest_call_ns: None,
                });
                layer.set_recorded(lane, totals.collect());
            }
            let is_cut = !self.is_whole && self.labels.is_empty() && position + 1 == self.threads.len();
            if unplaced_ns.is_some() || is_cut || tasks.iter().any(|task| task.duration.is_none()) {
                run.mark_unrecorded(lane, TimeRange::new(placed_until, TIME_LIMIT));
            }
        }
        run.add_layer(layer);
        self.report(run);
    }

    fn report(&self, run: &mut RunBuilder) {
        let count = |is_counted: fn(&Task) -> bool| {
            self.threads.values().flatten().filter(|task| is_counted(task)).count() as u64
        };
        let full_lanes = self.threads.values().filter(|tasks| tasks.len() == MOST_TASKS).count() as u64;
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
        let shared = self.labels.values().filter(|labels| labels.len() > 1);
        run.warn_each(shared.map(|labels| {
            format!("These types of task have one colour, and so are one routine: {}.", labels.join(", "))
        }));
    }
}
