//! "Did you mean".

/// The known name that `written` most likely stands for, if one is near enough.
///
/// Letter case and separators do not count. A name also matches by its last part, so `Berlin` finds
/// `Europe/Berlin`, and by its start, so `claude` finds `claude-code`. The first of equals wins.
pub fn closest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = folded(written);
    let allowed_edits = (written.chars().count() / 3).clamp(1, 4);
    let edits_to = |name: &str| {
        let is_comparable = name.len().abs_diff(written.len()) <= 4 * allowed_edits;
        is_comparable.then(|| strsim::osa_distance(&written, name)).filter(|&edits| edits <= allowed_edits)
    };
    let distance = |name: &str| {
        let whole = folded(name);
        let by_last_part = name.rsplit_once('/').and_then(|(_, last)| edits_to(&folded(last)));
        let shares_start = whole.len().min(written.len()) >= 3
            && (whole.starts_with(&written) || written.starts_with(&whole));
        let by_start = shares_start.then(|| (allowed_edits + 1, whole.len().abs_diff(written.len())));
        let by_edits = [edits_to(&whole).map(|edits| (edits, 0)), by_last_part.map(|edits| (edits, 1))];
        by_edits.into_iter().chain([by_start]).flatten().min()
    };
    let near = known.into_iter().filter_map(|name| Some((distance(name)?, name)));
    near.min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}

/// Whether two names differ only in letter case and separators, as `weekStart` and `week_start` do.
pub fn is_same_word(one: &str, other: &str) -> bool {
    folded(one) == folded(other)
}

/// A hyphen before a digit stays: it is the sign in `Etc/GMT-1`.
fn folded(name: &str) -> String {
    let is_separator = |at: usize, c: char| match c {
        '-' => !name[at + 1..].starts_with(|next: char| next.is_ascii_digit()),
        _ => c == '_' || c.is_whitespace(),
    };
    name.char_indices().filter(|&(at, c)| !is_separator(at, c)).flat_map(|(_, c)| c.to_lowercase()).collect()
}
