use crate::Nanos;

/// A number about a whole run that only its format knows, such as the count of garbage collections.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    /// The stable name in JSON output.
    pub key: String,
    pub label: String,
    pub value: FactValue,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FactValue {
    Count(u64),
    Bytes(u64),
    Time(Nanos),
    Percent(f64),
}
