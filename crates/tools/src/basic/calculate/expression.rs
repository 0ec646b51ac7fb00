//! Reads and evaluates an expression in one pass.

use avalanche_ai_types::{Problem, Result, text::quoted};
use num_bigint::BigInt;
use num_rational::BigRational;
use serde::Serialize;

use super::quantity::{Quantity, Unit, too_large};

const MAX_EXPRESSION_BYTES: usize = 4000;
const MAX_NESTING: usize = 32;

/// Words that are not units.
const KEYWORDS: &[&str] =
    &["in", "to", "as", "of", "plus", "minus", "times", "x", "multiplied", "divided", "over"];

/// Taken for units, these would give a wrong result that looks right.
const MAGNITUDES: &[&str] = &["k", "m", "b", "bn", "thousand", "million", "billion", "bps"];

pub(super) struct Evaluated {
    pub(super) quantity: Quantity,
    /// Every number that was written. The result is no better founded than they are.
    pub(super) operands: Vec<Operand>,
    /// Whether there was anything to work out.
    pub(super) is_computed: bool,
}

#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Operand {
    value: String,
    unit: Option<String>,
}

pub(super) fn evaluate(expression: &str) -> Result<Evaluated> {
    let mut reader = Reader { rest: expression, operands: Vec::new(), nesting: 0 };
    let evaluated = if expression.len() > MAX_EXPRESSION_BYTES {
        Err(format!("it is longer than {MAX_EXPRESSION_BYTES} bytes"))
    } else {
        reader.whole()
    };
    evaluated.map_err(|cause| {
        Problem::input(
            "bad-expression",
            format!("{} cannot be worked out: {cause}", quoted(expression)),
            "Write numbers with no separators, as in `(1250.5 AVAX - 20 gwei) * 3% in AVAX`.",
        )
    })
}

struct Reader<'a> {
    rest: &'a str,
    operands: Vec<Operand>,
    nesting: usize,
}

type Step<T = Quantity> = std::result::Result<T, String>;

impl<'a> Reader<'a> {
    fn whole(&mut self) -> Step<Evaluated> {
        let mut quantity = self.sum()?;
        let converts = self.take(&["in", "to", "as"]);
        if converts {
            quantity = quantity.convert(self.unit().ok_or_else(|| self.expected("a unit"))?)?;
        }
        if !self.rest.trim().is_empty() {
            return Err(self.expected("an operator"));
        }
        let operands = std::mem::take(&mut self.operands);
        Ok(Evaluated { quantity, is_computed: converts || operands.len() > 1, operands })
    }

    fn sum(&mut self) -> Step {
        let mut total = self.product()?;
        loop {
            total = if self.take(&["+", "plus"]) {
                total.plus(self.product()?)?
            } else if self.take(&["-", "−", "minus"]) {
                total.plus(self.product()?.negated())?
            } else {
                return Ok(total);
            };
        }
    }

    fn product(&mut self) -> Step {
        let mut total = self.factor()?;
        loop {
            total = if self.take(&["*", "×", "x", "times", "of"]) || self.take_by("multiplied") {
                total.times(self.factor()?)?
            } else if self.take(&["/", "÷", "over"]) || self.take_by("divided") {
                total.over(self.factor()?)?
            } else {
                return Ok(total);
            };
        }
    }

