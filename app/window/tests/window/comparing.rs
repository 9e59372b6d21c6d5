//! Several runs at once.

use eframe::egui::{Key, PointerButton, accesskit::Role, vec2};
use egui_kittest::kittest::Queryable;
use raceway::{Action, Example, RunAction};
use raceway_core::TimeRange;

use crate::driver::{Window, example, fixture};

const SLOWED: &str = "solver::assemble_flux(Grid&, double)";

fn pair() -> Window {
    let mut window = Window::new();
    window.send(Action::OpenExample(Example::Comparison));
    window
}

/// A range of each run, on the shared axis.
fn on_axis(window: &Window, range: impl Fn(&raceway::Focus) -> Option<TimeRange>) -> Vec<Option<TimeRange>> {
    window.0.state().shown().into_iter().map(|focus| Some(range(focus)?.shifted(-focus.origin))).collect()
}

fn timeline(window: &Window, run: usize) -> eframe::egui::Rect {
    window.0.get_all_by_label("Timeline").nth(run).unwrap().rect()
}

#[test]
fn the_example_names_the_slowed_routine_and_the_baseline_can_change() {
    let mut window = pair();
    assert!(window.shows("mpi-slow took 13.0 ms, 15.4% longer than mpi (11.2 ms)") && window.shows("+96.5 µs"));
    assert_eq!(window.order_of(["MPI_Waitall", SLOWED]), [SLOWED, "MPI_Waitall"]);
    window.click("Baseline");
    window.0.get_all_by_role_and_label(Role::Button, "mpi-slow").last().unwrap().click();
    window.settle();
    assert!(window.shows("mpi took 11.2 ms, 13.3% less than mpi-slow") && window.shows("-96.5 µs"));
    window.click("Lanes");
    window.click("summed over lanes");
    assert!(window.shows("-386 µs"));

    window.open("Flame graph");
    window.click_at(window.place("Flame graph").left_top() + vec2(20.0, 10.0));
    assert!(window.0.state().shown().into_iter().all(|focus| Window::routine_name(focus) == Some("main")));
}

#[test]
fn linked_runs_share_zoom_range_cursor_and_routine() {
    let mut window = pair();
    let second = timeline(&window, 1);
    window.0.hover_at(second.center());
    window.settle();
    let whole = window.focus().viewport;
    window.press(Key::W);
    let views = on_axis(&window, |focus| Some(focus.viewport.range()));
    assert!(views[0] == views[1] && window.focus().viewport.width_ns() < 0.8 * whole.width_ns());
    assert!(window.focus().viewport.width_ns() > 0.6 * whole.width_ns(), "a key zooms once, not once for each run");

    window.click_at(second.lerp_inside([0.3, 0.05]));
    window.drag(PointerButton::Primary, second.lerp_inside([0.2, 0.05]), second.lerp_inside([0.4, 0.05]));
    let (ranges, cursors) =
        (on_axis(&window, |focus| focus.range), on_axis(&window, |focus| focus.cursor.map(TimeRange::at)));
    assert!(ranges[0].is_some() && ranges[0] == ranges[1] && cursors[0].is_some() && cursors[0] == cursors[1]);
    assert!(window.shows("as long as mpi"), "the table follows the selection");

    window.press(Key::Escape);
    window.press(Key::Num0);
    assert_eq!(window.focus().viewport, whole);
    window.click("MPI_Waitall");
    assert!(window.0.state().shown().into_iter().all(|focus| Window::routine_name(focus) == Some("MPI_Waitall")));
}

#[test]
fn unlinked_runs_have_ranges_of_their_own() {
    let mut window = pair();
    window.click("Linked");
    let first = timeline(&window, 0);
    window.drag(PointerButton::Primary, first.lerp_inside([0.2, 0.05]), first.lerp_inside([0.4, 0.05]));
    assert!(matches!(on_axis(&window, |focus| focus.range)[..], [Some(_), None]));
}

#[test]
fn runs_align_at_a_first_call_and_by_dragging() {
    let mut window = pair();
    window.click("Align at");
    window.click("first MPI_Waitall");
    for focus in window.0.state().shown() {
        let layer = focus.run().layer(focus.layer);
        let routine = layer.routine_named("MPI_Waitall").unwrap();
        let calls = focus.run().lane_ids().map(|lane| layer.track(lane).unwrap().next_span(routine, i64::MIN).unwrap());
        assert_eq!(calls.map(|call| call.range.start).min(), Some(focus.origin));
    }

    let (before, handle) = (window.0.state().shown()[1].origin, window.place("Shift mpi-slow").center());
    let tenth = window.focus().viewport.width_ns() / 10.0;
    window.drag(PointerButton::Primary, handle, handle - vec2(timeline(&window, 1).width() / 10.0, 0.0));
    assert!(((window.0.state().shown()[1].origin - before) as f64 / tenth - 1.0).abs() < 0.02);
}

#[test]
fn runs_align_at_a_marker_that_all_have() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(example("haskell/pipeline.eventlog"), folder.path().join("copy.eventlog")).unwrap();
    let mut window = Window::new();
    window.drop([example("haskell"), folder.path().into()]);
    let marker = window.focus().run().events.markers.since(raceway_core::MarkerKind::Bookmark, 0).nth(1).unwrap();
    let (time, text) = (marker.time, marker.text.to_string());
    window.click("Align at");
    window.click(&format!("marker {text}"));
    assert!(window.0.state().shown().into_iter().all(|focus| focus.origin == time));
}

#[test]
fn a_run_that_fails_leaves_the_others_compared_whatever_their_formats() {
    let mut window = Window::new();
    window.drop([example("mpi"), fixture("README.md"), example("tau"), example("haskell")]);
    assert!(window.0.state().shown().len() == 3 && window.shows("Found no trace in") && window.shows("tau took"));
    for panel in ["Scaling", "Metadata", "Side by side"] {
        window.open(panel);
    }
    assert!(window.shows("OTF2 trace") && window.shows("TAU profile"));
    window.click("Close haskell");
    window.click("Close mpi");
    assert!(window.0.state().shown().len() == 1 && window.focus().run().format_id == "tau-profile");
}

#[test]
fn a_run_is_renamed_and_reloaded_without_losing_the_view() {
    let mut window = pair();
    window.send(RunAction::Zoom(4.0, 0.3));
    let (view, old) = (window.focus().viewport.range(), std::ptr::from_ref(window.focus().run()));
    let tab = window.0.get_all_by_label("mpi-slow").next().unwrap().rect().center();
    window.drag(PointerButton::Secondary, tab, tab);
    window.type_into("Name of the run", "tuned");
    window.press(Key::Enter);
    window.press(Key::F5);
    assert!(window.shows("tuned took 13.0 ms") && !std::ptr::eq(old, window.focus().run()));
    assert!((window.focus().viewport.range().start - view.start).abs() <= 2);

    window.open("mpi");
    assert!(window.0.state().shown().len() == 1 && window.focus().origin == window.focus().run().origin());
}
