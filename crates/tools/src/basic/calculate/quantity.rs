//! Fractions with a unit.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, Zero};

/// The most bits in a numerator or denominator: about 1,200 digits.
pub(super) const MAX_BITS: u64 = 4096;

/// How many places are shown of a fraction that has no end, after any leading zeros.
const PLACES: usize = 18;

/// Each unit of the coin, with the power of ten that it is of a wei.
const COIN: &[(&str, u32)] = &[("wei", 0), ("gwei", 9), ("nAVAX", 9), ("AVAX", 18), ("ether", 18)];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Unit {
    None,
    Percent,
    Coin {
        name: &'static str,
        exponent: u32,
    },
    /// A token's symbol or any other word, which converts to nothing else.
    Other(String),
}

impl Unit {
    pub(super) fn named(word: &str) -> Self {
        match word {
            "%" | "percent" => Self::Percent,
            // Gas is a count, so that gas times a price is a fee.
            "gas" => Self::None,
            _ => Self::coin(word).unwrap_or_else(|| Self::Other(word.to_owned())),
        }
    }

    pub(super) fn coin(word: &str) -> Option<Self> {
        let &(name, exponent) = COIN.iter().find(|(name, _)| name.eq_ignore_ascii_case(word))?;
        Some(Self::Coin { name, exponent })
    }

    pub(super) fn name(&self) -> Option<&str> {
        match self {
            Self::None => None,
            Self::Percent => Some("%"),
            Self::Coin { name, .. } => Some(name),
            Self::Other(name) => Some(name),
        }
    }

    fn size(&self) -> BigRational {
        match self {
            Self::Percent => BigRational::new(1.into(), 100.into()),
            Self::Coin { exponent, .. } => BigInt::from(10).pow(*exponent).into(),
            Self::None | Self::Other(_) => BigInt::from(1).into(),
        }
    }

    fn is_ratio(&self) -> bool {
        matches!(self, Self::None | Self::Percent)
    }

    fn converts_to(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Coin { .. }, Self::Coin { .. }) => true,
            (Self::Other(one), Self::Other(other)) => one.eq_ignore_ascii_case(other),
            _ => self.is_ratio() && other.is_ratio(),
        }
    }

    fn described(&self) -> &str {
        self.name().unwrap_or("a plain number")
    }
}

/// A number of its unit. Errors are causes, for the caller to place.
#[derive(Clone, Debug)]
pub(super) struct Quantity {
    pub(super) number: BigRational,
    pub(super) unit: Unit,
}

impl Quantity {
    pub(super) fn new(number: BigRational, unit: Unit) -> Result<Self, String> {
        if number.numer().bits().max(number.denom().bits()) > MAX_BITS {
            return Err(too_large());
        }
        Ok(Self { number, unit })
    }

    pub(super) fn convert(self, unit: Unit) -> Result<Self, String> {
        if !self.unit.converts_to(&unit) {
            return Err(format!(
                "{} does not convert to {}",
                self.unit.described(),
                unit.described()
            ));
        }
        Self::new(self.number * self.unit.size() / unit.size(), unit)
    }

    pub(super) fn negated(self) -> Self {
        Self { number: -self.number, ..self }
    }

    pub(super) fn plus(self, other: Self) -> Result<Self, String> {
        if (self.unit == Unit::Percent) != (other.unit == Unit::Percent) {
            return Err("a percentage of what? Write `x + 5% of x`".into());
        }
        Self::new(self.number + other.convert(self.unit.clone())?.number, self.unit)
    }

    pub(super) fn times(self, other: Self) -> Result<Self, String> {
        let (factor, rest) = match (self.unit.is_ratio(), other.unit.is_ratio()) {
            (true, true) => (self, other.convert(Unit::None)?),
            (true, false) => (self, other),
            (false, true) => (other, self),
            (false, false) => return Err(leave_out_a_unit(&self, &other)),
        };
        Self::new(factor.convert(Unit::None)?.number * rest.number, rest.unit)
    }

    pub(super) fn over(self, other: Self) -> Result<Self, String> {
        if other.number.is_zero() {
            Err("it divides by zero".into())
        } else if other.unit == Unit::None {
            Self::new(self.number / other.number, self.unit)
        } else if self.unit.converts_to(&other.unit) {
            Self::new(self.convert(other.unit)?.number / other.number, Unit::None)
        } else if other.unit == Unit::Percent {
            self.over(other.convert(Unit::None)?)
        } else {
            Err(leave_out_a_unit(&self, &other))
        }
    }

    pub(super) fn power(self, exponent: Self) -> Result<Self, String> {
        let base = self.convert(Unit::None)?.number;
        if exponent.unit != Unit::None || !exponent.number.is_integer() {
            return Err("an exponent must be a whole number".into());
        }
        let exponent = i32::try_from(exponent.number.numer()).map_err(|_| too_large())?;
        let bits = base.numer().bits().max(base.denom().bits()) - 1;
        if bits * u64::from(exponent.unsigned_abs()) > MAX_BITS {
            Err(too_large())
        } else if base.is_zero() && exponent < 0 {
            Err("it divides by zero".into())
        } else {
            Self::new(base.pow(exponent), Unit::None)
        }
    }

    /// The number in decimal, and whether that is exact and not rounded to the nearest.
    pub(super) fn decimal(&self) -> (String, bool) {
        let scaled = |places: usize| self.number.abs() * num_traits::pow(BigInt::from(10), places);
        // A fraction that ends at all does so within as many places as its denominator has bits.
        let longest = usize::try_from(self.number.denom().bits()).unwrap_or_default();
        let is_exact = scaled(longest).is_integer();
        let zeros = || self.number.recip().abs().to_integer().to_string().len() - 1;
        let places = if is_exact { longest } else { PLACES + zeros() };
        let mut digits = format!(
            "{:0>width$}",
            scaled(places).round().to_integer().to_string(),
            width = places + 1
        );
        digits.insert(digits.len() - places, '.');
        let sign = if self.number.is_negative() { "-" } else { "" };
        (format!("{sign}{}", digits.trim_end_matches('0').trim_end_matches('.')), is_exact)
    }
}

pub(super) fn too_large() -> String {
    format!("a number in it needs more than {MAX_BITS} bits")
}

fn leave_out_a_unit(one: &Quantity, other: &Quantity) -> String {
    format!(
        "{} and {} do not combine, so write the price as a plain number",
        one.unit.described(),
        other.unit.described()
    )
}
