use super::Code;
use crate::{Nanos, RoutineId, Totals};

/// Totals per routine, which cost only the routines that were touched to read and clear.
///
/// Sums wrap: on the way to a duration they hold sums of absolute times.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    cells: Vec<Cell>,
    touched: Vec<RoutineId>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Cell {
    totals: Totals,
    is_touched: bool,
}

impl Tally {
    #[inline]
    pub fn of(&mut self, routine: RoutineId) -> &mut Totals {
        if !self.cells.get(routine.index()).is_some_and(|cell| cell.is_touched) {
            self.touch(routine);
        }
        &mut self.cells[routine.index()].totals
    }

    #[cold]
    fn touch(&mut self, routine: RoutineId) {
        if routine.index() >= self.cells.len() {
            self.cells.resize(routine.index() + 1, Cell::default());
        }
        self.cells[routine.index()].is_touched = true;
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
    #[inline]
    pub fn add_edges<const SIGN: i64>(&mut self, times: &[Nanos], codes: &[i64], previous: &mut (Nanos, RoutineId)) {
        let (mut since, mut top) = *previous;
        self.of(top);
        for (&time, &code) in times.iter().zip(codes) {
            let code = Code(code);
            let [enters, outermost] = [code.enters(), code.outermost()].map(|flag| -i64::from(flag));
            let span_edge = (time * SIGN) & outermost;
            let before = &mut self.cells[top.index()].totals;
            before.exclusive = before.exclusive.wrapping_add((time - since) * SIGN);
            before.inclusive = before.inclusive.wrapping_add(span_edge & !enters);
            before.child_calls += i64::from(code.is_call()) * SIGN;
            let after = self.of(code.top());
            after.calls += i64::from(code.is_call()) * SIGN;
            after.inclusive = after.inclusive.wrapping_sub(span_edge & enters);
            (since, top) = (time, code.top());
        }
        *previous = (since, top);
    }

    pub fn touched(&self) -> &[RoutineId] {
        &self.touched
    }

    /// The routines with any total, leaving the tally empty. The iterator must be run to its end.
    pub fn drain(&mut self) -> impl Iterator<Item = (RoutineId, Totals)> {
        let cells = &mut self.cells;
        let taken = self.touched.drain(..).map(|id| (id, std::mem::take(&mut cells[id.index()]).totals));
        taken.filter(|(_, totals)| *totals != Totals::default())
    }
}
