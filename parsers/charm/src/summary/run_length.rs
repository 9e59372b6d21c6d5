//! The run-length code of bins: `v` is one bin of `v`, and `v+n` is `n` bins of it in all.
//!
//! These lines are nearly all of a large summary, and the lengths of their numbers are as good as random. So loops that
//! the compiler vectorises check a chunk and work out its numbers, and then one walks them with no branch on their kind.

use std::hint::select_unpredictable;

use raceway_parsing::text;

const CHUNK_LEN: usize = 1024;
const MOST_RUNS: usize = CHUNK_LEN / 2;
/// The blanks before a chunk, so that one can look back over four digits and what is before them.
const MARGIN: usize = 5;
const LARGEST_NUMBER: u64 = 1 << 52;

/// Marks in the pairs of digits of a [`Chunk`].
const IS_COUNT: u8 = 128;
const IS_LONG: u8 = 128;

/// Each value lasts from its bound to the next. Neighbours differ.
#[derive(Clone, Copy)]
pub struct Runs<'a> {
    pub bounds: &'a [i64],
    pub values: &'a [i64],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub cells: i64,
    /// Whether the line holds just the cells that it should, and nothing else.
    pub is_whole: bool,
}

/// Gives `visit` the runs in order, many at a time, as far as they make sense and fit in `cells`.
pub fn decode(line: &[u8], cells: i64, visit: &mut dyn FnMut(Runs)) -> Coverage {
    let (mut rest, mut chunk, mut is_sound) = (line.trim_ascii_start(), Chunk::new(), true);
    let value = text::leading_decimal(rest).map_or(0, |(first, _)| first as i64);
    let mut walk = Walk { bounds: [0; _], values: [0; _], closed: 0, end: 0, value };
    while is_sound && !rest.is_empty() && walk.end <= cells {
        let most = &rest[..rest.len().min(CHUNK_LEN - 1)];
        let words = match most.iter().rposition(|&byte| is_blank(byte)) {
            Some(last) => &most[..=last],
            // Where a file ends in a value, that may be the first half of one.
            None if most.len() == rest.len() && (most.contains(&b'+') || walk.end + 1 == cells) => most,
            None => break,
        };
        rest = &rest[words.len()..];
        is_sound = chunk.fill(words) & walk.through(&chunk).is_some();
        walk.hand_over(cells, visit);
    }
    // With no bins at all, one value is still written.
    let is_whole = is_sound && rest.is_empty() && walk.end == cells || cells == 0;
    if (walk.bounds[0] + 1..=cells).contains(&walk.end) {
        (walk.bounds[1], walk.values[0], walk.closed) = (walk.end, walk.value, 1);
        walk.hand_over(cells, visit);
    }
    Coverage { cells: walk.bounds[0], is_whole }
}

fn is_blank(byte: u8) -> bool {
    byte.is_ascii_whitespace()
}

/// Among the bytes of a sound line.
#[inline(always)]
fn is_digit(byte: u8) -> bool {
    byte.cast_signed() >= b'0'.cast_signed()
}

/// Some whole words of a line.
struct Chunk {
    /// With blanks around them.
    bytes: [u8; MARGIN + CHUNK_LEN + 1],
    len: usize,
    /// By the position after a number: its last two digits, with [`IS_COUNT`].
    low_pairs: [u8; CHUNK_LEN],
    /// The two digits before those, with [`IS_LONG`] if there are more.
    high_pairs: [u8; CHUNK_LEN],
}

impl Chunk {
    fn new() -> Self {
        Self { bytes: [b' '; _], len: 0, low_pairs: [0; _], high_pairs: [0; _] }
    }

    /// Takes the words up to the first that makes no sense. Returns whether that is all of them.
    #[inline(never)]
    fn fill(&mut self, words: &[u8]) -> bool {
        // Whole vectors leave no remainder to be done a byte at a time.
        let positions = 0..(words.len() + 1).next_multiple_of(32).min(CHUNK_LEN);
        self.bytes[MARGIN..][..words.len()].copy_from_slice(words);
        self.bytes[MARGIN + words.len()..=MARGIN + positions.end].fill(b' ');
        let bytes = &self.bytes;
        for at in positions.clone() {
            let back = |steps: usize| bytes[MARGIN + at - steps];
            let mask = |is_set: bool| u8::from(is_set).wrapping_neg();
            let second = mask(is_digit(back(2)));
            let third = second & mask(is_digit(back(3)));
            let fourth = third & mask(is_digit(back(4)));
            let plus = |steps| mask(back(steps) == b'+');
            let is_count = plus(2) | second & plus(3) | third & plus(4) | fourth & plus(5);
            let digit = |steps, mask: u8| back(steps) & 15 & mask;
            self.low_pairs[at] = (digit(1, 255) + digit(2, second) * 10) | is_count & IS_COUNT;
            self.high_pairs[at] =
                (digit(3, third) + digit(4, fourth) * 10) | fourth & mask(is_digit(back(5))) & IS_LONG;
        }

        let is_faulty = |at: usize| {
            let [before, byte, after] = [bytes[MARGIN + at - 1], bytes[MARGIN + at], bytes[MARGIN + at + 1]];
            let joins = (byte == b'+') & is_digit(before) & (after.cast_signed() > b'0'.cast_signed());
            !((byte == b' ') | (b'\t'..=b'\r').contains(&byte) | byte.is_ascii_digit() | joins)
        };
        let is_sound = positions.clone().fold(0, |any, at| any | u8::from(is_faulty(at))) == 0;
        self.len = words.len() + 1;
        if !is_sound {
            let sound = positions.take_while(|&at| !is_faulty(at));
            self.len = sound.filter(|&at| is_blank(bytes[MARGIN + at])).last().map_or(0, |blank| blank + 1);
        }
        is_sound
    }

