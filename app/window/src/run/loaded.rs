//! A run with all that is worked out once for drawing it, and its profiles on demand.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use raceway_core::query::{CounterFamily, Period, Profile, Scope, profile};
use raceway_core::{Class, LaneKind, Layer, LayerId, Routine, RoutineId, Run};
use raceway_view::palette::{Colour, Palette, Shade};
use raceway_view::table::Table;
use rayon::prelude::*;

use super::Focus;
use crate::jobs::{Jobs, Query, Same};

/// One for the window, so that a routine has one colour in every run.
pub type SharedPalette = Arc<Mutex<Palette>>;

#[derive(Clone)]
pub struct Loaded {
    pub run: Arc<Run>,
    /// By layer, of the main phase. They say which routines are large.
    pub rankings: Arc<[Profile]>,
    /// By layer and routine.
    pub shades: Vec<Vec<Shade>>,
    /// The names of the routines that the user does not want to see.
    pub hidden: HashSet<String>,
    pub kinds: Vec<LaneKind>,
    /// Those that can be drawn on the time axis.
    pub counters: Arc<[CounterFamily]>,
    pub load_time: Duration,
    /// The user's say on routines, by their names.
    classes: HashMap<String, Class>,
    palette: SharedPalette,
}

impl Loaded {
    /// The user's changes to an `earlier` load of the run are kept.
    pub fn new(mut run: Run, palette: SharedPalette, earlier: Option<&Self>, started: Instant) -> Self {
        let (hidden, classes) =
            earlier.map(|earlier| (earlier.hidden.clone(), earlier.classes.clone())).unwrap_or_default();
        for routine in run.layers.iter_mut().flat_map(|layer| &mut layer.routines).filter(|_| !classes.is_empty()) {
            routine.class = classes.get(&routine.name).copied().unwrap_or(routine.class);
        }
        let main_phase = |layer| Scope { period: Period::MainPhase, ..Scope::whole(&run, LayerId(layer)) };
        let rankings: Vec<_> =
            (0..run.layers.len()).into_par_iter().map(|layer| profile(&run, &main_phase(layer))).collect();
        let loaded = Self {
            kinds: run.lane_kinds(),
            counters: CounterFamily::all(&run).into(),
            run: Arc::new(run),
            rankings: rankings.into(),
            shades: Vec::new(),
            hidden,
            load_time: started.elapsed(),
            classes,
            palette,
        };
        loaded.shaded()
    }

    pub fn with_class(&self, layer: LayerId, routine: RoutineId, class: Class) -> Self {
        let mut changed = Self { run: Arc::new(self.run.with_class(layer, routine, class)), ..self.clone() };
        changed.classes.insert(self.run.layer(layer).routine(routine).name.clone(), class);
        changed.shaded()
    }

    pub fn with_hidden(&self, hidden: HashSet<String>) -> Self {
        Self { hidden, ..self.clone() }.shaded()
    }

    /// Gives each of some routines the colour of the one that it is taken to be. `None` if they have it already.
    pub fn with_colours_of<'a>(&self, pairs: impl Iterator<Item = [&'a Routine; 2]>) -> Option<Self> {
        let mut pairs = pairs.peekable();
        pairs.peek()?;
        pairs.for_each(|[routine, model]| self.palette().adopt(routine, model));
        Some(self.clone().shaded()).filter(|changed| changed.shades != self.shades)
    }

    fn palette(&self) -> MutexGuard<'_, Palette> {
        self.palette.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn shaded(self) -> Self {
        let of_layer = |(layer, ranking): (&Layer, &Profile)| {
            let mut shades = self.palette().shades(layer, ranking);
            // Lost data must never look like idle time.
            for (shade, routine) in shades.iter_mut().zip(&layer.routines).filter(|(_, r)| r.class != Class::Unknown) {
                shade.is_hidden = self.hidden.contains(&routine.name);
            }
            shades
        };
        Self { shades: self.run.layers.iter().zip(&*self.rankings).map(of_layer).collect(), ..self }
    }

    pub fn colour(&self, layer: LayerId, routine: RoutineId) -> Colour {
        self.shades[layer.0][routine.index()].colour()
    }

    /// All routines of a layer: the largest of the main phase first, and last those that have no time in it.
    pub fn routines_by_size(&self, layer: LayerId) -> Vec<RoutineId> {
        let ranked: Vec<_> = self.rankings[layer.0].rows.iter().map(|row| row.routine).collect();
        let is_ranked: HashSet<_> = ranked.iter().copied().collect();
        let all = (0..).map(RoutineId).zip(&self.run.layer(layer).routines);
        ranked
            .into_iter()
            .chain(all.filter(|(id, own)| !own.is_filler && !is_ranked.contains(id)).map(|(id, _)| id))
            .collect()
    }

    /// The routines that have calls, the largest first.
    pub fn largest_routines(&self, layer: LayerId) -> impl Iterator<Item = RoutineId> {
        let routines = self.rankings[layer.0].rows.iter().map(|row| row.routine);
        routines.filter(move |&routine| !self.run.layer(layer).routine(routine).is_filler)
    }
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
