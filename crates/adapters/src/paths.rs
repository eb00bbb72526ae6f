//! What a file's place says about it.

use std::path::Path;

/// The last part of a path, for formats in which only a folder names the session.
pub fn name_of(path: Option<&Path>) -> Option<String> {
    Some(path?.file_name()?.to_string_lossy().into_owned())
}

/// The parent session of a file at `<parent>/subagents/<session>/<file>`.
pub fn parent_of_subagent(file: &Path) -> Option<String> {
    name_of(file.ancestors().nth(2).filter(|folder| folder.ends_with("subagents"))?.parent())
}
