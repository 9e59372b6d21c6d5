//! Any table: it sorts, filters, copies and saves as CSV.

use std::sync::Arc;

use eframe::egui::{Align, Align2, Label, Layout, Rect, Response, RichText, ScrollArea, Sense, Ui};
use eframe::egui::{WidgetInfo, accesskit::Role, vec2};
use egui_extras::{Column, TableBuilder};
use raceway_core::{Heading, Nanos, Sheet, Value};
use raceway_view::palette::Colour;
use raceway_view::{names, sheet, units};

use crate::action::{Action, Actions};
use crate::jobs::{Jobs, Query, Same};
use crate::shell::Export;
use crate::theme::{self, color32};
use crate::widgets;

const ROW_HEIGHT: f32 = 21.0;
const GAP: f32 = 8.0;
const INDENT: f32 = 12.0;
/// Columns are as wide as this many rows need.
const MEASURED_ROWS: usize = 300;
const CHARACTER_WIDTH: f32 = 7.0;
const NARROWEST_NAMES: f32 = 200.0;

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

/// A column, and whether it descends.
type Order = Option<(usize, bool)>;

pub struct Arranged<T> {
    pub listed: Same<Listed<T>>,
    pub rows: Vec<usize>,
    /// By column: whether it holds texts, and the characters of its longest cell.
    columns: Vec<(bool, usize)>,
}

pub struct Click<T> {
    pub row: T,
    pub is_double: bool,
}

pub struct Table<T> {
    /// In lower case and plural.
    subject: &'static str,
    pub filter: String,
    /// The title of a column, and whether it descends. `None` is the order of the sheet.
    pub order: Option<(String, bool)>,
    query: Query<(Same<Listed<T>>, String, Order), Arranged<T>>,
    pub arranged: Option<Arc<Arranged<T>>>,
    pub wants_keyboard: bool,
    pub wants_selected_row: bool,
}

