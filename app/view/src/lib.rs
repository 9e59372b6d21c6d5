//! Turns query results into text, colours and shapes. The window and the terminal tool share it, so it uses no GUI
//! library.

pub mod axis;
pub mod breakdown;
pub mod compare;
pub mod findings;
pub mod info;
pub mod layout;
pub mod names;
pub mod palette;
pub mod picture;
pub mod scene;
pub mod sheet;
pub mod table;
pub mod units;
pub mod utilization;
pub mod viewport;
