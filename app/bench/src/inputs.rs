//! The list of inputs, with the peers and targets of each.

use crate::generate::{Format, Shape, Size};
use crate::peers::Peer;

#[derive(Clone, Copy)]
pub struct Input {
    pub name: &'static str,
    pub format: Format,
    /// Before compression.
    megabytes: f64,
    lanes: Lanes,
    /// The input that holds the same text uncompressed.
    pub plain: Option<&'static Input>,
    /// Each with how many times faster Raceway is meant to be.
    pub peers: &'static [(Peer, Option<f64>)],
    pub memory_target: Option<MemoryTarget>,
}

#[derive(Clone, Copy)]
enum Lanes {
    Usually(u64),
    Always(u64),
    PerMegabyte(f64),
}

#[derive(Clone, Copy)]
pub enum MemoryTarget {
    BytesPerSpan(f64),
    UnderFileSize,
}

const MD5SUM: (Peer, Option<f64>) = (Peer::Md5sum, Some(1.0));

const fn input(name: &'static str, format: Format, megabytes: f64, lanes: Lanes) -> Input {
    Input { name, format, megabytes, lanes, plain: None, peers: &[MD5SUM], memory_target: None }
}

const fn compressed(name: &'static str, plain: &'static Input) -> Input {
    Input { name, plain: Some(plain), peers: &[MD5SUM], memory_target: None, ..*plain }
}

const fn shape(name: &'static str, shape: Shape, lanes: Lanes) -> Input {
    Input { peers: &[(Peer::Libotf2, None)], ..input(name, Format::Otf2(shape), 200.0, lanes) }
}

pub const OTF2: Input = Input {
    peers: &[(Peer::Libotf2, Some(2.0))],
    memory_target: Some(MemoryTarget::BytesPerSpan(14.0)),
    ..input("otf2", Format::Otf2(Shape::Calls), 500.0, Lanes::Usually(8))
};
pub const OTF2_4096: Input = Input { name: "otf2-4096", lanes: Lanes::Always(4096), memory_target: None, ..OTF2 };
pub const GHC: Input = Input {
    peers: &[(Peer::GhcEvents, Some(5.0))],
    memory_target: Some(MemoryTarget::UnderFileSize),
    ..input("ghc", Format::Ghc, 234.0, Lanes::Usually(4))
};
pub const OTF: Input =
    Input { peers: &[MD5SUM, (Peer::Otfprofile, None)], ..input("otf", Format::Otf, 200.0, Lanes::Usually(8)) };
pub const TAU: Input = input("tau", Format::TauProfile, 200.0, Lanes::PerMegabyte(9.0));
pub const CHARM_SUMMARY: Input = input("charm-summary", Format::CharmSummary, 165.0, Lanes::PerMegabyte(1.54));
pub const CHARM_LOGS: Input = input("charm-logs", Format::CharmLogs, 200.0, Lanes::Usually(64));
pub const PAJE: Input =
    Input { peers: &[MD5SUM, (Peer::PjDump, Some(10.0))], ..input("paje", Format::Paje, 200.0, Lanes::Usually(32)) };
const TAU_PACKED: Input = input("tau-ppk-plain", Format::TauPacked, 200.0, Lanes::PerMegabyte(55.5));

pub const FORMATS: &[Input] = &[
    OTF2,
    OTF2_4096,
    GHC,
    OTF,
    TAU,
    CHARM_SUMMARY,
    CHARM_LOGS,
    input("eden", Format::Eden, 86.0, Lanes::Usually(16)),
    input("tau-xml", Format::TauXml, 200.0, Lanes::PerMegabyte(95.0)),
    input("tau-trace", Format::TauTrace, 500.0, Lanes::Usually(32)),
    input("qrm", Format::Qrm, 66.0, Lanes::Usually(32)),
    PAJE,
];

pub const COMPRESSED: &[Input] = &[
    Input { format: Format::OtfZlib, ..compressed("otf-zlib", &OTF) },
    compressed("charm-logs-gzip", &CHARM_LOGS),
    compressed("tau-ppk", &TAU_PACKED),
    compressed("ghc-gzip", &GHC),
    compressed("paje-gzip", &PAJE),
];

pub const MANY_LANES: Input = shape("otf2-lanes", Shape::Calls, Lanes::PerMegabyte(500.0));

pub const SHAPES: &[Input] = &[
    shape("otf2-one", Shape::Calls, Lanes::Always(1)),
    MANY_LANES,
    shape("otf2-deep", Shape::DeepCalls, Lanes::Usually(8)),
    shape("otf2-routines", Shape::CallsOfManyRoutines, Lanes::Usually(8)),
    shape("otf2-messages", Shape::Messages, Lanes::Usually(8)),
    shape("otf2-counters", Shape::Counters, Lanes::Usually(8)),
    input("paje-one", Format::Paje, 200.0, Lanes::Always(1)),
    input("paje-lanes", Format::Paje, 200.0, Lanes::PerMegabyte(500.0)),
    input("tau-routines", Format::TauProfile, 200.0, Lanes::Always(9)),
];

/// As much as the other viewers, and `ghc-events show`, can hold.
pub const OTF2_50: Input = Input { name: "otf2-50", megabytes: 50.0, memory_target: None, ..OTF2 };
pub const GHC_59: Input = Input { name: "ghc-59", megabytes: 59.0, memory_target: None, ..GHC };

/// 10⁸ and 10⁹ events, at the 12.3 bytes that one takes in the solver's trace.
pub const OTF2_1E8: Input = Input { name: "otf2-1e8", megabytes: 1232.0, ..OTF2 };
pub const BILLION: Input = Input { name: "billion", megabytes: 12_320.0, lanes: Lanes::Usually(64), ..OTF2 };

pub fn all() -> impl Iterator<Item = Input> {
    [FORMATS, COMPRESSED, SHAPES, &[OTF2_50, GHC_59, OTF2_1E8]].concat().into_iter()
}

impl Input {
    pub fn size(&self, scale: f64, lanes: Option<u64>) -> Size {
        let megabytes = self.megabytes * scale;
        let lanes = match self.lanes {
            Lanes::Usually(usual) => lanes.unwrap_or(usual),
            Lanes::Always(lanes) => lanes,
            Lanes::PerMegabyte(density) => (density * megabytes).round() as u64,
        };
        let (fewest, most) = self.format.possible_lanes().into_inner();
        Size { bytes: (megabytes * 1e6) as u64, lanes: lanes.clamp(fewest, most) }
    }
}
