use crate::TimeRange;

/// A worker's index in [`crate::Run::lanes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaneId(pub u32);

impl LaneId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An index in [`crate::Run::groups`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupId(pub u32);

impl GroupId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Workers of different kinds have different jobs, so their utilization is never mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LaneKind {
    Cpu,
    Accelerator,
    Helper,
}

impl LaneKind {
    pub const ALL: [Self; 3] = [Self::Cpu, Self::Accelerator, Self::Helper];

    /// The stable name in JSON output.
    pub fn id(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Accelerator => "accelerator",
            Self::Helper => "helper",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Accelerator => "Accelerator",
            Self::Helper => "Helper",
        }
    }
}

/// A worker: a capability, a thread of a rank, a processing element or a GPU stream.
#[derive(Clone, Debug)]
pub struct Lane {
    pub name: String,
    pub kind: LaneKind,
    pub group: Option<GroupId>,
    /// When tracing was off or the data is lost, in order. This time is [`crate::Class::Unknown`], never idle.
    pub unrecorded: Vec<TimeRange>,
}

impl Lane {
    /// The parts of `range` that were not recorded.
    pub fn unrecorded_in(&self, range: TimeRange) -> impl Iterator<Item = TimeRange> {
        let first = self.unrecorded.partition_point(|part| part.end <= range.start);
        self.unrecorded[first..].iter().take_while(move |part| part.start < range.end).map(move |p| p.clipped(range))
    }
}

/// A machine or a process: an inner node of the lane tree. Its lanes have consecutive ids.
#[derive(Clone, Debug)]
pub struct LaneGroup {
    pub name: String,
    pub parent: Option<GroupId>,
}
