//! Was this transaction mined, and what did it move?

use std::collections::{BTreeMap, BTreeSet};

use alloy_sol_types::SolEvent;
use avalanche_ai_chain::{
    Evm, Log, Receipt, Transaction,
    abi::{Abis, Decoded},
    interfaces::Erc20::Transfer,
};
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Address, AssetInfo, B256, Fact, Problem, Result, Wei, parse_hash, text::count,
};
use avalanche_ai_words::grammar::{Forms, need};
use futures::future::{TryFutureExt, try_join, try_join_all, try_join3};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{amount_in_words, gwei};
use crate::carried::Carried;

/// The most tokens whose decimals are read. Transfers of others are shown as plain events.
const MAX_TOKENS: usize = 40;

/// The most token transfers that the summary spells out.
const MAX_SUMMARIZED: usize = 3;

pub(super) struct TxGet;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The transaction's hash.
    hash: String,
    /// An ABI or artifact file, to decode a contract that is not a standard one.
    abi: Option<String>,
}

impl Tool for TxGet {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "tx_get",
        "One EVM transaction: pending, succeeded, reverted, or mined though what it carried failed, \
         with its value, fee, call and events.",
    );

    const FORMS: Forms = Forms {
        says: "the status of transaction {hash}",
        example: "What is the status of my last transaction?",
        asks: &[
            "status|state|receipt * <transaction>",
            "<transaction> * confirmed|mined|pending|land|succeed|successful|included|status|final|finalized",
            "<transaction> go|went through",
            "transaction|tx|txn <transaction>",
            "fee|gas|cost * <transaction>",
            "<transaction> cost",
            "when * <transaction>",
        ],
        roles: &["<hash+:transaction>", "<abi:file>"],
        harmless: "transaction tx txn hash success pay paid use abi block when time",
        needs: &[need("hash", "Which transaction? Give its hash.")],
        ..Forms::NONE
    };
}

impl ReadTool for TxGet {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let (hash, abis, evm) =
            (parse_hash(&args.hash)?, context.abis(args.abi.as_deref())?, context.evm());
        let (tx, receipt) = find_transaction(evm, hash).await?;
        let (network, symbol) = (context.network().name(), context.network().symbol());

        let call = tx.to.and_then(|_| abis.decode_call(&tx.input));
        let sent = sent_facts(&tx, call.as_ref(), symbol);
        let (from, value) = (tx.from, Wei(tx.value));
        let what = match tx.to {
            Some(to) => format!("from {from} to {to} with {value} {symbol}"),
            None => format!("from {from}, a deployment with {value} {symbol}"),
        };
        let output = match receipt {
            Some(receipt) => mined(evm, &abis, &tx, &receipt, &what, sent).await?,
            None => Output::new(format!("Transaction {hash}, {what}, is pending on {network}."))
                .fact(Fact::new(hash, "status", "pending"))
                .facts(sent)
                .with("status", "pending"),
        };
        Ok(output.with("hash", hash).with("input", &tx.input).with("call", call))
    }
}

/// A transaction, with its receipt unless it is pending. The same round trip pins `evm`.
pub(crate) async fn find_transaction(
    evm: &Evm,
    hash: B256,
) -> Result<(Transaction, Option<Receipt>)> {
    let (tx, receipt, _) = try_join3(evm.transaction(hash), evm.receipt(hash), evm.head()).await?;
    let network = evm.network().name();
    let Some(tx) = tx else {
        let unknown = Problem::input(
            "tx-not-found",
            format!("{network} knows no transaction {hash}"),
            "Check the hash and the network. One that was just sent may not have reached this node.",
        );
        return Err(evm.mistaken(hash, "an EVM transaction hash").await.unwrap_or(unknown));
    };
    if receipt.is_none() && tx.block_number.is_some() {
        let message = format!("{hash} is in a block of {network}, and the node has no receipt yet");
        return Err(Problem::failed("node-behind", message, "Try again shortly."));
    }
    Ok((tx, receipt))
}

fn sent_facts(tx: &Transaction, call: Option<&Decoded>, symbol: &str) -> Vec<Fact> {
    let hash = tx.hash;
    let selector = tx.to.and(tx.input.get(..4)).map(alloy_primitives::hex::encode_prefixed);
    let call = call.map(|call| decoded_fact(hash, "call", call));
    [
        Some(Fact::new(hash, "from", tx.from)),
        tx.to.map(|to| Fact::new(hash, "to", to)),
        Some(Fact::new(hash, "value", Wei(tx.value)).unit(symbol)),
        call.or(selector.map(|selector| Fact::new(hash, "unknown_selector", selector))),
        Some(Fact::new(hash, "nonce", tx.nonce)),
        Some(Fact::new(hash, "gas_limit", tx.gas).unit("gas")),
    ]
    .into_iter()
    .flatten()
    .collect()
}

