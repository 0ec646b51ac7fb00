//! EIP-712 messages. Only what is hashed is read, so a field that the types leave out cannot mislead.

use alloy_dyn_abi::{DynSolValue, Eip712Types, Resolver, TypedData};
use alloy_primitives::keccak256;
use avalanche_ai_types::{
    Address, B256, Bytes, Fact, Problem, Result, U256,
    text::{one_line, shorten},
};
use serde::Deserialize;
use serde_json::Value;

use super::{
    calldata::{SafeCall, allow, allow_by_permit2},
    deed::{Deed, Goods, use_by},
};

/// The most fields of a type, with those of the types in it. Sharing could make them countless.
const MAX_FIELDS: usize = 200;

/// The most values that are listed as facts.
const MAX_FACTS: usize = 100;

const DOMAIN: &str = "EIP712Domain";

pub(super) struct Message {
    domain: DynSolValue,
    body: DynSolValue,
    pub(super) domain_separator: B256,
    pub(super) struct_hash: B256,
}

impl Message {
    pub(super) fn parse(json: &Value) -> Result<Self> {
        let part = |name| json.get(name).ok_or_else(|| bad(format!("it has no `{name}`")));
        let types = Eip712Types::deserialize(part("types")?).map_err(bad)?;
        let primary = part("primaryType")?.as_str().unwrap_or_default();
        for name in [primary, DOMAIN] {
            count_fields(&types, name, &mut 0)?;
        }
        let mut resolver = Resolver::from(&types);
        // Libraries such as ethers leave the domain's type out, and derive it from its fields.
        if !types.contains_key(DOMAIN) {
            let domain = TypedData::deserialize(json).map_err(bad)?.domain;
            resolver.ingest_string(domain.encode_type()).map_err(bad)?;
        }
        let read = |name, value| {
            let value = resolver.resolve(name).and_then(|it| it.coerce_json(value)).map_err(bad)?;
            let hash = resolver.eip712_data_word(&value).map_err(bad)?;
            Ok::<_, Problem>((value, hash))
        };
        if !types.contains_key(primary) {
            return Err(bad("its `primaryType` is not among its `types`"));
        }
        let (domain, domain_separator) = read(DOMAIN, part("domain")?)?;
        let (body, struct_hash) = read(primary, part("message")?)?;
        Ok(Self { domain, body, domain_separator, struct_hash })
    }

    /// What a wallet signs.
    pub(super) fn signing_hash(&self) -> B256 {
        keccak256([&[0x19, 0x01], &self.domain_separator[..], &self.struct_hash[..]].concat())
    }

    pub(super) fn chain_id(&self) -> Option<U256> {
        Part(&self.domain).number("chainId")
    }

    pub(super) fn contract(&self) -> Option<Address> {
        Part(&self.domain).address("verifyingContract")
    }

    pub(super) fn deeds(&self) -> Vec<Deed> {
        let unknown = || vec![Deed::Unknown("This kind of message".to_owned())];
        self.contract()
            .and_then(|contract| Part(&self.body).deeds(contract))
            .unwrap_or_else(unknown)
    }

    /// The signed values. Their names are a stranger's text too.
    pub(super) fn fields(&self) -> Vec<Fact> {
        let mut lines = Vec::new();
        lines.extend(self.body.as_custom_struct().map(|(name, ..)| format!("type = {name}")));
        flatten("domain", &self.domain, &mut lines);
        flatten("message", &self.body, &mut lines);
        let fact = |line: &String| Fact::new("signature", "field", shorten(&one_line(line), 300));
        lines.iter().take(MAX_FACTS).map(|line| fact(line).untrusted()).collect()
    }
}

fn bad(cause: impl ToString) -> Problem {
    let cause = one_line(&cause.to_string());
    Problem::input(
        "bad-typed-data",
        format!("this is not an EIP-712 message: {}", shorten(&cause, 300)),
        "Give the JSON of eth_signTypedData_v4, with types, primaryType, domain and message.",
    )
}

fn count_fields(types: &Eip712Types, name: &str, count: &mut usize) -> Result<()> {
    for field in types.get(name).into_iter().flatten() {
        *count += 1 + field.type_name().matches('[').count();
        if *count > MAX_FIELDS || field.type_name().contains('(') {
            return Err(bad(format!(
                "its types hold tuples, themselves, or over {MAX_FIELDS} fields"
            )));
        }
        count_fields(types, field.root_type_name(), count)?;
    }
    Ok(())
}

fn flatten(path: &str, value: &DynSolValue, lines: &mut Vec<String>) {
    if lines.len() >= MAX_FACTS {
        return;
    }
    let text = match value {
        DynSolValue::CustomStruct { prop_names, tuple, .. } => {
            let fields = prop_names.iter().zip(tuple);
            return fields.for_each(|(name, it)| flatten(&format!("{path}.{name}"), it, lines));
        }
        DynSolValue::Array(items) | DynSolValue::FixedArray(items) => {
            let items = items.iter().enumerate();
            return items.for_each(|(at, it)| flatten(&format!("{path}[{at}]"), it, lines));
        }
        DynSolValue::Address(it) => it.to_string(),
        DynSolValue::Bool(it) => it.to_string(),
        DynSolValue::Int(it, _) => it.to_string(),
        DynSolValue::Uint(it, _) => it.to_string(),
        DynSolValue::String(it) => it.clone(),
        other => Bytes::from(other.abi_encode_packed()).to_string(),
    };
    lines.push(format!("{path} = {text}"));
}

