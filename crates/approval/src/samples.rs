//! Payloads and effects for the tests of what judges them. No asset has decimals.

use std::collections::BTreeMap;

use avalanche_ai_types::{
    Address, Allowance, ApprovalId, AssetId, AssetInfo, Authority, BalanceChange, Capability,
    Digest, Effects, Environment, I256, NftTransfer, Risk, TaskId, Timestamp, Transfer, U256,
    UnsignedTx, Wei,
};
use serde_json::Value;

use crate::{
    address_names::AddressNames,
    evm::{BoundNetwork, EvmPayload, Mode},
    request::{ApprovalRequest, Payload},
};

pub(crate) const ME: Address = Address::repeat_byte(0x11);
pub(crate) const ANN: Address = Address::repeat_byte(0x22);
pub(crate) const BOB: Address = Address::repeat_byte(0x33);
pub(crate) const CONTRACT: Address = Address::repeat_byte(0x44);
pub(crate) const COIN: AssetId = AssetId::Native;
pub(crate) const TOKEN: AssetId = AssetId::Token(CONTRACT);
pub(crate) const TITLE: &str = "Pay";

pub(crate) fn assets() -> Vec<AssetInfo> {
    let asset =
        |id, symbol: &str| AssetInfo { id, symbol: symbol.into(), decimals: 0, listed: true };
    vec![asset(COIN, "AVAX"), asset(TOKEN, "TOK")]
}

pub(crate) fn request(payload: EvmPayload) -> ApprovalRequest {
    ApprovalRequest {
        id: ApprovalId::random().unwrap(),
        task: TaskId::random().unwrap(),
        created: Timestamp::default(),
        expires: Timestamp::default(),
        permissions: [Capability::TxSign].into(),
        risk: Risk::Critical,
        actor: "operator".into(),
        reason: String::new(),
        title: TITLE.into(),
        tool: "transfer".into(),
        domain: None,
        arguments: Value::Null,
        policy: Digest::default(),
        quorums: Vec::new(),
        payload: Payload::Evm(Box::new(payload)),
        notes: Vec::new(),
        warnings: Vec::new(),
        names: AddressNames::default(),
    }
}

/// One transaction from [`ME`], with `effects`.
pub(crate) fn call(to: Address, coins: u64, data: &[u8], effects: Effects) -> EvmPayload {
    let (chain_id, environment) = (43_112, Environment::Local);
    let transaction = UnsignedTx {
        chain_id,
        from: ME,
        to: Some(to),
        value: Wei(U256::from(coins)),
        data: data.to_vec().into(),
        gas_limit: 21_000,
        max_fee_per_gas: 1,
        max_priority_fee_per_gas: 1,
        nonce: None,
    };
    EvmPayload {
        mode: Mode::Send,
        network: BoundNetwork { name: "local".into(), chain_id, environment, generation: None },
        transactions: vec![transaction],
        labels: vec![TITLE.into()],
        minimum: None,
        effects,
        inconclusive: false,
        assets: assets(),
        beneficiaries: Vec::new(),
    }
}

/// A call of [`CONTRACT`] whose bytes say nothing of what it does.
pub(crate) fn opaque(effects: Effects) -> EvmPayload {
    call(CONTRACT, 0, &[1, 2, 3, 4], effects)
}

/// A plain transfer of [`TOKEN`].
pub(crate) fn payment(to: Address, units: u64, effects: Effects) -> EvmPayload {
    let units = U256::from(units).to_be_bytes::<32>();
    call(CONTRACT, 0, &[&[0xa9, 0x05, 0x9c, 0xbb], &to.into_word()[..], &units].concat(), effects)
}

/// Transfers, each from the first address to the second, and the balance changes that follow.
pub(crate) fn moves(transfers: &[(Address, Address, u32, AssetId)]) -> Effects {
    let (mut effects, mut changes) = (Effects::default(), BTreeMap::<_, i64>::new());
    for &(from, to, units, asset) in transfers {
        effects.transfers.push(Transfer { asset, from, to, amount: U256::from(units) });
        *changes.entry((from, asset)).or_default() -= i64::from(units);
        *changes.entry((to, asset)).or_default() += i64::from(units);
    }
    for ((account, asset), change) in changes.into_iter().filter(|(_, change)| *change != 0) {
        let change = I256::try_from(change).unwrap();
        effects.balance_changes.push(BalanceChange { account, asset, change });
    }
    effects
}

pub(crate) fn allows(owner: Address, spender: Address, amount: U256) -> Effects {
    let allowances = vec![Allowance { token: CONTRACT, owner, spender, amount }];
    Effects { allowances, ..Effects::default() }
}

pub(crate) fn gives_nft(from: Address, to: Address) -> Effects {
    let nft_transfers = vec![NftTransfer { contract: CONTRACT, from, to, token_id: U256::from(7) }];
    Effects { nft_transfers, ..Effects::default() }
}

pub(crate) fn empowers(holder: Address, granted: bool) -> Effects {
    let authority = vec![Authority { contract: CONTRACT, holder, power: "owner".into(), granted }];
    Effects { authority, ..Effects::default() }
}
