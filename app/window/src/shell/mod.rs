//! All of the window that is not about one open run.

mod commands;
mod help;
mod loader;
mod menu;
mod tab;
mod welcome;

pub use commands::shortcuts;
pub use help::help;
pub use loader::Loader;
pub use menu::menu_bar;
pub use tab::Tab;
pub use welcome::{drop_target, welcome};
