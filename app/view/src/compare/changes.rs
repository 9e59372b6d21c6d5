//! The difference table: one run against the baseline, causes before symptoms.

use raceway_core::{Class, Sheet, Value};

use super::{Comparison, Row, Side};
use crate::breakdown::Measure;
use crate::{names, sheet, units};

/// A change under this part of the largest in its stage is listed at the end.
const MINOR: f64 = 0.03;
/// So is one under this part of the largest in work, overhead or waiting: too small to be its cause.
const NEGLIGIBLE: f64 = 0.001;
/// So are all but this many of a section, which keeps the later stages in sight.
const SECTION_ROWS: usize = 5;

/// In the order of the table: what was changed, and then what follows from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Work,
    Overhead,
    Waiting,
    StartUp,
    Idle,
    Unrecorded,
}

impl Stage {
    pub(super) const ALL: [Self; 6] =
        [Self::Work, Self::Overhead, Self::Waiting, Self::StartUp, Self::Idle, Self::Unrecorded];

    pub fn of(class: Class) -> Self {
        match class {
            Class::Useful | Class::Unattributed => Self::Work,
            Class::Overhead => Self::Overhead,
            Class::Waiting => Self::Waiting,
            Class::Startup => Self::StartUp,
            Class::Idle => Self::Idle,
            Class::Unknown => Self::Unrecorded,
        }
    }

    pub(super) fn name(self) -> &'static str {
        ["Work", "Overhead", "Waiting", "Start-up", "Idle time", "Unrecorded time"][self as usize]
    }
}

/// Why a routine's time changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Calls,
    TimePerCall,
    Both,
}

impl Cause {
    /// From the calls and the time before and after.
    pub(super) fn of([calls_before, time_before]: [f64; 2], [calls, time]: [f64; 2]) -> Option<Self> {
        // As logarithms, the two factors add up to the whole change.
        let whole = (time / time_before).ln();
        let part_of_calls =
            Some((calls / calls_before).ln() / whole).filter(|part| part.is_finite() && whole.is_finite())?;
        Some(match part_of_calls {
            ..0.25 => Self::TimePerCall,
            ..0.75 => Self::Both,
            _ => Self::Calls,
        })
    }

