//! Fixtures are Linux homes with no variables, so the other places are checked here.

use std::path::Path;

use tokledger::Environment;
use tokledger::adapters::Platform::{Linux, MacOs, Windows};
use tokledger::adapters::registry;

#[test]
fn agents_are_looked_for_on_each_platform_and_under_their_variables() {
    for (agent, platform, variable, root) in [
        ("evener", Linux, "EVENER_STATE_DIR", "/set"),
        ("evener", MacOs, "XDG_STATE_HOME", "/set/evener/projects"),
        ("forge", Windows, "FORGE_CONFIG", "/set"),
        ("gptme", Linux, "GPTME_LOGS_HOME", "/set"),
        ("gptme", MacOs, "", "/h/Library/Application Support/gptme/logs"),
        ("gptme", Windows, "LOCALAPPDATA", "/set/gptme/gptme/logs"),
        ("openhands", Linux, "OPENHANDS_CONVERSATIONS_DIR", "/set"),
        ("openhands", Linux, "OPENHANDS_PERSISTENCE_DIR", "/set/conversations"),
        ("piebald", Windows, "APPDATA", "/set/piebald"),
        ("poolside", MacOs, "", "/h/Library/Application Support/poolside"),
        ("quickdesk", MacOs, "QUICKWORK_HOME", "/set"),
        ("qwenpaw", Linux, "QWENPAW_WORKING_DIR", "/set"),
        ("unsloth", Linux, "UNSLOTH_STUDIO_HOME", "/set"),
        ("visualstudio-copilot", Windows, "", "/h/AppData/Local/Temp/VSGitHubCopilotLogs/traces"),
        ("visualstudio-copilot", Windows, "TEMP", "/set/VSGitHubCopilotLogs/traces"),
        ("vscode-copilot", MacOs, "", "/h/Library/Application Support/Code - Insiders/User"),
        ("vscode-copilot", Windows, "APPDATA", "/set/Code/User"),
        ("zerostack", Linux, "ZS_DATA_DIR", "/set"),
    ] {
        let environment =
            Environment { platform, ..Environment::with_home("/h") }.with_variable(variable, "/set");
        let adapter = registry().into_iter().find(|adapter| adapter.agent().id == agent).unwrap();
        let roots = adapter.roots(&environment);
        assert!(roots.iter().any(|found| found == Path::new(root)), "{agent}: {root} is not in {roots:?}");
    }
}
