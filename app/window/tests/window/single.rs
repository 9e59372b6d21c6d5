//! Opening one run, and finding one's way in it.

use eframe::egui::{self, Event, Key, Modifiers, MouseWheelUnit, PointerButton, TouchPhase, vec2};
use egui_kittest::kittest::Queryable;
use raceway::{Action, Panel, RunAction};
use raceway_core::LaneId;
use raceway_core::query::{LaneSet, Period, Scope, profile};
use raceway_view::units;

use crate::driver::{Window, example, fixture};

#[test]
fn an_example_opens_from_the_empty_window_and_closes_back_to_it() {
    let mut window = Window::new();
    window.0.get_by_label_contains("Haskell pipeline").click();
    window.settle();
    assert!(window.shows("GHC eventlog  ·  4 lanes  ·  14,057 records") && window.shows("20.6 ms"));
    window.click("Close haskell/pipeline.eventlog");
    assert!(window.shows("Drop a trace or its folder here"));
}

#[test]
fn dropped_files_of_one_run_open_it_once_and_a_bad_one_leaves_it_open() {
    let mut window = Window::new();
    window.drop(["mpi/traces.otf2", "mpi/traces.def", "mpi/traces/1.evt"].map(example));
    assert_eq!(window.0.get_all_by_label("mpi/traces.otf2").count(), 1);

    window.drop([fixture("README.md")]);
    assert!(window.shows("Found no trace in") && window.0.state().shown().is_empty());
    window.click("Close");
    assert_eq!(window.focus().run().format_id, "otf2");
}

#[test]
fn a_folder_of_several_runs_offers_the_choice() {
    let mut window = Window::with(example(""));
    window.0.get_by_label_contains("charm/stencil3d.sum.sts").click();
    window.settle();
    assert_eq!(window.focus().period, Period::MainPhase);
    assert!(window.shows("21.5%"));
    window.click("Whole run");
    assert!(window.shows("7.6%") && !window.shows("21.5%"));
}

#[test]
fn cancelling_leaves_the_empty_window() {
    let mut window = Window::new();
    window.0.state_mut().apply(Action::Open(vec![example("mpi")]));
    window.0.state_mut().apply(Action::CloseTab(0));
    window.settle();
    assert!(window.shows("Drop a trace or its folder here"));
}

#[test]
fn zooming_keeps_the_moment_under_the_pointer_down_to_nanoseconds() {
    let mut window = Window::with(example("mpi"));
    let before = window.focus().viewport;
    window.0.hover_at(window.on_first_lane(0.25));
    let wheel = |modifiers| Event::MouseWheel {
        unit: MouseWheelUnit::Point,
        delta: vec2(0.0, 7.0),
        phase: TouchPhase::Move,
        source: egui::MouseWheelSource::Unknown,
        modifiers,
    };
    window.0.event(wheel(Modifiers::COMMAND));
    window.settle();
    assert!(window.focus().viewport.width_ns() < before.width_ns());

    (0..60).for_each(|_| window.0.key_press(Key::W));
    window.settle();
    assert_eq!(window.focus().viewport.width_ns(), 10.0);
    assert!((window.focus().viewport.time_at(0.25) - before.time_at(0.25)).abs() <= 2);
    window.press(Key::Num0);
    assert_eq!(window.focus().viewport, before);
}

#[test]
fn panning_follows_the_pointer_and_can_be_undone() {
    let mut window = Window::with(example("mpi"));
    (0..6).for_each(|_| window.0.key_press(Key::W));
    window.settle();
    window.settle();
    let before = window.focus().viewport;
    window.drag(PointerButton::Middle, window.on_first_lane(0.7), window.on_first_lane(0.2));
    assert!((window.focus().viewport.position_of(before.time_at(0.7)) - 0.2).abs() < 0.001);
    window.press(Key::Backspace);
    assert_eq!(window.focus().viewport, before);
}

#[test]
fn the_table_follows_a_selection_of_time_and_lanes() {
    let mut window = Window::with(example("mpi"));
    let view = window.focus().viewport;
    let on_chart = |across| window.place("Timeline").lerp_inside([across, 0.02]);
    window.drag(PointerButton::Primary, on_chart(0.5), on_chart(0.25));
    let range = window.focus().range.unwrap();
    assert!((view.position_of(range.start) - 0.25).abs() < 0.001 && (view.position_of(range.end) - 0.5).abs() < 0.001);
    window.click_at(window.place("Lane names").center_top() + vec2(0.0, 10.0));
    assert!(window.focus().lanes.iter().eq([LaneId(0)]));

    let largest = units::duration(profile(window.focus().run(), &window.focus().scope()).rows[0].totals.exclusive);
    assert!(window.shows(&largest) && window.shows("Selected range"));
    window.press(Key::F);
    assert!(window.focus().viewport.width_ns() < 1.2 * range.duration() as f64);
    window.press(Key::Escape);
    assert!(window.focus().range.is_none() && window.focus().lanes.is_empty() && !window.shows(&largest));
}

