//! Fixtures are Linux homes with no variables, so the other places are checked here.

use std::path::Path;

use tokledger::Environment;
use tokledger::adapters::Platform::{Linux, MacOs, Windows};
use tokledger::adapters::registry;

#[test]
fn agents_are_looked_for_on_each_platform_and_under_their_variables() {
    for (agent, platform, variable, root) in [
        ("amp", MacOs, "XDG_DATA_HOME", "/set/amp"),
        ("codebuddy", Windows, "", "/h/AppData/Local/CodeBuddyExtension/Data"),
        ("droid", Linux, "FACTORY_HOME_OVERRIDE", "/set/.factory"),
        ("evener", Linux, "EVENER_STATE_DIR", "/set"),
        ("evener", MacOs, "XDG_STATE_HOME", "/set/evener/projects"),
        ("forge", Windows, "FORGE_CONFIG", "/set"),
        ("gjc", Linux, "GJC_CONFIG_DIR", "/set/agent/sessions"),
        ("gjc", Linux, "XDG_DATA_HOME", "/set/gjc/sessions"),
        ("goose", Linux, "GOOSE_PATH_ROOT", "/set/data/sessions"),
        ("goose", MacOs, "", "/h/.local/share/goose/sessions"),
        ("goose", Windows, "", "/h/AppData/Roaming/Block/goose/data/sessions"),
        ("gptme", Linux, "GPTME_LOGS_HOME", "/set"),
        ("gptme", MacOs, "", "/h/Library/Application Support/gptme/logs"),
        ("gptme", Windows, "LOCALAPPDATA", "/set/gptme/gptme/logs"),
        ("kilo-legacy", Linux, "", "/h/.kilocode/cli/global"),
        ("mux", Linux, "MUX_ROOT", "/set"),
        ("omo", Linux, "OMO_CODING_AGENT_DIR", "/set"),
        ("omp", Linux, "PI_CONFIG_DIR", "/set"),
        ("omp", MacOs, "XDG_STATE_HOME", "/set/omp"),
        ("openhands", Linux, "OPENHANDS_CONVERSATIONS_DIR", "/set"),
        ("openhands", Linux, "OPENHANDS_PERSISTENCE_DIR", "/set/conversations"),
        ("piebald", Windows, "APPDATA", "/set/piebald"),
        ("poolside", MacOs, "", "/h/Library/Application Support/poolside"),
        ("prime-agent", Linux, "PRIME_AGENT_SESSION_DIR", "/set"),
        ("quickdesk", MacOs, "QUICKWORK_HOME", "/set"),
        ("qwenpaw", Linux, "QWENPAW_WORKING_DIR", "/set"),
        ("reasonix", Linux, "REASONIX_STATE_HOME", "/set"),
        ("reasonix", Windows, "", "/h/AppData/Roaming/reasonix"),
        ("stepcode", Linux, "", "/h/.step-harness/agent/sessions"),
        ("tau", Linux, "TAU_HOME", "/set/sessions"),
        ("unsloth", Linux, "UNSLOTH_STUDIO_HOME", "/set"),
        ("visualstudio-copilot", Windows, "", "/h/AppData/Local/Temp/VSGitHubCopilotLogs/traces"),
        ("visualstudio-copilot", Windows, "TEMP", "/set/VSGitHubCopilotLogs/traces"),
        ("vscode-copilot", MacOs, "", "/h/Library/Application Support/Code - Insiders/User"),
        ("vscode-copilot", Windows, "APPDATA", "/set/Code/User"),
        ("warp", Windows, "LOCALAPPDATA", "/set/warp/Warp/data"),
        ("workbuddy", Linux, "WORKBUDDY_CONFIG_DIR", "/set"),
        ("zed", MacOs, "", "/h/Library/Application Support/Zed/threads"),
        ("zed", Windows, "", "/h/AppData/Local/Zed/threads"),
        ("zerostack", Linux, "ZS_DATA_DIR", "/set"),
    ] {
        let environment =
            Environment { platform, ..Environment::with_home("/h") }.with_variable(variable, "/set");
        let adapter = registry().into_iter().find(|adapter| adapter.agent().id == agent).unwrap();
        let roots = adapter.roots(&environment);
        assert!(roots.iter().any(|found| found == Path::new(root)), "{agent}: {root} is not in {roots:?}");
    }
}
