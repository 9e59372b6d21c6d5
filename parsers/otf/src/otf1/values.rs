//! A record is a keyword and values, with a keyword before most of them. Each keyword has a short, a long and
//! sometimes an old spelling, but the order of values is always the same, so they are read by position.

use raceway_parsing::text;

/// The rest of a line. The bytes may go on after it.
#[derive(Clone, Copy)]
pub struct Values<'a>(&'a [u8]);

/// A line's keyword, which is empty on lines that set the time or the process, and its values.
#[inline(always)]
pub fn record(mut line: &[u8]) -> (&[u8], Values<'_>) {
    while let [b' ' | b'\t', rest @ ..] = line {
        line = rest;
    }
    let (keyword, rest) =
        line.split_at(line.iter().position(|&byte| !matches!(byte, b'A'..=b'Z' | b'#')).unwrap_or(line.len()));
    (keyword, Values(rest))
}

impl<'a> Values<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn bytes(self) -> &'a [u8] {
        self.0
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    fn skip_keywords(&mut self) {
        while let [b'A'..=b'Z' | b' ' | b'\t' | b'.' | b'*', rest @ ..] = self.0 {
            self.0 = rest;
        }
    }

    /// With nothing before it.
    #[inline(always)]
    pub fn bare_number(&mut self) -> Option<u64> {
        let (value, len) = text::leading_hex(self.0)?;
        self.0 = &self.0[len..];
        Some(value)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        self.skip_keywords();
        self.bare_number()
    }

    /// Goes on to the next line, if all before it is allowed.
    #[inline(always)]
    fn end_with(&mut self, is_allowed: impl Fn(u8) -> bool) -> Option<()> {
        while let Some((&byte, rest)) = self.0.split_first() {
            self.0 = rest;
            if byte == b'\n' {
                break;
            } else if !byte.is_ascii_whitespace() && !is_allowed(byte) {
                return None;
            }
        }
        Some(())
    }

    /// Only blanks may be left.
    #[inline(always)]
    pub fn end_line(&mut self) -> Option<()> {
        self.end_with(|_| false)
    }

    /// Further numbers may be left, with their keywords.
    #[inline(always)]
    pub fn end_record(&mut self) -> Option<()> {
        self.end_with(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'Z'))
    }

    /// Anything may be left but the zeros of a failed write.
    pub fn end_text(&mut self) -> Option<()> {
        self.end_with(|byte| byte != 0)
    }

    pub fn skip_line(&mut self) {
        self.end_with(|_| true);
    }

    #[inline(always)]
    pub fn id(&mut self) -> Option<u32> {
        self.number()?.try_into().ok()
    }

    /// Reads nothing if the next value is no string.
    pub fn text(&mut self) -> Option<String> {
        self.skip_keywords();
        let quoted = self.0.strip_prefix(b"\"")?;
        let (text, rest) = quoted.split_at(memchr::memchr(b'"', quoted)?);
        self.0 = &rest[1..];
        Some(String::from_utf8_lossy(text).into())
    }

    /// Numbers with a comma after each, or between them.
    pub fn list(mut self) -> Vec<u32> {
        let ids = std::iter::from_fn(|| {
            let id = self.id();
            self.0 = self.0.strip_prefix(b",").unwrap_or(self.0);
            id
        });
        ids.collect()
    }

    pub fn starts_with(self, byte: u8) -> bool {
        self.0.first() == Some(&byte)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_give_the_same_values() {
        for line in [&b"S2L800T0C3b9aca00"[..], b"SEND 2 LEN 800 TAG 0 COMM 3b9aca00"] {
            let (_, mut values) = record(line);
            assert_eq!([(); 5].map(|()| values.number()), [Some(2), Some(0x800), Some(0), Some(1_000_000_000), None]);
        }
        let (keyword, mut values) = record(b"DP100001NM\"CUDA[0:2] 0:1\"PT1");
        assert_eq!(
            (keyword, values.id(), values.text(), values.id()),
            (&b"DP"[..], Some(0x10_0001), Some("CUDA[0:2] 0:1".into()), Some(1))
        );
    }
}
