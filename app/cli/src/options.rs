//! The options that choose a part of a run.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use raceway_core::build;
use raceway_core::query::{LaneSet, Period};
use raceway_core::{LayerId, Nanos, Run, TimeRange};
use raceway_view::{info, units};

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
    #[arg(long, value_name = "TIME", value_parser = time)]
    from: Option<Nanos>,
    /// End at this time
    #[arg(long, value_name = "TIME", value_parser = time)]
    to: Option<Nanos>,
    /// Leave out start-up and shutdown, as the window does at first
    #[arg(long, conflicts_with_all = ["from", "to"])]
    main_phase: bool,
    /// Only these lanes, counted from 0, such as 0-15,32
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = lane_range)]
    lanes: Vec<RangeInclusive<u32>>,
}

impl Part {
    pub fn to_load(&self) -> build::Part {
        let lanes = self.lanes.iter().map(|lanes| *lanes.start()..lanes.end().saturating_add(1));
        let lanes = Some(lanes.collect()).filter(|_| !self.lanes.is_empty());
        build::Part { lanes, share: None, from: self.from, to: self.to }
    }

    pub fn period(&self, run: &Run) -> Result<Period, UsageError> {
        self.period_from(run, run.origin())
    }

    /// With times that count from `zero` on the run's clock.
    fn period_from(&self, run: &Run, zero: Nanos) -> Result<Period, UsageError> {
        if self.from.is_none() && self.to.is_none() {
            return Ok(if self.main_phase { Period::MainPhase } else { Period::Whole });
        }
        if !run.has_timeline() {
            return Err(UsageError("--from and --to need a trace, and this run has only totals".into()));
        }
        let on_clock = |time: Option<Nanos>, default| time.map_or(default, |time| time + zero);
        let range = TimeRange::new(on_clock(self.from, run.extent.start), on_clock(self.to, run.extent.end));
        if range.clipped(run.extent).is_empty() {
            return Err(UsageError(format!(
                "--from and --to leave nothing of the run's {}",
                info::period(run, run.extent)
            )));
        }
        Ok(Period::Range(range))
    }

    pub fn lanes(&self, run: &Run) -> Result<LaneSet, UsageError> {
        match self.lanes.iter().map(|lanes| *lanes.end() as usize).max() {
            Some(last) if last >= run.lanes.len() => {
                let lanes = units::counted(run.lanes.len(), "lane");
                Err(UsageError(format!("there is no lane {last}: the run has {lanes}, counted from 0")))
            }
            _ => Ok(build::Part { share: run.part.share, ..self.to_load() }.lanes(run.lanes.len())),
        }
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

pub fn time(text: &str) -> Result<Nanos, &'static str> {
    units::parse_time(text).ok_or("expected a number and a unit (ns, us, ms, s, min or h), such as 1.5s")
}

fn time_unit(text: &str) -> Result<Nanos, &'static str> {
    let unit = Some(text).filter(|text| text.starts_with(char::is_alphabetic));
    unit.and_then(|unit| units::parse_time(&format!("1{unit}"))).ok_or("expected s, ms, us or ns")
}

pub fn lane_range(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.trim().parse().ok().zip(last.trim().parse().ok()).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or("expected a lane number, or a rising range such as 0-15")
}
