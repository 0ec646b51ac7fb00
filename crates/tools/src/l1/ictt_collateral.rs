//! `ictt_collateral`: whether a token bridge is registered, collateralized and backed.

use std::ops::ControlFlow;

use alloy_sol_types::{SolEvent, sol};
use avalanche_ai_chain::{LogFilter, Order};
use avalanche_ai_gate::{Account, Context, Fill, Missing, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Fact, Id, Problem, Result, U256, text::count,
};
use avalanche_ai_words::Words;
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::peers::{self, placed};
use crate::{
    basic::amount_in_words,
    history::{Stretch, scan},
};

/// The most remotes of one home that are read. Anyone can register one.
const MAX_REMOTES: usize = 50;

sol! {
    function getBlockchainID() returns (bytes32);
    function getTokenHomeBlockchainID() returns (bytes32);
    function getTokenHomeAddress() returns (address);
    function getTokenAddress() returns (address);
    function getTransferredBalance(bytes32 chain, address remote) returns (uint256);
    function getRemoteTokenTransferrerSettings(bytes32 chain, address remote)
        returns (bool registered, uint256 needed, uint256 multiplier, bool multiplyOnRemote);
    event RemoteRegistered(bytes32 indexed chain, address indexed remote, uint256 needed, uint8 decimals);
}

pub(super) struct IcttCollateral;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The bridge's TokenHome or TokenRemote contract on this network.
    address: Account,
    #[serde(flatten)]
    stretch: Stretch,
}

impl Tool for IcttCollateral {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "ictt_collateral",
        "Is this ICTT token bridge registered and collateralized, and does its home hold what was \
         bridged out? Takes a remote, whose home chain it reads too, or a home, whose remotes it lists.",
        &[
            "ictt",
            "collateral",
            "collateralized",
            "token home",
            "token remote",
            "transferrer",
            "bridge",
            "registered",
            "backed",
        ],
    );

    fn fill(words: &Words) -> Fill {
        let remote = words.account_after(&["remote"]).or(words.accounts().first().copied());
        let address =
            remote.ok_or(Missing("the address of the bridge's home or remote contract"))?;
        Ok(vec![json!({ "address": address })])
    }
}

impl ReadTool for IcttCollateral {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let (address, evm) = (context.contract(&args.address)?, context.evm());
        let (_, own_chain, home_chain, home, token) = futures::try_join!(
            evm.require_code(address),
            evm.try_call(address, getBlockchainIDCall {}),
            evm.try_call(address, getTokenHomeBlockchainIDCall {}),
            evm.try_call(address, getTokenHomeAddressCall {}),
            evm.try_call(address, getTokenAddressCall {}),
        )?;
        match (own_chain, home_chain.zip(home), token) {
            (Some(own), Some((chain, home)), _) => {
                of_remote(&context, Place(Id(own), address), Place(Id(chain), home)).await
            }
            (Some(_), None, Some(_)) => of_home(&context, address, args.stretch).await,
            _ => Err(Problem::input(
                "not-a-bridge",
                format!("{address} is neither an ICTT TokenHome nor a TokenRemote"),
                "Give the bridge's contract. On the home chain that is not the token itself.",
            )),
        }
    }
}

/// A contract on a blockchain.
#[derive(Clone, Copy)]
struct Place(Id, Address);

async fn of_remote(
    context: &Context,
    remote: Place,
    Place(chain, address): Place,
) -> Result<Output> {
    let named =
        [Fact::new(remote.1, "home", address), Fact::new(remote.1, "home_blockchain", chain)];
    let there = match peers::find(context, chain, IcttCollateral::SPEC.name).await {
        Ok(there) => there,
        Err(problem) => {
            let summary = format!(
                "{} is a remote of the home {address} on blockchain {chain}. Only the home knows \
                 whether it is registered and collateralized.",
                remote.1
            );
            let output = Output::new(summary).fact(Fact::new(remote.1, "status", "unknown"));
            return Ok(output.facts(named).gaps([format!("the home chain: {problem:#}")]));
        }
    };
    let home = Home::read(&there, address).await?;
    let link = home.link(remote).await?;
    let (backing, facts) = home.backing(link.out, "this remote");
    let summary = format!("{}\n{backing}", link.in_words(&home));
    let facts = link.facts(&home.token).into_iter().chain(facts).map(|it| placed(it, &there));
    let others = format!(
        "what the home owes its other remotes. Ask about {address} on {}.",
        there.network().name()
    );
    Ok(Output::new(summary).facts(facts).facts(named).gaps([others]))
}

