//! The run-length code of bins: `v` is one bin of `v`, and `v+n` is `n` bins of it in all.

use std::ops::Range;

/// Gives each run to `visit`, and returns how many cells they covered: less than `cells` if the line is damaged.
///
/// These lines are nearly all of a large summary, so this is a plain loop over bytes.
#[inline]
pub fn decode(line: &[u8], cells: i64, mut visit: impl FnMut(Range<i64>, i64)) -> i64 {
    let (mut at, mut covered) = (0, 0);
    while covered < cells {
        while line.get(at).is_some_and(|&byte| byte <= b' ') {
            at += 1;
        }
        let Some(value) = number(line, &mut at) else { break };
        let mut count = 1;
        if line.get(at) == Some(&b'+') {
            at += 1;
            count = number(line, &mut at).unwrap_or(0);
        }
        // Where the file ends in a number, it may be the first half of one.
        let is_whole = line.get(at).map_or(count == cells - covered, |&byte| byte <= b' ');
        if !is_whole || count == 0 || count > cells - covered {
            break;
        }
        visit(covered..covered + count, value);
        covered += count;
    }
    covered
}

#[inline(always)]
fn number(line: &[u8], at: &mut usize) -> Option<i64> {
    const MOST_DIGITS: usize = 15;
    let (start, mut value) = (*at, 0i64);
    while let Some(digit @ 0..=9) = line.get(*at).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        *at += 1;
    }
    (1..=MOST_DIGITS).contains(&(*at - start)).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(line: &str, cells: i64) -> (Vec<(Range<i64>, i64)>, i64) {
        let mut runs = Vec::new();
        let covered = decode(line.as_bytes(), cells, |cells, value| runs.push((cells, value)));
        (runs, covered)
    }

    #[test]
    fn a_count_is_the_whole_length_of_its_run() {
        assert_eq!(runs("   0+2  96 100+4\r\n", 7), (vec![(0..2, 0), (2..3, 96), (3..7, 100)], 7));
        assert_eq!(runs("0+2 96", 3), (vec![(0..2, 0), (2..3, 96)], 3));
    }

    #[test]
    fn damage_ends_the_runs_before_it() {
        for line in ["5+2 10", "5+2 7+99 1\n", "5+2 -2147483648\n", "5+2 3x 1\n", "5+2 3+ 1\n"] {
            assert_eq!(runs(line, 9), (vec![(0..2, 5)], 2), "{line}");
        }
    }
}
