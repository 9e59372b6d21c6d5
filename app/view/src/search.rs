//! Finding routines, lanes, markers and log messages by their texts.

use raceway_core::{LaneId, LayerId, Marker, MarkerKind, Nanos, RoutineId, Run};

use crate::sheet::matches;
use crate::{names, units};

/// A search for one letter in a long log ends here.
pub const MOST_HITS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Routine(RoutineId),
    Lane(LaneId),
    Moment(Option<LaneId>, Nanos),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    pub target: Target,
    pub text: String,
    /// What kind of thing it is.
    pub kind: String,
}

/// What holds every one of `words`, in any letter case: of `routines`, of the lanes, of the user's `bookmarks` and of
/// the run's markers, in that order.
pub fn search(
    run: &Run,
    layer: LayerId,
    routines: &[RoutineId],
    bookmarks: &[(Nanos, String)],
    words: &str,
) -> Vec<Hit> {
    let words = &words.to_lowercase();
    let routines = routines.iter().filter_map(|&id| {
        let name = &run.layer(layer).routine(id).name;
        matches(&names::full(name), words).then(|| Hit {
            target: Target::Routine(id),
            text: names::short(name),
            kind: "routine".into(),
        })
    });
    let loaded = raceway_core::query::LaneSet::all(run);
    let lanes =
        loaded.iter().map(|lane| Hit { target: Target::Lane(lane), text: names::lane(run, lane), kind: "lane".into() });
    let own = bookmarks.iter().map(|(time, text)| Marker { kind: MarkerKind::Bookmark, time: *time, lane: None, text });
    let recorded = [MarkerKind::Bookmark, MarkerKind::Note].map(|kind| run.events.markers.since(kind, Nanos::MIN));
    let markers =
        own.chain(recorded.into_iter().flatten()).filter(|marker| matches(marker.text, words)).map(|marker| Hit {
            target: Target::Moment(marker.lane, marker.time),
            text: names::cut(&names::printable(marker.text), 100),
            kind: format!("{} at {}", names::marker_kind(marker.kind), units::duration(marker.time - run.origin())),
        });
    routines.chain(lanes.filter(|hit| matches(&hit.text, words))).chain(markers).take(MOST_HITS).collect()
}
