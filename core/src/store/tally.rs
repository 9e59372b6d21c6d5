use std::hint::select_unpredictable;

use super::Code;
use crate::{Nanos, RoutineId, Totals};

/// Totals per routine, which cost only the routines that were touched to read and clear.
///
/// Sums wrap: on the way to a duration they hold sums of absolute times.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    cells: Vec<Totals>,
    is_touched: Vec<bool>,
    touched: Vec<RoutineId>,
}

impl Tally {
    #[inline]
    pub fn of(&mut self, routine: RoutineId) -> &mut Totals {
        if self.is_touched.get(routine.index()) != Some(&true) {
            self.touch(routine);
        }
        &mut self.cells[routine.index()]
    }

    #[cold]
    fn touch(&mut self, routine: RoutineId) {
        if routine.index() >= self.cells.len() {
            self.cells.resize(routine.index() + 1, Totals::default());
            self.is_touched.resize(routine.index() + 1, false);
        }
        self.is_touched[routine.index()] = true;
        self.touched.push(routine);
    }

    #[inline]
    pub fn add(&mut self, routine: RoutineId, calls: i64, inclusive: Nanos, exclusive: Nanos) {
        let totals = self.of(routine);
        totals.calls = totals.calls.wrapping_add(calls);
        totals.inclusive = totals.inclusive.wrapping_add(inclusive);
        totals.exclusive = totals.exclusive.wrapping_add(exclusive);
    }

    /// Adds edges (`SIGN` 1) or takes them back (-1). `previous` is the edge before them, and becomes their last.
    ///
    /// Whether an edge enters or leaves is as good as random, so the loop does not branch on it.
    pub fn add_edges<const SIGN: i64>(&mut self, times: &[Nanos], codes: &[Code], previous: &mut (Nanos, RoutineId)) {
        let (mut since, mut top) = (previous.0, previous.1.index());
        self.of(previous.1);
        let mut edges = times.iter().zip(codes);
        loop {
            let (cells, mut untouched) = (self.cells.as_mut_slice(), None);
            let is_touched = &self.is_touched[..cells.len()];
            assert!(top < cells.len());
            while let Some((&time, &code)) = edges.clone().next() {
                let next_top = code.top().index();
                if is_touched.get(next_top) != Some(&true) {
                    untouched = Some(code.top());
                    break;
                }
                let calls = i64::from(code.is_call()) * SIGN;
                cells[top].exclusive = cells[top].exclusive.wrapping_add((time - since) * SIGN);
                cells[top].child_calls += calls;
                let own = &mut cells[select_unpredictable(code.enters(), next_top, top)];
                own.calls += calls;
                // By whether it enters, and whether it is outermost.
                own.inclusive = own.inclusive.wrapping_add(time * const { &[0, 0, SIGN, -SIGN] }[code.0 as usize & 3]);
                (since, top) = (time, next_top);
                edges.next();
            }
            match untouched {
                Some(routine) => self.touch(routine),
                None => break,
            }
        }
        *previous = (since, RoutineId(top as u32));
    }

    pub fn touched(&self) -> &[RoutineId] {
        &self.touched
    }

    /// The routines with any total, leaving the tally empty. The iterator must be run to its end.
    pub fn drain(&mut self) -> impl Iterator<Item = (RoutineId, Totals)> {
        let (cells, is_touched) = (&mut self.cells, &mut self.is_touched);
        let taken = self.touched.drain(..).map(|id| {
            is_touched[id.index()] = false;
            (id, std::mem::take(&mut cells[id.index()]))
        });
        taken.filter(|(_, totals)| *totals != Totals::default())
    }
}
