//! Utilization per lane, and the distribution of lanes by busy share.

use std::sync::Arc;

use eframe::egui::{Align, Label, Layout, Response, RichText, Ui, vec2};
use egui_plot::{Bar, BarChart, GridMark, Plot, PlotBounds};
use raceway_core::{Class, LaneId, LaneKind, Run};
use raceway_view::palette::Shade;
use raceway_view::utilization::{LaneBar, lane_bars, lanes_by_busy_share};
use raceway_view::{names, units};

use crate::action::{Actions, RunAction};
use crate::jobs::{Memo, Same};
use crate::run::{Answer, Focus};
use crate::theme;
use crate::widgets::{self, bar, fixed_plot};

const MOST_BARS: usize = 256;
const BUSY_STEPS: usize = 20;

#[derive(Default)]
pub struct LaneCharts {
    kind: Option<LaneKind>,
    charts: Memo<(Same<Answer>, Option<LaneKind>), Charts>,
}

struct Charts {
    bars: Vec<LaneBar>,
    by_busy_share: Vec<Vec<LaneId>>,
    /// The least, mean and greatest busy share, in words.
    spread: String,
}

impl LaneCharts {
    pub fn controls(&mut self, ui: &mut Ui, focus: &Focus) {
        let kinds = &focus.loaded.kinds;
        let choices: Vec<_> = kinds.iter().map(|&kind| (Some(kind), kind.name())).collect();
        self.kind = self.kind.or(kinds.first().copied());
        if kinds.len() > 1 {
            self.kind = widgets::switch(ui, self.kind, &choices).unwrap_or(self.kind);
        }
        ui.weak("Click a bar to select its lanes.");
    }

    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, answer: Arc<Answer>, actions: &mut Actions) {
        let run = focus.run();
        let charts = self.charts.get((Same(answer), self.kind), |(answer, kind)| {
            let lanes: Vec<_> =
                answer.profile.lanes.iter().filter(|usage| Some(run.lane(usage.lane).kind) == *kind).copied().collect();
            let shares = || lanes.iter().map(|usage| usage.times.busy_share());
            let spread = [
                shares().fold(1.0, f64::min),
                shares().sum::<f64>() / lanes.len() as f64,
                shares().fold(0.0, f64::max),
            ];
            let [least, mean, most] = spread.map(units::percent);
            let spread = format!("min {least}, mean {mean}, max {most}");
            Charts {
                bars: lane_bars(&lanes, MOST_BARS),
                by_busy_share: lanes_by_busy_share(&lanes, BUSY_STEPS),
                spread,
            }
        });
        let mut select = |response: &Response, lanes: &[LaneId]| {
            if response.clicked() {
                let lanes = lanes.iter().copied().collect();
                actions.send(RunAction::SelectLanes(if lanes == focus.lanes { Default::default() } else { lanes }));
            }
        };

        ui.add_space(4.0);
        let size = ui.available_size();
        ui.horizontal_top(|ui| {
            let column = |ui: &mut Ui, share: f32, contents: &mut dyn FnMut(&mut Ui)| {
                let layout = Layout::top_down(Align::Min);
                ui.allocate_ui_with_layout(vec2(size.x * share - 16.0, size.y), layout, contents);
                ui.add_space(12.0);
            };
            column(ui, 0.64, &mut |ui| per_lane(ui, focus, &charts.bars, &mut select));
            column(ui, 0.36, &mut |ui| distribution(ui, run, charts, &mut select));
        });
    }
}

type Select<'a> = dyn FnMut(&Response, &[LaneId]) + 'a;

