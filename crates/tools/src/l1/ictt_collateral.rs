//! `ictt_collateral`: whether a token bridge is registered, collateralized and backed.

use std::ops::{ControlFlow, RangeInclusive};

use alloy_sol_types::{SolEvent, sol};
use avalanche_ai_chain::{LogFilter, Order};
use avalanche_ai_gate::{Account, Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Fact, Id, Problem, Result, U256, text::count,
};
use avalanche_ai_words::grammar::{Forms, need};
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::Deserialize;

use super::peers::{self, placed};
use crate::{
    basic::amount_in_words,
    history::{Coverage, Stretch, scan},
};

/// The most remotes of one home that are read. Anyone can register one.
const MAX_REMOTES: usize = 50;
/// The most log queries that a question about one remote spends on finding the home's others.
const QUICK_SCAN: u64 = 100;

sol! {
    function getBlockchainID() returns (bytes32);
    function getTokenHomeBlockchainID() returns (bytes32);
    function getTokenHomeAddress() returns (address);
    function getTokenAddress() returns (address);
    function getTransferredBalance(bytes32 chain, address remote) returns (uint256);
    function getRemoteTokenTransferrerSettings(bytes32 chain, address remote)
        returns (bool registered, uint256 needed, uint256 multiplier, bool multiplyOnRemote);
    event RemoteRegistered(bytes32 indexed chain, address indexed remote, uint256 needed, uint8 decimals);
    event MinTeleporterVersionUpdated(uint256 indexed old, uint256 indexed new);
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
    );

    const FORMS: Forms = Forms {
        says: "whether the bridge {address} is collateralized",
        example: "Is the bridge 0x… fully collateralized?",
        asks: &[
            "!collateralized|collateralised|undercollateralized|transferrer|tokenhome|tokenremote",
            "ictt",
            "!token home|remote",
            "bridge * backed|registered|collateral|solvent",
            "collateral * bridge",
        ],
        roles: &["remote <address:other>", "<address:other>"],
        harmless: "fully home remote registered bridge token collateral backed contract enough",
        needs: &[need("address", "Which bridge? Give the address of its home or remote contract.")],
        ..Forms::NONE
    };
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
                of_remote(&context, Place(Id(own), address), Place(Id(chain), home), args.stretch)
                    .await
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
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place(Id, Address);

