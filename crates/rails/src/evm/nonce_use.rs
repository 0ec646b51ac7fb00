//! Finding what used a nonce, with no index but the chain's own history.

use alloy_primitives::b256;
use avalanche_ai_chain::{ChainError, Evm};
use avalanche_ai_types::{Address, B256, Result};
use futures::future::try_join;

/// A C-Chain block's `extDataHash` when it has no import or export: the hash of an empty RLP string.
const NO_ATOMIC_TRANSACTIONS: B256 =
    b256!("56e81f171bcc55a6ff8345e692c0f86e5b48e01b996cadc001622fb5e363b421");

/// What used a nonce that a node counts as used.
pub(crate) enum NonceUse {
    /// This transaction used it.
    Transaction(B256),
    /// It rose in this block with no transaction of the account, which had delegated to code.
    Delegate(u64),
    /// It rose in this block, which has imports or exports. An export from the C-Chain uses a nonce
    /// and is none of the block's transactions.
    Export(u64),
    /// The node says that it is used, but no block shows that. Nodes behind a load balancer disagree
    /// like this, so the nonce may well be unused.
    NotInAnyBlock,
    /// The node no longer has the history to tell.
    Pruned,
}

/// Finds the block in which an account passed `nonce`, looking at recent state first.
pub(crate) async fn find_nonce_use(evm: &Evm, from: Address, nonce: u64) -> Result<NonceUse> {
    let search = async {
        let (mut passed, mut stride) = (evm.pin().await?, 1_u64);
        let mut unused = passed.saturating_sub(stride);
        while evm.at(unused).nonce(from).await? > nonce {
            if unused == 0 {
                return Ok(NonceUse::NotInAnyBlock);
            }
            (passed, stride) = (unused, stride.saturating_mul(2));
            unused = passed.saturating_sub(stride);
        }
        while passed - unused > 1 {
            let middle = unused.midpoint(passed);
            if evm.at(middle).nonce(from).await? > nonce {
                passed = middle;
            } else {
                unused = middle;
            }
        }
        let Some(block) = evm.full_block(passed).await? else { return Ok(NonceUse::Pruned) };
        let found = block.transactions.iter().find(|tx| (tx.from, tx.nonce) == (from, nonce));
        if let Some(found) = found {
            return Ok(NonceUse::Transaction(found.hash));
        }
        if block.ext_data_hash.is_some_and(|hash| hash != NO_ATOMIC_TRANSACTIONS && !hash.is_zero())
        {
            return Ok(NonceUse::Export(passed));
        }
        let (before, after) =
            try_join(evm.at(unused).code(from), evm.at(passed).code(from)).await?;
        let is_plain = before.is_empty() && after.is_empty();
        Ok(if is_plain { NonceUse::NotInAnyBlock } else { NonceUse::Delegate(passed) })
    };
    match search.await {
        Err(ChainError::Pruned { .. }) => Ok(NonceUse::Pruned),
        found => Ok(found?),
    }
}
