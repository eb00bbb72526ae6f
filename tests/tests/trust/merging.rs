//! Random histories of two machines, compared with a plain map of the latest counts.

use std::collections::BTreeMap;

use proptest::prelude::*;
use tokledger::{Dimension, ExportFormat};
use tokledger_tests::seeded;

use crate::{Host, call};

/// A machine, the calls that it makes or corrects, whether it archives, and whether its package has details.
type Step = (usize, Vec<(u32, u64)>, bool, bool);

fn steps() -> impl Strategy<Value = (Vec<Step>, Vec<usize>)> {
    let calls = prop::collection::vec((0u32..8, 1u64..100), 1..4);
    let steps = prop::collection::vec((0usize..2, calls, prop::bool::weighted(0.2), any::<bool>()), 2..6);
    steps.prop_flat_map(|steps| {
        let order = Just((0..steps.len()).chain(0..2).collect::<Vec<_>>()).prop_shuffle();
        (Just(steps), order)
    })
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn merging_is_idempotent_and_independent_of_order((steps, order) in steps()) {
        let (hosts, mut logs) = ([Host::new("a"), Host::new("b")], [BTreeMap::new(), BTreeMap::new()]);
        let mut packages = Vec::new();
        // Sums cannot say which call they correct, so counts only fall where every package has the calls.
        let may_fall = steps.iter().all(|&(_, _, archives, has_details)| has_details && !archives);
        let archives_at_all = steps.iter().any(|step| step.2);
        for (host, calls, archives, has_details) in steps {
            for (id, output) in calls {
                let known = logs[host].entry(id).or_insert(output);
                *known = if may_fall { output } else if archives_at_all { *known } else { output.max(*known) };
            }
            let line = |(id, output): (&u32, &u64)| call(&format!("{host}-{id}"), 7 + id % 4, *output);
            hosts[host].log("log", &logs[host].iter().map(line).collect::<Vec<_>>());
            if archives {
                hosts[host].keep(2, 0);
            }
            packages.push(hosts[host].export(if has_details { ExportFormat::Detail } else { ExportFormat::Aggregate }));
        }
        let with_calls = hosts.iter().zip(&logs).filter(|(_, log)| !log.is_empty());
        let expected: Vec<_> = with_calls.map(|(host, log)| format!("{}={}", host.name, log.values().sum::<u64>())).collect();

        let (shuffled, relay) = (Host::new("shuffled"), Host::new("relay"));
        let imports: Vec<_> = order.iter().filter_map(|&index| shuffled.import(&packages[index]).id).collect();
        prop_assert_eq!(&shuffled.by(Dimension::Host), &expected);
        prop_assert_eq!(shuffled.sums().0, logs.iter().map(|log| log.len() as u128).sum::<u128>());
        prop_assert!(packages.iter().all(|package| shuffled.import(package).id.is_none()));

        let relayed = shuffled.export(ExportFormat::Detail);
        relay.import(&packages[0]);
        for host in [&relay, &hosts[0]] {
            host.import(&relayed);
            prop_assert_eq!(&host.by(Dimension::Host), &expected);
        }
        imports.iter().rev().for_each(|id| drop(shuffled.ledger().undo_import(*id, false).unwrap()));
        prop_assert_eq!(shuffled.sums(), (0, 0));
    }
}
