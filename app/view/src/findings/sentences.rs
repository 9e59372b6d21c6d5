//! One plain sentence for each finding, with its numbers.

use raceway_core::analysis::{Detail, Finding, Idlers, PROBE_NS, SPARK_NS, SparkFate, Waited};
use raceway_core::{Class, LayerId, Run};

use super::routine_name;
use crate::names;
use crate::units::{bytes, count, counted, duration, percent};

pub fn sentence(run: &Run, finding: &Finding) -> String {
    let cost = duration(finding.cost_ns);
    let lane = finding.lane.map(|lane| names::lane(run, lane)).unwrap_or_default();
    let routine = finding.evidence.routine.map_or_else(|| "useful work".into(), |id| routine_name(run, id));
    match finding.detail {
        Detail::Imbalance { most_ns, mean_ns, moving_steps: None } => {
            let (most, mean) = (duration(most_ns), duration(mean_ns));
            let costs = match finding.evidence.routine {
                Some(_) => format!(", which costs {cost}"),
                None => format!("; {cost} of the difference is in no single routine"),
            };
            format!("{lane} spends {most} in {routine} and the mean lane {mean}{costs}.")
        }
        Detail::Imbalance { moving_steps: Some(steps), .. } => format!(
            "The lane with the most {} changes over {}, which costs {cost} that the totals hide; {lane} holds up the \
             others most.",
            if finding.evidence.routine.is_some() { format!("time in {routine}") } else { routine },
            counted(steps, "step")
        ),
        Detail::LateSender(waited) => for_message(run, waited, &format!("{lane} waits {cost}"), &routine, "sender"),
        Detail::LateReceiver(waited) => for_message(run, waited, &format!("{lane} waits {cost}"), &routine, "receiver"),
        Detail::CollectiveWait(waited) => format!(
            "Lanes wait {cost} in all in {routine} for the last to enter; for {} of that it is {}.",
            percent(waited.peer_share),
            peer(run, waited)
        ),
        Detail::SerialPhase { idlers, duration_ns, ref others } => {
            let others: Vec<_> = others.iter().map(|&id| routine_name(run, id)).collect();
            let others = if others.is_empty() { String::new() } else { format!(" (also {})", others.join(", ")) };
            let idlers = match idlers {
                Idlers::Workers => "Most lanes do nothing useful",
                Idlers::Threads => "OpenMP threads are idle",
                Idlers::Accelerators => "All accelerators are idle",
            };
            let runner = if finding.lane.is_some() { format!("{lane} spends") } else { "a few spend".into() };
            format!("{idlers}, for {cost} in all, while {runner} {} in {routine}{others}.", duration(duration_ns))
        }
        Detail::Outlier { calls, longest_ns, usual_ns } => {
            let (longest, usual) = (duration(longest_ns), duration(usual_ns));
            match calls {
                1 => format!("A call of {routine} on {lane} takes {longest} itself, against a usual {usual}."),
                _ => format!(
                    "{} of {routine} take {cost} more than the usual {usual} each; the longest takes {longest}, on {lane}.",
                    counted(calls, "call")
                ),
            }
        }
        Detail::TinyTasks { count: tasks, mean_ns } => format!(
            "{} tasks such as {routine} take {} on average, and lanes spend {cost} in short gaps between them.",
            count(tasks),
            duration(mean_ns)
        ),
        Detail::TinyMessages { count: messages, mean_bytes } => format!(
            "{} messages of {} on average take {cost} to send and receive, most of it in {routine}.",
            count(messages),
            bytes(mean_bytes)
        ),
        Detail::TinySparks { count: sparks, mean_ns } => format!(
            "{} sparks run with at most {} of work each, and cost about {cost} at an assumed {} for each.",
            count(sparks),
            duration(mean_ns),
            duration(SPARK_NS)
        ),
        Detail::Gc { share, longest_ns, idle_ns } => {
            let is_notable = idle_ns > finding.cost_ns / 10;
            let idle =
                if is_notable { format!(" and keeps others idle for {}", duration(idle_ns)) } else { String::new() };
            format!(
                "Garbage collection takes {cost} over all lanes{idle}, {} of the time; the longest that a lane spends in one collection is {}.",
                percent(share),
                duration(longest_ns)
            )
        }
        Detail::Sparks { total, converted, commonest, commonest_count } => format!(
            "Of {} sparks, {} ran in parallel and {} {}, while lanes were idle for {cost} in all.",
            count(total),
            count(converted),
            count(commonest_count),
            match commonest {
                SparkFate::Fizzled => "fizzled, since their value was needed first",
                SparkFate::Overflowed => "overflowed the pool",
                SparkFate::Collected => "were collected, since nothing needed their value",
                SparkFate::Dud => "were duds, already evaluated",
            }
        ),
        Detail::ClockSkew { remaining_ns } if remaining_ns == finding.cost_ns => {
            format!("Effects come up to {cost} before their causes, so the lanes' clocks disagree by at least that.")
        }
        Detail::ClockSkew { remaining_ns } => format!(
            "The lanes' clocks are up to {cost} apart; waits and the critical path are corrected for that{}, but the \
             timeline and the efficiencies are not.",
            if remaining_ns > 0 { format!(", to within {} at best", duration(remaining_ns)) } else { String::new() }
        ),
        Detail::Flushes { count: flushes } => format!(
            "The tracer stops lanes for {cost} in all to write its buffer {}, most on {lane}; a larger buffer avoids that.",
            counted(flushes as usize, "time")
        ),
        Detail::LostData { share, left_out_lanes } => format!(
            "{} of the time was not recorded, most on {lane}{}.",
            percent(share),
            match left_out_lanes {
                0 => String::new(),
                lanes => format!(", so the efficiencies and imbalances leave out {}", counted(lanes, "lane")),
            }
        ),
        Detail::TinyRoutines { ref routines, calls } => format!(
            "Measuring {} calls of {}, most often {routine}, costs about {cost} at an assumed {} a call; a filter file \
             avoids that.",
            count(calls),
            counted(routines.len(), "tiny routine"),
            duration(PROBE_NS)
        ),
    }
}

fn for_message(run: &Run, waited: Waited, opening: &str, routine: &str, role: &str) -> String {
    let mostly =
        if waited.peer_share < 0.995 { format!("for {} of that ", percent(waited.peer_share)) } else { String::new() };
    let others = match waited.other_lanes {
        0 => String::new(),
        lanes => format!(", like {}", counted(lanes, "more lane")),
    };
    format!(
        "{opening} in {} of {routine}{others}; {mostly}the late {role} is {}.",
        counted(waited.calls, "call"),
        peer(run, waited)
    )
}

/// The lane that was waited for, and what it was doing.
fn peer(run: &Run, waited: Waited) -> String {
    let doing = waited.peer_routine.map(|id| match run.layer(LayerId::PRIMARY).routine(id).class {
        Class::Waiting => format!(", which is itself waiting in {}", routine_name(run, id)),
        Class::Idle => ", which is in no routine meanwhile".into(),
        _ => format!(", which is still in {}", routine_name(run, id)),
    });
    format!("{}{}", names::lane(run, waited.peer), doing.unwrap_or_default())
}
