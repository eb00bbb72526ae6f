//! Keeps the generated part of `docs/agents.md` equal to the registry.

use tokledger::Agent;
use tokledger::adapters::{Support, registry};

const START: &str = "<!-- generated: start -->\n";
const END: &str = "<!-- generated: end -->\n";
const REGENERATE: &str =
    "TOKLEDGER_UPDATE_DOCS=1 cargo test -p tokledger-tests --test conformance support_matrix";

fn matrix() -> String {
    let mut agents: Vec<&Agent> = registry().into_iter().map(|adapter| adapter.agent()).collect();
    agents.sort_by_key(|agent| agent.id);
    let with_tokens = || agents.iter().filter(|agent| agent.support.has_tokens());
    let mut text = format!(
        "\n{} sources have token counts, and {} of them are verified. {} more have a cost only or are only detected.\n",
        with_tokens().count(),
        with_tokens().filter(|agent| !agent.verified_versions.is_empty()).count(),
        agents.len() - with_tokens().count(),
    );
    for (support, title) in [
        (Support::Tokens, "Token counts"),
        (Support::Repeats, "Token counts that repeat other agents' calls"),
        (Support::CostOnly, "Cost only"),
        (Support::None, "Detected, with no local usage"),
    ] {
        let columns: &[&str] = match support {
            Support::None => &["Agent", "Id", "Why"],
            _ => &["Agent", "Id", "Verified", "Fields", "Known gaps"],
        };
        let rows: String =
            agents.iter().filter(|agent| agent.support == support).map(|agent| row(&cells(agent))).collect();
        if !rows.is_empty() {
            text += &format!("\n## {title}\n\n{}{}{rows}", row(columns), row(&vec!["---"; columns.len()]));
        }
    }
    text + "\n"
}

fn cells(agent: &Agent) -> Vec<String> {
    let mut cells = vec![agent.name.to_owned(), format!("`{}`", agent.id)];
    if agent.support != Support::None {
        let name = |field| serde_json::to_value(field).unwrap().as_str().unwrap().replace('_', " ");
        cells.push(if agent.verified_versions.is_empty() {
            "no".into()
        } else {
            agent.verified_versions.join(", ")
        });
        cells.push(agent.fields.iter().map(name).collect::<Vec<_>>().join(", "));
    }
    cells.push(agent.gaps.to_owned());
    cells
}

fn row(cells: &[impl AsRef<str>]) -> String {
    let cells: Vec<_> = cells.iter().map(|cell| cell.as_ref().replace('|', "\\|")).collect();
    format!("| {} |\n", cells.join(" | "))
}

#[test]
fn the_page_is_current() {
    let path = crate::repository().join("docs/agents.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (head, rest) = page.split_once(START).unwrap();
    let (_, tail) = rest.split_once(END).unwrap();
    let current = [head, START, &matrix(), END, tail].concat();
    if std::env::var_os("TOKLEDGER_UPDATE_DOCS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    assert!(page == current, "docs/agents.md is stale: run `{REGENERATE}`");
}
