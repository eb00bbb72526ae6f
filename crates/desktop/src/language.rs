//! Chooses a language, and gives the few texts that are shown outside the window.

use std::collections::HashMap;

macro_rules! catalogues {
    ($($tag:literal),*) => { [$(($tag, include_str!(concat!("../locales/", $tag, ".json")))),*] };
}

const CATALOGUES: [(&str, &str); 10] =
    catalogues!("en", "de", "es", "fr", "ja", "ko", "pt-BR", "ru", "zh-Hans", "zh-Hant");

/// One of the app's languages, with the regional formats that go with it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Language {
    /// The name of its catalogue.
    pub tag: &'static str,
    /// The locale of numbers and dates, such as `en-GB`.
    pub locale: String,
}

impl Language {
    /// The chosen language, or else the first of the system's that the app has, or else English.
    pub fn negotiate(chosen: Option<&str>, system_locales: &[String]) -> Self {
        let system = || system_locales.iter().filter_map(|locale| Self::of(locale));
        match chosen.and_then(Self::of) {
            Some(chosen) => system().find(|language| language.tag == chosen.tag).unwrap_or(chosen),
            None => system().next().unwrap_or(Self { tag: "en", locale: "en".to_owned() }),
        }
    }

    /// Every language's tag.
    pub fn tags() -> Vec<&'static str> {
        CATALOGUES.map(|(tag, _)| tag).into()
    }

    /// A text in this language, or else in English, with its `{placeholders}` filled.
    pub fn text(&self, key: &str, values: &[(&str, &str)]) -> String {
        let look_up = |wanted: &str| {
            let (_, json) = CATALOGUES.iter().find(|(tag, _)| *tag == wanted)?;
            serde_json::from_str::<HashMap<String, String>>(json).ok()?.remove(key)
        };
        let text = look_up(self.tag).or_else(|| look_up("en")).unwrap_or_else(|| key.to_owned());
        values.iter().fold(text, |text, (name, value)| text.replace(&format!("{{{name}}}"), value))
    }

    /// Reads `pt-BR` as well as `pt_BR.UTF-8`.
    fn of(locale: &str) -> Option<Self> {
        let locale = locale.trim().split(['.', '@']).next()?.to_lowercase();
        let parts: Vec<_> = locale.split(['-', '_']).collect();
        let has = |part| parts[1..].contains(&part);
        let tag = match parts[0] {
            "zh" if has("hant") || !has("hans") && ["tw", "hk", "mo"].into_iter().any(has) => "zh-Hant",
            "zh" => "zh-Hans",
            "pt" => "pt-BR",
            language => Self::tags().into_iter().find(|tag| *tag == language)?,
        };
        let is_region = |part: &&&str| part.len() == 2 && part.bytes().all(|byte| byte.is_ascii_alphabetic());
        let locale = match parts[1..].iter().find(is_region) {
            Some(region) => format!("{}-{}", tag.trim_end_matches("-BR"), region.to_uppercase()),
            None => tag.to_owned(),
        };
        Some(Self { tag, locale })
    }
}

#[cfg(test)]
mod tests {
    use super::Language;

    #[test]
    fn negotiates_from_the_choice_and_the_system() {
        for (chosen, system, tag, locale) in [
            (None, "C", "en", "en"),
            (None, "en_GB.UTF-8", "en", "en-GB"),
            (None, "nl-NL fr-CA en-US", "fr", "fr-CA"),
            (None, "de_AT@euro", "de", "de-AT"),
            (None, "zh_TW", "zh-Hant", "zh-Hant-TW"),
            (None, "zh-Hans-HK", "zh-Hans", "zh-Hans-HK"),
            (None, "zh", "zh-Hans", "zh-Hans"),
            (None, "pt-PT", "pt-BR", "pt-PT"),
            (Some("ja"), "en-US", "ja", "ja"),
            (Some("DE"), "en-US de-CH", "de", "de-CH"),
            (Some("tlh"), "ko-KR", "ko", "ko-KR"),
        ] {
            let system: Vec<_> = system.split(' ').map(str::to_owned).collect();
            assert_eq!(Language::negotiate(chosen, &system), Language { tag, locale: locale.to_owned() });
        }
    }
}
