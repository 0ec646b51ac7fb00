use avalanche_ai_approval::AddressNames;
use avalanche_ai_types::Address;
use proptest::prelude::*;

const ACME: Address = Address::repeat_byte(0xac);

fn names() -> AddressNames {
    [(ACME, "acme".to_owned()), (ACME, "later".to_owned())].into_iter().collect()
}

#[test]
fn an_address_is_named_only_where_it_is_a_party() {
    assert_eq!(names().annotate(&format!("Pay {ACME}.")), format!("Pay acme ({ACME})."));
    for text in [
        format!("Pay {}", Address::repeat_byte(1)),
        format!("data {ACME}00"),
        format!("to={ACME}"),
        format!("run `contacts add x {ACME}`"),
        format!("the string \"a \\\" {ACME}\""),
        format!("5 acme (the unlisted token {ACME})"),
    ] {
        assert_eq!(names().annotate(&text), text);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn naming_adds_nothing_but_the_name_and_only_once(template in "[@ @ 0x\"`(é\\\\]{0,24}") {
        let text = template.replace('@', &ACME.to_string());

        let named = names().annotate(&text);

        prop_assert_eq!(named.replace(&format!("acme ({ACME})"), &ACME.to_string()), text);
        prop_assert_eq!(names().annotate(&named), named);
    }
}
