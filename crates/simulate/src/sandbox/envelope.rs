//! Transactions without keys: ordinary EIP-1559 bytes whose signature just names the sender.

use alloy_consensus::{SignableTransaction, TxEip1559, TxEnvelope};
use alloy_eips::{Decodable2718, Encodable2718};
use alloy_primitives::Signature;
use avalanche_ai_types::{Address, B256, Bytes, U256, UnsignedTx, Wei};

/// The bytes that the sandbox takes in place of a signed transaction.
///
/// The same transaction and nonce always give the same bytes, and so the same hash. They are valid
/// nowhere else: no key made their signature.
pub fn impersonate(tx: &UnsignedTx, nonce: u64) -> Bytes {
    let body = TxEip1559 {
        chain_id: tx.chain_id,
        nonce,
        gas_limit: tx.gas_limit,
        max_fee_per_gas: tx.max_fee_per_gas,
        max_priority_fee_per_gas: tx.max_priority_fee_per_gas,
        to: tx.to.into(),
        value: tx.value.0,
        access_list: Default::default(),
        input: tx.data.clone(),
    };
    // No real signature has an `s` of 0.
    let signature = Signature::new(tx.from.into_word().into(), U256::ZERO, false);
    TxEnvelope::from(body.into_signed(signature)).encoded_2718().into()
}

/// Undoes [`impersonate`]. The nonce is in the transaction.
pub(super) fn open(bytes: &[u8]) -> Option<UnsignedTx> {
    let TxEnvelope::Eip1559(signed) = TxEnvelope::decode_2718_exact(bytes).ok()? else {
        return None;
    };
    let (body, signature, _) = signed.into_parts();
    let tx = UnsignedTx {
        chain_id: body.chain_id,
        from: Address::from_word(B256::from(signature.r())),
        to: body.to.into_to(),
        value: Wei(body.value),
        data: body.input,
        gas_limit: body.gas_limit,
        max_fee_per_gas: body.max_fee_per_gas,
        max_priority_fee_per_gas: body.max_priority_fee_per_gas,
        nonce: Some(body.nonce),
    };
    (impersonate(&tx, body.nonce) == *bytes).then_some(tx)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_transaction_comes_back_whole_and_no_changed_byte_gives_the_same_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let [from, to] =
                [(); 2].map(|()| Address::left_padding_from(&random.u128(..).to_be_bytes()));
            let nonce = random.u64(..);
            let tx = UnsignedTx {
                chain_id: random.u64(..),
                from,
                to: random.bool().then_some(to),
                value: Wei(U256::from(random.u128(..))),
                data: (0..random.usize(..80)).map(|_| random.u8(..)).collect(),
                gas_limit: random.u64(..),
                max_fee_per_gas: random.u128(..),
                max_priority_fee_per_gas: random.u128(..),
                nonce: Some(nonce),
            };
            let mut bytes = impersonate(&tx, nonce).to_vec();
            assert_eq!(open(&bytes).as_ref(), Some(&tx));
            let place = random.usize(..bytes.len());
            bytes[place] ^= random.u8(1..);
            assert_ne!(open(&bytes), Some(tx));
        }
    }
}
