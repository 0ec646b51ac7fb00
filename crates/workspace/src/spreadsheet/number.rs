//! From the binary float that a workbook stores to the decimal number that its author meant.

use super::{Cell, CellKind};

/// The significant digits that spreadsheets keep of a typed number.
const KEPT_DIGITS: usize = 15;
/// So many zeros or nines at the end of a rounding show that what follows them is noise.
const GUARD_DIGITS: usize = 3;

/// A number's cell. `unit` is whatever its format shows beside the digits.
pub(super) fn cell(value: f64, is_formula: bool, unit: &str) -> Cell {
    match exact(value, is_formula) {
        _ if unit.contains('%') => {
            Cell::no_quantity(format!("{}%", round(value * 100.0, KEPT_DIGITS)), "is a percentage")
        }
        Some(exact) if unit.is_empty() => Cell { text: exact.to_string(), kind: CellKind::Number },
        Some(exact) => Cell { text: format!("{exact} {unit}"), kind: CellKind::Number },
        None => Cell::no_quantity(
            value,
            "has as many digits as a spreadsheet keeps, so it may be cut short: ROUND it, or store it as text",
        ),
    }
}

/// The float whose shortest spelling is the number meant. Nothing is computed with it after this.
fn exact(value: f64, is_formula: bool) -> Option<f64> {
    if !is_formula && digits(value) < KEPT_DIGITS {
        return Some(value);
    }
    // A subtraction loses leading digits, so its noise starts earlier: 1234.56 − 1200 is
    // 34.5599999999999.
    let precisions = [Some(KEPT_DIGITS), is_formula.then_some(KEPT_DIGITS - GUARD_DIGITS)];
    precisions.into_iter().flatten().find_map(|precision| {
        Some(round(value, precision)).filter(|&it| digits(it) + GUARD_DIGITS <= precision)
    })
}

fn round(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

fn digits(value: f64) -> usize {
    format!("{value:e}").bytes().take_while(|&it| it != b'e').filter(u8::is_ascii_digit).count()
}

/// What an Excel number format shows beside a positive number: `€` for `#,##0.00 [$€-407]`.
pub(super) fn unit_of_format(code: &str) -> String {
    let (mut unit, mut chars) = (String::new(), code.chars());
    while let Some(next) = chars.next() {
        match next {
            ';' => break,
            '"' => unit.extend(chars.by_ref().take_while(|&c| c != '"')),
            '\\' => unit.extend(chars.next()),
            // These pad with the next character's width.
            '_' | '*' => drop(chars.next()),
            '[' => {
                let bracket: String = chars.by_ref().take_while(|&c| c != ']').collect();
                unit.extend(bracket.strip_prefix('$').and_then(|it| it.split('-').next()));
            }
            sign if matches!(sign, '$' | '%') || !sign.is_ascii() => unit.push(sign),
            _ => {}
        }
    }
    unit_of_shown(&unit)
}

/// What is left of a number as it is shown, once the number is taken out: `$` of `$1,250.00`.
pub(super) fn unit_of_shown(shown: &str) -> String {
    let is_numeric = |c: char| c.is_numeric() || c.is_whitespace() || ".,'’+-−()#".contains(c);
    // An `E` that stands alone is an exponent's.
    Some(shown.trim_matches(is_numeric)).filter(|it| *it != "E").unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_typed_number_of_up_to_14_digits_comes_back_as_typed() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let (length, places) = (random.u32(1..=14), random.u8(..=18));
            let units = avalanche_ai_types::U256::from(random.u64(..10_u64.pow(length)));
            let typed = avalanche_ai_types::Decimal::from_units(units, places).to_string();
            assert_eq!(cell(typed.parse().unwrap(), false, "").text, typed);
        }
    }

    #[test]
    fn noise_is_dropped_and_a_number_that_may_have_been_cut_is_no_quantity() {
        assert_eq!(exact(0.1 + 0.2, false), Some(0.3));
        assert_eq!(exact(1234.56 - 1200.0, true), Some(34.56));
        assert_eq!(exact(1000.0 / 3.0, true), None);
        assert_eq!(exact(1.123_456_789_012_35, false), None);
        assert_eq!(exact(1_000_000.000_000_01, false), None);
    }

    #[test]
    fn a_format_gives_its_unit() {
        for (code, unit) in [
            ("General", ""),
            ("0.00E+00", ""),
            ("#,##0.00_);[Red](#,##0.00)", ""),
            ("0.0%", "%"),
            (r#"_("$"* #,##0.00_)"#, "$"),
            (r"#,##0.00\ [$€-407]", "€"),
            (r#"[$-409]0.00 "USDC.e""#, "USDC.e"),
        ] {
            assert_eq!(unit_of_format(code), unit, "{code}");
        }
    }
}
