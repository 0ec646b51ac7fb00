//! Exact arithmetic, so that a model never has to do any.

mod expression;
mod quantity;

use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Fact, Result, Timestamp, text::one_line};
use avalanche_ai_words::{
    Lexicon, Words,
    grammar::{Entry, Forms, Grammar, Lack, Mood},
};
use expression::evaluate;
use schemars::JsonSchema;
use serde::Deserialize;

pub(super) struct Calculate;

/// Whether the text asks for a sum and nothing else, as "what is 2 + 2" does.
pub fn is_arithmetic(words: &Words) -> bool {
    let (name, forms) = (Calculate::SPEC.name, &Calculate::FORMS);
    let entry = Entry { name, mood: Mood::Question, forms, shared: &[], shared_says: "" };
    Grammar::new([entry]).is_ok_and(|grammar| {
        matches!(&grammar.read(words.text(), &Lexicon::default(), Timestamp::now(), &|_| 0)[..], [only] if only.reading.is_some())
    })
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
    )
    .offline();

    const FORMS: Forms = Forms {
        says: "{expression}",
        example: "What is 15% of 800?",
        asks: &[
            "!^ calculate|compute|evaluate <expression:rest> => _asked=true",
            "!^ (work out|convert|what is|what|whats|how much is) <expression:rest>",
            "!how many <_unit:token> is|are|in [in] <expression:rest>",
            "^ <expression:rest>",
        ],
        build: |mut roles| {
            let sum = avalanche_ai_words::grammar::plain_numbers(
                &roles.take("expression").unwrap_or_default(),
            );
            let expression =
                roles.one("_unit").map_or(sum.clone(), |unit| format!("{sum} in {unit}"));
            // Any other question that ends in a number, such as one about blocks 10-20, is not a sum.
            let is_meant = roles.has("_asked") && sum.starts_with(|c: char| !c.is_alphabetic());
            if !evaluate(&expression).is_ok_and(|result| result.is_computed) && !is_meant {
                return Err(Lack::Other);
            }
            roles.set("expression", expression);
            Ok(roles.each())
        },
        ..Forms::NONE
    };
}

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
