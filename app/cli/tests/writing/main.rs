//! What the terminal tool writes, as other programs read it.
//!
//! The ignored tests need `otf2-print` and `duckdb` on the path, and `RACEWAY_CORPUS` set to a folder of real traces.

mod chrome;
mod files;
mod help;
mod otf2;
mod parquet;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use raceway_core::{Progress, Run};
use serde_json::Value;

const TOOL: &str = env!("CARGO_BIN_EXE_raceway-cli");

/// Relative paths start in the folder of examples.
fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../resources/examples")
}

fn tool(arguments: &[&str]) -> Command {
    let mut command = Command::new(TOOL);
    command.current_dir(examples()).args(arguments);
    command
}

/// The standard output of a command that must succeed.
#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into()
}

fn load(path: impl AsRef<Path>) -> Run {
    raceway_formats::find_runs(&examples().join(path)).unwrap()[0].load(&Progress::default()).unwrap()
}

/// A run, or a cut of it.
#[derive(Debug)]
struct Sample {
    /// The path and the options.
    arguments: Vec<String>,
    summary: Value,
}

impl Sample {
    fn new(arguments: Vec<String>) -> Option<Self> {
        let output = tool(&["summary", "--json"]).args(&arguments).output().unwrap();
        output.status.success().then(|| Self { arguments, summary: serde_json::from_slice(&output.stdout).unwrap() })
    }

    fn is_whole(&self) -> bool {
        self.arguments.len() == 1
    }

    /// The middle third of its time, on the later half of its lanes. A profile has none.
    fn cut(&self) -> Option<Self> {
        let [start, duration, lanes] =
            ["start_ns", "duration_ns", "lanes"].map(|key| self.summary[key].as_i64().unwrap());
        let [from, to] = [1, 2].map(|thirds| start + duration * thirds / 3);
        let options =
            [format!("--from={from}ns"), format!("--to={to}ns"), format!("--lanes={}-{}", lanes / 2, lanes - 1)];
        Self::new([&self.arguments[..], &options].concat())
    }

    /// Whether its primary layer consists of spans alone, so that a trace has all of it.
    fn is_trace(&self) -> bool {
        let format = self.summary["format"].as_str().unwrap();
        let has_unplaced_calls = format == "qrm-svg" && self.summary["utilization"][0]["unknown_ns"] != 0;
        !["tau-profile", "tau-snapshot", "tau-ppk", "charm-summary"].contains(&format) && !has_unplaced_calls
    }

    /// Whether a call is one span. Those of lightweight threads, for one, pause and resume.
    fn has_whole_calls(&self) -> bool {
        !["ghc-eventlog", "eden-parevents", "charm-projections"].contains(&self.summary["format"].as_str().unwrap())
    }

    fn matched_messages(&self) -> u64 {
        load(&self.arguments[0]).events.messages.matched.len() as u64
    }

    fn export(&self, format: &str, out: &Path, options: &[&str]) {
        output_of(tool(&["export", "--format", format]).args(&self.arguments).args(options).arg("-o").arg(out));
    }

    fn routines(&self) -> &[Value] {
        self.summary["routines"].as_array().unwrap()
    }

    /// Holds `found` against the table of the primary layer.
    #[track_caller]
    fn assert_totals(&self, mut found: Totals) {
        let mut expected = primary_totals(&self.summary);
        for totals in [&mut expected, &mut found] {
            totals.values_mut().filter(|_| !self.has_whole_calls()).for_each(|[.., calls]| *calls = 0);
            totals.retain(|_, values| *values != [0; 3]);
        }
        assert_eq!(found, expected, "{:?}", self.arguments);
    }
}

/// By name: exclusive time, inclusive time and calls.
type Totals = BTreeMap<String, [i64; 3]>;

fn primary_totals(summary: &Value) -> Totals {
    let mut totals = Totals::new();
    for row in summary["routines"].as_array().unwrap().iter().filter(|row| row["layer"] == summary["layers"][0]["id"]) {
        let sums = totals.entry(row["name"].as_str().unwrap().into()).or_default();
        for (sum, key) in sums.iter_mut().zip(["exclusive_ns", "inclusive_ns", "calls"]) {
            *sum += row[key].as_i64().unwrap_or(0);
        }
    }
    totals
}

/// Adds up enters and leaves in the plainest way.
#[derive(Default)]
struct Replay {
    /// By lane: the time of the latest event, and the open spans.
    lanes: BTreeMap<i64, (i64, Vec<(String, i64)>)>,
    totals: Totals,
}

impl Replay {
    /// A leave has no name.
    fn step(&mut self, lane: i64, time: i64, entered: Option<&str>) {
        let (latest, stack) = self.lanes.entry(lane).or_default();
        assert!(time >= *latest);
        if let Some((innermost, _)) = stack.last() {
            self.totals.get_mut(innermost).unwrap()[0] += time - *latest;
        }
        *latest = time;
        if let Some(name) = entered {
            self.totals.entry(name.into()).or_default()[2] += 1;
            return stack.push((name.into(), time));
        }
        let (name, start) = stack.pop().unwrap();
        if stack.iter().all(|(outer, _)| *outer != name) {
            self.totals.get_mut(&name).unwrap()[1] += time - start;
        }
    }

    fn finish(self) -> Totals {
        assert!(self.lanes.values().all(|(_, stack)| stack.is_empty()));
        self.totals
    }
}

fn folders_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
}

/// The run in each folder that has one, whole and cut.
fn samples_in(folders: impl Iterator<Item = PathBuf>) -> Vec<Sample> {
    let whole = folders.filter_map(|folder| Sample::new(vec![folder.to_str().unwrap().into()]));
    let samples: Vec<_> = whole.flat_map(|sample| [sample.cut(), Some(sample)]).flatten().collect();
    assert!(samples.iter().filter(|sample| sample.is_trace() && !sample.is_whole()).count() >= 15);
    samples
}

fn fixtures() -> &'static [Sample] {
    static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
        let fixtures = examples().join("../../parsers/registry/tests/fixtures");
        samples_in(folders_in(&examples()).chain(folders_in(&fixtures)))
    });
    &SAMPLES
}

fn corpus() -> &'static [Sample] {
    static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
        let corpus = PathBuf::from(std::env::var_os("RACEWAY_CORPUS").expect("RACEWAY_CORPUS is set"));
        samples_in(folders_in(&corpus).flat_map(|family| folders_in(&family)))
    });
    &SAMPLES
}