    pub(super) fn text(self, grew: bool, is_time: bool) -> String {
        let number = if grew { "more" } else { "fewer" };
        let size = [["cheaper", "costlier"], ["faster", "slower"]][usize::from(is_time)][usize::from(grew)];
        match self {
            Self::Calls => format!("{number} calls"),
            Self::TimePerCall => format!("{size} calls"),
            Self::Both => format!("{number} and {size} calls"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// An index in the comparison's rows.
    pub row: usize,
    pub difference: f64,
    /// `None` where one of the two runs has nothing of it.
    pub ratio: Option<f64>,
    pub cause: Option<Cause>,
    /// Its stage and whether it grew, or `None` if it is among the smaller changes.
    pub section: Option<(Stage, bool)>,
}

/// How much a change matters. A difference counts up to double, the more of the routine's own time it is, since a
/// large routine that varies from run to run is less of a clue than a smaller one that tripled.
pub(super) fn weight(before: f64, after: f64) -> f64 {
    let difference = (after - before).abs();
    difference * (1.0 + difference / before.abs().max(after.abs()).max(f64::MIN_POSITIVE))
}

#[derive(Debug)]
pub struct ChangeTable {
    pub changes: Vec<Change>,
    /// A row for each change.
    pub sheet: Sheet,
}

impl ChangeTable {
    pub const SECTION: usize = 1;
    pub const DIFFERENCE: usize = 2;
    pub const RATIO: usize = 3;
    pub const WHY: usize = 4;

    /// Of one run against the baseline. The other runs only have their columns.
    pub fn new(comparison: &Comparison, run: usize) -> Self {
        let changes = comparison.changes(run);
        let counts_calls = (0..comparison.names.len()).any(|run| comparison.matching.layer(run).info.counts_calls);
        let own = [
            ("Routine", "A name with ≈ differs between the runs, so the match is a guess"),
            ("Change", "Changed work comes first, since waiting is often only its effect"),
            ("Difference", "This run's value less the baseline's"),
            ("Ratio", "This run's value over the baseline's"),
            ("Why", "Whether the number of calls or the time of each changed"),
        ];
        let times = comparison.names.iter().map(|name| (name.clone(), comparison.options.time_measure().name()));
        let calls = comparison.names.iter().filter(|_| counts_calls).map(|name| (format!("Calls {name}"), "Calls"));
        let mut sheet =
            Sheet::new(own.map(|(title, meaning)| (title.into(), meaning)).into_iter().chain(times).chain(calls));
        for change in &changes {
            let row = &comparison.rows[change.row];
            let is_of_calls = comparison.options.measure == Measure::Calls;
            let own = [
                names::full(&comparison.routine(row).name).into_owned().into(),
                comparison.section_name(change).into(),
                if is_of_calls { Value::Amount(change.difference) } else { comparison.amount(change.difference) },
                change.ratio.map_or(Value::Missing, Value::Amount),
                comparison.reason(change, run).into(),
            ];
            let times = row.sides.iter().map(|side| side.map_or(Value::Missing, |side| comparison.amount(side.time)));
            let calls = (0..row.sides.len())
                .filter(|_| counts_calls)
                .map(|run| comparison.counted(row, run).map_or(Value::Missing, |side| Value::Amount(side.calls)));
            sheet.push(own.into_iter().chain(times).chain(calls));
        }
        Self { changes, sheet }
    }

    /// A cell for people to read.
    pub fn text(value: &Value, column: usize) -> String {
        match (column, value) {
            (Self::DIFFERENCE, value) => sheet::signed(value),
            (Self::RATIO, &Value::Amount(ratio)) => units::factor(ratio),
            (_, value) => sheet::text(value),
        }
    }
}

impl Comparison {
    /// A routine's side, if it has calls there.
    pub fn counted(&self, row: &Row, run: usize) -> Option<Side> {
        row.sides[run].filter(|_| self.matching.layer(run).info.counts_calls && !self.routine(row).is_filler)
    }

    fn changes(&self, run: usize) -> Vec<Change> {
        let measure = self.options.measure;
        let values = |row: &Row| {
            [0, run].map(|run| {
                row.sides[run].map_or(0.0, |side| if measure == Measure::Calls { side.calls } else { side.time })
            })
        };
        let has_value =
            |row: &Row, run| if measure.needs_calls() { self.counted(row, run) } else { row.sides[run] }.is_some();
        let listed = || self.rows.iter().enumerate().filter(|(_, row)| has_value(row, 0) || has_value(row, run));
        let stage = |row: &Row| Stage::of(self.routine(row).class);

        let (mut largest, mut net) = ([0f64; Stage::ALL.len()], [0f64; Stage::ALL.len()]);
        for (_, row) in listed() {
            let [before, after] = values(row);
            largest[stage(row) as usize] = largest[stage(row) as usize].max((after - before).abs());
            net[stage(row) as usize] += after - before;
        }
        let negligible = NEGLIGIBLE * largest[..=Stage::Waiting as usize].iter().copied().fold(0.0, f64::max);
        let mut changes: Vec<_> = listed()
            .map(|(index, row)| {
                let [before, after] = values(row);
                let difference = after - before;
                let is_major = difference.abs() > (MINOR * largest[stage(row) as usize]).max(negligible);
                let sides = self.counted(row, 0).zip(self.counted(row, run)).filter(|_| !measure.needs_calls());
                let change = Change {
                    row: index,
                    difference,
                    ratio: (before > 0.0 && after > 0.0).then(|| after / before),
                    cause: sides.and_then(|(one, other)| Cause::of([one.calls, one.time], [other.calls, other.time])),
                    section: is_major.then_some((stage(row), difference > 0.0)),
                };
                (change, weight(before, after))
            })
            .collect();
        // Within a stage, the changes that go its way come first.
        let place = |change: &Change| match change.section {
            Some((stage, grew)) => (false, stage, grew != (net[stage as usize] >= 0.0)),
            None => (true, Stage::Work, change.difference <= 0.0),
        };
        let sort = |changes: &mut [(Change, f64)]| {
            changes.sort_by(|(one, weight), (other, its)| place(one).cmp(&place(other)).then(its.total_cmp(weight)))
        };
        sort(&mut changes);
        for section in changes.chunk_by_mut(|(one, _), (next, _)| one.section == next.section) {
            section.iter_mut().skip(SECTION_ROWS).for_each(|(change, _)| change.section = None);
        }
        sort(&mut changes);
        changes.into_iter().map(|(change, _)| change).collect()
    }

    fn section_name(&self, change: &Change) -> String {
        let Some((stage, grew)) = change.section else { return "Smaller changes".into() };
        let is_speed = self.is_time() && self.options.measure != Measure::Calls && stage == Stage::Work;
        format!(
            "{}, {}",
            stage.name(),
            [["less", "more"], ["faster", "slower"]][usize::from(is_speed)][usize::from(grew)]
        )
    }

    fn reason(&self, change: &Change, run: usize) -> String {
        let row = &self.rows[change.row];
        let reason = match [0, run].map(|run| row.sides[run].is_some()) {
            [true, false] => Some(format!("only in {}", self.names[0])),
            [false, true] => Some(format!("only in {}", self.names[run])),
            _ => change.cause.map(|cause| cause.text(change.difference > 0.0, self.is_time())),
        };
        let guess = self.matching.is_guess(row.entry).then(|| "guessed match".to_string());
        reason.into_iter().chain(guess).collect::<Vec<_>>().join(", ")
    }
}
