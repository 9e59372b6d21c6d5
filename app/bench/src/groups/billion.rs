//! 10⁹ events, in a trace that is deleted afterwards.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{open, window};
use crate::bench::Bench;
use crate::inputs::BILLION;
use crate::measure::output_of;
use crate::report::size;

pub fn run(bench: &Bench) -> Result<()> {
    let needed = 1.2 * BILLION.size(bench.options.scale, None).bytes as f64;
    let listing = output_of(Command::new("df").args(["--output=avail", "--block-size=1"]).arg(&bench.inputs))?;
    let free: f64 = listing.split_whitespace().last().context("`df` printed nothing")?.parse()?;
    ensure!(free >= needed, "the trace needs {}, and {} has {} free", size(needed), bench.inputs.display(), size(free));

    let (navigate, folder) = (window::navigate_program(bench)?, tempfile::tempdir_in(&bench.scratch)?);
    let trace = bench.trace_in(folder.path(), &BILLION, 1.0)?;
    open::table(bench, "A billion events");
    open::rows(bench, &format!("{} events", bench.summary(&trace)?.records.unwrap_or(0)), Ok(&trace));
    window::show_navigation(bench, &navigate, BILLION.name, Ok(trace));
    Ok(())
}
