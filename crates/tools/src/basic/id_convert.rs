//! The other spellings of an Avalanche identifier.

use alloy_primitives::hex;
use avalanche_ai_chain::PrimaryNetwork;
use avalanche_ai_gate::{Location, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Address, AvaxAddress, Chain, Fact, Id, NodeId, Problem, Result, text::quoted,
};
use avalanche_ai_words::grammar::{Forms, need};
use schemars::JsonSchema;
use serde::Deserialize;

pub(super) struct IdConvert;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// A cb58 id, a NodeID, a P- or X-Chain address, or 20 or 32 bytes of 0x hex.
    id: String,
}

impl Tool for IdConvert {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "id_convert",
        "An id, NodeID or address in its other spellings: cb58, hex, bech32, checksummed.",
    )
    .offline();

    const FORMS: Forms = Forms {
        says: "the other spellings of {id}",
        example: "Convert NodeID-… to hex",
        asks: &[
            "^ convert <id+:id>",
            "^ convert <id+:node-id>",
            "^ convert <id+:hash>",
            "^ convert <id+:other>",
            "!to|in|as hex|bytes32|cb58|bech32",
            "!hex of|form|for",
            "!cb58|bech32|checksum",
        ],
        roles: &["<id+:id>", "<id+:node-id>", "<id+:hash>", "<id+:other>"],
        harmless: "convert format form version address id subnet blockchain node",
        needs: &[need("id", "Which id, NodeID or address?")],
        ..Forms::NONE
    };
}

impl ReadTool for IdConvert {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (Args { id: text }, _) = permit.open();
        let text = text.trim();
        let lower = text.to_ascii_lowercase();
        let is_hex = lower.starts_with("0x");
        if lower.starts_with("nodeid-") {
            return text.parse().map(node_id);
        }
        if is_hex && ![42, 66].contains(&text.len()) {
            let message = format!("{} is neither 20 nor 32 bytes of hex", quoted(text));
            return Err(Problem::input("bad-id", message, "Give 0x and 40 or 64 hex digits."));
        }
        match text.parse::<Location>() {
            Ok(Location::Evm(address)) => Ok(evm_address(address)),
            Ok(Location::Avax(address)) => Ok(avax_address(address)),
            Err(problem) if problem.code == "bad-checksum" || text.contains('-') => Err(problem),
            Err(_) => text
                .parse()
                .map(id)
                .or_else(|problem| text.parse().map(node_id).map_err(|_| problem)),
        }
    }
}

fn id(id: Id) -> Output {
    let hex = id.0;
    let known = PrimaryNetwork::ALL.iter().find_map(|network| {
        let ids = [
            (network.c_chain, "C-Chain"),
            (network.x_chain, "X-Chain"),
            (network.avax_asset, "AVAX asset"),
        ];
        ids.iter()
            .find(|it| it.0 == Some(id))
            .map(|(_, what)| format!("the {what} of {}", network.name))
    });
    let known = known.or((id == Id::ZERO).then(|| "the P-Chain and the Primary Network".into()));
    let names = known.as_ref().map(|it| format!(" It names {it}.")).unwrap_or_default();
    Output::new(format!("{id} in cb58 is {hex} in hex.{names}"))
        .facts([Fact::new(id, "cb58", id), Fact::new(id, "hex", hex)])
        .facts(known.map(|known| Fact::new(id, "names", known)))
}

fn node_id(id: NodeId) -> Output {
    let hex = hex::encode_prefixed(id.0);
    Output::new(format!("{id} is {hex} in hex."))
        .facts([Fact::new(id, "node_id", id), Fact::new(id, "hex", hex)])
}

fn avax_address(address: AvaxAddress) -> Output {
    // With no 0x, so that nobody pays it as an EVM address.
    let key_hash = hex::encode(address.bytes);
    let (p, x) = (address.on(Chain::P), address.on(Chain::X));
    Output::new(format!(
        "{p} and {x} belong to one key, whose hash is {key_hash}. That is not the key's EVM \
         address, which cannot be derived from it."
    ))
    .facts([
        Fact::new(address, "p_chain", p),
        Fact::new(address, "x_chain", x),
        Fact::new(address, "key_hash", key_hash),
    ])
}

fn evm_address(address: Address) -> Output {
    let node = NodeId(address.into_array());
    Output::new(format!(
        "With its checksum the address is {address}. If these bytes name a node, it is {node}. A P- \
         or X-Chain address cannot be derived from an EVM address."
    ))
    .facts([Fact::new(address, "checksummed", address), Fact::new(address, "node_id", node)])
}
