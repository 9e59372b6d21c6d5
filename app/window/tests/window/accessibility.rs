//! What a screen reader is told.

use eframe::egui::accesskit::{Action as Request, Role};
use egui_kittest::kittest::{NodeT, Queryable};
use raceway::{Action, Example};

use crate::driver::{Window, every_format};

/// Of those that take the keyboard or a click.
fn assert_controls_have_names(window: &Window, about: &str) {
    let controls = window
        .0
        .query_all_by(|node| [Request::Focus, Request::Click].into_iter().any(|it| node.data().supports_action(it)));
    let (mut count, mut nameless) = (0, Vec::new());
    // Screen readers skip containers such as a table's cells, know a scroll bar by its role, and read a text out.
    for control in controls
        .filter(|it| ![Role::GenericContainer, Role::ScrollBar, Role::Label].contains(&it.accesskit_node().role()))
    {
        let node = control.accesskit_node();
        count += 1;
        if !node.label().is_some_and(|name| name.chars().any(char::is_alphanumeric)) {
            nameless.push((node.role(), control.rect()));
        }
    }
    assert!(count > 5 && nameless.is_empty(), "{about}: {nameless:?}");
}

fn check_each_view(window: &mut Window, about: &str) {
    window.open("View");
    window.open("Tables and charts");
    let views = window.radios();
    window.press(eframe::egui::Key::Escape);
    assert!(views.len() > 3, "{about}: {views:?}");
    for view in views.iter().filter(|name| !name.to_lowercase().contains("theme")) {
        window.open(view);
        assert_controls_have_names(window, &format!("{view} of {about}"));
    }
}

#[test]
fn every_control_has_a_name() {
    let mut window = Window::new();
    assert_controls_have_names(&window, "the empty window");
    window.send(Action::OpenExample(Example::Comparison));
    check_each_view(&mut window, "a comparison");
    for path in every_format() {
        let mut window = Window::with(path.clone());
        if window.focus().run().has_timeline() {
            window.click_at(window.on_first_lane(0.5));
        }
        check_each_view(&mut window, &path.display().to_string());
        window.send(Action::ChoosePart);
        assert_controls_have_names(&window, "the form for a part");
    }
}
