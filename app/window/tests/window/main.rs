//! Drives the window as a user would, without a display.

mod comparing;
mod driver;
mod single;
mod views;
