//! `quorum`: a network's other endpoints give the same answers to the task's pinned reads.

use std::{collections::BTreeMap, sync::Arc};

use avalanche_ai_chain::{Evm, Network, Networks, Replayed};
use avalanche_ai_evidence::record::{Check, ToolResult};
use avalanche_ai_types::{Fact, PinnedRead, text::count};
use futures::future::join_all;

use super::{Judgement, replay};

pub(super) async fn judge(
    networks: &Networks,
    results: &[ToolResult],
) -> Result<Judgement, &'static str> {
    let by_network = reads_by_network(networks, results);
    if by_network.is_empty() {
        return Err("the task made no pinned reads");
    }
    if by_network.values().all(|(network, _)| network.endpoints().len() < 2) {
        return Err("the network has one endpoint; list more under `rpc_urls`");
    }
    let mut judged =
        join_all(by_network.values().map(|(network, reads)| compare(network, reads))).await;
    judged.extend(replay::unrecorded(results).map(|why| (Check::Unverifiable, why, Vec::new())));
    judged.sort_by_key(|(verdict, ..)| std::cmp::Reverse(*verdict));
    let worst = judged.first().map_or(Check::Unverifiable, |(verdict, ..)| *verdict);
    let details: Vec<&str> = judged.iter().map(|(_, detail, _)| detail.as_str()).collect();
    let detail = details.join("; ");
    Ok((worst, detail, judged.into_iter().flat_map(|(.., facts)| facts).collect()))
}

type Reads<'a> = BTreeMap<String, (Arc<Network>, Vec<&'a PinnedRead>)>;

fn reads_by_network<'a>(networks: &Networks, results: &'a [ToolResult]) -> Reads<'a> {
    let mut by_network = Reads::new();
    for observed in results.iter().map(|result| &result.observed) {
        for read in &observed.reads {
            let mut identities = observed.identities.iter();
            let served =
                identities.find(|it| it.endpoint == read.endpoint && it.reported == read.chain_id);
            if let Some(network) = served.and_then(|it| networks.resolve(&it.network).ok()) {
                by_network
                    .entry(network.name().to_owned())
                    .or_insert((network, Vec::new()))
                    .1
                    .push(read);
            }
        }
    }
    by_network
}

/// Each read needs one other host to agree, and none to differ.
async fn compare(network: &Arc<Network>, reads: &[&PinnedRead]) -> Judgement {
    let testimonies =
        join_all(Evm::each_endpoint(network).into_iter().map(async |(host, witness)| {
            let (places, asked): (Vec<usize>, Vec<&PinnedRead>) =
                reads.iter().copied().enumerate().filter(|(_, read)| read.endpoint != host).unzip();
            let replayed = replay::all(&witness, &asked).await;
            (host, places.into_iter().zip(asked).zip(replayed).collect::<Vec<_>>())
        }))
        .await;

    let mut confirmed = vec![false; reads.len()];
    let (mut disputes, mut silences, mut agreeing, mut facts) = (vec![], vec![], vec![], vec![]);
    for (host, testimony) in testimonies.iter().filter(|(_, testimony)| !testimony.is_empty()) {
        let (mut agreed, mut dispute, mut silence) = (0_usize, None, None);
        for ((place, read), replayed) in testimony {
            match replayed {
                Replayed::Agrees => {
                    agreed += 1;
                    confirmed.get_mut(*place).into_iter().for_each(|it| *it = true);
                }
                Replayed::Differs => {
                    let (first, read) = (&read.endpoint, replay::describe(read));
                    dispute.get_or_insert(format!("{first} and {host} disagree on {read}"));
                }
                Replayed::Unanswered(problem) if problem.code == "wrong-chain" => {
                    dispute.get_or_insert_with(|| problem.message.clone());
                }
                Replayed::Unanswered(problem) => {
                    silence.get_or_insert_with(|| problem.message.clone());
                }
            }
        }
        agreeing.extend((agreed > 0).then_some(host.as_str()));
        disputes.extend(dispute);
        silences.extend(silence);
        facts.push(Fact::new(host, "reads_confirmed", agreed).on(network.name()));
    }

    let (done, all) =
        (confirmed.iter().filter(|it| **it).count(), count(reads.len(), "pinned read"));
    let (verdict, summary) = if !disputes.is_empty() {
        (Check::Failed, disputes.join("; "))
    } else if done == reads.len() {
        (
            Check::Verified,
            format!("{all} of {} confirmed by {}", network.name(), agreeing.join(", ")),
        )
    } else {
        (
            Check::Unverifiable,
            format!("a second host confirmed {done} of {all} of {}", network.name()),
        )
    };
    silences.insert(0, summary);
    (verdict, silences.join("; "), facts)
}
