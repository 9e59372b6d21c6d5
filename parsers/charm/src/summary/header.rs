//! The first line of a `.sum` or `.sumd` file: `key:value` words, in an order that has changed over the years.

use nom::bytes::complete::{tag, take_till, take_till1};
use nom::character::complete::space0;
use nom::combinator::opt;
use nom::multi::many1;
use nom::sequence::{preceded, terminated};
use nom::{IResult, Parser};
use raceway_core::{Nanos, TIME_LIMIT};

const MOST_ENTRIES: usize = 1 << 20;
const MOST_BINS: i64 = u32::MAX as i64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Header {
    pub version: f64,
    pub bins: i64,
    pub bin_ns: Nanos,
    pub entries: usize,
    pub phases: u64,
    pub total_pes: Option<i64>,
    /// Only with `+sumonly`.
    pub traced_pes: Option<i64>,
}

impl Header {
    /// `None` if it is no such line.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(line);
        let (_, words) = words(line.trim_start_matches('\u{feff}')).ok()?;
        let value = |keys: &[&str]| words.iter().find(|(key, _)| keys.contains(&key.unwrap_or(""))).map(|word| word.1);
        let seconds: f64 = value(&["interval", "intervalSize"])?.parse().ok()?;
        Some(Self {
            version: value(&["ver"])?.parse().ok()?,
            bins: value(&["count", "numIntervals"])?.parse().ok()?,
            bin_ns: (seconds * 1e9).round() as Nanos,
            entries: value(&["ep", "numEPs"])?.parse().ok()?,
            phases: value(&["phases"]).and_then(|count| count.parse().ok()).unwrap_or(0),
            total_pes: value(&["", "cpu"]).and_then(|pes| pes.split_once('/')?.1.parse().ok()),
            traced_pes: value(&["numTracedPE"]).and_then(|count| count.parse().ok()),
        })
    }

    /// The limit that its sizes break, if any.
    pub fn passed_limit(&self) -> Option<String> {
        if self.entries > MOST_ENTRIES {
            Some(format!("Raceway reads up to {MOST_ENTRIES} entry methods"))
        } else if !(0..=MOST_BINS).contains(&self.bins) {
            Some(format!("Raceway reads up to {MOST_BINS} bins for each PE"))
        } else if !(1..TIME_LIMIT / (self.bins + 1)).contains(&self.bin_ns) {
            Some("a bin must last at least a nanosecond, and a run at most 73 years".into())
        } else {
            None
        }
    }
}

fn words(line: &str) -> IResult<&str, Vec<(Option<&str>, &str)>> {
    let key = terminated(take_till(|c: char| c == ':' || c.is_whitespace()), tag(":"));
    many1(preceded(space0, (opt(key), take_till1(char::is_whitespace)))).parse(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_rounded_and_the_version_may_come_last() {
        let header = Header::parse(b"2/4 count:9 ep:5 interval:2.500000e-04 ver:1.0\n").unwrap();
        assert_eq!((header.version, header.bins, header.bin_ns, header.total_pes), (1.0, 9, 250_000, Some(4)));
        assert!(Header::parse(b"ver:7.1 0/4 count:9 ep:5 interval:0").unwrap().passed_limit().is_some());
    }
}
