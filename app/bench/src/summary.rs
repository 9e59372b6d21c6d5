//! What `raceway-cli summary --json` says, for comparing with peers.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::bench::Trace;

#[derive(Deserialize)]
pub struct Summary {
    lanes: u64,
    pub records: Option<u64>,
    pub start_ns: i64,
    pub duration_ns: i64,
    pub messages: Messages,
    pub facts: HashMap<String, serde_json::Value>,
    layers: Vec<Layer>,
    /// Of the primary layer.
    pub routines: Vec<Routine>,
    warnings: Vec<String>,
}

#[derive(Deserialize)]
pub struct Messages {
    pub count: u64,
    pub bytes: u64,
}

#[derive(Deserialize)]
struct Layer {
    id: String,
    primary: bool,
}

#[derive(Deserialize)]
pub struct Routine {
    pub name: String,
    layer: String,
    pub calls: Option<u64>,
    pub exclusive_ns: Option<u64>,
    pub inclusive_ns: Option<u64>,
}

impl Summary {
    /// Fails unless the whole trace was read, since a time would then mean nothing.
    pub fn of(trace: &Trace, json: &str) -> Result<Self> {
        let mut summary: Self = serde_json::from_str(json)?;
        ensure!(summary.warnings.is_empty(), "Raceway warns: {}", summary.warnings.join("\n"));
        same("lanes", summary.lanes, trace.lanes)?;
        summary.routines.retain(|routine| summary.layers.iter().any(|it| it.primary && it.id == routine.layer));
        Ok(summary)
    }

    pub fn calls(&self) -> u64 {
        self.routines.iter().filter_map(|routine| routine.calls).sum()
    }
}

pub fn same<T: PartialEq + std::fmt::Debug>(what: &str, ours: T, theirs: T) -> Result<()> {
    ensure!(ours == theirs, "{what}: Raceway has {ours:?}, against {theirs:?}");
    Ok(())
}
