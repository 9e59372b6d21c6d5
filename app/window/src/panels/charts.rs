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

/// A chart over bins, each 1 wide.
pub struct Binned<'a> {
    pub name: &'a str,
    pub count: usize,
    /// The value at which a bin starts.
    pub edge_text: &'a dyn Fn(usize) -> String,
    pub height_text: &'a dyn Fn(f64) -> String,
}

impl Binned<'_> {
    /// Each bar is a bin, a height and a colour. Returns the bin under the pointer.
    pub fn show(&self, ui: &mut Ui, bars: Vec<(usize, f64, Colour)>, lines: Vec<VLine>) -> Option<(usize, Response)> {
        let (count, most) = (self.count, bars.iter().map(|bar| bar.1).fold(1.0, f64::max).min(1e18).ceil() as usize);
        let step = axis::round_step(most.div_ceil(4) as i64) as usize;
        let top = most.next_multiple_of(step);
        // One among millions must be there to see and to click.
        let least = top as f64 * 3.0 / f64::from(ui.available_height().max(30.0));
        let gap = if ui.available_width() > 8.0 * count as f32 { 0.06 } else { 0.0 };
        let bars = bars
            .into_iter()
            .map(|(bin, height, colour)| bar(bin as f64 + gap..(bin + 1) as f64 - gap, 0.0, height.max(least), colour));
        let most_labels = (ui.available_width() / 80.0).max(2.0) as usize;
        let label_step = axis::round_step(count.div_ceil(most_labels) as i64) as usize;
        let plot = fixed_plot(self.name)
            .x_grid_spacer(move |_| marks(count, label_step))
            .x_axis_formatter(|mark, _| (self.edge_text)(mark.value as usize))
            .y_grid_spacer(move |_| marks(top, step))
            .y_axis_formatter(|mark, _| (self.height_text)(mark.value));
        let margin = f64::from(34.0 / ui.available_width()) * count as f64;
        let (response, across) =
            show(ui, plot, self.name, (bars.collect(), lines), [-margin, count as f64 + margin], top as f64);
        Some((across.filter(|across| (0.0..count as f64).contains(across))? as usize, response))
    }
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
        let filled = self.ranges.iter().enumerate().filter(|(_, lanes)| !lanes.is_empty());
        let bars = filled.map(|(index, lanes)| (index, lanes.len() as f64, self.colour)).collect();
        let chart = Binned {
            name: self.name,
            count: self.ranges.len(),
            edge_text: self.edge_text,
            height_text: &units::number,
        };
        let pointed = chart.show(ui, bars, Vec::new()).filter(|&(index, _)| !self.ranges[index].is_empty());
        let Some((index, response)) = pointed else { return };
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
