//! Makes a run's tracks, counters, messages and markers of what has been gathered.

use std::collections::BTreeSet;

use raceway_core::build::{Excerpt, MessageEnds, Pairing, Repairs, RunBuilder, Sieve, TrackBuilder};
use raceway_core::{Counter, CounterKind, LaneId, Marker, MarkerKind, Message, Nanos, RoutineId};
use raceway_core::{TIME_LIMIT, TimeRange};
use raceway_parsing::classes;
use rayon::prelude::*;

use crate::gathered::Gathered;
use crate::lanes::{self, Lanes, Stack};
use crate::lines::Word;
use crate::things::Things;

/// A track builder takes several times this, so fewer changes wait as they are.
const LEAST_REPLAYED_LEN: usize = 2 << 10;

/// The stacks that ever have a state.
pub fn stacks_of(gathered: &Gathered) -> BTreeSet<Stack> {
    gathered.stacks.entries.iter().filter(|(_, changes)| changes.has_states).map(|&(stack, _)| stack).collect()
}

struct Target {
    layer: usize,
    lane: LaneId,
    /// Once it has begun.
    track: Option<Box<TrackBuilder>>,
}

pub struct Builder {
    lanes: Lanes,
    sieve: Sieve,
    credible: TimeRange,
    /// By the indexes in what is gathered. A stack with no state has no target.
    targets: Vec<Option<Target>>,
    routines: Vec<RoutineId>,
    points: Vec<Excerpt<(Nanos, f64)>>,
    /// By the word for a container.
    lane_of_word: Vec<Option<LaneId>>,
    /// Only counted.
    ends: MessageEnds,
    messages: Vec<Message>,
}

impl Builder {
    /// `gathered` is from a whole reading, though it may have forgotten its events.
    pub fn new(gathered: &Gathered, things: &Things, run: &mut RunBuilder) -> Self {
        let (mut lanes, is_starpu) = (lanes::add(things, &stacks_of(gathered), run), things.is_starpu());
        let intern = |&([of_type, value], ()): &([Word; 2], ())| {
            let layer = lanes.layer_of_type.get(&of_type).copied().unwrap_or(0);
            lanes.layers[layer].intern(lanes::routine(things.value_name(of_type, value), is_starpu))
        };
        let routines = gathered.values.entries.iter().map(intern).collect();
        classes::mark_main_phase(&lanes.layers[0], run);

        let sieve = run.sieve();
        let lane_of = |container| lanes.of_container.get(&container?).copied();
        let target = |stack| lanes.of_stack.get(stack).map(|&(layer, lane)| Target { layer, lane, track: None });
        Self {
            credible: gathered.reach.credible().unwrap_or_default(),
            targets: gathered.stacks.entries.iter().map(|(stack, _)| target(stack)).collect(),
            routines,
            points: gathered.variables.entries.iter().map(|&((id, _), _)| sieve.lane(lane_of(id)).points()).collect(),
            lane_of_word: (0..things.words.texts().len() as Word).map(|word| lane_of(things.container(word))).collect(),
            ends: MessageEnds::sifted(&sieve.any_lane(), Pairing::ById),
            messages: Vec::new(),
            sieve,
            lanes,
        }
    }

    /// For loading a part: takes all that later lines cannot change, and keeps what lies in the part.
    pub fn relieve(&mut self, gathered: &mut Gathered, things: &Things, run: &mut RunBuilder) {
        gathered.stacks.entries.par_iter_mut().zip(&mut self.targets).for_each(|((_, changes), target)| {
            if let Some(target) =
                target.as_mut().filter(|_| !changes.is_unordered && changes.byte_count() >= LEAST_REPLAYED_LEN)
            {
                let track = target.track.get_or_insert_with(|| {
                    let mut track = Box::<TrackBuilder>::default();
                    track.sift(&self.sieve.lane(target.lane));
                    track
                });
                changes.replay(track, &self.routines, self.credible);
            }
        });
        for ((_, variable), kept) in gathered.variables.entries.iter_mut().zip(&mut self.points) {
            if !variable.is_unordered {
                let points = variable.points();
                points.drain(..points.len().saturating_sub(1)).for_each(|point| kept.push(point.0, point));
            }
        }
        self.take_links_and_markers(gathered, things, run);
    }

    fn lane(&self, container: Word) -> Option<LaneId> {
        self.lane_of_word.get(container as usize).copied().flatten()
    }

    /// Only a link between lanes is a message. SimGrid also uses links for the shape of its network.
    fn take_links_and_markers(&mut self, gathered: &mut Gathered, things: &Things, run: &mut RunBuilder) {
        let (mut paired, any_lane) = (std::mem::take(&mut gathered.links.paired), self.sieve.any_lane());
        paired.retain_mut(|message| {
            let [from, to] = [message.from, message.to].map(|word| self.lane(word.0));
            self.count_end(from, true, message.sent, message.bytes);
            self.count_end(to, false, message.received, 0);
            let Some((from, to)) = from.zip(to) else { return false };
            *message = Message { from, to, ..*message };
            [from, to].into_iter().any(|lane| self.sieve.has_lane(lane))
                && any_lane.holds(TimeRange::between(message.sent, message.received))
        });
        if self.messages.is_empty() {
            self.messages = paired;
        } else {
            self.messages.append(&mut paired);
        }

        for marker in gathered.markers.drain(..) {
            let (time, lane) = (marker.time, self.lane(marker.container));
            if self.sieve.lane(lane).holds(TimeRange::at(time)) {
                let name = things.words.find(&marker.text).map(|value| things.value_name(marker.of_type, value));
                let text = name.map_or_else(|| String::from_utf8_lossy(&marker.text), Into::into);
                run.events.markers.push(Marker { kind: MarkerKind::Bookmark, time, lane, text: &text });
            }
        }
    }

