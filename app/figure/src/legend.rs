//! What the colours mean.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use raceway_core::{Class, RoutineId};
use raceway_view::palette::{Colour, Shade};
use raceway_view::scene::Colouring;
use raceway_view::utilization::other_routines;
use raceway_view::{names, units};

use crate::bars::Bars;
use crate::page::{Anchor, LABEL, LINE_HEIGHT, NOTE, PAPER, Page, Rect, WEAK_INK};
use crate::panel::Subject;

/// More than this cannot be told apart by colour.
const MOST_ROUTINES: usize = 16;
/// A smaller routine cannot be found on a timeline.
const LEAST_SHARE: f64 = 0.001;
const LONGEST_NAME: usize = 48;
const SWATCH: f32 = 10.0;
const SWATCH_ROOM: f32 = SWATCH + 5.0;
const SPACING: f32 = 14.0;

/// Names, each with a colour unless it is a remark.
pub struct Legend(Vec<(String, Option<Colour>)>);

impl Legend {
    pub fn of_classes(classes: impl IntoIterator<Item = Class>) -> Self {
        Self(classes.into_iter().map(|class| (class.name().into(), Some(Shade::of(class).colour()))).collect())
    }

    /// For the lanes of all panels, each with its bars if it has no timeline.
    pub fn of_lanes(panels: &[(Subject, Option<Bars>)]) -> Self {
        let (mut entries, mut classes) = (Vec::new(), BTreeSet::new());
        let mut on_timelines = HashMap::<_, (f64, &Subject, RoutineId)>::new();
        for (subject, bars) in panels {
            let rows = subject
                .profile
                .rows
                .iter()
                .filter(|row| row.totals.exclusive > 0 && !subject.panel.shades[row.routine.index()].is_hidden);
            match (bars, subject.panel.lit) {
                (Some(bars), _) => {
                    entries.extend(bars.parts.iter().map(|(name, colour)| (name.clone(), Some(*colour))))
                }
                (None, Some(lit)) => entries.extend([
                    (subject.name(lit), Some(subject.colour(lit))),
                    (format!("{} are paler", other_routines().0), None),
                ]),
                _ if subject.panel.colouring == Colouring::ByClass => {
                    classes.extend(rows.map(|row| subject.layer().routine(row.routine).class));
                }
                _ => rows.for_each(|row| {
                    let routine = subject.layer().routine(row.routine);
                    let entry =
                        on_timelines.entry((routine.class, &routine.name)).or_insert((0.0, subject, row.routine));
                    entry.0 += subject.profile.share(row);
                }),
            }
        }

        let count = on_timelines.len();
        let mut largest: Vec<_> = on_timelines.into_iter().filter(|(_, (share, ..))| *share >= LEAST_SHARE).collect();
        largest.sort_by(|(one_key, one), (other_key, other)| other.0.total_cmp(&one.0).then(one_key.cmp(other_key)));
        // A class has only so many shades, and each is named after its largest routine.
        let mut shades = HashSet::new();
        largest.retain(|(_, (_, subject, routine))| shades.insert(subject.panel.shades[routine.index()]));
        largest.truncate(MOST_ROUTINES);
        largest.sort_by_key(|&((class, _), _)| class);
        entries.extend(largest.iter().map(|&(_, (_, subject, id))| (subject.name(id), Some(subject.colour(id)))));
        entries.extend(Self::of_classes(classes).0);
        if count > largest.len() {
            let rest = units::counted(count - largest.len(), "smaller routine");
            entries.push((format!("and {rest} in such colours"), None));
        }

        let mut unique = Vec::new();
        for entry in entries.into_iter().map(|(name, colour)| (names::cut(&name, LONGEST_NAME), colour)) {
            if !unique.contains(&entry) {
                unique.push(entry);
            }
        }
        unique.sort_by_key(|(name, colour)| (colour.is_none(), *name == other_routines().0));
        Self(unique)
    }

    /// Each entry's line and horizontal extent.
    fn places(&self, page: &Page, across: &Range<f32>) -> Vec<(usize, Range<f32>)> {
        let (mut line, mut x) = (0, across.start);
        let place = |(name, colour): &(String, Option<Colour>)| {
            let width = page.width_of(name, LABEL) + colour.map_or(0.0, |_| SWATCH_ROOM);
            if x + width > across.end && x > across.start {
                (line, x) = (line + 1, across.start);
            }
            let extent = x..(x + width).min(across.end);
            x = (extent.end + SPACING).ceil();
            (line, extent)
        };
        self.0.iter().map(place).collect()
    }

    pub fn height(&self, page: &Page, across: &Range<f32>) -> f32 {
        self.places(page, across).last().map_or(0.0, |(line, _)| (line + 1) as f32 * LINE_HEIGHT)
    }

    /// Adds it to the bottom of the page.
    pub fn add(&self, page: &mut Page, across: Range<f32>) {
        let top = page.add_row(self.height(page, &across)).start;
        for ((name, colour), (line, extent)) in self.0.iter().zip(self.places(page, &across)) {
            let room = Rect::new(extent, top + line as f32 * LINE_HEIGHT..top + (line + 1) as f32 * LINE_HEIGHT);
            let Some(colour) = *colour else {
                page.write(name, room, Anchor::Start, NOTE);
                continue;
            };
            let (x, y) = (room.across.start, room.middle() - SWATCH / 2.0);
            let swatch = |inset: f32| [Rect::new(x + inset..x + SWATCH - inset, y + inset..y + SWATCH - inset)];
            if colour.opacity() > 0.0 {
                page.fill(swatch(0.0), colour);
            } else {
                page.fill(swatch(0.0), WEAK_INK);
                page.fill(swatch(1.0), PAPER);
            }
            page.write(name, Rect::new(x + SWATCH_ROOM..room.across.end, room.down), Anchor::Start, LABEL);
        }
    }
}
