use std::borrow::Cow;
use std::cmp::Ordering;

use crate::Nanos;

/// One cell of a table, exact and with its kind.
#[derive(Clone, Debug, PartialEq, PartialOrd, serde::Serialize)]
#[serde(untagged)]
pub enum Value<'a> {
    /// Idle time has no calls, for one.
    Missing,
    Text(Cow<'a, str>),
    Count(i64),
    Time(Nanos),
    /// Any other number, such as that of a layer that counts something other than time.
    Amount(f64),
    /// From 0 to 1.
    Share(f64),
}

impl Value<'_> {
    pub fn count(count: u64) -> Self {
        Self::Count(count.try_into().unwrap_or(i64::MAX))
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Missing => Value::Missing,
            Self::Text(text) => text.into_owned().into(),
            Self::Count(count) => Value::Count(count),
            Self::Time(ns) => Value::Time(ns),
            Self::Amount(amount) => Value::Amount(amount),
            Self::Share(share) => Value::Share(share),
        }
    }

    /// Texts are in the order of a dictionary, whatever their letter case.
    pub fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Text(one), Self::Text(other)) => {
                one.chars().flat_map(char::to_lowercase).cmp(other.chars().flat_map(char::to_lowercase))
            }
            (Self::Amount(one), Self::Amount(other)) | (Self::Share(one), Self::Share(other)) => one.total_cmp(other),
            _ => self.partial_cmp(other).unwrap_or(Ordering::Equal),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Heading {
    pub title: Cow<'static, str>,
    pub meaning: &'static str,
}

/// A table of any subject. Its first column names the rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    pub headings: Vec<Heading>,
    /// Row by row.
    cells: Vec<Value<'static>>,
}

impl Sheet {
    /// Each column is a title and what it means.
    pub fn new<T: Into<Cow<'static, str>>>(columns: impl IntoIterator<Item = (T, &'static str)>) -> Self {
        let headings = columns.into_iter().map(|(title, meaning)| Heading { title: title.into(), meaning });
        Self { headings: headings.collect(), cells: Vec::new() }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = Value<'static>>) {
        let end = self.cells.len() + self.headings.len();
        self.cells.extend(row);
        assert_eq!(self.cells.len(), end, "a row has a cell for each heading");
    }

    pub fn row_count(&self) -> usize {
        self.cells.len() / self.headings.len().max(1)
    }

    pub fn row(&self, index: usize) -> &[Value<'static>] {
        &self.cells[index * self.headings.len()..][..self.headings.len()]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Value<'static>]> {
        (0..self.row_count()).map(|index| self.row(index))
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}
