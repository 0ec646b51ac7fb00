//! Choosing the domains for an objective, from its words alone.

use std::{cmp::Reverse, ops::Range, sync::LazyLock};

use avalanche_ai_evidence::record::PlanStep;
use avalanche_ai_types::Problem;
use avalanche_ai_words::{Kind, Phrase, Words};

use crate::domains::{Domain, Domains};

/// Keywords that weigh this much show by themselves that an objective is about a chain.
const JARGON: u8 = 6;
/// By how much another domain must beat the main one on a request, to get a step of its own.
const LEAD: u32 = 4;

/// Words that put everyday ones such as "price" and "send" on the subject.
const ON_TOPIC: &str = "avalanche, chain, blockchain, onchain, crypto, token, coin, wallet, \
    address, contract, transaction, block, gas, evm, nft, erc20, network, rpc, node, funds, \
    protocol, c chain, logs, events, pool, bridge, balance, budget, project, fees";
/// The other avalanches, and other everyday uses of the trade's words.
const OFF_TOPIC: &str = "hockey, nhl, colorado, stanley cup, playoff, goalie, puck, roster, \
    game tonight, last night's game, who won, tickets, snow, snowpack, ski, snowboard, \
    backcountry, mountain, slope, alps, hike, avalanche beacon, avalanche danger, avalanche risk, \
    avalanche warning, avalanche forecast, survive, weather, recipe, dinner, poem, song, movie, \
    joke, flight, hotel, chevy, chevrolet, truck, credit card, bank account, mortgage, \
    debt avalanche, swimming, work life, gas station, gasoline, email, subnet mask, kubernetes";

static ON_TOPIC_PHRASES: LazyLock<Vec<Phrase>> = LazyLock::new(|| phrases(ON_TOPIC));
static OFF_TOPIC_PHRASES: LazyLock<Vec<Phrase>> = LazyLock::new(|| phrases(OFF_TOPIC));

fn phrases(list: &str) -> Vec<Phrase> {
    list.split(", ").flat_map(Phrase::new).collect()
}

/// A keyword that the objective holds.
struct Hit<'a> {
    domain: &'a str,
    keyword: &'a str,
    weight: u8,
    words: Range<usize>,
}

impl Domains {
    /// The steps for an objective, in the order in which it asks for them: at most `max_steps`,
    /// and none if nothing matches. The same words always give the same steps.
    pub fn route(&self, words: &Words, max_steps: usize) -> Vec<PlanStep> {
        if avalanche_ai_tools::is_arithmetic(words) {
            return vec![PlanStep::new("developer", JARGON.into(), vec!["arithmetic".to_owned()])];
        }
        let hits = self.hits(words);
        if !is_on_topic(words, &hits) {
            return Vec::new();
        }
        let requests = words.requests();
        // What is asked counts for more than the story around it.
        let overall = |hit: &Hit<'_>| {
            let is_asked = requests.iter().any(|request| request.contains(&hit.words.start));
            u32::from(hit.weight) * if is_asked { 2 } else { 1 }
        };
        let Some(main) = self.best(&hits, &overall) else { return Vec::new() };

