//! The header of a merged log.

use std::collections::BTreeMap;

use raceway_core::MergeError;

use super::misfit;
use crate::blocks::MARKER_LEN;
use crate::header::Declaration;
use crate::ids;
use crate::source::Source;

const VARIABLE: u16 = u16::MAX;

/// Newer runtimes append fields, so a record of several sizes gets the least. Only the oldest stop of a thread grows
/// instead, by a zero for "no owner".
pub fn unite<'a>(
    sources: impl Iterator<Item = &'a Source>,
    warnings: &mut Vec<String>,
) -> Result<BTreeMap<u16, Declaration>, MergeError> {
    let (mut united, mut shortened) = (BTreeMap::new(), BTreeMap::new());
    for source in sources {
        for declaration in source.header.declared.iter().filter(|declaration| declaration.id != ids::BLOCK_MARKER) {
            let is_old_stop = (declaration.id, declaration.size) == (ids::STOP_THREAD, 6);
            let declaration =
                &Declaration { size: if is_old_stop { 10 } else { declaration.size }, ..declaration.clone() };
            let known = united.entry(declaration.id).or_insert_with(|| declaration.clone());
            if known.size == declaration.size {
                continue;
            }
            let name = String::from_utf8_lossy(&declaration.description);
            if known.size.max(declaration.size) == VARIABLE || known.id == ids::NONMOVING_CENSUS {
                return Err(misfit(
                    source,
                    format!("its record {} ({name}) has another layout than in the logs before it", known.id),
                ));
            }
            known.size = known.size.min(declaration.size);
            shortened.insert(known.id, name.into_owned());
        }
    }
    if !shortened.is_empty() {
        let names = Vec::from_iter(shortened.into_values()).join(", ");
        warnings.push(format!("The logs are from different runtimes. These records lose their newer fields: {names}."));
    }
    // The last two tell readers that threads' reasons to stop have the usual numbers.
    for (id, size, description) in [
        (ids::BLOCK_MARKER, MARKER_LEN as u16 - 10, "Block marker"),
        (ids::USER_MARKER, VARIABLE, "User marker"),
        (ids::STOP_CODES_FIXED, 0, "Empty event for bug #9003"),
    ] {
        united.entry(id).or_insert(Declaration { id, size, description: description.into() });
    }
    Ok(united)
}
