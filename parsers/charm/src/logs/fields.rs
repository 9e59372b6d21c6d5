use std::borrow::Cow;

use raceway_core::{Nanos, TIME_LIMIT};
use raceway_parsing::text;

/// A line's fields in turn. Only those that are used are read as numbers, since others can be garbage.
///
/// The bytes may go on after the line. At its end, every further field is empty.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn word(&mut self) -> &'a [u8] {
        let (word, rest) = self.0.split_at(self.0.iter().position(|&byte| byte <= b' ').unwrap_or(self.0.len()));
        self.0 = rest.strip_prefix(b" ").unwrap_or(rest);
        word
    }

    #[inline(always)]
    pub fn skip(&mut self) -> &mut Self {
        self.word();
        self
    }

    /// For a field that is nearly always one or two digits.
    #[inline(always)]
    pub fn small_integer(&mut self) -> Option<i64> {
        text::integer(self.word())
    }

    #[inline(always)]
    pub fn integer(&mut self) -> Option<i64> {
        match text::leading_decimal(self.0) {
            Some((value, len)) if let [b' ', rest @ ..] = &self.0[len..] => {
                self.0 = rest;
                Some(value as i64)
            }
            _ => self.small_integer(),
        }
    }

    #[inline(always)]
    pub fn time(&mut self) -> Option<Nanos> {
        self.integer().filter(|micros| (0..TIME_LIMIT / 1000).contains(micros)).map(|micros| micros * 1000)
    }

    pub fn rest_of_line(&self) -> &'a [u8] {
        text::lines(self.0).next().unwrap_or_default()
    }

    /// A length, and that many bytes.
    pub fn note(&mut self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.skip().rest_of_line())
    }
}
