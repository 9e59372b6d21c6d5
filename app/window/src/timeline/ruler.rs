//! The time axis, with the run's markers under it.

use eframe::egui::{Align, Align2, Rect, Response, Ui, pos2, vec2};
use raceway_core::{Marker, MarkerKind};
use raceway_view::axis::Axis;
use raceway_view::{names, units};

use super::Shared;
use crate::{theme, widgets};

const POINTS_PER_TICK: f32 = 84.0;
/// Markers closer than this are drawn as one.
const MARKER_SPACING: f32 = 7.0;

pub fn ui(ui: &Ui, row: Rect, lanes: Rect, shared: &Shared, response: &Response) {
    let (scale, run, colours) = (shared.scale, shared.focus.run(), theme::colours(ui));
    let painter = ui.painter_at(scale.rect(row.top()..=lanes.bottom()));
    painter.rect_filled(row, 0, colours.panel);
    ui.painter().hline(row.x_range(), row.bottom() - 0.5, (1.0, colours.line));

    let axis = Axis::new(scale.viewport.range(), shared.focus.origin, (scale.across.span() / POINTS_PER_TICK) as usize);
    let label_y = row.top() + 9.0;
    for (time, label) in axis.ticks {
        let x = scale.x(time).round() + 0.5;
        painter.vline(x, row.top()..=row.top() + 15.0, (1.0, colours.weak_text.gamma_multiply(0.6)));
        painter.vline(x, lanes.y_range(), (1.0, colours.line.gamma_multiply(0.5)));
        let text = painter.layout_no_wrap(label, theme::small(), colours.weak_text);
        if x + 4.0 + text.size().x < scale.across.max {
            painter.galley(pos2(x + 4.0, label_y - text.size().y / 2.0), text, colours.weak_text);
        }
    }
    if let Some(base) = axis.base {
        ui.painter().text(
            pos2(scale.across.min - 8.0, label_y + 1.0),
            Align2::RIGHT_CENTER,
            base,
            theme::small(),
            colours.text,
        );
    }

    let y = row.bottom() - 7.0;
    let notes = spaced(shared, MarkerKind::Note);
    notes.iter().for_each(|&(x, _)| _ = painter.circle_filled(pos2(x, y + 3.0), 1.5, colours.weak_text));
    let own = shared.focus.bookmarks.iter().filter(|(time, _)| scale.viewport.range().contains(*time));
    let own =
        own.map(|(time, text)| (scale.x(*time), Marker { kind: MarkerKind::Bookmark, time: *time, lane: None, text }));
    let mut bookmarks: Vec<_> = spaced(shared, MarkerKind::Bookmark).into_iter().chain(own).collect();
    bookmarks.sort_by_key(|(_, marker)| marker.time);
    for (index, &(x, marker)) in bookmarks.iter().enumerate() {
        widgets::triangle(&painter, pos2(x, y + 2.0), vec2(0.0, 1.0), colours.text);
        let room_until = bookmarks.get(index + 1).map_or(scale.across.max, |(next, _)| next - 6.0);
        let room = Rect::from_x_y_ranges(x + 7.0..=room_until, y - 6.0..=y + 6.0);
        widgets::fitted_text(&painter, room, Align::Min, &names::printable(marker.text), theme::small(), colours.text);
    }

    let pointer = response.hover_pos().filter(|&pointer| row.contains(pointer) && !response.dragged());
    let is_near =
        |&&(x, _): &&(f32, Marker)| pointer.is_some_and(|pointer| (pointer.x - x).abs() < MARKER_SPACING / 2.0 + 1.0);
    if let Some((_, marker)) = bookmarks.iter().chain(&notes).find(is_near) {
        let from = |time| run.events.markers.since(marker.kind, time).len();
        let hidden = (from(marker.time) - from(marker.time + scale.nanos(MARKER_SPACING))).saturating_sub(1);
        widgets::tooltip(response, |ui| {
            ui.heading(names::printable(marker.text).chars().take(400).collect::<String>());
            widgets::pair(ui, None, "Time", &shared.focus.time_text(marker.time, scale.nanos(1.0)));
            marker.lane.into_iter().for_each(|lane| _ = widgets::pair(ui, None, "Lane", &names::lane(run, lane)));
            if hidden > 0 {
                ui.weak(format!("and {} more here", units::count(hidden as u64)));
            }
        });
    }
}

/// The markers in view that are far enough apart to draw, with their places.
fn spaced<'a>(shared: &Shared<'a>, kind: MarkerKind) -> Vec<(f32, Marker<'a>)> {
    let (scale, markers) = (shared.scale, &shared.focus.run().events.markers);
    let view = scale.viewport.range();
    let first_from = |time| markers.since(kind, time).next().filter(|marker| marker.time <= view.end);
    let spaced =
        std::iter::successors(first_from(view.start), |last| first_from(last.time + scale.nanos(MARKER_SPACING)));
    spaced.map(|marker| (scale.x(marker.time), marker)).collect()
}
