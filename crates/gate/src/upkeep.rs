//! The writes behind the operator's own commands. No model or client is offered them, and they
//! take the same path as any other.

use avalanche_ai_evidence::tree::Head;
use avalanche_ai_rails::evm::Proposal;
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, Digest, Result, parse_hash};
use avalanche_ai_words::grammar::{Entry, Forms, need};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    catalog::Catalog,
    spec::Spec,
    spoken,
    tool::{Permit, Tool, WriteTool},
};

/// The tool behind `outbox speed-up`.
pub const SPEED_UP: &str = "outbox_speed_up";
/// The tool behind `outbox cancel`.
pub const CANCEL: &str = "outbox_cancel";
/// The tool behind `evidence anchor`.
pub const ANCHOR: &str = "evidence_anchor";

/// An anchor's calldata is this, the ledger's size in 8 big-endian bytes, and its root.
const ANCHOR_PREFIX: &[u8] = b"avalanche-ai.anchor/1";

pub(crate) fn catalog() -> Catalog {
    let mut catalog = Catalog::default();
    catalog.group("upkeep").write(Replace::<true>).write(Replace::<false>).write(Anchor);
    catalog
}

/// How the operator asks in words to replace a transaction.
pub fn upkeep_forms() -> [Entry; 2] {
    [spoken::entry::<Replace<true>>(), spoken::entry::<Replace<false>>()]
}

/// Takes the nonce of a transaction in flight: with the same call, or with one that does nothing.
struct Replace<const SAME_CALL: bool>;

#[derive(Deserialize, JsonSchema)]
struct Stuck {
    /// The transaction in flight.
    hash: String,
}

impl<const SAME_CALL: bool> Tool for Replace<SAME_CALL> {
    type Args = Stuck;
    const SPEC: Spec =
        Spec::write(if SAME_CALL { SPEED_UP } else { CANCEL }, "Replace a transaction in flight.");

    const FORMS: Forms = Forms {
        says: if SAME_CALL {
            "Speed up the transaction[ {hash}]"
        } else {
            "Cancel the transaction[ {hash}]"
        },
        example: if SAME_CALL {
            "Speed up my last transaction"
        } else {
            "Cancel my last transaction"
        },
        asks: if SAME_CALL {
            &[
                "^ (speed up|speedup|accelerate|bump|unstick)",
                "^ speed <hash:transaction> up",
                "^ (speed it up|push * through)",
                "^ resubmit|resend <hash:transaction> with (higher|more) fee|gas",
            ]
        } else {
            &[
                "^ cancel|abort|stop <hash:transaction>",
                "^ cancel|abort|stop|kill * transaction|tx|txn|payment|transfer",
            ]
        },
        roles: &[
            "<hash:transaction>",
            "(fee|gas [price|fee]) [on|of|for]",
            "(is|has been) [still] stuck|pending",
        ],
        harmless: "it faster my our pending stuck transaction tx txn payment transfer",
        needs: &[need(
            "hash",
            "Which transaction? `avalanche-ai outbox list` shows those in flight.",
        )],
        ..Forms::NONE
    };
}

impl<const SAME_CALL: bool> WriteTool for Replace<SAME_CALL> {
    async fn prepare(&self, permit: Permit<Stuck>, from: Address) -> Result<Proposal> {
        let (args, context) = permit.open();
        let hash = parse_hash(&args.hash)?;
        let tx = context.services.evm.tracker().replaceable(hash).await?;
        let (title, call) = match SAME_CALL {
            true => (format!("Speed up {hash}: {}", tx.status.label), Call::from(&tx.unsigned)),
            false => (
                format!("Cancel {hash}: {}", tx.status.label),
                Call { from, to: Some(from), ..Call::default() },
            ),
        };
        let note =
            format!("Both have nonce {}, so only one of them can be mined.", tx.status.nonce);
        Ok(Proposal { replaces: Some(hash), ..Proposal::new(&title).step(&title, call).note(note) })
    }
}

/// Puts the ledger's size and root on a chain, in a transaction that moves nothing.
struct Anchor;

#[derive(Deserialize, JsonSchema)]
struct Anchored {
    /// How many records the ledger has.
    size: u64,
    /// Its root hash.
    root: Digest,
}

impl Tool for Anchor {
    type Args = Anchored;
    const SPEC: Spec = Spec::write(ANCHOR, "Anchor the ledger on a chain.");
}

impl WriteTool for Anchor {
    async fn prepare(&self, permit: Permit<Anchored>, from: Address) -> Result<Proposal> {
        let (Anchored { size, root }, context) = permit.open();
        // A contract, such as a Safe, would take the data for a call of its own.
        let to = if context.evm().code(from).await?.is_empty() { from } else { Address::ZERO };
        let data = [ANCHOR_PREFIX, &size.to_be_bytes(), &root.0].concat().into();
        let title = format!("Anchor the ledger's first {size} records, with root {root}");
        Ok(Proposal::new(&title).step(title, Call { from, to: Some(to), data, ..Call::default() }))
    }
}

/// The ledger's head that a transaction's calldata anchors, directly or inside a Safe's call.
pub fn anchored_head(calldata: &[u8]) -> Option<Head> {
    let start = calldata.windows(ANCHOR_PREFIX.len()).position(|it| it == ANCHOR_PREFIX)?;
    let (size, rest) = calldata.get(start + ANCHOR_PREFIX.len()..)?.split_first_chunk()?;
    Some(Head { size: u64::from_be_bytes(*size), root: Digest(*rest.first_chunk()?) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_anchor_is_found_inside_other_calldata() {
        let wrapped = [b"exec", ANCHOR_PREFIX, &5_u64.to_be_bytes(), &[9; 32], b"sig"].concat();
        assert_eq!(anchored_head(&wrapped), Some(Head { size: 5, root: Digest([9; 32]) }));
        assert_eq!(anchored_head(&wrapped[..wrapped.len() - 4]), None);
    }
}
