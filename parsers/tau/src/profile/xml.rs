//! `tauprofile.xml`, with all threads of a run, and `snapshot.N.C.T`, with the successive profiles of one.
//!
//! `<thread>` declares a lane, `<definitions>` gives ids to metrics, timers and user events for one thread or for all,
//! and `<profile>` has the numbers. Snapshots are cumulative, so only a thread's last counts. The statistics over
//! threads that TAU adds are skipped.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use raceway_core::build::RunBuilder;
use raceway_core::{Format, LoadError, Progress};
use raceway_parsing::{Input, files, inflated_head, text};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::data::{Dictionary, Measurement, Profile, Row, user_event_statistics};
use super::layers;
use super::markup::{Element, Elements};
use crate::threads::{ThreadId, split_name};

const ALL_THREADS: &[u8] = b"*";

pub struct XmlProfile;

fn snapshot_thread(name: &str) -> Option<ThreadId> {
    split_name(name.strip_suffix(".gz").unwrap_or(name)).filter(|(prefix, _)| *prefix == "snapshot").map(|(_, id)| id)
}

impl Format for XmlProfile {
    fn id(&self) -> &'static str {
        "tau-snapshot"
    }

    fn name(&self) -> &'static str {
        "TAU XML profile"
    }

    fn run_of(&self, file: &Path, head: &[u8]) -> Option<PathBuf> {
        text::without_bom(&inflated_head(head)).trim_ascii_start().strip_prefix(b"<profile_xml>")?;
        let is_snapshot = file.file_name()?.to_str().and_then(snapshot_thread).is_some();
        Some(if is_snapshot { file.with_file_name("snapshot.0.0.0") } else { file.into() })
    }

    fn load(&self, path: &Path, run: &mut RunBuilder, progress: &Progress) -> Result<(), LoadError> {
        let files = match path.file_name().and_then(|name| snapshot_thread(name.to_str()?)) {
            Some(_) => {
                files::list(files::folder_of(path), snapshot_thread)?.into_iter().map(|(_, path)| path).collect()
            }
            None => vec![path.to_path_buf()],
        };
        files::expect(progress, &files);
        let mut profile = Profile::default();
        let read: Vec<_> =
            files.par_iter().map(|path| read(path, &profile.dictionary, progress)).collect::<Result<_, _>>()?;
        run.warn_each(read.iter().filter_map(|file| file.warning.clone()));
        run.count("snapshots", "Snapshots of a thread", read.iter().map(|file| file.snapshots).max().unwrap_or(0));
        for file in read {
            profile.measurements.extend(file.measurements);
            profile.metadata = if profile.metadata.is_empty() { file.metadata } else { profile.metadata };
        }
        if profile.measurements.is_empty() {
            return Err(LoadError::damaged(path, "it ends before its first whole profile"));
        }
        layers::build(profile, run);
        Ok(())
    }
}

struct File {
    measurements: Vec<Measurement>,
    metadata: Vec<(String, String)>,
    snapshots: u64,
    warning: Option<String>,
}

#[derive(Default)]
struct Thread<'a> {
    id: Option<ThreadId>,
    metadata: Option<Element<'a>>,
    metrics: FxHashMap<i64, String>,
    timers: FxHashMap<i64, u32>,
    user_events: FxHashMap<i64, u32>,
    latest: Option<Element<'a>>,
    snapshots: u64,
}

