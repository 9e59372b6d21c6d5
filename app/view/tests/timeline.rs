//! The timeline's rows and pixels, on runs with planted shares.

use std::sync::Arc;

use raceway_core::build::{LayerBuilder, RunBuilder, TrackBuilder};
use raceway_core::query::{Buckets, LaneSet, Scope, profile};
use raceway_core::*;
use raceway_view::arrows::{ArrowRequest, Arrows};
use raceway_view::lane_order::LaneOrder;
use raceway_view::layout::{Folding, Layout, RowKind};
use raceway_view::message::{MessageChoice, MessageStory};
use raceway_view::palette::{Palette, Shade};
use raceway_view::picture::{PictureRequest, Strip, StripPicture, draw};
use raceway_view::scene::{Colouring, Scene};
use raceway_view::trail::Trail;
use raceway_view::utilization::{Stack, lanes_by_busy_share};

const WORK: RoutineId = RoutineId(2);
const BLIP: RoutineId = RoutineId(4);

/// On four threads a process: of every 16 ns, 4 of work, 8 of waiting and 4 idle. Lane 0 has one blip of a nanosecond.
fn run(lanes: u32, periods: i64) -> Arc<Run> {
    let info = LayerInfo { id: "", name: "", meaning: "", gap: Some(("Idle", Class::Idle)), counts_calls: true };
    let (mut run, mut layer) = (RunBuilder::new("", "", "".into()), LayerBuilder::new(info));
    let routines = [("work", Class::Useful), ("wait", Class::Waiting), ("blip", Class::Useful)];
    let [work, wait, blip] = routines.map(|(name, class)| layer.intern(Routine::new(name, "", class)));
    let (mut track, machine) = (TrackBuilder::default(), run.add_group("machine".into(), None));
    let mut process = machine;
    for number in 0..lanes {
        if number % 4 == 0 {
            process = run.add_group(format!("rank {}", number / 4), Some(machine));
        }
        for start in (0..periods).map(|period| period * 16) {
            track.span(TimeRange::new(start, start + 4), work);
            track.enter(start + 4, wait);
            if (number, start) == (0, 1600) {
                track.span(TimeRange::new(start + 5, start + 6), blip);
            }
            track.leave_to(start + 12, 0);
        }
        layer.set_track(run.add_lane(format!("thread {}", number % 4), LaneKind::Cpu, Some(process)), track.finish());
    }
    run.add_layer(layer);
    run.cover(TimeRange::at(periods * 16));
    Arc::new(run.finish())
}

fn scene(run: &Arc<Run>, lit: Option<RoutineId>) -> Scene {
    let shades = Palette::default().shades(&run.layers[0], &profile(run, &Scope::whole(run, LayerId::PRIMARY)));
    Scene::new(run.clone(), LayerId::PRIMARY, &shades, lit)
}

fn picture(scene: &Scene, strip: Strip, height: usize, bucket_ns: Nanos) -> StripPicture {
    let buckets = Buckets::covering(scene.index.run().extent, bucket_ns);
    let request = PictureRequest {
        strips: vec![(strip, height)],
        buckets,
        least_box_ns: Some(8),
        colouring: Colouring::ByRoutine,
    };
    draw(scene, &request).remove(0)
}

#[test]
fn a_crowded_pixel_is_coloured_by_share_of_time() {
    let scene = scene(&run(4, 1024), None);
    let [work, wait] = [Class::Useful, Class::Waiting].map(|class| Shade::of(class).colour());
    let mixed = work.faded(0.25).plus(wait.faded(0.5)).bytes();
    assert_eq!(picture(&scene, Strip::Innermost(1..4), 2, 4096).pixels, [mixed; 4]);

    let column = picture(&scene, Strip::Innermost(1..2), 16, 16384).pixels;
    assert_eq!(column, [vec![[0; 4]; 4], vec![wait.bytes(); 8], vec![work.bytes(); 4]].concat());
}

#[test]
fn a_lit_routine_shows_however_short_it_is() {
    let pixels = picture(&scene(&run(1, 1024), Some(BLIP)), Strip::Innermost(0..1), 2, 4096).pixels;
    assert!(pixels[0][3] > 2 * pixels[1][3] && pixels[1] == pixels[2], "{pixels:?}");
}

#[test]
fn only_spans_wide_enough_get_a_box() {
    let boxes = picture(&scene(&run(1, 10), None), Strip::Depth(LaneId(0), 0), 20, 1).boxes;
    assert!(boxes.len() == 10 && boxes.iter().all(|(routine, range)| *routine != WORK && range.duration() == 8));
}

