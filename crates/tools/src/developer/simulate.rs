//! `simulate`: what calls would do, from any sender.

use std::collections::BTreeMap;

use avalanche_ai_chain::{
    Network,
    abi::{Abis, Function, decode_values},
    interfaces::Erc20::transferCall,
};
use avalanche_ai_gate::{Account, Context, MY_WALLET, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_simulate::{Call, Fork, Outcome, Simulation};
use avalanche_ai_types::{
    Address, AssetId, Capability, Decimal, Fact, Problem, Result, U256, Wei,
    text::{count, quoted},
};
use avalanche_ai_words::grammar::{Forms, Lack, need};
use futures::{
    TryFutureExt,
    future::{try_join, try_join_all},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::calldata::{Calldata, hex, wei};
use crate::inspection::Interface;
use crate::{
    basic::BlockNumber,
    carried::Carried,
    simulated::{effect_facts, effect_sentences, event_lines, trace_lines},
};

/// The most calls in one use of the tool, each of which is recorded with its trace.
const MAX_CALLS: usize = 50;

/// The most effects that the summary spells out. The facts hold all of them.
const MAX_SENTENCES: usize = 12;

pub(super) struct Simulate;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    #[serde(flatten)]
    first: Step,
    /// Several calls to run in order, in place of the one above. Its `from` is their default.
    #[serde(default)]
    calls: Vec<Listed>,
    /// State to pretend before the calls run.
    #[serde(default)]
    overrides: Vec<Override>,
    /// An ABI file, for functions, events and errors that are not standard or in the project.
    abi: Option<String>,
    /// Run on the state after this block. Default: the latest.
    block: Option<BlockNumber>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
struct Step {
    /// The sender, which needs no key and no gas money. Default: my wallet.
    from: Option<Account>,
    /// The contract or recipient. With none, `data` is init code to deploy.
    to: Option<Account>,
    /// A known function's name, or a signature such as `mint(address,uint256)`.
    function: Option<String>,
    /// The function's arguments. Integers are in base units.
    #[serde(default)]
    args: Vec<Value>,
    /// Raw calldata in hex, in place of `function`.
    data: Option<String>,
    /// Whole coins to send along.
    value: Option<Decimal>,
    /// To simulate a plain payment to `to`: how much, in whole units.
    amount: Option<Decimal>,
    /// The symbol or address of the token of `amount`. Default: the coin.
    token: Option<String>,
}

/// A misspelt field must not quietly change what is simulated.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Listed {
    #[serde(flatten)]
    step: Step,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Override {
    /// The account.
    address: Account,
    /// Its balance in whole coins.
    balance: Option<Decimal>,
    /// Its runtime code in hex.
    code: Option<String>,
    /// Storage slots and their values, both as integers in hex or decimal.
    #[serde(default)]
    storage: BTreeMap<String, String>,
}

impl Tool for Simulate {
    type Args = Args;

    const SPEC: Spec = Spec {
        capabilities: &[Capability::ChainRead, Capability::ChainSimulate],
        ..Spec::read(
            "simulate",
            "What would these calls or this payment do, from any sender? Gives balance, allowance \
             and authority changes, gas, the revert reason and the call trace. Sends nothing.",
        )
    };

    const FORMS: Forms = Forms {
        says: "a simulation of [sending {amount} {token}][{function}][({args})][{data}][{amount!} on][{amount?} to] {to}[ with {value} AVAX] from {from}[, at block {block}]",
        example: "Simulate sending 5 AVAX to 0x…",
        asks: &[
            "!simulate|simulation",
            "dry run",
            "what [would|will] happen if|when",
            "what if",
            "would|will|does|can * revert|succeed|fail|work",
            "!would|will * go through",
            "estimate|estimation * gas|fee|cost",
            "gas estimate",
            "much [gas] * would|will|does * cost|take|use|need",
            "gas|fee|cost * to send|transfer|call",
            "can <account> call <call>",
            "if <account> send|sent|pay|paid <money> * cost",
            "what send|pay * would do",
        ],
        roles: &[
            "<_call:call>",
            "<data:hex>",
            "at block <block:block>",
            "(with|value) <value:coins>",
            "<amount,token:money>",
            "if|when|can <from:party> call|send|sent|pay|paid|transfer|execute|invoke|ran|run|try|tried",
            "(from|as|by) <from+:party>",
            "on|at|to [contract|token] <to:contract>",
            "to|on <to:party>",
            "send|sent|pay|paid <to:party>",
            "swap|stake|delegate|bridge|wrap|borrow|approve => _other=true",
            "<to:contract>",
            "(dont|do not|without) [actually] send|execute",
        ],
        harmless: "send sent pay paid payment transfer transaction tx call function contract \
            execute gas invoke try will total cost would",
        needs: &[
            need("_call|data|amount", "Of what? Give a payment, or a call such as mint(0x…, 5)."),
            need("to|_other", "To whom, or on which contract?"),
        ],
        build: |mut roles| {
            if roles.has("_other") && !roles.has("_call") {
                let hint = "Give the order itself, and end it with \"as a dry run\".";
                return Err(Lack::refusal(
                    "only a payment or a call is simulated from a question",
                    hint,
                ));
            }
            // "If I sent it from 0x…" names the sender twice, and means the address.
            let from =
                roles.all("from").into_iter().find(|it| *it != MY_WALLET).unwrap_or(MY_WALLET);
            roles.set("from", from.to_owned());
            match roles.one("_call") {
                Some(said) => Ok(vec![super::calls::with_call(roles.arguments(&[]), said)?]),
                None => Ok(roles.each()),
            }
        },
        ..Forms::NONE
    };
}

impl ReadTool for Simulate {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (Args { mut first, calls, overrides, abi, block }, context) = permit.open();
        let sender = first.from.take().unwrap_or_else(Account::mine);
        let steps = steps(first, calls)?;
        let abis = context.abis(abi.as_deref())?;
        let resolved = steps.iter().zip(1..).map(|(step, number)| {
            let (context, abis, sender, several) = (&context, &abis, &sender, steps.len() > 1);
            async move {
                let resolved = step.resolve(context, abis, sender).await;
                resolved.map_err(|it| if several { it.at(format!("call {number}")) } else { it })
            }
        });
        let resolved = try_join_all(resolved.collect::<Vec<_>>()).await?;
        let (calls, functions): (Vec<_>, Vec<_>) = resolved.into_iter().unzip();

        let evm = block.unwrap_or_default().view(context.evm()).await?;
        let (mut fork, fees) =
            try_join(Fork::latest(&evm), context.evm().fees().err_into()).await?;
        overrides.iter().try_for_each(|it| it.apply(&context, &mut fork))?;
        let simulation = fork.run(&calls).await?;
        Ok(report(
            &simulation,
            &functions,
            &abis,
            context.network(),
            fees.base_fee.saturating_add(fees.tip),
            !overrides.is_empty(),
        ))
    }
}

fn steps(first: Step, calls: Vec<Listed>) -> Result<Vec<Step>> {
    match (first == Step::default(), calls.len()) {
        (false, 0) => Ok(vec![first]),
        (true, 1..=MAX_CALLS) => Ok(calls.into_iter().map(|it| it.step).collect()),
        (true, many @ 1..) => {
            let message = format!("{many} calls are more than the limit of {MAX_CALLS}");
            Err(Problem::input("too-many-transactions", message, "Simulate fewer at a time."))
        }
        _ => Err(Problem::input(
            "bad-argument",
            "simulate takes either one call or a list of `calls`",
            "Give `to` with `function`, `data` or `amount`, or else put every call in `calls`.",
        )),
    }
}

impl Step {
    async fn resolve(
        &self,
        context: &Context,
        abis: &Abis,
        sender: &Account,
    ) -> Result<(Call, Option<Function>)> {
        let from = context.contract(self.from.as_ref().unwrap_or(sender))?;
        let to = self.to.as_ref().map(|to| context.contract(to)).transpose()?;
        // A name that no ABI at hand has may still be found in the contract itself.
        let mut function = self.function.clone();
        if let (Some(to), Some(name)) = (to, &mut function)
            && !name.contains('(')
            && abis.named(name.trim()).next().is_none()
        {
            let interface = Interface::of(context, to, None).await?;
            if let Ok(found) = interface.function(context.evm(), name, &self.args).await {
                *name = found.full_signature();
            }
        }
        let Calldata { bytes: data, function } =
            Calldata::new(context, abis, function.as_deref(), &self.args, self.data.as_deref())?;
        let refuse = |message| {
            Err(Problem::input(
                "bad-argument",
                message,
                "A payment is `to`, `amount` and `token`. A call is `to`, `function`, `args` and `value`.",
            ))
        };
        match (to, self.amount) {
            (None, _) if self.data.is_none() => refuse("`to` is missing"),
            (Some(to), Some(amount)) if data.is_empty() && self.value.is_none() => {
                Ok((self.payment(context, from, to, amount).await?, None))
            }
            (_, None) if self.token.is_none() => {
                Ok((Call { from, to, value: wei(self.value)?, data }, function))
            }
            _ => refuse("the arguments are neither just a payment nor just a call"),
        }
    }

    async fn payment(
        &self,
        context: &Context,
        from: Address,
        to: Address,
        amount: Decimal,
    ) -> Result<Call> {
        let asset = context.network().asset_id(self.token.as_deref().unwrap_or("native"))?;
        let asset = context.evm().asset(asset).await?;
        let amount = amount.to_units(asset.decimals)?;
        Ok(match asset.id {
            AssetId::Native => Call { from, to: Some(to), value: amount, ..Call::default() },
            AssetId::Token(token) => Call::function(from, token, &transferCall { to, amount }),
        })
    }
}

impl Override {
    fn apply(&self, context: &Context, fork: &mut Fork) -> Result<()> {
        let account = context.contract(&self.address)?;
        if self.balance.is_some() {
            fork.set_balance(account, wei(self.balance)?);
        }
        if let Some(code) = &self.code {
            fork.set_code(account, hex(code)?);
        }
        for (slot, value) in &self.storage {
            fork.set_storage(account, word(slot)?, word(value)?);
        }
        Ok(())
    }
}

fn word(text: &str) -> Result<U256> {
    text.trim().parse().ok().filter(|_| !text.trim().is_empty()).ok_or_else(|| {
        let message = format!("{} is not a 256-bit integer", quoted(text));
        Problem::input("bad-argument", message, "Give it in decimal, or in hex after 0x.")
    })
}

fn report(
    simulation: &Simulation,
    functions: &[Option<Function>],
    abis: &Abis,
    network: &Network,
    gas_price: u128,
    pretended: bool,
) -> Output {
    let Simulation { block, outcomes, .. } = simulation;
    let names: Vec<String> = (1..=outcomes.len()).map(|number| format!("call {number}")).collect();
    let (name, coin) = (network.name(), network.symbol());
    let pretended = if pretended { " with overrides" } else { "" };
    let mut sentences =
        vec![format!("Simulated on {name} at block {block}{pretended}; nothing was sent.")];
    let (mut facts, mut text, mut details) = (Vec::new(), Vec::new(), Vec::new());
    for ((outcome, function), name) in outcomes.iter().zip(functions).zip(&names) {
        let failure = outcome.failure_with(abis);
        let subject =
            if outcomes.len() == 1 { "It".to_owned() } else { name.replace("call", "Call") };
        let carried = Carried::in_outcome(outcome);
        sentences.push(match &failure {
            None if carried.has_failed() => {
                format!("{subject} does not revert, and uses {} gas.", outcome.gas_used)
            }
            None => {
                let fee = Wei(U256::from(outcome.gas_charged) * U256::from(gas_price));
                facts.push(Fact::new(name, "fee", fee).unit(coin));
                format!("{subject} succeeds, and uses {} gas. At today's gas price, that costs about {fee} {coin}.", outcome.gas_used)
            }
            Some(why) => format!("{subject} fails: {why:?} (untrusted text)."),
        });
        sentences.extend(carried.sentences());
        let status = if outcome.succeeded() { "success" } else { "reverted" };
        facts.push(Fact::new(name, "status", carried.status().unwrap_or(status)));
        facts.extend(carried.facts(name));
        facts.extend(call_facts(name, outcome, failure.as_deref(), function.as_ref()));
        let (trace, events) = (trace_lines(outcome, abis), event_lines(&outcome.logs, abis));
        text.push(format!("Trace of {name}:\n{}", trace.join("\n")));
        text.extend(
            (!events.is_empty()).then(|| format!("Events of {name}:\n{}", events.join("\n"))),
        );
        details.push(json!({
            "succeeded": outcome.succeeded(),
            "inner_failed": carried.has_failed(),
            "reason": failure,
            "output": outcome.output,
            "gas_used": outcome.gas_used,
            "gas_charged": outcome.gas_charged,
            "gas_limit": outcome.gas_limit,
            "effects": outcome.effects,
        }));
    }
    let effects = effect_sentences(simulation);
    let unsaid = effects.len().saturating_sub(MAX_SENTENCES);
    if effects.is_empty() && outcomes.iter().any(Outcome::succeeded) {
        sentences.push("No balance, allowance or known authority changes.".to_owned());
    }
    sentences.extend(effects.into_iter().take(MAX_SENTENCES));
    sentences
        .extend((unsaid > 0).then(|| format!("The facts list {} more.", count(unsaid, "effect"))));
    facts.extend(effect_facts(simulation));
    Output::new(sentences.join("\n"))
        .facts(facts.into_iter().map(|fact| fact.at_block(*block)))
        .gaps(simulation.gaps.iter().cloned().chain(codeless(outcomes)))
        .text(text.join("\n"))
        .with("inconclusive", simulation.is_inconclusive())
        .with("calls", details)
        .with("effects", &simulation.effects)
        .with("assets", &simulation.assets)
}

fn call_facts(
    name: &str,
    outcome: &Outcome,
    failure: Option<&str>,
    function: Option<&Function>,
) -> Vec<Fact> {
    let gas = |fact: &str, gas: u64| Fact::new(name, fact, gas).unit("gas");
    let mut facts = Vec::from_iter(failure.map(|why| Fact::new(name, "reason", why).untrusted()));
    facts.push(gas("gas_used", outcome.gas_used));
    if outcome.succeeded() {
        facts.extend([
            gas("gas_charged", outcome.gas_charged),
            gas("safe_gas_limit", outcome.gas_limit),
        ]);
        let returned = function.and_then(|it| decode_values(&it.outputs, &outcome.output));
        facts.extend(returned.into_iter().flatten().map(|value| {
            let fact = Fact::new(name, "returned", value.text());
            if value.has_text() { fact.untrusted() } else { fact }
        }));
    }
    facts
}

/// A call to an address with no code succeeds and does nothing, which is rarely what was meant.
fn codeless(outcomes: &[Outcome]) -> impl Iterator<Item = String> {
    let ordinary = outcomes.iter().filter(|it| it.succeeded() && it.precompiles.is_empty());
    let idle = ordinary
        .filter_map(|it| it.trace.first())
        .filter(|it| !it.input.is_empty() && it.gas_used == 0);
    idle.map(|call| {
        format!("{} ran no code, so it is probably not a contract on this network.", call.to)
    })
}
