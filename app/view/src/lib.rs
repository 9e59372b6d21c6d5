//! Turns query results into text, colours and shapes. The window and the terminal tool share it, so it uses no GUI
//! library.

pub mod arrows;
pub mod axis;
pub mod breakdown;
pub mod compare;
pub mod durations;
pub mod findings;
pub mod info;
pub mod lane_order;
pub mod layout;
pub mod message;
pub mod names;
pub mod palette;
pub mod part;
pub mod picture;
pub mod records;
pub mod scene;
pub mod search;
pub mod sheet;
pub mod source;
pub mod table;
pub mod trail;
pub mod tree;
pub mod units;
pub mod utilization;
pub mod viewport;
