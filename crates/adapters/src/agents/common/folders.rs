//! The places where several agents keep their data.

use std::path::PathBuf;

use crate::Environment;

/// A folder of `$XDG_DATA_HOME`, and where it was before that was set.
pub fn xdg_data_roots(environment: &Environment, name: &str) -> Vec<PathBuf> {
    vec![environment.xdg_data().join(name), environment.home.join(".local/share").join(name)]
}

/// `$XDG_STATE_HOME` or `~/.local/state`.
pub fn xdg_state(environment: &Environment) -> PathBuf {
    environment.path_or("XDG_STATE_HOME", ".local/state")
}

/// The `User` folders of editors that are built on Visual Studio Code.
pub fn editor_folders(environment: &Environment, editors: &[&str]) -> Vec<PathBuf> {
    editors.iter().map(|editor| environment.config_dir().join(editor).join("User")).collect()
}

/// Those of its own editions, remote and portable ones included.
pub fn vscode_folders(environment: &Environment) -> Vec<PathBuf> {
    let portable = environment.path("VSCODE_PORTABLE").map(|folder| folder.join("user-data/User"));
    let local = editor_folders(environment, &["Code", "Code - Insiders", "Code - OSS", "VSCodium"]);
    let remote = [".vscode-server", ".vscode-server-insiders"]
        .map(|server| environment.home.join(server).join("data/User"));
    portable.into_iter().chain(local).chain(remote).collect()
}
