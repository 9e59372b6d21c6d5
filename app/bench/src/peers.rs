//! The programs that Raceway is timed against, and the totals that it must share with them.

use std::collections::HashMap;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::bench::{Bench, Trace};
use crate::measure::{Usage, output_of};
use crate::programs::{COUNT_GHC, COUNT_OTF2, installed};
use crate::summary::{Summary, same};

#[derive(Clone, Copy)]
pub enum Peer {
    /// Over the text before compression.
    Md5sum,
    Libotf2,
    GhcEvents,
    Otfprofile,
    PjDump,
}

pub struct Race {
    pub raceway: Usage,
    pub summary: Summary,
    /// For each of the input's peers: its usage, and what it agreed on.
    pub peers: Vec<Result<(Usage, &'static str)>>,
}

/// Opens the trace in Raceway and its peers in turn.
pub fn race(bench: &Bench, trace: &Trace) -> Result<Race> {
    let plain = trace.input.plain.map(|plain| bench.trace(plain, 1.0)).transpose()?;
    let mut jobs = vec![bench.opening(trace).keeping_output()];
    // libotf2's time grows with the square of the number of lanes.
    let limit_seconds = 30 + (trace.bytes / 50e6) as u64;
    let mut enter = |peer: Peer| {
        let command = peer.command(bench, plain.as_ref().unwrap_or(trace))?;
        jobs.push(bench.job(command).keeping_output().stopping_after(limit_seconds));
        Ok(peer)
    };
    let entered: Vec<Result<_>> = trace.input.peers.iter().map(|&(peer, _)| enter(peer)).collect();
    let mut results = bench.repeat(3.0).each_in_turn(&mut jobs).into_iter().zip(&jobs);
    let mut next_result = || {
        let (usage, job) = results.next().context("a job has no result")?;
        anyhow::Ok((usage?, job.output()?))
    };
    let (raceway, json) = next_result()?;
    let summary = Summary::of(trace, &json)?;
    let mut check = |peer: Peer| {
        let (usage, output) = next_result()?;
        Ok((usage, peer.check(bench, trace, &summary, &output)?))
    };
    let peers = entered.into_iter().map(|entered| entered.and_then(&mut check)).collect();
    Ok(Race { raceway, summary, peers })
}

impl Peer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Md5sum => "`md5sum`",
            Self::Libotf2 => "libotf2",
            Self::GhcEvents => "ghc-events",
            Self::Otfprofile => "`otfprofile`",
            Self::PjDump => "`pj_dump`",
        }
    }

    fn command(self, bench: &Bench, trace: &Trace) -> Result<Command> {
        let (file, threads) = (trace.file.as_os_str(), bench.options.threads.to_string());
        let (mut command, arguments) = match self {
            Self::Md5sum => (installed("md5sum", "coreutils")?, trace.files.iter().map(|it| it.as_os_str()).collect()),
            Self::Libotf2 => (bench.programs.compiled(&COUNT_OTF2)?, vec![file, threads.as_ref()]),
            Self::GhcEvents => (bench.programs.compiled(&COUNT_GHC)?, vec![file]),
            Self::Otfprofile => {
                (installed("otfprofile", "otf-trace")?, vec!["--csv".as_ref(), "--notex".as_ref(), "-i".as_ref(), file])
            }
            Self::PjDump => (installed("pj_dump", "pajeng")?, vec![file]),
        };
        command.args(arguments);
        Ok(command)
    }

    /// Returns what was found equal.
    fn check(self, bench: &Bench, trace: &Trace, ours: &Summary, output: &str) -> Result<&'static str> {
        match self {
            Self::Md5sum => Ok(""),
            Self::Libotf2 => check_libotf2(ours, output).map(|()| "records, messages, routines"),
            Self::GhcEvents => {
                let theirs = named_numbers(output);
                same("records", ours.records, theirs("records"))?;
                for fact in ["mutator_ns", "gc_ns", "threads_created", "user_messages"] {
                    same(fact, ours.facts.get(fact).map_or(Some(0), |value| value.as_u64()), theirs(fact))?;
                }
                Ok("records, running and GC time")
            }
            Self::Otfprofile => {
                output_of(self.command(bench, trace)?.current_dir(&bench.scratch))?;
                let table = std::fs::read_to_string(bench.scratch.path().join("result.csv"))?;
                let sum = |kind: &str, column| {
                    let rows = table.lines().filter(|row| row.starts_with(kind));
                    rows.filter_map(|row| row.split(';').nth(column)?.parse::<u64>().ok()).sum::<u64>()
                };
                same("calls", ours.calls(), sum("FUNCTION;", 3))?;
                same("messages", (ours.messages.count, ours.messages.bytes), (sum("P2P;", 2), sum("P2P;", 4)))?;
                Ok("calls, messages")
            }
            Self::PjDump => {
                same("states", ours.calls(), output.lines().filter(|line| line.starts_with("State,")).count() as u64)?;
                Ok("states")
            }
        }
    }
}

/// Finds the number that follows a word.
fn named_numbers(text: &str) -> impl Fn(&str) -> Option<u64> {
    move |name| text.split_whitespace().skip_while(|&word| word != name).nth(1)?.parse().ok()
}

fn check_libotf2(ours: &Summary, output: &str) -> Result<()> {
    let (totals, rows) = output.split_once('\n').context("libotf2 gave no totals")?;
    let theirs = named_numbers(totals);
    same("records", ours.records, theirs("records"))?;
    same("messages", [ours.messages.count, ours.messages.bytes].map(Some), ["messages", "bytes"].map(theirs))?;
    same("routines", ours.routines.len(), rows.lines().count())?;
    let by_name: HashMap<_, _> = ours.routines.iter().map(|routine| (&*routine.name, routine)).collect();
    for row in rows.lines() {
        let [calls, inclusive, _, name] = row.split('\t').collect::<Vec<_>>()[..] else {
            bail!("libotf2 gave {row:?}")
        };
        let (routine, calls) = (by_name.get(name).with_context(|| format!("Raceway lacks {name}"))?, calls.parse()?);
        same(name, routine.calls, Some(calls))?;
        // Raceway rounds each timestamp to a nanosecond, and the peer only the sum.
        let (ours, theirs) = (routine.inclusive_ns.unwrap_or(0), inclusive.parse()?);
        ensure!(ours.abs_diff(theirs) <= calls, "{name}: Raceway has {ours} ns, against {theirs}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libotf2_may_differ_only_by_rounding() {
        let json = r#"{"lanes": 1, "records": 8, "start_ns": 0, "duration_ns": 100, "facts": {}, "warnings": [],
            "messages": {"count": 2, "bytes": 64}, "layers": [],
            "routines": [{"name": "main", "layer": "calls", "calls": 3, "inclusive_ns": 100}]}"#;
        let ours = serde_json::from_str(json).unwrap();
        let theirs = "locations 1 records 8 messages 2 bytes 64\n3\t103\t50\tmain\n";
        check_libotf2(&ours, theirs).unwrap();
        for (right, wrong) in [("s 8", "s 9"), ("64", "65"), ("\n3", "\n4"), ("103", "104"), ("main", "other")] {
            assert!(check_libotf2(&ours, &theirs.replace(right, wrong)).is_err(), "{wrong}");
        }
    }
}
