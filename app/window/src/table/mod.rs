//! Any table: it sorts, filters, copies and saves as CSV.

mod arranged;
mod cells;

use std::sync::Arc;

use eframe::egui::{Align, Align2, Layout, Response, ScrollArea, Sense, Ui, WidgetInfo, accesskit::Role, vec2};
use egui_extras::{Column, TableBuilder};
use raceway_core::Heading;
use raceway_view::{names, sheet, units};

pub use cells::{Cell, Listed, Style, WithMoments, right, routine, share_bar};

use self::arranged::{Arranged, Order, arrange, widths};
use crate::action::{Action, Actions};
use crate::jobs::{Jobs, Query, Same};
use crate::shell::Export;
use crate::theme::{self, color32};
use crate::widgets;

const ROW_HEIGHT: f32 = 21.0;
const GAP: f32 = 8.0;
const INDENT: f32 = 12.0;

/// With a filter and an order.
type Question<T> = (Same<Listed<T>>, String, Order);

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
    query: Query<Question<T>, Arranged<T>>,
    pub arranged: Option<Arc<Arranged<T>>>,
    pub wants_keyboard: bool,
    pub wants_selected_row: bool,
}

impl<T: Clone + Send + Sync + 'static> Table<T> {
    pub fn new(subject: &'static str) -> Self {
        let (filter, order, query, arranged, wants_keyboard, wants_selected_row) = Default::default();
        Self { subject, filter, order, query, arranged, wants_keyboard, wants_selected_row }
    }

    pub fn controls(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let field = widgets::filter_field(ui, &mut self.filter, self.subject);
        if std::mem::take(&mut self.wants_keyboard) {
            field.request_focus();
        }
        self.export_buttons(ui, actions);
    }

    pub fn export_buttons(&self, ui: &mut Ui, actions: &mut Actions) {
        let written = |delimiter| {
            let arranged = self.arranged.clone();
            Export::text(&format!("{}.csv", self.subject), move || {
                arranged.as_ref().map_or(Ok(Vec::new()), |own| sheet::exported(delimiter, &own.listed.sheet, &own.rows))
            })
        };
        for (text, name, action) in [
            ("Copy", format!("Copy {}", self.subject), Action::Copy(written(b'\t'))),
            ("CSV…", format!("Save {} as CSV…", self.subject), Action::Save(written(b','))),
        ] {
            widgets::export_button(ui, text, name, action, actions).on_hover_text("The listed rows, with exact values");
        }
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
