//! Saving a table or a picture where the user says.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{Align2, Area, Context, Frame, Id, Ui, Vec2};
use raceway_figure::{FileType, Panel, Size};
use raceway_formats::output::NewFile;
use raceway_view::names;

use crate::jobs::{Job, Jobs};
use crate::theme;

/// How long the word of a success stays, in seconds. That of a failure stays until it is closed.
const NOTICE_TIME: f64 = 4.0;

type Contents = dyn Fn(&Path) -> std::io::Result<Vec<u8>> + Send + Sync;

/// A file that is yet to be made.
#[derive(Clone)]
pub struct Export {
    /// The file name to suggest.
    pub name: String,
    contents: Arc<Contents>,
}

impl std::fmt::Debug for Export {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl Export {
    pub fn text(name: &str, contents: impl Fn() -> std::io::Result<Vec<u8>> + Send + Sync + 'static) -> Self {
        Self { name: name.replace(' ', "-"), contents: Arc::new(move |_| contents()) }
    }

    pub fn copy(self, jobs: &Jobs, context: Context) {
        let text = move || (self.contents)(Path::new(&self.name));
        jobs.start(move || text().map(|bytes| context.copy_text(String::from_utf8_lossy(&bytes).into())));
    }

    pub fn figure(panels: Vec<Panel>, window: Vec2) -> Self {
        let size = Size { width: window.x as u32, height: window.y as u32, pixels_per_point: 2.0 };
        let contents = move |path: &Path| Ok(raceway_figure::file(&panels, size, FileType::of(path)?));
        Self { name: "view.png".into(), contents: Arc::new(contents) }
    }
}

#[derive(Default)]
pub struct Saver {
    writing: Vec<Job<Result<String, String>>>,
    /// With the time at which it came.
    notice: Option<(Result<String, String>, f64)>,
}

impl Saver {
    /// No file of the `runs` is ever replaced.
    pub fn write(&mut self, jobs: &Jobs, export: Export, path: PathBuf, runs: Vec<PathBuf>) {
        self.writing.push(jobs.start(move || {
            let written = NewFile::create(&path, runs.iter().map(PathBuf::as_path)).and_then(|mut new| {
                new.file().write_all(&(export.contents)(&path)?)?;
                new.finish()
            });
            let path = path.display();
            written.map(|()| format!("Saved {path}")).map_err(|cause| format!("Cannot save {path}: {cause}."))
        }));
    }

    pub fn ui(&mut self, ui: &Ui) {
        let now = ui.input(|input| input.time);
        self.writing.retain(|job| {
            let Some(outcome) = job.outcome() else { return true };
            self.notice = Some((outcome.unwrap_or(Err("Saving failed. That is a bug in Raceway.".into())), now));
            false
        });

        self.notice.take_if(|(outcome, since)| outcome.is_ok() && now - *since > NOTICE_TIME);
        let Some((outcome, _)) = &self.notice else { return };
        let area = Area::new(Id::unique("notice")).anchor(Align2::CENTER_BOTTOM, [0.0, -40.0]);
        let notice = |ui: &mut Ui| match outcome {
            Ok(text) => {
                ui.request_repaint_after(Duration::from_secs(1));
                ui.label(names::printable(text));
                false
            }
            Err(text) => {
                ui.colored_label(theme::colours(ui).warning, names::printable(text));
                ui.button("Dismiss").clicked()
            }
        };
        if area.show(ui.ctx(), |ui| Frame::popup(ui.style()).show(ui, |ui| ui.horizontal(notice).inner).inner).inner {
            self.notice = None;
        }
    }
}
