//! What Raceway's own OTF2 archives say beyond the format. Other readers show it as plain text.

/// The attribute of an enter that continues a call after a pause.
pub const RESUMES: &str = "RACEWAY::RESUMES_CALL";

/// A region's description is this, followed by the id of its class.
pub const CLASS: &str = "Raceway class: ";
