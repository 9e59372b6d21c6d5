//! Every format, from a path to its numbers.

mod common;
mod damage;
mod finding;
mod forms;
mod harness;
mod interruptions;
mod packed;
mod packing;
mod records;
mod references;
mod stories;
mod text_runs;
