use std::sync::Arc;

use tokledger_core::{Context, Instant};

use crate::schedule::{Ranked, Schedule};
use crate::{Card, PriceFile, PriceFileError, PriceSnapshot, Tariff, UnknownLifetime, Unpriced, names};

/// Whose price stands in, flagged as assumed, for a model whose maker lists none.
const RESELLER: &str = "openrouter";

/// The user's price file over published prices. Cheap to open and to clone: cards are read as models are asked for.
#[derive(Debug, Clone, Default)]
pub struct PriceBook {
    snapshots: Vec<PriceSnapshot>,
    user: Arc<PriceFile>,
    lifetime: UnknownLifetime,
    fixed_at: Option<Instant>,
}

/// Whose cards to look for.
#[derive(Clone, Copy)]
enum Seller<'a> {
    Maker,
    Channel(&'a str),
}

impl Seller<'_> {
    fn sells(self, channel: Option<&str>, model_key: &str) -> bool {
        match self {
            Self::Maker => channel.is_none_or(|channel| names::is_maker(channel, model_key)),
            Self::Channel(wanted) => channel == Some(wanted),
        }
    }
}

impl PriceBook {
    /// The prices built into this release. [`PriceBook::default`] has none.
    pub fn bundled() -> Self {
        Self::default().with_snapshot(PriceSnapshot::bundled())
    }

    /// Adds published prices under those already held: they fill gaps and, if they are newer, take over from
    /// their own date. So no amount from before that date changes. A snapshot that has imported another replaces it.
    pub fn with_snapshot(mut self, snapshot: PriceSnapshot) -> Self {
        if !self.snapshots.iter().any(|held| held.includes(&snapshot)) {
            self.snapshots.retain(|held| !snapshot.includes(held));
            self.snapshots.push(snapshot);
        }
        self
    }

    /// Sets the user's cards, aliases and channels, which take precedence over every snapshot.
    pub fn with_price_file(self, file: PriceFile) -> Self {
        Self { user: Arc::new(file), ..self }
    }

    /// Parses a price file and sets it. Beyond [`PriceFile::parse`], it is an error to declare a channel on
    /// which neither the file nor this book has a card.
    pub fn with_price_text(self, text: &str) -> Result<Self, PriceFileError> {
        let file = PriceFile::parse(text)?;
        file.check_channels(text, |channel| {
            self.snapshots.iter().any(|snapshot| snapshot.has_channel(channel))
        })?;
        Ok(self.with_price_file(file))
    }

    /// Adds a user's alias, unless the price file has one for that name. Aliases are not chained.
    pub fn with_alias(mut self, name: &str, model: &str) -> Self {
        Arc::make_mut(&mut self.user).aliases.entry(names::key(name)).or_insert_with(|| model.to_owned());
        self
    }

    /// Sets what happens to cache writes whose lifetime is not logged.
    pub fn with_unknown_lifetime(self, lifetime: UnknownLifetime) -> Self {
        Self { lifetime, ..self }
    }

    /// A separate view, in which all usage takes the cards that are valid at `now`. Windows still follow the
    /// time of the usage. Never add its amounts to those at event time.
    pub fn at_prices_of(self, now: Instant) -> Self {
        Self { fixed_at: Some(now), ..self }
    }

    /// The snapshots in use, in the order in which they were added.
    pub fn snapshots(&self) -> &[PriceSnapshot] {
        &self.snapshots
    }

    /// The user's price file.
    pub fn price_file(&self) -> &PriceFile {
        &self.user
    }

    /// The prices for an agent's usage in a context. The reference price depends on the model, service tier
    /// and region alone; the agent and the logged provider only choose a declared channel.
    pub fn resolve(&self, agent: &str, context: &Context) -> Tariff {
        self.resolve_in_source(agent, None, context)
    }

    /// Like [`PriceBook::resolve`], and also honours a channel that is declared for the source with this id.
    pub fn resolve_in_source(&self, agent: &str, source: Option<&str>, context: &Context) -> Tariff {
        let service_tier = context.service_tier.as_deref().and_then(names::service_tier);
        let region = context.region.as_deref().and_then(names::region);
        let cards = |seller| self.ranked_cards(context.model.as_deref().ok_or(Unpriced::NoModel)?, seller);
        let schedule = |cards| Schedule::new(cards, service_tier.as_deref(), region.as_deref());
        let reference = cards(Seller::Maker);
        // Thresholds do not depend on the source, so that one set of rollups serves whichever channel applies.
        let on_channels: Vec<_> = self
            .user
            .channels_of(agent)
            .into_iter()
            .flat_map(|channel| cards(Seller::Channel(channel)))
            .collect();
        let sizes = reference.iter().chain(&on_channels).flatten().map(|ranked| ranked.card.min_input);
        let channel = self.user.channel_of(agent, source, context.provider.as_deref());
        Tariff {
            thresholds: sizes.filter(|min_input| *min_input > 0).collect(),
            reference: schedule(reference),
            declared: channel.map(|channel| schedule(cards(Seller::Channel(channel)))),
            lifetime: self.lifetime,
        }
    }

