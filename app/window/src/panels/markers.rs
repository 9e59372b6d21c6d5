//! The markers and log messages in the selection.

use eframe::egui::Ui;
use raceway_core::query::LaneSet;
use raceway_core::{LaneId, Marker, MarkerKind, Nanos, Run, Sheet, TimeRange, Value};
use raceway_view::{names, sheet, units};

use crate::action::{Actions, RunAction};
use crate::jobs::{Jobs, Query, Same};
use crate::run::Focus;
use crate::table::{Listed, Table, WithMoments};
use crate::{frames, widgets};

/// Of each kind. The filter applies before this does.
const MOST_LISTED: usize = 50_000;

type Moment = (Option<LaneId>, Nanos);

pub struct MarkerTable {
    listed: Query<(TimeRange, LaneSet, String), Listed<Moment>>,
    table: Table<Moment>,
}

impl Default for MarkerTable {
    fn default() -> Self {
        Self { listed: Query::default(), table: Table::new("markers") }
    }
}

impl MarkerTable {
    pub fn ui(&mut self, ui: &mut Ui, focus: &Focus, jobs: &Jobs, actions: &mut Actions) {
        let run = focus.same_run();
        let question =
            (focus.placed_range().with_end_of(run.extent), focus.scope().lanes, self.table.filter.to_lowercase());
        let listed = self
            .listed
            .ask(&jobs.lengthy(), question, move |(range, lanes, words)| listed(&run, range, &lanes, &words));
        let Some(listed) = listed else { return };
        frames::controls(ui, |ui| {
            self.table.controls(ui, actions);
            widgets::note(
                ui,
                match listed.rows.len() {
                    MOST_LISTED.. => format!(
                        "Only the first {} of a kind are listed. Filter, or select a range.",
                        units::count(MOST_LISTED as u64)
                    ),
                    _ => "Click a row to go there. M adds a bookmark of your own at the cursor.".into(),
                },
            );
        });
        let is_selected = |moment: &Moment| focus.cursor == Some(moment.1);
        let style = WithMoments { title: "Time", period_ns: focus.placed_range().duration(), is_selected };
        let click = self.table.show(ui, jobs, Same(listed), style);
        actions.extend(click.map(|click| RunAction::GoToMoment(click.row.0, click.row.1)));
    }
}

fn listed(run: &Run, range: TimeRange, lanes: &LaneSet, words: &str) -> Listed<Moment> {
    let lane_name = |marker: &Marker| marker.lane.map(|lane| names::lane(run, lane)).unwrap_or_default();
    let is_wanted = |marker: &Marker| {
        let text = || format!("{} {} {}", marker.text, names::marker_kind(marker.kind), lane_name(marker));
        marker.lane.is_none_or(|lane| lanes.contains(lane)) && (words.is_empty() || sheet::matches(&text(), words))
    };
    let of_kind = |kind| {
        let markers = run.events.markers.since(kind, range.start).take_while(|marker| marker.time < range.end);
        markers.filter(is_wanted).take(MOST_LISTED)
    };
    let mut listed = Listed::new(Sheet::new(["Text", "Kind", "Lane", "Time"].map(|title| (title, ""))), Vec::new());
    for marker in [MarkerKind::Bookmark, MarkerKind::Note].into_iter().flat_map(of_kind) {
        let (kind, time) = (names::marker_kind(marker.kind).into(), Value::Time(marker.time - run.origin()));
        listed.sheet.push([marker.text.to_string().into(), kind, lane_name(&marker).into(), time]);
        listed.rows.push((marker.lane, marker.time));
    }
    listed
}
