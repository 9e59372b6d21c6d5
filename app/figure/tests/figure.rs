//! Figures of planted runs, read back with an XML parser and a PNG decoder.

use std::sync::Arc;

use raceway_core::build::{LayerBuilder, RunBuilder, TrackBuilder};
use raceway_core::query::{LaneSet, Scope, profile};
use raceway_core::{Class, LaneId, LaneKind, LayerId, LayerInfo, Nanos, RecordedTotal, Routine, TimeRange, Totals};
use raceway_figure::{Panel, Size};
use raceway_view::palette::{Palette, Shade};
use raceway_view::scene::Colouring;

const SIZE: Size = Size { width: 800, height: 500, pixels_per_point: 1.0 };
const CALLS: LayerInfo =
    LayerInfo { id: "calls", name: "Calls", meaning: "", gap: Some(("Idle", Class::Idle)), counts_calls: true };

/// Each lane works in `name` and then waits, over and over.
struct Plan {
    name: &'static str,
    lanes: u32,
    start: Nanos,
    work_ns: Nanos,
    wait_ns: Nanos,
    rounds: Nanos,
    is_profile: bool,
}

const PLAN: Plan =
    Plan { name: "work", lanes: 2, start: 0, work_ns: 3_000_000, wait_ns: 1_000_000, rounds: 1, is_profile: false };

fn panel(plan: Plan) -> Panel {
    let (mut run, mut layer) = (RunBuilder::new("test", "Test", "run".into()), LayerBuilder::new(CALLS));
    let work = layer.intern(Routine::new(plan.name, "", Class::Useful));
    let wait = layer.intern(Routine::new("wait", "", Class::Waiting));
    let round_ns = plan.work_ns + plan.wait_ns;
    for lane in 0..plan.lanes {
        let (lane, mut track) = (run.add_lane(format!("rank {lane}"), LaneKind::Cpu, None), TrackBuilder::default());
        for start in (0..plan.rounds).map(|round| plan.start + round * round_ns) {
            track.span(TimeRange::new(start, start + plan.work_ns), work);
            track.span(TimeRange::new(start + plan.work_ns, start + round_ns), wait);
        }
        let total = |routine, ns| RecordedTotal { routine, totals: Totals::flat(1, ns), longest_call_ns: None };
        match plan.is_profile {
            true => layer.set_recorded(lane, vec![total(work, plan.work_ns), total(wait, plan.wait_ns)]),
            false => layer.set_track(lane, track.finish()),
        }
    }
    let range = TimeRange::new(plan.start, plan.start + plan.rounds * round_ns);
    run.cover(TimeRange::new(0, range.end));
    run.set_main_phase(range);
    run.add_layer(layer);
    let (run, layer) = (run.finish(), LayerId::PRIMARY);
    Panel {
        title: plan.name.into(),
        layer,
        shades: Palette::default().shades(run.layer(layer), &profile(&run, &Scope::whole(&run, layer))),
        lit: None,
        colouring: Colouring::ByRoutine,
        folding: Default::default(),
        range,
        zero: range.start,
        lanes: LaneSet::all(&run),
        run: Arc::new(run),
    }
}

/// Each text, with the height of its baseline.
fn texts(panels: &[Panel]) -> Vec<(String, f32)> {
    let svg = raceway_figure::svg(panels, SIZE);
    let document = roxmltree::Document::parse(&svg).unwrap();
    let known = ["svg", "rect", "path", "image", "text"];
    assert!(
        document.descendants().filter(|node| node.is_element()).all(|node| known.contains(&node.tag_name().name()))
    );
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| (node.text().unwrap().into(), node.attribute("y").unwrap().parse().unwrap())).collect()
}

/// The first and last pixel of useful work and of waiting, above the labels on each row called `lane`.
fn stretches(panels: &[Panel], lane: &str) -> Vec<[(usize, usize); 2]> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(raceway_figure::png(panels, SIZE))).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let line_size = reader.next_frame(&mut bytes).unwrap().line_size;
    let stretch = |y: f32, class| {
        let pixels = || bytes[(y as usize - 13) * line_size..][..line_size].chunks(3);
        let is_of_class = |pixel: &[u8]| *pixel == Shade::of(class).colour().bytes()[..3];
        (pixels().position(is_of_class).unwrap(), pixels().rposition(is_of_class).unwrap())
    };
    let rows = texts(panels).into_iter().filter(|(text, _)| text == lane);
    rows.map(|(_, y)| [stretch(y, Class::Useful), stretch(y, Class::Waiting)]).collect()
}

#[test]
fn runs_start_together_on_one_scale() {
    for is_profile in [false, true] {
        let slow = Plan { work_ns: 7_000_000, start: if is_profile { 0 } else { 50_000_000 }, is_profile, ..PLAN };
        let found = stretches(&[panel(Plan { is_profile, ..PLAN }), panel(slow)], "rank 1");
        let (left, right) = (found[1][0].0, found[1][1].1);
        let in_ms = |x: usize| ((x as f32 - left as f32) / (right - left) as f32 * 80.0).round() / 10.0;
        let found: Vec<_> = found.iter().flatten().map(|&(first, last)| (in_ms(first), in_ms(last))).collect();
        assert_eq!(found, [(0.0, 3.0), (3.0, 4.0), (0.0, 7.0), (7.0, 8.0)]);
    }
}

#[test]
fn a_name_stays_text() {
    let name = "</text><b>&\u{1b}\u{ffff}";
    let shown = texts(&[panel(Plan { name, ..PLAN })]);
    assert_eq!(shown[0].0, "</text><b>&\\u{1b}\u{fffd}");
}

#[test]
fn only_the_chosen_lanes_are_named() {
    let lanes = [3, 700, 701].into_iter().map(LaneId).collect();
    let shown = texts(&[Panel { lanes, ..panel(Plan { lanes: 1000, ..PLAN }) }]);
    let names: Vec<_> = shown.iter().map(|(text, _)| text).filter(|text| text.starts_with("rank")).collect();
    assert_eq!(names, ["rank 3", "rank 700", "rank 701"]);
    assert!(shown.iter().any(|(text, _)| text.starts_with("3 of 1,000 lanes")));
}

#[test]
fn the_size_follows_the_pixels() {
    let bytes = |lanes, rounds| raceway_figure::svg(&[panel(Plan { lanes, rounds, ..PLAN })], SIZE).len();
    assert!(bytes(2, 100_000) < 2 * bytes(2, 1000));
    assert!(bytes(10_000, 4) < 2 * bytes(500, 4));
}

#[test]
fn nothing_to_draw_is_an_empty_figure() {
    let empty = [Panel { lanes: LaneSet::default(), ..panel(PLAN) }, Panel { range: TimeRange::at(5), ..panel(PLAN) }];
    assert_eq!(texts(&empty).iter().filter(|(text, _)| text == "rank 0").count(), 1);
    assert!(raceway_figure::png(&empty, Size { width: 0, height: 0, pixels_per_point: 0.0 }).starts_with(b"\x89PNG"));
}
