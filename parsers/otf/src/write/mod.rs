//! Writes OTF2 archives in the layout of libotf2 3.0, with a tick for each nanosecond.
//!
//! Each lane is a location, numbered in order. One more records the counters of no lane.

mod chunks;
mod definitions;
mod events;
mod machine;
mod regions;
mod traffic;

use std::io::Result;
use std::path::Path;

use raceway_core::{MarkerKind, Nanos};
use raceway_writing::{Cut, Output, Writer, marker_kind_id};
use rayon::prelude::*;

use self::chunks::{ChunkWriter, Fields, LEAST_CHUNK_SIZE};
use self::machine::Machine;
use self::regions::Regions;

pub const OTF2_WRITER: Writer =
    Writer { id: "otf2", meaning: "a folder with an OTF2 trace, for Vampir", output: Output::TraceFolder(write) };

/// The name that Score-P gives its archives.
const NAME: &str = "traces";

fn write(cut: &Cut, folder: &Path) -> Result<()> {
    let (machine, regions, locations) = (Machine::new(cut), Regions::new(cut.layer()), folder.join(NAME));
    let mut others = events::Others::new(cut, &machine);
    std::fs::create_dir(&locations)?;
    cut.expect_spans(&cut.lanes);
    let counts = std::mem::take(&mut others.by_location).into_par_iter().enumerate().map(|(location, others)| {
        ChunkWriter::create(&locations.join(format!("{location}.def")), LEAST_CHUNK_SIZE)?.finish()?;
        let file = ChunkWriter::create(&locations.join(format!("{location}.evt")), LEAST_CHUNK_SIZE)?;
        events::write(file, cut, machine.lanes.get(location).copied(), &regions, others)
    });
    let counts: Vec<_> = counts.collect::<Result<_>>()?;

    let definitions = definitions::all(cut, &machine, &others, &counts);
    let markers = markers(cut, &machine);
    let chunk_size = chunks::size_for(definitions.iter().chain(&markers))?;
    for (extension, records) in [("def", &definitions), ("marker", &markers)] {
        if !records.is_empty() {
            let mut file = ChunkWriter::create(&locations.with_extension(extension), chunk_size)?;
            records.iter().try_for_each(|record| file.definition(record))?;
            file.finish()?;
        }
    }
    std::fs::write(locations.with_extension("otf2"), anchor(cut, chunk_size, counts.len(), definitions.len()))
}

fn anchor(cut: &Cut, definition_chunk_size: usize, locations: usize, definitions: usize) -> Vec<u8> {
    let (layouts, library, posix_files, no_compression) = ([3, 2], [3, 0, 0], 1, 1);
    let fields = Fields::default().bytes(b"\x03\x42OTF2\0").bytes(&layouts).bytes(&library);
    let fields =
        fields.u64(LEAST_CHUNK_SIZE as u64).u64(definition_chunk_size as u64).bytes(&[posix_files, no_compression]);
    let fields = fields.u64(locations as u64).u64(definitions as u64);
    let fields = fields.text("").text(concat!("Raceway ", env!("CARGO_PKG_VERSION")));
    let fields = fields.text(&format!("{}, from a run in this format: {}", cut.layer().info.name, cut.run.format_name));
    let (no_properties, trace_id, no_snapshots_or_thumbnails) = ([0; 4], 0, [0; 8]);
    fields.bytes(&no_properties).u64(trace_id).bytes(&no_snapshots_or_thumbnails).bytes(&[2, 1, 0]).into_bytes()
}

fn markers(cut: &Cut, machine: &Machine) -> Vec<Vec<u8>> {
    const KIND: u8 = 5;
    const MARKER: u8 = 6;
    let kind = |kind: MarkerKind| {
        Fields::default().number(kind as u8).text("Program").text(marker_kind_id(kind)).u8(0).record(KIND)
    };
    let markers = cut.markers().map(|marker| {
        let fields = Fields::default().number(ticks(cut, marker.time)).number(0u8).number(marker.kind as u8);
        let location = marker.lane.map_or(0, |lane| machine.location_of(lane));
        fields.u8(marker.lane.is_some().into()).number(location).text(marker.text).record(MARKER)
    });
    let kinds = cut.markers().next().map(|_| [MarkerKind::Bookmark, MarkerKind::Note].map(kind));
    kinds.into_iter().flatten().chain(markers).collect()
}

/// Of a moment in the cut.
fn ticks(cut: &Cut, time: Nanos) -> u64 {
    cut.shown(time).unsigned_abs()
}
