//! Everything on the time axis: the overview, utilization, counters, the axis itself and the lanes.

mod arrows;
mod canvas;
mod choices;
mod counters;
mod gutter;
mod hover;
mod lanes;
mod marks;
mod navigation;
mod overview;
mod pane;
mod ruler;
mod scale;
mod trail;
mod utilization;

use std::sync::Arc;

use eframe::egui::{Pos2, Rect, Response, Sense, Ui};
use raceway_core::query::LaneSet;
use raceway_core::{LayerId, Nanos, RoutineId};
use raceway_view::layout::Layout;
use raceway_view::scene::Scene;

pub use choices::{Choices, lane_menu};
pub use pane::Pane;

use self::scale::Scale;
use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Memo, Same};
use crate::run::{Focus, Loaded, Reveal};
use crate::{theme, widgets};

const OVERVIEW_HEIGHT: f32 = 38.0;
const LEGEND_HEIGHT: f32 = 28.0;
const RULER_HEIGHT: f32 = 30.0;
const COUNTER_HEIGHT: f32 = 46.0;
const PINNED_LANE_HEIGHT: f32 = 26.0;
/// To the right of all that is on the time axis.
const SCROLLBAR_WIDTH: f32 = 10.0;

pub struct Timeline {
    pub choices: Choices,
    /// The primary layer with nothing lit, which utilization is made from.
    plain: SceneMemo,
    drawn: SceneMemo,
    overview: overview::Overview,
    utilization: utilization::UtilizationChart,
    counters: counters::CounterTracks,
    sorting: choices::Sorting,
    pinned: lanes::Lanes,
    lanes: lanes::Lanes,
    navigation: navigation::Navigation,
}

/// What each part of the timeline draws from in one frame.
struct Shared<'a> {
    focus: &'a Focus,
    jobs: &'a Jobs,
    scale: Scale,
    plain: Same<Scene>,
    drawn: Same<Scene>,
    choices: &'a Choices,
}

#[derive(Default)]
struct SceneMemo(Memo<(Same<Loaded>, LayerId, Option<RoutineId>), Same<Scene>>);

impl SceneMemo {
    fn get(&mut self, focus: &Focus, layer: LayerId, lit: Option<RoutineId>) -> Same<Scene> {
        let loaded = &focus.loaded;
        let make = |_: &_| Same::new(Scene::new(Arc::clone(&loaded.run), layer, &loaded.shades[layer.0], lit));
        self.0.get((loaded.clone(), layer, lit), make).clone()
    }
}

impl Timeline {
    pub fn new(loaded: &Loaded) -> Self {
        let (plain, drawn, overview, utilization, counters, sorting, pinned, lanes, navigation) = Default::default();
        Self {
            choices: Choices::new(loaded),
            plain,
            drawn,
            overview,
            utilization,
            counters,
            sorting,
            pinned,
            lanes,
            navigation,
        }
    }

    /// Takes over from the timeline of an earlier load of the run.
    pub fn carry_over(&mut self, old: Self, has_same_lanes: bool) {
        self.choices.carry_over(old.choices, has_same_lanes);
        self.utilization.is_by_routine = old.utilization.is_by_routine;
        self.lanes.scroll = old.lanes.scroll;
    }

    pub fn layout(&self) -> &Layout {
        &self.lanes.layout
    }

    pub fn apply(&mut self, action: &RunAction, focus: &Focus, reveal: Reveal) {
        self.choices.apply(action, focus, &self.lanes.layout);
        if let Some((lane, _)) = reveal {
            self.choices.reveal(lane, focus, &self.lanes.layout);
            self.lanes.wanted = reveal;
        }
    }

