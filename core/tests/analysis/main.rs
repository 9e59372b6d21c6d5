//! Each fault is planted at a known size, and must come back at that cost.

mod efficiency;
mod plant;
mod properties;
mod quality;
mod runtime;
mod waits;
mod work;
