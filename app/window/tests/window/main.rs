//! Drives the window as a user would, without a display.

mod comparing;
mod driver;
mod random;
mod single;
mod views;
