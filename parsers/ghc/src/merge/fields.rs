//! Finds the fields of a record that merging changes, from the templates that also put it into words.

use raceway_parsing::records::words::parts;

use crate::header::Header;
use crate::words::{BLACK_HOLE, templates};

/// A kind of number that two logs must not share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Id {
    Cap,
    Thread,
    Capset,
    Task,
    KernelThread,
    CostCentre,
}

impl Id {
    pub const ALL: [Self; 6] =
        [Self::Cap, Self::Thread, Self::Capset, Self::Task, Self::KernelThread, Self::CostCentre];

    /// The greatest that a log can hold. All ones mean "none".
    pub fn limit(self) -> u64 {
        match self {
            Self::Cap => u64::from(u16::MAX) - 1,
            Self::Thread | Self::Capset | Self::CostCentre => u64::from(u32::MAX) - 1,
            Self::Task | Self::KernelThread => u64::MAX - 1,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Field {
    Id(Id),
    /// The thread that owns a black hole, or garbage.
    Owner,
    StopStatus,
    Time,
}

#[derive(Clone, Copy, Debug)]
enum Slot {
    /// With its length.
    Field(Field, usize),
    Other(usize),
    /// A count, and that many cost centres.
    Stack,
}

/// `None` for one of no fixed length, after which nothing is changed.
fn slots(name: &str) -> Option<Vec<Slot>> {
    let id = |id, len| Slot::Field(Field::Id(id), len);
    Some(match name {
        "thread" | "unshown thread" => vec![id(Id::Thread, 4)],
        "cap" => vec![id(Id::Cap, 2)],
        "wide cap" => vec![id(Id::Cap, 4)],
        "capset" | "unshown capset" => vec![id(Id::Capset, 4)],
        "cap of capset" | "cap from capset" => vec![id(Id::Capset, 4), id(Id::Cap, 2)],
        "task" => vec![id(Id::Task, 8)],
        "kernel thread" => vec![id(Id::KernelThread, 8)],
        "perf counter" => vec![Slot::Other(4), id(Id::KernelThread, 8)],
        "cost centre" => vec![id(Id::CostCentre, 4)],
        "stack" => vec![Slot::Stack],
        "stop" => vec![Slot::Field(Field::StopStatus, 2), Slot::Field(Field::Owner, 4)],
        "time" => vec![Slot::Field(Field::Time, 8)],
        "u8" => vec![Slot::Other(1)],
        "u32" => vec![Slot::Other(4)],
        "u64" => vec![Slot::Other(8)],
        _ => return None,
    })
}

/// By the id of a record.
pub struct Layouts(Vec<Vec<Slot>>);

impl Layouts {
    pub fn of(header: &Header) -> Self {
        let layout = |template| parts(template).map_while(|(_, name)| slots(name)).flatten().collect();
        Self((0..256).map(|id| templates::of(header, id).map_or_else(Vec::new, layout)).collect())
    }

    /// Replaces each field's value with what `change` makes of it. A stop status must come back in the usual numbering.
    #[inline]
    pub fn change(&self, id: u16, mut payload: &mut [u8], mut change: impl FnMut(Field, u64) -> u64) -> Option<()> {
        let mut next = |field: Option<Field>, len: usize| {
            let (bytes, mut word) = (payload.split_off_mut(..len)?, [0; 8]);
            word[8 - len..].copy_from_slice(bytes);
            let value = u64::from_be_bytes(word);
            let value = field.map_or(value, |field| change(field, value));
            bytes.copy_from_slice(&value.to_be_bytes()[8 - len..]);
            Some(value)
        };
        let mut previous = 0;
        for &slot in self.0.get(usize::from(id))? {
            previous = match slot {
                Slot::Field(Field::Owner, _) if previous != u64::from(BLACK_HOLE) => break,
                Slot::Field(field, len) => next(Some(field), len)?,
                Slot::Other(len) => next(None, len)?,
                Slot::Stack => (0..next(None, 1)?).try_fold(0, |_, _| next(Some(Field::Id(Id::CostCentre)), 4))?,
            };
        }
        Some(())
    }
}
