//! The trace's own records, read from its files as the user scrolls. The list and the timeline share the cursor.

use std::sync::{Mutex, PoisonError};

use eframe::egui::{Align, FontId, Label, Layout, Rect, Sense, Ui, UiBuilder, vec2};
use raceway_core::query::LaneSet;
use raceway_core::{LoadError, Nanos, Progress, Record, RecordCursor, Records, Run, Value};
use raceway_formats::FoundRun;
use raceway_view::records::{RecordFilter, Stretch};
use raceway_view::{names, sheet, units};

use crate::action::{Action, Actions, RunAction};
use crate::jobs::{Job, Jobs, Query, Same};
use crate::run::Focus;
use crate::shell::Export;
use crate::{frames, theme, widgets};

const ROW_HEIGHT: f32 = 19.0;
/// More lines are read when fewer than this are left above or below the view.
const SPARE_LINES: usize = 100;
const MOST_EXPORTED: usize = 1_000_000;

type Cursor = Mutex<Result<Box<dyn RecordCursor>, LoadError>>;

pub fn records(run: &Run) -> Option<&'static dyn Records> {
    FoundRun::of(run)?.format.records()
}

#[derive(Default)]
pub struct EventList {
    words: String,
    shows_secrets: bool,
    cursor: Query<LaneSet, Cursor>,
    list: Option<List>,
    /// The timeline's cursor when the list last went to it.
    followed: Option<Nanos>,
}

struct List {
    cursor: Same<Cursor>,
    filter: RecordFilter,
    stretch: Stretch,
    /// In lines of the stretch.
    top: f32,
    /// Gives the longer stretch, and the lines that it put in front.
    growing: Option<Job<Result<(Stretch, usize), String>>>,
    failure: Option<String>,
}

impl EventList {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        let run = focus.same_run();
        let cursor = self.cursor.ask_exactly(&jobs.lengthy(), focus.scope().lanes, move |lanes| {
            Mutex::new(records(&run).expect("the view is offered only then").open(&run, &lanes, &Progress::default()))
        });
        frames::controls(ui, |ui| self.controls(ui, focus, actions));
        let Some(cursor) = cursor.map(Same) else { return widgets::placeholder(ui, "Indexing the trace's records…") };

        let range = focus.placed_range().with_end_of(focus.run().extent);
        let filter = RecordFilter { range, words: self.words.trim().to_lowercase(), shows_secrets: self.shows_secrets };
        let has_moved = std::mem::replace(&mut self.followed, focus.cursor) != focus.cursor && focus.cursor.is_some();
        self.list.take_if(|list| has_moved || list.cursor != cursor || list.filter != filter);
        let start = focus.cursor.filter(|&time| range.contains(time)).unwrap_or(range.start);
        let list = self.list.get_or_insert_with(|| List::at(start, cursor, filter));

        if let Some(record) = list.ui(ui, focus, jobs) {
            self.followed = Some(record.time);
            actions.send(RunAction::GoToMoment(record.lane, record.time));
        }
    }

    fn controls(&mut self, ui: &mut Ui, focus: &Focus, actions: &mut Actions) {
        widgets::filter_field(ui, &mut self.words, "events");
        let Some(list) = &self.list else { return };
        let (run, cursor, filter) = (focus.same_run(), list.cursor.clone(), list.filter.clone());
        let export = Export::text("events.csv", move || csv(&run, &cursor, &filter));
        widgets::export_button(ui, "CSV…", "Save events as CSV…".into(), Action::Save(export), actions);
        if self.shows_secrets || list.stretch.lines.iter().any(|record| record.is_secret) {
            ui.checkbox(&mut self.shows_secrets, "Show the environment");
        }
        let searched = list.stretch.range.duration() as f64 / list.filter.range.duration().max(1) as f64;
        widgets::note(
            ui,
            match list.growing {
                Some(_) if !list.filter.words.is_empty() => format!("Searching… {}", units::percent(searched)),
                _ if !list.filter.words.is_empty() => {
                    "Click a record and clear the filter to see what is around it.".into()
                }
                _ => "Click a record to put the cursor there. A click on the timeline brings the list to it.".into(),
            },
        );
    }
}

impl List {
    fn at(time: Nanos, cursor: Same<Cursor>, filter: RecordFilter) -> Self {
        Self { cursor, filter, stretch: Stretch::at(time), top: 0.0, growing: None, failure: None }
    }

