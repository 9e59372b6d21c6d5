//! A run as Parquet tables, each a folder of files. A shard writes the rows of its lanes, and the first shard also
//! those of no lane.

mod events;
mod routines;
mod spans;
mod table;

use std::io::Result;
use std::path::Path;

use raceway_core::LaneId;
use raceway_core::query::LaneSet;
use raceway_writing::{Cut, Output, Shard, Writer};

use crate::routines::RoutineNumbers;
use crate::table::Table;

pub const WRITER: Writer = Writer {
    id: "parquet",
    meaning: "a folder of Parquet tables, for DuckDB or pandas",
    output: Output::Tables(write),
};

/// What one shard writes, and where.
struct Share<'a> {
    cut: &'a Cut<'a>,
    shard: &'a Shard,
    lanes: LaneSet,
    numbers: RoutineNumbers,
    folder: &'a Path,
}

impl Share<'_> {
    fn has(&self, lane: Option<LaneId>) -> bool {
        lane.map_or(self.shard.index == 0, |lane| self.lanes.contains(lane))
    }

    /// Writes one file of a table. `columns` are in Parquet's notation for schemas.
    fn table<const N: usize>(
        &self,
        (name, piece): (&str, usize),
        columns: [&str; N],
        fill: impl FnOnce(&mut Table<N>) -> Result<()>,
    ) -> Result<()> {
        let folder = self.folder.join(name);
        std::fs::create_dir_all(&folder)?;
        let mut table = Table::create(&folder.join(format!("{}-{piece:04}.parquet", self.shard.stem)), columns)?;
        fill(&mut table)?;
        table.finish()
    }
}

fn write(cut: &Cut, shard: &Shard, folder: &Path) -> Result<()> {
    let share = Share { cut, shard, lanes: cut.lanes.clone(), numbers: RoutineNumbers::new(cut), folder };
    let (spans, rest) = rayon::join(
        || spans::nested(&share),
        || {
            let tables = [routines::names, routines::totals, spans::of_threads, lanes, shards];
            tables.into_iter().chain(events::TABLES).try_for_each(|table| table(&share))
        },
    );
    spans.and(rest)
}

fn lanes(share: &Share) -> Result<()> {
    let run = share.cut.run;
    let columns = [
        "int64 lane",
        "binary name (STRING)",
        "binary kind (STRING)",
        "optional binary parent (STRING)",
        "optional binary path (STRING)",
    ];
    share.table(("lanes", 0), columns, |table| {
        share.lanes.iter().try_for_each(|id| {
            let mut groups: Vec<_> = run.ancestors(id).map(|group| run.group(group).name.as_str()).collect();
            groups.reverse();
            let (lane, path) = (run.lane(id), groups.join("/"));
            let [parent, path] = [groups.last().copied(), groups.last().map(|_| path.as_str())].map(Into::into);
            table.push([id.into(), lane.name.as_str().into(), lane.kind.id().into(), parent, path])
        })
    })
}

/// A row for each shard tells whether all are there. Its sends are those of its lanes.
fn shards(share: &Share) -> Result<()> {
    let Share { cut, shard, .. } = share;
    let columns = [
        "int64 shard",
        "int64 shards",
        "binary format (STRING)",
        "int64 start_ns",
        "int64 duration_ns",
        "int64 run_sends",
        "int64 run_sent_bytes",
    ];
    let messages = &cut.run.events.messages;
    share.table((Shard::LAST_TABLE, 0), columns, |table| {
        table.push([
            shard.index.into(),
            shard.count.into(),
            cut.run.format_id.into(),
            cut.shown(cut.range().start).into(),
            cut.range().duration().into(),
            messages.sends.into(),
            messages.sent_bytes.into(),
        ])
    })
}
