use raceway_core::{Nanos, TIME_LIMIT};
use raceway_parsing::text;

/// A line's fields in turn. Only those that are used are read as numbers, since others can be garbage.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn word(&mut self) -> &'a [u8] {
        let (word, rest) = self.0.split_at(self.0.iter().position(|&byte| byte == b' ').unwrap_or(self.0.len()));
        self.0 = rest.get(1..).unwrap_or_default();
        word
    }

    #[inline(always)]
    pub fn skip(&mut self) -> &mut Self {
        self.word();
        self
    }

    #[inline(always)]
    pub fn integer(&mut self) -> Option<i64> {
        text::integer(self.word())
    }

    #[inline(always)]
    pub fn time(&mut self) -> Option<Nanos> {
        self.integer().filter(|micros| (0..TIME_LIMIT / 1000).contains(micros)).map(|micros| micros * 1000)
    }

    /// A length, and that many bytes.
    pub fn note(&mut self) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.skip().0)
    }
}