/// A struct within a message.
#[derive(Clone, Copy)]
struct Part<'a>(&'a DynSolValue);

impl<'a> Part<'a> {
    fn field(self, name: &str) -> Option<&'a DynSolValue> {
        let (_, names, values) = self.0.as_custom_struct()?;
        values.get(names.iter().position(|it| it == name)?)
    }

    fn address(self, name: &str) -> Option<Address> {
        self.field(name)?.as_address()
    }

    fn number(self, name: &str) -> Option<U256> {
        Some(self.field(name)?.as_uint()?.0)
    }

    /// A field that is one struct, or any nesting of lists of them.
    fn each(self, name: &str) -> Option<Vec<Self>> {
        fn leaves(value: &DynSolValue) -> Vec<Part<'_>> {
            match value.as_array().or(value.as_fixed_array()) {
                Some(items) => items.iter().flat_map(leaves).collect(),
                None => vec![Part(value)],
            }
        }
        self.field(name).map(leaves)
    }

    fn deeds(self, contract: Address) -> Option<Vec<Deed>> {
        match self.0.as_custom_struct()?.0 {
            "Permit" => self.permit(contract),
            "PermitSingle" | "PermitBatch" => {
                let spender = self.address("spender")?;
                let allowances = self.each("details")?.into_iter().map(|it| {
                    let (amount, expiry) = (it.number("amount")?, it.number("expiration")?);
                    Some(allow_by_permit2(it.address("token")?, spender, amount, expiry))
                });
                allowances.chain([self.number("sigDeadline").map(use_by)]).collect()
            }
            "PermitTransferFrom"
            | "PermitBatchTransferFrom"
            | "PermitWitnessTransferFrom"
            | "PermitBatchWitnessTransferFrom" => {
                let (spender, until) = (self.address("spender")?, Some(self.number("deadline")?));
                let transfers = self.each("permitted")?.into_iter().map(|it| {
                    let goods = Goods::Token(it.address("token")?, it.number("amount")?);
                    Some(Deed::Allow { spender, goods, until })
                });
                let witness = self.0.as_custom_struct()?.0.contains("Witness");
                let terms =
                    witness.then(|| Some(Deed::Unknown("What is promised in return".into())));
                transfers.chain(terms).collect()
            }
            "TransferWithAuthorization" | "ReceiveWithAuthorization" => {
                let goods = Goods::Token(contract, self.number("value")?);
                Some(vec![
                    Deed::Pay { to: self.address("to")?, goods },
                    use_by(self.number("validBefore")?),
                ])
            }
            "SafeTx" => {
                let call = SafeCall {
                    to: self.address("to")?,
                    value: self.number("value")?,
                    data: self.field("data")?.as_bytes()?,
                    delegates: !self.number("operation")?.is_zero(),
                    gas_price: self.number("gasPrice")?,
                };
                Some(call.deeds(0))
            }
            "OrderComponents" => Some(vec![self.order()?]),
            "BulkOrder" => {
                // A tree is filled up with empty orders.
                let is_real = |it: &Self| it.address("offerer").is_none_or(|it| !it.is_zero());
                self.each("tree")?.into_iter().filter(is_real).map(Self::order).collect()
            }
            _ => None,
        }
    }

    /// ERC-2612, DAI's older form, or one NFT's. The deadline does not end the allowance.
    fn permit(self, token: Address) -> Option<Vec<Deed>> {
        let spender = self.address("spender")?;
        if let Some(allowed) = self.field("allowed").and_then(DynSolValue::as_bool) {
            let amount = if allowed { U256::MAX } else { U256::ZERO };
            let expiry = Some(self.number("expiry")?).filter(|it| !it.is_zero());
            return Some(vec![
                allow(token, spender, amount, None),
                use_by(expiry.unwrap_or(U256::MAX)),
            ]);
        }
        let granted = match self.number("tokenId") {
            Some(id) => Deed::Allow { spender, goods: Goods::Nft(token, id), until: None },
            None => allow(token, spender, self.number("value")?, None),
        };
        Some(vec![granted, use_by(self.number("deadline")?)])
    }

    /// A Seaport order, at the signer's worst: amounts can slide from a start to an end.
    fn order(self) -> Option<Deed> {
        let signer = self.address("offerer")?;
        let gives = self.each("offer")?.into_iter().map(|it| it.item(U256::max));
        let back = self.each("consideration")?.into_iter();
        let gets =
            back.filter(|it| it.address("recipient") == Some(signer)).map(|it| it.item(U256::min));
        Some(Deed::Order {
            gives: gives.collect::<Option<_>>()?,
            gets: gets.collect::<Option<_>>()?,
            until: self.number("endTime")?,
        })
    }

    fn item(self, worst: fn(U256, U256) -> U256) -> Option<Goods> {
        let (token, id) = (self.address("token")?, self.number("identifierOrCriteria")?);
        let amount = worst(self.number("startAmount")?, self.number("endAmount")?);
        Some(match self.number("itemType")?.saturating_to::<u8>() {
            0 => Goods::Coin(amount),
            1 => Goods::Token(token, amount),
            2 => Goods::Nft(token, id),
            3 => Goods::Copies(token, id, amount),
            _ => Goods::AnyNft(token),
        })
    }
}
