//! The window: its launch as seen from outside, and its own `navigate` benchmark.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::bench::{Bench, Trace};
use crate::inputs::{GHC, GHC_59, MANY_LANES, OTF2_1E8, OTF2_50, OTF2_4096};
use crate::measure::Contender;
use crate::programs::{given_or_built, installed};
use crate::report::{ratio, size, time, verdict};
use crate::screen::Launch;

const IDLE: Duration = Duration::from_secs(3);
const NAVIGATION_TARGETS: &str =
    "Targets: 8 ms a frame at the 99th percentile, and 50 ms for the routine table of any range of 10⁸ events.";
/// An input, its viewer, and that viewer's program and package.
const VIEWERS: [(&str, &str, &str); 2] = [(OTF2_50.name, "ViTE", "vite"), (GHC_59.name, "ThreadScope", "threadscope")];

pub fn run(bench: &Bench) -> Result<()> {
    let window = given_or_built(bench.options.window.as_deref(), "raceway", "build --release --package raceway")?;
    let navigate = navigate_program(bench)?;
    bench.report.table(
        "Launching",
        "From the start of the process to the last change of the screen before the viewer rests for 2 s, under Xvfb \
         with software rendering. The final pictures are kept beside the inputs, as `.xwd` files.",
        "Input | Size | Raceway | Idle CPU time | Target | Peer | Its launch | Ratio",
    );
    for input in bench.chosen(&[&[OTF2_50, GHC_59]]) {
        bench.report.row(input.name, || launch(bench, &window, &bench.trace(&input, 1.0)?));
    }
    for input in bench.chosen(&[&[OTF2_1E8, OTF2_4096, GHC, MANY_LANES]]) {
        show_navigation(bench, &navigate, input.name, bench.trace(&input, 1.0));
    }
    Ok(())
}

fn launch(bench: &Bench, window: &Path, trace: &Trace) -> Result<Vec<String>> {
    let launch = |mut viewer: Command, name: &str, watch_idle_for| {
        viewer.arg(&trace.file);
        let picture = bench.inputs.join(format!("{}.{name}.xwd", trace.input.name));
        Launch { viewer, scratch: bench.scratch.path().into(), picture, watch_idle_for, idle_cpu_time: None }
    };
    let mut launches = vec![launch(with_threads(bench, window), "raceway", IDLE)];
    let mut peer_cells = Vec::new();
    if let Some((_, name, program)) = VIEWERS.into_iter().find(|viewer| viewer.0 == trace.input.name) {
        peer_cells.push(name.into());
        match installed(program, program) {
            Ok(viewer) => launches.push(launch(viewer, program, Duration::ZERO)),
            Err(error) => peer_cells.push(bench.report.excuse(&error)),
        }
    }
    let usages = bench.repeat(1.0).in_turn(&mut launches)?;
    let (raceway, idle) = (usages[0], launches[0].idle_cpu_time.unwrap_or_default());
    let target = if peer_cells.is_empty() { String::new() } else { verdict("1 s", raceway.seconds <= 1.0) };
    peer_cells
        .extend(usages.get(1).into_iter().flat_map(|peer| [peer.to_string(), ratio(peer.seconds / raceway.seconds)]));
    let idle = format!("{} in {} s", time(idle.as_secs_f64()), IDLE.as_secs());
    Ok([vec![size(trace.bytes), raceway.to_string(), idle, target], peer_cells].concat())
}

fn with_threads(bench: &Bench, program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("RAYON_NUM_THREADS", bench.options.threads.to_string());
    command
}

pub fn navigate_program(bench: &Bench) -> Result<PathBuf> {
    given_or_built(bench.options.navigate.as_deref(), "navigate", "bench --no-run --package raceway --bench navigate")
}

pub fn show_navigation(bench: &Bench, program: &Path, name: &str, trace: Result<Trace>) {
    let output = trace.and_then(|trace| {
        let mut command = with_threads(bench, program);
        command.arg(&trace.file);
        let mut job = bench.job(command).keeping_output();
        let peak = size(job.run()?.peak_bytes);
        Ok(format!(
            "{} on disk, {peak} of memory. {NAVIGATION_TARGETS}\n\n```text\n{}```",
            size(trace.bytes),
            job.output()?
        ))
    });
    bench.report.text(&format!("Navigating {name}"), output);
}
