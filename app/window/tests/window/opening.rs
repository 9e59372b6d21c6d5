//! Ways into a run other than dropping it whole.

use eframe::egui::{Event, Key};
use raceway::Action;
use raceway_core::build::Part;
use raceway_core::query::LaneSet;

use crate::driver::{Window, example};

#[test]
fn a_typed_path_opens() {
    let mut window = Window::new();
    window.open("File");
    window.open("Open by its path…");
    window.0.event(Event::Text(format!(" {} ", example("haskell").display())));
    window.press(Key::Enter);
    assert_eq!(window.focus().run().format_id, "ghc-eventlog");
    assert!(!window.shows("Cancel"));
}

#[test]
fn the_form_loads_a_part_beside_the_whole() {
    let mut window = Window::with(example("mpi"));
    let whole = window.focus().run().extent;
    window.send(Action::ChoosePart);
    window.type_into("Lanes", "1-2");
    window.type_into("To", &format!("{}ns", whole.duration() / 2));
    window.open("Load");
    let run = window.focus().run();
    assert_eq!(LaneSet::all(run), LaneSet::from(1..3));
    assert_eq!(run.extent.end - run.origin(), whole.duration() / 2);
    assert!(window.shows("loaded: lanes 1-2"));
    window.send(Action::ShowTab(0));
    assert_eq!(window.focus().run().extent, whole);
}

#[test]
fn a_part_that_the_run_lacks_is_asked_for_again() {
    let mut window = Window::new();
    window.send(Action::OpenPart(vec![example("mpi")], Part { lanes: Some((2..9).into()), ..Part::default() }));
    assert!(window.shows("there is no lane 8") && window.0.state().shown().is_empty());
}

#[test]
fn a_failed_or_cancelled_load_leaves_the_open_run_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let other = folder.path().join("perf.data");
    std::fs::write(&other, "PERFILE2").unwrap();
    let mut window = Window::with(example("haskell"));
    window.click("index");
    window.drop([other]);
    assert!(window.shows("Raceway reads these formats"));
    window.0.state_mut().apply(Action::Open(vec![example("mpi")]));
    window.0.step();
    window.send(Action::CloseTab(2));
    window.send(Action::ShowTab(0));
    assert_eq!(Window::routine_name(window.focus()), Some("index"));
}
