use std::sync::Arc;

use raceway_core::query::{LaneSet, Period, Profile, Scope, profile};
use raceway_core::{Layer, LayerId, Nanos, RoutineId, Run, TimeRange};
use raceway_view::layout::Folding;
use raceway_view::palette::{Colour, Shade};
use raceway_view::scene::{Colouring, Scene};
use raceway_view::{info, names, units};

/// One run's part of a figure: its utilization and timeline or, for a layer with no timeline, a bar for each lane.
#[derive(Clone, Debug)]
pub struct Panel {
    pub title: String,
    pub run: Arc<Run>,
    pub layer: LayerId,
    /// By routine of the layer. Take those of all panels from one `Palette`, so that a routine has one colour.
    pub shades: Vec<Shade>,
    pub lit: Option<RoutineId>,
    pub colouring: Colouring,
    pub folding: Folding,
    /// On the run's clock. For a profile, anything but its extent stands for the main phase.
    pub range: TimeRange,
    /// The moment that the axis calls zero. Several panels are lined up at theirs.
    pub zero: Nanos,
    /// The lanes to draw.
    pub lanes: LaneSet,
}

/// A panel with what all parts of its drawing need.
pub(crate) struct Subject<'a> {
    pub panel: &'a Panel,
    pub scope: Scope,
    pub profile: Profile,
    pub scene: Scene,
}

impl<'a> Subject<'a> {
    pub fn new(panel: &'a Panel) -> Self {
        let run = &panel.run;
        let period = match panel.range.clipped(run.extent) {
            range if range == run.extent => Period::Whole,
            range if Some(range) == run.main_phase || !run.has_timeline() => Period::MainPhase,
            range => Period::Range(range),
        };
        let scope = Scope { layer: panel.layer, period, lanes: panel.lanes.clone() };
        let scene = Scene::new(run.clone(), panel.layer, &panel.shades, panel.lit);
        Self { panel, profile: profile(run, &scope), scope, scene }
    }

    pub fn run(&self) -> &'a Run {
        &self.panel.run
    }

    pub fn layer(&self) -> &'a Layer {
        self.run().layer(self.panel.layer)
    }

    pub fn range(&self) -> TimeRange {
        self.profile.range
    }

    pub fn colour(&self, routine: RoutineId) -> Colour {
        self.scene.colour(self.scene.look_of(routine), self.panel.colouring)
    }

    pub fn name(&self, routine: RoutineId) -> String {
        names::short(&self.layer().routine(routine).name)
    }

    /// Says what part of the run is drawn. Times on the run's own clock would not fit an axis that it shares.
    pub fn caption(&self, has_own_clock: bool) -> String {
        let (run, range) = (self.run(), self.range());
        let period = match self.scope.period {
            _ if range.is_empty() => None,
            Period::Whole => Some(format!("whole run, {}", units::duration(range.duration()))),
            Period::MainPhase => Some(format!("main phase, {}", units::duration(range.duration()))),
            _ if has_own_clock => Some(info::period(run, range)),
            _ => Some(format!("a part of {}", units::duration(range.duration()))),
        };
        let lanes = match (self.panel.lanes.len(), units::counted(run.lanes.len(), "lane")) {
            (drawn, all) if drawn < run.lanes.len() => format!("{} of {all}", units::count(drawn as u64)),
            (_, all) => all,
        };
        let layer = (run.layers.len() > 1).then(|| self.layer().info.name.clone());
        [layer, Some(lanes), period].into_iter().flatten().collect::<Vec<_>>().join("  ·  ")
    }
}