impl<T: Clone + Send + Sync + 'static> Table<T> {
    pub fn new(subject: &'static str) -> Self {
        let (filter, order, query, arranged, wants_keyboard, wants_selected_row) = Default::default();
        Self { subject, filter, order, query, arranged, wants_keyboard, wants_selected_row }
    }

    pub fn controls(&mut self, ui: &mut Ui, jobs: &Jobs, actions: &mut Actions) {
        let field = widgets::filter_field(ui, &mut self.filter, self.subject);
        if std::mem::take(&mut self.wants_keyboard) {
            field.request_focus();
        }
        self.export_buttons(ui, jobs, actions);
    }

    pub fn export_buttons(&self, ui: &mut Ui, jobs: &Jobs, actions: &mut Actions) {
        let written = |delimiter| {
            let arranged = self.arranged.clone();
            move || {
                let mut bytes = Vec::new();
                arranged
                    .iter()
                    .try_for_each(|own| sheet::write(&mut bytes, delimiter, &own.listed.sheet, &own.rows))?;
                Ok::<_, std::io::Error>(bytes)
            }
        };
        let [copy, save] = [("Copy", ""), ("Save", " as CSV")].map(|(verb, how)| {
            let button = ui.button(if how.is_empty() { verb } else { "CSV…" });
            widgets::name(&button, &format!("{verb} {}{how}", self.subject));
            button.on_hover_text(format!("{verb} the listed {}{how}, with exact values", self.subject)).clicked()
        });
        if copy {
            let (context, written) = (ui.ctx().clone(), written(b'\t'));
            jobs.start(move || written().map(|bytes| context.copy_text(String::from_utf8_lossy(&bytes).into())));
        }
        actions.extend(save.then(|| Action::Save(Export::text(&format!("{}.csv", self.subject), written(b',')))));
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        jobs: &Jobs,
        listed: Same<Listed<T>>,
        mut style: impl Style<T>,
    ) -> Option<Click<T>> {
        let column_of = |title: &str| listed.sheet.headings.iter().position(|heading| heading.title == title);
        let order = self.order.as_ref().and_then(|(title, descending)| Some((column_of(title)?, *descending)));
        // The query frees its last answer off this thread, if nothing here still holds that.
        self.arranged = None;
        self.arranged = self.query.ask(jobs, (listed, self.filter.clone(), order), arrange);
        let arranged = self.arranged.clone()?;
        let Arranged { listed, rows, columns } = &*arranged;
        if rows.is_empty() {
            let text = match listed.rows.len() {
                0 => format!("The selection has no {}.", self.subject),
                all => format!("None of the {} matches the filter.", units::counted(all, "row")),
            };
            widgets::placeholder(ui, &text);
            return None;
        }

        let widths = widths(ui.available_width(), &arranged, &style);
        let wanted = std::mem::take(&mut self.wants_selected_row);
        let wanted = wanted.then(|| rows.iter().position(|&row| style.is_selected(&listed.rows[row]))).flatten();
        // A text would otherwise touch the number before it.
        let indent =
            |column: usize| if column > 0 && columns[column].0 && !columns[column - 1].0 { INDENT } else { 0.0 };
        let mut click = None;
        ScrollArea::horizontal().id_salt(self.subject).auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing = vec2(GAP, 0.0);
            let mut table = TableBuilder::new(ui).id_salt(widths.len()).striped(true).sense(Sense::click());
            table = table.auto_shrink(false).min_scrolled_height(0.0).cell_layout(Layout::left_to_right(Align::Center));
            table = widths.iter().fold(table, |table, &width| table.column(Column::exact(width).clip(true)));
            table = wanted.into_iter().fold(table, |table, index| table.scroll_to_row(index, None));
            let table = table.header(24.0, |mut header| {
                for (column, (heading, &(is_text, _))) in listed.sheet.headings.iter().zip(columns).enumerate() {
                    header.col(|ui| self.heading(ui, (column, heading), is_text, indent(column), &style));
                }
            });
            table.body(|body| {
                body.rows(ROW_HEIGHT, rows.len(), |mut line| {
                    let (row, above) = (rows[line.index()], line.index().checked_sub(1).map(|index| rows[index]));
                    line.set_selected(style.is_selected(&listed.rows[row]));
                    for column in 0..widths.len() {
                        line.col(|ui| {
                            ui.add_space(indent(column));
                            style.cell(ui, Cell { listed, row, column, above });
                        });
                    }
                    let response: Response = line.response();
                    if response.clicked() {
                        click = Some(Click { row: listed.rows[row].clone(), is_double: response.double_clicked() });
                    }
                });
            });
        });
        click
    }

    /// A click sorts texts from A on and numbers from the largest, then the other way, and then not at all.
    fn heading(
        &mut self,
        ui: &Ui,
        (column, heading): (usize, &Heading),
        is_text: bool,
        indent: f32,
        style: &impl Style<T>,
    ) {
        let is_sortable = style.is_sortable();
        let room = ui.max_rect().with_min_x(ui.max_rect().left() + indent);
        let title = names::printable(&heading.title);
        let response = ui.interact(ui.max_rect(), ui.scope_id().with("sort"), Sense::click());
        let (role, name) =
            if is_sortable { (Role::Button, format!("Sort by {title}")) } else { (Role::Label, title.to_string()) };
        response.widget_info(|| WidgetInfo::labeled(role, true, &name));
        let descending = self.order.as_ref().filter(|(sorted, _)| *sorted == heading.title).map(|order| order.1);
        let colours = theme::colours(ui);
        let colour = if descending.is_some() || response.hovered() { colours.text } else { colours.weak_text };

        let (align, inwards) = if is_text { (Align2::LEFT_CENTER, 1.0) } else { (Align2::RIGHT_CENTER, -1.0) };
        let (dot, shown) =
            style.short_title(column).map_or((None, title.to_string()), |(dot, short)| (Some(dot), short));
        widgets::fitted_text(ui.painter(), room, align.x(), &shown, theme::bold(12.0), colour);
        let width = ui.painter().layout_no_wrap(shown, theme::bold(12.0), colour).size().x;
        let beside = align.pos_in_rect(&room) + vec2(inwards * (width + 8.0), 0.0);
        match (descending, dot.map(color32)) {
            (Some(descending), dot) => {
                widgets::triangle(
                    ui.painter(),
                    beside,
                    vec2(0.0, if descending { 1.0 } else { -1.0 }),
                    dot.unwrap_or(colour),
                );
            }
            (None, dot) => dot.into_iter().for_each(|dot| _ = ui.painter().circle_filled(beside, 3.5, dot)),
        }
        if response.clicked() && is_sortable {
            let next = if descending == Some(is_text) { None } else { Some(descending.map_or(!is_text, |_| is_text)) };
            self.order = next.map(|descending| (heading.title.to_string(), descending));
            ui.request_repaint();
        }
        if !heading.meaning.is_empty() {
            response.on_hover_text(format!("{title}: {}", heading.meaning));
        }
    }
}

fn arrange<T>((listed, filter, order): (Same<Listed<T>>, String, Order)) -> Arranged<T> {
    let column = |column: usize| {
        let cells = || listed.sheet.rows().take(MEASURED_ROWS).map(|row| &row[column]);
        let longest = cells().map(|cell| sheet::text(cell).chars().count()).max().unwrap_or(0);
        (cells().any(|cell| matches!(cell, Value::Text(_))), longest)
    };
    let columns = (0..listed.sheet.headings.len()).map(column).collect();
    Arranged { rows: sheet::arranged(&listed.sheet, &filter, order), columns, listed }
}

/// Numbers get the room that they need, and texts share the rest.
fn widths<T>(room: f32, Arranged { listed, columns, .. }: &Arranged<T>, style: &impl Style<T>) -> Vec<f32> {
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
        let spare = room - widths[1..].iter().sum::<f32>();
        // The other columns get a part of what the first does not need.
        let shared = ((spare - widths[0].max(room * 0.3)) / widths.len() as f32).clamp(0.0, 30.0).floor();
        widths[1..].iter_mut().for_each(|width| *width += shared);
        widths[0] = (spare - shared * (widths.len() - 1) as f32).max(NARROWEST_NAMES.min(widths[0]));
    }
    widths
}
