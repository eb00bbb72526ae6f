//! Every kind of finding. A code keeps its number and slug for good.
//!
//! After a change here, `UPDATE_DOCS=1 cargo test -p tokledger-evidence` rewrites the table in
//! `docs/diagnostics.md`.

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
    PARSER_FAULT "T0112" "parser-fault" Error "This is a bug in the adapter, so please report it; what was read earlier still counts.";

    SYNTAX_ERROR "T0201" "syntax-error" Error "Nothing in the file is used until it is valid TOML, saved as UTF-8.";
    UNKNOWN_KEY "T0202" "unknown-key" Error "Correct the key or remove it.";
    INVALID_VALUE "T0203" "invalid-value" Error "Correct the value, or remove the line to get the default.";
    UNKNOWN_ZONE "T0204" "unknown-zone" Error "Use an IANA name, such as Europe/Berlin or UTC.";
    UNKNOWN_AGENT "T0205" "unknown-agent" Error "`tokledger sources --all` lists the agents.";
    MALFORMED_WAIVER "T0206" "malformed-waiver" Error "Write `# waive CODE: reason` above the line at fault.";
    UNUSED_WAIVER "T0207" "unused-waiver" Warning "Remove it, or move it directly above the line at fault.";

    INVALID_PRICE "T0301" "invalid-price" Error "Correct the entry in the price file.";
    UNPRICED_MODEL "T0302" "unpriced-model" Warning "Its tokens count, but costs leave them out; give it a rate or an alias in prices.toml.";
    DAMAGED_PRICES "T0303" "damaged-prices" Error "Restore the file, or delete it to go back to the bundled prices.";

    UNUSABLE_LEDGER "T0401" "unusable-ledger" Error "Restore a backup, or move the ledger away and collect again; usage whose logs are gone is only in that file, so keep it.";
    ROLLUP_MISMATCH "T0402" "rollup-mismatch" Error "Run `tokledger verify --repair` to compute the sums again from the records.";
    LOG_MISMATCH "T0403" "log-mismatch" Error "Run `tokledger verify --repair` to take these records from the logs again.";
    EXPIRING_LOGS "T0404" "expiring-logs" Warning "Schedule collection, or have the agent keep its logs for longer.";

    EVIDENCE_FRAMING "T0501" "evidence-framing" Error "Evidence is at most 8 MiB of UTF-8 with one JSON object on each line, and each line ends with a line feed.";
    EVIDENCE_SYNTAX "T0502" "evidence-syntax" Error "A line holds one JSON value, with no repeated key and nothing after it.";
    EVIDENCE_SCHEMA "T0503" "evidence-schema" Error "A record has exactly the fields of its kind.";
    EVIDENCE_IDENTITY "T0504" "evidence-identity" Error "A file holds one attempt; write each attempt to a file of its own.";
    EVIDENCE_SEQUENCE "T0505" "evidence-sequence" Error "Records are numbered from 0, with no gap, repeat or reordering.";
    EVIDENCE_LIFECYCLE "T0506" "evidence-lifecycle" Error "Between `begin` and `complete`, each selected test has one outcome; only `passed` and `failed` follow `started`.";
    EVIDENCE_MEMBERSHIP "T0507" "evidence-membership" Error "Every test that a record names is selected, and every selected test was discovered.";
    EVIDENCE_REPLAY "T0508" "evidence-replay" Error "A file has at most one replay, which names only tests that failed in it.";
    EVIDENCE_COUNTS "T0509" "evidence-counts" Error "The counts in `complete` equal a recount of the records.";
    EVIDENCE_INVALIDATED "T0510" "evidence-invalidated" Error "The attempt proves nothing; run the tests again.";
    EVIDENCE_SETUP_ERROR "T0511" "evidence-setup-error" Warning "The file is well-formed, but the run is neither a pass nor a detection; repair the setup.";

    CTRF_SYNTAX "T0601" "ctrf-syntax" Error "A report is one JSON value of at most 64 MiB, in UTF-8 without a byte order mark.";
    CTRF_SCHEMA "T0602" "ctrf-schema" Error "Only `extra` may hold fields that CTRF does not define.";
    CTRF_COUNTS "T0603" "ctrf-counts" Error "The summary counts the tests by status.";
    CTRF_RETRIES "T0604" "ctrf-retries" Error "`retryAttempts` numbers the attempts before the final one from 1, `retries` counts them, and a flaky test passed after one failed.";
    CTRF_OUTPUT "T0605" "ctrf-output" Warning "Each element of `stdout` and `stderr` holds one line.";
    CTRF_RESERVED_KEY "T0606" "ctrf-reserved-key" Warning "Keys in `extra` start with their owner's name; `ctrf.` and `ctrf/` are reserved.";
}

/// The code with this number, such as `T0101`.
pub fn find(code: &str) -> Option<Code> {
    ALL.iter().find(|known| known.code == code).copied()
}

/// The code with this number or slug, in any letter case.
pub fn named(name: &str) -> Option<Code> {
    ALL.iter()
        .find(|known| [known.code, known.slug].iter().any(|own| own.eq_ignore_ascii_case(name)))
        .copied()
}

/// The name and the reason in a line of the form `# waive NAME: reason`. The reason may be empty.
pub fn waiver_in(line: &str) -> Option<(&str, &str)> {
    let remark = line.trim_start_matches('\u{feff}').trim().strip_prefix('#')?;
    let (verb, rest) = remark.trim_start().split_once(char::is_whitespace)?;
    let (name, reason) = rest.split_once(':').unwrap_or((rest, ""));
    verb.eq_ignore_ascii_case("waive").then_some((name.split_whitespace().next()?, reason.trim()))
}
