//! The columns of the routine table.

pub use raceway_core::Value;
use raceway_core::query::{Profile, Row};
use raceway_core::{Layer, Routine, Sheet};

use crate::{names, sheet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Name,
    Class,
    Share,
    Exclusive,
    Inclusive,
    Calls,
    PerCall,
    Longest,
    LaneMin,
    LaneMean,
    LaneMax,
}

impl Column {
    pub const ALL: [Self; 11] = [
        Self::Name,
        Self::Class,
        Self::Share,
        Self::Exclusive,
        Self::Inclusive,
        Self::Calls,
        Self::PerCall,
        Self::Longest,
        Self::LaneMin,
        Self::LaneMean,
        Self::LaneMax,
    ];

    /// The stable name in JSON and CSV output, the heading, and what it means.
    fn texts(self) -> [&'static str; 3] {
        match self {
            Self::Name => ["name", "Routine", "The routine, or what the time outside any routine was"],
            Self::Class => ["class", "Class", "What the time was good for"],
            Self::Share => ["share", "Share", "Exclusive time as a part of all time in the table"],
            Self::Exclusive => ["exclusive_ns", "Exclusive", "Time in the routine itself, summed over lanes"],
            Self::Inclusive => ["inclusive_ns", "Inclusive", "Time in the routine and all it calls, summed over lanes"],
            Self::Calls => ["calls", "Calls", "Calls that lie in the period, wholly or in part"],
            Self::PerCall => ["per_call_ns", "Per call", "Inclusive time divided by calls"],
            Self::Longest => ["longest_call_ns", "Longest", "The longest single call"],
            Self::LaneMin => {
                ["lane_min_ns", "Lane min", "The least exclusive time on a lane of the kind that runs the routine"]
            }
            Self::LaneMean => {
                ["lane_mean_ns", "Lane mean", "The mean exclusive time on lanes of the kind that runs the routine"]
            }
            Self::LaneMax => ["lane_max_ns", "Lane max", "The most exclusive time on any lane"],
        }
    }

    fn key(self) -> &'static str {
        self.texts()[0]
    }

    pub fn title(self) -> &'static str {
        self.texts()[1]
    }

    pub fn meaning(self) -> &'static str {
        self.texts()[2]
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Name | Self::Class)
    }
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub layer: &'a Layer,
    pub profile: &'a Profile,
}

impl<'a> Table<'a> {
    pub fn routine(self, row: &Row) -> &'a Routine {
        self.layer.routine(row.routine)
    }

    /// The columns that have something to say.
    pub fn columns(self) -> Vec<Column> {
        let has_values = |&column: &Column| match column {
            Column::LaneMin | Column::LaneMean | Column::LaneMax => self.profile.lanes.len() > 1,
            Column::Calls | Column::PerCall | Column::Longest => {
                self.profile.rows.iter().any(|row| self.value(row, column) != Value::Missing)
            }
            _ => true,
        };
        Column::ALL.into_iter().filter(has_values).collect()
    }

    pub fn value(self, row: &Row, column: Column) -> Value<'a> {
        let routine = self.routine(row);
        let calls = (self.layer.info.counts_calls && !routine.is_filler).then_some(row.totals.calls);
        let amount = |value: i64| sheet::amount(self.layer.unit, value);
        let known = |value: Option<i64>| value.map_or(Value::Missing, amount);
        match column {
            Column::Name => routine.name.as_str().into(),
            Column::Class => routine.class.id().into(),
            Column::Share => Value::Share(self.profile.share(row)),
            Column::Exclusive => amount(row.totals.exclusive),
            Column::Inclusive => amount(row.totals.inclusive),
            Column::Calls => calls.map_or(Value::Missing, Value::Count),
            Column::PerCall => known(calls.and_then(|calls| row.totals.inclusive.checked_div(calls))),
            Column::Longest => known(row.longest_call_ns),
            Column::LaneMin => amount(row.lane_min),
            Column::LaneMean => amount(row.lane_mean),
            Column::LaneMax => amount(row.lane_max),
        }
    }

    /// A row for other programs to read, under [`export_keys`]. A count is never under a key for a time.
    pub fn exported(self, row: &Row) -> impl Iterator<Item = Value<'a>> {
        let is_amount = |value: &Value| matches!(value, Value::Amount(_));
        let times = Column::ALL.map(|column| Some(self.value(row, column)).filter(|value| !is_amount(value)));
        let amounts =
            [Column::Exclusive, Column::Inclusive].map(|column| Some(self.value(row, column)).filter(is_amount));
        let layer = Some(self.layer.info.id.as_str().into());
        [layer].into_iter().chain(times).chain(amounts).map(|value| value.unwrap_or(Value::Missing))
    }

    /// A cell for people to read.
    pub fn text(self, row: &Row, column: Column) -> String {
        match self.value(row, column) {
            Value::Text(_) if column == Column::Class => self.routine(row).class.name().into(),
            Value::Text(name) => names::full(&name).into(),
            value => sheet::text(&value),
        }
    }

    /// These rows with the columns that have something to say.
    pub fn sheet<'r>(self, rows: impl Iterator<Item = &'r Row>) -> Sheet {
        let columns = self.columns();
        let headings = columns.iter().map(|column| (column.title(), column.meaning()));
        let mut sheet = Sheet::new(headings.chain([("Group", "A family of routines, such as MPI")]));
        for row in rows {
            let cells = columns.iter().map(|&column| match self.value(row, column) {
                Value::Text(_) => self.text(row, column).into(),
                value => value.into_owned(),
            });
            sheet.push(cells.chain([Value::Text(self.routine(row).group.clone())]));
        }
        sheet
    }
}

pub fn export_keys() -> impl Iterator<Item = &'static str> {
    ["layer"].into_iter().chain(Column::ALL.map(Column::key)).chain(["exclusive_count", "inclusive_count"])
}
