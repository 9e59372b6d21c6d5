//! Reads the files of one PE.

use std::collections::BTreeMap;
use std::path::Path;

use raceway_core::{LoadError, Nanos, Progress, TimeRange};
use raceway_parsing::{Buffer, Compression, Input, text};

use super::detail::Detail;
use super::files::PeFiles;
use super::header::Header;
use super::states::{States, states};
use super::sum::Sum;
use super::totals::EntryTotals;
use crate::sts::Sts;

pub struct Pe {
    pub header: Header,
    pub states: States,
    pub knows_idle_time: bool,
    pub busy_percent_sum: f64,
    pub detail: Option<Detail>,
    pub totals: EntryTotals,
    pub phases: BTreeMap<u32, EntryTotals>,
    pub marks: Vec<(u32, Nanos)>,
    pub unknown_lines: u64,
    pub warnings: Vec<String>,
}

/// For a `.sum` file and its `.sumd` file. A thread keeps them from one PE to the next.
pub type Buffers = [Buffer; 2];

impl Pe {
    /// The inner error completes "the file …", if nothing in it is of use.
    pub fn read(
        files: &PeFiles,
        sts: &Sts,
        [sum_buffer, detail_buffer]: &mut Buffers,
        progress: &Progress,
    ) -> Result<Result<Self, String>, LoadError> {
        let path = &files.sum;
        let (sum_text, is_sound) = read_into(sum_buffer, path, progress)?;
        let first_line = text::lines_with_ends(sum_text).next().unwrap_or_default();
        let body = &sum_text[first_line.len()..];
        let Some(header) = Header::parse(first_line) else {
            return Ok(Err("does not start as a summary does".into()));
        };
        if let Some(limit) = header.passed_limit() {
            return Ok(Err(format!("is past a limit: {limit}")));
        }
        if let Some(traced) = header.traced_pes
            && (!(1..=header.total_pes.unwrap_or(0)).contains(&traced) || body.contains(&b'-'))
        {
            let cause = "the runtime wrote garbage, as Charm++ 8.0 does with +sumonly. Run again without that option";
            return Err(LoadError::damaged(path, cause));
        }

        let read_detail = |path| {
            let (detail_text, is_sound) = read_into(detail_buffer, path, progress)?;
            let detail = Detail::parse(detail_text).filter(|detail| detail.header.bin_ns == header.bin_ns);
            let effect = "Some entry methods have no place in time.";
            let is_whole = is_sound && detail.as_ref().is_some_and(Detail::is_whole);
            Ok((detail, (!is_whole).then(|| format!("{} is cut off or damaged. {effect}", path.display()))))
        };
        let (sum, detail) = rayon::join(|| Sum::parse(header, body), || files.detail.as_deref().map(read_detail));
        let (detail, detail_warning) = detail.transpose()?.unwrap_or_default();
        let warning = match sum.lost().join(", ") {
            lost if !lost.is_empty() => Some(format!("{} is cut off or damaged. Lost: {lost}.", path.display())),
            _ => (!is_sound).then(|| format!("{} fails gzip's check. Its numbers may be wrong.", path.display())),
        };

        Ok(Ok(Self {
            header: sum.header,
            states: states(&sum, detail.as_ref(), sts),
            knows_idle_time: sum.idle.is_some(),
            busy_percent_sum: sum.busy.sum(u32::MAX) as f64,
            unknown_lines: sum.unknown_lines + detail.as_ref().map_or(0, |detail| detail.unknown_lines),
            detail,
            totals: sum.totals,
            phases: sum.phases,
            marks: sum.marks,
            warnings: warning.into_iter().chain(detail_warning).collect(),
        }))
    }

    /// Keeps only the bins that reach into `range`.
    pub fn keep(&mut self, range: Option<TimeRange>) {
        let bin = |time: Nanos| time.div_euclid(self.header.bin_ns).clamp(-1, self.header.bins);
        let bins = range.map_or(0..0, |range| bin(range.start)..bin(range.end) + 1);
        let rows = self.detail.iter_mut().flat_map(|d| d.micros.rows.values_mut().chain(d.calls.rows.values_mut()));
        rows.chain(self.states.series()).for_each(|series| *series = series.within(bins.clone()));
    }

    pub fn duration(&self) -> Nanos {
        self.header.bins * self.header.bin_ns
    }
}

/// Returns the content, and whether the file, if it is gzipped, ended as it should.
fn read_into<'a>(buffer: &'a mut Buffer, path: &Path, progress: &Progress) -> Result<(&'a [u8], bool), LoadError> {
    let is_gzipped = path.extension().is_some_and(|extension| extension == "gz");
    let input = Input::open(path, if is_gzipped { Compression::Gzip } else { Compression::None }, progress)?;
    input.read_all(buffer).map(|(content, ending)| (content, ending.damage().is_none()))
}
