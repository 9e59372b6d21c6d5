//! Which lanes have the same job, and can so be held against each other.

use super::study::{Study, total};
use crate::{Class, LaneId, LaneKind, Nanos, RoutineId};

/// Each job takes a pass over the lanes that are left. Real programs have one or two.
const MOST_JOBS: usize = 8;

pub struct Crews {
    /// The CPU lanes that work side by side. An OpenMP team is here by its master, and helper threads are not.
    pub leaders: Vec<LaneId>,
    /// The OpenMP threads of each process, the master first, in lane order.
    pub teams: Vec<Vec<LaneId>>,
    /// Sets of two or more leaders, or of accelerators, that run the same routines.
    pub jobs: Vec<Vec<LaneId>>,
    /// By routine: how many leaders run it.
    runners: Vec<usize>,
}

impl Crews {
    pub fn of(study: &Study) -> Self {
        let group = |lane: LaneId| study.run.lane(lane).group;
        // The master may be missing from the selection.
        let is_first = |lane: LaneId| group(lane).is_none() || lane.0 == 0 || group(LaneId(lane.0 - 1)) != group(lane);
        let runs_openmp = |lane: &LaneId| study.sheet(*lane).rows.iter().any(|row| study.is_openmp(row.routine));
        let (mut leaders, mut teams) = (Vec::new(), Vec::new());
        for process in study.recorded(LaneKind::Cpu).chunk_by(|&a, &b| group(a).is_some() && group(a) == group(b)) {
            let (threads, rest): (Vec<_>, Vec<_>) =
                process[1..].iter().copied().partition(|lane| is_first(process[0]) && runs_openmp(lane));
            leaders.push(process[0]);
            leaders.extend(rest);
            if !threads.is_empty() {
                teams.push([&process[..1], &threads].concat());
            }
        }

        let mut jobs = by_job(study, &leaders);
        if let Some(main) = jobs.iter_mut().max_by_key(|job| study.class_time(job, Class::Useful)) {
            let is_spare = |lane| study.sheet(lane).times[Class::Useful] == 0;
            leaders.retain(|&lane| is_first(lane) || is_spare(lane) || main.binary_search(&lane).is_ok());
            // A worker that was given nothing at all is the plainest imbalance. A silent thread may be a helper.
            main.extend(leaders.iter().filter(|&&lane| is_first(lane) && is_spare(lane)));
            main.sort_unstable();
        }
        jobs.retain(|job| job.iter().any(|lane| leaders.binary_search(lane).is_ok()));
        // Streams of one process share its device, so it does not matter which of them gets the work.
        let are_apart =
            |job: &Vec<LaneId>| job.windows(2).all(|pair| group(pair[0]).is_none() || group(pair[0]) != group(pair[1]));
        jobs.extend(by_job(study, study.recorded(LaneKind::Accelerator)).into_iter().filter(are_apart));
        jobs.retain(|job| job.len() > 1);
        let mut runners = vec![0; study.layer.routines.len()];
        leaders.iter().flat_map(|&lane| &study.sheet(lane).rows).for_each(|row| runners[row.routine.index()] += 1);
        Self { leaders, teams, jobs, runners }
    }

    /// Whether at most half of the leaders run a routine at all.
    pub fn is_left_to_few(&self, routine: RoutineId) -> bool {
        self.runners[routine.index()] * 2 <= self.leaders.len()
    }

    /// How many lanes stand still while `lane` waits in `routine`: outside OpenMP, a master holds up its team.
    pub fn width(&self, study: &Study, lane: LaneId, routine: RoutineId) -> Nanos {
        if study.is_openmp(routine) { 1 } else { self.team_size(lane) }
    }

    /// 1 for any lane but a master.
    pub fn team_size(&self, lane: LaneId) -> Nanos {
        self.teams.binary_search_by_key(&lane, |team| team[0]).map_or(1, |index| self.teams[index].len() as Nanos)
    }
}

/// Takes a typical lane, and with it all that run the routines which make up most of its work. Repeats with the rest.
fn by_job(study: &Study, lanes: &[LaneId]) -> Vec<Vec<LaneId>> {
    let useful = |lane: &LaneId| study.sheet(*lane).times[Class::Useful];
    let mut left: Vec<_> = lanes.iter().copied().filter(|lane| useful(lane) > 0).collect();
    left.sort_by_key(useful);
    let mut jobs = Vec::new();
    while let Some(&typical) = left.get(left.len() / 2).filter(|_| jobs.len() < MOST_JOBS) {
        let has_same_job = |lane: &mut LaneId| {
            let mut own = study.sheet(*lane).rows.iter().map(|row| row.routine).peekable();
            let shared = study.useful_rows(typical).filter(|row| {
                while own.next_if(|&routine| routine < row.routine).is_some() {}
                own.peek() == Some(&row.routine) || study.is_thread(row.routine)
            });
            *lane == typical || total(shared.map(|row| row.ns)) >= useful(&typical) / 2
        };
        let mut job: Vec<_> = left.extract_if(.., has_same_job).collect();
        job.sort_unstable();
        jobs.push(job);
    }
    jobs
}
