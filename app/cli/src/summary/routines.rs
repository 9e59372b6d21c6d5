//! A routine table as it is printed: sorted, cut to its first rows, and as sums or means.

use raceway_core::Value;
use raceway_core::query::Row;
use raceway_view::table::{Column, Table, export_keys};
use raceway_view::utilization::other_routines;
use raceway_view::{sheet, units};

#[derive(clap::Args)]
pub struct Arrangement {
    /// Sort routines by this, the largest first
    #[arg(long, value_name = "KEY", value_enum, default_value_t = Key::Exclusive)]
    sort: Key,
    /// Sort the other way
    #[arg(long)]
    reverse: bool,
    /// Only the first N routines of a table, and the rest as one row
    #[arg(long, value_name = "N")]
    top: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Key {
    Exclusive,
    Inclusive,
    Calls,
    ChildCalls,
    PerCall,
    ExclusivePerCall,
    Imbalance,
    Name,
}

/// The columns of every routine table, and those that are there to be sorted by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Common(Column),
    ChildCalls,
    ExclusivePerCall,
    /// How far the busiest lane is above the mean.
    Imbalance,
}

impl Field {
    fn of(key: Key) -> Self {
        match key {
            Key::Exclusive => Self::Common(Column::Exclusive),
            Key::Inclusive => Self::Common(Column::Inclusive),
            Key::Calls => Self::Common(Column::Calls),
            Key::PerCall => Self::Common(Column::PerCall),
            Key::Name => Self::Common(Column::Name),
            Key::ChildCalls => Self::ChildCalls,
            Key::ExclusivePerCall => Self::ExclusivePerCall,
            Key::Imbalance => Self::Imbalance,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Common(column) => column.title(),
            Self::ChildCalls => "Child calls",
            Self::ExclusivePerCall => "Excl. per call",
            Self::Imbalance => "Imbalance",
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Common(column) if column.is_text())
    }

    fn value<'a>(self, table: Table<'a>, row: &Row) -> Value<'a> {
        let calls = (table.value(row, Column::Calls) != Value::Missing).then_some(row.totals.calls);
        let amount = |value| sheet::amount(table.layer.unit, value);
        match self {
            Self::Common(column) => table.value(row, column),
            Self::ChildCalls => calls.map_or(Value::Missing, |_| Value::Count(row.totals.child_calls)),
            Self::ExclusivePerCall => {
                calls.and_then(|calls| row.totals.exclusive.checked_div(calls)).map_or(Value::Missing, amount)
            }
            Self::Imbalance => amount(row.lane_max.saturating_sub(row.lane_mean)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Line {
    row: Row,
    /// For the line of the rest: how many routines it stands for.
    merged: Option<usize>,
}

pub struct Listing<'a> {
    pub table: Table<'a>,
    pub lines: Vec<Line>,
    sorted_by: Field,
    is_mean: bool,
}

impl<'a> Listing<'a> {
    pub fn new(table: Table<'a>, arrangement: &Arrangement) -> Self {
        let sorted_by = Field::of(arrangement.sort);
        let mut rows = table.profile.rows.clone();
        match arrangement.sort {
            Key::Name => rows.sort_by_cached_key(|row| table.text(row, Column::Name).to_lowercase()),
            _ => rows.sort_by(|one, other| sorted_by.value(table, other).order(&sorted_by.value(table, one))),
        }
        if arrangement.reverse {
            rows.reverse();
        }

        let (mut lines, mut rest, mut room) = (Vec::new(), None::<Line>, arrangement.top.unwrap_or(usize::MAX));
        for row in rows {
            let routine = table.routine(&row);
            if room > 0 || routine.is_absence() {
                room -= usize::from(!routine.is_absence());
                lines.push(Line { row, merged: None });
                continue;
            }
            let rest = rest.get_or_insert(Line { row: Row { totals: Default::default(), ..row }, merged: Some(0) });
            rest.merged = rest.merged.map(|count| count + 1);
            if routine.is_filler {
                rest.row.totals.exclusive = rest.row.totals.exclusive.saturating_add(row.totals.exclusive);
            } else {
                rest.row.routine = row.routine;
                rest.row.totals.add(row.totals);
            }
        }
        lines.extend(rest);
        Self { table, lines, sorted_by, is_mean: false }
    }

    /// With the sums divided by the number of lanes.
    pub fn mean(self) -> Self {
        Self { is_mean: true, ..self }
    }

    /// Without the lines of idle and unrecorded time.
    pub fn routines_only(mut self) -> Self {
        self.lines.retain(|line| !self.table.routine(&line.row).is_absence());
        self
    }

    /// Those that have something to say, with the name last.
    pub fn fields(&self) -> Vec<Field> {
        let is_of_one_lane = self.is_mean || self.table.profile.lanes.len() == 1;
        let is_across_lanes = |column| matches!(column, Column::LaneMin | Column::LaneMean | Column::LaneMax);
        let columns = self.table.columns().into_iter().filter(|&column| !(is_of_one_lane && is_across_lanes(column)));
        let mut fields: Vec<_> = columns.map(Field::Common).collect();
        // These take the room that the spread over lanes leaves.
        let has_child_calls = is_of_one_lane && self.lines.iter().any(|line| line.row.totals.child_calls > 0);
        if let Some(calls) = fields.iter().position(|&field| has_child_calls && field == Field::Common(Column::Calls)) {
            fields.insert(calls + 1, Field::ChildCalls);
        }
        fields.extend(Some(self.sorted_by).filter(|field| !fields.contains(field)));
        fields.sort_by_key(|&field| (field.is_text(), field == Field::Common(Column::Name)));
        fields
    }

    /// For people to read.
    pub fn text(&self, line: &Line, field: Field) -> String {
        match (field, line.merged) {
            (Field::Common(column), None) if column.is_text() => self.table.text(&line.row, column),
            (Field::Common(Column::Name), Some(count)) => format!("({})", units::counted(count, "other routine")),
            _ => sheet::text(&self.adjusted(line, field, field.value(self.table, &line.row))),
        }
    }

    /// The keys of [`Self::exact`].
    pub fn keys() -> impl Iterator<Item = &'static str> {
        export_keys().chain(["child_calls"])
    }

    /// For other programs to read.
    pub fn exact(&self, line: &Line) -> Vec<Value<'a>> {
        let mut values = self.table.exported(&line.row).chain([Field::ChildCalls.value(self.table, &line.row)]);
        let layer = values.next();
        let fields = Column::ALL.into_iter().chain([Column::Exclusive, Column::Inclusive]).map(Field::Common);
        let adjusted =
            fields.chain([Field::ChildCalls]).zip(values).map(|(field, value)| self.adjusted(line, field, value));
        layer.into_iter().chain(adjusted).collect()
    }

    fn adjusted(&self, line: &Line, field: Field, value: Value<'a>) -> Value<'a> {
        let adds_up =
            matches!(field, Field::Common(Column::Exclusive | Column::Calls | Column::Share) | Field::ChildCalls);
        let is_sum = adds_up || field == Field::Common(Column::Inclusive);
        let lanes = self.table.profile.lanes.len().max(1);
        match value {
            _ if line.merged.is_some() && field == Field::Common(Column::Name) => other_routines().0.into(),
            _ if line.merged.is_some() && !adds_up => Value::Missing,
            _ if !(self.is_mean && is_sum) => value,
            Value::Time(ns) => Value::Time(ns / lanes as i64),
            Value::Count(count) => Value::Amount(count as f64 / lanes as f64),
            Value::Amount(amount) => Value::Amount(amount / lanes as f64),
            _ => value,
        }
    }
}
