//! A location's own definitions: what its ids mean globally, and how its clock differs.

use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use crate::clock::ClockOffset;

/// The kinds of id that Raceway looks up, with their numbers in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IdKind {
    String = 0,
    Attribute = 1,
    Region = 3,
    Group = 4,
    Metric = 5,
    Communicator = 6,
    Parameter = 7,
    Window = 8,
    Context = 10,
    Generator = 11,
    File = 12,
    Handle = 13,
}

#[derive(Debug)]
pub enum IdTable {
    Dense(Vec<u32>),
    Sparse(FxHashMap<u32, u32>),
}

#[derive(Debug, Default)]
pub struct LocalDefinitions {
    tables: [Option<IdTable>; IdKind::Handle as usize + 1],
    pub clock_offsets: Vec<ClockOffset>,
}

impl LocalDefinitions {
    pub fn add(&mut self, record: u8, mut c: Cursor) -> Option<()> {
        match record {
            5 => {
                let (kind, count, mode) = (c.u8()?, c.c64()?, c.u8()?);
                let id = |c: &mut Cursor| c.c64().map(|id| id as u32);
                if let Some(table) = self.tables.get_mut(usize::from(kind)) {
                    *table = Some(match mode {
                        0 => IdTable::Dense(c.list(count, id)?),
                        _ => IdTable::Sparse(c.list(count, |c| id(c).zip(id(c)))?.into_iter().collect()),
                    });
                }
            }
            6 => self.clock_offsets.push(ClockOffset { ticks: c.u64()?, offset: c.i64()? }),
            _ => {}
        }
        Some(())
    }

    /// An id that no table has is global already.
    #[inline]
    pub fn global(&self, kind: IdKind, id: u32) -> u32 {
        let found = match self.table(kind) {
            Some(IdTable::Dense(ids)) => ids.get(id as usize),
            Some(IdTable::Sparse(ids)) => ids.get(&id),
            None => None,
        };
        found.copied().unwrap_or(id)
    }

    pub fn table(&self, kind: IdKind) -> Option<&IdTable> {
        self.tables[kind as usize].as_ref()
    }
}