    /// The number before `end`, and whether it is a count.
    #[inline(always)]
    fn number(&self, end: usize) -> Option<(i64, bool)> {
        let (low, high) = (self.low_pairs[end % CHUNK_LEN], self.high_pairs[end % CHUNK_LEN]);
        if high & IS_LONG != 0 {
            return self.long_number(end);
        }
        Some((i64::from(high) * 100 + i64::from(low & !IS_COUNT), low & IS_COUNT != 0))
    }

    #[cold]
    fn long_number(&self, end: usize) -> Option<(i64, bool)> {
        let before = self.bytes[..end].iter().rposition(|&byte| !is_digit(byte))?;
        let number = text::leading_decimal(&self.bytes[before + 1..]).map_or(u64::MAX, |(number, _)| number);
        // A count that is too large fits in no line, and so loses its value too.
        let is_count = self.bytes[before] == b'+';
        (is_count || number <= LARGEST_NUMBER).then_some((number.min(LARGEST_NUMBER) as i64, is_count))
    }
}

/// The runs that are closed and not yet handed over, and the one that is open.
struct Walk {
    bounds: [i64; MOST_RUNS + 1],
    values: [i64; MOST_RUNS],
    closed: usize,
    end: i64,
    value: i64,
}

impl Walk {
    /// Stops at a number that is too large.
    #[inline(never)]
    fn through(&mut self, chunk: &Chunk) -> Option<()> {
        let (mut closed, mut end, mut value) = (0, self.end, self.value);
        // What is between numbers starts where one ends, except at the chunk's start.
        let mut number_ends = text::starts(&chunk.bytes[MARGIN - 1..MARGIN + chunk.len], is_digit).skip(1);
        let outcome = number_ends.try_for_each(|after| {
            let (number, is_count) = chunk.number(after - 1)?;
            (self.bounds[closed % MOST_RUNS + 1], self.values[closed % MOST_RUNS]) = (end, value);
            let next_value = select_unpredictable(is_count, value, number);
            closed += usize::from(next_value != value);
            (end, value) = (end + select_unpredictable(is_count, number - 1, 1), next_value);
            Some(())
        });
        (self.closed, self.end, self.value) = (closed, end, value);
        outcome
    }

    fn hand_over(&mut self, cells: i64, visit: &mut dyn FnMut(Runs)) {
        let fitting = self.bounds[1..=self.closed].partition_point(|&end| end <= cells);
        visit(Runs { bounds: &self.bounds[..=fitting], values: &self.values[..fitting] });
        self.bounds[0] = self.bounds[fitting];
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn runs(line: &str, cells: i64) -> (Vec<(Range<i64>, i64)>, bool) {
        let mut runs = Vec::new();
        let coverage = decode(line.as_bytes(), cells, &mut |Runs { bounds, values }| {
            runs.extend(bounds.array_windows().zip(values).map(|(&[start, end], &value)| (start..end, value)));
        });
        assert_eq!(coverage.cells, runs.last().map_or(0, |(cells, _)| cells.end));
        (runs, coverage.is_whole)
    }

    #[test]
    fn a_count_is_the_whole_length_of_its_run() {
        assert_eq!(runs("   0+2  96 100+4\r\n", 7), (vec![(0..2, 0), (2..3, 96), (3..7, 100)], true));
        assert_eq!(runs("0+2 96", 3), (vec![(0..2, 0), (2..3, 96)], true));
        assert_eq!(runs("   0\n", 0), (vec![], true));
    }

    #[test]
    fn damage_ends_the_runs_before_it() {
        let huge = ["7+99 1\n", "7+99999999999999999 1\n", "9999999999999999999999 1\n"];
        for rest in ["10", "-2147483648\n", "3x 1\n", "3+ 1\n", "3+0 1\n", "+3\n", "3\0\0 1\n"].iter().chain(&huge) {
            assert_eq!(runs(&format!("5+2 {rest}"), 9), (vec![(0..2, 5)], false), "{rest}");
        }
    }

    fn numbers() -> impl Strategy<Value = i64> {
        (1..12u32).prop_flat_map(|digits| 0..if digits > 8 { 3 } else { 10i64.pow(digits) })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(64) })]

        #[test]
        fn planted_runs_come_back(planted in prop::collection::vec((numbers(), numbers(), 1..4usize), 1..900)) {
            let (mut line, mut expected, mut end) = (String::new(), Vec::<(Range<i64>, i64)>::new(), 0);
            for (value, count, blanks) in planted {
                line += &format!("{:blanks$}{value}{}", "", if count > 0 { format!("+{count}") } else { "".into() });
                let start = end;
                end += count.max(1);
                match expected.last_mut() {
                    Some((cells, last)) if *last == value => cells.end = end,
                    _ => expected.push((start..end, value)),
                }
            }
            prop_assert_eq!(runs(&(line + "\n"), end), (expected, true));
        }
    }
}
