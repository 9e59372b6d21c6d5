//! The convention of ghc-events-analyze: `START label` or `STOP label`, with an optional number before the label.

use crate::texts::{Numbering, Texts};

const RECENT_BITS: u32 = 9;

/// A START or STOP message.
#[derive(Clone, Copy, Debug)]
pub struct Bracket {
    /// After a time that it shares with its neighbours.
    pub delay_ns: u32,
    pub code: Code,
}

/// The number of a label, and which of the two messages has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Code(u32);

impl Code {
    /// For a message with no partner.
    pub const LEFT_OUT: Self = Self(u32::MAX);

    #[inline]
    pub fn new(label: u32, is_start: bool) -> Self {
        Self(label << 1 | u32::from(is_start))
    }

    #[inline]
    pub fn label(self) -> u32 {
        self.0 >> 1
    }

    #[inline]
    pub fn is_start(self) -> bool {
        self.0 & 1 == 1
    }
}

/// All bytes of a message of 8 to 32, in words that overlap, and its length.
type Words = ([u64; 4], u32);

/// Reads the messages of one block.
#[derive(Default)]
pub struct BracketReader<'a> {
    labels: Numbering<'a>,
    /// Most programs repeat a few short messages, which are known again here by a few comparisons of words.
    recent: Vec<(Words, Code)>,
}

impl<'a> BracketReader<'a> {
    /// `None` for any other message.
    #[inline(always)]
    pub fn read(&mut self, message: &'a [u8]) -> Option<Code> {
        let Some(words) = words(message) else { return self.parse(message) };
        let ([first, second, _, last], len) = words;
        let mixed = (first ^ second.rotate_left(19) ^ last.rotate_left(41)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let place = (mixed >> (64 - RECENT_BITS)) as usize;
        if let Some(&((known, known_len), code)) = self.recent.get(place)
            && known.into_iter().zip(words.0).fold(u64::from(known_len ^ len), |bits, (a, b)| bits | a ^ b) == 0
        {
            return Some(code);
        }
        let code = self.parse(message)?;
        self.recent.resize(1 << RECENT_BITS, Default::default());
        self.recent[place] = (words, code);
        Some(code)
    }

    #[inline(never)]
    fn parse(&mut self, message: &'a [u8]) -> Option<Code> {
        let starts = message.strip_prefix(b"START ").map(|label| (true, label));
        let (is_start, label) = starts.or_else(|| message.strip_prefix(b"STOP ").map(|label| (false, label)))?;
        let digits = label.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_numbered = digits > 0 && label.get(digits) == Some(&b' ');
        let label = if is_numbered { label[digits..].trim_ascii_start() } else { label };
        Some(Code::new(self.labels.number(label), is_start))
    }

    pub fn into_labels(self) -> Texts {
        self.labels.texts
    }
}

#[inline(always)]
fn words(message: &[u8]) -> Option<Words> {
    let last = message.len().checked_sub(8).filter(|&last| last <= 24)?;
    let word = |offset: usize| message[offset..].first_chunk().map(|&bytes| u64::from_le_bytes(bytes));
    Some(([word(0)?, word(last.min(8))?, word(last.min(16))?, word(last)?], message.len() as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(messages: &[impl AsRef<[u8]>]) -> Vec<Option<(bool, String)>> {
        let mut reader = BracketReader::default();
        let codes: Vec<_> = messages.iter().map(|message| reader.read(message.as_ref())).collect();
        let labels = reader.into_labels();
        codes.into_iter().map(|code| Some((code?.is_start(), labels.get(code?.label() as usize).into()))).collect()
    }

    #[test]
    fn only_a_number_that_stands_alone_is_dropped_from_a_label() {
        let expected =
            [Some((true, "share".into())), Some((false, "3d render".into())), Some((false, "42".into())), None];
        assert_eq!(read(&["START 3 share", "STOP 3d render", "STOP 42", "STARTED at last"]), expected);
    }

    #[test]
    fn labels_that_differ_in_one_byte_or_in_length_are_told_apart() {
        let variants =
            |len| (0..=len).map(move |at| String::from_iter((0..len).map(|i| if i == at { 'b' } else { 'a' })));
        let labels: Vec<_> = (0..40).flat_map(variants).flat_map(|label| [label.clone(), label]).collect();
        let messages: Vec<_> = labels.iter().map(|label| format!("STOP {label}")).collect();
        assert_eq!(read(&messages), Vec::from_iter(labels.into_iter().map(|label| Some((false, label)))));
    }
}
