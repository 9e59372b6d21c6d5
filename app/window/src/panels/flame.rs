//! A flame graph, with its root at the top.

use eframe::egui::{Align, Mesh, Rect, Response, ScrollArea, Sense, StrokeKind, Ui, vec2};
use raceway_core::{Layer, RoutineId};
use raceway_view::palette::Colour;
use raceway_view::tree::{self, FlameBox, Tree};

use crate::theme::{self, color32};
use crate::widgets;

const LEVEL_HEIGHT: f32 = 20.0;

pub struct Flame<'a> {
    pub tree: &'a Tree,
    pub boxes: &'a [FlameBox],
    pub layer: &'a Layer,
    /// Of a node.
    pub colour: &'a dyn Fn(usize) -> Colour,
}

impl Flame<'_> {
    /// Returns the node under the pointer.
    pub fn show(&self, ui: &mut Ui) -> Option<(usize, Response)> {
        let nodes = &self.tree.calls.nodes;
        // The whole tree's root is no routine.
        let skipped = usize::from(self.tree.root.is_empty());
        let levels = self.boxes.last().map_or(0, |last| nodes[last.node].depth as usize + 1 - skipped);
        if self.tree.weight(0) <= 0 {
            widgets::placeholder(ui, "The selection has no calls on this path.");
            return None;
        }
        let area = ScrollArea::vertical().id_salt("flame").auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            let (whole, _) =
                ui.allocate_exact_size(vec2(ui.available_width(), levels as f32 * LEVEL_HEIGHT), Sense::hover());
            let response = widgets::area(ui, whole.intersect(ui.clip_rect()), "Flame graph", Sense::click());
            let (canvas, mut mesh, mut labels, mut pointed) =
                (theme::colours(ui).canvas, Mesh::default(), Vec::new(), None);
            for FlameBox { node, across } in &self.boxes[skipped..] {
                let top = whole.top() + (nodes[*node].depth as usize - skipped) as f32 * LEVEL_HEIGHT;
                let [left, right] = [across.start, across.end].map(|part| whole.left() + part as f32 * whole.width());
                let gap = if right - left > 3.0 { 1.0 } else { 0.0 };
                let rect = Rect::from_x_y_ranges(left..=right - gap, top..=top + LEVEL_HEIGHT - 1.0);
                if ui.is_rect_visible(rect) {
                    let colour = Some((self.colour)(*node))
                        .filter(|colour| colour.opacity() > 0.0)
                        .unwrap_or(Colour::NEUTRAL.faded(0.3));
                    mesh.add_colored_rect(rect, canvas.blend(color32(colour)));
                    labels.extend((rect.width() > 24.0).then_some((rect, *node, colour)));
                    pointed = pointed
                        .or(response.hover_pos().filter(|&pointer| rect.contains(pointer)).map(|_| (*node, rect)));
                }
            }
            ui.painter().add(mesh);
            for (rect, node, colour) in labels {
                let (name, room) = (tree::name(self.layer, nodes[node].routine), rect.shrink2(vec2(4.0, 0.0)));
                widgets::fitted_text(ui.painter(), room, Align::Min, &name, theme::small(), theme::text_on(ui, colour));
            }
            let (node, rect) = pointed?;
            ui.painter().rect_stroke(rect, 0, (1.0, theme::colours(ui).text), StrokeKind::Inside);
            Some((node, response))
        });
        area.inner
    }
}

/// The path to a tree's root, as buttons that lead back up.
pub fn breadcrumbs(ui: &mut Ui, layer: &Layer, root: &mut Vec<RoutineId>) {
    const LISTED: usize = 2;
    if root.is_empty() {
        return;
    }
    let mut kept = ui.button("‹ Whole tree").clicked().then_some(0);
    for (index, &routine) in root.iter().enumerate().skip(root.len().saturating_sub(LISTED)) {
        kept = kept
            .or(ui.button(raceway_view::names::cut(&tree::name(layer, routine), 24)).clicked().then_some(index + 1));
    }
    root.truncate(kept.unwrap_or(root.len()));
}