#[test]
fn the_table_sorts_and_filters() {
    let mut window = Window::with(example("haskell"));
    let names = ["audit", "feed", "index"];
    assert_eq!(window.order_of(names), ["index", "feed", "audit"]);
    window.click("Sort by Calls");
    assert_eq!(window.order_of(names), ["index", "audit", "feed"]);
    window.click("Sort by Calls");
    assert_eq!(window.order_of(names), ["feed", "audit", "index"]);
    window.click("Sort by Routine");
    assert_eq!(window.order_of(names), names);

    window.type_into("Filter routines", "OVERHEAD");
    window.press(Key::W);
    assert!(window.shows("Runtime") && !window.shows("audit"));
    assert_eq!(window.focus().viewport.range(), window.focus().run().extent, "keys in the filter do not zoom");
}

#[test]
fn a_row_leads_to_its_calls_and_a_call_back_to_its_row() {
    let mut window = Window::with(example("haskell"));
    window.click("GC");
    window.click("Next call");
    let (_, first) = window.focus().call.unwrap();
    window.press(Key::N);
    let (_, second) = window.focus().call.unwrap();
    assert!(
        first.range.start <= second.range.start
            && first != second
            && window.focus().viewport.range().contains(second.range.start)
    );

    window.press(Key::P);
    window.press(Key::F);
    let (lane, _) = window.focus().call.unwrap();
    window.press(Key::Escape);
    assert_eq!((lane, window.focus().call), (LaneId(0), None));
    window.click_at(window.on_first_lane(0.5));
    assert_eq!(window.focus().call, Some((lane, first)));
    assert_eq!(window.focus().routine_in(window.focus().layer), Some(first.routine));
}

#[test]
fn another_layer_and_another_class_change_the_numbers() {
    let mut window = Window::with(example("haskell"));
    window.click("GC");
    window.click("Counts as");
    window.click("Waiting");
    assert!(window.shows("Waiting") && !window.shows("Overhead"));

    window.click("Layer");
    window.click("Elapsed time");
    assert!(window.shows("141 ms") && window.shows("23.4%"), "utilization stays that of the primary layer");
}

#[test]
fn warnings_lead_to_the_info_view_and_lane_bars_select_lanes() {
    let mut window = Window::with(fixture("otf2-eztrace"));
    window.0.get_by_label_contains("3 warnings").click();
    window.settle();
    assert!(window.shows("The lanes' clocks disagree.") && window.shows("Messages with both ends"));

    window.0.get_by_role_and_label(egui::accesskit::Role::Button, "Utilization").click();
    window.settle();
    window.click_at(window.place("Chart: Time of each lane").lerp_inside([0.9, 0.5]));
    assert!(window.focus().lanes.iter().eq([LaneId(3)]));
}

#[test]
fn clicks_lead_through_a_profile_from_all_lanes_to_a_routine_to_a_lane() {
    let mut window = Window::with(example("tau"));
    assert!(!window.shows("Timeline") && window.shows("Statistics over lanes"));
    let first_bar = window.place("Bars by lane").left_top() + vec2(176.0, 10.0);
    window.click_at(first_bar);
    let routine = window.focus().routine_in(window.focus().layer).expect("the part under the pointer is selected");
    assert!(window.shows("Chart: Lanes by value"));

    window.click_at(window.place("Bars by lane").left_top() + vec2(30.0, 10.0));
    let (run, scope) = (window.focus().run(), window.focus().scope());
    let time_in = |scope| profile(run, &scope).rows.into_iter().find(|row| row.routine == routine).unwrap();
    let of_all_lanes = time_in(Scope { lanes: LaneSet::all(run), ..scope.clone() });
    assert_eq!(time_in(scope).totals.exclusive, of_all_lanes.lane_max, "the first bar is the longest");
    assert!(window.shows("Bars by routine"));

    window.click("‹ All lanes");
    assert!(window.focus().lanes.is_empty() && window.shows("Bars by lane") && !window.shows("Chart: Lanes by value"));
}

#[test]
fn user_events_have_a_table_and_bars() {
    let mut window = Window::with(example("tau"));
    window.click("User events");
    window.type_into("Filter user events", "residual n");
    window.click("Residual norm");
    assert!(window.shows("Mean of Residual norm"));
    window.click("Sort by Max");
    assert!(window.shows("Max of Residual norm"));
}

#[test]
fn an_assumed_time_unit_is_shown_and_can_be_changed() {
    let mut window = Window::with(fixture("paje"));
    assert_eq!(window.focus().run().extent.duration(), 10_000_000);
    window.click("The file's times are taken as");
    window.click("seconds");
    assert_eq!(window.focus().run().extent.duration(), 10_000_000_000);
}

#[test]
fn every_view_draws_for_every_fixture() {
    for folder in fixture("").read_dir().unwrap().flatten().map(|entry| entry.path()) {
        let mut window = Window::with(folder.clone());
        let Some(layers) = window.0.state().shown().first().map(|focus| focus.run().layer_ids()) else {
            assert!(window.shows("Could not open"));
            continue;
        };
        for layer in layers {
            window.0.state_mut().apply(RunAction::SetLayer(layer).into());
            let panels =
                [Panel::Findings, Panel::Lanes, Panel::Utilization, Panel::CallTree, Panel::Durations, Panel::Messages];
            let more = [Panel::UserEvents, Panel::Markers, Panel::Events, Panel::Source, Panel::Info, Panel::Routines];
            for panel in (0..3).map(Panel::Report).chain(panels).chain(more) {
                window.0.state_mut().apply(RunAction::ShowPanel(panel).into());
                window.finish_work();
            }
        }
        window.settle();
        assert!(window.shows("Sort by Exclusive"), "{folder:?}");
    }
}
