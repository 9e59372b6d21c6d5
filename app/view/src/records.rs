//! A list of records of any length, of which only the stretch near the view is held as text.

use raceway_core::{LoadError, Nanos, Record, RecordCursor, TimeRange};

use crate::sheet::matches;

/// A step reads about this many records at most, so that a search shows what it has found and can be given up.
const RECORDS_PER_STEP: usize = 100_000;
/// A step ends once it has found this many.
const LINES_PER_STEP: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordFilter {
    pub range: TimeRange,
    /// In lower case.
    pub words: String,
    /// Whether the program's environment is shown and searched.
    pub shows_secrets: bool,
}

impl RecordFilter {
    fn passed(&self, mut record: Record) -> Option<Record> {
        if record.is_secret && !self.shows_secrets {
            record.text = "The program's environment, which can hold secrets".into();
        }
        (self.words.is_empty() || matches(&record.text, &self.words)).then_some(record)
    }
}

/// All records that pass a filter in a range of time. Records of one moment are never parted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub lines: Vec<Record>,
    pub range: TimeRange,
    /// How far back to look next. A cursor only reads forwards.
    stride_ns: Nanos,
}

impl Stretch {
    pub fn at(time: Nanos) -> Self {
        Self { lines: Vec::new(), range: TimeRange::at(time), stride_ns: 1000 }
    }

    pub fn grow_forwards(&mut self, cursor: &mut dyn RecordCursor, filter: &RecordFilter) -> Result<(), LoadError> {
        cursor.seek(self.range.end)?;
        let (enough, mut last) = (self.lines.len() + LINES_PER_STEP, self.range.end);
        for (read, record) in cursor.enumerate() {
            let record = record?;
            let is_done = (self.lines.len() >= enough || read >= RECORDS_PER_STEP) && record.time > last;
            if is_done || record.time >= filter.range.end {
                self.range.end = record.time.min(filter.range.end);
                return Ok(());
            }
            last = record.time;
            self.lines.extend(filter.passed(record));
        }
        self.range.end = filter.range.end;
        Ok(())
    }

    /// Returns how many lines it put in front.
    pub fn grow_backwards(&mut self, cursor: &mut dyn RecordCursor, filter: &RecordFilter) -> Result<usize, LoadError> {
        let (count, mut read) = (self.lines.len(), 0);
        while self.range.start > filter.range.start
            && self.lines.len() < count + LINES_PER_STEP
            && read < RECORDS_PER_STEP
        {
            let start = self.range.start.saturating_sub(self.stride_ns).max(filter.range.start);
            // After a long pause, a stride can land far back among dense records.
            let most = if self.stride_ns == 1 {
                usize::MAX
            } else if filter.words.is_empty() {
                8 * LINES_PER_STEP
            } else {
                RECORDS_PER_STEP
            };
            cursor.seek(start)?;
            let earlier =
                cursor.take_while(|record| !record.as_ref().is_ok_and(|record| record.time >= self.range.start));
            let earlier: Vec<_> = earlier.take(most).collect::<Result<_, _>>()?;
            read += earlier.len() + 1;
            if earlier.len() == most {
                self.stride_ns = ((self.range.start - start) / 2).max(1);
                continue;
            }
            self.stride_ns = self.stride_ns.saturating_mul(if earlier.len() < most / 8 { 2 } else { 1 });
            self.lines.splice(..0, earlier.into_iter().filter_map(|record| filter.passed(record)));
            self.range.start = start;
        }
        Ok(self.lines.len() - count)
    }

    /// Lets go of the lines far from `line`, and returns how many were in front of it.
    pub fn shrink_around(&mut self, line: usize) -> usize {
        const KEPT: usize = 10 * LINES_PER_STEP;
        if let Some(end) = self.lines.get(line + KEPT).map(|record| record.time + 1).filter(|&end| end < self.range.end)
        {
            self.lines.truncate(self.lines.partition_point(|record| record.time < end));
            self.range.end = end;
        }
        let Some(start) = line.checked_sub(KEPT).map(|first| self.lines[first].time) else { return 0 };
        self.range.start = start;
        self.lines.drain(..self.lines.partition_point(|record| record.time < start)).count()
    }
}