    /// Every card that a model's name leads to on a channel or, with `None`, for the reference price.
    /// Those that take precedence come first.
    pub fn cards(&self, model: &str, channel: Option<&str>) -> Vec<Card> {
        let channel = channel.map(str::to_lowercase);
        let seller = channel.as_deref().map_or(Seller::Maker, Seller::Channel);
        let mut ranked = self.ranked_cards(model, seller).unwrap_or_default();
        ranked.sort_by_cached_key(|Ranked { rank, card, .. }| {
            (std::cmp::Reverse(*rank), card.service_tier.clone(), card.window, card.from, card.min_input)
        });
        let mut cards: Vec<Card> = Vec::new();
        for Ranked { card, .. } in ranked {
            if !cards.contains(&card) {
                cards.push(card);
            }
        }
        cards
    }

    /// The model that the user's alias gives for a name, in any of its spellings.
    pub fn user_alias(&self, name: &str) -> Option<&str> {
        names::spellings(name)
            .iter()
            .find_map(|form| self.user.aliases.get(&names::key(form)))
            .map(String::as_str)
    }

    /// One name for all spellings of a model: the user's alias, else the name that the price lists know,
    /// else the name as it is. Models that only share a price, as `gpt-5-codex` and `gpt-5` do, stay apart.
    pub fn canonical_model(&self, name: &str) -> String {
        let name = self.user_alias(name).unwrap_or(name);
        let mut listed = None;
        for form in names::spellings(name) {
            let key = names::key(&form);
            for snapshot in &self.snapshots {
                match snapshot.find(&key, names::is_maker).first() {
                    Some(card) if names::key(&card.model) == key => return card.model.clone(),
                    Some(_) => listed = Some(form.clone()),
                    None => {}
                }
            }
        }
        listed.unwrap_or_else(|| name.to_owned())
    }

    fn ranked_cards(&self, model: &str, seller: Seller<'_>) -> Result<Vec<Ranked>, Unpriced> {
        let is_reference = matches!(seller, Seller::Maker);
        let keys_of = |name: &str| {
            // A gateway's free route has the maker's list price too, but not the gateway's own paid one.
            let paid = name.strip_suffix(":free").filter(|_| is_reference);
            let forms = [name].into_iter().chain(paid).flat_map(names::spellings);
            forms.map(|form| names::key(&form)).collect::<Vec<_>>()
        };
        let mut keys = keys_of(self.user_alias(model).unwrap_or(model));
        let mut ranked = self.published(&keys, seller);
        keys.extend(ranked.first().map(|ranked| names::key(&ranked.card.model)));
        let own = keys.iter().find_map(|key| {
            let cards =
                self.user.cards.get(key)?.iter().filter(|card| seller.sells(card.channel.as_deref(), key));
            Some(cards.cloned().collect::<Vec<_>>()).filter(|cards| !cards.is_empty())
        });
        if is_reference && ranked.is_empty() {
            ranked = self.published(&keys, Seller::Channel(RESELLER));
            ranked.retain(|ranked| ranked.card.rates.input > Some(crate::Rate::ZERO));
            ranked.iter_mut().for_each(|ranked| ranked.is_reseller = true);
        }
        ranked.extend(own.into_iter().flatten().map(|card| Ranked {
            rank: u8::MAX - u8::from(card.channel.is_some()),
            card,
            is_reseller: false,
        }));
        if ranked.is_empty() {
            return Err(Unpriced::UnknownModel);
        }
        if let Some(now) = self.fixed_at {
            ranked.retain(|ranked| ranked.card.is_valid_at(now));
            ranked.iter_mut().for_each(|ranked| (ranked.card.from, ranked.card.until) = (None, None));
        }
        if ranked.is_empty() { Err(Unpriced::NoCardAtTime) } else { Ok(ranked) }
    }

    /// A snapshot ranks below those before it, except from its own date if it is newer.
    fn published(&self, keys: &[String], seller: Seller<'_>) -> Vec<Ranked> {
        const FIRST: u8 = u8::MAX / 2;
        let mut newest = None;
        let mut ranked = Vec::new();
        for (order, snapshot) in (0..FIRST).zip(&self.snapshots) {
            let find = |key: &String| {
                snapshot.find(key, |channel, model_key| seller.sells(Some(channel), model_key))
            };
            let cards = keys.iter().map(find).find(|cards| !cards.is_empty()).unwrap_or_default();
            let takeover = Some(snapshot.as_of()).filter(|as_of| !ranked.is_empty() && Some(*as_of) > newest);
            newest = newest.max(Some(snapshot.as_of()));
            for card in cards {
                let current = takeover.and_then(|as_of| card.within(Some(as_of), None));
                ranked.extend(current.map(|card| Ranked { rank: FIRST + order, card, is_reseller: false }));
                let filler = card.within(None, takeover);
                ranked.extend(filler.map(|card| Ranked { rank: FIRST - order, card, is_reseller: false }));
            }
        }
        ranked
    }
}
