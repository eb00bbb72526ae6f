//! Other people's text, made fit for a message.

/// The most characters of a name that a message repeats.
const MAX_QUOTED_CHARS: usize = 120;

/// Replaces whatever could steer a terminal or reorder what it shows.
pub fn printable(text: &str) -> String {
    text.replace(steers_terminals, "\u{FFFD}")
}

/// Whether a character is a control, or reorders the text around it.
pub fn steers_terminals(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A name in backticks, printable and of bounded length.
pub fn quoted(name: &str) -> String {
    format!("`{}`", printable(&head(name, MAX_QUOTED_CHARS)))
}

/// The first characters of a text, with an ellipsis for any others.
pub(super) fn head(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// The last characters of a text, with an ellipsis for any others.
pub(super) fn tail(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth_back(max_chars) {
        Some((cut, dropped)) => format!("…{}", &text[cut + dropped.len_utf8()..]),
        None => text.to_owned(),
    }
}
