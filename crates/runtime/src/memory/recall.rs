//! Finding, listing and forgetting memories.

use std::collections::{BTreeMap, BTreeSet};

use avalanche_ai_gate::Name;
use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{Problem, Result, TaskId, text::quoted};
use avalanche_ai_words::terms;
use futures::future::try_join_all;

use super::{Memory, Origin, Tier, entry::LABEL};
use crate::{Runtime, context::recorded::Book};

/// With these two bounds, recall costs the same however much is remembered.
const MAX_QUERY_TERMS: usize = 16;
const NEWEST_PER_TERM: usize = 25;
/// The tiers in which a memory can give a name to an address.
const LABEL_TIERS: [Tier; 2] = [Tier::LongTerm, Tier::Semantic];

#[doc(hidden)]
impl Runtime {
    /// Keeps something in the operator's own words.
    pub async fn remember(&self, tier: Tier, text: &str) -> Result<Memory> {
        if tier == Tier::Working {
            let message = "working memory belongs to a running task";
            return Err(Problem::input("bad-tier", message, "Use the long-term tier."));
        }
        let memory = Memory::new(tier, text, Origin::Operator, None)?;
        self.screen(text, &self.layers(None).await?)?;
        self.keep(&memory).await?;
        Ok(memory)
    }

    /// The memories that best match `query`, by BM25. The same store always gives the same order.
    pub async fn recall(&self, query: &str, limit: usize) -> Result<Vec<Memory>> {
        let mut wanted: Vec<_> = BTreeSet::from_iter(terms(query)).into_iter().collect();
        // Long terms, such as addresses, say the most.
        wanted.sort_by_key(|term| std::cmp::Reverse(term.len()));
        wanted.truncate(MAX_QUERY_TERMS);
        let tiers = Tier::ALL.into_iter().filter(|tier| *tier != Tier::Working);
        let lookups = tiers.flat_map(|tier| wanted.iter().map(move |term| (tier, term)));
        let lookups: Vec<_> =
            lookups.map(|(tier, term)| self.tagged(tier, Some(term), NEWEST_PER_TERM)).collect();
        let found = try_join_all(lookups).await?.into_iter().flatten();
        let candidates: BTreeMap<_, _> = found.map(|memory| (memory.id.clone(), memory)).collect();
        Ok(best(candidates.into_values().collect(), &wanted, limit))
    }

    /// The newest memories of one tier, or of each.
    pub async fn memories(&self, tier: Option<Tier>, limit: usize) -> Result<Vec<Memory>> {
        let mut memories = Vec::new();
        for tier in Tier::ALL.into_iter().filter(|it| tier.is_none_or(|only| only == *it)) {
            memories.extend(self.tagged(tier, None, limit).await?);
        }
        Ok(memories)
    }

    /// Removes a memory, and returns it. Evidence of tasks that recalled it stays.
    pub async fn forget(&self, id: &str) -> Result<Memory> {
        for tier in Tier::ALL {
            if let Some(stored) = self.store().get(tier.collection(), id).await? {
                self.change_name(id, None, Write::delete(tier.collection(), id)).await?;
                return stored.read();
            }
        }
        // The ledger may still have a label whose document was deleted.
        self.change_name(id, None, Write::delete(Tier::LongTerm.collection(), id)).await?;
        let message = format!("there is no memory {}", quoted(id));
        Err(Problem::input("unknown-memory", message, "`avalanche-ai memory list` shows the ids."))
    }
}

impl Runtime {
    /// Stores a memory that a caller asked for.
    pub(crate) async fn keep(&self, memory: &Memory) -> Result<()> {
        let naming = memory.naming().filter(|_| LABEL_TIERS.contains(&memory.tier));
        self.change_name(&memory.id, naming, memory.write()?).await.map(drop)
    }

    /// The names that the operator asked to have remembered, newest first, and the same as a book.
    pub(crate) async fn labels(&self) -> Result<(Vec<Name>, Book)> {
        let (mut names, mut book) = (Vec::new(), Book::new());
        for tier in LABEL_TIERS {
            for document in self.store().list(Query::all(tier.collection()).tag(LABEL)).await? {
                let memory: Memory = document.read()?;
                names.extend(memory.label());
                book.extend(memory.naming().map(|naming| (document.key, naming)));
            }
        }
        Ok((names, book))
    }

    /// What the earlier steps of a task found, oldest first.
    pub(crate) async fn working_memory(&self, task: TaskId) -> Result<Vec<Memory>> {
        let mut notes = self.tagged(Tier::Working, Some(&task.to_string()), 64).await?;
        notes.reverse();
        Ok(notes)
    }

    pub(crate) async fn clear_working_memory(&self, task: TaskId) -> Result<Vec<Write>> {
        let notes = self.working_memory(task).await?.into_iter();
        Ok(notes.map(|note| Write::delete(Tier::Working.collection(), note.id)).collect())
    }

    async fn tagged(&self, tier: Tier, tag: Option<&str>, limit: usize) -> Result<Vec<Memory>> {
        let tags = tag.map(str::to_owned).into_iter().collect();
        let query = Query { collection: tier.collection(), tags, before: None, limit };
        self.store().list(query).await?.iter().map(|document| document.read()).collect()
    }
}

/// Ranks by BM25, with the candidates as the corpus. Past tasks get at most half of the places, so
/// that asking the same thing often cannot push out what the operator asked to keep.
fn best(candidates: Vec<Memory>, wanted: &[String], limit: usize) -> Vec<Memory> {
    const SATURATION: f64 = 1.2;
    const LENGTH_WEIGHT: f64 = 0.75;
    let texts: Vec<Vec<String>> = candidates.iter().map(|memory| terms(&memory.text)).collect();
    let size = texts.len() as f64;
    let mean_length = texts.iter().map(Vec::len).sum::<usize>() as f64 / size;
    let rarity = |term| {
        let holders = texts.iter().filter(|text| text.contains(term)).count() as f64;
        (1.0 + (size - holders + 0.5) / (holders + 0.5)).ln()
    };
    let rarities: Vec<f64> = wanted.iter().map(rarity).collect();
    let score = |text: &Vec<String>| -> f64 {
        let length = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * text.len() as f64 / mean_length;
        let part = |(term, rarity): (&String, &f64)| {
            let uses = text.iter().filter(|it| *it == term).count() as f64;
            rarity * uses * (SATURATION + 1.0) / (uses + SATURATION * length)
        };
        wanted.iter().zip(&rarities).map(part).sum()
    };
    let mut ranked: Vec<_> = texts.iter().map(score).zip(candidates).collect();
    ranked.sort_by(|(a, first), (b, second)| {
        b.total_cmp(a).then(first.tier.cmp(&second.tier)).then(second.time.cmp(&first.time))
    });
    let mut past_tasks = 0;
    let ranked = ranked.into_iter().map(|(_, memory)| memory).filter(|memory| {
        let past = matches!(memory.tier, Tier::Episodic | Tier::Procedural);
        past_tasks += usize::from(past);
        !past || past_tasks <= limit.div_ceil(2)
    });
    ranked.take(limit).collect()
}
