//! Utilization over time, as a chart for each kind of lane.

use std::collections::HashSet;
use std::sync::Arc;

use eframe::egui::{Align, Align2, Layout, Rect, Response, Ui, UiBuilder, pos2, vec2};
use egui_plot::{BarChart, PlotBounds};
use raceway_core::query::{Buckets, LaneSet};
use raceway_core::{LaneKind, LayerId, RoutineId};
use raceway_view::scene::Scene;
use raceway_view::units;
use raceway_view::utilization::{RoutineStacker, Stack};

use super::Shared;
use crate::jobs::{Memo, Query, Same};
use crate::run::Loaded;
use crate::{theme, widgets};

const LEAST_BAR_WIDTH: f32 = 3.0;

#[derive(Clone, PartialEq)]
enum Source {
    Classes(Same<Scene>),
    Routines(Same<RoutineStacker>),
}

type Stacks = Vec<(LaneKind, Stack)>;

#[derive(Default)]
pub struct UtilizationChart {
    pub is_by_routine: bool,
    stacker: Memo<(Same<Loaded>, LayerId, Option<RoutineId>), Same<RoutineStacker>>,
    query: Query<(Source, LaneSet, Buckets), Stacks>,
    stacks: Arc<Stacks>,
}

impl UtilizationChart {
    pub fn ui(&mut self, ui: &mut Ui, legend: Rect, charts: Rect, has_title: bool, shared: &Shared) {
        self.ask(shared);
        if has_title {
            let title = legend.left_center() + vec2(10.0, 1.0);
            ui.painter().text(title, Align2::LEFT_CENTER, "Utilization", theme::bold(12.0), theme::colours(ui).text);
        }
        self.legend(ui, legend, shared);
        let (scale, colours) = (shared.scale, theme::colours(ui));
        for (row, kind, stack) in self.rows(charts) {
            let rect = scale.rect(row.y_range());
            for (share, align) in [(1.0, Align2::RIGHT_TOP), (0.5, Align2::RIGHT_CENTER), (0.0, Align2::RIGHT_BOTTOM)] {
                let y = rect.bottom() - share * rect.height();
                ui.painter().hline(rect.x_range(), y, (1.0, colours.line));
                // A low chart has room for fewer labels.
                if share == 1.0 || rect.height() > if share == 0.0 { 32.0 } else { 56.0 } {
                    let text = format!("{}%", share * 100.0);
                    ui.painter().text(pos2(rect.left() - 8.0, y), align, text, theme::small(), colours.weak_text);
                }
            }
            if shared.focus.loaded.kinds.len() > 1 {
                let place = row.left_center() + vec2(10.0, 0.0);
                ui.painter().text(place, Align2::LEFT_CENTER, kind.name(), theme::small(), colours.text);
            }

            let extent = shared.focus.run().extent;
            let bars = stack.blocks().map(|block| {
                let range = block.range.clipped(extent);
                let [start, end] =
                    [range.start, range.end].map(|time| scale.viewport.position_of(time).clamp(-0.1, 1.1));
                let (base, top) = (f64::from(block.shares.start), f64::from(block.shares.end));
                widgets::bar(start..end, base, top - base, block.colour)
            });
            let chart = BarChart::new("Utilization", bars.collect()).allow_hover(false);
            let plot = widgets::fixed_plot(("utilization", kind)).show_axes(false).show_grid(false);
            let shown = plot.show(&mut ui.new_child(UiBuilder::new().max_rect(rect)), |plot| {
                plot.set_plot_bounds(PlotBounds::from_min_max([0.0, 0.0], [1.0, 1.0]));
                plot.bar_chart(chart);
            });
            widgets::name(&shown.response, &format!("Chart: {} utilization over time", kind.name()));
        }
    }

    pub fn hover(&self, charts: Rect, shared: &Shared, response: &Response) -> Option<()> {
        let pointer = response.hover_pos().filter(|_| !response.dragged())?;
        let (_, _, stack) = self.rows(charts).find(|(row, ..)| row.contains(pointer))?;
        let bucket = stack.buckets.holding(shared.scale.time_at(pointer.x))?;
        let run = shared.focus.run();
        widgets::tooltip(response, |ui| {
            ui.heading(shared.focus.period_text(stack.buckets.range_of(bucket).clipped(run.extent)));
            for band in stack.bands.iter().filter(|band| band.shares[bucket] > 0.0) {
                widgets::pair(ui, Some(band.colour), &band.name, &units::percent(band.shares[bucket].into()));
            }
        });
        Some(())
    }

    fn rows(&self, charts: Rect) -> impl Iterator<Item = (Rect, LaneKind, &Stack)> {
        let height = charts.height() / self.stacks.len() as f32;
        self.stacks.iter().enumerate().map(move |(index, (kind, stack))| {
            let top = (charts.top() + index as f32 * height).round();
            (Rect::from_x_y_ranges(charts.x_range(), top + 4.0..=(top + height).round()), *kind, stack)
        })
    }

    fn ask(&mut self, shared: &Shared) {
        let focus = shared.focus;
        let source = if self.is_by_routine {
            let key = (focus.loaded.clone(), focus.drawn_layer, shared.drawn.lit);
            let stacker = self.stacker.get(key, |&(ref loaded, layer, lit)| {
                Same::new(RoutineStacker::new(
                    loaded.run.clone(),
                    layer,
                    &loaded.shades[layer.0],
                    &loaded.rankings[layer.0],
                    lit,
                ))
            });
            Source::Routines(stacker.clone())
        } else {
            Source::Classes(shared.plain.clone())
        };
        let question = (source, focus.scope().lanes, shared.scale.buckets(LEAST_BAR_WIDTH, focus.run().extent));
        let loaded = focus.loaded.clone();
        let stacks = self.query.ask(shared.jobs, question, move |(source, lanes, buckets)| {
            let of_kind = |&kind: &LaneKind| {
                let lanes: Vec<_> = lanes.iter().filter(|&lane| loaded.run.lane(lane).kind == kind).collect();
                (!lanes.is_empty()).then(|| match &source {
                    Source::Classes(scene) => (kind, Stack::by_class(scene, &lanes, buckets)),
                    Source::Routines(stacker) => (kind, stacker.stack(&lanes, buckets)),
                })
            };
            loaded.kinds.iter().filter_map(of_kind).collect()
        });
        self.stacks = stacks.unwrap_or_default();
    }

    fn legend(&mut self, ui: &mut Ui, row: Rect, shared: &Shared) {
        let rect = shared.scale.rect(row.top() + 4.0..=row.bottom() - 2.0).intersect(row);
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect).layout(Layout::left_to_right(Align::Center)));
        ui.set_clip_rect(rect.expand(2.0));
        ui.style_mut().override_font_id = Some(theme::small());
        ui.spacing_mut().button_padding.y = 1.0;
        let choices = [(false, "By class"), (true, "By routine")];
        self.is_by_routine = widgets::switch(ui, self.is_by_routine, &choices).unwrap_or(self.is_by_routine);

        ui.add_space(6.0);
        let mut listed = HashSet::new();
        let bands = self.stacks.iter().flat_map(|(_, stack)| &stack.bands).filter(|band| listed.insert(&band.name));
        widgets::legend(ui, bands.map(|band| (band.colour, band.name.clone())));
    }
}
