//! Questions to a run. Over spans, every answer is exact for any time range and set of lanes.

mod buckets;
mod call_tree;
mod calls;
mod counters;
mod grid;
mod lane_profile;
mod lane_totals;
mod messages;
mod profile;
mod recorded_paths;
mod scope;
mod spans;
mod user_events;
mod walk;
mod zoom;

pub use buckets::Buckets;
pub use call_tree::{CallNode, CallTree, Direction, Neighbours};
pub use calls::Calls;
pub use counters::{CounterFamily, Level};
pub use grid::BucketTimes;
pub use lane_profile::{LaneProfile, fold_lanes};
pub use messages::{Flow, LaneBlocks, Traffic, awaited_message, calls_of, last_message};
pub use profile::{LaneUsage, Profile, Row, profile};
pub use scope::{LaneSet, Period, Scope};
pub use spans::Span;
pub use user_events::user_events;
pub use zoom::ZoomIndex;
