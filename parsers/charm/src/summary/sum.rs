//! One `.sum` file.
//!
//! Its version number is not reliable, so a line with a label is read by that. Only the unlabelled lines of the oldest
//! files go by position.

use std::collections::BTreeMap;

use raceway_core::Nanos;
use raceway_parsing::text::{self, lines_with_ends};

use super::header::Header;
use super::run_length::{self, Coverage, Runs};
use super::totals::{EntryTotals, List};

pub const NANOS_PER_MICRO: Nanos = 1000;

/// No label is longer, so the search for its colon ends here.
const LONGEST_LABEL: usize = 64;

#[derive(Debug)]
pub struct Percents {
    /// The bin after each run, and its percentage.
    pub runs: Vec<(u32, u32)>,
    pub coverage: Coverage,
}

impl Percents {
    fn parse(line: &[u8], bins: i64) -> Self {
        let mut runs = Vec::with_capacity(line.len() / 4);
        let coverage = run_length::decode(line, bins, &mut |Runs { bounds, values }| {
            let run = |(&end, &percent): (&i64, &i64)| (end as u32, percent.try_into().unwrap_or(u32::MAX));
            runs.extend(bounds[1..].iter().zip(values).map(run));
        });
        Self { runs, coverage }
    }

    /// Over all bins, of which none counts for more than `most`.
    pub fn sum(&self, most: u32) -> u64 {
        let part = |bins: u32, percent: u32| u64::from(bins) * u64::from(percent.min(most));
        let later = self.runs.array_windows().map(|&[(start, _), (end, percent)]| part(end - start, percent));
        self.runs.first().map_or(0, |&(end, percent)| part(end, percent)) + later.sum::<u64>()
    }
}

#[derive(Debug)]
pub struct Sum {
    /// Its count of bins is what the file really holds.
    pub header: Header,
    pub busy: Percents,
    /// `None` for a writer that records no idle time.
    pub idle: Option<Percents>,
    pub totals: EntryTotals,
    pub phases: BTreeMap<u32, EntryTotals>,
    /// Type and time.
    pub marks: Vec<(u32, Nanos)>,
    has_all_marks: bool,
    pub unknown_lines: u64,
}

impl Sum {
    /// From the lines after the header.
    pub fn parse(header: Header, body: &[u8]) -> Self {
        let mut lines = lines_with_ends(body);
        let busy = lines.next().unwrap_or_default();
        let (idle, others): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with(b"IdlePercent:"));
        let idle = idle.last().map(|line| &line["IdlePercent:".len()..]);
        let idle = idle.or((header.version >= 7.1 && header.traced_pes.is_none()).then_some(b""));
        let percents = |line| Percents::parse(line, header.bins);
        let (busy, idle) = rayon::join(|| percents(busy), || idle.map(percents));

        let (totals, phases, marks) = Default::default();
        let header = Header { bins: busy.coverage.cells, ..header };
        let mut sum = Self { header, busy, idle, totals, phases, marks, has_all_marks: false, unknown_lines: 0 };
        let mut unlabelled = [&b"EPExeTime"[..], b"EPCallTime", b"MaxEPTime", b"NumMarks"]
            .into_iter()
            .filter(|&label| header.version > 3.0 || label != b"MaxEPTime");
        for line in others.into_iter().map(<[u8]>::trim_ascii_start).filter(|line| !line.is_empty()) {
            let label_len = line.iter().take(LONGEST_LABEL).position(|byte| b":]".contains(byte));
            match label_len {
                Some(len) => sum.add(&line[..len], &line[len + 1..]),
                None if line[0].is_ascii_digit() => sum.add(unlabelled.next().unwrap_or_default(), line),
                None => sum.unknown_lines += u64::from(line.ends_with(b"\n")),
            }
        }
        sum
    }

    fn add(&mut self, label: &[u8], values: &[u8]) {
        let list = || List::parse(values, self.header.entries);
        // For a while in 2002, one label had the PE's number before it.
        match text::words(label).next_back().unwrap_or_default() {
            b"EPExeTime" => self.totals.micros = list(),
            b"EPCallTime" => self.totals.calls = list(),
            b"MaxEPTime" => self.totals.longest_micros = list(),
            b"NumMarks" => self.has_all_marks = self.add_marks(values).is_some(),
            [b'[', phase @ ..] => _ = self.add_phase_list(phase, list()),
            _ => self.unknown_lines += 1,
        }
    }

    /// A phase has two or three lines: calls, times, and the longest calls.
    fn add_phase_list(&mut self, phase: &[u8], list: Option<List>) -> Option<()> {
        let phase = text::integer(phase)?.try_into().ok()?;
        let EntryTotals { calls, micros, longest_micros } = self.phases.entry(phase).or_default();
        *[calls, micros, longest_micros].into_iter().find(|list| list.is_none())? = list;
        Some(())
    }

    fn add_marks(&mut self, values: &[u8]) -> Option<()> {
        let mut words = text::words(&values[..values.iter().rposition(u8::is_ascii_whitespace)?]);
        for _ in 0..text::integer(words.next()?)? {
            let (kind, seconds) = (text::integer(words.next()?)?.try_into().ok()?, text::float(words.next()?)?);
            self.marks.push((kind, (seconds.clamp(0.0, 1e9) * 1e9).round() as Nanos));
        }
        Some(())
    }

    /// The parts that are cut off or make no sense.
    pub fn lost(&self) -> Vec<String> {
        let (Header { version, phases, traced_pes, .. }, totals) = (self.header, &self.totals);
        let whole_phases = self.phases.values().filter(|phase| phase.micros.is_some()).count();
        let lists = [
            (totals.micros.is_none(), "times of entry methods"),
            (totals.calls.is_none(), "calls of entry methods"),
            (version >= 2.0 && !self.has_all_marks, "marks"),
            ((whole_phases as u64) < phases, "phases"),
        ];
        let lists = lists.into_iter().filter(|&(is_lost, _)| is_lost && traced_pes.is_none());
        let bins = |name: &str, percents: Option<&Percents>| {
            let Coverage { cells, is_whole } = percents?.coverage;
            (!is_whole).then(|| format!("{name} times from bin {cells} on"))
        };
        let (busy, idle) = (bins("busy", Some(&self.busy)), bins("idle", self.idle.as_ref()));
        busy.into_iter().chain(lists.map(|(_, part)| part.into())).chain(idle).collect()
    }
}
