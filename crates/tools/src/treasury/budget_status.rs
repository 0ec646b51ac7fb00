//! `budget_status`: what is left of each spending cap.

use avalanche_ai_approval::Window;
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Fact, Result, Timestamp};
use avalanche_ai_words::grammar::Forms;
use schemars::JsonSchema;
use serde::Deserialize;

pub(super) struct BudgetStatus;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {}

impl Tool for BudgetStatus {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "budget_status",
        "What is left of each spending cap of the policy and of each standing approval.",
    );

    const FORMS: Forms = Forms {
        says: "what is left of the spending caps",
        example: "How much of my budget is left?",
        asks: &[
            "close|near * my|our limit|cap",
            "!budget",
            "!spending|daily|weekly|monthly cap|limit",
            "much * can i|we spend",
            "much * left to spend",
            "left * cap|limit",
            "cap|limit * left|remaining|used",
            "!standing approval",
            "my|our caps|limits",
            "agent * spend",
            "close|near * spend cap|limit",
        ],
        harmless: "spend spent left remaining remain used policy week month day daily limit cap \
            under before hit allowance usdc avax status more close near i we my our when will \
            against would",
        ..Forms::NONE
    };
}

impl ReadTool for BudgetStatus {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (Args {}, context) = permit.open();
        let (budgets, standings) = context.budgets().await?;
        let (mut lines, mut facts) = (Vec::new(), Vec::new());
        let mut add = |name: String, limit, left, unit: &str, window: Window| {
            let within = match window {
                Window::Call => "in one call".to_owned(),
                Window::Rolling(period) => format!("in any {period}"),
                Window::Total => "in all".to_owned(),
            };
            lines.push(format!("{name}: {left} {unit} left of {limit} {unit} {within}."));
            facts.extend(
                [("limit", limit), ("left", left)]
                    .map(|(what, it)| Fact::new(&name, what, it).unit(unit)),
            );
        };
        for it in &budgets {
            add(
                it.rule.clone(),
                it.limit,
                it.left,
                &it.asset,
                it.per.map_or(Window::Call, Window::Rolling),
            );
        }
        for standing in &standings {
            let terms = &standing.granted.standing;
            for cap in &terms.caps {
                let [limit, left] = [cap.amount, cap.left(&standing.charges, Timestamp::now())]
                    .map(|it| cap.asset.whole(it));
                add(terms.id.to_string(), limit, left, &cap.asset.symbol, cap.window);
            }
        }
        let network = context.network().name();
        let summary = match lines.is_empty() {
            true => format!(
                "No cap and no standing approval applies on {network}. Every write needs an approval."
            ),
            false => {
                format!("On {network}, with transactions in flight counted:\n{}", lines.join("\n"))
            }
        };
        Ok(Output::new(summary)
            .facts(facts.into_iter().map(|it| it.on(network)))
            .with("budgets", budgets))
    }
}
