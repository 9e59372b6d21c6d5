//! Bar charts with axes.

use eframe::egui::{Response, Ui};
use egui_plot::{Bar, BarChart, GridMark, Plot, PlotBounds, VLine};
use raceway_core::{LaneId, Run};
use raceway_view::palette::Colour;
use raceway_view::{axis, names, units};

use crate::action::{Actions, RunAction};
use crate::run::Focus;
use crate::theme;
use crate::widgets::{self, bar, fixed_plot};

const LISTED_LANES: usize = 6;

/// Every `step`-th whole number up to `last`.
pub fn marks(last: usize, step: usize) -> Vec<GridMark> {
    // egui_plot fades out marks whose step is small on screen, but these are already spaced to be read.
    (0..=last).step_by(step).map(|value| GridMark { value: value as f64, step_size: (last + 1) as f64 }).collect()
}

/// Returns where along the x axis the pointer is.
pub fn show(
    ui: &mut Ui,
    plot: Plot,
    name: &str,
    (bars, lines): (Vec<Bar>, Vec<VLine>),
    [left, right]: [f64; 2],
    top: f64,
) -> (Response, Option<f64>) {
    let plot = plot.show_grid([false, true]).grid_color(theme::colours(ui).line).y_axis_min_width(36.0);
    let chart = BarChart::new(name, bars).allow_hover(false);
    let shown = plot.show(ui, move |plot| {
        plot.set_plot_bounds(PlotBounds::from_min_max([left, 0.0], [right, top * 1.06]));
        plot.bar_chart(chart);
        lines.into_iter().for_each(|line| plot.vline(line));
    });
    widgets::name(&shown.response, &format!("Chart: {name}"));
    let across = shown.response.hover_pos().map(|pointer| shown.transform.value_from_position(pointer).x);
    (shown.response, across)
}

/// A click selects these lanes, or clears them if they are selected.
pub fn select_on_click(response: &Response, lanes: &[LaneId], focus: &Focus, actions: &mut Actions) {
    if response.clicked() {
        let lanes = lanes.iter().copied().collect();
        actions.send(RunAction::SelectLanes(if lanes == focus.lanes { Default::default() } else { lanes }));
    }
}

/// How many lanes lie in each of some equal ranges.
pub struct Histogram<'a> {
    pub name: &'a str,
    pub ranges: &'a [Vec<LaneId>],
    pub colour: Colour,
    /// The value at which a range starts.
    pub edge_text: &'a dyn Fn(usize) -> String,
}

impl Histogram<'_> {
    pub fn show(&self, ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
        let filled = (0u32..).map(f64::from).zip(self.ranges).filter(|(_, lanes)| !lanes.is_empty());
        let bars = filled.map(|(start, lanes)| bar(start + 0.06..start + 0.94, 0.0, lanes.len() as f64, self.colour));
        let (steps, most) = (self.ranges.len(), self.ranges.iter().map(Vec::len).max().unwrap_or(0).max(1));
        let step = axis::round_step(most.div_ceil(4) as i64) as usize;
        let edge_step = if ui.available_width() > 380.0 { steps.div_ceil(4) } else { steps.div_ceil(2) };
        let plot = fixed_plot(self.name)
            .x_grid_spacer(move |_| marks(steps, edge_step))
            .x_axis_formatter(|mark, _| (self.edge_text)(mark.value as usize))
            .y_grid_spacer(move |_| marks(most.next_multiple_of(step), step))
            .y_axis_formatter(|mark, _| units::count(mark.value as u64));
        let across = [-0.09, 1.11].map(|edge| edge * steps as f64);
        let (response, pointer) =
            show(ui, plot, self.name, (bars.collect(), Vec::new()), across, most.next_multiple_of(step) as f64);
        let Some(index) = pointer.map(|x| (x as usize).min(steps - 1)).filter(|&index| !self.ranges[index].is_empty())
        else {
            return;
        };
        select_on_click(&response, &self.ranges[index], focus, actions);
        widgets::tooltip(&response, |ui| self.describe(ui, focus.run(), index));
    }

    fn describe(&self, ui: &mut Ui, run: &Run, index: usize) {
        let (lanes, [low, high]) = (&self.ranges[index], [index, index + 1].map(self.edge_text));
        ui.heading(format!("{} from {low} to {high}", units::counted(lanes.len(), "lane")));
        lanes.iter().take(LISTED_LANES).for_each(|&lane| _ = ui.label(names::lane(run, lane)));
        if lanes.len() > LISTED_LANES {
            ui.weak("…");
        }
    }
}
