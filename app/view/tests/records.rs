//! The list of records, against the plain list that it is read from.

use raceway_core::{LoadError, Nanos, Record, RecordCursor, TimeRange};
use raceway_view::records::{RecordFilter, Stretch};

struct Cursor {
    records: Vec<Record>,
    next: usize,
}

impl Iterator for Cursor {
    type Item = Result<Record, LoadError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next += 1;
        self.records.get(self.next - 1).cloned().map(Ok)
    }
}

impl RecordCursor for Cursor {
    fn seek(&mut self, time: Nanos) -> Result<(), LoadError> {
        self.next = self.records.partition_point(|record| record.time < time);
        Ok(())
    }

    fn next_into(&mut self, record: &mut Record) -> Result<bool, LoadError> {
        Ok(self.next().transpose()?.map(|next| *record = next).is_some())
    }
}

/// Bursts of records, three to a moment, with an hour between the bursts.
fn cursor() -> Cursor {
    let record = |index: i64| Record {
        time: index / 3 + index / 5000 * 3_600_000_000_000,
        lane: None,
        text: format!("Record {index}"),
        is_secret: index == 7,
    };
    Cursor { records: (0..20_000).map(record).collect(), next: 0 }
}

#[test]
fn a_stretch_grows_to_all_that_passes_the_filter_and_stays_short() {
    let mut cursor = cursor();
    let (all, range) = (cursor.records.clone(), TimeRange::new(1, cursor.records[19_000].time));
    for (words, shows_secrets) in [("", true), ("record 7", false), ("nothing", true)] {
        let filter = RecordFilter { range, words: words.into(), shows_secrets };
        let passes = |record: &&Record| {
            raceway_view::sheet::matches(&record.text, words) && (shows_secrets || !record.is_secret)
        };
        let expected = |range: TimeRange| all.iter().filter(move |record| range.contains(record.time)).filter(passes);

        let mut stretch = Stretch::at(all[12_000].time);
        while stretch.range.start > range.start {
            let before = stretch.lines.len();
            assert_eq!(stretch.grow_backwards(&mut cursor, &filter).unwrap(), stretch.lines.len() - before);
            stretch.shrink_around(0);
            assert!(stretch.lines.iter().eq(expected(stretch.range)) && stretch.lines.len() < 2010);
        }
        while stretch.range.end < range.end {
            stretch.grow_forwards(&mut cursor, &filter).unwrap();
            stretch.shrink_around(stretch.lines.len().saturating_sub(1));
            assert!(stretch.lines.iter().eq(expected(stretch.range)) && stretch.lines.len() < 2010);
        }
    }
}

#[test]
fn the_environment_is_shown_only_when_asked() {
    let mut stretch = Stretch::at(0);
    let filter = RecordFilter { range: TimeRange::new(0, 9), words: String::new(), shows_secrets: false };
    stretch.grow_forwards(&mut cursor(), &filter).unwrap();
    assert!(stretch.lines[6].text == "Record 6" && stretch.lines[7].text.starts_with("The program's environment"));
}
