//! One `.sum` file.
//!
//! Its version number is not reliable, so a line with a label is read by that. Only the unlabelled lines of the oldest
//! files go by position.

use std::collections::BTreeMap;

use raceway_core::Nanos;
use raceway_parsing::text::lines_with_ends;

use super::header::Header;
use super::run_length;

pub const NANOS_PER_MICRO: Nanos = 1000;

/// Runs of one percentage: the bin after each, and the percentage.
pub type Percents = Vec<(i64, i64)>;

/// By entry method. A list that the file lacks is empty.
#[derive(Debug, Default)]
pub struct EntryTotals {
    pub calls: Vec<i64>,
    pub micros: Vec<i64>,
    pub longest_micros: Vec<i64>,
}

#[derive(Debug)]
pub struct Sum {
    /// Its count of bins is what the file really holds.
    pub header: Header,
    pub busy: Percents,
    pub idle: Option<Percents>,
    pub totals: EntryTotals,
    pub phases: BTreeMap<u32, EntryTotals>,
    /// Type and time.
    pub marks: Vec<(u32, Nanos)>,
    /// The parts that are cut off or make no sense.
    pub lost: Vec<&'static str>,
}

impl Sum {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut lines = lines_with_ends(text);
        let header = Header::parse(lines.next()?)?;
        let (busy, bins) = percents(lines.next().unwrap_or_default(), header.bins);
        let mut sum = Self {
            header: Header { bins, ..header },
            busy,
            idle: None,
            totals: EntryTotals::default(),
            phases: BTreeMap::new(),
            marks: Vec::new(),
            lost: Vec::new(),
        };

        let has_longest = header.version > 3.0;
        let mut unlabelled = ["EPExeTime", "EPCallTime", "MaxEPTime", "NumMarks"].into_iter();
        let mut next_by_position = || unlabelled.find(|&label| has_longest || label != "MaxEPTime");
        let mut has_marks = false;
        for line in lines.filter(|line| !line.trim_ascii().is_empty()) {
            if let Some(values) = line.strip_prefix(b"IdlePercent:") {
                sum.idle = Some(percents(values, bins)).filter(|&(_, covered)| covered == bins).map(|(idle, _)| idle);
                continue;
            }
            let line = String::from_utf8_lossy(line);
            // Every value is written with a space after it, so a last word without one is cut off.
            let line = line.trim_end_matches(|c: char| !c.is_whitespace());
            let list = |values| numbers(values, header.entries);
            if let Some((phase, values)) = line.strip_prefix('[').and_then(|line| line.split_once(']')) {
                sum.add_phase_list(phase, list(values));
                continue;
            }
            // For a while in 2002, one label had the PE's number before it.
            let labelled = line.split_once(':').map(|(label, values)| (label.rsplit(' ').next(), values));
            let is_numbers = line.trim_start().starts_with(|first: char| first.is_ascii_digit());
            match labelled.unwrap_or_else(|| (is_numbers.then(&mut next_by_position).flatten(), line)) {
                (Some("EPExeTime"), values) => sum.totals.micros = list(values),
                (Some("EPCallTime"), values) => sum.totals.calls = list(values),
                (Some("MaxEPTime"), values) => sum.totals.longest_micros = list(values),
                (Some("NumMarks"), values) => has_marks = sum.add_marks(values).is_some(),
                _ => {}
            }
        }

        let is_full = header.traced_pes.is_none();
        let whole_phases = sum.phases.values().filter(|phase| phase.micros.len() == header.entries).count();
        let parts = [
            (bins < header.bins, "later bins"),
            (is_full && sum.totals.micros.len() < header.entries, "times of entry methods"),
            (is_full && sum.totals.calls.len() < header.entries, "calls of entry methods"),
            (is_full && header.version >= 2.0 && !has_marks, "marks"),
            (is_full && (whole_phases as u64) < header.phases, "phases"),
            (is_full && header.version >= 7.1 && sum.idle.is_none(), "idle times"),
        ];
        sum.lost = parts.into_iter().filter_map(|(is_lost, part)| is_lost.then_some(part)).collect();
        Some(sum)
    }

    /// A phase has two or three lines: calls, times, and the longest calls.
    fn add_phase_list(&mut self, phase: &str, list: Vec<i64>) -> Option<()> {
        let EntryTotals { calls, micros, longest_micros } = self.phases.entry(phase.parse().ok()?).or_default();
        *[calls, micros, longest_micros].into_iter().find(|list| list.is_empty())? = list;
        Some(())
    }

    fn add_marks(&mut self, values: &str) -> Option<()> {
        let mut words = values.split_whitespace();
        for _ in 0..words.next()?.parse::<usize>().ok()? {
            let (kind, seconds) = (words.next()?.parse().ok()?, words.next()?.parse::<f64>().ok()?);
            self.marks.push((kind, (seconds.clamp(0.0, 1e9) * 1e9).round() as Nanos));
        }
        Some(())
    }
}

fn percents(line: &[u8], bins: i64) -> (Percents, i64) {
    let mut runs = Vec::with_capacity(line.len() / 4);
    let covered = run_length::decode(line, bins, |bins, percent| runs.push((bins.end, percent)));
    (runs, covered)
}

/// Empty unless the line has exactly `count` numbers. A sum of microseconds is kept far from overflowing.
fn numbers(line: &str, count: usize) -> Vec<i64> {
    let list: Option<Vec<i64>> =
        line.split_whitespace().map(|word| Some(word.parse::<i64>().ok()?.clamp(0, 1 << 45))).collect();
    list.filter(|list| list.len() == count).unwrap_or_default()
}
