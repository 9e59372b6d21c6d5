//! The `render` command.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::bail;
use raceway_core::build::Part;
use raceway_core::query::{Period, Scope, profile};
use raceway_core::{Layer, LayerId, Nanos, RoutineId, Run};
use raceway_figure::{FileType, Panel, Size};
use raceway_formats::FoundRun;
use raceway_view::layout::Folding;
use raceway_view::names;
use raceway_view::palette::Palette;
use raceway_view::scene::Colouring;

use crate::options::{self, Clock, MainPart, UsageError};
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  raceway-cli render program.eventlog -o program.png
  raceway-cli render before after --title Before --title After -o both.svg
  raceway-cli render scorep-run --from 1.5s --to 1.6s --lanes 0-3 --stacks --width 600 -o detail.svg")]
pub struct Arguments {
    /// A trace, any one of its files, or its folder. Several are stacked on one time scale
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The picture to write, whose name ends in .png or .svg
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// In points. A narrower picture has larger text when it is scaled to a column
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = options::within(Size::WIDTHS))]
    width: u32,
    /// The height to fit the lanes into. A few lanes take less [default: 640, and more for several runs]
    #[arg(long, value_name = "N", value_parser = options::within(Size::HEIGHTS))]
    height: Option<u32>,
    /// Pixels to a point
    #[arg(long, value_name = "N", default_value_t = 2.0, value_parser = options::within(Size::PIXELS_PER_POINT))]
    scale: f32,
    /// A heading in place of the run's name. Give it once for each run
    #[arg(long, value_name = "TEXT")]
    title: Vec<String>,
    /// Draw this layer or metric [default: the primary one]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Colour the lanes by class, not by routine
    #[arg(long)]
    by_class: bool,
    /// Draw this routine in full colour, and the others paler
    #[arg(long, value_name = "ROUTINE")]
    highlight: Option<String>,
    /// Draw each lane's call stack [default: if all fit and can be read]
    #[arg(long)]
    stacks: bool,
    /// Draw only the innermost routine of each lane
    #[arg(long, conflicts_with = "stacks")]
    no_stacks: bool,
    #[command(flatten)]
    part: MainPart,
    #[command(flatten)]
    clock: Clock,
}

pub fn run(arguments: &Arguments, _: &mut impl Write) -> anyhow::Result<ExitCode> {
    let Arguments { paths, output, title, .. } = arguments;
    let file_type = FileType::of(output).map_err(output::failure(output))?;
    if !title.is_empty() && title.len() != paths.len() {
        bail!(UsageError("give --title once for each run".into()));
    }
    let runs = crate::open::open_all(paths, arguments.clock.time_unit, |found| part_to_load(arguments, found))?;
    let run_paths: Vec<_> = runs.iter().map(|run| run.path.as_path()).collect();
    let titles = if title.is_empty() { names::runs(&run_paths) } else { title.clone() };
    let mut palette = Palette::default();
    let panels = runs.into_iter().zip(titles).map(|(run, title)| panel(arguments, run, title, &mut palette));
    let panels: Vec<_> = panels.collect::<Result<_, _>>()?;
    if let Some(name) = arguments.highlight.as_ref().filter(|_| panels.iter().all(|panel| panel.lit.is_none())) {
        bail!(UsageError(format!("there is no routine {name} in the layer that is drawn. `summary` lists them")));
    }

    let height = arguments.height.unwrap_or(640.max(380 * panels.len() as u32));
    let size = Size { width: arguments.width, height, pixels_per_point: arguments.scale };
    let inputs = panels.iter().map(|panel| panel.run.path.as_path());
    output::write(output, inputs, |file| Ok(file.write_all(&raceway_figure::file(&panels, size, file_type))?))?;
    Ok(ExitCode::SUCCESS)
}

/// Where the axis has its zero. Several runs are aligned at their main phases.
fn zero(arguments: &Arguments, run: &Run) -> Nanos {
    if arguments.paths.len() > 1 { Period::MainPhase.range(run).start } else { run.origin() }
}

fn part_to_load(arguments: &Arguments, found: &FoundRun) -> anyhow::Result<Part> {
    let part = arguments.part.to_load();
    if arguments.paths.len() == 1 || !part.has_times() {
        return Ok(part);
    }
    let outline = crate::open::load(&FoundRun { part: Part::OUTLINE, ..found.clone() })?;
    let [from, to] = [part.from, part.to].map(|time| Some(time? + zero(arguments, &outline) - outline.origin()));
    Ok(Part { from, to, ..part })
}

fn panel(arguments: &Arguments, run: Run, title: String, palette: &mut Palette) -> anyhow::Result<Panel> {
    let layer = arguments.layer.as_ref().map_or(Ok(LayerId::PRIMARY), |name| options::layer(&run, name))?;
    let zero = zero(arguments, &run);
    let (period, lanes) = arguments.part.of(&run, zero)?;
    // The window chooses its colours from the same table.
    let ranking = profile(
        &run,
        &Scope { period: if run.part.has_times() { period } else { Period::MainPhase }, ..Scope::whole(&run, layer) },
    );
    if ranking.rows.is_empty() || (layer == LayerId::PRIMARY && !run.has_routines()) {
        bail!("{} has nothing to draw: it records no routines or activity", run.path.display());
    }
    let shows_stacks = (arguments.stacks || arguments.no_stacks).then_some(arguments.stacks);
    Ok(Panel {
        title,
        layer,
        shades: palette.shades(run.layer(layer), &ranking),
        lit: arguments.highlight.as_ref().and_then(|name| routine(run.layer(layer), name)),
        colouring: if arguments.by_class { Colouring::ByClass } else { Colouring::ByRoutine },
        folding: Folding { shows_stacks, fits_all_lanes: !arguments.stacks, ..Default::default() },
        range: period.range(&run),
        zero,
        lanes,
        run: Arc::new(run),
    })
}

/// By its name in the trace, in a table or in a picture.
fn routine(layer: &Layer, name: &str) -> Option<RoutineId> {
    let find = |is_named: &dyn Fn(&str) -> bool| layer.routines.iter().position(|routine| is_named(&routine.name));
    let index = find(&|own| own == name || names::full(own) == name).or_else(|| find(&|own| names::short(own) == name));
    index.map(|index| RoutineId(index as u32))
}
