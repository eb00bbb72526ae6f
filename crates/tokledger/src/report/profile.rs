//! Works out once for each context what a query makes of it: whether it passes, its row and its prices.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use tokledger_core::Outcome;
use tokledger_pricing::Tariff;
use tokledger_store::{ContextKey, SourceKey, StoredContext, StoredSource};

use super::query::admits;
use super::{Dimension, Keys, Query};
use crate::reader::Tariffs;
use crate::{Reader, Result};

pub(crate) type AgentAndModel = (String, Option<String>);

/// A context that passes the filter.
pub(crate) struct Profile {
    pub stored: Arc<StoredContext>,
    pub tariff: Rc<Tariff>,
    pub agent_and_model: Rc<AgentAndModel>,
    pub project: Option<String>,
    /// The same number for all contexts with the same values of the query's dimensions, the session aside.
    pub group: usize,
    /// Whether its rollups are divided at every threshold of its prices.
    pub has_all_bands: bool,
}

impl Profile {
    pub fn is_declined(&self) -> bool {
        self.stored.context.outcome == Outcome::Declined
    }
}

pub(crate) struct Profiles<'a> {
    reader: &'a Reader<'a>,
    query: &'a Query,
    by: Vec<Dimension>,
    tariffs: Tariffs,
    repositories: HashMap<String, String>,
    memo: RefCell<Memo>,
}

#[derive(Default)]
struct Memo {
    profiles: HashMap<ContextKey, Option<Rc<Profile>>>,
    /// By the name as logged.
    models: HashMap<Option<String>, Model>,
    group_numbers: HashMap<Keys, usize>,
    groups: Vec<Keys>,
}

struct Model {
    shown: Option<String>,
    is_admitted: bool,
    in_sources: HashMap<SourceKey, Rc<AgentAndModel>>,
}

impl<'a> Profiles<'a> {
    pub fn new(reader: &'a Reader<'a>, query: &'a Query, by: Vec<Dimension>) -> Result<Self> {
        let book = reader.ledger.prices.clone();
        let tariffs =
            Tariffs::new(if query.at_todays_prices { book.at_prices_of(reader.ledger.now()) } else { book });
        Ok(Self {
            reader,
            query,
            by,
            tariffs,
            repositories: reader.view.repositories()?,
            memo: RefCell::default(),
        })
    }

    /// The values of the query's dimensions, the session aside, for a [`Profile::group`].
    pub fn keys(&self, group: usize) -> Keys {
        self.memo.borrow().groups[group].clone()
    }

    pub fn tariff(&self, stored: &StoredContext) -> Rc<Tariff> {
        self.tariffs.of(stored, self.reader.source_of(stored))
    }

    /// `None` if the filter leaves the context out.
    pub fn of(&self, key: ContextKey) -> Result<Option<Rc<Profile>>> {
        let mut memo = self.memo.borrow_mut();
        if let Some(profile) = memo.profiles.get(&key) {
            return Ok(profile.clone());
        }
        let profile = self.describe(self.reader.view.context(key)?, &mut memo).map(Rc::new);
        memo.profiles.insert(key, profile.clone());
        Ok(profile)
    }

    fn describe(&self, stored: Arc<StoredContext>, memo: &mut Memo) -> Option<Profile> {
        let (context, source) = (&stored.context, self.reader.source_of(&stored));
        if !memo.models.contains_key(&context.model) {
            let model = self.describe_model(context.model.as_deref());
            memo.models.insert(context.model.clone(), model);
        }
        let model = memo.models.get_mut(&context.model).filter(|model| model.is_admitted)?;
        let project = context.project.as_ref().map(|folder| self.repositories.get(folder).unwrap_or(folder));
        if !self.passes_filter(&stored, source, project.map(String::as_str)) {
            return None;
        }
        let name = || Rc::new((stored.agent.clone(), model.shown.clone()));
        let agent_and_model = Rc::clone(model.in_sources.entry(stored.source).or_insert_with(name));
        let project = project.cloned();
        let value = |dimension| match dimension {
            Dimension::Agent => Some(stored.agent.clone()),
            Dimension::Model => agent_and_model.1.clone(),
            Dimension::Provider => context.provider.clone(),
            Dimension::Project => project.clone(),
            Dimension::Branch => context.branch.clone(),
            Dimension::Session => None,
            Dimension::Source => {
                source.map(|source| source.label.clone().unwrap_or_else(|| source.root.clone()))
            }
            Dimension::Host => source.map(|source| self.host_name(source)),
            Dimension::Purpose => Some(context.purpose.label().to_owned()),
            Dimension::Outcome => Some(context.outcome.label().to_owned()),
        };

        let keys: Keys = self.by.iter().map(|&dimension| (dimension, value(dimension))).collect();
        let group = *memo.group_numbers.entry(keys).or_insert_with_key(|keys| {
            memo.groups.push(keys.clone());
            memo.groups.len() - 1
        });
        let tariff = self.tariff(&stored);
        let has_all_bands = tariff.thresholds().iter().all(|threshold| stored.bands.contains(threshold));
        Some(Profile { stored, tariff, agent_and_model, project, group, has_all_bands })
    }

    fn describe_model(&self, logged: Option<&str>) -> Model {
        let (book, wanted) = (&self.tariffs.book, &self.query.filter.models);
        let shown = logged.map(|model| book.user_alias(model).unwrap_or(model));
        let is_admitted = admits(wanted, [shown, logged])
            || admits(wanted, [shown.map(|model| book.canonical_model(model)).as_deref()]);
        Model { shown: shown.map(str::to_owned), is_admitted, in_sources: HashMap::default() }
    }

    /// Machines that share a name are told apart by the start of their ids.
    fn host_name(&self, source: &StoredSource) -> String {
        let has_namesake = self
            .reader
            .stored_sources
            .iter()
            .any(|other| other.host != source.host && other.host_name == source.host_name);
        if has_namesake {
            format!("{} ({:.8})", source.host_name, source.host_uid)
        } else {
            source.host_name.clone()
        }
    }

    fn passes_filter(
        &self,
        stored: &StoredContext,
        source: Option<&StoredSource>,
        project: Option<&str>,
    ) -> bool {
        let (filter, context) = (&self.query.filter, &stored.context);
        let is_in = |folder: &str, wanted: &String| {
            let (folder, wanted) =
                (folder.to_lowercase().replace('\\', "/"), wanted.to_lowercase().replace('\\', "/"));
            let wanted = wanted.trim_end_matches('/');
            folder == wanted
                || folder.ends_with(&format!("/{wanted}"))
                || admits(&[wanted.to_owned()], [Some(&*folder)])
        };
        let folders = || project.into_iter().chain(context.project.as_deref());
        let host = source.filter(|_| !filter.hosts.is_empty()).map(|source| self.host_name(source));
        source.is_some_and(|source| filter.admits_source(source))
            && admits(&filter.providers, [context.provider.as_deref()])
            && admits(&filter.branches, [context.branch.as_deref()])
            && admits(&filter.purposes, [Some(context.purpose.label())])
            && admits(&filter.outcomes, [Some(context.outcome.label())])
            && admits(
                &filter.hosts,
                source
                    .into_iter()
                    .flat_map(|source| [Some(&*source.host_name), Some(&source.host_uid), host.as_deref()]),
            )
            && (filter.projects.is_empty()
                || folders().any(|folder| filter.projects.iter().any(|wanted| is_in(folder, wanted))))
    }
}