#[test]
fn utilization_has_the_planted_shares() {
    let run = run(4, 64);
    let stack = Stack::by_class(&scene(&run, None), &[LaneId(1), LaneId(2)], Buckets::covering(run.extent, 512));
    let bands: Vec<_> = stack.bands.iter().map(|band| (band.name.as_str(), &band.shares[..])).collect();
    assert_eq!(bands, [("Useful", &[0.25; 2][..]), ("Waiting", &[0.5; 2]), ("Idle", &[0.25; 2])]);
    let lanes = lanes_by_busy_share(&profile(&run, &Scope::whole(&run, LayerId::PRIMARY)).lanes, 10);
    assert_eq!(lanes.iter().map(Vec::len).collect::<Vec<_>>(), [0, 0, 4, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn groups_get_headings_where_they_set_lanes_apart() {
    let run = run(9, 1);
    let folding = Folding { collapsed: [GroupId(2)].into(), ..Folding::default() };
    let labels: Vec<_> =
        Layout::new(&run, &run.layers[0], &folding, 500.0).rows.iter().map(|row| row.label(&run)).collect();
    assert_eq!(labels, ["rank 0", "thread 0", "thread 1", "thread 2", "thread 3", "rank 1", "rank 2"]);
}

#[test]
fn more_lanes_than_pixels_become_a_heat_map_that_leaves_none_out() {
    let run = run(4097, 1);
    let layout = Layout::new(&run, &run.layers[0], &Folding::default(), 300.0);
    assert!(layout.rows.len() <= 150 && layout.rows.iter().all(|row| row.kind == RowKind::Band));
    assert!(layout.rows.iter().flat_map(|row| row.lanes.clone()).eq(0..4097));
    assert!((layout.height() - 300.0).abs() < 1e-9);
}

#[test]
fn a_routine_keeps_its_colour_in_a_run_where_it_ranks_differently() {
    let (run, mut palette) = (run(1, 200), Palette::default());
    let mut ranking = profile(&run, &Scope::whole(&run, LayerId::PRIMARY));
    let first = palette.shades(&run.layers[0], &ranking);
    ranking.rows.reverse();
    assert_ne!(first[WORK.index()], first[BLIP.index()]);
    assert_ne!(Palette::default().shades(&run.layers[0], &ranking), first);
    assert_eq!(palette.shades(&run.layers[0], &ranking), first);
}

fn with_messages(lanes: u32, messages: Vec<Message>) -> Run {
    let messages = Messages { matched: messages, ..Messages::default() };
    let mut run = Arc::unwrap_or_clone(run(lanes, 1024));
    run.events = Arc::new(Events { messages, ..Events::default() });
    run
}

#[test]
fn few_messages_are_arrows_and_many_are_counted_where_they_end() {
    let message = |sent| Message { from: LaneId(0), to: LaneId(2), sent, received: sent + 4096, bytes: 0 };
    let run = with_messages(4, (0..1000).map(|period| message(period * 8)).collect());
    let layout = Layout::new(&run, &run.layers[0], &Folding { shows_stacks: Some(false), ..Folding::default() }, 400.0);
    let arrows = |range, lanes: LaneSet| {
        let request = ArrowRequest { buckets: Buckets::covering(range, range.duration() / 4), rows: 0..4, lanes };
        Arrows::new(&run, &run.layers[0], &layout, &request)
    };
    let counts = vec![512, 488, 0, 0, 0, 0, 0, 0, 0, 512, 488, 0, 0, 0, 0, 0];
    assert_eq!(arrows(run.extent, LaneSet::all(&run)), Arrows::Crowded { rows: 0..4, counts });
    assert_eq!(arrows(run.extent, LaneId(1).into()), Arrows::Few(Vec::new()));
    let Arrows::Few(few) = arrows(TimeRange::new(0, 64), LaneId(2).into()) else { panic!() };
    let rows = few[0].heights.map(|height| layout.rows_in(&(height..height + 0.1))[0].lanes.start);
    assert_eq!((few.len(), rows), (8, [0, 2]));
}

#[test]
fn a_late_sender_is_named_with_what_it_was_doing() {
    let message = Message { from: LaneId(1), to: LaneId(0), sent: 27, received: 28, bytes: 0 };
    let run = with_messages(2, vec![message]);
    let story = MessageStory::of(&run, LayerId::PRIMARY, MessageChoice::Before(LaneId(0), 99)).unwrap();
    assert_eq!((story.calls[1].unwrap().range, story.late), (TimeRange::new(20, 28), Some((7, RoutineId(3)))));
}

#[test]
fn a_trail_joins_its_places_and_merges_those_too_close_to_tell_apart() {
    let run = run(4, 64);
    let layout = Layout::new(&run, &run.layers[0], &Folding::default(), 400.0);
    let places = [(0, 0, 10), (0, 12, 20), (3, 100, 400), (0, 500, 510)]
        .map(|(lane, start, end)| (LaneId(lane), TimeRange::new(start, end)));
    let trail = Trail { name: String::new(), places: places.into(), is_joined: true };
    let picture = trail.draw(&layout, 4, Buckets::covering(run.extent, 4));
    assert_eq!(picture.stretches, [(0, TimeRange::new(0, 20)), (3, places[2].1), (0, places[3].1)]);
    assert_eq!((picture.joins, trail.longest()), (vec![[(0, 20), (3, 100)], [(3, 400), (0, 500)]], Some(2)));
}

#[test]
fn lanes_are_hidden_and_sorted() {
    let run = run(48, 200);
    let scope = Scope::whole(&run, LayerId::PRIMARY);
    let by_name = LaneOrder::Name.sorted(&run, &scope);
    assert!(by_name.iter().copied().eq(run.lane_ids()), "rank 2 comes before rank 10");
    let listed = LaneOrder::TimeIn(RoutineId(3)).sorted(&run, &scope);
    let folding = Folding { hidden: (1..46).into(), listed: Some(listed.into()), ..Folding::default() };
    let layout = Layout::new(&run, &run.layers[0], &folding, 400.0);
    assert!(layout.rows.iter().map(|row| row.lanes.start).eq([46, 47, 0]));
}
