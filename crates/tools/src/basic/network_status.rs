//! Is this network up, and what does gas cost?

use avalanche_ai_chain::Method;
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Fact, Result, Timestamp, U256, Wei,
    text::{one_line, shorten},
};
use avalanche_ai_words::grammar::Forms;
use futures::future::join3;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::gwei;

/// The gas of a plain transfer of the coin.
const TRANSFER_GAS: u64 = 21_000;

pub(super) struct NetworkStatus;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {}

impl Tool for NetworkStatus {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "network_status",
        "Is the network up? Its chain id, latest block and what gas costs now.",
    );

    const FORMS: Forms = Forms {
        says: "the network's status",
        example: "What is the gas price?",
        asks: &[
            "^ gas",
            "network|chain|rpc|endpoint [is] status|up|down|working|running|reachable|live|online|ok",
            "<network> [is] status|up|down|working|running|reachable|live|online|ok",
            "status of (network|chain|<network>)",
            "chain id",
            "block height|number",
            "what block are we",
            "gas price|fee|cost",
            "base fee",
            "gas|fee * now|moment|currently|today",
            "current gas|fee",
            "(much is|what|whats) gas",
            "!(which|what) network|chain (am i|are we)",
            "expensive|cheap * send|transact|transaction",
            "^ check gas",
        ],
        harmless: "high low expensive cheap connected use gwei avalanche c transaction price \
            would",
        ..Forms::NONE
    };
}

impl ReadTool for NetworkStatus {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (_, context) = permit.open();
        let (evm, network) = (context.evm(), context.network());
        let client = evm.request::<String>(Method::ClientVersion, json!([]));
        let (head, fees, client) = join3(evm.head(), evm.fees(), client).await;
        let (head, fees) = (head?, fees?);

        let (name, chain_id, environment) =
            (network.name(), network.chain_id(), network.environment());
        let (number, time) = (head.number, format!("{:#}", head.time()));
        let age = Timestamp::now().since(head.time()).seconds();
        let (base_fee, tip, symbol) = (gwei(fees.base_fee), gwei(fees.tip), network.symbol());
        let transfer =
            Wei((U256::from(fees.base_fee) + U256::from(fees.tip)) * U256::from(TRANSFER_GAS));
        let client = client
            .ok()
            .map(|it| Fact::new(name, "client", one_line(&shorten(&it, 100))).untrusted());
        Ok(Output::new(format!(
            "{name} (chain id {chain_id}, a {environment} network) is at block {number}, made at {time}. \
             The base fee is {base_fee} gwei and the suggested tip {tip} gwei, so a plain transfer \
             costs about {transfer} {symbol}."
        ))
        .facts([
            Fact::new(name, "chain_id", chain_id),
            Fact::new(name, "environment", environment),
            Fact::new(name, "latest_block", number),
            Fact::new(name, "latest_block_time", time),
            Fact::new(name, "latest_block_age", age).unit("seconds"),
            Fact::new(name, "base_fee", base_fee).unit("gwei"),
            Fact::new(name, "suggested_tip", tip).unit("gwei"),
            Fact::new(name, "transfer_cost", transfer).unit(symbol),
        ])
        .facts(client)
        .with("chain_id", chain_id)
        .with("block", number))
    }
}
