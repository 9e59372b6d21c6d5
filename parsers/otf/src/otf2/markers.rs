//! The marker file, in which people and tools annotate a finished trace.

use std::path::Path;

use raceway_core::build::RunBuilder;
use raceway_core::{LaneId, LoadError, Marker, MarkerKind};
use rustc_hash::FxHashMap;

use super::chunks::ChunkReader;
use crate::clock::GlobalClock;

const MARKER: u8 = 6;
const LOCATION_SCOPE: u8 = 1;

pub fn read(
    path: &Path,
    reader: &mut ChunkReader,
    clock: GlobalClock,
    lanes: &FxHashMap<u64, LaneId>,
    run: &mut RunBuilder,
) -> Result<(), LoadError> {
    let mut count = 0;
    let damage = reader.read_definitions(path, |record, mut c| {
        if record == MARKER {
            let (time, _duration, _kind) = (clock.nanos(c.c64()?), c.c64()?, c.c32()?);
            let (scope_kind, scope, text) = (c.u8()?, c.c64()?, c.text()?);
            let lane = lanes.get(&scope).copied().filter(|_| scope_kind == LOCATION_SCOPE);
            run.events.markers.push(Marker { kind: MarkerKind::Bookmark, time, lane, text: &text });
            count += 1;
        }
        Some(())
    })?;
    run.count("markers", "Markers", count);
    run.warn_each(damage.map(|damage| format!("{} {damage}. Some markers are missing.", path.display())));
    Ok(())
}
