//! Exact arithmetic, so that a model never has to do any.

mod expression;
mod quantity;

use avalanche_ai_gate::{Fill, Missing, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Fact, Result, text::one_line};
use avalanche_ai_words::Words;
use expression::evaluate;
use quantity::Unit;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

pub(super) struct Calculate;

/// Whether the text asks for a sum and nothing else, as "what is 2 + 2" does.
pub fn is_arithmetic(words: &Words) -> bool {
    Calculate::fill(words).is_ok_and(|calls| !calls.is_empty())
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Numbers with + - * / ^ and brackets. Units are wei, gwei, nAVAX, AVAX, % or a symbol, and
    /// `in` converts: `21000 * 25 gwei in AVAX`, `2.5% of 800 USDC`, `3 / 8 in %`.
    expression: String,
}

impl Tool for Calculate {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "calculate",
        "Exact arithmetic and unit conversion, on numbers from facts or from the objective.",
        &[
            "calculate",
            "compute",
            "convert",
            "<percent> of",
            "many wei",
            "many gwei",
            "many navax",
            "<amount> in",
            "<amount> to",
            "<amount>",
            "<number>",
        ],
    )
    .offline();

    fn fill(words: &Words) -> Fill {
        let text = words.text().trim_end_matches(['?', '.', '!', '=', ' ']);
        let start = text.find(|c: char| c.is_ascii_digit() || "(-.".contains(c));
        let (question, sum) = start.and_then(|at| text.split_at_checked(at)).unwrap_or((text, ""));
        let mut unit =
            question.split_whitespace().skip_while(|it| !it.eq_ignore_ascii_case("many"));
        let expression =
            unit.nth(1).map_or_else(|| sum.to_owned(), |unit| format!("{sum} in {unit}"));
        // Any other question that ends in a number, such as one about blocks 10-20, is not a sum.
        let is_asked = question.split_whitespace().all(|word| {
            let word = word.trim_end_matches([':', ',']).to_lowercase();
            QUESTION.split(' ').any(|it| it == word) || Unit::coin(&word).is_some()
        });
        match evaluate(&expression) {
            Ok(result) if is_asked && result.is_computed => {
                Ok(vec![json!({"expression": expression})])
            }
            Err(_) if is_asked && words.has_any(&["calculate", "compute"]) && !sum.is_empty() => {
                Ok(vec![json!({"expression": expression})])
            }
            _ if words.has_any(&["calculate", "compute"]) => {
                Err(Missing("an expression such as 21000 * 25 gwei"))
            }
            _ => Ok(Vec::new()),
        }
    }
}

/// The words that may come before the sum in an objective.
const QUESTION: &str =
    "please calculate compute convert what what's whats is are how much many in there";

impl ReadTool for Calculate {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (Args { expression }, _) = permit.open();
        let result = evaluate(&expression)?;
        let expression = one_line(expression.trim());
        let (value, is_exact) = result.quantity.decimal();
        // The subject is the expression, so that a reader sees where the number came from.
        let mut fact =
            Fact::new(&expression, if is_exact { "result" } else { "result_rounded" }, &value);
        fact.unit = result.quantity.unit.name().map(str::to_owned);
        let sign = if is_exact { "=" } else { "≈" };
        Ok(Output::new(format!("{expression} {sign} {}", fact.reading()))
            .fact(fact)
            .with("result", value)
            .with("exact", is_exact)
            .with("operands", result.operands))
    }
}
