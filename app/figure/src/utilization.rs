//! Utilization over time, as a chart for each kind of lane.

use std::ops::Range;

use raceway_core::{Class, LaneKind, LayerId};
use raceway_view::palette::Shade;
use raceway_view::scene::Scene;
use raceway_view::utilization::Stack;

use crate::legend::Legend;
use crate::page::{Anchor, HEADING, LABEL, LINE_HEIGHT, NOTE, Page, RULE, Rect};
use crate::panel::Subject;
use crate::scale::Scale;

const LEAST_BAR_WIDTH: f32 = 3.0;
const CHART_GAP: f32 = 12.0;

/// The kinds of the drawn lanes.
fn kinds(subject: &Subject) -> Vec<LaneKind> {
    subject.profile.utilization(subject.run()).into_iter().map(|(kind, ..)| kind).collect()
}

fn chart_height(subject: &Subject, room: f32) -> f32 {
    (room * 0.16 / (kinds(subject).len() as f32).sqrt()).clamp(32.0, 90.0).round()
}

/// What the charts and their legend take of a panel's `room`.
pub fn height(subject: &Subject, room: f32) -> f32 {
    LINE_HEIGHT + 4.0 + kinds(subject).len() as f32 * (chart_height(subject, room) + CHART_GAP)
}

pub fn add(page: &mut Page, subject: &Subject, scale: &Scale, gutter: Range<f32>, room: f32) {
    let (run, range) = (subject.run(), subject.range());
    let primary = (subject.panel.layer != LayerId::PRIMARY).then(|| {
        let shades: Vec<_> =
            run.layer(LayerId::PRIMARY).routines.iter().map(|routine| Shade::of(routine.class)).collect();
        Scene::new(subject.panel.run.clone(), LayerId::PRIMARY, &shades, None)
    });
    let stack = |kind| {
        let lanes: Vec<_> = subject.panel.lanes.iter().filter(|&lane| run.lane(lane).kind == kind).collect();
        (
            kind,
            Stack::by_class(primary.as_ref().unwrap_or(&subject.scene), &lanes, scale.buckets(range, LEAST_BAR_WIDTH)),
        )
    };
    let stacks: Vec<_> = kinds(subject).into_iter().map(stack).collect();

    let is_present =
        |class: &Class| stacks.iter().flat_map(|(_, stack)| &stack.bands).any(|band| band.name == class.name());
    let title = page.height..page.height + LINE_HEIGHT;
    page.write("Utilization", Rect::new(gutter.clone(), title), Anchor::Start, HEADING);
    Legend::of_classes(Class::ALL.into_iter().filter(is_present)).add(page, scale.across.clone());
    page.add_row(4.0);

    for (kind, stack) in &stacks {
        let chart = Rect::new(scale.span(range), page.add_row(chart_height(subject, room)));
        let y = |share: f32| chart.down.end - share.min(1.0) * chart.height();
        for share in [0.0, 0.5, 1.0].into_iter().filter(|&share| share != 0.5 || chart.height() >= 48.0) {
            page.fill([Rect::new(scale.across.clone(), y(share).round()..y(share).round() + 0.5)], RULE);
            let place = Rect::new(gutter.clone(), y(share * 0.9 + 0.05)..y(share * 0.9 + 0.05));
            page.write(&format!("{}%", share * 100.0), place, Anchor::End, NOTE);
        }
        if run.lane_kinds().len() > 1 {
            let across = gutter.start..gutter.end - page.width_of("50% ", NOTE);
            page.write(kind.name(), Rect::new(across, chart.down.clone()), Anchor::Start, LABEL);
        }
        let blocks: Vec<_> = stack.blocks().collect();
        for band in &stack.bands {
            let blocks = blocks.iter().filter(|block| block.colour == band.colour);
            let rects =
                blocks.map(|b| Rect::new(scale.span(b.range.clipped(range)), y(b.shares.end)..y(b.shares.start)));
            page.fill(rects, band.colour);
        }
        page.add_row(CHART_GAP);
    }
}
