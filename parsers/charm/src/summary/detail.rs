//! One `.sumd` file: two matrices of entry methods × bins, nearly all zero. Each is one run-length coded line that
//! goes entry by entry, and its runs continue from one entry into the next.

use std::collections::BTreeMap;

use raceway_core::store::{Series, SeriesBuilder};
use raceway_parsing::text::lines_with_ends;

use super::header::Header;
use super::run_length;

#[derive(Debug, Default)]
pub struct Matrix {
    /// The entry methods that have anything but zeros.
    pub rows: BTreeMap<u32, Series>,
    pub total: i64,
    is_whole: bool,
}

#[derive(Debug)]
pub struct Detail {
    pub header: Header,
    pub micros: Matrix,
    pub calls: Matrix,
}

impl Detail {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut lines = lines_with_ends(text);
        let header = Header::parse(lines.next()?)?;
        let mut detail = Self { header, micros: Matrix::default(), calls: Matrix::default() };
        for line in lines {
            if let Some(values) = line.strip_prefix(b"ExeTimePerEPperInterval") {
                detail.micros = matrix(values, header);
            } else if let Some(values) = line.strip_prefix(b"EPCallTimePerInterval") {
                detail.calls = matrix(values, header);
            }
        }
        Some(detail)
    }

    pub fn is_whole(&self) -> bool {
        self.micros.is_whole && self.calls.is_whole
    }
}

fn matrix(line: &[u8], Header { bins, entries, .. }: Header) -> Matrix {
    let mut matrix = Matrix::default();
    let (mut row, mut row_start) = (SeriesBuilder::default(), 0);
    let mut keep = |row: SeriesBuilder, row_start: i64| {
        matrix
            .rows
            .extend(Some(row.finish()).filter(|row| !row.is_empty()).map(|row| ((row_start / bins) as u32, row)));
    };
    let mut total = 0i64;
    let cells = bins * entries as i64;
    let covered = run_length::decode(line, cells, |mut run, value| {
        total = total.saturating_add(value.saturating_mul(run.end - run.start));
        while value != 0 && !run.is_empty() {
            if run.start >= row_start + bins {
                keep(std::mem::take(&mut row), row_start);
                row_start = run.start / bins * bins;
            }
            let end = run.end.min(row_start + bins);
            row.set(run.start - row_start..end - row_start, value);
            run.start = end;
        }
    });
    keep(row, row_start);
    Matrix { total, is_whole: covered == cells, ..matrix }
}
