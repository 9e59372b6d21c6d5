//! Which rows a table lists, and how wide its columns are.

use raceway_core::{Heading, Value};
use raceway_view::sheet;

use super::{GAP, INDENT, Listed, Style};
use crate::jobs::Same;

/// Columns are as wide as this many rows need.
const MEASURED_ROWS: usize = 300;
const CHARACTER_WIDTH: f32 = 7.0;
const NARROWEST_NAMES: f32 = 200.0;
const NARROWEST_TEXTS: f32 = 125.0;
const NARROWEST_BARS: f32 = 50.0;

/// A column, and whether it descends.
pub type Order = Option<(usize, bool)>;

pub struct Arranged<T> {
    pub listed: Same<Listed<T>>,
    pub rows: Vec<usize>,
    /// By column: whether it holds texts, and the characters of its longest cell.
    pub(super) columns: Vec<(bool, usize)>,
}

pub fn arrange<T>((listed, filter, order): (Same<Listed<T>>, String, Order)) -> Arranged<T> {
    let column = |column: usize| {
        let cells = || listed.sheet.rows().take(MEASURED_ROWS).map(|row| &row[column]);
        let longest = cells().map(|cell| sheet::text(cell).chars().count()).max().unwrap_or(0);
        (cells().any(|cell| matches!(cell, Value::Text(_))), longest)
    };
    let columns = (0..listed.sheet.headings.len()).map(column).collect();
    Arranged { rows: sheet::arranged(&listed.sheet, &filter, order), columns, listed }
}

/// Numbers get the room that they need, and texts share the rest.
pub fn widths<T>(room: f32, Arranged { listed, columns, .. }: &Arranged<T>, style: &impl Style<T>) -> Vec<f32> {
    let needed = |(column, (heading, &(is_text, longest))): (usize, (&Heading, &(bool, usize)))| {
        let title = style.short_title(column).map_or(heading.title.to_string(), |(_, short)| short);
        let title = title.chars().count().min(24) as f32 * CHARACTER_WIDTH + 14.0;
        // Widths that followed each change of a number would jitter.
        let cells = (if is_text { longest } else { longest.max(8) } as f32 * CHARACTER_WIDTH + 6.0).min(room * 0.4);
        title.max(cells + style.extra_width(heading)) + if is_text { INDENT } else { 0.0 }
    };
    let mut widths: Vec<_> = listed.sheet.headings.iter().zip(columns).enumerate().map(needed).collect();
    let room = room - 20.0 - GAP * (widths.len() - 1) as f32;
    if columns.iter().all(|&(is_text, _)| is_text) {
        widths[0] = widths[0].min(room * 0.25);
        let each = ((room - widths[0]) / (widths.len() - 1).max(1) as f32).max(NARROWEST_NAMES);
        widths[1..].fill(each);
    } else {
        // In a narrow table, bars and other texts give way to the names.
        let slack = |column: usize| match columns[column] {
            (true, _) => widths[column] - NARROWEST_TEXTS,
            _ => style.extra_width(&listed.sheet.headings[column]) - NARROWEST_BARS,
        };
        let slacks: Vec<_> = (1..widths.len()).map(|column| slack(column).max(0.0)).collect();
        let lacking = widths[0].min(room * 0.3) + widths[1..].iter().sum::<f32>() - room;
        let given = (lacking / slacks.iter().sum::<f32>().max(1.0)).clamp(0.0, 1.0);
        widths[1..].iter_mut().zip(slacks).for_each(|(width, slack)| *width -= (slack * given).round());

        let spare = room - widths[1..].iter().sum::<f32>();
        // The other columns get a part of what the first does not need.
        let shared = ((spare - widths[0].max(room * 0.3)) / widths.len() as f32).clamp(0.0, 30.0).floor();
        widths[1..].iter_mut().for_each(|width| *width += shared);
        widths[0] = (spare - shared * (widths.len() - 1) as f32).max(NARROWEST_NAMES.min(widths[0]));
    }
    widths
}
