//! The sender × receiver matrix.

use std::ops::Range;

use eframe::egui::{Align, Mesh, Rect, Response, Sense, StrokeKind, Ui, pos2, vec2};
use raceway_core::Run;
use raceway_core::query::{Flow, Traffic};
use raceway_view::names;

use crate::theme;
use crate::widgets::{self, LINE_HEIGHT};

const LABEL_WIDTH: f32 = 100.0;

pub struct Pointed<'a> {
    pub flow: &'a Flow,
    /// The senders and the receivers.
    pub lanes: [Range<u32>; 2],
    pub response: Response,
}

/// A cell is the more opaque the higher its value.
pub fn show<'a>(
    ui: &mut Ui,
    run: &Run,
    traffic: &'a Traffic,
    value: impl Fn(&Flow) -> f64,
    text: impl Fn(f64) -> String,
) -> Option<Pointed<'a>> {
    let (colours, room) = (theme::colours(ui), ui.available_rect_before_wrap());
    let rect = Rect::from_min_max(room.min + vec2(LABEL_WIDTH, 0.0), room.max - vec2(0.0, LINE_HEIGHT + 6.0));
    let (rows, columns) = (traffic.senders.count(), traffic.receivers.count());
    let size = vec2(rect.width() / columns as f32, rect.height() / rows as f32);
    let gap = if size.min_elem() > 8.0 { 1.0 } else { 0.0 };
    let place = |index: usize| {
        Rect::from_min_size(rect.min + size * vec2((index % columns) as f32, (index / columns) as f32), size)
    };
    let filled = || traffic.matrix.iter().enumerate().filter(|(_, flow)| flow.count > 0);
    let highest = filled().map(|(_, flow)| value(flow)).fold(f64::MIN_POSITIVE, f64::max);

    let mut mesh = Mesh::default();
    mesh.add_colored_rect(rect, colours.panel);
    let strength = |flow| 0.15 + 0.85 * (value(flow) / highest).max(0.0) as f32;
    filled().for_each(|(index, flow)| {
        mesh.add_colored_rect(place(index).shrink(gap / 2.0), colours.accent.gamma_multiply(strength(flow)))
    });
    ui.painter().add(mesh);
    for (index, flow) in filled().filter(|_| size.x > 44.0 && size.y > LINE_HEIGHT) {
        let colour = if strength(flow) > 0.6 { colours.canvas } else { colours.text };
        widgets::fitted_text(ui.painter(), place(index), Align::Center, &text(value(flow)), theme::small(), colour);
    }

    let label = |room, align, lanes: Range<u32>| {
        let name = names::lanes(run, lanes.start..lanes.start + 1);
        widgets::fitted_text(ui.painter(), room, align, &name, theme::small(), colours.weak_text);
    };
    for row in (0..rows).step_by(widgets::rows_per_label(size.y)) {
        let top = place(row * columns).top();
        label(
            Rect::from_x_y_ranges(room.left()..=rect.left() - 6.0, top..=top + size.y.max(LINE_HEIGHT)),
            Align::Max,
            traffic.senders.lanes(row),
        );
    }
    let step = ((LABEL_WIDTH / size.x).ceil() as usize).next_power_of_two();
    for column in (0..columns).step_by(step) {
        let below = Rect::from_min_size(
            pos2(place(column).left(), rect.bottom() + 3.0),
            vec2(size.x * step as f32 - 4.0, LINE_HEIGHT),
        );
        label(
            below.intersect(room),
            if step == 1 { Align::Center } else { Align::Min },
            traffic.receivers.lanes(column),
        );
    }

    let response = widgets::area(ui, rect, "Matrix of senders and receivers", Sense::click());
    let cell = (response.hover_pos()? - rect.min) / size;
    let (row, column) = ((cell.y as usize).min(rows - 1), (cell.x as usize).min(columns - 1));
    ui.painter().rect_stroke(place(row * columns + column), 0, (1.0, colours.text), StrokeKind::Outside);
    let lanes = [traffic.senders.lanes(row), traffic.receivers.lanes(column)];
    Some(Pointed { flow: &traffic.matrix[row * columns + column], lanes, response })
}
