//! Reads the decimal number at the start of a text.

use crate::text;

/// Whole numbers up to this, and their quotients by a power of ten, are rounded correctly by `f64` arithmetic.
const LARGEST_EXACT: u64 = 1 << 53;

const POWERS_OF_TEN: [u64; 19] = {
    let (mut powers, mut index) = ([1; 19], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

/// What `str::parse` makes of the bytes up to the first blank, control character or quote, and how many they are.
/// This is quickest when the text goes on after the number.
#[inline(always)]
pub fn leading_float(text: &[u8]) -> Option<(f64, usize)> {
    plain(text).filter(|&(_, len)| text.get(len).is_none_or(ends_number)).or_else(|| any(text))
}

#[inline(always)]
fn ends_number(&byte: &u8) -> bool {
    byte <= b' ' || byte == b'"' || byte == b'\''
}

#[inline(always)]
fn plain(text: &[u8]) -> Option<(f64, usize)> {
    let (whole, len) = text::leading_decimal(text)?;
    if text.get(len) != Some(&b'.') {
        return Some((whole as i64 as f64, len));
    }
    let (fraction, places) = text::leading_decimal(&text[len + 1..])?;
    let digits = whole.checked_mul(POWERS_OF_TEN[places]).filter(|&digits| digits < LARGEST_EXACT)? + fraction;
    (digits < LARGEST_EXACT).then(|| (digits as i64 as f64 / POWERS_OF_TEN[places] as i64 as f64, len + 1 + places))
}

#[inline(never)]
fn any(text: &[u8]) -> Option<(f64, usize)> {
    let len = text.iter().position(ends_number).unwrap_or(text.len());
    Some((str::from_utf8(&text[..len]).ok()?.parse().ok()?, len))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_reads_as_in_the_standard_library() {
        let digits = |n: u64| n.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_string().repeat(2);
        let plain =
            (1..4000).map(|n| format!("{}.{}", &digits(n)[..n as usize % 21], &digits(n + 7)[..n as usize % 20]));
        let others = ["7", "9007199254740993", "-0.5", "1.5E+17", "1e-3", "+2", "INF", "1.2.3", "12x", "", "."];
        for word in plain.chain(others.map(String::from)) {
            for after in ["", " 12345678", "\r\n", "\" y"] {
                assert_eq!(leading_float([&word, after].concat().as_bytes()), word.parse().ok().zip(Some(word.len())));
            }
        }
    }
}
