//! Finds the repository that a working folder belongs to, so that worktrees and subfolders fold into it.

use std::io::Read;
use std::path::Path;

/// Where agents put the worktrees that they make. These name their repository even when long deleted.
const WORKTREE_FOLDERS: [&str; 4] =
    ["/.claude/worktrees/", "/.worktrees/", r"\.claude\worktrees\", r"\.worktrees\"];
/// A `.git` file holds one path.
const MAX_POINTER_BYTES: u64 = 8192;

pub(super) fn repository_of(project: &str, home: &Path) -> Option<String> {
    let by_name = WORKTREE_FOLDERS
        .iter()
        .find_map(|marker| project.split_once(marker))
        .map(|(repository, _)| repository);
    on_disk(Path::new(by_name.unwrap_or(project)), home).or(by_name.map(str::to_owned))
}

fn on_disk(folder: &Path, home: &Path) -> Option<String> {
    // A path from a log must not make Windows contact a server.
    let is_share = folder.to_str()?.starts_with(['\\', '/']) && cfg!(windows);
    if !folder.is_absolute() || is_share || !folder.is_dir() {
        return None;
    }
    // A repository of dotfiles in the home folder would swallow every project.
    let checkout = folder
        .ancestors()
        .take_while(|ancestor| !home.starts_with(ancestor))
        .find(|ancestor| ancestor.join(".git").exists())?;
    main_checkout(checkout).or_else(|| checkout.to_str().map(str::to_owned))
}

/// A linked worktree's `.git` is a file that points at `REPOSITORY/.git/worktrees/NAME`.
fn main_checkout(checkout: &Path) -> Option<String> {
    let pointer_file = Some(checkout.join(".git")).filter(|path| path.is_file())?;
    let mut pointer = String::new();
    std::fs::File::open(pointer_file).ok()?.take(MAX_POINTER_BYTES).read_to_string(&mut pointer).ok()?;
    let private_folder = checkout.join(pointer.strip_prefix("gitdir:")?.trim());
    let common = private_folder.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
    let repository = if common.ends_with(".git") { common.parent()? } else { common };
    let is_relative = repository.components().any(|part| part == std::path::Component::ParentDir);
    let repository = if is_relative { repository.canonicalize().ok()? } else { repository.to_owned() };
    repository.into_os_string().into_string().ok()
}
