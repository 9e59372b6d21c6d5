//! A diagnosis for other programs.

use raceway_core::analysis::{Diagnosis, Efficiency, Finding};
use raceway_core::{LaneId, LayerId, Run, Value};
use raceway_view::findings::{figures, left_out, lost_share, sentence, title, verdict};
use raceway_view::sheet::delimited;
use serde_json::{Map, json};

const KEYS: [&str; 13] = [
    "kind",
    "routine",
    "lane",
    "peer",
    "cost_ns",
    "lost_ns",
    "lost_share",
    "start_ns",
    "duration_ns",
    "cause",
    "doubt",
    "title",
    "text",
];

fn values<'a>(run: &'a Run, diagnosis: &Diagnosis, finding: &Finding) -> [Value<'a>; KEYS.len()] {
    let lane = |lane: LaneId| Value::Count(lane.0.into());
    let index = |index: usize| Value::Count(index as i64);
    let values = [
        Some(finding.kind().into()),
        finding.evidence.routine.map(|id| run.layer(LayerId::PRIMARY).routine(id).name.as_str().into()),
        finding.lane.map(lane),
        finding.waited().map(|waited| lane(waited.peer)),
        Some(Value::Time(finding.cost_ns)),
        Some(Value::Time(finding.lost_ns)),
        Some(Value::Share(lost_share(diagnosis, finding))),
        finding.evidence.range.map(|range| Value::Time(range.start - run.origin())),
        finding.evidence.range.map(|range| Value::Time(range.duration())),
        finding.cause.map(index),
        finding.doubt.map(index),
        Some(title(run, finding).into()),
        Some(sentence(run, finding).into()),
    ];
    values.map(|value| value.unwrap_or(Value::Missing))
}

pub fn json(run: &Run, diagnosis: &Diagnosis) -> serde_json::Value {
    let of_kind = |efficiency: &Efficiency| {
        let own = [
            ("kind", json!(efficiency.kind.id())),
            ("lanes", json!(efficiency.lanes)),
            ("useful_ns", json!(efficiency.useful_ns)),
        ];
        let figures = figures(efficiency, diagnosis.hybrid).into_iter().map(|figure| (figure.key, json!(figure.value)));
        own.into_iter().chain(figures).map(|(key, value)| (key.into(), value)).collect::<Map<_, _>>()
    };
    let findings = diagnosis.findings.iter().map(|finding| {
        let values = values(run, diagnosis, finding).map(|value| json!(value));
        KEYS.map(String::from).into_iter().zip(values).collect::<Map<_, _>>()
    });
    let path = diagnosis.critical_path.iter().flat_map(|path| &path.routines).map(|&(id, ns)| {
        let routine = run.layer(LayerId::PRIMARY).routine(id);
        json!({"routine": routine.name, "class": routine.class.id(), "ns": ns})
    });
    json!({
        "start_ns": diagnosis.range.start - run.origin(),
        "duration_ns": diagnosis.range.duration(),
        "efficiency": diagnosis.efficiencies.first().map(of_kind),
        "efficiencies": diagnosis.efficiencies.iter().map(of_kind).collect::<Vec<_>>(),
        "findings": findings.collect::<Vec<_>>(),
        "verdict": verdict(run, diagnosis),
        "critical_path": path.collect::<Vec<_>>(),
        "left_out": diagnosis.left_out.iter().map(|&reason| left_out(reason)).collect::<Vec<_>>(),
        "warnings": run.warnings,
    })
}

pub fn csv(run: &Run, diagnosis: &Diagnosis) -> std::io::Result<Vec<u8>> {
    delimited(b',', KEYS, diagnosis.findings.iter().map(|finding| values(run, diagnosis, finding)))
}
