//! Runs of one problem on different numbers of lanes.

use raceway_core::analysis::efficiencies;
use raceway_core::query::{Scope, profile};
use raceway_core::{LayerId, Sheet, Value};

use super::{Comparison, Row};
use crate::names;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScalingPoint {
    pub run: usize,
    pub lanes: usize,
    /// The baseline's elapsed time over this run's.
    pub speed_up: f64,
    /// The speed-up over the ideal one, which is that of the lanes.
    pub efficiency: f64,
}

#[derive(Debug)]
pub struct Scaling {
    /// For each run with an elapsed time, the fewest lanes first.
    pub points: Vec<ScalingPoint>,
    /// A row for each point, with the efficiencies of the POP centre.
    pub runs: Sheet,
    /// The routines whose total grows from the fewest lanes to the most, as indexes in the comparison's rows.
    pub growing: Vec<usize>,
    /// A row for each of those.
    pub routines: Sheet,
}

impl Scaling {
    /// The column of `runs` from which on its figures have these stable names in JSON output.
    pub const FIRST_FIGURE: usize = 3;
    pub const FIGURE_KEYS: [&str; 7] =
        ["speed_up", "efficiency", "load_balance", "communication", "parallel", "computation_scaling", "global"];

    pub fn new(comparison: &Comparison) -> Self {
        let mut order: Vec<_> = (0..comparison.names.len()).collect();
        order.sort_by_key(|&run| comparison.lanes(run));
        let point = |&run: &usize| {
            let (lanes, speed_up) = (comparison.lanes(run), 1.0 / (1.0 + comparison.slowdown(run)?));
            Some(ScalingPoint {
                run,
                lanes,
                speed_up,
                efficiency: speed_up * comparison.lanes(0) as f64 / lanes as f64,
            })
        };
        let points: Vec<_> = order.iter().filter_map(point).collect();

        let (fewest, most) = (order[0], order[order.len() - 1]);
        let growth = |row: &Row| comparison.exclusive(row, most) - comparison.exclusive(row, fewest);
        let grows = |&row: &usize| growth(&comparison.rows[row]) > 0.0 && !comparison.has_equal_lanes();
        let mut growing: Vec<_> = (0..comparison.rows.len()).filter(grows).collect();
        growing.sort_by(|&one, &other| growth(&comparison.rows[other]).total_cmp(&growth(&comparison.rows[one])));

        let totals = order.iter().map(|&run| (comparison.names[run].clone(), "Exclusive, summed over lanes"));
        let own = [
            ("Routine whose total grows", "With perfect scaling, none does"),
            ("Growth", "From the fewest lanes to the most"),
        ];
        let mut routines = Sheet::new(own.map(|(title, meaning)| (title.into(), meaning)).into_iter().chain(totals));
        for row in growing.iter().map(|&row| &comparison.rows[row]) {
            let own = [names::full(&comparison.routine(row).name).into_owned().into(), comparison.amount(growth(row))];
            routines.push(
                own.into_iter().chain(order.iter().map(|&run| comparison.amount(comparison.exclusive(row, run)))),
            );
        }
        Self { runs: runs(comparison, &points), points, growing, routines }
    }
}

fn runs(comparison: &Comparison, points: &[ScalingPoint]) -> Sheet {
    let mut sheet = Sheet::new([
        ("Run", "The runs, the fewest lanes first"),
        ("Lanes", "The lanes that count"),
        ("Elapsed", "The length of the period"),
        ("Speed-up", "The baseline's elapsed time over this run's"),
        ("Efficiency", "The speed-up over the ideal one"),
        ("Balance", "Load balance: the mean useful time of a lane over the largest"),
        ("Comm.", "Communication efficiency: the largest useful time of a lane over the elapsed time"),
        ("Parallel", "Parallel efficiency: load balance × communication efficiency"),
        ("Computation", "Computation scaling: the baseline's total useful time over this run's"),
        ("Global", "Global efficiency: parallel efficiency × computation scaling"),
    ]);
    let of_run = |index: usize| {
        let (run, scope) = (&comparison.matching.runs[index], &comparison.scopes[index]);
        match scope.layer {
            LayerId::PRIMARY => efficiencies(run, &comparison.profiles[index]),
            _ => efficiencies(run, &profile(run, &Scope { layer: LayerId::PRIMARY, ..scope.clone() })),
        }
    };
    let all: Vec<_> = (0..comparison.names.len()).map(of_run).collect();
    for &ScalingPoint { run, lanes, speed_up, efficiency } in points {
        let own = all[run].first();
        let scaling = own.and_then(|own| Some(own.scaling(all[0].iter().find(|base| base.kind == own.kind)?)));
        let shares = [
            Some(efficiency),
            own.map(|own| own.load_balance),
            own.map(|own| own.communication),
            own.map(|own| own.parallel),
            scaling.map(|scaling| scaling.computation),
            scaling.map(|scaling| scaling.global),
        ];
        let elapsed = comparison.elapsed_ns(run).map_or(Value::Missing, Value::Time);
        let own = [comparison.names[run].clone().into(), Value::Count(lanes as i64), elapsed, Value::Amount(speed_up)];
        sheet.push(own.into_iter().chain(shares.map(|share| share.map_or(Value::Missing, Value::Share))));
    }
    sheet
}
