use tokledger_pricing::{Alias, Card, Catalog, PastPrices, PriceSnapshot, Rates, SnapshotError};

use super::*;

const BEFORE: &str = "2026-06-01T12:14";
const NOW: &str = "2026-06-01T12:05";
const AFTER: &str = "2026-06-01T12:15";

/// Each entry is a model with its input rate, or with `=target` for an alias.
fn snapshot(id: &str, as_of: &str, entries: &[(&str, &str)]) -> PriceSnapshot {
    let mut catalog = Catalog::default();
    for (name, value) in entries {
        if let Some(target) = value.strip_prefix('=') {
            catalog.aliases.push(Alias {
                channel: "openai".into(),
                name: name.to_string(),
                model: target.into(),
            });
        } else {
            let rates = Rates { input: Some(value.parse().unwrap()), ..Rates::default() };
            catalog.cards.push(Card::new(Some("openai"), name, rates, "test"));
        }
    }
    PriceSnapshot::new(Some(id), time(as_of), &catalog).unwrap()
}

fn costs(snapshots: &[&PriceSnapshot], name: &str) -> [String; 2] {
    let book =
        snapshots.iter().fold(PriceBook::default(), |book, snapshot| book.with_snapshot((*snapshot).clone()));
    [BEFORE, AFTER].map(|at| cost_of(&book, &model(name), at, [1_000_000, 0, 0, 0]))
}

#[test]
fn a10_an_import_keeps_past_amounts_and_dropped_models() {
    let old = snapshot("old", "2026-01-01", &[("a", "1"), ("dropped", "2"), ("same", "5")]);
    let new = snapshot("new", NOW, &[("a", "3"), ("added", "4"), ("same", "5")]);
    let import = old.import(&new, time(NOW), PastPrices::Keep).unwrap();
    let merged = PriceSnapshot::open(import.snapshot.text().to_owned()).unwrap();
    assert_eq!(costs(&[&old, &merged], "a"), ["USD 1", "USD 3"]);
    assert_eq!(costs(&[&merged], "dropped"), ["USD 2", "USD 2"]);
    assert_eq!(costs(&[&merged], "added"), ["USD 4", "USD 4"]);
    let lists = [import.added, import.changed, import.differ_in_past].map(Vec::from_iter);
    assert_eq!(lists, [["openai/added"], ["openai/a"], ["openai/a"]]);

    let repriced = merged.import(&new, time(NOW), PastPrices::Replace).unwrap().snapshot;
    assert_eq!(costs(&[&old, &repriced], "a"), ["USD 3", "USD 3"]);
}

#[test]
fn a10_an_id_always_means_the_same_content() {
    let (old, new) = (snapshot("old", "2026-01-01", &[("a", "1")]), snapshot("new", NOW, &[("a", "2")]));
    let merged = old.import(&new, time(NOW), PastPrices::Keep).unwrap().snapshot;
    for again in [&old, &new] {
        assert_eq!(
            merged.import(again, time("2026-07-01"), PastPrices::Keep).unwrap().snapshot.text(),
            merged.text()
        );
        let altered = snapshot(again.id(), NOW, &[("a", "9")]);
        let refusal = merged.import(&altered, time("2026-07-01"), PastPrices::Replace).unwrap_err();
        assert_eq!(refusal, SnapshotError::IdReused(again.id().to_owned()));
    }
}

#[test]
fn a_name_that_comes_to_mean_other_cards_keeps_its_past() {
    let old = snapshot(
        "old",
        "2026-01-01",
        &[("a", "1"), ("b", "2"), ("was-own", "7"), ("moved", "=a"), ("was.alias", "=a")],
    );
    let new = snapshot(
        "new",
        NOW,
        &[
            ("a", "1"),
            ("b", "2"),
            ("was-own", "=b"),
            ("moved", "=b"),
            ("was.alias", "3"),
            ("a-20260101", "4"),
        ],
    );
    let merged = old.import(&new, time(NOW), PastPrices::Keep).unwrap().snapshot;
    for (name, expected) in
        [("was-own", [7, 2]), ("moved", [1, 2]), ("was.alias", [1, 3]), ("a-20260101", [1, 4])]
    {
        assert_eq!(costs(&[&merged], name), expected.map(|rate| format!("USD {rate}")), "{name}");
    }
}

#[test]
fn a_newer_release_counts_only_from_its_date_beside_a_saved_snapshot() {
    let saved = snapshot("saved", "2026-01-01", &[("a", "1")]);
    let release = snapshot("release", NOW, &[("a", "2"), ("b", "3")]);
    assert_eq!(costs(&[&saved, &release], "a"), ["USD 1", "USD 2"]);
    assert_eq!(costs(&[&saved, &release], "b"), ["USD 3", "USD 3"]);
    let saved_later = snapshot("later", "2026-07-01", &[("a", "1")]);
    assert_eq!(costs(&[&saved_later, &release], "a"), ["USD 1", "USD 1"]);
    assert_eq!(
        saved_later.import(&release, time("2026-08-01"), PastPrices::Keep).unwrap_err(),
        SnapshotError::Older("release".into())
    );
}

#[test]
fn importing_the_bundled_prices_under_a_new_id_changes_no_card() {
    let bundled = PriceSnapshot::bundled();
    let catalog = bundled.catalog().unwrap();
    let copy = PriceSnapshot::new(Some("copy"), bundled.as_of(), &catalog).unwrap();
    let import = bundled.import(&copy, time("2030-01-01"), PastPrices::Keep).unwrap();
    assert_eq!([import.added, import.changed, import.differ_in_past].map(|models| models.len()), [0; 3]);
    assert!(import.snapshot.catalog().unwrap() == catalog);
}

#[test]
fn a_damaged_snapshot_is_refused() {
    let text = snapshot("old", "2026-01-01", &[("a", "1"), ("b", "2")]).text().to_owned();
    assert_eq!(PriceSnapshot::open(text.replace("USD\t2", "USD\t3")).unwrap_err(), SnapshotError::Checksum);
    for length in 0..text.len() {
        assert!(PriceSnapshot::open(text[..length].to_owned()).is_err(), "{length}");
    }
}
