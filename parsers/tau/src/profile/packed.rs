//! `.ppk`, as `paraprof --pack` writes it: a gzipped row of big-endian lists, each with a 32-bit count before it.

use std::path::{Path, PathBuf};

use nom::bytes::complete::{tag, take};
use nom::combinator::{all_consuming, cond};
use nom::multi::{length_count, length_data};
use nom::number::complete::{be_f64, be_u16, be_u32};
use nom::{IResult, Parser};
use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress, Statistics};
use raceway_parsing::{Input, files, inflated_head};

use super::data::{Measurement, Profile, Row};
use super::layers;

const MAGIC: &[u8] = b"\0P\0P\0K";
const NEWEST_VERSION: u32 = 2;
/// Each thread has a list for each metric, however few bytes it takes itself.
const MOST_METRICS: usize = 1024;

pub struct PackedProfile;

impl Format for PackedProfile {
    fn id(&self) -> &'static str {
        "tau-ppk"
    }

    fn name(&self) -> &'static str {
        "ParaProf packed profile"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        inflated_head(head).starts_with(MAGIC).then(|| file.into())
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        files::expect(progress, [path]);
        let mut content = Vec::new();
        let ending = Input::open_plain_or_gzip(path, progress)?.read_all(&mut content)?;
        let no_threads = || LoadError::damaged(path, "it ends or stops making sense before its first thread");
        let (rest, (_, version, oldest_reader, header)) = preamble(&content).map_err(|_| no_threads())?;
        if oldest_reader > NEWEST_VERSION {
            return Err(LoadError::unsupported(path, format!("it is in version {version} of the packed format")));
        }

        let metadata = cond(version >= 2, metadata).parse(header).ok().and_then(|(_, all)| all).unwrap_or_default();
        let mut profile = Profile { metadata, ..Profile::default() };
        let (mut rest, (names, threads)) =
            (|input| Names::read(input, &profile), be_u32).parse(rest).map_err(|_| no_threads())?;
        if names.metrics.len() > MOST_METRICS {
            return Err(LoadError::unsupported(path, format!("it has over {MOST_METRICS} metrics")));
        }
        let mut damage = ending.damage();
        for read in 0..threads {
            let Ok((after, Some(measurements))) = names.thread(rest) else {
                damage = Some(format!("is cut off or damaged after {read} of its {threads} threads"));
                break;
            };
            profile.measurements.extend(measurements);
            rest = after;
        }
        if profile.measurements.is_empty() {
            return Err(no_threads());
        }
        run.warn_each(damage.map(|damage| format!("{} {damage}.", path.display())));
        drop(content);
        layers::build(profile, run);
        Ok(())
    }
}

type Preamble<'a> = (&'a [u8], u32, u32, &'a [u8]);

/// The magic, the version, the oldest version of a reader that can read it, and the header.
fn preamble(input: &[u8]) -> IResult<&[u8], Preamble<'_>> {
    (tag(MAGIC), be_u32, be_u32, length_data(be_u32)).parse(input)
}

fn string(input: &[u8]) -> IResult<&[u8], String> {
    length_data(be_u16).map(|bytes| String::from_utf8_lossy(bytes).into()).parse(input)
}

/// What all threads share, then the first thread's own.
fn metadata(header: &[u8]) -> IResult<&[u8], Vec<(String, String)>> {
    let pairs = || length_count(be_u32, (string, string));
    let threads = length_count(be_u32, (be_u32, be_u32, be_u32, pairs()));
    let (rest, (_extension, mut shared, threads)) =
        all_consuming((length_data(be_u32), pairs(), threads)).parse(header)?;
    shared.extend(threads.into_iter().take(1).flat_map(|(.., own)| own));
    Ok((rest, shared))
}

/// The profile's numbers for the file's indexes.
struct Names {
    metrics: Vec<String>,
    timers: Vec<u32>,
    user_events: Vec<u32>,
}

impl Names {
    fn read<'a>(input: &'a [u8], profile: &Profile) -> IResult<&'a [u8], Self> {
        let strings = || length_count(be_u32, string);
        let functions = length_count(be_u32, (string, length_count(be_u32, be_u32)));
        let (rest, (metrics, groups, functions, user_events)) =
            (strings(), strings(), functions, strings()).parse(input)?;
        let timers = functions.iter().map(|(name, own_groups)| {
            let own_groups: Vec<_> =
                own_groups.iter().filter_map(|&group| groups.get(group as usize).map(String::as_str)).collect();
            profile.dictionary.timer(name.as_bytes(), own_groups.join("|").as_bytes())
        });
        let user_events = user_events.iter().map(|name| profile.dictionary.user_event(name.as_bytes())).collect();
        Ok((rest, Self { metrics, timers: timers.collect(), user_events }))
    }

    /// A measurement for each metric, or `None` if an index is out of range.
    fn thread<'a>(&self, input: &'a [u8]) -> IResult<&'a [u8], Option<Vec<Measurement>>> {
        let function = (be_u32, be_f64, be_f64, take(16 * self.metrics.len()));
        // Unlike in the other encodings, the minimum comes before the maximum.
        let event = (be_u32, be_u32, be_f64, be_f64, be_f64, be_f64);
        let thread = (be_u32, be_u32, be_u32).map(<[u32; 3]>::from);
        let (rest, (thread, functions, events)) =
            (thread, length_count(be_u32, function), length_count(be_u32, event)).parse(input)?;

        let measurement = |(index, metric): (usize, &String)| {
            let rows = functions.iter().map(|&(timer, calls, child_calls, values): &(_, _, _, &[u8])| {
                let value = |nth: usize| f64::from_be_bytes(values.as_chunks().0[2 * index + nth]);
                let (exclusive, inclusive) = (value(0), value(1));
                Some(Row { timer: *self.timers.get(timer as usize)?, calls, child_calls, exclusive, inclusive })
            });
            let user_events = events.iter().map(|&(event, count, min, max, mean, squares)| {
                Some((
                    *self.user_events.get(event as usize)?,
                    Statistics::from_sum_of_squares(count.into(), min, max, mean, squares),
                ))
            });
            Some(Measurement {
                thread,
                metric: metric.clone(),
                rows: rows.collect::<Option<_>>()?,
                user_events: user_events.collect::<Option<_>>()?,
            })
        };
        Ok((rest, self.metrics.iter().enumerate().map(measurement).collect()))
    }
}
