//! Finds the calls of one session that two [`Channel`]s both describe.
//!
//! Calls with the same link are one call. Where either has no link, calls are paired one to one on model
//! and counts. Within a channel nothing is ever paired.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Call, Channel, Id, Stage, Tokens};

/// A call of a lesser channel that repeats another. The numbers are indexes into the calls given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pair {
    /// The call that counts.
    pub primary: usize,
    /// The call that does not.
    pub secondary: usize,
    /// Output and reasoning that only the secondary knows of.
    pub supplement: Option<Tokens>,
}

/// What must be equal in two calls for them to be looked at as a pair, from the strongest evidence down.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Link(Id),
    Counts { input: u64, output: Option<u64> },
    InputOfPartial(u64),
}

/// Pairs the distinct calls of a session. The result does not depend on their order.
pub fn pair(calls: &[Call]) -> Vec<Pair> {
    let mut order: Vec<usize> = (0..calls.len()).collect();
    order.sort_by_key(|&index| (calls[index].at, calls[index].id));
    let channels: BTreeSet<Channel> = calls.iter().map(|call| call.context.channel).collect();
    let mut is_secondary = vec![false; calls.len()];
    let mut is_supplemented = vec![false; calls.len()];
    let mut pairs = Vec::new();
    for channel in channels.into_iter().skip(1) {
        let mut open: BTreeMap<Key, Vec<usize>> = BTreeMap::new();
        for &index in order
            .iter()
            .rev()
            .filter(|&&index| calls[index].context.channel < channel && !is_secondary[index])
        {
            keys_as_primary(&calls[index]).for_each(|key| open.entry(key).or_default().push(index));
        }
        let mut is_taken = vec![false; calls.len()];
        for strength in 0..4 {
            for &secondary in order.iter().filter(|&&index| calls[index].context.channel == channel) {
                let call = &calls[secondary];
                let key = keys_as_secondary(call)[strength].filter(|_| !is_secondary[secondary]);
                let Some(candidates) = key.and_then(|key| open.get_mut(&key)) else { continue };
                let fits =
                    |&index: &usize| !is_taken[index] && (strength == 0 || may_be_same(&calls[index], call));
                let Some(place) = candidates.iter().rposition(fits) else { continue };
                let primary = candidates.remove(place);
                (is_taken[primary], is_secondary[secondary]) = (true, true);
                let supplement = supplement(&calls[primary], call).filter(|_| !is_supplemented[primary]);
                is_supplemented[primary] |= supplement.is_some();
                pairs.push(Pair { primary, secondary, supplement });
            }
        }
    }
    pairs
}

fn keys_as_primary(call: &Call) -> impl Iterator<Item = Key> {
    let (input, output) = (call.usage.tokens.known_input(), call.usage.tokens.output);
    let partial = (call.rank.stage == Stage::Partial).then_some(Key::InputOfPartial(input));
    [call.link.map(Key::Link), Some(Key::Counts { input, output }), partial].into_iter().flatten()
}

fn keys_as_secondary(call: &Call) -> [Option<Key>; 4] {
    let tokens = &call.usage.tokens;
    let input = tokens.known_input();
    // Some logs leave out the reasoning that their side file has.
    let visible =
        tokens.output.zip(tokens.reasoning).map(|(output, reasoning)| output.saturating_sub(reasoning));
    [
        call.link.map(Key::Link),
        Some(Key::Counts { input, output: tokens.output }),
        visible.map(|visible| Key::Counts { input, output: Some(visible) }),
        Some(Key::InputOfPartial(input)),
    ]
}

fn may_be_same(primary: &Call, secondary: &Call) -> bool {
    fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.is_none() || b.is_none() || a == b
    }
    agree(primary.link, secondary.link)
        && agree(primary.context.model.as_ref(), secondary.context.model.as_ref())
        && agree(primary.usage.tokens.cache_read, secondary.usage.tokens.cache_read)
}

fn supplement(primary: &Call, secondary: &Call) -> Option<Tokens> {
    let (known, fuller) = (&primary.usage.tokens, &secondary.usage.tokens);
    let reasoning = fuller.reasoning.filter(|_| known.reasoning.is_none());
    let lacks_output = primary.rank.stage == Stage::Partial || known.output.is_none() || reasoning.is_some();
    let output = if lacks_output { fuller.output?.saturating_sub(known.output.unwrap_or(0)) } else { 0 };
    let nothing_more = Tokens::from_array(known.to_array().map(|count| count.map(|_| 0)));
    Some(nothing_more.output(Some(output)).reasoning(reasoning)).filter(|added| !added.is_empty())
}