fn per_lane(ui: &mut Ui, focus: &Focus, lane_bars: &[LaneBar], select: &mut Select) {
    ui.horizontal(|ui| {
        ui.heading("Time of each lane");
        ui.weak("the rest of a bar is idle");
        if let Some(first) = lane_bars.first().filter(|first| first.lanes.len() > 1) {
            ui.weak(format!("·  a bar is the mean of {} lanes", first.lanes.len()));
        }
    });
    let margin = if lane_bars.len() > 96 { 0.0 } else { 0.1 };
    let mut bars = Vec::new();
    for (index, LaneBar { lanes, times }) in (0u32..).map(f64::from).zip(lane_bars) {
        let is_dimmed =
            !focus.lanes.is_empty() && !focus.lanes.contains_any(&(lanes[0].0..lanes[lanes.len() - 1].0 + 1));
        let mut base = 0.0;
        for class in Class::ALL.into_iter().filter(|&class| times[class] > 0) {
            let colour = Shade::of(class).colour().faded(if is_dimmed { 0.3 } else { 1.0 });
            if class != Class::Idle {
                bars.push(bar(index - 0.5 + margin..index + 0.5 - margin, base, 100.0 * times.share(class), colour));
            }
            base += 100.0 * times.share(class);
        }
    }

    let label = |index: usize| names::lane(focus.run(), lane_bars[index].lanes[0]);
    let label_width = 7.0 * lane_bars.len().checked_sub(1).map_or(0, |last| label(last).chars().count()) as f32 + 24.0;
    let step = ((lane_bars.len() as f32 * label_width / ui.available_width()).ceil() as usize).next_power_of_two();
    let plot = fixed_plot("lanes")
        .x_grid_spacer(move |_| marks(0, lane_bars.len().saturating_sub(1), step))
        .x_axis_formatter(|mark, _| label(mark.value as usize))
        .y_grid_spacer(|_| marks(0, 100, 25))
        .y_axis_formatter(|mark, _| format!("{}%", mark.value));
    let (response, across) = show(
        ui,
        plot,
        "Time of each lane",
        bars,
        [-0.5 - 0.02 * lane_bars.len() as f64, 1.02 * lane_bars.len() as f64 - 0.5],
        100.0,
    );
    if let Some(LaneBar { lanes, times }) = across.and_then(|across| lane_bars.get(across.round() as usize)) {
        select(&response, lanes);
        widgets::tooltip(&response, |ui| {
            ui.heading(names::lanes(focus.run(), lanes[0].0..lanes[lanes.len() - 1].0 + 1));
            widgets::class_shares(ui, times);
        });
    }
}

fn distribution(ui: &mut Ui, run: &Run, charts: &Charts, select: &mut Select) {
    const STEP: usize = 100 / BUSY_STEPS;
    ui.horizontal(|ui| {
        ui.heading("Lanes by busy share").on_hover_text("Busy is useful or unattributed time.");
        ui.add(Label::new(RichText::new(&charts.spread).weak()).truncate());
    });
    let bars = charts.by_busy_share.iter().enumerate().filter(|(_, lanes)| !lanes.is_empty()).map(|(index, lanes)| {
        let start = (index * STEP) as f64;
        bar(start + 0.3..start + STEP as f64 - 0.3, 0.0, lanes.len() as f64, Shade::of(Class::Useful).colour())
    });
    let most = charts.by_busy_share.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let step = raceway_view::axis::round_step(most.div_ceil(4) as i64) as usize;
    let plot = fixed_plot("busy shares")
        .x_grid_spacer(|_| marks(0, 100, 25))
        .x_axis_formatter(|mark, _| format!("{}%", mark.value))
        .y_grid_spacer(move |_| marks(0, most.next_multiple_of(step), step))
        .y_axis_formatter(|mark, _| units::count(mark.value as u64));
    let top = most.next_multiple_of(step) as f64;
    let (response, across) = show(ui, plot, "Lanes by busy share", bars.collect(), [-4.0, 106.0], top);
    let index = across.map(|percent| (percent as usize / STEP).min(BUSY_STEPS - 1));
    if let Some((index, lanes)) =
        index.map(|index| (index, &charts.by_busy_share[index])).filter(|(_, l)| !l.is_empty())
    {
        select(&response, lanes);
        widgets::tooltip(&response, |ui| {
            ui.heading(format!(
                "{} at {} to {}% busy",
                units::counted(lanes.len(), "lane"),
                index * STEP,
                (index + 1) * STEP
            ));
            lanes.iter().take(6).for_each(|&lane| _ = ui.label(names::lane(run, lane)));
            if lanes.len() > 6 {
                ui.weak("…");
            }
        });
    }
}

fn marks(first: usize, last: usize, step: usize) -> Vec<GridMark> {
    // egui_plot fades out marks whose step is small on screen, but these are already spaced to be read.
    (first..=last).step_by(step).map(|value| GridMark { value: value as f64, step_size: (last + 1) as f64 }).collect()
}

/// Returns where along the x axis the pointer is.
fn show(
    ui: &mut Ui,
    plot: Plot,
    name: &str,
    bars: Vec<Bar>,
    [left, right]: [f64; 2],
    top: f64,
) -> (Response, Option<f64>) {
    ui.style_mut().override_font_id = Some(theme::small());
    let plot = plot.show_grid([false, true]).grid_color(theme::colours(ui).line).y_axis_min_width(36.0);
    let chart = BarChart::new(name, bars).allow_hover(false);
    let shown = plot.show(ui, move |plot| {
        plot.set_plot_bounds(PlotBounds::from_min_max([left, 0.0], [right, top * 1.06]));
        plot.bar_chart(chart);
    });
    ui.ctx().accesskit_node_builder(shown.response.id, |node| node.set_label(format!("Chart: {name}")));
    let across = shown.response.hover_pos().map(|pointer| shown.transform.value_from_position(pointer).x);
    (shown.response, across)
}
