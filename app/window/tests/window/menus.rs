//! What the bars and panels offer is in the menus too.

use raceway_core::query::Period;
use raceway_core::{Class, LayerId};

use crate::driver::{Window, example};

#[test]
fn the_show_menu_does_what_the_toolbar_does() {
    let mut window = Window::with(example("mpi"));
    assert_eq!(window.focus().period, Period::MainPhase);
    window.open("Show");
    window.choose("Whole run");
    assert_eq!(window.focus().period, Period::Whole);

    let mut window = Window::with(example("haskell"));
    window.open("Show");
    window.open("Layer");
    let second = window.focus().run().layers[1].info.name.clone();
    window.choose(&second);
    assert_eq!(window.focus().layer, LayerId(1));
}

#[test]
fn a_routine_is_put_in_another_class() {
    let mut window = Window::with(example("haskell"));
    window.click("index");
    window.open("Routine");
    window.open("Counts as");
    window.choose(Class::Overhead.name());
    let routines = &window.focus().run().layers[0].routines;
    assert_eq!(routines.iter().find(|routine| routine.name == "index").unwrap().class, Class::Overhead);
}

#[test]
fn the_file_menu_exports_the_view_that_is_shown() {
    let mut window = Window::with(example("mpi"));
    let places = |window: &Window, name| egui_kittest::kittest::Queryable::query_all_by_label(&window.0, name).count();
    window.open("Messages");
    window.open("File");
    assert_eq!([places(&window, "Save the matrix as CSV…"), places(&window, "Save routines as CSV…")], [2, 0]);
}
