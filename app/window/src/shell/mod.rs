//! All of the window that is not about one open run.

mod commands;
mod dialog;
mod help;
mod loader;
mod menu;
mod part;
mod saving;
mod tab;
mod tabs;
mod welcome;

pub use commands::shortcuts;
pub use dialog::{Dialog, Purpose};
pub use help::help;
pub use loader::Loading;
pub use menu::menu_bar;
pub use saving::{Export, Saver};
pub use tab::Tab;
pub use tabs::Tabs;
pub use welcome::{drop_target, welcome};
