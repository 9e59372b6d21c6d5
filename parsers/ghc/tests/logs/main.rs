//! Logs that are assembled here.

mod damage;
mod planted;
mod random;

use raceway_core::build::{Part, RunBuilder};
use raceway_core::query::{Scope, profile};
use raceway_core::{Format, Progress, Run};
use raceway_ghc::Eventlog;

#[derive(Clone, Copy)]
enum Record {
    Runs(u32),
    Stops(u32),
    /// On an MVar.
    Blocks(u32),
    Wakes(u32),
    GcStarts,
    GcEnds,
    Says(&'static str),
    SaysBytes(&'static [u8]),
    Labels(u32, &'static str),
    FromTheFuture,
}

use Record::*;

const VARIABLE: u16 = 0xffff;

fn encode(&(time, record): &(u64, Record)) -> Vec<u8> {
    let with_length = |payload: Vec<u8>| [&(payload.len() as u16).to_be_bytes()[..], &payload].concat();
    let (id, payload): (u16, _) = match record {
        Runs(thread) => (1, thread.to_be_bytes().into()),
        Stops(thread) => (2, [&thread.to_be_bytes()[..], &[0, 3]].concat()),
        Blocks(thread) => (2, [&thread.to_be_bytes()[..], &[0, 7]].concat()),
        Wakes(thread) => (8, [&thread.to_be_bytes()[..], &[0, 0]].concat()),
        GcStarts => (9, vec![]),
        GcEnds => (10, vec![]),
        Says(text) => (19, with_length(text.into())),
        SaysBytes(bytes) => (19, with_length(bytes.into())),
        Labels(thread, label) => (44, with_length([&thread.to_be_bytes(), label.as_bytes()].concat())),
        FromTheFuture => (999, vec![1, 2, 3]),
    };
    [&id.to_be_bytes()[..], &time.to_be_bytes(), &payload].concat()
}

/// As from GHC 9.2 on, the end marker is inside the last block.
fn log(blocks: &[(u16, &[(u64, Record)])]) -> Vec<u8> {
    let mut bytes = b"hdrbhetb".to_vec();
    for (id, size) in
        [(0u16, 4u16), (1, 4), (2, 6), (8, 6), (9, 0), (10, 0), (18, 14), (19, VARIABLE), (44, VARIABLE), (999, 3)]
    {
        bytes.extend([&b"etb\0"[..], &id.to_be_bytes(), &size.to_be_bytes(), &[0; 8], b"ete\0"].concat());
    }
    bytes.extend(b"hetehdredatb");
    for (index, (cap, records)) in blocks.iter().enumerate() {
        let mut body: Vec<u8> = records.iter().flat_map(encode).collect();
        body.extend(if index + 1 == blocks.len() { &[0xff; 2][..] } else { &[] });
        let size = (24 + body.len() as u32).to_be_bytes();
        let written = records.last().map_or(0, |&(time, _)| time) + 1;
        bytes.extend([&[0, 18][..], &[0; 8], &size, &written.to_be_bytes(), &cap.to_be_bytes(), &body].concat());
    }
    bytes
}

fn load(bytes: &[u8]) -> Run {
    load_from(&tempfile::NamedTempFile::new().unwrap(), bytes)
}

fn load_from(file: &tempfile::NamedTempFile, bytes: &[u8]) -> Run {
    std::fs::write(file, bytes).unwrap();
    load_part(file, Part::default())
}

fn load_part(file: &tempfile::NamedTempFile, part: Part) -> Run {
    let mut run = RunBuilder::new("", "", file.path().into());
    run.choose(part, 0);
    Eventlog.load(file.path(), &mut run, &Progress::default()).unwrap();
    run.finish()
}

/// Name, calls, inclusive and exclusive time.
fn rows<'a>(run: &'a Run, layer: &str) -> Vec<(&'a str, i64, i64, i64)> {
    let layer = run.layer_ids().find(|&id| run.layer(id).info.id == layer).unwrap();
    let rows = profile(run, &Scope::whole(run, layer)).rows.into_iter();
    let name = |routine| run.layer(layer).routine(routine).name.as_str();
    rows.map(|row| (name(row.routine), row.totals.calls, row.totals.inclusive, row.totals.exclusive)).collect()
}
