//! A list of labelled horizontal bars, each of one or more parts.

use std::ops::Range;

use eframe::egui::{Align, FontId, Mesh, Rect, Response, ScrollArea, Sense, Ui, vec2};
use raceway_core::Statistics;
use raceway_view::palette::Colour;

use crate::theme::{self, color32};
use crate::widgets::{self, LINE_HEIGHT};

pub const ROW_HEIGHT: f32 = 20.0;
const TALLEST_ROW: f32 = 28.0;
const THINNEST_ROW: f32 = 2.0;
const VALUE_WIDTH: f32 = 92.0;

/// A name, and how to get that figure.
pub type Statistic = (&'static str, fn(Statistics) -> f64);

pub struct Bar {
    pub label: String,
    pub parts: Vec<(Colour, f64)>,
    pub value: String,
}

/// What the pointer is on.
pub struct Hit {
    pub rows: Range<usize>,
    /// `None` beside the bar.
    pub part: Option<usize>,
    pub response: Response,
}

#[derive(Clone, Copy)]
pub struct Bars<'a> {
    pub name: &'a str,
    pub count: usize,
    /// The length of a bar that fills its row.
    pub longest: f64,
    pub label_width: f32,
    /// Whether rows that do not fit get thinner, and in the end share a bar, rather than scroll.
    pub squeezes: bool,
}

impl Bars<'_> {
    /// Takes the height of its rows, or all that is left. `bar` gives the mean of some rows.
    pub fn show(self, ui: &mut Ui, bar: impl Fn(Range<usize>) -> Bar) -> Option<Hit> {
        let room = ui.available_height().max(ROW_HEIGHT);
        let even = room / self.count.max(1) as f32;
        let (per_bar, height) = if self.squeezes && even < ROW_HEIGHT {
            let per_bar = (THINNEST_ROW / even).ceil() as usize;
            (per_bar, room / self.count.div_ceil(per_bar) as f32)
        } else {
            (1, even.floor().clamp(ROW_HEIGHT, TALLEST_ROW))
        };
        let area = ScrollArea::vertical().id_salt(self.name).auto_shrink([false, true]).min_scrolled_height(0.0);
        let shown = area.show_viewport(ui, |ui, visible| {
            let bars = self.count.div_ceil(per_bar);
            let (rect, _) =
                ui.allocate_exact_size(vec2(ui.available_width(), bars as f32 * height - 0.01), Sense::hover());
            let response = widgets::area(ui, rect.intersect(ui.clip_rect()), self.name, Sense::click());
            let rows_per_label = widgets::rows_per_label(height);
            let (mut mesh, mut hit) = (Mesh::default(), None);
            for index in (visible.top() / height) as usize..bars.min((visible.bottom() / height).ceil() as usize) {
                let rows = index * per_bar..self.count.min((index + 1) * per_bar);
                let [top, bottom] = [index, index + 1].map(|edge| (rect.top() + edge as f32 * height).round());
                let (row, bar) = (Rect::from_x_y_ranges(rect.x_range(), top..=bottom), bar(rows.clone()));
                let pointer = response.hover_pos().filter(|&pointer| row.contains(pointer));
                if pointer.is_some() {
                    ui.painter().rect_filled(row, 0, theme::colours(ui).raised.gamma_multiply(0.6));
                }
                let parts = self.paint(ui, row, &bar, (height < LINE_HEIGHT, index % rows_per_label == 0), &mut mesh);
                hit = hit.or(pointer.map(|pointer| (rows, parts.iter().position(|part| part.contains(&pointer.x)))));
            }
            ui.painter().add(mesh);
            hit.map(|(rows, part)| Hit { rows, part, response })
        });
        shown.inner
    }

    /// Returns where each part lies.
    fn paint(
        self,
        ui: &Ui,
        row: Rect,
        bar: &Bar,
        (is_thin, is_labelled): (bool, bool),
        mesh: &mut Mesh,
    ) -> Vec<Range<f32>> {
        let colours = theme::colours(ui);
        let start = row.left() + self.label_width;
        let scale = f64::from(row.right() - VALUE_WIDTH - start) / self.longest.max(f64::MIN_POSITIVE);
        let down = row.y_range().shrink((row.height() / 7.0).floor());
        let (mut length, mut places) = (0.0, Vec::new());
        for &(colour, value) in &bar.parts {
            let [left, right] = [length, length + value.max(0.0)].map(|length| start + (length * scale) as f32);
            // Neighbours can be of one colour, where more routines are shown than a class has shades.
            let gap = if right - left > 4.0 && !is_thin { 1.0 } else { 0.0 };
            let fill = if colour.opacity() > 0.0 { color32(colour) } else { colours.raised };
            mesh.add_colored_rect(Rect::from_x_y_ranges(left..=right - gap, down), fill);
            places.push(left..right);
            length += value.max(0.0);
        }

        let line = Rect::from_x_y_ranges(
            row.left() + 2.0..=start - 8.0,
            row.top()..=row.top() + row.height().max(LINE_HEIGHT),
        );
        if is_labelled && line.bottom() <= ui.clip_rect().bottom() + if is_thin { 0.0 } else { row.height() } {
            let font = if row.height() < ROW_HEIGHT { theme::small() } else { FontId::proportional(12.5) };
            widgets::fitted_text(ui.painter(), line, Align::Min, &bar.label, font, colours.text);
        }
        if !is_thin {
            let after = Rect::from_x_y_ranges(start + (length * scale) as f32 + 6.0..=row.right(), row.y_range());
            widgets::fitted_text(ui.painter(), after, Align::Min, &bar.value, theme::small(), colours.weak_text);
        }
        places
    }
}
