//! The difference table.

use eframe::egui::{Rect, RichText, Ui};
use raceway_core::{Heading, Value};
use raceway_view::breakdown::Measure;
use raceway_view::compare::{Across, Change, ChangeTable, Options};
use raceway_view::palette::Colour;
use raceway_view::{names, sheet};

use super::{Answer, Shared};
use crate::action::Actions;
use crate::jobs::{Jobs, Query, Same};
use crate::table::{self, Cell, Listed, Style, Table};
use crate::theme::{self, color32};
use crate::{frames, widgets};

/// Of the difference's cell, what its text takes.
const TEXT_WIDTH: f32 = 78.0;
const LONGEST_TITLE: usize = 12;

#[derive(Clone)]
pub struct Line {
    /// The table can be a moment behind the comparison.
    of: Same<Answer>,
    entry: usize,
    change: Change,
    /// Against the largest difference, from -1 to 1.
    size: f64,
}

pub struct Changes {
    listed: Query<(Same<Answer>, usize), Listed<Line>>,
    pub table: Table<Line>,
}

impl Default for Changes {
    fn default() -> Self {
        Self { listed: Query::default(), table: Table::new("changes") }
    }
}

impl Line {
    fn is_of(&self, answer: &Answer) -> bool {
        std::sync::Arc::ptr_eq(&self.of.comparison.matching, &answer.comparison.matching)
    }
}

impl Changes {
    fn ask(&mut self, answer: &Same<Answer>, subject: usize, jobs: &Jobs) -> Option<std::sync::Arc<Listed<Line>>> {
        self.listed.ask(jobs, (answer.clone(), subject), |(answer, subject)| {
            let ChangeTable { changes, sheet } = ChangeTable::new(&answer.comparison, subject);
            let largest = changes.iter().map(|change| change.difference.abs()).fold(f64::MIN_POSITIVE, f64::max);
            let line = |change: Change| {
                let (entry, size) = (answer.comparison.rows[change.row].entry, change.difference / largest);
                Line { of: answer.clone(), entry, change, size }
            };
            Listed::new(sheet, changes.into_iter().map(line).collect())
        })
    }

    /// The routine that the table begins with.
    pub fn first_entry(&mut self, answer: &Same<Answer>, subject: usize, jobs: &Jobs) -> Option<usize> {
        self.ask(answer, subject, jobs)?.rows.first().filter(|line| line.is_of(answer)).map(|line| line.entry)
    }

    /// Returns the entry that was clicked.
    pub fn ui(&mut self, ui: &mut Ui, shared: &Shared, options: &mut Options, actions: &mut Actions) -> Option<usize> {
        frames::controls(ui, |ui| {
            let measures = Options::MEASURES.map(|measure: Measure| (measure, measure.name()));
            options.measure = widgets::switch(ui, options.measure, &measures).unwrap_or(options.measure);
            let ways = Across::ALL.map(|across| (across, across.name().into()));
            options.across = widgets::list(ui, "Lanes", options.across, &ways).unwrap_or(options.across);
            self.table.controls(ui, actions);
            if shared.answer.comparison.profiles.iter().any(|profile| profile.is_approximate) {
                ui.colored_label(theme::colours(ui).warning, "Approximate: summed from time bins.");
            }
        });
        let listed = self.ask(shared.answer, shared.subject, shared.jobs)?;
        let click = self.table.show(ui, shared.jobs, Same(listed), Look(shared))?;
        click.row.is_of(shared.answer).then_some(click.row.entry)
    }
}

struct Look<'a>(&'a Shared<'a>);

impl Style<Line> for Look<'_> {
    fn is_selected(&self, line: &Line) -> bool {
        line.is_of(self.0.answer) && self.0.selected == Some(line.entry)
    }

    /// Runs' names often begin alike, so a long one keeps its end.
    fn short_title(&self, column: usize) -> Option<(Colour, String)> {
        let (names, index) = (&self.0.answer.comparison.names, column.checked_sub(ChangeTable::WHY + 1)?);
        let end = |name: &str| {
            name.char_indices()
                .nth_back(LONGEST_TITLE)
                .map_or(name.into(), |(at, c)| format!("…{}", &name[at + c.len_utf8()..]))
        };
        Some((Colour::of_series(index % names.len()), names.get(index).map_or("Calls".into(), |name| end(name))))
    }

    fn extra_width(&self, heading: &Heading) -> f32 {
        if heading.title == "Difference" { 160.0 } else { 0.0 }
    }

    fn cell(&mut self, ui: &mut Ui, cell: Cell<Line>) {
        let (line, colours, rect) = (cell.subject(), theme::colours(ui), ui.max_rect());
        let starts_section =
            cell.above.is_none_or(|above| cell.listed.rows[above].change.section != line.change.section);
        if starts_section && cell.above.is_some() {
            ui.painter().hline(
                rect.x_range().expand(4.0),
                rect.top() + 0.5,
                (1.0, colours.weak_text.gamma_multiply(0.5)),
            );
        }
        let text = ChangeTable::text(cell.value(), cell.column);
        match (cell.column, cell.value()) {
            (0, Value::Text(name)) => {
                let mark = if line.of.comparison.matching.is_guess(line.entry) { "≈ " } else { "" };
                let colour = if line.is_of(self.0.answer) { (self.0.colour)(line.entry) } else { Colour::NEUTRAL };
                table::routine(ui, colour, format!("{mark}{}", names::short(name)).into(), name);
            }
            (ChangeTable::SECTION, _) if starts_section => _ = ui.label(RichText::new(text).font(theme::bold(12.5))),
            (ChangeTable::SECTION, _) => {}
            (ChangeTable::DIFFERENCE, _) => {
                let room = rect.with_max_x(rect.right() - TEXT_WIDTH).shrink2(eframe::egui::vec2(0.0, 5.0));
                let (middle, length) = (room.center().x, (line.size.abs() as f32 * room.width() / 2.0).max(1.0));
                let (across, colour) = if line.size > 0.0 {
                    (middle..=middle + length, Colour::GREW)
                } else {
                    (middle - length..=middle, Colour::FELL)
                };
                ui.painter().vline(middle, rect.y_range(), (1.0, colours.line));
                if line.size != 0.0 {
                    ui.painter().rect_filled(Rect::from_x_y_ranges(across, room.y_range()), 1, color32(colour));
                }
                table::right(ui, text);
            }
            (ChangeTable::WHY, _) => widgets::note(ui, text),
            _ => table::right(ui, text),
        }
    }
}

/// For a table whose rows say whether they differ: those that do not are faint.
pub struct DifferingFirst;

impl Style<bool> for DifferingFirst {
    fn cell(&mut self, ui: &mut Ui, cell: Cell<bool>) {
        if *cell.subject() { cell.plain(ui) } else { widgets::note(ui, sheet::text(cell.value())) }
    }
}
