//! From a line to its values, and from those to a record in which words are numbers.

use std::ops::Range;

use raceway_core::{Nanos, TIME_LIMIT};
use raceway_parsing::leading_float;

use crate::layouts::{Field, Kind, Layout, Layouts};

/// An index in the trace's table of words.
pub type Word = u32;

/// A part of a piece of the file.
pub type Place = Range<u32>;

pub fn at<'a>(text: &'a [u8], place: &Place) -> &'a [u8] {
    &text[place.start as usize..place.end as usize]
}

/// Moves through a text, word by word and line by line.
pub struct Tokens<'a> {
    pub text: &'a [u8],
    pub next: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, next: 0 }
    }

    /// The first byte of the line's next word.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.get(self.next)? {
                b'\n' | b'#' => return None,
                ..=b' ' => self.next += 1,
                first => return Some(first),
            }
        }
    }

    /// A word between blanks, or between quotes with no escapes. `None` at a comment or the end of the line.
    #[inline(always)]
    pub fn take(&mut self) -> Option<Place> {
        let (first, start) = (self.peek()?, self.next);
        if let quote @ (b'"' | b'\'') = first {
            let end = start + 1 + memchr::memchr2(quote, b'\n', &self.text[start + 1..])?;
            self.next = end + usize::from(self.text[end] == quote);
            return (self.next > end).then_some(start as u32 + 1..end as u32);
        }
        self.next += word_len(&self.text[start..]);
        Some(start as u32..self.next as u32)
    }

    #[inline(always)]
    pub fn end_line(&mut self) {
        self.next += match &self.text[self.next..] {
            [b'\n', ..] => 1,
            [_, b'\n', ..] => 2,
            rest => memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1),
        };
    }
}

/// Looks at eight bytes at a time for one that is a blank or less.
#[inline(always)]
fn word_len(text: &[u8]) -> usize {
    let (chunks, rest) = text.as_chunks();
    for (index, bytes) in chunks.iter().map(|&chunk| u64::from_le_bytes(chunk)).enumerate() {
        let ends = bytes.wrapping_sub(u64::from_le_bytes([b' ' + 1; 8])) & !bytes & u64::from_le_bytes([0x80; 8]);
        if ends != 0 {
            return index * 8 + ends.trailing_zeros() as usize / 8;
        }
    }
    chunks.len() * 8 + rest.iter().take_while(|&&byte| byte > b' ').count()
}

/// The fields of one line. Those that it lacks are empty.
pub struct Values<'a> {
    text: &'a [u8],
    places: [Place; Field::Other as usize + 1],
}

impl<'a> Values<'a> {
    /// `None` if the line fits no layout.
    #[inline(always)]
    pub fn take<'l>(tokens: &mut Tokens<'a>, layouts: &'l Layouts) -> Option<(&'l Layout, Self)> {
        let mut values = Self { text: tokens.text, places: Default::default() };
        let layout = layouts.get(at(tokens.text, &tokens.take()?))?;
        for &(field, _) in &layout.fields {
            match tokens.take() {
                Some(place) => values.places[field as usize] = place,
                // Some writers leave out extra fields at the end.
                None if field == Field::Other || field == Field::Size => {}
                None => return None,
            }
        }
        Some((layout, values))
    }

    #[inline(always)]
    pub fn get(&self, field: Field) -> &'a [u8] {
        at(self.text, &self.places[field as usize])
    }

    #[inline(always)]
    pub fn number(&self, field: Field) -> Option<f64> {
        let place = &self.places[field as usize];
        let (number, len) = leading_float(self.text.get(place.start as usize..).filter(|_| !place.is_empty())?)?;
        (len == place.len() && number.is_finite()).then_some(number)
    }

    /// For a kind that is neither a definition nor skipped. `None` if a number is none, or `word` gives none.
    #[inline(always)]
    pub fn event(&self, kind: Kind, mut word: impl FnMut(&[u8]) -> Option<Word>) -> Option<Event> {
        let (time, of_type) = (self.number(Field::Time)?, word(self.get(Field::Type))?);
        let container = word(self.get(if kind == Kind::DestroyContainer { Field::Name } else { Field::Container }))?;
        let mut event = Event { kind, time, of_type, container, value: 0, number: 0.0, text: 0..0 };
        match kind {
            Kind::PushState | Kind::SetState => event.value = word(self.get(Field::Value))?,
            Kind::SetVariable | Kind::AddVariable | Kind::SubVariable => event.number = self.number(Field::Value)?,
            Kind::NewEvent => event.text = self.places[Field::Value as usize].clone(),
            Kind::StartLink | Kind::EndLink => {
                (event.value, event.number) =
                    (word(self.get(Field::Endpoint))?, self.number(Field::Size).unwrap_or(0.0));
                event.text = self.places[Field::Key as usize].clone();
            }
            _ => {}
        }
        Some(event)
    }
}

#[derive(Clone, Debug)]
pub struct Event {
    pub kind: Kind,
    /// In the file's unit.
    pub time: f64,
    pub of_type: Word,
    pub container: Word,
    /// A state's value, or the container at this end of a link.
    pub value: Word,
    /// A variable's value, or a link's size.
    pub number: f64,
    /// An event's value or a link's key. Most of those occur once or twice, so they get no number.
    pub text: Place,
}

/// Rounds without `f64::round`, which is a library call on x86-64.
#[inline(always)]
pub fn nanos(time: f64, unit_ns: f64) -> Nanos {
    let exact = (time * unit_ns).clamp(-TIME_LIMIT as f64, TIME_LIMIT as f64);
    let fraction = exact - exact as Nanos as f64;
    exact as Nanos + Nanos::from(fraction >= 0.5) - Nanos::from(fraction <= -0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_end_at_blanks_quotes_comments_and_line_ends() {
        let text = "  7\ta_word_of_twenty_bytes 'it is' \"a # b\" x#y # rest\r\n\"open\nlast \u{e9}";
        let (mut tokens, mut lines) = (Tokens::new(text.as_bytes()), Vec::new());
        while tokens.next < text.len() {
            let words =
                std::iter::from_fn(|| tokens.take()).map(|place| &text[place.start as usize..place.end as usize]);
            lines.push(Vec::from_iter(words));
            tokens.end_line();
        }
        assert_eq!(lines, [&["7", "a_word_of_twenty_bytes", "it is", "a # b", "x#y"][..], &[], &["last", "\u{e9}"]]);
    }
}
