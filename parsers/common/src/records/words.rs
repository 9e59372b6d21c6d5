//! Putting records into words, by templates such as `send {u32} bytes` that also give the layout of their fields.

use std::fmt::{Display, Write};

/// Each field's name, with the text before it. The text after the last field comes with an empty name.
#[inline]
pub fn parts(template: &str) -> impl Iterator<Item = (&str, &str)> {
    // Templates are too short for `split_once` to pay off.
    let mut rest = template;
    let mut until = move |mark: u8| {
        let (part, after) = rest.split_at(rest.bytes().position(|byte| byte == mark).unwrap_or(rest.len()));
        rest = after.get(1..).unwrap_or_default();
        part
    };
    std::iter::from_fn(move || Some((until(b'{'), until(b'}'))).filter(|&part| part != ("", "")))
}

/// Appends `template`, with `field` called for each name in braces. It stops at the first field that is missing, and
/// then leaves out the text that led up to that one.
#[inline]
pub fn fill(template: &str, text: &mut String, mut field: impl FnMut(&str, &mut String) -> Option<()>) -> Option<()> {
    for (before, name) in parts(template) {
        let whole = text.len();
        text.push_str(before);
        if !name.is_empty() && field(name, text).is_none() {
            text.truncate(whole);
            return None;
        }
    }
    Some(())
}

/// For a line of a text format that is no record.
pub fn senseless(line: &[u8], text: &mut String) {
    text.clear();
    text.push_str("a line that makes no sense: ");
    text.lossy(line);
}

/// Appending to a text, which cannot fail.
pub trait Words {
    /// Much faster than `show`.
    fn number(&mut self, number: impl itoa::Integer);
    fn show(&mut self, value: impl Display);
    /// Bytes that need not be UTF-8.
    fn lossy(&mut self, bytes: &[u8]);
}

impl Words for String {
    #[inline]
    fn number(&mut self, number: impl itoa::Integer) {
        self.push_str(itoa::Buffer::new().format(number));
    }

    fn show(&mut self, value: impl Display) {
        _ = write!(self, "{value}");
    }

    #[inline]
    fn lossy(&mut self, bytes: &[u8]) {
        self.push_str(&String::from_utf8_lossy(bytes));
    }
}
