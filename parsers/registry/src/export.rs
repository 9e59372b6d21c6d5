//! The list of formats that runs can be written in, and the one way to write them.

use std::hash::BuildHasher;
use std::io::{Error, ErrorKind, Result};
use std::path::Path;

use raceway_core::build::Share;
use raceway_core::{Grain, LaneData};
use raceway_writing::Shard;
pub use raceway_writing::{Cut, Output, Writer};
use rustc_hash::FxBuildHasher;

use crate::output::{NewFile, NewFolder};

pub const WRITERS: &[Writer] = &[raceway_chrome::WRITER, raceway_otf::OTF2_WRITER, raceway_parquet::WRITER];

/// Writes a cut, and returns warnings of what the format leaves out. A run that is loaded as a share is one shard.
///
/// What the format cannot hold, and a path that may not be written, are errors of the kind `InvalidInput`.
pub fn write(writer: &Writer, cut: &Cut, path: &Path) -> Result<Vec<String>> {
    let shard = cut.run.part.share;
    let is_trace = !matches!(writer.output, Output::Tables(_));
    if is_trace {
        check_trace(cut, shard.is_some())?;
    }
    match writer.output {
        Output::TraceFile(write) => {
            let mut new = NewFile::create(path, [cut.run.path.as_path()])?;
            write(cut, new.file())?;
            new.finish()?;
        }
        Output::TraceFolder(write) => {
            let new = NewFolder::create(path)?;
            write(cut, new.path())?;
            new.finish()?;
        }
        Output::Tables(write) => {
            let Share { index, count } = shard.unwrap_or(Share { index: 0, count: 1 });
            let dataset = format!("{:08x}", fingerprint(cut, count));
            let new = if shard.is_some() { NewFolder::shared(path, &dataset) } else { NewFolder::create(path) }?;
            write(cut, &Shard { index, count, stem: format!("{dataset}-{index:04}") }, new.path())?;
            new.finish()?;
        }
    }
    Ok(omissions(cut, is_trace))
}

fn lanes<'a>(cut: &Cut<'a>) -> impl Iterator<Item = &'a LaneData> {
    cut.lanes.iter().map(|lane| &cut.layer().lanes[lane.index()])
}

fn check_trace(cut: &Cut, is_sharded: bool) -> Result<()> {
    let tables = WRITERS.iter().filter(|writer| matches!(writer.output, Output::Tables(_)));
    let tables = tables.map(|writer| writer.id).collect::<Vec<_>>().join(" or ");
    let has_spans = cut.layer().lanes.iter().any(|lane| matches!(lane.grain, Grain::Spans(_)));
    let has_other_data = lanes(cut).any(|lane| lane.recorded.is_some() || !matches!(lane.grain, Grain::Nothing));
    let cause = match &cut.layer().info.name {
        _ if is_sharded => format!("only {tables} can be written in shards"),
        name if has_other_data && !has_spans => {
            format!("the layer {name} has no nested calls in time, which this format needs. {tables} can hold it")
        }
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::InvalidInput, cause))
}

fn omissions(cut: &Cut, is_trace: bool) -> Vec<String> {
    let unmatched = cut.run.events.messages.unmatched_sends;
    let has_unplaced_calls = is_trace && lanes(cut).any(|lane| lane.recorded.is_some());
    let warnings = [
        (unmatched > 0).then(|| format!("Sends with no known receive: {unmatched}. They are left out.")),
        has_unplaced_calls.then(|| "Some calls have a length but no place in time. They are left out.".into()),
    ];
    warnings.into_iter().flatten().collect()
}

/// The same for all shards of one export, wherever the run lies.
fn fingerprint(cut: &Cut, shards: u32) -> u32 {
    let (run, lanes) = (cut.run, cut.run.part.lanes.as_ref().map(|lanes| lanes.ranges()));
    let routines: Vec<_> = run.layers.iter().map(|layer| layer.routines.len()).collect();
    let of_run = (run.format_id, run.extent, run.lanes.len(), routines);
    FxBuildHasher.hash_one((of_run, cut.range(), &cut.layers, lanes, shards)) as u32
}