    fn count_end(&mut self, lane: Option<LaneId>, is_send: bool, time: Nanos, bytes: u64) {
        match lane {
            Some(lane) if is_send => self.ends.send(None, lane, time, bytes),
            Some(lane) => self.ends.receive(None, lane, time, time),
            None => {}
        }
    }

    pub fn finish(mut self, mut gathered: Gathered, things: &Things, is_cut: bool, run: &mut RunBuilder) {
        run.cover_all(gathered.reach);
        self.mark_losses(&gathered, is_cut, run);
        self.take_links_and_markers(&mut gathered, things, run);
        let repairs = self.add_tracks(&mut gathered);
        std::mem::take(&mut self.lanes.layers).into_iter().for_each(|layer| run.add_layer(layer));
        self.add_counters(&mut gathered, things, run);
        run.count("containers", "Containers", things.containers.len() as u64);
        run.count("states", "States", gathered.state_count);
        run.count("links", "Links", gathered.links.count);
        run.count("events", "Events", gathered.marker_count);
        run.report_repairs(repairs);
        run.warn_count("State changes in unknown containers", gathered.strays, "They are skipped.");

        let mut unpaired = 0;
        for end in gathered.links.unpaired() {
            self.count_end(self.lane(end.container), end.is_start, end.time, end.bytes);
            unpaired += 1;
        }
        run.warn_count("Links with only one end", unpaired, "They are left out.");
        run.set_messages(self.ends.with_pairs(self.messages), unpaired > 0);
    }

    /// Where lines are grouped by container, a cut loses the rest of a lane while others reach further.
    fn mark_losses(&self, gathered: &Gathered, is_cut: bool, run: &mut RunBuilder) {
        for ((_, changes), target) in gathered.stacks.entries.iter().zip(&self.targets) {
            let Some(Target { layer: 0, lane, .. }) = *target else { continue };
            let rest = changes
                .latest
                .max(gathered.losses.now)
                .filter(|_| is_cut || gathered.losses.is_losing())
                .map(|end| TimeRange::new(end, TIME_LIMIT));
            gathered.losses.ranges.iter().copied().chain(rest).for_each(|lost| run.mark_unrecorded(lane, lost));
        }
    }

    fn add_tracks(&mut self, gathered: &mut Gathered) -> Repairs {
        let stacks = std::mem::take(&mut gathered.stacks.entries);
        let total_len = stacks.iter().map(|(_, changes)| changes.byte_count() as u64).sum();
        let stacks = stacks.into_par_iter().zip(std::mem::take(&mut self.targets));
        let tracks = stacks.map_init(TrackBuilder::default, |spare, ((_, mut changes), target)| {
            let Some(Target { layer, lane, mut track }) = target else {
                return (None, Repairs { stray_leaves: changes.count_pops(), ..Repairs::default() });
            };
            let track = track.as_deref_mut().unwrap_or_else(|| {
                spare.sift(&self.sieve.lane(lane));
                spare.share_work(changes.byte_count() as u64, total_len);
                spare
            });
            changes.replay(track, &self.routines, self.credible);
            // A state that was set lasts until the next one, so those that are still open need no repair.
            let repairs = Repairs { unclosed_enters: 0, ..track.close(self.credible.end) };
            (Some((layer, lane, track.finish())), repairs)
        });
        let mut all_repairs = Repairs::default();
        for (track, repairs) in Vec::from_par_iter(tracks) {
            all_repairs.add(repairs);
            track.into_iter().for_each(|(layer, lane, track)| self.lanes.layers[layer].set_track(lane, track));
        }
        all_repairs
    }

    fn add_counters(&mut self, gathered: &mut Gathered, things: &Things, run: &mut RunBuilder) {
        let mut variables = Vec::from_iter(gathered.variables.entries.drain(..).zip(self.points.drain(..)));
        variables.sort_by_key(|&((id, _), _)| id);
        let is_whole = run.part().is_whole();
        run.events.counters.par_extend(variables.into_par_iter().map(
            |(((container, of_type), mut variable), mut kept)| {
                let lane = container.and_then(|id| self.lanes.of_container.get(&id)).copied();
                let mut name = things.type_name(of_type).to_string();
                name.extend(container.filter(|_| lane.is_none()).map(|id| format!(" ({})", things.container_name(id))));
                let mut points = std::mem::take(variable.points());
                if !is_whole {
                    points.into_iter().for_each(|point| kept.push(point.0, point));
                    points = kept.finish();
                }
                Counter { name, unit: String::new(), kind: CounterKind::Level, lane, points }
            },
        ));
    }
}
