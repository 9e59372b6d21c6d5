use std::ops::Range;
use std::path::PathBuf;

use raceway_core::build::Part;
use raceway_core::query::{LaneSet, Period, Span};
use raceway_core::{Class, GroupId, LaneId, LayerId, Message, Nanos, RoutineId, TimeRange};
use raceway_formats::FoundRun;
use raceway_view::lane_order::LaneOrder;
use raceway_view::scene::Colouring;
use raceway_view::trail::Trail;
use raceway_view::viewport::Viewport;

use crate::Example;
use crate::jobs::Same;
use crate::panels::Panel;
use crate::shell::Export;

/// An open run, for as long as it stays open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RunId(pub usize);

/// Something that the user asked for.
#[derive(Clone, Debug)]
pub enum Action {
    /// Several runs open as a comparison.
    Open(Vec<PathBuf>),
    OpenPart(Vec<PathBuf>, Part),
    /// Asks which part to load of the run that is loading, or of the one that is shown.
    ChoosePart,
    OpenExample(Example),
    /// In place of the active tab.
    Load(Vec<FoundRun>),
    /// The active run, or all that are compared.
    Reload,
    ReloadRun(RunId),
    /// Loads the active run again, with this as the unit of its times.
    SetTimeUnit(Nanos),
    PickFiles,
    PickFolder,
    /// Asks for a path in a field.
    TypePath,
    ShowTab(usize),
    /// Also cancels its loading.
    CloseTab(usize),
    /// An empty name brings back the one from its path.
    Rename(RunId, String),

    ShowComparison,
    SetBaseline(RunId),
    SetCompared(RunId, bool),
    /// Moves a run along the comparison's axis.
    Shift(RunId, Nanos),

    /// As a picture.
    SaveView,
    /// Asks where.
    Save(Export),
    SaveTo(Export, PathBuf),
    /// A text, to the clipboard.
    Copy(Export),
    ShowHelp(bool),
    Quit,
    /// For the run in the active tab, or the one in the comparison that the pointer was last on.
    Run(RunAction),
    InRun(RunId, RunAction),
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
    SelectMessage(Message),
    SetCursor(Nanos),
    /// Draws a trail on the timeline.
    Follow(Option<Same<Trail>>),
    ClearSelection,

    /// Of the selected routine, or with none, of the trail.
    Next,
    Previous,
    /// A call of the table's layer.
    GoToCall(LaneId, Span),
    GoToMoment(Option<LaneId>, Nanos),
    GoToMessage(Message),
    GoToSender,
    /// An index in the trail.
    GoToPlace(usize),

    /// Puts the selected routine in another class.
    Reclassify(Class),
    /// Of the table's layer, as are the next two.
    HideRoutines(Vec<RoutineId>),
    ShowOnlyRoutines(Vec<RoutineId>),
    ShowAllRoutines,
    /// At the cursor.
    AddBookmark,
    RenameBookmark(usize, String),
    RemoveBookmark(usize),

    SetViewport(Viewport),
    /// By a factor, around a position in the view.
    Zoom(f64, f64),
    /// By widths of the view.
    Pan(f64),
    FitSelection,
    FitAll,
    UndoZoom,

    SetColouring(Colouring),
    ShowArrows(bool),
    /// By its name.
    ShowCounter(String, bool),
    FitAllLanes(bool),
    ShowStacks(bool),
    ToggleStack(LaneId),
    ToggleGroup(GroupId),
    CollapseGroups(bool),
    PinLanes(LaneSet),
    SetHiddenLanes(LaneSet),
    /// `None` is the trace's order.
    SortLanes(Option<LaneOrder>),
    /// Scrolls to a lane, leaving the heat map if it is too thin to see there.
    RevealLane(LaneId),
    ShowPanel(Panel),
    Search,
    /// Forwards, or backwards.
    NextHit(bool),
}

/// What the views asked for during a frame.
#[derive(Default)]
pub struct Actions {
    pub sent: Vec<Action>,
    /// What the views on screen can copy and save, by the name that the File menu gives it.
    pub exports: Vec<(String, Action)>,
}

impl Actions {
    pub fn send(&mut self, action: impl Into<Action>) {
        self.sent.push(action.into());
    }

    /// Sends what a run's view asks for to that run.
    pub fn in_run<T>(&mut self, id: RunId, view: impl FnOnce(&mut Self) -> T) -> T {
        let mut own = Self::default();
        let result = view(&mut own);
        let addressed = |action| if let Action::Run(action) = action { Action::InRun(id, action) } else { action };
        self.sent.extend(own.sent.into_iter().map(addressed));
        self.exports.extend(own.exports);
        result
    }
}

impl<A: Into<Action>> Extend<A> for Actions {
    fn extend<I: IntoIterator<Item = A>>(&mut self, actions: I) {
        self.sent.extend(actions.into_iter().map(A::into));
    }
}

impl From<RunAction> for Action {
    fn from(action: RunAction) -> Self {
        Self::Run(action)
    }
}
