//! What bytecode shows without being run.

use alloy_dyn_abi::DynSolType;
use alloy_primitives::Selector;
use avalanche_ai_types::{Bytes, Problem, Result};
use evmole::{ContractInfoArgs, StateMutability, contract_info};

const SLOAD: u8 = 0x54;
const JUMPDEST: u8 = 0x5b;
const PUSH0: u8 = 0x5f;
const PUSH32: u8 = 0x7f;
const CALL: u8 = 0xf1;
const DELEGATECALL: u8 = 0xf4;
const STATICCALL: u8 = 0xfa;
/// STOP, JUMP, RETURN, REVERT, INVALID and SELFDESTRUCT, after which only a jump target can run.
const ENDINGS: [u8; 6] = [0x00, 0x56, 0xf3, 0xfd, 0xfe, 0xff];

/// A function that was recovered from bytecode. All but its selector is an inference.
#[derive(Clone, Debug)]
pub(crate) struct Recovered {
    pub(crate) selector: Selector,
    pub(crate) arguments: Vec<DynSolType>,
    pub(crate) writes: bool,
}

pub(super) async fn functions(code: Bytes) -> Result<Vec<Recovered>> {
    // The analysis runs the code symbolically, which can take a large contract a while.
    let analysis = tokio::task::spawn_blocking(move || {
        contract_info(ContractInfoArgs::new(&code).with_arguments().with_state_mutability())
    });
    let found = analysis.await.map_err(Problem::internal)?.functions.unwrap_or_default();
    let recovered = found.into_iter().map(|it| Recovered {
        selector: it.selector.into(),
        arguments: it.arguments.unwrap_or_default(),
        writes: !matches!(it.state_mutability, Some(StateMutability::View | StateMutability::Pure)),
    });
    Ok(recovered.collect())
}

pub(super) fn delegates(code: &[u8]) -> bool {
    opcodes(code).any(|it| it == DELEGATECALL)
}

/// Whether the code has `target` built in, and asks neither storage nor a contract for another.
pub(super) fn is_fixed_to(code: &[u8], target: &[u8]) -> bool {
    code.windows(target.len()).any(|it| it == target)
        && !opcodes(code).any(|it| matches!(it, SLOAD | CALL | STATICCALL))
}

/// The version in solc's metadata, which ends in `"solc"`, three bytes and its own length.
pub(super) fn compiler(code: &[u8]) -> Option<String> {
    let (before, [major, minor, patch, _, _]) = code.split_last_chunk()?;
    before.ends_with(b"dsolcC").then(|| format!("{major}.{minor}.{patch}"))
}

/// The instructions that could run: not the data of a push, nor what no jump can reach.
fn opcodes(code: &[u8]) -> impl Iterator<Item = u8> {
    let (mut bytes, mut reachable) = (code.iter().copied(), true);
    std::iter::from_fn(move || {
        loop {
            let opcode = bytes.next()?;
            if (PUSH0..=PUSH32).contains(&opcode) {
                bytes.by_ref().take(usize::from(opcode - PUSH0)).for_each(drop);
            }
            if reachable || opcode == JUMPDEST {
                reachable = !ENDINGS.contains(&opcode);
                return Some(opcode);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pushed_and_unreachable_bytes_are_not_instructions() {
        assert!(delegates(&[0x60, 0x01, DELEGATECALL]));
        assert!(!delegates(&[0x60, DELEGATECALL]));
        assert!(!delegates(&[0xfe, DELEGATECALL]));
        assert!(delegates(&[0xfe, JUMPDEST, DELEGATECALL]));
        assert!(!delegates(&[PUSH32, DELEGATECALL]));
    }
}