async fn mined(
    evm: &Evm,
    abis: &Abis,
    tx: &Transaction,
    receipt: &Receipt,
    what: &str,
    sent: Vec<Fact>,
) -> Result<Output> {
    let Receipt { transaction_hash: hash, block_number: block, ref logs, .. } = *receipt;
    let then = evm.at(block);
    // A node that is asked next may be past the pin, in whose state a new token does not exist.
    let now = if block > evm.pin().await? { &then } else { evm };
    let read = try_join(then.header(), tokens(now, logs)).err_into();
    let ((header, tokens), carried) = try_join(read, Carried::find(now, tx, receipt)).await?;
    let (network, symbol) = (evm.network().name(), evm.network().symbol());
    let ((status, ended), time) = (carried.ending(receipt), format!("{:#}", header.time()));

    let mut summary = vec![format!(
        "Transaction {hash}, {what}, {ended} in block {block} of {network} at {time}."
    )];
    let mut facts = vec![
        Fact::new(hash, "status", status),
        Fact::new(hash, "block", block),
        Fact::new(hash, "time", time),
    ];
    summary.extend(carried.sentences());
    facts.extend(carried.facts(hash));
    facts.extend(sent);
    facts.push(Fact::new(hash, "gas_used", receipt.gas_used).unit("gas"));
    facts.extend(
        receipt.effective_gas_price.map(|it| Fact::new(hash, "gas_price", gwei(it)).unit("gwei")),
    );
    if let Some(fee) = receipt.fee() {
        summary.push(format!("It used {} gas, and its fee was {fee} {symbol}.", receipt.gas_used));
        facts.push(Fact::new(hash, "fee", fee).unit(symbol));
    }
    if let Some(contract) = receipt.contract_address.filter(|_| receipt.succeeded) {
        summary.push(format!("It created {contract}."));
        facts.push(Fact::new(hash, "created", contract));
    }
    if !receipt.succeeded {
        summary.push("Nothing moved but the fee. tx_explain finds the reason.".into());
    }
    facts.push(Fact::new(hash, "events", logs.len()));

    let mut moves = Vec::new();
    let mut events = Vec::new();
    for log in logs {
        let event = abis.decode_log(&log.topics, &log.data);
        match (transfer(log).zip(tokens.get(&log.address)), &event) {
            (Some((Transfer { from, to, amount: value }, token)), _) => {
                moves.push(format!("{} from {from} to {to}", amount_in_words(token, value)));
                let subject = format!("{from} to {to} in {}", log.address);
                facts.push(
                    Fact::new(subject, "token_transfer", token.whole(value)).unit(&token.symbol),
                );
            }
            (None, Some(event)) => facts.push(decoded_fact(log.address, "event", event)),
            (None, None) => {
                facts.push(Fact::new(
                    log.address,
                    "unknown_event",
                    log.topics.first().unwrap_or(&B256::ZERO),
                ));
            }
        }
        events.push(json!({"address": log.address.to_string(), "topics": log.topics, "data": log.data, "decoded": event}));
    }
    if moves.len() > MAX_SUMMARIZED {
        summary.push(format!("Its events report {}.", count(moves.len(), "token transfer")));
        facts.push(Fact::new(hash, "token_transfers", moves.len()));
    } else if !moves.is_empty() {
        summary.push(format!("Its events report {}.", moves.join("; ")));
    }
    Ok(Output::new(summary.join(" "))
        .facts(facts.into_iter().map(|fact| fact.at_block(block)))
        .with("status", status)
        .with("block", block)
        .with("events", events))
}

async fn tokens(
    evm: &Evm,
    logs: &[Log],
) -> Result<BTreeMap<Address, AssetInfo>, avalanche_ai_chain::ChainError> {
    let emitters: BTreeSet<Address> =
        logs.iter().filter(|it| transfer(it).is_some()).map(|it| it.address).collect();
    let infos =
        try_join_all(emitters.iter().take(MAX_TOKENS).map(|token| evm.try_token(*token))).await?;
    Ok(emitters.into_iter().zip(infos).filter_map(|(token, info)| Some((token, info?))).collect())
}

fn transfer(log: &Log) -> Option<Transfer> {
    (log.topics.len() == 3)
        .then(|| Transfer::decode_raw_log_validate(&log.topics, &log.data).ok())?
}

fn decoded_fact(subject: impl ToString, name: &str, decoded: &Decoded) -> Fact {
    let fact = Fact::new(subject, name, decoded);
    if decoded.has_text() { fact.untrusted() } else { fact }
}
