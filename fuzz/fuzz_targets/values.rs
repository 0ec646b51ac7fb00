//! No text makes a value's parser panic, and whatever is read prints as text that reads the same.

#![no_main]

use std::{
    fmt::{Debug, Display},
    str::FromStr,
};

use avalanche_ai_types::{
    AvaxAddress, Decimal, Digest, Id, NodeId, Period, TaskId, Timestamp, parse_address, parse_hash,
};

fn reads_back<T: FromStr + Display + Debug + PartialEq>(text: &str) -> Option<T> {
    let value: T = text.parse().ok()?;
    assert_eq!(value.to_string().parse::<T>().ok().as_ref(), Some(&value));
    Some(value)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(amount) = reads_back::<Decimal>(text) {
        for decimals in [0, 6, 18, u8::MAX] {
            assert!(amount.truncate(decimals) <= amount);
            let Ok(units) = amount.to_units(decimals) else { continue };
            assert_eq!(Decimal::from_units(units, decimals), amount);
        }
    }
    let now = reads_back(text).unwrap_or(Timestamp::from_seconds(1_800_000_000));
    let period = reads_back(text).unwrap_or(Period::from_days(1));
    assert!(now.minus(period) <= now && now <= now.plus(period));
    reads_back::<Id>(text);
    reads_back::<NodeId>(text);
    reads_back::<AvaxAddress>(text);
    reads_back::<Digest>(text);
    reads_back::<TaskId>(text);
    if let Ok(address) = parse_address(text) {
        assert!(text.to_lowercase().contains(&format!("{address:x}")));
    }
    if let Ok(hash) = parse_hash(text) {
        assert!(text.to_lowercase().contains(&format!("{hash:x}")));
    }
});
