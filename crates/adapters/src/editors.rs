//! Where Visual Studio Code and its forks keep a user's data.

use std::path::PathBuf;

use crate::Environment;

const EDITORS: [&str; 4] = ["Code", "Code - Insiders", "Code - OSS", "VSCodium"];
const SERVERS: [&str; 2] = [".vscode-server", ".vscode-server-insiders"];

/// The `User` folder of each edition, remote and portable ones included.
pub fn user_folders(environment: &Environment) -> Vec<PathBuf> {
    let portable = environment.path("VSCODE_PORTABLE").map(|folder| folder.join("user-data"));
    let local = EDITORS.map(|editor| environment.config_dir().join(editor));
    let remote = SERVERS.map(|server| environment.home.join(server).join("data"));
    portable.into_iter().chain(local).chain(remote).map(|folder| folder.join("User")).collect()
}
