//! The totals that a file recorded of one lane. A large profile has tens of millions of rows, so each field takes only
//! as many bytes as the lane's largest value needs.

use std::sync::Arc;

use crate::{Nanos, RecordedTotal, RoutineId, Totals};

const FIELDS: usize = 5;
/// Every field is read and written as eight bytes, so the last one needs bytes after it.
const PADDING: usize = 8;

/// By a table's own key: what the key stands for, or `None` for a row that is left out.
pub type Renumbering = Arc<[Option<u32>]>;

/// Rows of a key and its totals.
#[derive(Clone, Debug, Default)]
pub struct TotalsTable {
    bytes: Arc<[u8]>,
    widths: [u8; FIELDS],
    renumbering: Option<Renumbering>,
}

fn fields(&(key, Totals { calls, child_calls, inclusive, exclusive }): &(u32, Totals)) -> [u64; FIELDS] {
    [key.into(), calls, child_calls, inclusive, exclusive].map(i64::cast_unsigned)
}

/// Where each field starts in a row, and the length of a row.
fn places(widths: [u8; FIELDS]) -> ([usize; FIELDS], usize) {
    let mut end = 0;
    let starts = widths.map(|width| {
        end += usize::from(width);
        end - usize::from(width)
    });
    (starts, end.max(1))
}

impl TotalsTable {
    pub fn new(rows: &[(u32, Totals)]) -> Self {
        let join = |bits: [u64; FIELDS], row: [u64; FIELDS]| std::array::from_fn(|field| bits[field] | row[field]);
        let widths = rows.iter().map(fields).fold([0; FIELDS], join);
        let widths = widths.map(|bits| (u64::BITS - bits.leading_zeros()).div_ceil(8) as u8);
        let (starts, row_len) = places(widths);
        let mut bytes: Arc<[u8]> = std::iter::repeat_n(0, rows.len() * row_len + PADDING).collect();
        let space = Arc::make_mut(&mut bytes);
        for (index, row) in rows.iter().enumerate() {
            for (start, value) in starts.into_iter().zip(fields(row)) {
                space[index * row_len + start..][..8].copy_from_slice(&value.to_le_bytes());
            }
        }
        Self { bytes, widths, renumbering: None }
    }

    /// Some of the rows under other keys. They share their memory with this table.
    pub fn renumbered(&self, renumbering: &Renumbering) -> Self {
        debug_assert!(self.renumbering.is_none());
        Self { renumbering: Some(renumbering.clone()), ..self.clone() }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (u32, Totals)> {
        let (starts, row_len) = places(self.widths);
        let masks = self.widths.map(|width| u64::MAX.unbounded_shr(64 - 8 * u32::from(width)));
        let (bytes, renumbering) = (&*self.bytes, self.renumbering.as_deref());
        (0..bytes.len().saturating_sub(PADDING) / row_len).filter_map(
            #[inline(always)]
            move |row| {
                let field = |field: usize| {
                    let word = bytes[row * row_len + starts[field]..].first_chunk().expect("the table is padded");
                    (u64::from_le_bytes(*word) & masks[field]).cast_signed()
                };
                let key = renumbering.map_or(Some(field(0) as u32), |keys| keys[field(0) as usize])?;
                Some((key, Totals { calls: field(1), child_calls: field(2), inclusive: field(3), exclusive: field(4) }))
            },
        )
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }
}

impl FromIterator<(u32, Totals)> for TotalsTable {
    fn from_iter<Rows: IntoIterator<Item = (u32, Totals)>>(rows: Rows) -> Self {
        Self::new(&Vec::from_iter(rows))
    }
}

/// A table whose keys are routines.
#[derive(Clone, Debug)]
pub struct RecordedTotals {
    table: TotalsTable,
    /// By row, or empty.
    longest_calls: Box<[Option<Nanos>]>,
}

impl RecordedTotals {
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = RecordedTotal> {
        self.table.iter().enumerate().map(|(row, (routine, totals))| RecordedTotal {
            routine: RoutineId(routine),
            totals,
            longest_call_ns: self.longest_calls.get(row).copied().flatten(),
        })
    }
}

impl From<TotalsTable> for RecordedTotals {
    fn from(table: TotalsTable) -> Self {
        Self { table, longest_calls: Box::default() }
    }
}

impl From<Vec<RecordedTotal>> for RecordedTotals {
    fn from(rows: Vec<RecordedTotal>) -> Self {
        let table = rows.iter().map(|row| (row.routine.0, row.totals)).collect();
        Self { table, longest_calls: rows.iter().map(|row| row.longest_call_ns).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_every_width_come_back() {
        for bits in 0..=64 {
            let value = |n: u32| u64::from(n).wrapping_mul(0x5851_f42d_4c95_7f2d).unbounded_shr(bits) as i64;
            let totals =
                |n| Totals { calls: value(n) / 300, child_calls: 0, inclusive: value(n + 1), exclusive: value(n) };
            let rows: Vec<_> = (0..50).map(|n| (value(n) as u32, totals(n))).collect();
            assert_eq!(Vec::from_iter(TotalsTable::new(&rows).iter()), rows);
        }
        assert!(TotalsTable::default().is_empty() && TotalsTable::new(&[]).is_empty());
    }

    #[test]
    fn renumbering_picks_rows() {
        let table: TotalsTable = (0..3).map(|key| (key, Totals::flat(key.into(), 5))).collect();
        let picked = table.renumbered(&[Some(9), None, Some(4)].into());
        assert_eq!(Vec::from_iter(picked.iter()), [(9, Totals::flat(0, 5)), (4, Totals::flat(2, 5))]);
    }
}
