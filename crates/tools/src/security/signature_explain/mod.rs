//! `signature_explain`: what signing a message or a call would give away.

mod calldata;
mod deed;
mod typed;

use avalanche_ai_gate::{Account, Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Bytes, Decimal, Fact, Problem, Result, U256, Wei, text::quoted};
use avalanche_ai_words::grammar::{Forms, need};
use deed::{Deed, Teller};
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use typed::Message;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The most allowances, payments and orders in one request, and the most items in one order.
const MAX_DEEDS: usize = 200;

pub(super) struct SignatureExplain;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// An EIP-712 message, with types, primaryType, domain and message.
    typed_data: Option<Map<String, Value>>,
    /// In its place: a JSON file that holds one.
    file: Option<String>,
    /// In its place: a transaction's calldata, in hex.
    data: Option<String>,
    /// With data: the contract that is called.
    to: Option<Account>,
    /// With data: the coins sent along, in whole units.
    value: Option<Decimal>,
}

impl Tool for SignatureExplain {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "signature_explain",
        "What would signing this EIP-712 message or calldata give away? Reads permits, Permit2, \
         approvals, Safe transactions and Seaport orders. It signs nothing.",
    );

    const FORMS: Forms = Forms {
        says: "what signing [{typed_data?}this message][{file}][{data}][ for {to}] would give away",
        example: "What am I signing in permit.json?",
        asks: &[
            "!spender|deadline|expire * <file>",
            "sign|signature|permit",
            "!safe|ok|okay to sign",
            "!(should i|if i|me to) sign",
            "typed data",
            "eip712",
            "agree to",
            "<json>",
        ],
        roles: &["<typed_data:json>", "<file:file>", "<data:hex>", "<to:contract>"],
        harmless: "site website dapp app ask message request safe phishing scam calldata contract \
            happen mean explain wallet popup drain spender expire will who when away before would",
        needs: &[need(
            "typed_data|file|data",
            "Which message? Give its JSON, its file, or calldata and its contract.",
        )],
        ..Forms::NONE
    };
}

impl ReadTool for SignatureExplain {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        match (args.typed_data, args.file, args.data, args.to) {
            (Some(json), None, None, None) => of_message(&context, &json.into()).await,
            (None, Some(file), None, None) => {
                let json = serde_json::from_str(&context.read_file(&file, MAX_FILE_BYTES)?);
                let json = json.map_err(|error| {
                    let message = format!("{} is not JSON: {error}", quoted(&file));
                    Problem::input("bad-typed-data", message, "Save the wallet's message as it is.")
                })?;
                of_message(&context, &json).await
            }
            (None, None, Some(data), Some(to)) => {
                let data: Bytes = data.trim().parse().map_err(|error| {
                    let message = format!("the calldata is not hex: {error}");
                    Problem::input("bad-argument", message, "Copy all of it, from 0x on.")
                })?;
                let wei = args.value.unwrap_or_default().to_units(Wei::DECIMALS)?;
                let deeds = calldata::deeds(context.contract(&to)?, wei, &data, 0);
                let blind =
                    "whether the contract does what its functions' names say. `simulate` runs it.";
                let output =
                    explain(Teller(Some(context.evm())), &deeds, "sending this call").await?;
                Ok(output.gaps([blind.to_owned()]))
            }
            _ => Err(Problem::input(
                "bad-argument",
                "signature_explain takes typed_data, or file, or data with to",
                "Give one of the three.",
            )),
        }
    }
}

async fn of_message(context: &Context, json: &Value) -> Result<Output> {
    let (message, network) = (Message::parse(json)?, context.network());
    let foreign = message.chain_id().filter(|it| *it != U256::from(network.chain_id()));
    let mut deeds = message.deeds();
    if message.chain_id().is_none() {
        deeds.push(Deed::Remark("It names no chain, so it may hold on any.".to_owned(), false));
    }
    let teller = Teller(foreign.is_none().then(|| context.evm()));
    let elsewhere = foreign.map(|id| {
        let (name, own) = (network.name(), network.chain_id());
        format!("its tokens and parties: it is for chain {id}, and {name} is chain {own}.")
    });
    let hashes = [
        ("signing_hash", message.signing_hash()),
        ("domain_separator", message.domain_separator),
        ("struct_hash", message.struct_hash),
    ];
    Ok(explain(teller, &deeds, "signing this")
        .await?
        .facts(message.contract().map(|it| Fact::new("signature", "contract", it)))
        .facts(message.chain_id().map(|it| Fact::new("signature", "chain_id", it)))
        .facts(hashes.map(|(name, hash)| Fact::new("signature", name, hash)))
        .facts(message.fields())
        .gaps(elsewhere)
        .gaps(["who asks for it, and what they will do with it. Using it needs no more consent."
            .to_owned()]))
}

async fn explain(teller: Teller<'_>, deeds: &[Deed], act: &str) -> Result<Output> {
    let size = |deed: &Deed| match deed {
        Deed::Order { gives, gets, .. } => gives.len() + gets.len(),
        _ => 1,
    };
    if deeds.iter().map(size).sum::<usize>() > MAX_DEEDS {
        let message = format!("it does more than {MAX_DEEDS} things, which is too many to explain");
        return Err(Problem::input("too-large", message, "Do not sign what cannot be read."));
    }
    let mut told = try_join_all(deeds.iter().map(|it| teller.tell(it)).collect::<Vec<_>>()).await?;
    told.sort_by_key(|it| !it.is_danger);
    let dangers = told.iter().filter(|it| it.is_danger).count();
    let mut summary = match (dangers, deeds.iter().any(|it| matches!(it, Deed::Unknown(_)))) {
        _ if deeds.is_empty() => format!("By {act}, nothing moves and nothing is called."),
        (0, false) => format!("By {act}:"),
        (0, true) => format!("Not all that comes of {act} could be read:"),
        _ => format!("There is danger in {act}:"),
    };
    for it in &told {
        summary += &format!("\n- {}{}", if it.is_danger { "Danger: " } else { "" }, it.sentence);
    }
    let facts = told.into_iter().flat_map(|it| it.facts);
    Ok(Output::new(summary).fact(Fact::new("signature", "dangers", dangers)).facts(facts))
}
