use std::collections::HashMap;
use std::ops::Range;

use tokledger_core::{Code, codes};

use super::{Applicability, Finding, SourceText, Waiver, quoted};

/// A well-formed `# waive` comment.
struct Comment {
    code: Code,
    waiver: Waiver,
    bytes: Range<usize>,
    /// The next line that is not a comment, unless it is blank.
    target_line: Option<u64>,
    is_used: bool,
}

/// Marks the findings that the `# waive CODE: reason` comments of `source` accept, and adds a finding for
/// each comment that is malformed or accepts nothing.
///
/// A comment covers its code on the next line that is not a comment. It also covers, wherever it stands,
/// the findings for which `has_no_line` holds: those about things that cannot carry a comment, such as
/// logs. A syntax error cannot be waived.
pub fn waive(source: &SourceText, findings: &mut Vec<Finding>, has_no_line: impl Fn(&Finding) -> bool) {
    let (mut comments, malformed) = read_comments(source);
    let mut covering = HashMap::new();
    for (index, comment) in comments.iter().enumerate() {
        covering.entry((comment.code.code, comment.target_line)).or_insert(index);
        covering.entry((comment.code.code, None)).or_insert(index);
    }
    let mut is_readable = true;
    for finding in findings.iter_mut().filter(|finding| finding.waiver.is_none()) {
        let is_here = finding.location.file == source.file();
        if finding.code == codes::SYNTAX_ERROR.code {
            is_readable &= !is_here;
        } else if is_here || has_no_line(finding) {
            let line = finding.location.line.filter(|_| is_here);
            if let Some(&index) = covering.get(&(finding.code, line)) {
                finding.waiver = Some(comments[index].waiver.clone());
                comments[index].is_used = true;
            }
        }
    }
    // Past a syntax error, nobody knows what else the file holds.
    if is_readable {
        findings.extend(malformed);
        findings.extend(comments.iter().filter(|comment| !comment.is_used).map(|unused| {
            let message = format!("this waiver of {} covers no finding", unused.code.code);
            let removal = source.edit(unused.bytes.clone(), "");
            Finding::new(codes::UNUSED_WAIVER, message, removal.location.clone()).with_fix(
                "remove the comment",
                Applicability::MaybeIncorrect,
                removal,
            )
        }));
    }
}

fn read_comments(source: &SourceText) -> (Vec<Comment>, Vec<Finding>) {
    let (mut comments, mut malformed) = (Vec::<Comment>::new(), Vec::new());
    let mut first_waiting = 0;
    for (line, (bytes, text)) in (1..).zip(source.lines()) {
        let text = text.trim_start_matches('\u{feff}').trim_start();
        if !text.starts_with('#') {
            for waiting in &mut comments[first_waiting..] {
                waiting.target_line = (!text.is_empty()).then_some(line);
            }
            first_waiting = comments.len();
            continue;
        }
        let bytes = bytes.end - text.len()..bytes.end;
        match parse(text) {
            Some(Ok((code, reason))) => {
                let waiver = Waiver { reason: reason.to_owned(), line };
                comments.push(Comment { code, waiver, bytes, target_line: None, is_used: false });
            }
            Some(Err(fault)) => {
                malformed.push(Finding::new(codes::MALFORMED_WAIVER, fault, source.locate(bytes)));
            }
            None => {}
        }
    }
    (comments, malformed)
}

/// `None` for a comment that is prose, such as "waive this later".
fn parse(comment: &str) -> Option<Result<(Code, &str), String>> {
    let (name, reason) = codes::waiver_in(comment)?;
    match codes::named(name) {
        Some(_) if reason.is_empty() => Some(Err("the waiver gives no reason after a colon".to_owned())),
        Some(code) => Some(Ok((code, reason))),
        None if name.contains(|c: char| c.is_ascii_digit() || c == '-') => {
            Some(Err(format!("the waiver names the unknown code {}", quoted(name))))
        }
        None => None,
    }
}
