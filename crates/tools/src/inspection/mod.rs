//! What a contract is, from its bytecode and its answers alone.

mod code;
mod controller;
mod function;
mod proxy;

use alloy_primitives::{Selector, keccak256};
use avalanche_ai_chain::{Evm, interfaces::Ownable::ownerCall};
use avalanche_ai_types::{Address, Fact, Result};
pub(crate) use code::Recovered;
pub(crate) use controller::Controller;
pub(crate) use function::Interface;
use futures::future::{try_join, try_join_all};
pub(crate) use proxy::{Hop, ProxyKind};

/// The sender of trial calls: an address with no key, no funds and no role.
pub(crate) const STRANGER: Address = Address::repeat_byte(0x5a);

/// A contract, with its proxies followed.
pub(crate) struct Inspection {
    pub(crate) address: Address,
    /// The bytes of code at the address itself.
    pub(crate) size: usize,
    /// The way that a call takes to the code that answers it. Empty unless it is a proxy.
    pub(crate) hops: Vec<Hop>,
    /// The functions of every contract on that way, by selector.
    pub(crate) functions: Vec<Recovered>,
    /// The solc version that the answering code's metadata names.
    pub(crate) compiler: Option<String>,
    /// What `owner()` returns.
    pub(crate) owner: Option<Address>,
    /// What could not be followed.
    pub(crate) gaps: Vec<String>,
}

/// Fails with `no-code` if there is no contract at `address`.
pub(crate) async fn inspect(evm: &Evm, address: Address) -> Result<Inspection> {
    let (own, owner) =
        try_join(evm.require_code(address), evm.try_call(address, ownerCall {})).await?;
    let proxy::Route { hops, codes, mut gaps } = proxy::follow(evm, address, own.clone()).await?;
    let (logic, logic_code) =
        (hops.last().map_or(address, |it| it.implementation), codes.last().unwrap_or(&own));
    if logic_code.is_empty() {
        gaps.push(format!("any logic: the implementation {logic} has no code."));
    } else if code::delegates(logic_code) {
        gaps.push(format!(
            "other code that {logic} may run as its own, since it can delegatecall."
        ));
    }
    let compiler = code::compiler(logic_code);
    let mut functions = try_join_all(codes.into_iter().map(code::functions)).await?.concat();
    functions.sort_by_key(|it| it.selector);
    functions.dedup_by_key(|it| it.selector);
    Ok(Inspection { address, size: own.len(), hops, functions, compiler, owner, gaps })
}

impl Inspection {
    /// The function with a canonical signature such as `mint(address,uint256)`.
    pub(crate) fn function(&self, signature: &str) -> Option<&Recovered> {
        let selector = Selector::from_slice(keccak256(signature).get(..4)?);
        self.functions.iter().find(|it| it.selector == selector)
    }

    /// A sentence for each proxy on the way.
    pub(crate) fn proxy_sentences(&self) -> impl Iterator<Item = String> {
        self.hops.iter().map(|Hop { proxy, kind, implementation }| {
            format!("{proxy} is {} for the implementation {implementation}.", kind.in_words())
        })
    }

    /// The kind, implementation, admin and beacon of each proxy on the way.
    pub(crate) fn proxy_facts(&self) -> Vec<Fact> {
        let facts = self.hops.iter().flat_map(|Hop { proxy, kind, implementation }| {
            let keeper = match kind {
                ProxyKind::Slot { admin, .. } => {
                    admin.map(|it| Fact::new(proxy, "proxy_admin", it))
                }
                ProxyKind::Beacon(beacon) => Some(Fact::new(proxy, "beacon", beacon)),
                ProxyKind::Minimal | ProxyKind::Safe | ProxyKind::Custom => None,
            };
            let own = [
                Fact::new(proxy, "proxy", kind.name()),
                Fact::new(proxy, "implementation", implementation),
            ];
            own.into_iter().chain(keeper)
        });
        facts.collect()
    }
}
