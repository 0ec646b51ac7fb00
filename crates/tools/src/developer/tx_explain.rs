//! `tx_explain`: what a transaction did, or why it reverted.

use avalanche_ai_chain::{
    Evm, Receipt, Transaction,
    abi::{Abis, Decoded},
};
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_simulate::{Outcome, Replay, Simulation, Status, logs_of, mined_effects, replay};
use avalanche_ai_types::{B256, Capability, Fact, Problem, Result, Wei, parse_hash, text::count};
use avalanche_ai_words::grammar::{Forms, need};
use futures::future::{join, try_join};
use schemars::JsonSchema;
use serde::Deserialize;

use super::abi_codec::argument_facts;
use crate::{
    basic::{find_transaction, gwei},
    carried::Carried,
    simulated::{effect_facts, effect_sentences, event_lines, trace_lines},
};

/// The most effects that the summary spells out. The facts hold all of them.
const MAX_SENTENCES: usize = 12;

pub(super) struct TxExplain;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The transaction's hash.
    hash: String,
    /// An ABI or artifact file, for functions, events and errors that are not standard or in the
    /// project.
    abi: Option<String>,
}

impl Tool for TxExplain {
    type Args = Args;

    const SPEC: Spec = Spec {
        capabilities: &[Capability::ChainRead, Capability::ChainSimulate],
        ..Spec::read(
            "tx_explain",
            "What did this transaction do, or why did it revert? Replays it in its place in its \
             block, and gives the decoded error, call trace, events, transfers and fee.",
        )
    };

    const FORMS: Forms = Forms {
        says: "what happened in transaction {hash}",
        example: "Why did my last transaction fail?",
        asks: &[
            "!who * <transaction>",
            "why * revert|fail",
            "why * <transaction>",
            "<transaction> * revert|fail|stuck",
            "revert|fail * <transaction>",
            "revert reason",
            "explain|debug|decode|replay|trace|analyze|analyse * <transaction>",
            "what * <transaction> do",
            "what happened",
            "went wrong",
            "out of gas",
            "call trace",
            "walk * through",
            "<transaction>",
            "!events|logs * <transaction>",
            "!approve anything in <transaction>",
        ],
        roles: &["<hash+:transaction>", "<abi:file>"],
        harmless: "transaction tx txn hash swap transfer deployment deploy call reason error \
            cause keep abi use input data calldata money receive sent why who whom whose where \
            when not emit token move gas pay function movement block cost",
        needs: &[need("hash", "Which transaction? Give its hash.")],
        ..Forms::NONE
    };
}

impl ReadTool for TxExplain {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let (hash, abis, evm) =
            (parse_hash(&args.hash)?, context.abis(args.abi.as_deref())?, context.evm());
        let (tx, receipt) = find_transaction(evm, hash).await?;
        let mut story = Story::new(hash, &abis);
        match &receipt {
            Some(receipt) => story.mined(evm, &tx, receipt).await?,
            None => story.pending(evm, &tx).await?,
        }
        let Story { sentences, mut facts, gaps, text, replayed, error, .. } = story;
        if let Some(receipt) = receipt {
            facts = facts.into_iter().map(|it| it.at_block(receipt.block_number)).collect();
        }
        Ok(Output::new(sentences.join("\n"))
            .facts(facts)
            .gaps(gaps)
            .text(text.join("\n"))
            .with("replayed", replayed)
            .with("error", error))
    }
}

/// The account of one transaction, as it is put together.
struct Story<'a> {
    hash: B256,
    abis: &'a Abis,
    sentences: Vec<String>,
    facts: Vec<Fact>,
    gaps: Vec<String>,
    text: Vec<String>,
    /// Whether a replay agreed with the receipt.
    replayed: bool,
    error: Option<Decoded>,
}

impl<'a> Story<'a> {
    fn new(hash: B256, abis: &'a Abis) -> Self {
        let (sentences, facts, gaps, text) = Default::default();
        Self { hash, abis, sentences, facts, gaps, text, replayed: false, error: None }
    }

    fn fact(&mut self, name: &str, value: impl ToString) {
        self.facts.push(Fact::new(self.hash, name, value));
    }

    fn amount(&mut self, name: &str, value: impl ToString, unit: &str) {
        self.facts.push(Fact::new(self.hash, name, value).unit(unit));
    }

