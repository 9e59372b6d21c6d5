//! What a table holds, and how its cells are drawn.

use eframe::egui::{Align, Label, Layout, Rect, RichText, Ui, vec2};
use raceway_core::{Heading, Nanos, Sheet, Value};
use raceway_view::palette::Colour;
use raceway_view::{names, sheet, units};

use crate::theme::{self, color32};
use crate::widgets;

/// A sheet, and what each of its rows stands for.
pub struct Listed<T> {
    pub sheet: Sheet,
    pub rows: Vec<T>,
    /// By row, if the rows are routines.
    pub colours: Vec<Colour>,
}

impl<T> Listed<T> {
    pub fn new(sheet: Sheet, rows: Vec<T>) -> Self {
        Self { sheet, rows, colours: Vec::new() }
    }
}

/// How a table differs from a plain one.
pub trait Style<T> {
    fn is_selected(&self, _row: &T) -> bool {
        false
    }

    fn is_sortable(&self) -> bool {
        true
    }

    /// Beyond what the column's texts need.
    fn extra_width(&self, _heading: &Heading) -> f32 {
        0.0
    }

    /// A colour and a shorter text to show for a column's title.
    fn short_title(&self, _column: usize) -> Option<(Colour, String)> {
        None
    }

    fn cell(&mut self, ui: &mut Ui, cell: Cell<T>) {
        cell.plain(ui);
    }
}

impl<T, F: Fn(&T) -> bool> Style<T> for F {
    fn is_selected(&self, row: &T) -> bool {
        self(row)
    }
}

/// For a table with a column of moments, which three digits would not tell apart.
pub struct WithMoments<F> {
    pub title: &'static str,
    /// What they lie in.
    pub period_ns: Nanos,
    pub is_selected: F,
}

impl<T, F: Fn(&T) -> bool> Style<T> for WithMoments<F> {
    fn is_selected(&self, row: &T) -> bool {
        (self.is_selected)(row)
    }

    fn extra_width(&self, heading: &Heading) -> f32 {
        if heading.title == self.title { 36.0 } else { 0.0 }
    }

    fn cell(&mut self, ui: &mut Ui, cell: Cell<T>) {
        match *cell.value() {
            Value::Time(ns) if cell.listed.sheet.headings[cell.column].title == self.title => {
                right(ui, units::precise(ns, ns, self.period_ns / 10_000));
            }
            _ => cell.plain(ui),
        }
    }
}

pub struct Cell<'a, T> {
    pub listed: &'a Listed<T>,
    pub row: usize,
    pub column: usize,
    /// The row that is shown above.
    pub above: Option<usize>,
}

impl<'a, T> Cell<'a, T> {
    pub fn value(&self) -> &'a Value<'static> {
        &self.listed.sheet.row(self.row)[self.column]
    }

    pub fn subject(&self) -> &'a T {
        &self.listed.rows[self.row]
    }

    pub fn plain(&self, ui: &mut Ui) {
        match (self.value(), self.listed.colours.get(self.row)) {
            (Value::Text(name), Some(&colour)) if self.column == 0 => {
                routine(ui, colour, names::short(name).into(), name)
            }
            (text @ Value::Text(_), _) => _ = ui.add(Label::new(sheet::text(text)).truncate()),
            (number, _) => right(ui, sheet::text(number)),
        }
    }
}

pub fn routine(ui: &mut Ui, colour: Colour, name: RichText, whole_name: &str) {
    widgets::swatch(ui, colour);
    ui.add(Label::new(name).truncate().show_tooltip_when_elided(false)).on_hover_text(names::cut(whole_name, 2000));
}

pub fn right(ui: &mut Ui, text: impl Into<RichText>) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.label(text.into()));
}

/// A bar that leaves room for a share's text on its right. `length` is from 0 to 1.
pub fn share_bar(ui: &Ui, length: f64, colour: Colour) {
    let length = (ui.available_width() - 48.0) * length.clamp(0.0, 1.0) as f32;
    let bar = Rect::from_min_size(ui.max_rect().left_center() - vec2(0.0, 4.0), vec2(length.max(1.0), 8.0));
    ui.painter().rect_filled(bar, 2, if colour.opacity() > 0.0 { color32(colour) } else { theme::colours(ui).raised });
}