    /// Returns the record that was clicked.
    fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs) -> Option<Record> {
        let (rect, bar) = ui.available_rect_before_wrap().split_left_right_at_x(ui.max_rect().right() - 12.0);
        let rows = (rect.height() / ROW_HEIGHT).floor();
        if ui.rect_contains_pointer(rect) {
            self.top -= ui.input(|input| input.smooth_scroll_delta.y) / ROW_HEIGHT;
        }
        self.scroll_bar(ui, bar);
        self.grow(focus.same_run(), jobs, rows);
        if let Some(failure) = &self.failure {
            widgets::placeholder(ui, &names::printable(failure));
            return None;
        }
        if self.stretch.lines.is_empty() && self.growing.is_none() {
            widgets::placeholder(ui, "No record is in the selection and matches the filter.");
        }

        let (colours, response) = (theme::colours(ui), widgets::area(ui, rect, "Records", Sense::click()));
        let (painter, mut clicked) = (ui.painter_at(rect), None);
        for (index, record) in self.stretch.lines.iter().enumerate().skip(self.top as usize).take(rows as usize + 2) {
            let top = (rect.top() + (index as f32 - self.top) * ROW_HEIGHT).round();
            let row = Rect::from_x_y_ranges(rect.x_range(), top..=top + ROW_HEIGHT);
            if focus.cursor == Some(record.time) {
                painter.rect_filled(row, 0, ui.visuals().selection.bg_fill);
            }
            if response.hover_pos().is_some_and(|pointer| row.contains(pointer)) {
                painter.rect_filled(row, 0, colours.raised.gamma_multiply(0.6));
                clicked = response.clicked().then(|| record.clone());
            }
            let ((time, rest), font) = (row.split_left_right_at_x(row.left() + 130.0), FontId::proportional(12.5));
            let (lane, text) = rest.shrink2(vec2(14.0, 0.0)).split_left_right_at_x(rest.left() + 170.0);
            widgets::fitted_text(
                &painter,
                time,
                Align::Max,
                &focus.time_text(record.time, 1),
                font.clone(),
                colours.weak_text,
            );
            let name = record.lane.map(|lane| names::lane(focus.run(), lane)).unwrap_or_default();
            widgets::fitted_text(&painter, lane, Align::Min, &name, font, colours.weak_text);
            let mut cell = ui.new_child(UiBuilder::new().max_rect(text).layout(Layout::left_to_right(Align::Center)));
            cell.shrink_clip_rect(rect);
            cell.add(Label::new(names::printable(&names::cut(&record.text, 2000))).truncate());
        }
        clicked
    }

    /// Nobody knows how many records there are before a line, so the thumb's place is that of its time.
    fn scroll_bar(&mut self, ui: &Ui, bar: Rect) {
        let (range, track) = (self.filter.range, bar.shrink2(vec2(2.0, 14.0)));
        let handle = widgets::area(ui, bar, "Record scroll bar", Sense::click_and_drag());
        if let Some(pointer) = handle.interact_pointer_pos().filter(|_| self.growing.is_none())
            && ui
                .input(|input| input.pointer.is_moving() || input.pointer.any_pressed() || input.pointer.any_released())
        {
            let part = f64::from(((pointer.y - track.top()) / track.height()).clamp(0.0, 1.0));
            let time = (range.start + (part * range.duration() as f64) as Nanos).min(range.end);
            (self.stretch, self.top) = (Stretch::at(time), 0.0);
        }
        let time = self.stretch.lines.get(self.top as usize).map_or(self.stretch.range.start, |record| record.time);
        let y = track.top() + track.height() * ((time - range.start) as f64 / range.duration().max(1) as f64) as f32;
        let thumb = Rect::from_x_y_ranges(track.x_range(), y - 12.0..=y + 12.0);
        ui.painter().rect_filled(
            thumb,
            3,
            theme::colours(ui).weak_text.gamma_multiply(if handle.hovered() { 1.0 } else { 0.5 }),
        );
    }

    fn grow(&mut self, run: Same<Run>, jobs: &Jobs, rows: f32) {
        if let Some(outcome) = self.growing.as_ref().and_then(Job::outcome) {
            self.growing = None;
            match outcome.unwrap_or(Err("Reading the records failed. That is a bug in Raceway.".into())) {
                Ok((stretch, in_front)) => (self.stretch, self.top) = (stretch, self.top + in_front as f32),
                Err(failure) => self.failure = Some(failure),
            }
        }
        let (lines, has_end) = (self.stretch.lines.len(), self.stretch.range.end >= self.filter.range.end);
        self.top = self.top.min(lines as f32 - if has_end { rows } else { 0.0 }).max(0.0);
        let forwards = !has_end && lines < (self.top + rows) as usize + SPARE_LINES;
        let backwards = self.stretch.range.start > self.filter.range.start && (self.top as usize) < SPARE_LINES;
        if self.growing.is_none() && self.failure.is_none() && (forwards || backwards) {
            self.top -= self.stretch.shrink_around(self.top as usize) as f32;
            let (cursor, filter, mut stretch) = (self.cursor.clone(), self.filter.clone(), self.stretch.clone());
            // Not in a pool, whose thread could take up another step while it holds the cursor.
            self.growing = Some(jobs.start(move || {
                let in_front = read(&run, &cursor, |cursor| match forwards {
                    true => stretch.grow_forwards(cursor, &filter).map(|()| 0),
                    false => stretch.grow_backwards(cursor, &filter),
                })?;
                Ok((stretch, in_front))
            }));
        }
    }
}

fn read<T>(
    run: &Run,
    cursor: &Cursor,
    step: impl FnOnce(&mut dyn RecordCursor) -> Result<T, LoadError>,
) -> Result<T, String> {
    run.check_unchanged()?;
    match &mut *cursor.lock().unwrap_or_else(PoisonError::into_inner) {
        Ok(cursor) => step(&mut **cursor).map_err(|error| error.to_string()),
        Err(error) => Err(error.to_string()),
    }
}

fn csv(run: &Run, cursor: &Cursor, filter: &RecordFilter) -> std::io::Result<Vec<u8>> {
    let mut stretch = Stretch::at(filter.range.start);
    while stretch.range.end < filter.range.end {
        read(run, cursor, |cursor| stretch.grow_forwards(cursor, filter)).map_err(std::io::Error::other)?;
        if stretch.lines.len() > MOST_EXPORTED {
            let most = units::count(MOST_EXPORTED as u64);
            return Err(std::io::Error::other(format!(
                "it would have over {most} records. Select less, or use raceway-cli dump"
            )));
        }
    }
    let rows = stretch.lines.iter().map(|record| {
        let lane = record.lane.map_or(Value::Missing, |lane| names::lane(run, lane).into());
        [Value::Time(record.time - run.origin()), lane, record.text.as_str().into()]
    });
    sheet::delimited(b',', ["Time (ns)", "Lane", "Record"], rows)
}
