//! The views under the timeline, and the ways from them back to it.

use eframe::egui::{Key, Modifiers, PointerButton, ThemePreference, vec2};
use egui_kittest::kittest::Queryable;
use raceway::{Action, RunAction};
use raceway_core::query::{Calls, Period};
use raceway_core::{LaneId, MarkerKind};

use crate::driver::{Window, example, fixture};

#[test]
fn the_call_tree_opens_at_the_most_expensive_path_and_leads_to_callers() {
    let mut window = Window::with(fixture("tau-odd-names"));
    window.open("Call tree");
    assert!(window.shows("Most expensive path, with "));
    window.click("Fold .TAU application");
    assert!(window.shows("Unfold .TAU application") && !window.shows("Fold main"));
    window.type_into("Filter call paths", "MPI_Send");
    window.click("MPI_Send()");
    window.open("Callers and callees");
    window.click("exchange void (int)");
    assert_eq!(Window::routine_name(window.focus()), Some("exchange void (int)"));

    window.open("Flame graph");
    window.click_at(window.place("Flame graph").left_top() + vec2(20.0, 10.0));
    assert_eq!(Window::routine_name(window.focus()), Some(".TAU application"));
}

#[test]
fn a_bar_of_the_durations_leads_to_its_longest_call() {
    let mut window = Window::with(example("mpi"));
    window.open("Durations");
    assert!(window.shows("576 calls"));
    let focus = window.focus();
    let routine = focus.run().layer(focus.layer).routine_named("MPI_Waitall").unwrap();
    let longest = Calls::of(focus.run(), &focus.scope(), routine, 0..i64::MAX).longest[0];
    window.click_at(window.place("Chart: Calls by duration").right_center() - vec2(36.0, 0.0));
    assert!(window.focus().call == Some(longest) && window.shows("Longest from"));
    assert!(window.focus().viewport.range().contains(longest.1.range.start));
}

#[test]
fn a_receive_names_its_late_sender_and_the_chain_leads_back() {
    let mut window = Window::with(example("mpi"));
    let focus = window.focus();
    // By `raceway-cli dump`: rank 1 enters MPI_Waitall at 116,662 ns, and rank 0 sends at 118,872 ns.
    let call = focus.run().layer(focus.layer).track(LaneId(1)).unwrap().stack_at(focus.run().origin() + 120_000).pop();
    window.send(RunAction::GoToCall(LaneId(1), call.unwrap()));
    assert!(window.shows("MPI Rank 0 kept the receive waiting for 2.21 µs") && window.shows("65.5 kB"));
    window.send(RunAction::GoToMessage(
        *window.focus().run().events.messages.matched.iter().max_by_key(|m| m.sent).unwrap(),
    ));
    let mut later = window.focus().message.unwrap().message;
    for _ in 0..3 {
        window.click("Go to sender");
        let earlier = window.focus().message.unwrap().message;
        assert!(
            window.focus().cursor == Some(later.sent) && earlier.to == later.from && earlier.received <= later.sent
        );
        later = earlier;
    }
}

#[test]
fn a_cell_of_the_matrix_leads_to_a_message_whose_arrow_can_be_clicked() {
    let mut window = Window::with(example("mpi"));
    window.open("Messages");
    window.click_at(window.place("Matrix of senders and receivers").lerp_inside([0.375, 0.125]));
    let message = window.focus().message.unwrap().message;
    assert_eq!((message.from, message.to), (LaneId(0), LaneId(1)));

    window.press(Key::Escape);
    let x = window.focus().viewport.position_of(message.sent.midpoint(message.received)) as f32;
    let first_lane = window.on_first_lane(x);
    let is_selected = |window: &Window| {
        window.focus().message.is_some_and(|story| story.message == message) && window.focus().call.is_none()
    };
    assert!((0..20).any(|step| {
        window.click_at(first_lane + vec2(0.0, 20.0 + 3.0 * step as f32));
        is_selected(&window)
    }));
}