async fn of_remote(
    context: &Context,
    remote: Place,
    Place(chain, address): Place,
    stretch: Stretch,
) -> Result<Output> {
    let named =
        [Fact::new(remote.1, "home", address), Fact::new(remote.1, "home_blockchain", chain)];
    let there = match peers::find(context, chain).await {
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
    let blocks = stretch.blocks(there.evm(), None).await?;
    let length = blocks.end().saturating_sub(*blocks.start());
    let mut census = match length / there.network().log_range() < QUICK_SCAN {
        true => Some(Census::take(&there, address, blocks).await?),
        false => None,
    };
    let mut others = census.as_mut().map(|it| std::mem::take(&mut it.remotes)).unwrap_or_default();
    others.retain(|it| *it != remote);
    let is_complete = census.is_some_and(|it| it.is_complete);
    let home = Home::read(&there, address).await?;
    let (link, others) = futures::try_join!(home.link(remote), home.links(others))?;
    let whom = match others.len() {
        0 => "this remote".to_owned(),
        more => format!("this remote and {}", count(more, "other")),
    };
    let (backing, facts) = home.backing(others.iter().chain([&link]), &whom, is_complete);
    let summary = format!("{}\n{backing}", link.in_words(&home));
    let facts = link.facts(&home.token).into_iter().chain(facts).map(|it| placed(it, &there));
    let unseen = (!is_complete).then(|| {
        let name = there.network().name();
        format!("what the home owes its other remotes. Ask about {address} on {name}.")
    });
    Ok(Output::new(summary).facts(facts).facts(named).gaps(unseen))
}

async fn of_home(context: &Context, address: Address, stretch: Stretch) -> Result<Output> {
    let blocks = stretch.blocks(context.evm(), None).await?;
    let Census { remotes, coverage, is_complete } = Census::take(context, address, blocks).await?;
    let home = Home::read(context, address).await?;
    let links = home.links(remotes).await?;
    let (backing, facts) = home.backing(&links, "those remotes", is_complete);
    let mut lines = vec![format!(
        "{address} is a bridge's home, with which {} registered {}. Anyone can register one.",
        count(links.len(), "remote"),
        coverage.in_words()
    )];
    lines.extend(links.iter().map(|link| format!("- {}", link.in_words(&home))));
    lines.push(backing);
    let unseen = (!is_complete).then(|| "remotes that registered in other blocks.".to_owned());
    let output = Output::new(lines.join("\n")).facts(facts).gaps(unseen);
    Ok(coverage.describe(output.facts(links.iter().flat_map(|link| link.facts(&home.token)))))
}

/// The remotes that registered with a home in some blocks, oldest first.
struct Census {
    remotes: Vec<Place>,
    coverage: Coverage,
    /// Whether the blocks span the home's whole life, so that it has no other remote.
    is_complete: bool,
}

impl Census {
    async fn take(chain: &Context, home: Address, blocks: RangeInclusive<u64>) -> Result<Self> {
        let reaches_head = *blocks.end() >= chain.evm().pin().await?;
        let topics = vec![vec![
            RemoteRegistered::SIGNATURE_HASH,
            MinTeleporterVersionUpdated::SIGNATURE_HASH,
        ]];
        let filter = LogFilter { addresses: vec![home], topics };
        let (mut remotes, mut reaches_setup) = (Vec::new(), false);
        let mut coverage = scan(chain, vec![filter], blocks, Order::NewestFirst, |log| {
            let event = RemoteRegistered::decode_raw_log(&log.topics, &log.data).ok();
            remotes.extend(event.map(|it| Place(Id(it.chain), it.remote)));
            // Only a home's setup raises this version from 0, and no remote registers before it.
            let version = MinTeleporterVersionUpdated::decode_raw_log(&log.topics, &log.data);
            if version.is_ok_and(|it| it.old.is_zero()) {
                reaches_setup = true;
                ControlFlow::Break(String::new())
            } else if remotes.len() < MAX_REMOTES {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(format!("one call reads at most {MAX_REMOTES} remotes"))
            }
        })
        .await?;
        remotes.reverse();
        if reaches_setup {
            coverage.needs_no_more();
        }
        let is_complete = reaches_head && (reaches_setup || *coverage.seen.start() == 0);
        Ok(Self { remotes, coverage, is_complete })
    }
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

    async fn links(&self, remotes: Vec<Place>) -> Result<Vec<Link>> {
        let reads: Vec<_> = remotes.into_iter().map(|remote| self.link(remote)).collect();
        try_join_all(reads).await
    }

    /// Whether the home holds what `whom` can claim back over `links`. Unless those are all of its
    /// remotes, it may owe more, so only a shortfall can be shown and never the absence of one.
    fn backing<'l>(
        &self,
        links: impl IntoIterator<Item = &'l Link>,
        whom: &str,
        are_all: bool,
    ) -> (String, Vec<Fact>) {
        let Self { address, token, holds, .. } = self;
        let out = links.into_iter().fold(U256::ZERO, |sum, link| sum.saturating_add(link.out));
        let short = out.saturating_sub(*holds);
        let [held, lacking] = [*holds, short].map(|units| amount_in_words(token, units));
        let owed = format!("the {} bridged out to {whom}", token.whole(out));
        let (verdict, name) = match (are_all, short.is_zero()) {
            (true, true) => (format!("which covers {owed}"), Some("shortfall")),
            (true, false) => (format!("which is {lacking} SHORT of {owed}"), Some("shortfall")),
            (false, false) => (
                format!("which is at least {lacking} SHORT, going by {owed}"),
                Some("shortfall_at_least"),
            ),
            (false, true) => (
                format!(
                    "against {owed}. It may have other remotes, so whether it is short is unknown"
                ),
                None,
            ),
        };
        let mut facts = vec![amount(*address, "home_holds", token, *holds)];
        facts.extend(name.map(|name| amount(*address, name, token, short)));
        facts.push(Fact::new(address, "token", token.id));
        (format!("The home holds {held}, {verdict}."), facts)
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
