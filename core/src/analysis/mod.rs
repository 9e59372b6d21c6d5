//! Why a run is slow: efficiencies, findings and the critical path.
