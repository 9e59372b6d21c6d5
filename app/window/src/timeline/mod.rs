//! Everything on the time axis: the overview, utilization, the axis itself and the lanes.

mod canvas;
mod gutter;
mod hover;
mod lanes;
mod navigation;
mod overview;
mod ruler;
mod scale;
mod utilization;

use std::sync::Arc;

use eframe::egui::{Rect, Sense, Ui, vec2};
use raceway_core::{LayerId, RoutineId};
use raceway_view::layout::Layout;
use raceway_view::scene::{Colouring, Scene};

use self::scale::Scale;
use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Memo, Same};
use crate::run::{Focus, Loaded};
use crate::{theme, widgets};

const OVERVIEW_HEIGHT: f32 = 38.0;
const RULER_HEIGHT: f32 = 30.0;
/// To the right of all that is on the time axis.
const SCROLLBAR_WIDTH: f32 = 10.0;

pub struct Timeline {
    pub colouring: Colouring,
    /// The primary layer with nothing lit, which utilization is made from.
    plain: SceneMemo,
    drawn: SceneMemo,
    overview: overview::Overview,
    utilization: utilization::UtilizationChart,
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
    colouring: Colouring,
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

impl Default for Timeline {
    fn default() -> Self {
        Self {
            colouring: Colouring::ByRoutine,
            plain: Default::default(),
            drawn: Default::default(),
            overview: Default::default(),
            utilization: Default::default(),
            lanes: Default::default(),
            navigation: Default::default(),
        }
    }
}

impl Timeline {
    pub fn layout(&self) -> &Layout {
        &self.lanes.layout
    }

    pub fn fits_all_lanes(&self) -> bool {
        self.lanes.folding.fits_all_lanes
    }

    pub fn apply(&mut self, action: &RunAction, focus: &Focus) {
        match *action {
            RunAction::SetColouring(colouring) => self.colouring = colouring,
            _ => self.lanes.apply(action, focus),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        let whole = ui.max_rect();
        let gutter_width = (whole.width() * 0.16).clamp(130.0, 170.0).round();
        let across = (whole.left() + gutter_width..=whole.right() - SCROLLBAR_WIDTH).into();
        let plain = self.plain.get(focus, LayerId::PRIMARY, None);
        let drawn = match (focus.drawn_layer, focus.routine_in(focus.drawn_layer)) {
            (LayerId::PRIMARY, None) => plain.clone(),
            (layer, lit) => self.drawn.get(focus, layer, lit),
        };
        let scale = Scale { viewport: focus.viewport, across, pixels_per_point: ui.pixels_per_point() };
        let shared = Shared { focus, jobs, scale, plain, drawn, colouring: self.colouring };

        let chart_height =
            (whole.height() * 0.16 * (focus.loaded.kinds.len() as f32).sqrt()).clamp(40.0, 150.0).round();
        let (overview, rest) = whole.split_top_bottom_at_y(whole.top() + OVERVIEW_HEIGHT);
        let (legend, rest) = rest.split_top_bottom_at_y(rest.top() + 28.0);
        let (chart, rest) = rest.split_top_bottom_at_y(rest.top() + chart_height);
        let (ruler, lanes) = rest.split_top_bottom_at_y(rest.top() + RULER_HEIGHT);
        let (gutter, _) = whole.split_left_right_at_x(scale.across.min);
        let colours = theme::colours(ui);
        for rect in [gutter, overview, legend] {
            ui.painter().rect_filled(rect, 0, colours.panel);
        }

        self.overview.ui(ui, overview, &shared, actions);
        self.utilization.ui(ui, legend, chart, &shared);
        let on_axis = scale.rect(chart.top()..=whole.bottom());
        let response = widgets::area(ui, on_axis, "Timeline", Sense::click_and_drag());
        ruler::ui(ui, ruler, lanes, &shared, &response);
        self.utilization.hover(chart, &shared, &response);
        self.lanes.ui(ui, lanes, &shared, &response, actions);
        paint_selection(ui, on_axis, ruler, &shared);
        self.navigation.handle(ui, &response, scale, actions);
        ui.painter().vline(gutter.right() - 0.5, chart.top()..=whole.bottom(), (1.0, colours.line));
    }
}

/// Veils what the tables leave out, and measures a selected range on the ruler.
fn paint_selection(ui: &Ui, area: Rect, ruler: Rect, Shared { focus, scale, .. }: &Shared) {
    let (colours, painter) = (theme::colours(ui), ui.painter_at(area));
    let counted = scale.span(focus.placed_period().range(focus.run()));
    for veiled in [area.left()..=counted.min, counted.max..=area.right()] {
        for down in [area.top()..=ruler.top(), ruler.bottom()..=area.bottom()] {
            painter.rect_filled(Rect::from_x_y_ranges(veiled.clone(), down), 0, colours.canvas.gamma_multiply(0.55));
        }
    }
    let Some(range) = focus.range.filter(|_| counted.max > area.left() && counted.min < area.right()) else { return };
    for x in [counted.min, counted.max] {
        painter.vline(x, area.y_range(), (1.0, colours.accent));
    }
    let text =
        painter.layout_no_wrap(raceway_view::units::duration(range.duration()), theme::bold(11.5), colours.canvas);
    let centre = eframe::egui::pos2(counted.intersection(area.x_range()).center(), ruler.bottom() - 8.0);
    painter.hline(counted, centre.y, (2.0, colours.accent));
    let badge = Rect::from_center_size(centre, text.size() + vec2(10.0, 1.0));
    painter.rect_filled(badge, 3, colours.accent);
    painter.galley(centre - text.size() / 2.0, text, colours.canvas);
}
