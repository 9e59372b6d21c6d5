//! A run with all that is worked out once for drawing it, and its profiles on demand.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use raceway_core::query::{Period, Profile, Scope, profile};
use raceway_core::{Class, LaneKind, LayerId, RoutineId, Run};
use raceway_view::palette::{Colour, Palette, Shade};
use raceway_view::table::Table;
use rayon::prelude::*;

use super::Focus;
use crate::jobs::{Jobs, Query, Same};

/// One for the window, so that a routine has one colour in every run.
pub type SharedPalette = Arc<Mutex<Palette>>;

pub struct Loaded {
    pub run: Arc<Run>,
    /// By layer, of the main phase. They say which routines are large.
    pub rankings: Arc<[Profile]>,
    /// By layer and routine.
    pub shades: Vec<Vec<Shade>>,
    pub kinds: Vec<LaneKind>,
    pub load_time: Duration,
    palette: SharedPalette,
}

impl Loaded {
    pub fn new(run: Run, palette: SharedPalette, started: Instant) -> Self {
        let main_phase = |layer| Scope { period: Period::MainPhase, ..Scope::whole(&run, LayerId(layer)) };
        let rankings: Vec<_> =
            (0..run.layers.len()).into_par_iter().map(|layer| profile(&run, &main_phase(layer))).collect();
        let shades = shades(&run, &rankings, &palette);
        Self {
            kinds: run.lane_kinds(),
            run: Arc::new(run),
            rankings: rankings.into(),
            shades,
            load_time: started.elapsed(),
            palette,
        }
    }

    pub fn with_class(&self, layer: LayerId, routine: RoutineId, class: Class) -> Self {
        let run = Arc::new(self.run.with_class(layer, routine, class));
        let shades = shades(&run, &self.rankings, &self.palette);
        Self {
            kinds: self.kinds.clone(),
            run,
            rankings: self.rankings.clone(),
            shades,
            load_time: self.load_time,
            palette: self.palette.clone(),
        }
    }

    pub fn colour(&self, layer: LayerId, routine: RoutineId) -> Colour {
        self.shades[layer.0][routine.index()].colour()
    }
}

fn shades(run: &Run, rankings: &[Profile], palette: &SharedPalette) -> Vec<Vec<Shade>> {
    let mut palette = palette.lock().unwrap_or_else(PoisonError::into_inner);
    run.layers.iter().zip(rankings).map(|(layer, ranking)| palette.shades(layer, ranking)).collect()
}

/// A profile with what it is of, which may be a moment behind the selection.
pub struct Answer {
    pub loaded: Same<Loaded>,
    pub scope: Scope,
    pub profile: Profile,
}

impl Answer {
    pub fn table(&self) -> Table<'_> {
        Table { layer: self.loaded.run.layer(self.scope.layer), profile: &self.profile }
    }

    pub fn colour(&self, routine: RoutineId) -> Colour {
        self.loaded.colour(self.scope.layer, routine)
    }
}

#[derive(Default)]
pub struct ProfileQuery(Query<(Same<Loaded>, Scope), Answer>);

impl ProfileQuery {
    pub fn ask(&mut self, jobs: &Jobs, focus: &Focus, scope: Scope) -> Option<Arc<Answer>> {
        self.0.ask(jobs, (focus.loaded.clone(), scope), |(loaded, scope)| Answer {
            profile: profile(&loaded.run, &scope),
            loaded,
            scope,
        })
    }
}
