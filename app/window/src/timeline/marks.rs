//! What is drawn over the whole timeline: the selection, the cursor and the user's bookmarks.

use eframe::egui::{Rect, Shape, Ui, pos2, vec2};
use raceway_core::Nanos;
use raceway_view::units;

use super::Shared;
use crate::{theme, widgets};

/// `pointer` is where the pointer is in another pane.
pub fn paint(ui: &Ui, area: Rect, ruler: Rect, shared: &Shared, pointer: Option<Nanos>) {
    let (Shared { focus, scale, .. }, colours, painter) = (shared, theme::colours(ui), ui.painter_at(area));
    selection(ui, area, ruler, shared);
    for &(time, _) in &focus.bookmarks {
        let ends = [ruler.bottom(), area.bottom()].map(|y| pos2(scale.x(time), y));
        painter.extend(Shape::dashed_line(&ends, (1.0, colours.warning), 4.0, 3.0));
    }
    pointer
        .into_iter()
        .for_each(|time| _ = painter.vline(scale.x(time), area.y_range(), (1.0, colours.text.gamma_multiply(0.7))));
    if let Some(x) = focus.cursor.map(|time| scale.x(time)) {
        painter.vline(x, area.y_range(), (1.0, colours.text));
        widgets::triangle(&painter, pos2(x, area.top() + 2.0), vec2(0.0, 1.0), colours.text);
    }
}

/// Veils what the tables leave out, and measures a selected range on the ruler.
fn selection(ui: &Ui, area: Rect, ruler: Rect, Shared { focus, scale, .. }: &Shared) {
    let (colours, painter) = (theme::colours(ui), ui.painter_at(area));
    let counted = scale.span(focus.placed_range());
    for veiled in [area.left()..=counted.min, counted.max..=area.right()] {
        for down in [area.top()..=ruler.top(), ruler.bottom()..=area.bottom()] {
            painter.rect_filled(Rect::from_x_y_ranges(veiled.clone(), down), 0, colours.canvas.gamma_multiply(0.55));
        }
    }
    let Some(range) = focus.range.filter(|_| counted.max > area.left() && counted.min < area.right()) else { return };
    for x in [counted.min, counted.max] {
        painter.vline(x, area.y_range(), (1.0, colours.accent));
    }
    let text = painter.layout_no_wrap(units::duration(range.duration()), theme::bold(11.5), colours.canvas);
    let centre = pos2(counted.intersection(area.x_range()).center(), ruler.bottom() - 8.0);
    painter.hline(counted, centre.y, (2.0, colours.accent));
    let badge = Rect::from_center_size(centre, text.size() + vec2(10.0, 1.0));
    painter.rect_filled(badge, 3, colours.accent);
    painter.galley(centre - text.size() / 2.0, text, colours.canvas);
}