#[test]
fn a_finding_selects_its_evidence_and_stays_listed() {
    let mut window = Window::with(example("mpi"));
    window.open("Findings");
    let diagnosis =
        raceway_core::analysis::diagnose(window.focus().run(), Period::MainPhase, &window.focus().scope().lanes);
    let (evidence, sentence) = (
        &diagnosis.findings[0].evidence,
        raceway_view::findings::sentence(window.focus().run(), &diagnosis.findings[0]),
    );
    window.click("Draw it");
    assert_eq!(window.focus().trail.as_ref().unwrap().places, diagnosis.critical_path.unwrap().segments);
    window.click("Finding 1");
    let focus = window.focus();
    assert_eq!(
        (focus.range, &focus.scope().lanes, focus.routine_in(focus.layer)),
        (evidence.range, &evidence.lanes, evidence.routine)
    );
    assert!(window.shows(&sentence));
}

#[test]
fn the_event_list_and_the_timeline_share_the_cursor() {
    let mut window = Window::with(example("haskell"));
    let marker = window.focus().run().events.markers.since(MarkerKind::Bookmark, 0).last().unwrap();
    let (time, text) = (marker.time, marker.text.to_string());
    window.open("Events");
    assert!(!window.shows(&format!("marker: {text}")));
    window.send(RunAction::SetCursor(time));
    assert!(window.shows(&format!("marker: {text}")));

    window.press(Key::Escape);
    window.type_into("Filter events", &format!("MARKER {text}"));
    window.click_at(window.place("Records").left_top() + vec2(40.0, 8.0));
    assert_eq!(window.focus().cursor, Some(time));
}

#[test]
fn search_steps_through_routines_lanes_and_bookmarks() {
    let mut window = Window::with(example("mpi"));
    window.click_at(window.place("Timeline").lerp_inside([0.7, 0.02]));
    let marked = window.focus().cursor;
    window.press(Key::M);
    window.send(RunAction::RenameBookmark(0, "mpi r is slow".into()));
    window.press(Key::Escape);

    window.0.key_press_modifiers(Modifiers::COMMAND, Key::F);
    window.settle();
    window.0.event(eframe::egui::Event::Text("mpi r".into()));
    window.press(Key::Enter);
    assert!(Window::routine_name(window.focus()) == Some("MPI_Recv") && window.focus().call.is_some());
    window.click("Previous hit");
    assert_eq!(window.focus().cursor, marked);
    window.click("Previous hit");
    assert!(window.focus().lanes.iter().eq([LaneId(3)]));
}

#[test]
fn routines_and_lanes_can_be_hidden_and_lanes_sorted_and_pinned() {
    let mut window = Window::with(example("mpi"));
    window.click("MPI_Recv");
    window.open("Show or hide");
    window.click("Hide the group MPI");
    assert!(!window.shows("MPI_Waitall") && window.shows("linalg::assemble_flux"));
    window.click("Show 8 hidden routines");
    assert!(window.shows("MPI_Waitall"));

    let first_lane = |window: &mut Window| {
        let names = window.0.get_all_by_label("Lane names").next().unwrap().rect();
        window.click_at(names.center_top() + vec2(0.0, 10.0));
        let lane = window.focus().lanes.iter().next().unwrap().0;
        window.press(Key::Escape);
        lane
    };
    let top = window.place("Lane names").center_top() + vec2(0.0, 10.0);
    window.drag(PointerButton::Secondary, top, top);
    window.click("Hide this lane");
    assert_eq!(first_lane(&mut window), 1);
    window.open("Arrange lanes");
    window.click("Sort by busy share");
    let usage = raceway_core::query::profile(window.focus().run(), &window.focus().scope()).lanes;
    let busiest =
        usage.iter().max_by(|one, other| one.times.busy_share().total_cmp(&other.times.busy_share())).unwrap();
    assert!(first_lane(&mut window) == busiest.lane.0 && busiest.lane.0 > 1);
    window.send(RunAction::PinLanes(LaneId(1).into()));
    assert_eq!(first_lane(&mut window), 1);
}

#[test]
fn a_dragged_range_snaps_to_the_edges_of_calls() {
    let mut window = Window::with(example("haskell"));
    window.click("GC");
    window.press(Key::N);
    let (_, call) = window.focus().call.unwrap();
    window.send(RunAction::SetViewport(window.focus().viewport.showing(call.range).zoomed(0.5, 0.5)));
    window.drag(PointerButton::Primary, window.on_first_lane(0.253), window.on_first_lane(0.747));
    assert_eq!(window.focus().range, Some(call.range));
}