        let mut jobs: Vec<&str> = Vec::new();
        for request in &requests {
            let within = |hit: &Hit<'_>| {
                if request.contains(&hit.words.start) { hit.weight.into() } else { 0 }
            };
            let is_own_job = |domain: &&str| {
                let own = score(domain, &hits, &within);
                *domain == main || own >= (score(main, &hits, &within) + LEAD).max(JARGON.into())
            };
            jobs.extend(
                self.best(&hits, &within).filter(is_own_job).filter(|it| !jobs.contains(it)),
            );
        }
        if !jobs.contains(&main) {
            jobs.insert(0, main);
        }
        let mut kept = jobs.clone();
        kept.sort_by_key(|domain| Reverse(score(domain, &hits, &overall)));
        kept.truncate(max_steps);
        jobs.retain(|domain| kept.contains(domain));

        let step = |domain: &str| {
            let matched = hits.iter().filter(|hit| hit.domain == domain);
            let matched = matched.map(|hit| hit.keyword.to_owned()).collect();
            PlanStep::new(domain, score(domain, &hits, &overall), matched)
        };
        jobs.into_iter().map(step).collect()
    }

    /// The error of an objective that has no steps.
    pub(crate) fn no_match(&self) -> Problem {
        let ids: Vec<_> = self.iter().map(|domain| domain.id.as_str()).collect();
        Problem::input(
            "no-domain",
            format!("no domain matches the objective. The domains are {}", ids.join(", ")),
            "Say it another way, or pick one with --domain. `avalanche-ai domains` has examples.",
        )
    }

    fn hits(&self, words: &Words) -> Vec<Hit<'_>> {
        most_specific(self.iter().flat_map(|domain| hits(domain, words)).collect())
    }

    /// The domain with the highest score above 0. Of equals, the last: an operator's own domain
    /// comes before a built-in one.
    fn best(&self, hits: &[Hit<'_>], worth: &dyn Fn(&Hit<'_>) -> u32) -> Option<&str> {
        let scores = self.iter().map(|domain| (domain.id.as_str(), score(&domain.id, hits, worth)));
        scores.filter(|(_, score)| *score > 0).max_by_key(|(_, score)| *score).map(|(id, _)| id)
    }
}

fn score(domain: &str, hits: &[Hit<'_>], worth: &dyn Fn(&Hit<'_>) -> u32) -> u32 {
    hits.iter().filter(|hit| hit.domain == domain).map(worth).sum()
}

fn hits<'a>(domain: &'a Domain, words: &Words) -> impl Iterator<Item = Hit<'a>> {
    domain.phrases().filter_map(move |(keyword, phrase, weight)| {
        let found = words.find(phrase)?;
        let weight = if found.typo { weight - weight / 4 } else { weight };
        Some(Hit { domain: &domain.id, keyword, weight, words: found.words })
    })
}

/// Drops each hit that is only a part of a heavier one: "validator balance" is not about a
/// wallet's balance. The rest are in order of appearance.
fn most_specific(mut hits: Vec<Hit<'_>>) -> Vec<Hit<'_>> {
    hits.sort_by_key(|hit| (Reverse(hit.weight), Reverse(hit.words.len())));
    let mut kept: Vec<Hit<'_>> = Vec::new();
    for hit in hits {
        let covers = |other: &Hit<'_>| {
            let is_inside =
                other.words.start <= hit.words.start && hit.words.end <= other.words.end;
            // The words that a `*` passes over still speak for themselves.
            let is_passed_over = other.keyword.contains('*')
                && other.words.start < hit.words.start
                && hit.words.end < other.words.end;
            let is_shared = other.words == hit.words && other.domain != hit.domain;
            is_inside && !is_passed_over && !is_shared
        };
        if !kept.iter().any(covers) {
            kept.push(hit);
        }
    }
    kept.sort_by_key(|hit| hit.words.start);
    kept
}

fn is_on_topic(words: &Words, hits: &[Hit<'_>]) -> bool {
    use Kind::*;
    let has = |kinds: &[Kind]| words.values().iter().any(|value| kinds.contains(&value.kind));
    let mentions = |list: &[Phrase]| list.iter().any(|phrase| words.find(phrase).is_some());
    let is_certain = has(&[Hash, Hex, NodeId, Id, AvaxAddress, Network])
        || words.accounts().iter().any(|account| account.starts_with("0x"))
        || words.amounts().iter().any(|amount| amount.symbol != "USD")
        || words.has("avax");
    let is_likely = || {
        hits.iter().any(|hit| score(hit.domain, hits, &|hit| hit.weight.into()) >= JARGON.into())
            || has(&[Account, Amount, Symbol, Block, Call, File])
            || mentions(&ON_TOPIC_PHRASES)
    };
    is_certain || (is_likely() && !mentions(&OFF_TOPIC_PHRASES))
}
