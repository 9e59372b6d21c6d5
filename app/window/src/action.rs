use std::ops::Range;
use std::path::PathBuf;

use raceway_core::query::{LaneSet, Period, Span};
use raceway_core::{Class, GroupId, LaneId, LayerId, Nanos, RoutineId, TimeRange};
use raceway_formats::FoundRun;
use raceway_view::scene::Colouring;
use raceway_view::viewport::Viewport;

use crate::Example;
use crate::panels::Panel;

/// Something that the user asked for.
#[derive(Clone, Debug)]
pub enum Action {
    Open(Vec<PathBuf>),
    OpenExample(Example),
    /// In place of what the active tab shows.
    Load(FoundRun),
    /// Loads the active run again, with this as the unit of its times.
    SetTimeUnit(Nanos),
    PickFiles,
    PickFolder,
    ShowTab(usize),
    /// Also cancels its loading.
    CloseTab(usize),
    ShowHelp(bool),
    Quit,
    /// For the run in the active tab.
    Run(RunAction),
}

#[derive(Clone, Debug, PartialEq)]
pub enum RunAction {
    SetLayer(LayerId),
    /// The whole run, its main phase or one of the program's own: what counts while no range is selected.
    SetPeriod(Period),
    SelectRange(Option<TimeRange>),
    /// No lanes stands for all.
    SelectLanes(LaneSet),
    ToggleLanes(Range<u32>),
    SelectRoutine(Option<(LayerId, RoutineId)>),
    SelectCall(LaneId, Span),
    ClearSelection,
    NextCall,
    PreviousCall,
    /// Puts the selected routine in another class.
    Reclassify(Class),

    SetViewport(Viewport),
    /// By a factor, around a position in the view.
    Zoom(f64, f64),
    /// By widths of the view.
    Pan(f64),
    FitSelection,
    FitAll,
    UndoZoom,

    SetColouring(Colouring),
    FitAllLanes(bool),
    ShowStacks(bool),
    ToggleStack(LaneId),
    ToggleGroup(GroupId),
    /// Scrolls to a lane, leaving the heat map if it is too thin to see there.
    RevealLane(LaneId),
    ShowPanel(Panel),
    FindRoutine,
}

/// What the views asked for during a frame.
#[derive(Default)]
pub struct Actions(pub Vec<Action>);

impl Actions {
    pub fn send(&mut self, action: impl Into<Action>) {
        self.0.push(action.into());
    }
}

impl From<RunAction> for Action {
    fn from(action: RunAction) -> Self {
        Self::Run(action)
    }
}
