//! The lists of a `.sum` file that have one number for each entry method.

use raceway_parsing::text;

/// Keeps a sum of microseconds over all entry methods far from overflowing.
const LARGEST: u64 = 1 << 42;

/// The entry methods whose number is not zero, in order. Most never run.
#[derive(Debug)]
pub struct List(Vec<(u32, i64)>);

impl List {
    /// `None` unless the line has exactly `count` numbers. Negative ones count as zero.
    pub fn parse(line: &[u8], count: usize) -> Option<Self> {
        let (mut list, mut entry) = (Vec::new(), 0);
        for start in text::starts(line, |byte| byte <= b' ') {
            let word = &line[start..];
            if !word.starts_with(b"0 ") {
                let digits = word.strip_prefix(b"-").unwrap_or(word);
                // Every value is written with a space after it, so a last word without one is cut off.
                let (value, _) = text::leading_decimal(digits)
                    .filter(|&(_, len)| digits.get(len).is_some_and(u8::is_ascii_whitespace))?;
                list.extend((value > 0 && word[0] != b'-').then_some((entry as u32, value.min(LARGEST) as i64)));
            }
            entry += 1;
        }
        (entry == count).then_some(Self(list))
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, i64)> {
        self.0.iter().copied()
    }

    pub fn of(&self, entry: u32) -> i64 {
        self.0.binary_search_by_key(&entry, |&(entry, _)| entry).map_or(0, |index| self.0[index].1)
    }
}

#[derive(Debug, Default)]
pub struct EntryTotals {
    pub calls: Option<List>,
    pub micros: Option<List>,
    pub longest_micros: Option<List>,
}

impl EntryTotals {
    /// The entry methods that have a time or a call, in order. Without the times, calls are of no use.
    pub fn entries(&self) -> Vec<u32> {
        let lists = self.micros.iter().flat_map(|micros| self.calls.iter().chain([micros]));
        let mut entries: Vec<_> = lists.flat_map(List::iter).map(|(entry, _)| entry).collect();
        entries.sort();
        entries.dedup();
        entries
    }
}