    /// As a `pane` of a comparison it leaves out the overview and the counters. Returns the moment pointed at.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        focus: &Focus,
        jobs: &Jobs,
        pane: Option<Pane>,
        actions: &mut Actions,
    ) -> Option<Nanos> {
        let (whole, has_lanes) = (ui.max_rect(), focus.run().has_timeline());
        let gutter_width = (whole.width() * 0.16).clamp(130.0, 170.0).round();
        let across = (whole.left() + gutter_width..=whole.right() - SCROLLBAR_WIDTH).into();
        let plain = self.plain.get(focus, LayerId::PRIMARY, None);
        let drawn = match (focus.drawn_layer, focus.routine_in(focus.drawn_layer)) {
            (LayerId::PRIMARY, None) => plain.clone(),
            (layer, lit) => self.drawn.get(focus, layer, lit),
        };
        self.sorting.update(&mut self.choices, focus, jobs);
        let scale = Scale { viewport: focus.viewport, across, pixels_per_point: ui.pixels_per_point() };
        let shared = Shared { focus, jobs, scale, plain, drawn, choices: &self.choices };

        let mut lanes = whole;
        let mut row = |is_wanted: bool, height: f32| {
            let row;
            (row, lanes) = lanes.split_top_bottom_at_y(lanes.top() + if is_wanted { height.round() } else { 0.0 });
            row
        };
        // A few lanes leave room that the counters can use.
        let count = self.choices.counters.len() as f32;
        let spare = whole.height() * 0.55 - LaneSet::all(focus.run()).len() as f32 * 56.0;
        let tracks = (count * COUNTER_HEIGHT).max(spare.min(count * 2.5 * COUNTER_HEIGHT));
        let chart_share = if tracks > 0.0 && pane.is_none() { 0.13 } else { 0.16 };
        let overview = row(has_lanes && pane.is_none(), OVERVIEW_HEIGHT);
        let legend = row(has_lanes, LEGEND_HEIGHT);
        let chart = row(
            has_lanes,
            (whole.height() * chart_share * (focus.loaded.kinds.len() as f32).sqrt()).clamp(40.0, 150.0),
        );
        let counters = row(
            pane.is_none(),
            if has_lanes { tracks.min(whole.height() * 0.36) } else { whole.height() - RULER_HEIGHT },
        );
        let ruler = row(true, RULER_HEIGHT);
        let (gutter, _) = whole.split_left_right_at_x(scale.across.min);
        let colours = theme::colours(ui);
        for rect in [gutter, overview, legend] {
            ui.painter().rect_filled(rect, 0, colours.panel);
        }

        if overview.is_positive() {
            self.overview.ui(ui, overview, &shared, actions);
        }
        if has_lanes {
            let legend = pane.as_ref().map_or(legend, |pane| pane.header(ui, legend, scale, actions));
            self.utilization.ui(ui, legend, chart, pane.is_none(), &shared);
        }
        let on_axis = scale.rect(chart.top()..=whole.bottom());
        let response = widgets::area(ui, on_axis, "Timeline", Sense::click_and_drag());
        ruler::ui(ui, ruler, lanes, &shared, &response);
        self.utilization.hover(chart, &shared, &response);
        self.counters.ui(ui, counters, &shared, &response);
        let is_click_taken =
            has_lanes && lanes_ui([&mut self.pinned, &mut self.lanes], ui, lanes, &shared, &response, actions);
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
            let cleared = [RunAction::SelectRange(None), RunAction::SelectRoutine(None)];
            actions.extend(cleared.into_iter().filter(|_| !is_click_taken && !ruler.contains(pointer)));
            actions.send(RunAction::SetCursor(scale.time_at(pointer.x)));
        }

        marks::paint(ui, on_axis, ruler, &shared, pane.as_ref().and_then(|pane| pane.pointer));
        let snapped = |at: Pos2| [&self.pinned, &self.lanes].into_iter().find_map(|lanes| lanes.edge_near(at, &shared));
        self.navigation.handle(ui, &response, scale, pane.is_none_or(|pane| pane.takes_keys), snapped, actions);
        ui.painter().vline(gutter.right() - 0.5, chart.top()..=whole.bottom(), (1.0, colours.line));
        response.hover_pos().map(|pointer| scale.time_at(pointer.x))
    }
}

/// The pinned lanes, and under them all lanes. Returns whether a click would be on something of theirs.
fn lanes_ui(
    [pinned, all]: [&mut lanes::Lanes; 2],
    ui: &mut Ui,
    rect: Rect,
    shared: &Shared,
    response: &Response,
    actions: &mut Actions,
) -> bool {
    let folding = shared.choices.of_pinned(all.layout.shows_stacks);
    pinned.lay_out(shared.focus, folding, shared.choices.pinned.len() as f32 * PINNED_LANE_HEIGHT);
    let (top, mut rest) =
        rect.split_top_bottom_at_y(rect.top() + (pinned.layout.height() as f32).min(rect.height() * 0.45).round());
    let mut is_taken = false;
    if top.is_positive() {
        is_taken = pinned.ui(&widgets::child(ui, "pinned", top), top, shared, response, actions);
        rest.min.y += 4.0;
        ui.painter().hline(rect.x_range(), top.bottom() + 2.0, (2.0, theme::colours(ui).weak_text.gamma_multiply(0.6)));
    }
    all.lay_out(shared.focus, shared.choices.folding.clone(), rest.height());
    all.ui(ui, rest, shared, response, actions) || is_taken
}
