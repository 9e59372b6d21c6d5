//! The options that choose a part of a run.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use raceway_core::build;
use raceway_core::query::{LaneSet, Period};
use raceway_core::{LayerId, Nanos, Run};
use raceway_view::{part, units};

/// Options that are well-formed but do not fit the run.
#[derive(Debug)]
pub struct UsageError(pub String);

impl fmt::Display for UsageError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

#[derive(clap::Args)]
pub struct Clock {
    /// What a time of 1 means in a trace whose times have no unit: s, ms, us or ns
    #[arg(long, value_name = "UNIT", value_parser = time_unit)]
    pub time_unit: Option<Nanos>,
}

#[derive(clap::Args)]
pub struct Part {
    /// Start at this time, such as 1.5s, 20ms or 300us
    #[arg(long, value_name = "TIME", value_parser = part::parse_time)]
    from: Option<Nanos>,
    /// End at this time
    #[arg(long, value_name = "TIME", value_parser = part::parse_time)]
    to: Option<Nanos>,
    /// Leave out start-up and shutdown, as the window does at first
    #[arg(long, conflicts_with_all = ["from", "to"])]
    main_phase: bool,
    /// Only these lanes, counted from 0, such as 0-15,32
    #[arg(long, value_name = "LIST", value_parser = part::parse_lanes)]
    lanes: Vec<LaneSet>,
}

impl Part {
    pub fn to_load(&self) -> build::Part {
        let lanes = self.lanes.iter().flat_map(LaneSet::ranges).cloned();
        let lanes = (!self.lanes.is_empty()).then_some(lanes.collect());
        build::Part { lanes, share: None, from: self.from, to: self.to }
    }

    pub fn period(&self, run: &Run) -> Result<Period, UsageError> {
        self.period_from(run, run.origin())
    }

    /// With times that count from `zero` on the run's clock.
    fn period_from(&self, run: &Run, zero: Nanos) -> Result<Period, UsageError> {
        let times = build::Part { lanes: None, ..self.to_load() };
        part::misfit(run, &times, zero).map(UsageError).map_or(Ok(()), Err)?;
        Ok(match times.has_times() {
            true => Period::Range(times.range(zero).clipped(run.extent)),
            false if self.main_phase => Period::MainPhase,
            false => Period::Whole,
        })
    }

    pub fn lanes(&self, run: &Run) -> Result<LaneSet, UsageError> {
        let lanes = build::Part { lanes: self.to_load().lanes, share: run.part.share, from: None, to: None };
        part::misfit(run, &lanes, 0).map(UsageError).map_or(Ok(lanes.lanes(run.lanes.len())), Err)
    }
}

/// For a command that leaves out start-up and shutdown unless asked.
#[derive(clap::Args)]
pub struct MainPart {
    /// With start-up and shutdown [default: the main phase]
    #[arg(long, conflicts_with_all = ["from", "to", "main_phase"])]
    whole_run: bool,
    #[command(flatten)]
    part: Part,
}

impl MainPart {
    pub fn to_load(&self) -> build::Part {
        self.part.to_load()
    }

    /// Times count from `zero` on the run's clock.
    pub fn of(&self, run: &Run, zero: Nanos) -> Result<(Period, LaneSet), UsageError> {
        let period = match self.part.period_from(run, zero)? {
            Period::Whole if !self.whole_run => Period::MainPhase,
            period => period,
        };
        Ok((period, self.part.lanes(run)?))
    }
}

/// By its id or its name, in any letter case.
pub fn layer(run: &Run, name: &str) -> Result<LayerId, UsageError> {
    let is_named = |&id: &LayerId| {
        let info = &run.layer(id).info;
        [&info.id, &info.name].iter().any(|own| own.eq_ignore_ascii_case(name))
    };
    run.layer_ids().find(is_named).ok_or_else(|| {
        let layers = run.layers.iter().map(|layer| format!("\n{} ({})", layer.info.id, layer.info.name));
        UsageError(format!("{} has no layer {name}. It has:{}", run.path.display(), layers.collect::<String>()))
    })
}

/// The layer of that name, or all of them.
pub fn layers(run: &Run, name: Option<&str>) -> Result<Vec<LayerId>, UsageError> {
    name.map_or_else(|| Ok(run.layer_ids().collect()), |name| Ok(vec![layer(run, name)?]))
}

pub fn within<T>(limits: RangeInclusive<T>) -> impl Fn(&str) -> Result<T, String> + Clone
where
    T: FromStr + PartialOrd + Clone + fmt::Display,
{
    move |text| {
        let number = text.parse().ok().filter(|number| limits.contains(number));
        number.ok_or_else(|| format!("expected a number from {} to {}", limits.start(), limits.end()))
    }
}

fn time_unit(text: &str) -> Result<Nanos, &'static str> {
    let unit = Some(text).filter(|text| text.starts_with(char::is_alphabetic));
    unit.and_then(|unit| units::parse_time(&format!("1{unit}"))).ok_or("expected s, ms, us or ns")
}
