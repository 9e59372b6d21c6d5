//! A record is a keyword and values, with a keyword before most of them. Each keyword has a short, a long and
//! sometimes an old spelling, but the order of values is always the same, so they are read by position.

#[derive(Clone, Copy)]
pub struct Values<'a>(&'a [u8]);

/// A line's keyword, which is empty on lines that set the time or the process, and its values.
#[inline(always)]
pub fn record(line: &[u8]) -> (&[u8], Values<'_>) {
    let line = line.trim_ascii_start();
    let (keyword, rest) =
        line.split_at(line.iter().position(|&byte| !matches!(byte, b'A'..=b'Z' | b'#')).unwrap_or(line.len()));
    (keyword, Values(rest))
}

impl<'a> Values<'a> {
    #[inline(always)]
    fn skip_keywords(&mut self) {
        while let [b'A'..=b'Z' | b' ' | b'\t' | b'.' | b'*', rest @ ..] = self.0 {
            self.0 = rest;
        }
    }

    #[inline(always)]
    pub fn number(&mut self) -> Option<u64> {
        const DIGITS: [u8; 256] = {
            let (mut digits, mut digit) = ([u8::MAX; 256], 0);
            while digit < 16 {
                digits[b"0123456789abcdef"[digit] as usize] = digit as u8;
                digit += 1;
            }
            digits
        };
        self.skip_keywords();
        let (mut value, before) = (0, self.0.len());
        while let [byte, rest @ ..] = self.0
            && DIGITS[usize::from(*byte)] < 16
        {
            (value, self.0) = (value << 4 | u64::from(DIGITS[usize::from(*byte)]), rest);
        }
        (1..=16).contains(&(before - self.0.len())).then_some(value)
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