    async fn pending(&mut self, evm: &Evm, tx: &Transaction) -> Result<()> {
        let (next, head) = try_join(evm.nonce(tx.from), evm.head()).await?;
        let (network, nonce) = (evm.network().name(), tx.nonce);
        self.sentences.push(format!(
            "Transaction {} is pending on {network}: it has not run, so it has neither succeeded nor reverted.",
            self.hash
        ));
        self.fact("status", "pending");
        self.sent(evm, tx);
        if nonce > next {
            self.sentences
                .push(format!("Its nonce is {nonce}, and it waits for the sender's nonce {next}."));
            self.fact("next_nonce", next);
        }
        let prices = tx.max_fee_per_gas.or(tx.gas_price).zip(head.base_fee_per_gas);
        if let Some((offer, base)) = prices.filter(|(offer, base)| offer < base) {
            let (offer, base) = (gwei(offer), gwei(base));
            self.sentences
                .push(format!("It offers {offer} gwei, below the base fee of {base} gwei."));
            self.amount("fee_ceiling", offer, "gwei");
            self.amount("base_fee", base, "gwei");
        }
        self.gaps.push("what it will do. `simulate` can try its call on the latest state.".into());
        Ok(())
    }

    async fn mined(&mut self, evm: &Evm, tx: &Transaction, receipt: &Receipt) -> Result<()> {
        let Receipt { block_number: block, gas_used, succeeded, .. } = *receipt;
        let then = evm.at(block);
        let (header, replay) = join(then.header(), replay(evm, receipt)).await;
        let (network, time) = (evm.network(), format!("{:#}", header?.time()));
        let faithful = replay.as_ref().ok().filter(|it| it.faithful);
        let outcome = faithful.and_then(|it| it.simulation.outcomes.first());
        let carried = Carried::of(evm, tx, receipt, outcome).await?;
        let (status, ended) = carried.ending(receipt);
        self.sentences.push(format!(
            "Transaction {} {ended} in block {block} of {} at {time}.",
            self.hash,
            network.name()
        ));
        self.sentences.extend(carried.sentences());
        self.fact("status", status);
        self.facts.extend(carried.facts(self.hash));
        self.fact("time", time);
        self.sent(evm, tx);
        match replay {
            Ok(Replay { simulation, faithful: true }) => self.replayed(&simulation, receipt),
            Ok(_) => self.unreplayed(evm, receipt, "the replay disagrees with the receipt").await?,
            Err(problem) => self.unreplayed(evm, receipt, &obstacle(&problem)).await?,
        }
        let logs = logs_of(receipt);
        if !logs.is_empty() {
            self.text.push(format!("Events:\n{}", event_lines(&logs, self.abis).join("\n")));
        }
        self.fact("events", logs.len());
        self.amount("gas_used", gas_used, "gas");
        let mut cost = format!("It used {gas_used} of its {} gas", tx.gas);
        if let Some(fee) = receipt.fee() {
            cost = format!("{cost}, for a fee of {fee} {}", network.symbol());
            self.amount("fee", fee, network.symbol());
        }
        let rest = if succeeded { "" } else { " Nothing else moved." };
        self.sentences.push(format!("{cost}.{rest}"));
        Ok(())
    }

    /// Who asked what of whom.
    fn sent(&mut self, evm: &Evm, tx: &Transaction) {
        let (from, value, coin) = (tx.from, Wei(tx.value), evm.network().symbol());
        let call = tx.to.and_then(|_| self.abis.decode_call(&tx.input));
        let selector = tx.input.get(..4).map(alloy_primitives::hex::encode_prefixed);
        let along =
            if tx.value.is_zero() { String::new() } else { format!(" with {value} {coin}") };
        self.sentences.push(match (tx.to, &call, selector) {
            (None, ..) => format!("{from} sent a deployment{along}."),
            (Some(to), Some(call), _) if call.has_text() => {
                format!("{from} called {} on {to}{along}.", call.signature)
            }
            (Some(to), Some(call), _) => format!("{from} called {call} on {to}{along}."),
            (Some(to), None, Some(it)) => {
                format!("{from} called the function {it} on {to}{along}.")
            }
            (Some(to), None, None) => format!("{from} sent {value} {coin} to {to}."),
        });
        self.fact("from", from);
        self.facts.extend(tx.to.map(|to| Fact::new(self.hash, "to", to)));
        self.amount("value", value, coin);
        self.facts.extend(call.map(|call| {
            let fact = Fact::new(self.hash, "call", &call);
            if call.has_text() { fact.untrusted() } else { fact }
        }));
        self.fact("nonce", tx.nonce);
        self.amount("gas_limit", tx.gas, "gas");
    }

