//! Profiles: totals per thread, timer and metric, with no timeline. Three encodings fill one `data::Profile`.

mod data;
mod layers;
mod markup;
mod packed;
mod text;
mod xml;

pub use packed::PackedProfile;
pub use text::TextProfile;
pub use xml::XmlProfile;
