//! A layer with its colours, ready to be drawn at any zoom.

use std::sync::Arc;

use raceway_core::query::ZoomIndex;
use raceway_core::{LayerId, RoutineId, Run};

use crate::palette::{Colour, Shade};

/// How much of their colour the other routines keep while one is lit.
const DIMMED: f32 = 0.22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colouring {
    ByRoutine,
    ByClass,
}

/// Routines that look the same. They are one category of the zoom index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Look {
    pub shade: Shade,
    pub is_lit: bool,
}

#[derive(Debug)]
pub struct Scene {
    pub index: ZoomIndex,
    /// By category, in class order.
    pub looks: Vec<Look>,
    pub lit: Option<RoutineId>,
}

impl Scene {
    /// `shades` is by routine.
    pub fn new(run: Arc<Run>, layer: LayerId, shades: &[Shade], lit: Option<RoutineId>) -> Self {
        let routine_looks = || (0..).zip(shades).map(|(id, &shade)| Look { shade, is_lit: lit == Some(RoutineId(id)) });
        let looks = Vec::from_iter(std::collections::BTreeSet::from_iter(routine_looks()));
        let categories = routine_looks().map(|look| looks.partition_point(|&other| other < look) as u8).collect();
        Self { index: ZoomIndex::new(run, layer, categories), looks, lit }
    }

    pub fn look_of(&self, routine: RoutineId) -> Look {
        self.looks[self.index.category_of(routine)]
    }

    pub fn colour(&self, look: Look, colouring: Colouring) -> Colour {
        let shade = if colouring == Colouring::ByClass && !look.shade.is_hidden {
            Shade::of(look.shade.class)
        } else {
            look.shade
        };
        match self.lit {
            Some(_) if !look.is_lit => shade.colour().faded(DIMMED),
            // Idle time has no colour of its own to light up in.
            Some(_) if shade.colour().opacity() < 1.0 => Colour::NEUTRAL,
            _ => shade.colour(),
        }
    }
}
