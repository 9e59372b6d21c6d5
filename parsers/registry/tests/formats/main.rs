//! Every format, from a path to its numbers.

mod common;
mod damage;
mod finding;
mod records;
mod references;
mod stories;
