//! Which function of a contract a caller means, and whether it writes.

use alloy_json_abi::StateMutability;
use alloy_primitives::{hex, keccak256};
use avalanche_ai_chain::{
    CallRequest, Evm,
    abi::{Abis, Function, encode_call, parse_function},
};
use avalanche_ai_gate::Context;
use avalanche_ai_simulate::{Call, Fork};
use avalanche_ai_types::{Address, Bytes, Problem, Result, text::quoted};
use serde_json::Value;

use super::{Recovered, inspect};

/// The most signatures that are made up for one call. With many more, one could hit by chance.
const MAX_GUESSES: usize = 5000;
const COMMON_TYPES: [&str; 14] = [
    "uint256",
    "address",
    "bool",
    "string",
    "bytes",
    "bytes32",
    "uint8",
    "uint64",
    "uint128",
    "int256",
    "uint256[]",
    "address[]",
    "string[]",
    "bytes32[]",
];

/// What is known of the functions of one contract.
pub(crate) struct Interface<'a> {
    context: &'a Context,
    contract: Address,
    /// The ABI that it was deployed with, unless the caller gave one.
    own: Abis,
    /// That, and every other ABI at hand.
    pub(crate) abis: Abis,
}

impl<'a> Interface<'a> {
    pub(crate) async fn of(
        context: &'a Context,
        contract: Address,
        abi: Option<&str>,
    ) -> Result<Self> {
        let (mut abis, mut own) = (context.abis(abi)?, Abis::default());
        if abi.is_none()
            && let Some(deployed) = context.deployed_abi(contract).await?
        {
            abis.add(&deployed);
            own.add(&deployed);
        }
        Ok(Self { context, contract, own, abis })
    }

    pub(crate) fn encode(&self, function: &Function, arguments: &[Value]) -> Result<Bytes> {
        encode_call(function, arguments, &|text| self.context.contract(&text.parse()?))
    }

    /// The function that `text` means: a signature, or a name that goes with these arguments.
    pub(crate) async fn function(
        &self,
        evm: &Evm,
        text: &str,
        arguments: &[Value],
    ) -> Result<Function> {
        let name = text.trim();
        let is_own = self.own.named(name).next().is_some();
        let abis = if is_own { &self.own } else { &self.abis };
        let unknown = match abis.function(text, arguments.len()) {
            Err(problem) if problem.code == "unknown-function" => problem,
            found => return found,
        };
        let fits = |it: &Function| self.encode(it, arguments).is_ok();
        let mut found: Vec<Function> = abis.named(name).filter(|it| fits(it)).cloned().collect();
        if !is_own && found.len() != 1 {
            let recovered = inspect(evm, self.contract).await?.functions;
            let signatures = self.guesses(name, arguments, &recovered).into_iter();
            let is_in_code =
                |selector: &[u8]| recovered.iter().any(|it| selector.starts_with(&it.selector[..]));
            let guessed = signatures.filter(|it| is_in_code(&keccak256(it)[..]));
            found.retain(|it| is_in_code(&it.selector()[..]));
            found.extend(guessed.filter_map(|it| parse_function(&it).ok()).filter(fits));
        }
        found.sort_by_key(Function::signature);
        found.dedup_by_key(|it| it.selector());
        match &found[..] {
            [] => Err(unknown),
            [only] => Ok(only.clone()),
            several => {
                let signatures: Vec<_> = several.iter().map(Function::signature).collect();
                let message = format!(
                    "{} with these values could be {}",
                    quoted(name),
                    signatures.join(" or ")
                );
                Err(Problem::input("unknown-function", message, "Give its signature."))
            }
        }
    }

    /// Signatures that `name` may have: with the types that the bytecode suggests, and with those
    /// that the values allow.
    fn guesses(&self, name: &str, arguments: &[Value], recovered: &[Recovered]) -> Vec<String> {
        let mut lists: Vec<Vec<String>> = (recovered.iter())
            .map(|it| it.arguments.iter().map(ToString::to_string).collect())
            .collect();
        let common = COMMON_TYPES.map(str::to_owned).to_vec();
        let sized = (1..=32).flat_map(|size| {
            [format!("uint{}", size * 8), format!("int{}", size * 8), format!("bytes{size}")]
        });
        let rare = sized.filter(|it| !common.contains(it));
        let all: Vec<_> = common.iter().cloned().chain(rare).collect();
        let combined = [all, common].iter().find_map(|types| self.combinations(types, arguments));
        lists.extend(combined.unwrap_or_default());
        lists.iter().map(|types| format!("{name}({})", types.join(","))).collect()
    }

    /// Every list of `types` that the arguments fit. None if there are too many.
    fn combinations(&self, types: &[String], arguments: &[Value]) -> Option<Vec<Vec<String>>> {
        let mut lists = vec![Vec::new()];
        for argument in arguments {
            let fits = |kind: &&String| {
                let function = parse_function(&format!("f({kind})"));
                function.is_ok_and(|it| self.encode(&it, std::slice::from_ref(argument)).is_ok())
            };
            let fitting: Vec<_> = types.iter().filter(fits).collect();
            if lists.len() * fitting.len() > MAX_GUESSES {
                return None;
            }
            let longer = lists.iter().flat_map(|list: &Vec<String>| {
                fitting.iter().map(|kind| list.iter().chain([*kind]).cloned().collect())
            });
            lists = longer.collect();
        }
        Some(lists)
    }

    /// Whether `function` is one that writes. `returned` is none if the call reverted.
    pub(crate) async fn changes_state(
        &self,
        evm: &Evm,
        function: &Function,
        request: &CallRequest,
        returned: Option<&Bytes>,
    ) -> bool {
        let reads = |it: &Function| {
            matches!(it.state_mutability, StateMutability::View | StateMutability::Pure)
        };
        let declared = self.abis.by_selector(function.selector());
        if reads(function) {
            return false;
        } else if let Some(declared) = declared.filter(|it| it.signature() == function.signature())
        {
            return !reads(declared);
        }
        // A write may return early for this caller, so only a call that gives a value is trusted.
        let gives_value = returned.is_some_and(|it| !it.is_empty()) && request.value.is_zero();
        let passes =
            if gives_value { self.passes_static_call(evm, request).await.ok() } else { None };
        if passes == Some(true) {
            return false;
        }
        let recovered = inspect(evm, self.contract).await.ok();
        let inferred = recovered.and_then(|it| Some(it.function(&function.signature())?.writes));
        inferred.unwrap_or(passes == Some(false) || (returned.is_some() && !gives_value))
    }

    /// Whether the call succeeds under STATICCALL, in which every write fails.
    async fn passes_static_call(&self, evm: &Evm, request: &CallRequest) -> Result<bool> {
        // In the caller's place: passes its calldata on, and returns whether that succeeded.
        let relay =
            [&hex!("363d3d373d3d363d73")[..], &self.contract[..], &hex!("5afa60005260206000f3")]
                .concat();
        let (mut fork, caller) = (Fork::latest(evm).await?, request.from.unwrap_or_default());
        fork.set_code(caller, relay.into());
        let call =
            Call { from: caller, to: Some(caller), data: request.data.clone(), ..Call::default() };
        Ok(fork.view(call).await?.output.last() == Some(&1))
    }
}