fn read(path: &Path, dictionary: &Dictionary, progress: &Progress) -> Result<File, LoadError> {
    let mut content = Vec::new();
    let ending = Input::open_plain_or_gzip(path, progress)?.read_all(&mut content)?;
    let mut threads = BTreeMap::<&[u8], Thread>::new();
    let mut elements = Elements { rest: &content };
    for element in elements.by_ref() {
        let key = element.attribute(if element.name == b"thread" { "id" } else { "thread" });
        key.into_iter().for_each(|key| threads.entry(key).or_default().add(element, dictionary));
    }

    let shared = threads.remove(ALL_THREADS).unwrap_or_default();
    let measured: Vec<_> = threads.par_iter().map(|(_, thread)| thread.measurements(&shared)).collect();
    let last_tag = content.rsplit(|&byte| byte == b'<').next().unwrap_or_default();
    let is_cut = !elements.rest.is_empty() || !last_tag.starts_with(b"/profile_xml>");
    let damage =
        ending.damage().or(is_cut.then(|| format!("is cut off at byte {}", content.len() - elements.rest.len())));
    let damage =
        damage.or(measured.iter().any(|(_, is_whole)| !is_whole).then(|| "has rows that make no sense".into()));
    let first = threads.values().filter(|thread| thread.metadata.is_some()).min_by_key(|thread| thread.id);
    Ok(File {
        measurements: measured.into_iter().flat_map(|(measurements, _)| measurements).collect(),
        metadata: first.and_then(|thread| thread.metadata).map(Element::metadata).unwrap_or_default(),
        snapshots: threads.values().map(|thread| thread.snapshots).max().unwrap_or(0),
        warning: damage
            .map(|damage| format!("{} {damage}. Threads or later snapshots may be missing.", path.display())),
    })
}

impl<'a> Thread<'a> {
    fn add(&mut self, element: Element<'a>, dictionary: &Dictionary) {
        match element.name {
            b"thread" => {
                let [node, context, thread] =
                    ["node", "context", "thread"].map(|name| text::integer(element.attribute(name)?));
                self.id = node.zip(context).zip(thread).map(|((n, c), t)| [n, c, t].map(|number| number as u32));
                // Rank 0 is declared twice, once with more metadata.
                self.metadata =
                    self.metadata.into_iter().chain(element.child("metadata")).max_by_key(|all| all.content.len());
            }
            b"definitions" => element.children().for_each(|definition| _ = self.define(definition, dictionary)),
            b"profile" => (self.latest, self.snapshots) = (Some(element), self.snapshots + 1),
            _ => {}
        }
    }

    fn define(&mut self, definition: Element, dictionary: &Dictionary) -> Option<()> {
        let (id, name) = (text::integer(definition.attribute("id")?)?, definition.child("name")?.text());
        let groups = || definition.child("group").map(Element::text).unwrap_or_default();
        match definition.name {
            b"metric" => _ = self.metrics.insert(id, name),
            b"event" => _ = self.timers.insert(id, dictionary.timer(name.as_bytes(), groups().as_bytes())),
            b"userevent" => _ = self.user_events.insert(id, dictionary.user_event(name.as_bytes())),
            _ => {}
        }
        Some(())
    }

    /// One for each metric, and whether all rows made sense.
    fn measurements(&self, shared: &Self) -> (Vec<Measurement>, bool) {
        let Some((thread, profile)) = self.id.zip(self.latest) else { return (Vec::new(), self.latest.is_none()) };
        let rows_of = |name| {
            profile.child(name).into_iter().flat_map(|data| text::lines(data.content)).filter(|line| !line.is_empty())
        };
        let mut is_whole = true;

        let user_event = |line| {
            let mut words = text::words(line);
            let id = text::integer(words.next()?)?;
            Some((*self.user_events.get(&id).or(shared.user_events.get(&id))?, user_event_statistics(words)?))
        };
        let user_events: Vec<_> =
            rows_of("atomic_data").map(user_event).inspect(|row| is_whole &= row.is_some()).flatten().collect();

        let metrics = profile.child("interval_data").and_then(|data| data.attribute("metrics")).unwrap_or_default();
        let measurement = |id: i64| {
            let metric =
                self.metrics.get(&id).or(shared.metrics.get(&id)).cloned().unwrap_or_else(|| format!("metric {id}"));
            Measurement { thread, metric, rows: Vec::new(), user_events: user_events.clone() }
        };
        let mut measurements: Vec<_> = text::words(metrics).filter_map(text::integer).map(measurement).collect();
        let mut add_row = |line| {
            let mut numbers = text::words(line).map(text::float);
            let mut next = || numbers.next().flatten();
            let (id, calls, child_calls) = (next()? as i64, next()?, next()?);
            let timer = *self.timers.get(&id).or(shared.timers.get(&id))?;
            measurements.iter_mut().try_for_each(|measurement| {
                measurement.rows.push(Row { timer, calls, child_calls, exclusive: next()?, inclusive: next()? });
                Some(())
            })
        };
        rows_of("interval_data").for_each(|line| is_whole &= add_row(line).is_some());
        (measurements, is_whole)
    }
}
