//! From routines to regions, which have the same ids.

use raceway_core::store::Step;
use raceway_core::{Class, Layer, Routine};
use raceway_parsing::classes::{MEASUREMENT, class_of};

use super::chunks::{Fields, padded};
use crate::vocabulary::PARADIGMS;

const ATTRIBUTES: u8 = 6;
pub const UINT8: u8 = 1;
const ENTER: u8 = 12;
const LEAVE: u8 = 13;

/// By routine: the records that leave, enter and resume it.
pub struct Regions(Vec<[([u8; 16], u8); 3]>);

impl Regions {
    pub fn new(layer: &Layer) -> Self {
        let records = |region: u32| {
            let (count, attribute, value) = (1u32, 0u32, 1);
            let resumes = Fields::default().numbers([count, attribute]).bytes(&[UINT8, value]).record(ATTRIBUTES);
            let kinds = [(&[][..], LEAVE), (&[], ENTER), (&resumes, ENTER)];
            kinds.map(|(list, record)| padded(&Fields::default().bytes(list).u8(record).number(region).into_bytes()))
        };
        Self((0..layer.routines.len() as u32).map(records).collect())
    }

    #[inline]
    pub fn event(&self, step: Step) -> &([u8; 16], u8) {
        &self.0[step.routine.index()][usize::from(step.enters) + usize::from(step.enters && !step.is_call)]
    }
}

/// OTF2 has no classes. These are the role and paradigm from which a reader is most likely to tell the routine's,
/// or at least that it is not useful work.
pub fn role_and_paradigm(routine: &Routine) -> [u8; 2] {
    const FUNCTION: u8 = 1;
    const WRAPPER: u8 = 2;
    const CODE: u8 = 4;
    const ARTIFICIAL: u8 = 31;
    const THREAD_WAIT: u8 = 33;
    const USER: u8 = 1;
    let follows_from_name = class_of(&routine.name, &routine.group) == routine.class;
    let (role, group) = match routine.class {
        Class::Useful if routine.group == "OpenMP" => (CODE, &*routine.group),
        Class::Useful | Class::Unattributed => (FUNCTION, &*routine.group),
        _ if follows_from_name => (WRAPPER, &*routine.group),
        Class::Idle if routine.name.ends_with("IDLE") => (ARTIFICIAL, &*routine.group),
        Class::Unknown if routine.name == "MEASUREMENT OFF" => (ARTIFICIAL, &*routine.group),
        Class::Waiting | Class::Idle => (THREAD_WAIT, &*routine.group),
        Class::Overhead | Class::Startup | Class::Unknown => (WRAPPER, MEASUREMENT),
    };
    [role, PARADIGMS.iter().find(|(name, _)| *name == group).map_or(USER, |&(_, number)| number)]
}
