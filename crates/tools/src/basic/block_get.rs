//! What is in this block?

use std::sync::Arc;

use avalanche_ai_chain::{Block, Evm};
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Fact, Problem, Result, parse_hash, text::count};
use avalanche_ai_words::grammar::Forms;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{BlockNumber, gwei};

pub(super) struct BlockGet;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The block's number. Default: the latest.
    block: Option<BlockNumber>,
    /// The block's hash, instead of its number.
    hash: Option<String>,
}

impl Tool for BlockGet {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "block_get",
        "One block, by number or hash: its time, gas, base fee and transactions.",
    );

    const FORMS: Forms = Forms {
        says: "[{block!}{hash!}the latest block][block {block}][the block {hash}]",
        example: "Show block 1234",
        asks: &[
            "block [number|height] <block+:block>",
            "block [hash] <hash+:hash>",
            "latest|last|newest|current|recent block",
            "genesis block => block=0",
        ],
        roles: &["and <block+:block>"],
        harmless: "mined produced time timestamp transaction tx txs gas used contain inside hash \
            most number when old count open",
        ..Forms::NONE
    };
}

impl ReadTool for BlockGet {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let block = find(args, context.evm()).await?;
        let Block { number, hash, gas_used, gas_limit, ref transactions, .. } = *block;
        let (subject, time) = (format!("block {number}"), format!("{:#}", block.time()));
        let fact = |name: &str, value: &dyn ToString| {
            Fact::new(&subject, name, value.to_string()).at_block(number)
        };

        let (network, held) = (context.network().name(), count(transactions.len(), "transaction"));
        // After Helicon a header is written before its block has run.
        let used = if block.settled_height.is_some() { "reserved" } else { "used" };
        let base_fee = if block.settled_height.is_some() { "highest_base_fee" } else { "base_fee" };
        Ok(Output::new(format!(
            "Block {number} of {network} was made at {time}. It holds {held} and {used} {gas_used} of \
             {gas_limit} gas. Its hash is {hash}."
        ))
        .facts([
            fact("number", &number),
            fact("hash", &hash),
            fact("time", &time),
            fact("transactions", &transactions.len()),
            fact(&format!("gas_{used}"), &gas_used).unit("gas"),
            fact("gas_limit", &gas_limit).unit("gas"),
        ])
        .facts(block.base_fee_per_gas.map(|fee| fact(base_fee, &gwei(fee)).unit("gwei")))
        .facts(block.settled_height.map(|height| fact("settled_height", &height)))
        .fact(fact("parent_hash", &block.parent_hash))
        .facts(transactions.iter().map(|hash| fact("transaction", hash)))
        .with("number", number)
        .with("hash", hash)
        .with("timestamp", block.timestamp)
        .with("transactions", transactions))
    }
}

async fn find(args: Args, evm: &Evm) -> Result<Arc<Block>> {
    match (args.block, args.hash) {
        (block, None) => Ok(block.unwrap_or_default().view(evm).await?.header().await?),
        (None, Some(hash)) => {
            let hash = parse_hash(&hash)?;
            if let Some(block) = evm.block_by_hash(hash).await? {
                return Ok(Arc::new(block));
            }
            let message = format!("{} has no block with the hash {hash}", evm.network().name());
            let unknown = Problem::input("block-not-found", message, "Check the network.");
            Err(evm.mistaken(hash, "an EVM block hash").await.unwrap_or(unknown))
        }
        (Some(_), Some(_)) => Err(Problem::input(
            "bad-argument",
            "both `block` and `hash` are given",
            "Give one of them.",
        )),
    }
}
