//! The cells of any table: as text for people, and exact for other programs.

use raceway_core::{Sheet, Unit, Value};

use crate::{names, units};

/// An inclusive or exclusive value of a layer.
pub fn amount(unit: Unit, value: i64) -> Value<'static> {
    match unit {
        Unit::Nanoseconds => Value::Time(value),
        Unit::Count { step } => Value::Amount(value as f64 * step),
    }
}

/// For people to read.
pub fn text(value: &Value) -> String {
    match *value {
        Value::Missing => String::new(),
        Value::Text(ref text) => names::printable(text).into(),
        Value::Count(count) => format!("{}{}", if count < 0 { "-" } else { "" }, units::count(count.unsigned_abs())),
        Value::Time(ns) => units::duration(ns),
        Value::Amount(amount) => units::number(amount),
        Value::Share(share) => units::percent(share),
    }
}

/// With a plus before a number above zero.
pub fn signed(value: &Value) -> String {
    let is_positive = matches!(value, Value::Count(1..) | Value::Time(1..) | Value::Amount(f64::MIN_POSITIVE..));
    format!("{}{}", if is_positive { "+" } else { "" }, text(value))
}

/// Whether `text` holds every word of `filter`, which is in lower case.
pub fn matches(text: &str, filter: &str) -> bool {
    let text = text.to_lowercase();
    filter.split_whitespace().all(|word| text.contains(word))
}

/// The rows whose texts hold every word of `filter`, sorted by a column and whether it descends.
pub fn arranged(sheet: &Sheet, filter: &str, order: Option<(usize, bool)>) -> Vec<usize> {
    let filter = filter.to_lowercase();
    let is_listed = |&row: &usize| {
        let texts =
            sheet.row(row).iter().filter_map(|cell| if let Value::Text(text) = cell { Some(&**text) } else { None });
        filter.is_empty() || matches(&texts.collect::<Vec<_>>().join(" "), &filter)
    };
    let mut rows: Vec<_> = (0..sheet.row_count()).filter(is_listed).collect();
    if let Some((column, descending)) = order {
        rows.sort_by(|&one, &other| {
            let (low, high) = if descending { (other, one) } else { (one, other) };
            sheet.row(low)[column].order(&sheet.row(high)[column])
        });
    }
    rows
}

/// Some of a sheet's rows under its titles. That of a column of times ends in `(ns)`.
pub fn exported(delimiter: u8, sheet: &Sheet, rows: &[usize]) -> std::io::Result<Vec<u8>> {
    let titles = sheet.headings.iter().enumerate().map(|(column, heading)| {
        let is_time = sheet.rows().any(|row| matches!(row[column], Value::Time(_)));
        format!("{}{}", heading.title, if is_time { " (ns)" } else { "" })
    });
    delimited(delimiter, titles, rows.iter().map(|&row| sheet.row(row).iter().cloned()))
}

/// Exact values as CSV, or with another `delimiter`.
pub fn delimited<'a>(
    delimiter: u8,
    titles: impl IntoIterator<Item = impl AsRef<str>>,
    rows: impl Iterator<Item = impl IntoIterator<Item = Value<'a>>>,
) -> std::io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    writer.write_record(titles.into_iter().map(|title| names::spreadsheet_cell(title.as_ref())))?;
    for row in rows {
        writer.write_record(row.into_iter().map(|value| match value {
            Value::Missing => String::new(),
            Value::Text(text) => names::spreadsheet_cell(&text),
            Value::Count(number) | Value::Time(number) => number.to_string(),
            Value::Amount(amount) => amount.to_string(),
            Value::Share(share) => format!("{share:.6}"),
        }))?;
    }
    writer.into_inner().map_err(|error| error.into_error())
}
