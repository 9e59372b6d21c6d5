use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use eframe::egui::{self, Event, Key, Modifiers, PointerButton, Pos2, Rect, accesskit::Role};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use raceway::{Action, App, Focus};

pub struct Window(pub Harness<'static, App>);

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

pub fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../resources/examples").join(name)
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../parsers/registry/tests/fixtures").join(name)
}

/// A run of each format.
pub fn every_format() -> impl Iterator<Item = PathBuf> {
    let fixtures = [
        "eden-stored",
        "otf2-every-record",
        "otf1-long",
        "charm-logs",
        "tau-metrics",
        "tau-xml",
        "tau-ppk",
        "tau-trace",
        "qrm-labels",
        "paje",
    ];
    ["mpi", "haskell", "charm"].map(example).into_iter().chain(fixtures.map(fixture))
}

impl Window {
    pub fn new() -> Self {
        Self::with_settings(None)
    }

    pub fn with_settings(file: Option<PathBuf>) -> Self {
        let builder = Harness::builder().with_size([1440.0, 900.0]).with_step_dt(0.02).allow_missing_glyphs();
        Self(builder.build_eframe(|creation| App::new(&creation.egui_ctx, file)))
    }

    pub fn with(path: PathBuf) -> Self {
        let mut window = Self::new();
        window.drop([path]);
        window
    }

    /// Draws frames until nothing is left to load or ask, and a click is too long ago to start a double click.
    pub fn settle(&mut self) {
        self.0.run_steps(17);
        self.finish_work();
    }

    pub fn finish_work(&mut self) {
        let start = Instant::now();
        self.0.step();
        while self.0.state().is_busy() {
            assert!(start.elapsed() < Duration::from_secs(120), "the window stays busy");
            std::thread::sleep(Duration::from_millis(2));
            self.0.run_steps(2);
        }
        assert!(!self.shows("That is a bug in Raceway"));
    }

    pub fn drop(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.0.input_mut().dropped_files.extend(paths.into_iter().map(|path| Arc::new(Dropped(path)) as _));
        self.settle();
    }

    pub fn focus(&self) -> &Focus {
        self.0.state().shown()[0]
    }

    pub fn shows(&self, text: &str) -> bool {
        self.0.query_all_by_label_contains(text).next().is_some()
    }

    pub fn place(&self, label: &str) -> Rect {
        self.0.get_all_by_label(label).last().unwrap().rect()
    }

    pub fn click(&mut self, label: &str) {
        self.click_at(self.place(label).center());
    }

    pub fn click_at(&mut self, place: Pos2) {
        self.drag(PointerButton::Primary, place, place);
    }

    pub fn drag(&mut self, button: PointerButton, from: Pos2, to: Pos2) {
        let press = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE };
        let moves = [from.lerp(to, 0.5), to].map(Event::PointerMoved);
        [Event::PointerMoved(from), press(from, true)]
            .into_iter()
            .chain(moves)
            .chain([press(to, false)])
            .for_each(|e| self.0.event(e));
        self.settle();
    }

    pub fn send(&mut self, action: impl Into<Action>) {
        self.0.state_mut().apply(action.into());
        self.settle();
    }

    pub fn type_into(&mut self, field: &str, text: &str) {
        self.click(field);
        self.0.event(Event::Text(text.into()));
        self.settle();
    }

    /// Clicks a tab or a button, which a heading of the same name is not.
    pub fn open(&mut self, name: &str) {
        self.0.get_all_by_role_and_label(Role::Button, name).next().unwrap().click();
        self.settle();
    }

    /// The names of the choices in the open menus.
    pub fn radios(&self) -> Vec<String> {
        self.0.query_all_by_role(Role::RadioButton).filter_map(|node| node.accesskit_node().label()).collect()
    }

    pub fn choose(&mut self, radio: &str) {
        self.0.get_by_role_and_label(Role::RadioButton, radio).click();
        self.settle();
    }

    pub fn routine_name(focus: &Focus) -> Option<&str> {
        Some(&focus.run().layer(focus.layer).routine(focus.routine_in(focus.layer)?).name)
    }

    pub fn press(&mut self, key: Key) {
        self.0.key_press(key);
        self.settle();
    }

    /// A point on the first lane, a fraction of the way across the view.
    pub fn on_first_lane(&self, across: f32) -> Pos2 {
        egui::pos2(self.place("Timeline").lerp_inside([across, 0.0]).x, self.place("Lane names").top() + 10.0)
    }

    /// These table rows, from the top.
    pub fn order_of<'a, const N: usize>(&self, mut names: [&'a str; N]) -> [&'a str; N] {
        names.sort_by_key(|name| self.place(name).top() as i32);
        names
    }
}
