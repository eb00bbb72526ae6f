//! How logged names meet cards. Only spelling is forgiven: a similar model is never substituted.

const MAX_NAME_BYTES: usize = 200;

/// The channels on which a maker sells its own models, with how those models' names begin.
const MAKERS: &[(&str, &[&str])] = &[
    ("anthropic", &[""]),
    ("openai", &[""]),
    ("google", &["gemini", "gemma"]),
    ("x-ai", &["grok"]),
    ("deepseek", &["deepseek"]),
    ("moonshotai", &["kimi", "moonshot"]),
    ("zai", &["glm"]),
    ("dashscope", &["qwen", "qwq", "qvq"]),
    ("minimax", &["minimax", "m2"]),
    (
        "mistral",
        &[
            "mistral",
            "mixtral",
            "ministral",
            "magistral",
            "codestral",
            "devstral",
            "pixtral",
            "open-",
            "labs-",
        ],
    ),
    ("meta", &["muse"]),
    ("cohere", &["command"]),
    ("perplexity", &["sonar"]),
];

/// What Bedrock puts before a model's name, each followed by a dot: a region, then a vendor.
const BEDROCK_PREFIXES: &[&str] = &[
    "global",
    "us",
    "us-gov",
    "eu",
    "apac",
    "jp",
    "au",
    "ca",
    "anthropic",
    "openai",
    "google",
    "deepseek",
    "mistral",
    "moonshot",
    "moonshotai",
    "minimax",
    "qwen",
    "zai",
    "xai",
    "meta",
    "cohere",
];

/// Endings that choose a route or a context size, and leave the model the same.
const ROUTE_SUFFIXES: &[&str] = &["[1m]", ":thinking", ":nitro", ":floor", ":exacto", ":beta", ":cloud"];

/// Endings that name a release. `0` stands for any digit.
const RELEASE_SUFFIXES: &[&str] =
    &["-00000000", "@00000000", "-0000-00-00", "@default", "@latest", "-latest"];

/// Bedrock's revision endings. A bare `-v1` is among them only after a vendor prefix, as `deepseek-v3` shows.
const BEDROCK_SUFFIXES: &[&str] = &["-v0:0", "-0:0", "-v0"];

pub(crate) fn is_plain(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.trim().len()) && !name.contains(char::is_control)
}

/// The form in which names are compared: `Claude-Sonnet-4.5` is `claude-sonnet-4-5`.
pub(crate) fn key(name: &str) -> String {
    name.trim().to_lowercase().replace('.', "-")
}

pub(crate) fn is_maker(channel: &str, model_key: &str) -> bool {
    MAKERS.iter().any(|(maker, families)| {
        *maker == channel && families.iter().any(|family| model_key.starts_with(family))
    })
}

/// `None` for every way of saying that no special tier was used.
pub(crate) fn service_tier(logged: &str) -> Option<String> {
    Some(logged.trim().to_lowercase())
        .filter(|tier| !["", "standard", "default", "auto", "on_demand"].contains(&tier.as_str()))
}

/// `None` for every way of saying that no region was asked for.
pub(crate) fn region(logged: &str) -> Option<String> {
    Some(logged.trim().to_lowercase())
        .filter(|region| !["", "global", "not_available"].contains(&region.as_str()))
}

/// A name in lower case, then with one more wrapping removed each time: route, gateway path, Bedrock's
/// prefixes and revision, release date.
pub(crate) fn spellings(name: &str) -> Vec<String> {
    let lower = name.trim().to_lowercase();
    let mut rest = lower.as_str();
    let mut forms = vec![rest];
    while let Some(bare) = without_suffix(rest, ROUTE_SUFFIXES) {
        rest = bare;
    }
    forms.push(rest);
    while let Some((_, bare)) = rest.split_once('/') {
        rest = bare;
        // A path of any depth gives no more forms than the longest name has room for.
        if rest.len() <= MAX_NAME_BYTES {
            forms.push(rest);
        }
    }
    let mut is_bedrock = false;
    for _ in ["region", "vendor"] {
        if let Some((_, bare)) = rest.split_once('.').filter(|(prefix, _)| BEDROCK_PREFIXES.contains(prefix))
        {
            (rest, is_bedrock) = (bare, true);
            forms.push(rest);
        }
    }
    // Vertex writes a revision before the date, as in `claude-3-5-sonnet-v2@20241022`.
    let has_revision = is_bedrock || rest.contains([':', '@']);
    for suffixes in [BEDROCK_SUFFIXES, RELEASE_SUFFIXES, BEDROCK_SUFFIXES] {
        if let Some(bare) =
            without_suffix(rest, suffixes).filter(|_| has_revision || suffixes == RELEASE_SUFFIXES)
        {
            rest = bare;
            forms.push(rest);
        }
    }
    forms.dedup();
    forms.into_iter().map(str::to_owned).collect()
}

fn without_suffix<'a>(name: &'a str, patterns: &[&str]) -> Option<&'a str> {
    patterns.iter().find_map(|pattern| {
        let (bare, ending) = name.split_at_checked(name.len().checked_sub(pattern.len())?)?;
        let fits =
            |(byte, wanted): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
        ending.bytes().zip(pattern.bytes()).all(fits).then_some(bare)
    })
}
