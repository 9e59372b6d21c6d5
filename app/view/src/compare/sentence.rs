//! A comparison in one sentence. It speaks of exclusive time per worker, whose changes add up to that of elapsed time.

use super::changes::weight;
use super::{Cause, Comparison, Row, Stage};
use crate::{names, sheet, units};

/// A stage is named if it changed by this part of the largest change, and a second routine by this part of the first.
const NOTABLE_STAGE: f64 = 0.2;
const NOTABLE_ROUTINE: f64 = 0.5;
/// Work is the likely cause of the rest, so it is named sooner.
const NOTABLE_WORK: f64 = 0.02;

impl Comparison {
    /// How a run differs from the baseline.
    pub fn sentence(&self, run: usize) -> String {
        let net = Stage::ALL.map(|stage| self.rows_in(stage).map(|row| self.growth(row, run)).sum::<f64>());
        let largest = net.iter().fold(0.0, |largest: f64, net| largest.max(net.abs()));
        let notable = Stage::ALL.into_iter().zip(net).filter(|&(stage, net)| {
            net.abs() > largest * if stage == Stage::Work { NOTABLE_WORK } else { NOTABLE_STAGE }
        });
        let mut clauses: Vec<_> = notable.map(|(stage, net)| self.clause(run, stage, net)).collect();
        let last = clauses.pop().unwrap_or("nothing changed on balance".into());
        let others = clauses.iter().map(|clause| format!("{clause}; ")).collect::<String>();
        let metric = match self.is_time() {
            true => String::new(),
            false => format!(" and in {}", names::printable(&self.matching.layer(0).info.name)),
        };
        format!(
            "{}: per worker{metric}, {others}{}{last}.",
            self.opening(run),
            if others.is_empty() { "" } else { "and " }
        )
    }

    fn rows_in(&self, stage: Stage) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| Stage::of(self.routine(row).class) == stage)
    }

    fn opening(&self, run: usize) -> String {
        let (name, baseline) = (&self.names[run], &self.names[0]);
        let Some(((before, after), slowdown)) = self.elapsed_ns(0).zip(self.elapsed_ns(run)).zip(self.slowdown(run))
        else {
            return format!("{name} against {baseline}");
        };
        let relation = match slowdown {
            _ if after == before => "as long as".into(),
            1.0.. => format!("{} times as long as", units::number(1.0 + slowdown)),
            0.0.. => format!("{} longer than", units::percent(slowdown)),
            ..=-0.5 => format!("{} times as fast as", units::number(1.0 / (1.0 + slowdown))),
            _ => format!("{} less than", units::percent(-slowdown)),
        };
        let on = |run| match self.has_equal_lanes() {
            true => String::new(),
            false => format!(" on {}", units::counted(self.lanes(run), "lane")),
        };
        let [before, after] = [before, after].map(units::duration);
        format!("{name} took {after}{}, {relation} {baseline} ({before}{})", on(run), on(0))
    }

    pub fn has_equal_lanes(&self) -> bool {
        (1..self.names.len()).all(|run| self.lanes(run) == self.lanes(0))
    }

    fn clause(&self, run: usize, stage: Stage, net: f64) -> String {
        let verb = if net > 0.0 { "grew" } else { "fell" };
        let clause = format!("{} {verb} by {}", stage.name().to_lowercase(), sheet::text(&self.amount(net.abs())));
        let weight = |row: &Row| weight(self.per_worker(row, 0), self.per_worker(row, run));
        let mut rows: Vec<_> = self.rows_in(stage).filter(|row| self.growth(row, run) * net > 0.0).collect();
        rows.sort_by(|one, other| weight(other).total_cmp(&weight(one)));
        let most = [2, 1, 1, 1, 0, 0][stage as usize];
        let named = rows.iter().take(most).take_while(|row| weight(row) >= NOTABLE_ROUTINE * weight(rows[0]));
        let named: Vec<_> = named.map(|row| self.mention(row, run, stage)).collect();
        if named.is_empty() { clause } else { format!("{clause}, led by {}", named.join(" and ")) }
    }

    fn mention(&self, row: &Row, run: usize, stage: Stage) -> String {
        let (name, growth) = (names::short(&self.routine(row).name), self.growth(row, run));
        if stage != Stage::Work {
            return name;
        }
        let per_worker = |run| {
            Some([self.counted(row, run)?.totals.calls as f64 / self.lanes(run) as f64, self.per_worker(row, run)])
        };
        let cause = per_worker(0).zip(per_worker(run)).and_then(|(before, after)| Cause::of(before, after));
        let why = match (row.sides[0], row.sides[run]) {
            (None, _) => Some("new".into()),
            (_, None) => Some("gone".into()),
            _ => cause.map(|cause| cause.text(growth > 0.0, self.is_time())),
        };
        format!(
            "{name} ({}{})",
            sheet::signed(&self.amount(growth)),
            why.map(|why| format!(", {why}")).unwrap_or_default()
        )
    }
}
