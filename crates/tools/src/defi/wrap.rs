//! `wrap`: the coin into its ERC-20 form, and back.

use avalanche_ai_chain::{
    Network,
    interfaces::WrappedCoin::{depositCall, withdrawCall},
};
use avalanche_ai_gate::{Context, Minimum, Permit, Proposal, Spec, Tool, WriteTool};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, AssetId, Problem, Result};
use avalanche_ai_words::grammar::{Forms, Lack, need};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::amount::{Amount, Fixed, Payer, propose_amounts};

pub(super) struct Wrap;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// How much: whole units such as 1.5, `all`, a share of the balance such as 50%, or dollars
    /// such as $50.
    amount: Amount,
    /// Turn the wrapped token back into the coin.
    #[serde(default)]
    unwrap: bool,
    /// The wrapped coin's symbol or address. Default: WAVAX, or W and an L1's own symbol.
    token: Option<String>,
}

impl Tool for Wrap {
    type Args = Args;

    const SPEC: Spec = Spec::write(
        "wrap",
        "Wrap the coin into its ERC-20 form (AVAX to WAVAX), or unwrap it, one for one.",
    );

    const FORMS: Forms = Forms {
        says: "[{unwrap!}Wrap][{unwrap?}Unwrap][ {amount}][ {token}][{token!}{unwrap!} AVAX][{token!}{unwrap?} WAVAX]",
        example: "Wrap 5 AVAX",
        asks: &[
            "!^ convert|swap|turn <amount,token:money> back (to|into) [native|normal|plain|regular] avax => unwrap=true",
            "^ wrap",
            "^ unwrap => unwrap=true",
            "!^ convert|swap|turn <amount:coins> to|into|for wavax",
        ],
        roles: &[
            "<amount,token:money>",
            "<amount:quantity>",
            "[my|our|some] <token:symbol>",
            "[back] to|into wavax => _into=wrapped",
            "[back] to|into [native] avax => _into=coin",
        ],
        needs: &[need("amount", "How much?")],
        build: |mut roles| {
            if roles.one("_into").is_some_and(|into| (into == "coin") != roles.has("unwrap")) {
                let hint = "Say \"Wrap 1 AVAX\" or \"Unwrap 1 WAVAX\".";
                return Err(Lack::refusal("it both wraps and unwraps", hint));
            }
            // A symbol that is not the coin's has to be the wrapper's, which `prepare` checks.
            if roles.one("token") == Some("AVAX") {
                roles.take("token");
            }
            Ok(roles.each())
        },
        ..Forms::NONE
    };
}

impl WriteTool for Wrap {
    async fn prepare(&self, permit: Permit<Args>, from: Address) -> Result<Proposal> {
        let (args, context) = permit.open();
        args.amount.check()?;
        let wrapper = wrapper(&context, args.token.as_deref())?;
        let given = if args.unwrap { AssetId::Token(wrapper) } else { AssetId::Native };
        let propose = |payer| args.propose(&context, wrapper, payer);
        propose_amounts(&context, from, &[(args.amount, given)], propose).await
    }
}

impl Args {
    async fn propose(&self, context: &Context, wrapper: Address, payer: Payer) -> Result<Proposal> {
        let (evm, from, unwrap) = (context.evm(), payer.address, self.unwrap);
        let (asset, native) = (AssetId::Token(wrapper), context.network().coin());
        let (info, held) = futures::try_join!(evm.asset(asset), evm.asset_balance(asset, from))?;
        let given = if unwrap { &info } else { &native };
        let Fixed { units: wei, note } = self.amount.fix(context, given, Some(payer)).await?;
        let amount = given.whole(wei);
        if unwrap && held < wei {
            return Err(evm.too_little(from, (&info, held), &format!("to unwrap {amount}")).await);
        }
        let (coin, wrapped) = (context.network().symbol(), info.symbol);
        let (title, call, received) = if unwrap {
            let call = Call::function(from, wrapper, &withdrawCall { amount: wei });
            (format!("Unwrap {amount} {wrapped} into {coin}"), call, AssetId::Native)
        } else {
            let call = Call { value: wei, ..Call::function(from, wrapper, &depositCall {}) };
            (format!("Wrap {amount} {coin} into {wrapped}"), call, asset)
        };
        Ok(Proposal {
            beneficiaries: Vec::from_iter((!unwrap).then_some(wrapper)),
            notes: Vec::from_iter(note),
            minimum: Some(Minimum { asset: received, amount: wei }),
            ..Proposal::new(&title).step(title, call)
        })
    }
}

/// The network's listed wrapper. Only where there is none may the caller name another.
fn wrapper(context: &Context, given: Option<&str>) -> Result<Address> {
    let network = context.network();
    let (name, symbol) = (network.name(), format!("W{}", network.symbol()));
    match (given.map(|it| network.asset_id(it)).transpose()?, listed_wrapper(network)) {
        (Some(AssetId::Token(token)), Some(listed)) if token != listed => Err(Problem::input(
            "bad-argument",
            format!("{token} is not {symbol}, the wrapped coin of {name}"),
            "Only the coin can be wrapped. For any other exchange, use `swap`.",
        )),
        (Some(AssetId::Token(token)), _) | (_, Some(token)) => Ok(token),
        _ => Err(Problem::input(
            "unknown-token",
            format!("{name} has no listed {symbol}"),
            if network.is_sandbox() {
                "Fork a network that has one: avalanche-ai sandbox reset --fork fuji".to_owned()
            } else {
                format!("Give token=0x…, or list it under [networks.{name}.tokens.{symbol}].")
            },
        )),
    }
}

/// The wrapped coin that a network lists, such as WAVAX.
pub(crate) fn listed_wrapper(network: &Network) -> Option<Address> {
    network.registry().token(&format!("W{}", network.symbol())).map(|token| token.address)
}
