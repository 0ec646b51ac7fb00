//! EVM addresses and hashes as people type them.

use crate::{Address, B256, IdKind, Problem, Result, avalanche::read_bech32, text::quoted};

/// Reads a `0x` address. One in mixed case must carry a valid EIP-55 checksum.
pub fn parse_address(text: &str) -> Result<Address> {
    let text = text.trim();
    if let Ok(address) = read_bech32(text) {
        return Err(Problem::input(
            "wrong-address-kind",
            format!("{address} is a P- or X-Chain address, and an EVM address is needed here"),
            "Give the 0x address. It cannot be derived from a P- or X-Chain address.",
        ));
    }
    let digits = hex_digits(text, IdKind::EvmAddress)?;
    let address: Address = digits.parse().map_err(Problem::internal)?;
    let mixed_case = digits.contains(char::is_uppercase) && digits.contains(char::is_lowercase);
    if mixed_case && !address.to_string().ends_with(digits) {
        return Err(Problem::input(
            "bad-checksum",
            format!("{text} has a bad checksum, so a character is probably wrong"),
            "Copy the address again from its source.",
        ));
    }
    Ok(address)
}

/// Parts `avax:0x…` into the chain that it names and the address, as EIP-3770 writes them. The
/// chain of `eip155:43114:0x…` is its id.
pub fn split_chain_prefix(text: &str) -> (Option<&str>, &str) {
    let is_name =
        |it: &str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let text = text.trim();
    match text.strip_prefix("eip155:").unwrap_or(text).split_once(':') {
        Some((chain, address))
            if is_name(chain) && matches!(address.get(..2), Some("0x" | "0X")) =>
        {
            (Some(chain), address)
        }
        _ => (None, text),
    }
}

/// Reads a 32-byte `0x` hash.
pub fn parse_hash(text: &str) -> Result<B256> {
    hex_digits(text.trim(), IdKind::Hash)?.parse().map_err(Problem::internal)
}

fn hex_digits(text: &str, wanted: IdKind) -> Result<&str> {
    let (length, code, what) = match wanted {
        IdKind::EvmAddress => (40, "bad-address", "an address"),
        _ => (64, "bad-hash", "a hash"),
    };
    let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let cause = match digits {
        None => "it does not start with 0x".to_owned(),
        Some(digits) => match digits.chars().find(|c| !c.is_ascii_hexdigit()) {
            Some(c) => format!("{c:?} is not a hex digit"),
            None if digits.len() == length => return Ok(digits),
            None => format!("it has {} hex digits, not {length}", digits.len()),
        },
    };
    let Some(other) = IdKind::of(text).filter(|found| *found != wanted) else {
        let message = format!("{} is not {what}: {cause}", quoted(text));
        return Err(Problem::input(code, message, format!("Give 0x and {length} hex digits.")));
    };
    let mut problem = other.instead_of(what, text);
    problem.message.extend(digits.map(|_| format!("; {cause}")));
    Err(problem)
}