#[test]
fn a_reload_keeps_the_view_and_a_failed_one_keeps_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("run.eventlog");
    std::fs::copy(
        fixture("ghc-stress")
            .read_dir()
            .unwrap()
            .flatten()
            .map(|e| e.path())
            .find(|p| p.extension().unwrap() == "eventlog")
            .unwrap(),
        &log,
    )
    .unwrap();
    let mut window = Window::with(log.clone());
    window.click("GC");
    window.send(RunAction::Zoom(400.0, 0.1));
    window.send(RunAction::AddBookmark);
    let view = window.focus().viewport.range();
    std::fs::remove_file(&log).unwrap();
    window.press(Key::F5);
    assert!(window.shows("was not reloaded") && window.focus().run().lanes.len() == 1);

    std::fs::copy(example("haskell/pipeline.eventlog"), &log).unwrap();
    window.press(Key::F5);
    let focus = window.focus();
    assert_eq!((focus.run().lanes.len(), Window::routine_name(focus), focus.bookmarks.len()), (4, Some("GC"), 1));
    assert!((focus.viewport.range().duration() - view.duration()).abs() <= 2);
}

#[test]
fn settings_last_and_unreadable_ones_start_afresh() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("raceway/settings.json");
    let mut window = Window::with_settings(Some(file.clone()));
    window.drop([example("haskell")]);
    window.0.ctx.set_theme(ThemePreference::Light);
    let (tabs, edge) = (window.place("Findings"), window.place("Timeline").center_bottom() + vec2(0.0, 1.0));
    window.drag(PointerButton::Primary, edge, edge - vec2(0.0, 100.0));
    let dragged = window.place("Findings").top();
    assert!(dragged < tabs.top() - 90.0);

    // The test harness would set a theme of its own.
    let context = eframe::egui::Context::default();
    raceway::App::new(&context, Some(file.clone()));
    assert_eq!(context.theme(), eframe::egui::Theme::Light);

    let mut window = Window::with_settings(Some(file.clone()));
    window.settle();
    window.0.get_by_label_contains("haskell/pipeline.eventlog").click();
    window.settle();
    assert!((window.place("Findings").top() - dragged).abs() <= 2.0);

    for text in
        [&b"\xff{"[..], b"[]", br#"{"recent": 7}"#, br#"{"lower_panel_height": -1e30, "side_panel_width": 1e38}"#]
    {
        std::fs::write(&file, text).unwrap();
        let mut window = Window::with_settings(Some(file.clone()));
        window.settle();
        assert!(!window.shows("Recent"));
        window.drop([example("haskell")]);
        assert!(window.place("Timeline").is_positive() && window.shows("Sort by Exclusive"));
    }
}

#[test]
fn a_view_is_saved_as_a_picture_but_never_over_the_trace() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("run.svg");
    std::fs::copy(example("haskell/pipeline.eventlog"), &log).unwrap();
    let mut window = Window::with(log.clone());
    for name in ["view.svg", "view.png", "run.svg"] {
        window.send(Action::SaveTo(window.0.state().picture().unwrap(), folder.path().join(name)));
    }
    assert!(std::fs::read_to_string(folder.path().join("view.svg")).unwrap().contains("Capability 3"));
    assert!(std::fs::read(folder.path().join("view.png")).unwrap().starts_with(b"\x89PNG"));
    assert!(window.shows("Cannot save") && std::fs::read(&log).unwrap().starts_with(b"hdrb"));
}

#[test]
fn a_row_of_the_runtimes_tables_leads_to_the_longest_pause_or_follows_a_thread() {
    let mut window = Window::with(example("haskell"));
    window.open("GC");
    window.click("Generation 0 collections");
    let (trail, place) = (window.focus().trail.clone().unwrap(), window.focus().place.unwrap());
    assert!((1_650_000..1_750_000).contains(&trail.places[place].1.duration()) && window.shows("of 14"));
    window.press(Key::N);
    assert_eq!(window.focus().place, Some(place + 1));

    window.open("Threads");
    window.type_into("Filter rows", "worker");
    window.click_at(window.place("Sort by Thread").left_bottom() + vec2(20.0, 10.0));
    assert!(window.focus().trail.as_ref().is_some_and(|trail| trail.is_joined && trail.name.contains("worker")));
}
