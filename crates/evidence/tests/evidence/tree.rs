//! RFC 6962 roots and proofs.

use alloy_primitives::hex;
use avalanche_ai_evidence::tree::{Claim, Head};
use avalanche_ai_types::Digest;
use proptest::prelude::*;
use serde_json::{Value, from_value};

use crate::{log::Tree, seeded, vector};

fn leaf(bytes: &[u8]) -> Digest {
    Digest::of(&[&[0], bytes])
}

/// The definition in section 2.1 of the RFC.
fn root(leaves: &[Digest]) -> Digest {
    match leaves {
        [] => Digest::of(&[]),
        [only] => *only,
        _ => {
            let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
            Digest::of(&[&[1], &root(left).0, &root(right).0])
        }
    }
}

#[test]
#[ignore = "reads ../shared"]
fn roots_and_proofs_match_the_public_vectors() {
    let vectors = vector("merkle/rfc6962.json");
    let roots: Vec<Digest> = from_value(vectors["roots_by_size"].clone()).unwrap();
    let (mut tree, mut leaves) = (Tree::default(), Vec::new());
    assert_eq!(tree.tip.head().root, roots[0]);
    for bytes in vectors["leaves"].as_array().unwrap() {
        leaves.push(leaf(&hex::decode(bytes.as_str().unwrap()).unwrap()));
        tree.push(leaves[leaves.len() - 1]);
        assert_eq!(tree.tip.head().root, roots[leaves.len()]);
    }

    let place = |number: &Value| from_value::<usize>(number.clone()).unwrap();
    let head = |size: &Value| Head { size: size.as_u64().unwrap(), root: roots[place(size)] };
    let proof = |case: &Value| from_value::<Vec<Digest>>(case["proof"].clone()).unwrap();
    for case in vectors["inclusion"].as_array().unwrap() {
        let (head, index) = (head(&case["size"]), case["index"].as_u64().unwrap());
        assert_eq!(tree.prove(Claim::Includes(index), head.size), proof(case));
        assert!(head.includes(index, leaves[place(&case["index"])], &proof(case)));
    }
    for case in vectors["consistency"].as_array().unwrap() {
        let (old, new) = (head(&case["old_size"]), head(&case["new_size"]));
        assert_eq!(tree.prove(Claim::Extends(old.size), new.size), proof(case));
        assert!(new.extends(&old, &proof(case)));
    }
}

#[test]
fn a_proof_in_a_huge_tree_reads_few_records() {
    let size = (1 << 40) - 1;
    for claim in [Claim::Includes(0), Claim::Includes(size / 3), Claim::Extends(size / 3)] {
        assert!((1..=80).contains(&claim.records(size).len()), "{claim:?}");
    }
}

#[test]
fn only_the_empty_root_is_extended_from_size_zero() {
    let head = Head { size: 1, root: leaf(b"") };
    assert!(head.extends(&Head { size: 0, root: root(&[]) }, &[]));
    assert!(!head.extends(&Head { size: 0, root: leaf(b"") }, &[]));
}

/// The proof with one hash more, one less, and each one changed.
fn spoiled(proof: &[Digest]) -> Vec<Vec<Digest>> {
    let mut all = vec![[proof, &[Digest::default()]].concat()];
    all.extend(proof.split_last().map(|(_, rest)| rest.to_vec()));
    for place in 0..proof.len() {
        all.push(proof.to_vec());
        all.last_mut().unwrap()[place].0[0] ^= 1;
    }
    all
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn honest_proofs_verify_and_spoiled_ones_do_not(size in 1_usize..300, pick: prop::sample::Index) {
        let leaves: Vec<_> = (0..size).map(|n| leaf(&n.to_be_bytes())).collect();
        let mut tree = Tree::default();
        leaves.iter().for_each(|&leaf| tree.push(leaf));
        let (head, place) = (tree.tip.head(), pick.index(size));
        let (index, old) = (place as u64, Head { size: place as u64, root: root(&leaves[..place]) });
        prop_assert_eq!(head.root, root(&leaves));

        let proof = tree.prove(Claim::Includes(index), head.size);
        prop_assert!(head.includes(index, leaves[place], &proof));
        prop_assert!(!head.includes(index + 1, leaves[place], &proof));
        prop_assert!(!spoiled(&proof).iter().any(|it| head.includes(index, leaves[place], it)));

        let proof = tree.prove(Claim::Extends(old.size), head.size);
        prop_assert!(head.extends(&old, &proof) && !old.extends(&head, &proof));
        prop_assert!(!spoiled(&proof).iter().any(|it| head.extends(&old, it)));
    }

    #[test]
    fn no_size_makes_a_check_panic(size: u64, other: u64, length in 0_usize..70) {
        let (root, proof) = (leaf(b"root"), vec![Digest::default(); length]);
        for size in [size, u64::MAX] {
            let (head, old) = (Head { size, root }, Head { size: other, root: leaf(b"old") });
            prop_assert!(!head.includes(other, old.root, &proof) && !head.extends(&old, &proof));
        }
    }
}
