//! `sessions/<session>/usage-v2.json`: a session's running totals, with its times in `session.json`
//! (`session_usage_sidecar.zig`, `session_projection.zig`).
//!
//! Calls name no session, so a total yields to every call of its time, and only the excess counts.

use std::path::Path;

use chrono::TimeDelta;
use serde::Deserialize;
use tokledger_core::{Accuracy, Context, Covers, Id, Instant, Snapshot, Usage};

use super::Fact;
use crate::agents::common::{Time, assign_qualified_model, records};
use crate::readers::document::{self, Document};
use crate::{Flaw, Listing, Reading, Stop};

pub const TOTALS: &str = "usage-v2.json";
const MANIFEST: &str = "session.json";
/// Calls have the gateway's time, and sessions this machine's.
const CLOCK_SKEW: TimeDelta = TimeDelta::hours(1);

#[derive(Deserialize)]
struct Totals<'a> {
    #[serde(borrow)]
    snapshot: Models<'a>,
}

#[derive(Deserialize)]
struct Models<'a> {
    #[serde(borrow)]
    models: Vec<Fact<'a>>,
}

#[derive(Default, Deserialize)]
struct Manifest {
    created_at_ms: Time,
    updated_at_ms: Time,
}

pub fn list(folder: &Path, listing: &mut Listing) {
    let first = listing.files.len();
    listing.walk_to_depth(folder, 2, |name| name == TOTALS);
    listing.files[first..].iter_mut().for_each(|file| file.watch(&file.path.with_file_name(MANIFEST)));
}

pub fn read(reading: &mut Reading<'_>) -> Result<(), Stop> {
    let path = &reading.file.path;
    let document = Document::load(path)?;
    let written_at = Instant::from(path.metadata()?.modified()?);
    let Some(Totals { snapshot: Models { models } }) = document.decode(reading)? else { return Ok(()) };
    if models.is_empty() {
        return Ok(());
    }
    let manifest: Manifest = document::companion(&path.with_file_name(MANIFEST)).unwrap_or_default();
    reading.attempt(|reading| {
        let (from, to) = (manifest.created_at_ms.millis()?, manifest.updated_at_ms.millis()?);
        let part = |sum: &Fact<'_>| {
            let mut context = Context::default();
            assign_qualified_model(&mut context, sum.model.get(), '/');
            // Its cost is rounded otherwise than those of its calls, which would leave an excess of nothing.
            let usage = Usage { reported_nanos: None, ..sum.usage()? };
            Ok(records::part(&context, sum.request_count.get()?, usage))
        };
        let parts = models.iter().map(part).collect::<Result<Vec<_>, Flaw>>()?;
        // The manifest falls behind while its session is open, and after a crash.
        let until = to.max(written_at).checked_add_signed(CLOCK_SKEW);
        // A recovered session is a copy under another id, but with the same time of creation.
        let series = Id::of("fx").number(from.timestamp_millis());
        let context = reading.share(&Context { accuracy: Accuracy::LowerBound, ..Context::default() });
        reading.snapshot(Snapshot {
            sequence: records::total_size(&parts),
            from: Some(from),
            to: Some(to),
            covers: Covers::Summary { since: Some(from - CLOCK_SKEW), until, same_source: false },
            ..Snapshot::new(series, context, parts)
        })
    });
    Ok(())
}
