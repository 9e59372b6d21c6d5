//! Questions to a run. Over spans, every answer is exact for any time range and set of lanes.

mod buckets;
mod call_paths;
mod grid;
mod lane_profile;
mod lane_totals;
mod profile;
mod scope;
mod spans;
mod user_events;
mod zoom;

pub use buckets::Buckets;
pub use call_paths::{PathTotal, call_paths};
pub use grid::BucketTimes;
pub use lane_profile::{LaneProfile, fold_lanes};
pub use profile::{LaneUsage, Profile, Row, profile};
pub use scope::{LaneSet, Period, Scope};
pub use spans::Span;
pub use user_events::user_events;
pub use zoom::ZoomIndex;
