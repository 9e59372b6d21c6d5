//! Lines and numbers in bytes that need not be UTF-8.

mod digits;
mod starts;

pub use digits::{leading_decimal, leading_hex};
pub use starts::starts;

pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// The lines that have a line end, and whether any text is left after them.
pub fn whole_lines(text: &[u8]) -> (&[u8], bool) {
    let (whole, rest) = text.split_at(memchr::memrchr(b'\n', text).map_or(0, |last| last + 1));
    (whole, !rest.trim_ascii().is_empty())
}

/// Each line with its line end, if it has one.
#[inline]
pub fn lines_with_ends(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text).map(|end| end + 1).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end)..end]).filter(|line| !line.is_empty())
}

/// Each line without its line end and trailing blanks.
#[inline]
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines_with_ends(text).map(<[u8]>::trim_ascii_end)
}

/// Takes the first of [`lines`] off a text.
#[inline]
pub fn take_line<'a>(text: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = text.iter().position(|&byte| byte == b'\n')? + 1;
    text.split_off(..len).map(<[u8]>::trim_ascii_end)
}

#[inline]
pub fn words(line: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// A decimal integer of up to 18 digits. This is much of the work on a text trace, and `str::parse` would first need
/// the bytes checked as UTF-8.
#[inline]
pub fn integer(word: &[u8]) -> Option<i64> {
    let (sign, digits) = word.strip_prefix(b"-").map_or((1, word), |digits| (-1, digits));
    let append = |value: i64, byte: &u8| byte.is_ascii_digit().then(|| value * 10 + i64::from(byte - b'0'));
    (1..=18).contains(&digits.len()).then(|| digits.iter().try_fold(0, append)).flatten().map(|value| sign * value)
}

#[inline]
pub fn float(word: &[u8]) -> Option<f64> {
    integer(word).map(|value| value as f64).or_else(|| str::from_utf8(word).ok()?.parse().ok())
}

/// With runs of blanks made one, and none at the ends.
pub fn normalised(name: &[u8]) -> String {
    String::from_utf8_lossy(name).split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}
