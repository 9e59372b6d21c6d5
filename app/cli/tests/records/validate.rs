use serde_json::{Value, json};

use crate::log::{GLOBAL, Record, create, fields, log, run, stop};
use crate::{MACHINES, own, own_logs, raceway, samples_with, verdicts_of_ghc_events};

fn verdicts(path: &std::path::Path) -> Vec<String> {
    let ran = raceway(&[&"validate", &path, &"--only", &MACHINES.join(",")]);
    assert_eq!(ran.status, i32::from(ran.out.contains(" invalid\n")), "{}", ran.errors);
    ran.out.lines().filter(|line| !line.starts_with(' ')).map(String::from).collect()
}

#[test]
fn the_first_bad_record_is_named_and_the_status_is_1() {
    let file = log(&[create(0, 1), create(0, 2), run(0, 1), run(0, 2), run(1, 2)]);
    let ran = raceway(&[&"validate", &file.path(), &"--only", &"threadrun,tasks"]);
    let why = "Thread 2 runs on a capability where thread 1 still runs.";
    let expected = format!("threadrun invalid\n  {why}\n  the record:   40: cap 0: running thread 2\ntasks valid\n");
    assert_eq!((ran.status, ran.out), (1, expected));

    let document: Value = serde_json::from_str(&raceway(&[&"validate", &file.path(), &"--json"]).out).unwrap();
    let records = json!([{"time_ns": 40, "lane": 0, "text": "running thread 2"}]);
    assert_eq!(document["checks"][3], json!({"name": "threadrun", "valid": false, "why": why, "records": records}));
    assert_eq!(document["valid"], false);
}

#[test]
fn whole_traces_pass_a_cut_one_fails_and_a_profile_is_refused() {
    for path in own_logs().into_iter().chain([own("resources/examples/mpi")]) {
        assert_eq!(raceway(&[&"validate", &path]).status, 0, "{path:?}");
    }
    let file = log(&[create(0, 1), run(0, 1)]);
    file.as_file().set_len(file.as_file().metadata().unwrap().len() - 5).unwrap();
    let ran = raceway(&[&"validate", &file.path()]);
    assert!(ran.status == 1 && ran.out.starts_with("files invalid") && ran.out.contains("is cut off"), "{}", ran.out);
    assert_eq!(raceway(&[&"validate", &own("resources/examples/tau")]).status, 2);
    assert_eq!(raceway(&[&"validate", &file.path(), &"--only", &"nesting"]).status, 2);
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_gets_the_verdicts_of_ghc_events() {
    let samples = samples_with("validate.txt");
    assert!(samples.len() >= 31);
    for sample in samples {
        let expected = std::fs::read_to_string(sample.join("validate.txt")).unwrap();
        assert_eq!(verdicts(&sample), Vec::from_iter(expected.lines()), "{sample:?}");
    }
}

/// A valid log that gives every machine work.
fn story() -> Vec<Record> {
    let task = |task, cap, kernel_thread| (GLOBAL, 55, fields(&[(task, 8), (cap, 2), (kernel_thread, 8)]));
    let wake = |cap, thread, on| (cap, 8, fields(&[(thread, 4), (on, 2)]));
    vec![
        task(1, 0, 7),
        task(2, 1, 8),
        create(0, 1),
        run(0, 1),
        create(1, 2),
        (1, 15, fields(&[(2, 4)])),
        run(1, 2),
        (1, 39, fields(&[(0, 2)])),
        stop(1, 2, 7, 0),
        wake(0, 2, 1),
        wake(1, 2, 1),
        (GLOBAL, 56, fields(&[(2, 8), (1, 2), (0, 2)])),
        stop(0, 1, 1, 0),
        (0, 4, fields(&[(1, 4), (1, 2)])),
        run(1, 2),
        (1, 38, vec![]),
        stop(1, 2, 5, 0),
        run(1, 1),
        stop(1, 1, 5, 0),
        (GLOBAL, 57, fields(&[(1, 8)])),
        task(3, 0, 7),
        (GLOBAL, 57, fields(&[(2, 8)])),
    ]
}

#[test]
#[ignore = "needs ghc-events"]
fn every_small_change_to_a_valid_log_gets_the_verdicts_of_ghc_events() {
    let changes: [fn(&mut Vec<Record>, usize); 6] = [
        |records, at| _ = records.remove(at),
        |records, at| records.insert(at, records[at].clone()),
        |records, at| records.push(records[at].clone()),
        |records, at| records.swap(at, at.saturating_sub(2)),
        |records, at| records[at].0 = u16::from(records[at].0 == 0),
        |records, at| records[at].0 = GLOBAL,
    ];
    assert_eq!(verdicts(log(&story()).path()), MACHINES.map(|machine| format!("{machine} valid")));
    let (mut seen, mut differences) = (std::collections::BTreeSet::new(), Vec::new());
    for (number, change) in changes.into_iter().enumerate() {
        for at in 0..story().len() {
            let mut records = story();
            change(&mut records, at);
            let file = log(&records);
            let (ours, theirs) = (verdicts(file.path()), verdicts_of_ghc_events(file.path()));
            let wrong = ours.iter().filter(|verdict| !theirs.contains(verdict));
            differences.extend(wrong.map(|verdict| format!("change {number} at {at}: {verdict}")));
            seen.extend(theirs);
        }
    }
    assert_eq!(differences, [""; 0]);
    assert_eq!(seen.len(), 2 * MACHINES.len(), "each machine both accepts and refuses");
}