async fn of_home(context: &Context, address: Address, stretch: Stretch) -> Result<Output> {
    let (home, blocks) =
        futures::try_join!(Home::read(context, address), stretch.blocks(context.evm(), None))?;
    let filter = LogFilter {
        addresses: vec![address],
        topics: vec![vec![RemoteRegistered::SIGNATURE_HASH]],
    };
    let mut remotes = Vec::new();
    let coverage = scan(context, vec![filter], blocks, Order::NewestFirst, |log| {
        let event = RemoteRegistered::decode_raw_log(&log.topics, &log.data).ok();
        remotes.extend(event.map(|it| Place(Id(it.chain), it.remote)));
        if remotes.len() < MAX_REMOTES {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(format!("one call reads at most {MAX_REMOTES} remotes"))
        }
    })
    .await?;
    let reads: Vec<_> = remotes.into_iter().rev().map(|remote| home.link(remote)).collect();
    let links = try_join_all(reads).await?;
    let out = links.iter().fold(U256::ZERO, |sum, link| sum.saturating_add(link.out));
    let (backing, facts) = home.backing(out, "those remotes");
    let mut lines = vec![format!(
        "{address} is a bridge's home, with which {} registered {}. Anyone can register one.",
        count(links.len(), "remote"),
        coverage.in_words()
    )];
    lines.extend(links.iter().map(|link| format!("- {}", link.in_words(&home))));
    lines.push(backing);
    let output = Output::new(lines.join("\n")).facts(facts);
    Ok(coverage.describe(output.facts(links.iter().flat_map(|link| link.facts(&home.token)))))
}

struct Home<'a> {
    chain: &'a Context,
    address: Address,
    token: AssetInfo,
    holds: U256,
}

/// The home's view of one remote, in the units of the home's token.
struct Link {
    remote: Place,
    registered: bool,
    needed: U256,
    out: U256,
}

impl<'a> Home<'a> {
    async fn read(chain: &'a Context, address: Address) -> Result<Self> {
        let evm = chain.evm();
        let token = AssetId::Token(evm.call(address, getTokenAddressCall {}).await?);
        let (token, holds) =
            futures::try_join!(evm.asset(token), evm.asset_balance(token, address))?;
        Ok(Self { chain, address, token, holds })
    }

    async fn link(&self, place: Place) -> Result<Link> {
        let (evm, Place(Id(chain), remote)) = (self.chain.evm(), place);
        let (settings, out) = futures::try_join!(
            evm.call(self.address, getRemoteTokenTransferrerSettingsCall { chain, remote }),
            evm.call(self.address, getTransferredBalanceCall { chain, remote }),
        )?;
        // The home counts what went out in the remote's units.
        let out = if settings.multiplyOnRemote {
            out.checked_div(settings.multiplier).unwrap_or(out)
        } else {
            out.saturating_mul(settings.multiplier)
        };
        Ok(Link { remote: place, registered: settings.registered, needed: settings.needed, out })
    }

    /// Whether the home holds the `out` that `whom` can claim back.
    fn backing(&self, out: U256, whom: &str) -> (String, Vec<Fact>) {
        let Self { address, token, holds, .. } = self;
        let short = out.saturating_sub(*holds);
        let verdict = if short.is_zero() {
            "which covers".to_owned()
        } else {
            format!("which is {} SHORT of", amount_in_words(token, short))
        };
        let sentence = format!(
            "The home holds {}, {verdict} the {} bridged out to {whom}.",
            amount_in_words(token, *holds),
            token.whole(out)
        );
        let amounts = [("home_holds", *holds), ("shortfall", short)];
        let facts = amounts.map(|(name, units)| amount(*address, name, token, units));
        (sentence, facts.into_iter().chain([Fact::new(address, "token", token.id)]).collect())
    }
}

impl Link {
    fn status(&self) -> &'static str {
        match (self.registered, self.needed.is_zero()) {
            (false, _) => "not-registered",
            (true, false) => "needs-collateral",
            (true, true) => "ready",
        }
    }

    fn in_words(&self, home: &Home) -> String {
        let Place(chain, remote) = self.remote;
        let known = home.chain.networks().iter().find(|it| it.blockchain_id() == Some(chain));
        let on = known.map_or_else(|| format!("blockchain {chain}"), |it| it.name().to_owned());
        let at_home = format!("its home {} on {}", home.address, home.chain.network().name());
        let state = match (self.registered, self.needed) {
            (false, _) => format!(
                "is not registered with {at_home}, so every transfer to it reverts. Call \
                 registerWithHome on the remote; if that was done, follow its ICM message"
            ),
            (true, U256::ZERO) => format!("is registered with {at_home} and fully collateralized"),
            (true, needed) => format!(
                "is registered with {at_home} but needs {} more collateral, so every transfer to it \
                 reverts. Approve the home for that amount and call addCollateral({}, {remote}, \
                 {needed}) on it; a native home takes the amount as the call's value",
                amount_in_words(&home.token, needed),
                chain.0
            ),
        };
        format!("The remote {remote} on {on} {state}.")
    }

    fn facts(&self, token: &AssetInfo) -> Vec<Fact> {
        let Place(chain, remote) = self.remote;
        let mut facts = vec![
            Fact::new(remote, "status", self.status()),
            Fact::new(remote, "blockchain", chain),
        ];
        if self.registered {
            facts.push(amount(remote, "collateral_needed", token, self.needed));
            facts.push(amount(remote, "bridged_out", token, self.out));
        }
        facts
    }
}

fn amount(subject: Address, name: &str, token: &AssetInfo, units: U256) -> Fact {
    Fact::new(subject, name, token.whole(units)).unit(&token.symbol)
}
