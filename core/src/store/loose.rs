use super::{Column, ColumnBuilder};
use crate::{RoutineId, TimeRange};

/// A span of a lightweight thread, which may stop, wait and move to another worker before the span ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LooseSpan {
    pub range: TimeRange,
    pub thread: u32,
    pub routine: RoutineId,
    /// The routine of the span around it, or the gap.
    pub parent: RoutineId,
    /// Whether no span of the same routine lies around it.
    pub outermost: bool,
    /// False if it continues an earlier span's call.
    pub is_call: bool,
}

/// Spans of many threads in shared columns, in no particular order.
#[derive(Debug, Default)]
pub struct LooseSpans {
    columns: [Column; 5],
}

impl LooseSpans {
    pub fn is_empty(&self) -> bool {
        self.columns[0].is_empty()
    }

    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(LooseSpan)) {
        let rows = 0..self.columns[0].len();
        Column::scan(self.columns.each_ref(), rows, |[ends, durations, threads, codes, parents]| {
            for row in 0..ends.len() {
                visit(LooseSpan {
                    range: TimeRange { start: ends[row] - durations[row], end: ends[row] },
                    thread: threads[row] as u32,
                    routine: RoutineId((codes[row] >> 2) as u32),
                    parent: RoutineId(parents[row] as u32),
                    outermost: codes[row] & 2 != 0,
                    is_call: codes[row] & 1 != 0,
                });
            }
        });
    }
}

#[derive(Debug, Default)]
pub struct LooseSpansBuilder {
    columns: [ColumnBuilder; 5],
}

impl LooseSpansBuilder {
    #[inline(always)]
    pub fn push(&mut self, span: LooseSpan) {
        let code = i64::from(span.routine.0) << 2 | i64::from(span.outermost) << 1 | i64::from(span.is_call);
        let row = [span.range.end, span.range.duration(), span.thread.into(), code, span.parent.0.into()];
        self.columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
    }

    pub fn finish(self) -> LooseSpans {
        LooseSpans { columns: self.columns.map(ColumnBuilder::finish) }
    }
}
