//! Asks for a path: in the desktop's file dialog, or in a field where there is no such dialog.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use eframe::egui::{Button, Key, RichText, TextEdit, Ui};
use rfd::{AsyncFileDialog, FileHandle};

use super::Export;
use crate::action::{Action, Actions};
use crate::jobs::{Job, Jobs};
use crate::{frames, theme};

const NO_SERVICE: &str =
    "This desktop has no file dialog. It comes with xdg-desktop-portal or zenity. Until then, type the path.";

#[derive(Clone, Debug)]
pub enum Purpose {
    OpenFiles,
    OpenFolders,
    Save(Export),
}

impl Purpose {
    fn title(&self) -> &'static str {
        match self {
            Self::OpenFiles => "Open a trace",
            Self::OpenFolders => "Open a run's folder",
            Self::Save(_) => "Save as",
        }
    }

    fn action(&self, mut paths: Vec<PathBuf>) -> Option<Action> {
        match self {
            Self::Save(export) => Some(Action::SaveTo(export.clone(), paths.pop()?)),
            _ => Some(Action::Open(paths)),
        }
    }
}

pub enum Dialog {
    Native(Purpose, Job<Vec<PathBuf>>),
    Field { purpose: Purpose, path: String, lacks_service: bool },
}

impl Dialog {
    pub fn native(purpose: Purpose, jobs: &Jobs) -> Self {
        fn start<F: IntoIterator<Item = FileHandle>>(
            jobs: &Jobs,
            dialog: impl Future<Output = F> + Send + 'static,
        ) -> Job<Vec<PathBuf>> {
            jobs.start(|| pollster::block_on(dialog).into_iter().map(|file| file.path().into()).collect())
        }
        FailureLog::reset();
        let dialog = AsyncFileDialog::new().set_title(purpose.title());
        let job = match &purpose {
            Purpose::OpenFiles => start(jobs, or_none(dialog.pick_files())),
            Purpose::OpenFolders => start(jobs, or_none(dialog.pick_folders())),
            Purpose::Save(export) => start(jobs, dialog.set_file_name(&export.name).save_file()),
        };
        Self::Native(purpose, job)
    }

    pub fn field(purpose: Purpose, lacks_service: bool) -> Self {
        let suggested = match &purpose {
            Purpose::Save(export) => std::path::absolute(&export.name).unwrap_or_default(),
            _ => PathBuf::new(),
        };
        Self::Field { purpose, path: suggested.to_string_lossy().into(), lacks_service }
    }

    /// Whether it takes the keys.
    pub fn is_modal(&self) -> bool {
        matches!(self, Self::Field { .. })
    }

    /// Returns whether it stays open.
    pub fn ui(&mut self, ui: &Ui, actions: &mut Actions) -> bool {
        match self {
            Self::Native(purpose, job) => {
                let Some(picked) = job.outcome() else { return true };
                match picked {
                    Ok(paths) if !FailureLog::has_failure() => actions.extend(purpose.action(paths)),
                    _ => *self = Self::field(purpose.clone(), true),
                }
                ui.request_repaint();
                self.is_modal()
            }
            Self::Field { purpose, path, lacks_service } => {
                let modal = frames::modal(ui, "path").show(ui, |ui| {
                    ui.set_width(520.0);
                    ui.label(RichText::new(purpose.title()).font(theme::bold(17.0)));
                    ui.label(if *lacks_service {
                        NO_SERVICE
                    } else {
                        "Any file of the run, its folder, or an archive."
                    });
                    ui.add_space(8.0);
                    path_form(ui, purpose, path, actions);
                });
                !modal.should_close()
            }
        }
    }
}

async fn or_none(dialog: impl Future<Output = Option<Vec<FileHandle>>>) -> Vec<FileHandle> {
    dialog.await.unwrap_or_default()
}

fn path_form(ui: &mut Ui, purpose: &Purpose, text: &mut String, actions: &mut Actions) {
    let label = ui.weak("Path");
    let edit = TextEdit::singleline(text).desired_width(f32::INFINITY).background_color(theme::colours(ui).raised);
    let field = ui.add(edit).labelled_by(label.id);
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if ui.memory(|memory| memory.focused().is_none()) {
        field.request_focus();
    }
    let path = typed_path(text);
    let replaces = matches!(purpose, Purpose::Save(_)) && path.exists();
    let verb = match purpose {
        Purpose::Save(_) if replaces => "Replace the file",
        Purpose::Save(_) => "Save",
        _ => "Open",
    };
    ui.add_space(8.0);
    ui.horizontal(|ui| {
        let has_path = !text.trim().is_empty();
        let is_pressed = ui.add_enabled(has_path, Button::new(verb).fill(ui.visuals().selection.bg_fill)).clicked();
        // Enter alone never replaces a file.
        if is_pressed || (is_entered && has_path && !replaces) {
            actions.extend(purpose.action(vec![path]));
            ui.close();
        }
        if ui.button("Cancel").clicked() {
            ui.close();
        }
    });
}

/// `~` is the home folder, as in a shell.
fn typed_path(text: &str) -> PathBuf {
    let path = Path::new(text.trim());
    path.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest))).unwrap_or_else(|| path.into())
}

/// rfd answers alike for a dialog that was cancelled and one that never came up. Only its log tells them apart.
struct FailureLog(AtomicBool);

static FAILURE_LOG: FailureLog = FailureLog(AtomicBool::new(false));

impl FailureLog {
    fn reset() {
        if log::set_logger(&FAILURE_LOG).is_ok() {
            log::set_max_level(log::LevelFilter::Error);
        }
        FAILURE_LOG.0.store(false, SeqCst);
    }

    fn has_failure() -> bool {
        FAILURE_LOG.0.load(SeqCst)
    }
}

impl log::Log for FailureLog {
    /// The module that gives up once both the portal and zenity have failed.
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target() == "rfd::backend::xdg_desktop_portal"
    }

    fn log(&self, record: &log::Record) {
        self.0.fetch_or(self.enabled(record.metadata()), SeqCst);
    }

    fn flush(&self) {}
}
