//! Why a run is slow: efficiencies, findings and the critical path.

mod efficiency;

pub use efficiency::{Efficiency, Scaling, efficiencies};
