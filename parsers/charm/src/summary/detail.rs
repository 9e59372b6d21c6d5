//! One `.sumd` file: two matrices of entry methods × bins, nearly all zero. Each is one run-length coded line that
//! goes entry by entry, and its runs continue from one entry into the next.

use std::collections::BTreeMap;
use std::ops::Range;

use raceway_core::store::{Series, SeriesBuilder};
use raceway_parsing::text::lines_with_ends;

use super::header::Header;
use super::run_length::{self, Runs};

/// A line may fill this many rows, and one more for each of its bytes. Real ones take many bytes for a row.
const LEAST_ROW_LIMIT: usize = 256;

#[derive(Debug, Default)]
pub struct Matrix {
    /// The entry methods that have anything but zeros.
    pub rows: BTreeMap<u32, Series>,
    is_whole: bool,
}

#[derive(Debug)]
pub struct Detail {
    pub header: Header,
    pub micros: Matrix,
    pub calls: Matrix,
    pub total_micros: i64,
    pub unknown_lines: u64,
}

impl Detail {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut lines = lines_with_ends(text);
        let header = Header::parse(lines.next()?).filter(|header| header.passed_limit().is_none())?;
        let (mut micros, mut calls, mut unknown_lines) = (&b""[..], &b""[..], 0);
        for line in lines {
            if let Some(values) = line.strip_prefix(b"ExeTimePerEPperInterval") {
                micros = values;
            } else if let Some(values) = line.strip_prefix(b"EPCallTimePerInterval") {
                calls = values;
            } else {
                unknown_lines += u64::from(!line.trim_ascii().is_empty());
            }
        }
        let mut total = 0;
        let add_up = |Runs { bounds, values }: Runs| {
            let products = bounds.array_windows().zip(values);
            total += products.map(|([start, end], &value)| i128::from(end - start) * i128::from(value)).sum::<i128>();
        };
        let (micros, calls) = rayon::join(|| matrix(micros, header, add_up), || matrix(calls, header, |_| ()));
        Some(Self { header, micros, calls, total_micros: total.try_into().unwrap_or(i64::MAX), unknown_lines })
    }

    pub fn is_whole(&self) -> bool {
        self.micros.is_whole && self.calls.is_whole
    }
}

fn matrix(line: &[u8], Header { bins, entries, .. }: Header, mut inspect: impl FnMut(Runs)) -> Matrix {
    let most = LEAST_ROW_LIMIT + line.len();
    let mut rows = Rows { bins, most, finished: BTreeMap::new(), current: SeriesBuilder::default(), start: 0 };
    let coverage = run_length::decode(line, bins * entries as i64, &mut |runs| {
        inspect(runs);
        rows.add(runs);
    });
    rows.finish_current();
    Matrix { is_whole: coverage.is_whole && rows.finished.len() < most, rows: rows.finished }
}

struct Rows {
    bins: i64,
    most: usize,
    finished: BTreeMap<u32, Series>,
    current: SeriesBuilder,
    /// The first cell of the current row.
    start: i64,
}

impl Rows {
    fn add(&mut self, Runs { mut bounds, mut values }: Runs) {
        while self.finished.len() < self.most {
            let inside = bounds[1..].partition_point(|&end| end <= self.start + self.bins);
            self.current.set_runs(bounds, self.start, &values[..inside]);
            let Some(&value) = values.get(inside) else { return };
            self.add_across_rows(bounds[inside]..bounds[inside + 1], value);
            (bounds, values) = (&bounds[inside + 1..], &values[inside + 1..]);
        }
    }

    fn add_across_rows(&mut self, mut cells: Range<i64>, value: i64) {
        while value != 0 && !cells.is_empty() && self.finished.len() < self.most {
            if cells.start >= self.start + self.bins {
                self.finish_current();
                self.start = cells.start / self.bins * self.bins;
            }
            let end = cells.end.min(self.start + self.bins);
            self.current.set(cells.start - self.start..end - self.start, value);
            cells.start = end;
        }
    }

    fn finish_current(&mut self) {
        let row = self.current.finish();
        if !row.is_empty() {
            self.finished.insert((self.start / self.bins) as u32, row);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detail(entries: u32, line: &str) -> Detail {
        let header = format!("ver:7.1 cpu:0/1 numIntervals:4 numEPs:{entries} intervalSize:1e-3");
        Detail::parse(format!("{header}\nExeTimePerEPperInterval {line}\nEPCallTimePerInterval {line}\n").as_bytes())
            .unwrap()
    }

    #[test]
    fn runs_continue_from_one_entry_method_into_the_next() {
        let detail = detail(6, "0+3 7+6 0+9 5 0+2 2 1 0");
        let first_bins: Vec<_> = detail.micros.rows.iter().map(|(&id, row)| (id, row.first_bin().unwrap())).collect();
        assert_eq!(first_bins, [(0, 3), (1, 0), (2, 0), (4, 2), (5, 1)]);
        assert_eq!((detail.total_micros, detail.is_whole()), (50, true));
    }

    #[test]
    fn a_few_bytes_do_not_fill_a_million_rows() {
        let detail = detail(1_000_000, "1+4000000");
        assert!(!detail.is_whole() && detail.micros.rows.len() < 300);
    }
}
