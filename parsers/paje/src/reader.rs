//! Reads a trace's pieces on all cores, and hands on their events in the file's order.
//!
//! A piece is decoded with the layouts and words that were known a moment ago. A line that needs more than those is
//! left for when the piece's turn has come.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use raceway_core::{LoadError, Progress};
use raceway_parsing::{Compression, Input, Names, Piece, Skipped, files, text};

use crate::gathered::Gathered;
use crate::layouts::{Field, Kind, Layouts};
use crate::lines::{Event, Place, Tokens, Values};
use crate::things::{Definition, Things};

/// How many bytes lie between two calls of `relieve`.
const RELIEF_LEN: u64 = 4 << 20;

#[derive(Default)]
pub struct Reading {
    pub layouts: Arc<Layouts>,
    pub definitions: u64,
    pub skipped: Skipped,
    /// Completes "the file …".
    pub damage: Option<String>,
    /// Since the words were last published.
    postponed_lines: usize,
}

#[derive(Clone, Default)]
struct Published {
    layouts: Arc<Layouts>,
    words: Arc<Names>,
}

enum Item {
    Event(Event),
    Postponed(Place),
}

#[derive(Default)]
struct Decoded {
    items: Vec<Item>,
    layouts: Arc<Layouts>,
}

/// `relieve` may take what has been gathered so far.
pub fn read(
    path: &Path,
    things: &mut Things,
    gathered: &mut Gathered,
    progress: &Progress,
    mut relieve: impl FnMut(&mut Gathered, &Things) + Send,
) -> Result<Reading, LoadError> {
    let (mut reading, mut next_relief) = (Reading::default(), RELIEF_LEN);
    let published = Mutex::new(Published::default());
    let published = || published.lock().unwrap_or_else(PoisonError::into_inner);
    let parse = |piece: &Piece, decoded: &mut Decoded| {
        let known = published().clone();
        decoded.decode(piece.bytes(), known);
    };
    let consume = |piece: &Piece, decoded: &mut Decoded| {
        let text = piece.bytes();
        if !Arc::ptr_eq(&decoded.layouts, &reading.layouts) {
            decoded.items = vec![Item::Postponed(0..text.len() as u32)];
        }
        for item in &decoded.items {
            match item {
                Item::Event(event) => gathered.add(event, text, things),
                Item::Postponed(lines) => reading.follow(piece, lines, things, gathered),
            }
        }
        published().layouts = reading.layouts.clone();
        // A copy of the words pays once it spares about as many lines.
        let word_count = things.words.texts().len();
        if reading.postponed_lines >= word_count && published().words.texts().len() < word_count {
            let words = Arc::new(things.words.clone());
            (published().words, reading.postponed_lines) = (words, 0);
        }
        if piece.offset() >= next_relief {
            next_relief = piece.offset() + RELIEF_LEN;
            relieve(gathered, things);
        }
        Ok(())
    };
    files::expect(progress, [path]);
    let ending = Input::open(path, Compression::None, progress)?.parse_lines(parse, consume)?;
    let is_comment =
        text::without_bom(&ending.tail).trim_ascii_start().starts_with(b"#") && ending.stream_fault.is_none();
    Ok(Reading { damage: ending.damage().filter(|_| !is_comment), ..reading })
}

impl Decoded {
    fn decode(&mut self, text: &[u8], Published { layouts, words }: Published) {
        self.items.clear();
        let (mut tokens, has_zeros) = (Tokens::new(text), memchr::memchr(0, text).is_some());
        while tokens.next < text.len() {
            let (start, first) = (tokens.next as u32, tokens.peek());
            if first == Some(b'%') || has_zeros {
                self.items.push(Item::Postponed(start..text.len() as u32));
                break;
            }
            let values = Values::take(&mut tokens, &layouts).filter(|(layout, _)| layout.kind.is_event());
            let event = values.and_then(|(layout, values)| values.event(layout.kind, |word| words.find(word)));
            tokens.end_line();
            match event {
                Some(event) => self.items.push(Item::Event(event)),
                None => self.items.extend(first.map(|_| Item::Postponed(start..tokens.next as u32))),
            }
        }
        self.layouts = layouts;
    }
}

impl Reading {
    fn follow(&mut self, piece: &Piece, lines: &Place, things: &mut Things, gathered: &mut Gathered) {
        let mut offset = piece.offset() + u64::from(lines.start);
        for line in text::lines_with_ends(crate::lines::at(piece.bytes(), lines)) {
            // A crash can leave zeros where a file system had yet to write.
            let is_hole = line.contains(&0);
            if is_hole {
                gathered.losses.lose_record();
            }
            if is_hole || self.follow_line(line, offset, things, gathered).is_none() {
                self.skipped.senseless.add(offset);
            }
            (offset, self.postponed_lines) = (offset + line.len() as u64, self.postponed_lines + 1);
        }
    }

    fn follow_line(&mut self, line: &[u8], offset: u64, things: &mut Things, gathered: &mut Gathered) -> Option<()> {
        let mut tokens = Tokens::new(line);
        match tokens.peek() {
            None => return Some(()),
            Some(b'%') => return Arc::make_mut(&mut self.layouts).add_line(&line[tokens.next + 1..]),
            Some(_) => {}
        }
        let (layout, values) = Values::take(&mut tokens, &self.layouts)?;
        match layout.kind {
            Kind::Unknown => self.skipped.unknown.add(offset),
            Kind::TraceFile => {}
            kind if kind.is_event() => {
                gathered.add(&values.event(kind, |word| Some(things.words.number(word)))?, line, things)
            }
            kind => {
                let fields = [Field::Type, Field::Container, Field::Name, Field::Alias];
                let [of_type, parent, name, alias] = fields.map(|field| things.words.number(values.get(field)));
                things.define(Definition { kind, of_type, parent, name, alias });
                self.definitions += 1;
            }
        }
        Some(())
    }
}
