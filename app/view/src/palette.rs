//! Colours. Each class has a family of them, so that a routine's colour also tells its class.
//!
//! Useful work is blue or blue-green and waiting is orange or yellow, a contrast that the common kinds of colour
//! blindness keep. Within a family, neighbours differ in lightness as well as hue. The same colours serve on a light
//! and a dark background.

use raceway_core::query::Profile;
use raceway_core::{Class, Layer, Routine};
use rustc_hash::FxHashMap;

/// Red, green, blue and opacity from 0 to 255. The colour is already multiplied by the opacity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Colour(pub [f32; 4]);

impl Colour {
    pub const NEUTRAL: Self = Self::hex(0x8a8f98);

    /// Of a value that rose from one run to another, and of one that fell.
    pub const GREW: Self = Self::hex(0xe8674f);
    pub const FELL: Self = Self::hex(0x4c9be8);

    /// For things that are not routines, such as the runs of a comparison. The first is the plainest.
    pub fn of_series(index: usize) -> Self {
        const SERIES: [u32; 8] = [0x8d99ad, 0xb884f0, 0x2fb89a, 0xe6b23c, 0xe87aa8, 0x6fc3f0, 0xa6c953, 0xd98452];
        Self::hex(SERIES[index % SERIES.len()])
    }

    const fn hex(rgb: u32) -> Self {
        Self([(rgb >> 16) as f32, (rgb >> 8 & 255) as f32, (rgb & 255) as f32, 255.0])
    }

    pub fn faded(self, opacity: f32) -> Self {
        Self(self.0.map(|channel| channel * opacity))
    }

    pub fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|channel| self.0[channel] + other.0[channel]))
    }

    pub fn opacity(self) -> f32 {
        self.0[3] / 255.0
    }

    pub fn bytes(self) -> [u8; 4] {
        self.0.map(|channel| (channel + 0.5) as u8)
    }

    /// Whether dark text reads better on it than light text.
    pub fn is_light(self) -> bool {
        0.299 * self.0[0] + 0.587 * self.0[1] + 0.114 * self.0[2] > 132.0
    }
}

fn family(class: Class) -> &'static [u32] {
    match class {
        Class::Useful => {
            &[0x4c9be8, 0x38bfa7, 0x8f84ee, 0x8ad4f5, 0x2d67bd, 0x93dbb0, 0x1c8488, 0xc4b8f7, 0x5a4fb8, 0x3f9f78]
        }
        Class::Unattributed => &[0x7d9cbd],
        Class::Waiting => &[0xf0a030, 0xdd6b35, 0xf3d463, 0xb07524, 0xf7bd92],
        Class::Overhead => &[0xd4588a, 0x993a66, 0xeea3c1],
        Class::Startup => &[0x94836a, 0xbcae92],
        Class::Unknown | Class::Idle => &[0x8a8f98],
    }
}

/// One colour of a class's family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shade {
    pub class: Class,
    index: u8,
    /// Then it has no colour, but still counts in its class.
    pub is_hidden: bool,
}

impl Shade {
    /// The shade that stands for a whole class.
    pub fn of(class: Class) -> Self {
        Self { class, index: 0, is_hidden: false }
    }

    pub fn colour(self) -> Colour {
        let colour = Colour::hex(family(self.class)[usize::from(self.index)]);
        match self.class {
            _ if self.is_hidden => Colour::default(),
            Class::Idle => Colour::default(),
            Class::Unknown => colour.faded(0.3),
            _ => colour,
        }
    }
}

/// Gives each routine a shade, and remembers it by name for every later layer and run.
///
/// Hashing the names would often give two of a run's few large routines the same colour.
#[derive(Debug, Default)]
pub struct Palette {
    by_name: FxHashMap<(String, Class), Shade>,
}

impl Palette {
    /// Gives a routine the shade of one that it is taken to be, if the two are of one class.
    pub fn adopt(&mut self, routine: &Routine, model: &Routine) {
        let [own, key] = [routine, model].map(|routine| (routine.name.clone(), routine.class));
        if let Some(&shade) = self.by_name.get(&key).filter(|_| routine.class == model.class) {
            self.by_name.insert(own, shade);
        }
    }

    /// By routine. The larger a new routine is in `profile`, the sooner it chooses among the least used shades.
    pub fn shades(&mut self, layer: &Layer, profile: &Profile) -> Vec<Shade> {
        let mut shades: Vec<_> = layer.routines.iter().map(|routine| Shade::of(routine.class)).collect();
        let mut uses = FxHashMap::<Shade, usize>::default();
        let mut unknown = Vec::new();
        for row in &profile.rows {
            let routine = layer.routine(row.routine);
            let key = (routine.name.clone(), routine.class);
            match self.by_name.get(&key) {
                Some(&shade) => {
                    shades[row.routine.index()] = shade;
                    *uses.entry(shade).or_default() += 1;
                }
                None => unknown.push((row.routine, key)),
            }
        }
        for (routine, (name, class)) in unknown {
            let choices = (0..family(class).len() as u8).map(|index| Shade { index, ..Shade::of(class) });
            let shade = choices.min_by_key(|shade| uses.get(shade).copied()).unwrap_or(Shade::of(class));
            *uses.entry(shade).or_default() += 1;
            shades[routine.index()] = shade;
            self.by_name.insert((name, class), shade);
        }
        shades
    }
}
