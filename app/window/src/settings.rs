//! What the window remembers from one start to the next.

use std::io::Write;
use std::path::{Path, PathBuf};

use eframe::egui::{Context, ThemePreference};
use raceway_formats::output::NewFile;
use serde::{Deserialize, Serialize};

const MOST_RECENT: usize = 8;

/// Later releases read this too, so a field may be added, but not renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The latest first.
    pub recent: Vec<PathBuf>,
    /// `None` follows the system.
    is_dark: Option<bool>,
    /// In points, once the user has changed them.
    pub lower_panel_height: Option<f32>,
    pub side_panel_width: Option<f32>,
}

impl Settings {
    pub fn remember(&mut self, path: PathBuf) {
        // JSON has no way to write any other path.
        if path.to_str().is_some() {
            self.recent.retain(|recent| *recent != path);
            self.recent.insert(0, path);
            self.recent.truncate(MOST_RECENT);
        }
    }
}

pub struct StoredSettings {
    pub current: Settings,
    stored: Settings,
    file: Option<PathBuf>,
}

impl StoredSettings {
    /// Settings that cannot be read start afresh.
    pub fn load(file: Option<PathBuf>, context: &Context) -> Self {
        let bytes = file.as_ref().filter(|file| file.is_file()).and_then(|file| std::fs::read(file).ok());
        let stored: Settings = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        context.set_theme(match stored.is_dark {
            None => ThemePreference::System,
            Some(true) => ThemePreference::Dark,
            Some(false) => ThemePreference::Light,
        });
        Self { current: stored.clone(), stored, file }
    }

    /// Stores what has changed, once a drag is over.
    pub fn keep(&mut self, context: &Context) {
        let theme = context.options(|options| options.theme_preference);
        self.current.is_dark = (theme != ThemePreference::System).then_some(theme == ThemePreference::Dark);
        if self.current != self.stored && !context.input(|input| input.pointer.any_down()) {
            self.stored = self.current.clone();
            // A home folder that cannot be written costs only the memory of these.
            _ = self.file.as_deref().map(|file| write(file, &self.stored));
        }
    }
}

fn write(file: &Path, settings: &Settings) -> std::io::Result<()> {
    file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut new = NewFile::create(file, [])?;
    new.file().write_all(&serde_json::to_vec_pretty(settings)?)?;
    new.finish()
}
