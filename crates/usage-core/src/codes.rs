//! Every kind of finding. A code keeps its number and slug for good.

use crate::{Code, Severity};

macro_rules! codes {
    ($($name:ident $code:literal $slug:literal $severity:ident $help:literal;)+) => {
        $(
            #[doc = $help]
            pub const $name: Code = Code { code: $code, slug: $slug, severity: Severity::$severity, help: $help };
        )+

        /// All codes, in order.
        pub const ALL: &[Code] = &[$($name),+];
    };
}

codes! {
    UNREADABLE_FILE "T0101" "unreadable-file" Error "Check the permissions; what was read earlier still counts.";
    UNKNOWN_FORMAT "T0102" "unknown-format" Error "This is not a format that tokledger knows; a newer release may read it.";
    BAD_LINE "T0103" "bad-line" Warning "The record was skipped; the rest of the file counts.";
    OVERSIZED "T0104" "oversized" Warning "What is above the size limit was skipped; the rest counts.";
    INVALID_TOKENS "T0105" "invalid-tokens" Warning "The counts cannot be true, so the record was left out.";
    INVALID_TIME "T0106" "invalid-time" Warning "The record has no usable time, so it was left out.";
    MISSING_USAGE "T0107" "missing-usage" Warning "The record should carry token counts and does not.";
    UNFINISHED "T0108" "unfinished" Note "The agent may still be writing; the rest is read once it is complete.";
    BUSY_SOURCE "T0109" "busy-source" Warning "No safe read was possible; earlier results stay, and the next run tries again.";
    CONFLICT "T0110" "conflict" Warning "Two records of equal standing give other counts for one call; one was chosen by a fixed rule.";
    EXCLUDED_ORIGIN "T0111" "excluded-origin" Warning "Only local folders are collected unless the settings authorize another.";
}

/// The code with this number, such as `T0101`.
pub fn find(code: &str) -> Option<Code> {
    ALL.iter().find(|known| known.code == code).copied()
}
