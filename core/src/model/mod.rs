//! What a loaded run consists of.

mod class;
mod events;
mod fact;
mod lane;
mod layer;
mod report;
mod run;
mod sheet;
mod statistics;

pub use class::{Class, ClassTimes};
pub use events::{
    Collective, Counter, CounterKind, EndCounts, Events, Link, LinkKind, Marker, MarkerKind, Markers, Message, Messages,
};
pub use fact::{Fact, FactValue};
pub use lane::{GroupId, Lane, LaneGroup, LaneId, LaneKind};
pub use layer::{
    CallPaths, Grain, LaneData, Layer, LayerId, LayerInfo, Phase, RecordedTotal, Routine, RoutineId, Source, Totals,
    Unit,
};
pub use report::Report;
pub use run::Run;
pub(crate) use run::modified;
pub use sheet::{Heading, Sheet, Value};
pub use statistics::{Statistics, UserEvent};
