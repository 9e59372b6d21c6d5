//! Raceway's window.
//!
//! Views draw from a run's [`Focus`] and emit [`Action`]s, which menus, keys and tests send too. No view waits for a
//! query: it asks through `jobs`, and draws the last answer until the next one comes.

mod action;
mod app;
mod compare;
mod examples;
mod frames;
mod jobs;
mod panels;
mod run;
mod settings;
mod shell;
mod table;
mod theme;
mod timeline;
mod widgets;

pub use action::{Action, RunAction, RunId};
pub use app::App;
pub use examples::Example;
pub use panels::Panel;
pub use run::Focus;
pub use shell::Export;
