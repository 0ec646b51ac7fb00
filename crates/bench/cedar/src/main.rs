//! Decides the same payments under the same 100 rules, with our evaluator and with Cedar's, and
//! prints the nanoseconds that each takes for one. Neither is timed while a request is built.

use std::{collections::BTreeSet, hint::black_box, time::Instant};

use avalanche_ai_approval::{Beneficiary, Origin};
use avalanche_ai_policy::{Money, Outflow, OutflowKind, Permission, Policy, Request, Target};
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Capability, Environment, Risk, U256, Verdict,
};
use cedar_policy::{Authorizer, Context, Decision, Entities, PolicyId, PolicySet};
use serde_json::json;

const RULES: u8 = 100;
const PAYMENTS: usize = 500;
const ROUNDS: usize = 21;
const UNITS_PER_USDC: u64 = 1_000_000;

fn main() {
    let (ours, cedar) = policies();
    let mut random = fastrand::Rng::with_seed(1);
    let payments: Vec<_> = (0..PAYMENTS).map(|_| Payment::new(&mut random)).collect();
    let (authorizer, entities) = (Authorizer::new(), Entities::empty());
    let by_us = |payment: &Payment| ours.evaluate(&payment.request());
    let by_cedar = |payment: &Payment| authorizer.is_authorized(&payment.cedar, &cedar, &entities);

    let mut denied = 0;
    for payment in &payments {
        let (ours, cedar) = (by_us(payment), by_cedar(payment));
        assert_eq!(cedar.diagnostics().errors().count(), 0);
        assert_eq!(ours.verdict == Verdict::Deny, cedar.decision() == Decision::Deny);
        let reasons: BTreeSet<_> = cedar.diagnostics().reason().map(PolicyId::to_string).collect();
        assert_eq!(reasons, ours.rules.into_iter().collect());
        denied += usize::from(ours.verdict == Verdict::Deny);
    }

    let round = |_| (nanoseconds_each(&payments, by_us), nanoseconds_each(&payments, by_cedar));
    let (mut ours, mut cedar): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
    ours.sort_unstable();
    cedar.sort_unstable();
    let (ours, cedar) = (ours[ROUNDS / 2], cedar[ROUNDS / 2]);
    println!("{}", json!({"ours": ours, "cedar": cedar, "payments": PAYMENTS, "denied": denied}));
}

fn nanoseconds_each<T>(payments: &[Payment], decide: impl Fn(&Payment) -> T) -> u128 {
    let start = Instant::now();
    payments.iter().for_each(|payment| drop(black_box(decide(black_box(payment)))));
    start.elapsed().as_nanos() / payments.len() as u128
}

/// Cedar has two verdicts, so its one `permit` stands for the baseline's request for approval.
fn policies() -> (Policy, PolicySet) {
    let (mut toml, mut cedar) = (String::new(), PolicySet::new());
    let mut add = |id: &str, text: &str| {
        cedar.add(cedar_policy::Policy::parse(Some(PolicyId::new(id)), text).unwrap()).unwrap();
    };
    add("baseline-approval", "permit(principal, action, resource);");
    for number in 0..RULES {
        let (when, forbid) = rule(number);
        toml += &format!("[[rule]]\nid = 'r{number}'\nwhy = 'No.'\nverdict = 'deny'\n");
        toml += &format!("when = {{ {when} }}\n");
        add(&format!("r{number}"), &format!("forbid{forbid};"));
    }
    (Policy::parse(&toml).unwrap(), cedar)
}

/// One rule in both languages: a barred tool, a deny-list, a payee's ceiling or a client's.
fn rule(number: u8) -> (String, String) {
    let [payee, second, third] = [0, 1, 2].map(|it| Address::repeat_byte(number + it));
    let (client, usdc) = (client(number), 100 + u64::from(number));
    let above = format!(r#"context.asset == "USDC" && context.amount > {}"#, usdc * UNITS_PER_USDC);
    match number % 4 {
        0 => (
            format!("actor = '{client}', tool = 'transfer'"),
            format!(r#"(principal == Actor::"{client}", action == Action::"transfer", resource)"#),
        ),
        1 => {
            let list = json!([payee, second, third].map(|it| it.to_string()));
            (
                format!("to = {list}"),
                format!("(principal, action, resource) when {{ {list}.contains(context.to) }}"),
            )
        }
        2 => (
            format!("to = '{payee}', above = '{usdc} USDC'"),
            format!(
                r#"(principal, action, resource) when {{ context.to == "{payee}" && {above} }}"#
            ),
        ),
        _ => (
            format!("actor = '{client}', network = 'fuji', above = '{usdc} USDC'"),
            format!(
                r#"(principal == Actor::"{client}", action, resource == Network::"fuji")
                when {{ {above} }}"#
            ),
        ),
    }
}

fn client(number: u8) -> String {
    format!("mcp:client{number}")
}

struct Payment {
    actor: String,
    money: Money,
    cedar: cedar_policy::Request,
}

impl Payment {
    fn new(random: &mut fastrand::Rng) -> Self {
        let (actor, to) = (client(random.u8(..)), Address::repeat_byte(random.u8(..)));
        let amount = random.u64(1..300) * UNITS_PER_USDC;
        let id = AssetId::Token(Address::with_last_byte(1));
        let asset = AssetInfo { id, symbol: "USDC".into(), decimals: 6, listed: true };
        let outflow =
            Outflow { kind: OutflowKind::Payment, asset, to: Some(to), amount: U256::from(amount) };
        let money = Money {
            beneficiaries: vec![Beneficiary { address: to, origin: Origin::Operator, name: None }],
            outflows: vec![outflow],
            ..Money::default()
        };
        let context = json!({"to": to.to_string(), "asset": "USDC", "amount": amount});
        let cedar = cedar_policy::Request::new(
            format!(r#"Actor::"{actor}""#).parse().unwrap(),
            r#"Action::"transfer""#.parse().unwrap(),
            r#"Network::"fuji""#.parse().unwrap(),
            Context::from_json_value(context, None).unwrap(),
            None,
        );
        Self { actor, money, cedar: cedar.unwrap() }
    }

    fn request(&self) -> Request<'_> {
        const WRITE: &[Permission] =
            &[Permission::Known(Capability::TxSign), Permission::Known(Capability::ChainWrite)];
        let environment = Environment::Testnet;
        Request {
            capabilities: WRITE,
            risk: Risk::Critical,
            actor: &self.actor,
            tool: Some("transfer"),
            domain: Some("treasury"),
            network: Target::Known { name: "fuji", chain_id: 43_113, environment },
            money: Some(&self.money),
        }
    }
}
