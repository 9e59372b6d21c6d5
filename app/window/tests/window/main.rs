//! Drives the window as a user would, without a display.

mod accessibility;
mod comparing;
mod driver;
mod menus;
mod opening;
mod random;
mod single;
mod views;