    /// Every recursion passes through here.
    fn factor(&mut self) -> Step {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(format!("it is nested more than {MAX_NESTING} deep"));
        }
        let factor = if self.take(&["-", "−"]) {
            self.factor()?.negated()
        } else {
            let base = self.atom()?;
            if self.take(&["^", "**"]) { base.power(self.factor()?)? } else { base }
        };
        self.nesting -= 1;
        Ok(factor)
    }

    fn atom(&mut self) -> Step {
        if self.take(&["("]) {
            let inner = self.sum()?;
            return if self.take(&[")"]) { Ok(inner) } else { Err(self.expected("`)`")) };
        }
        let number = self.number()?;
        if MAGNITUDES.iter().any(|it| it.eq_ignore_ascii_case(self.word())) {
            return Err(format!("{} must be written in digits", quoted(self.word())));
        }
        let quantity = Quantity::new(number, self.unit().unwrap_or(Unit::None))?;
        let unit = quantity.unit.name().map(str::to_owned);
        self.operands.push(Operand { value: quantity.decimal().0, unit });
        Ok(quantity)
    }

    /// `12`, `1.5`, `1e18`, `1_000` or `0xff`.
    fn number(&mut self) -> Step<BigRational> {
        self.rest = self.rest.trim_start();
        if self.skip("0x") {
            let digits = self.span(|c| c.is_ascii_hexdigit());
            let number = BigInt::parse_bytes(digits.as_bytes(), 16);
            return number.map(Into::into).ok_or_else(|| self.expected("hex digits"));
        }
        let whole = self.span(|c| c.is_ascii_digit() || c == '_');
        let fraction = if self.skip(".") { self.span(|c| c.is_ascii_digit()) } else { "" };
        let digits: BigInt =
            format!("{whole}{fraction}").parse().map_err(|_| self.expected("a number"))?;
        if self.rest.starts_with(',') {
            return Err("a comma could mark decimals or thousands".into());
        }
        let exponent = self.exponent()? - i32::try_from(fraction.len()).map_err(|_| too_large())?;
        Ok(BigRational::from(BigInt::from(10)).pow(exponent) * digits)
    }

    fn exponent(&mut self) -> Step<i32> {
        let Some(signed) = self.rest.strip_prefix(['e', 'E']) else { return Ok(0) };
        let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
        if !digits.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(0);
        }
        self.rest = digits;
        let size = self.span(|c| c.is_ascii_digit()).parse::<i32>().ok().filter(|it| *it < 2000);
        size.map(|size| if signed.starts_with('-') { -size } else { size }).ok_or_else(too_large)
    }

    fn unit(&mut self) -> Option<Unit> {
        if self.take(&["%"]) {
            return Some(Unit::Percent);
        }
        let word = self.word();
        let is_unit = word.len() > 1 && !KEYWORDS.iter().any(|it| it.eq_ignore_ascii_case(word));
        (is_unit && self.skip(word)).then(|| Unit::named(word))
    }

    /// The word that comes next, such as `USDC.e`, or nothing.
    fn word(&self) -> &'a str {
        let rest = self.rest.trim_start();
        let word = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').next();
        word.filter(|it| it.starts_with(|c: char| c.is_ascii_alphabetic())).unwrap_or_default()
    }

    /// Moves past the first of these signs or whole words that comes next.
    fn take(&mut self, choices: &[&str]) -> bool {
        let word = self.word();
        if word.is_empty() {
            choices.iter().any(|sign| self.skip(sign))
        } else {
            choices.iter().any(|it| it.eq_ignore_ascii_case(word)) && self.skip(word)
        }
    }

    /// Moves past "divided by" or the like, or not at all.
    fn take_by(&mut self, verb: &str) -> bool {
        let start = self.rest;
        let is_there = self.take(&[verb]) && self.take(&["by"]);
        if !is_there {
            self.rest = start;
        }
        is_there
    }

    fn skip(&mut self, text: &str) -> bool {
        self.rest.trim_start().strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn span(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let (span, rest) =
            self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        span
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("{what} is missing at its end"),
            rest => format!("{what} is needed before {}", quoted(rest)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn shown(expression: &str) -> String {
        let quantity = evaluate(expression).unwrap().quantity;
        let (value, is_exact) = quantity.decimal();
        let rounded = if is_exact { "" } else { "~" };
        format!("{rounded}{value} {}", quantity.unit.name().unwrap_or_default()).trim().to_owned()
    }

    #[test]
    fn results_are_exact_or_say_that_they_are_rounded() {
        for (expression, result) in [
            ("0.1 + 0.2", "0.3"),
            ("1 + 2 * 3 - 4 / 8", "6.5"),
            ("-2^2 + 2**3^2", "508"),
            ("100 - 100", "0"),
            ("100 AVAX divided by 8 multiplied by 3 over 2", "18.75 AVAX"),
            ("1 / 3 * 3", "1"),
            ("-2 / 3", "~-0.666666666666666667"),
            ("1 wei / 3 in AVAX", "~0.000000000000000000333333333333333333 AVAX"),
            (
                "2^256 - 1",
                "115792089237316195423570985008687907853269984665640564039457584007913129639935",
            ),
            ("21000 gas x 25 gwei in avax", "0.000525 AVAX"),
            ("1.5 AVAX to wei", "1500000000000000000 wei"),
            ("1 AVAX - 1 nAVAX", "0.999999999 AVAX"),
            ("1ether / 1e9 gwei", "1"),
            ("2.5% of 800 USDC.e", "20 USDC.e"),
            ("30 USDC / 80 usdc in %", "37.5 %"),
            ("0xff + 1_000 + 25e-1 + .5", "1258"),
        ] {
            assert_eq!(shown(expression), result, "{expression}");
        }
    }

    #[test]
    fn what_is_unclear_or_too_large_is_refused_with_its_cause() {
        for (expression, cause) in [
            ("", "a number is missing"),
            ("1,250 * 2", "comma"),
            ("1 250", "an operator is needed before `250`"),
            ("1.2M * 2", "digits"),
            ("2 million / 4", "digits"),
            ("(1 + 2", "`)` is missing"),
            ("1 / (2 - 2)", "divides by zero"),
            ("0 ^ -1", "divides by zero"),
            ("100 + 5%", "percentage of what"),
            ("1 AVAX + 1 USDC", "USDC does not convert to AVAX"),
            ("5 in wei", "a plain number does not convert"),
            ("2 AVAX * 2 AVAX", "do not combine"),
            ("2 ^ 0.5", "whole number"),
            ("9^9^9", "4096 bits"),
            ("1e999999999", "4096 bits"),
            (&"(".repeat(3000), "nested"),
            (&"1+".repeat(3000), "longer than"),
        ] {
            let message = evaluate(expression).err().unwrap().message;
            assert!(message.contains(cause), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn whole_numbers_agree_with_the_machine(a: i32, b: i32, c in 1..1000_i128) {
            let expected = i128::from(a) * i128::from(b) - c;
            prop_assert_eq!(shown(&format!("({a} * {b} - {c}) / {c} * {c}")), expected.to_string());
        }

        #[test]
        fn whatever_evaluates_reads_back_as_itself(text in "([0-9]{1,3}|[-+*/^().%e_×]| | wei| in ){1,9}") {
            if let Ok(result) = evaluate(&text) && result.quantity.decimal().1 {
                let again = evaluate(&result.quantity.decimal().0).map(|it| it.quantity.number);
                prop_assert!(again.is_err() || again == Ok(result.quantity.number));
            }
        }
    }
}
