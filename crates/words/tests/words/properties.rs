use avalanche_ai_words::screen;
use proptest::{prelude::*, test_runner::RngSeed};

use crate::read;

const PIECES: &str =
    "(0x|[0-9]{1,5}|[-.,:/()'\" %$]| |my |on |block |March |AVAX|days|ago|é|’|\\PC){0,30}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_is_read_and_its_values_point_into_it(text in PIECES) {
        let words = read(&text);
        for value in words.values() {
            prop_assert!(words.text().get(value.span.clone()).is_some_and(|it| !it.is_empty()));
        }
        let _ = (words.amounts(), words.has("my * block"));
        for verb in ["send", "scan", "block"] {
            let readings = crate::grammar::readings(&format!("{verb} {text}"));
            prop_assert!(readings.iter().all(|it| it.unexplained.iter().all(|run| !run.is_empty())));
        }
        prop_assert!(screen(&text, &[]).is_ok());
    }

    #[test]
    fn a_number_reaches_its_parser_as_typed(number in "-?[0-9]{1,3}([.,_'][0-9]{1,3})?") {
        let words = read(&format!("send {number} AVAX to bob"));
        prop_assert_eq!(words.amounts()[0].number, number);
    }
}