    fn replayed(&mut self, simulation: &Simulation, receipt: &Receipt) {
        self.replayed = true;
        let earlier = usize::try_from(receipt.transaction_index).unwrap_or(usize::MAX);
        let place = match earlier {
            0 => "as the first of its block".to_owned(),
            _ => format!("after its block's {}", count(earlier, "earlier transaction")),
        };
        self.fact("earlier_transactions", earlier);
        for outcome in &simulation.outcomes {
            match outcome.failure_with(self.abis) {
                Some(reason) => self.failure(outcome, receipt, &place, &reason),
                None => {
                    self.sentences.push(format!("A replay {place} agrees with the receipt."));
                    self.swallowed(outcome);
                    self.effects(simulation);
                }
            }
            self.text.push(format!("Call trace:\n{}", trace_lines(outcome, self.abis).join("\n")));
        }
        self.gaps.extend(simulation.gaps.iter().cloned());
    }

    fn failure(&mut self, outcome: &Outcome, receipt: &Receipt, place: &str, reason: &str) {
        self.error = self.abis.decode_error(&outcome.output);
        let is_text = self.error.as_ref().is_some_and(Decoded::has_text);
        let said = if is_text { format!("{reason:?} (untrusted text)") } else { reason.to_owned() };
        self.sentences.push(format!("A replay {place} gives the reason: {said}."));
        let fact = Fact::new(self.hash, "reason", reason);
        self.facts.insert(1, if is_text { fact.untrusted() } else { fact });
        let custom = self.error.iter().filter(|it| it.signature != "Error(string)");
        self.facts.extend(custom.flat_map(|it| argument_facts(&it.name, &it.arguments)));
        if let Some(origin) = outcome.origin_of_failure().filter(|it| it.depth > 0) {
            let function = self.abis.decode_call(&origin.input).map(|it| it.signature);
            let function = function.map(|it| format!(" of {it}")).unwrap_or_default();
            self.sentences.push(format!("It began in an inner call{function} to {}.", origin.to));
            self.fact("failed_in", origin.to);
        }
        if self.error.is_none() && outcome.status == Status::Reverted && !outcome.output.is_empty()
        {
            self.gaps.push("the name of that error. Give the contract's ABI as `abi`.".into());
        }
        // Any two failures agree in status and in having no events, so gas is the only other sign.
        if ![outcome.gas_used, outcome.gas_charged].contains(&receipt.gas_used) {
            self.gaps.push(
                "why the replay's gas differs from the receipt's, so its reason is not certain."
                    .into(),
            );
        }
    }

    /// Inner failures that did not fail the transaction, which explain a success that did nothing.
    fn swallowed(&mut self, outcome: &Outcome) {
        let failed = outcome.trace.iter().filter(|it| it.status != Status::Success).count();
        if failed > 0 {
            let calls = count(failed, "inner call");
            self.sentences.push(format!("{calls} failed without failing it: see the trace."));
            self.fact("failed_inner_calls", failed);
        }
    }

    fn effects(&mut self, simulation: &Simulation) {
        let effects = effect_sentences(simulation);
        let unsaid = effects.len().saturating_sub(MAX_SENTENCES);
        self.sentences.extend(effects.into_iter().take(MAX_SENTENCES));
        if unsaid > 0 {
            self.sentences.push(format!("The facts list {} more.", count(unsaid, "effect")));
        }
        self.facts.extend(effect_facts(simulation));
    }

    /// What the receipt alone shows.
    async fn unreplayed(&mut self, evm: &Evm, receipt: &Receipt, why: &str) -> Result<()> {
        if !receipt.succeeded {
            self.gaps.push(format!("the reason and the call trace: {why}."));
            return Ok(());
        }
        self.gaps.push(format!(
            "the call trace and coins that inner calls moved, and events are taken at their word: {why}."
        ));
        for found in mined_effects(evm, std::slice::from_ref(receipt)).await? {
            let (effects, assets) = (found.effects, found.assets);
            self.effects(&Simulation { effects, assets, ..Simulation::default() });
        }
        Ok(())
    }
}

fn obstacle(problem: &Problem) -> String {
    let way_out =
        if problem.code == "state-pruned" { ", so a replay needs an archive node" } else { "" };
    format!("{}{way_out}", problem.message.trim_end_matches('.'))
}
