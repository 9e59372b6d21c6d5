//! Seeded clicks, drags and keys that nobody would choose, and that do not wait for answers.

use std::collections::HashSet;

use eframe::egui::{Event, Key, Modifiers, PointerButton, accesskit::Role, pos2};
use egui_kittest::kittest::{NodeT, Queryable};

use crate::driver::{Window, every_format, example, fixture};

const STEPS: usize = 160;
const KEYS: [Key; 14] = [
    Key::W,
    Key::W,
    Key::S,
    Key::A,
    Key::D,
    Key::F,
    Key::N,
    Key::P,
    Key::G,
    Key::M,
    Key::C,
    Key::F5,
    Key::Backspace,
    Key::Escape,
];

fn play(window: &mut Window, mut seed: u64) {
    let mut below = |bound: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % bound
    };
    for _ in 0..STEPS {
        // These would open a dialog or leave nothing to click on.
        let is_left_alone =
            |name: &str| ["Save", "CSV", "Close", "File", "Open"].iter().any(|word| name.contains(word));
        let controls = [Role::Button, Role::CheckBox, Role::ComboBox]
            .into_iter()
            .flat_map(|role| window.0.query_all_by_role(role));
        let (avoided, controls): (Vec<_>, Vec<_>) =
            controls.partition(|node| is_left_alone(&node.accesskit_node().label().unwrap_or_default()));
        let [here, there] = [(); 2].map(|()| pos2(below(1440) as f32, 40.0 + below(860) as f32));
        let control = controls[below(controls.len())].rect().center();
        let (from, to) = [(control, control), (here, here), (here, there)][[0, 0, 1, 1, 2][below(5)]];
        if below(5) == 0 {
            window.0.key_press(KEYS[below(KEYS.len())]);
        } else if avoided.iter().all(|node| !node.rect().expand(8.0).contains(from)) {
            let button = if below(12) == 0 { PointerButton::Secondary } else { PointerButton::Primary };
            let press = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE };
            [Event::PointerMoved(from), press(from, true), Event::PointerMoved(to), press(to, false)]
                .into_iter()
                .for_each(|e| window.0.event(e));
        }
        window.0.step();
    }
    window.settle();
    assert!(!window.0.state().shown().is_empty());
}

#[test]
fn a_run_of_each_format_survives() {
    let mut formats = HashSet::new();
    for (path, seed) in every_format().zip(1..) {
        let mut window = Window::with(path);
        formats.insert(window.focus().run().format_id);
        play(&mut window, seed);
    }
    assert_eq!(formats, raceway_formats::FORMATS.iter().map(|format| format.id()).collect());
}

#[test]
fn a_comparison_survives() {
    for (paths, seed) in [
        (vec![example("mpi"), example("variants"), fixture("otf2-eztrace")], 1),
        (vec![example("haskell"), fixture("ghc-profiled")], 2),
        (vec![fixture("tau-metrics"), fixture("tau-odd-names"), example("charm")], 3),
    ] {
        let mut window = Window::new();
        window.drop(paths);
        play(&mut window, seed);
    }
}
