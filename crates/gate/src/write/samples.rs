//! Requests and effects for the tests of what judges them. No asset has decimals.

use std::collections::BTreeMap;

use avalanche_ai_policy::ApprovalRequest;
use avalanche_ai_testkit::payment_request;
use avalanche_ai_types::{
    Address, Allowance, AssetId, AssetInfo, Authority, BalanceChange, Effects, I256, NftTransfer,
    Transfer, U256,
};

pub(super) const ME: Address = Address::repeat_byte(0x11);
pub(super) const ANN: Address = Address::repeat_byte(0x22);
pub(super) const BOB: Address = Address::repeat_byte(0x33);
pub(super) const CONTRACT: Address = Address::repeat_byte(0x44);
pub(super) const COIN: AssetId = AssetId::Native;
pub(super) const TOKEN: AssetId = AssetId::Token(CONTRACT);

/// One transaction from [`ME`], with `effects`.
pub(super) fn call(to: Address, coins: u64, data: &[u8], effects: Effects) -> ApprovalRequest {
    let asset =
        |id, symbol: &str| AssetInfo { id, symbol: symbol.into(), decimals: 0, listed: true };
    let mut request = payment_request(ME, to, &[coins]);
    request.transactions[0].data = data.to_vec().into();
    request.assets = vec![asset(COIN, "AVAX"), asset(TOKEN, "TOK")];
    ApprovalRequest { effects, labels: vec![request.title.clone()], ..request }
}

/// A call of [`CONTRACT`] whose bytes say nothing of what it does.
pub(super) fn opaque(effects: Effects) -> ApprovalRequest {
    call(CONTRACT, 0, &[1, 2, 3, 4], effects)
}

/// A plain transfer of [`TOKEN`].
pub(super) fn payment(to: Address, units: u64, effects: Effects) -> ApprovalRequest {
    let units = U256::from(units).to_be_bytes::<32>();
    call(CONTRACT, 0, &[&[0xa9, 0x05, 0x9c, 0xbb], &to.into_word()[..], &units].concat(), effects)
}

/// Transfers, each from the first address to the second, and the balance changes that follow.
pub(super) fn moves(transfers: &[(Address, Address, u32, AssetId)]) -> Effects {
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

pub(super) fn allows(owner: Address, spender: Address, amount: U256) -> Effects {
    let allowances = vec![Allowance { token: CONTRACT, owner, spender, amount }];
    Effects { allowances, ..Effects::default() }
}

pub(super) fn gives_nft(from: Address, to: Address) -> Effects {
    let nft_transfers = vec![NftTransfer { contract: CONTRACT, from, to, token_id: U256::from(7) }];
    Effects { nft_transfers, ..Effects::default() }
}

pub(super) fn empowers(holder: Address, granted: bool) -> Effects {
    let authority = vec![Authority { contract: CONTRACT, holder, power: "owner".into(), granted }];
    Effects { authority, ..Effects::default() }
}
