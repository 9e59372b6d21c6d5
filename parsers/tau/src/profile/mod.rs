//! Profiles: totals per thread, timer and metric, with no timeline. Three encodings fill one `data::Profile`.

mod data;
mod dictionary;
mod layers;
mod markup;
mod measurement;
mod packed;
mod text;
mod xml;

use std::collections::BTreeSet;
use std::path::Path;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LoadError, Progress};
use rustc_hash::FxHashSet;

use self::data::{Profile, Wanted};
pub use self::packed::PackedProfile;
pub use self::text::TextProfile;
pub use self::xml::XmlProfile;
use crate::threads;

/// Reads a profile in one of the encodings.
type Read = fn(&Path, &Wanted, &Progress) -> Result<Profile, LoadError>;

fn load(read: Read, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
    let mut wanted = Wanted::All;
    if threads::are_chosen(run) {
        // Which threads a choice of lanes means shows only once all are known.
        let none = read(path, &Wanted::Only(FxHashSet::default()), progress)?;
        let all = BTreeSet::from_iter(none.threads.iter().map(|thread| thread.id));
        let lanes = run.part().lanes(all.len());
        wanted = Wanted::Only(
            all.into_iter().zip(0..).filter(|&(_, lane)| lanes.contains(LaneId(lane))).map(|(id, _)| id).collect(),
        );
    }
    layers::build(read(path, &wanted, progress)?, path, run, progress)
}
