//! The `summary` command.

mod bins;
mod exact;
mod json;
mod routines;
mod text;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use raceway_core::query::{LaneSet, Profile, Scope, profile, user_events};
use raceway_core::{LaneId, LayerId, Run, UserEvent};
use raceway_view::sheet::delimited;
use raceway_view::table::Table;
use rayon::prelude::*;

use self::bins::{Bin, BinSize};
use self::routines::{Arrangement, Listing};
use crate::options::{self, Clock, Part, UsageError};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  raceway-cli summary program.eventlog --top 10
  raceway-cli summary scorep-run --main-phase --bins 20
  raceway-cli summary tau-run --per-lane --mean --user-events --sort inclusive
  raceway-cli summary scorep-run --from 1.5s --to 2s --lanes 0-15 --json")]
pub struct Arguments {
    /// A trace, any one of its files, or its folder
    path: PathBuf,
    /// Print JSON, with times in nanoseconds
    #[arg(long)]
    json: bool,
    /// Print one table as CSV, with times in nanoseconds: the routines, or the one that another option adds
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Only the routines of this layer or metric [default: all]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    #[command(flatten)]
    arrangement: Arrangement,
    /// Add tables for each lane
    #[arg(long)]
    per_lane: bool,
    /// Add the routines' mean over lanes
    #[arg(long)]
    mean: bool,
    /// Add the values that the program reported, such as message sizes
    #[arg(long)]
    user_events: bool,
    /// Add utilization over time, in bins of this length, such as 10ms, or in about this many
    #[arg(long, value_name = "TIME|N", value_parser = BinSize::parse)]
    bins: Option<BinSize>,
    #[command(flatten)]
    part: Part,
    #[command(flatten)]
    clock: Clock,
}

/// The tables of the chosen layers, for some lanes.
type Profiles = Vec<(LayerId, Profile)>;

/// What was not asked for is empty.
struct Summary<'a> {
    arguments: &'a Arguments,
    run: Run,
    /// Utilization is from this, whatever layers are chosen.
    primary: Profile,
    totals: Profiles,
    lanes: Vec<(LaneId, Profiles)>,
    user_events: Vec<UserEvent>,
    bins: Vec<Bin>,
}

impl<'a> Summary<'a> {
    fn new(run: Run, arguments: &'a Arguments) -> Result<Self, UsageError> {
        let (period, lanes) = (arguments.part.period(&run)?, arguments.part.lanes(&run)?);
        let layers = options::layers(&run, arguments.layer.as_deref())?;
        let profiles = |lanes: &LaneSet| -> Profiles {
            layers.iter().map(|&layer| (layer, profile(&run, &Scope { layer, period, lanes: lanes.clone() }))).collect()
        };
        let scope = Scope { layer: LayerId::PRIMARY, period, lanes };
        let totals = profiles(&scope.lanes);
        let apart: Vec<_> = scope.lanes.iter().filter(|_| arguments.per_lane).collect();
        Ok(Self {
            arguments,
            primary: if layers[0] == LayerId::PRIMARY { totals[0].1.clone() } else { profile(&run, &scope) },
            lanes: apart.into_par_iter().map(|lane| (lane, profiles(&lane.into()))).collect(),
            user_events: if arguments.user_events { user_events(&run, period, &scope.lanes) } else { Vec::new() },
            bins: arguments.bins.map_or(Ok(Vec::new()), |size| bins::utilization(&run, &scope, size))?,
            totals,
            run,
        })
    }

    fn listings(&'a self, profiles: &'a Profiles) -> impl Iterator<Item = Listing<'a>> {
        let table = |(layer, profile): &'a _| Table { layer: self.run.layer(*layer), profile };
        profiles.iter().map(table).map(|table| Listing::new(table, &self.arguments.arrangement))
    }
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let Arguments { csv, per_lane, mean, user_events, bins, .. } = *arguments;
    if csv && [per_lane || user_events, mean, bins.is_some()].into_iter().filter(|&is_asked| is_asked).count() > 1 {
        bail!(UsageError("--csv prints one table. Ask for one of them, or use --json".into()));
    }
    let run = crate::open::open(&arguments.path, arguments.clock.time_unit, arguments.part.to_load())?;
    let summary = Summary::new(run, arguments)?;
    if arguments.json {
        json::write(&summary, out)?;
    } else if csv {
        let table = exact::added(&summary).pop().map_or_else(|| exact::totals(&summary), |(_, table)| table);
        out.write_all(&delimited(b',', table.keys, table.rows)?)?;
    } else {
        text::write(&summary, out)?;
    }
    // The program ends now, which frees thousands of lanes at once.
    std::mem::forget(summary.run.layers);
    Ok(ExitCode::SUCCESS)
}
