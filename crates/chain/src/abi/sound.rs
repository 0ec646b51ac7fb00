//! A check of encoded values before they are decoded.
//!
//! The decoder ignores stray bits, so bytes of another type would pass for a value. It also follows
//! offsets that all point at one place, so a few kilobytes could decode to gigabytes.

use alloy_dyn_abi::DynSolType;
use alloy_primitives::U256;

/// Whether every word fits its type, and decoding takes no more bytes than there are.
pub(super) fn is_sound(types: &[DynSolType], data: &[u8]) -> bool {
    Walk { budget: data.len() }.sequence(types.iter(), data).is_some()
}

struct Walk {
    budget: usize,
}

impl Walk {
    /// Checks values that lie side by side, and gives the length of their heads.
    fn sequence<'t>(
        &mut self,
        types: impl Iterator<Item = &'t DynSolType>,
        data: &[u8],
    ) -> Option<usize> {
        let mut at = 0;
        for ty in types {
            let head = data.get(at..)?;
            at += if ty.is_dynamic() {
                let offset = self.length(head)?;
                self.value(ty, data.get(offset..)?)?;
                32
            } else {
                // A type of no size would let a huge count cost nothing.
                self.value(ty, head).filter(|size| *size > 0)?
            };
        }
        Some(at)
    }

    fn value(&mut self, ty: &DynSolType, data: &[u8]) -> Option<usize> {
        use std::iter::repeat_n;
        let fits = match ty {
            DynSolType::Bool => self.word(data)?.bit_len() <= 1,
            DynSolType::Address => self.word(data)?.bit_len() <= 160,
            DynSolType::Uint(bits) => self.word(data)?.bit_len() <= *bits,
            DynSolType::Int(bits) => {
                let word = self.word(data)?;
                word.bit_len().min((!word).bit_len()) < *bits
            }
            DynSolType::FixedBytes(size) => self.word(data)?.trailing_zeros() + size * 8 >= 256,
            DynSolType::Function => self.word(data)?.trailing_zeros() >= 64,
            DynSolType::Bytes | DynSolType::String => {
                let length = self.length(data)?;
                self.budget = self.budget.checked_sub(length)?;
                true
            }
            DynSolType::Array(item) => {
                let length = self.length(data)?;
                return self.sequence(repeat_n(&**item, length), data.get(32..)?);
            }
            DynSolType::FixedArray(item, length) => {
                return self.sequence(repeat_n(&**item, *length), data);
            }
            DynSolType::Tuple(tuple) | DynSolType::CustomStruct { tuple, .. } => {
                return self.sequence(tuple.iter(), data);
            }
        };
        fits.then_some(32)
    }

    fn length(&mut self, data: &[u8]) -> Option<usize> {
        self.word(data)?.try_into().ok()
    }

    fn word(&mut self, data: &[u8]) -> Option<U256> {
        self.budget = self.budget.checked_sub(32)?;
        data.first_chunk::<32>().map(|word| U256::from_be_bytes(*word))
    }
}
