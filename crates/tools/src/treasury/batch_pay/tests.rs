//! Properties of the reader. What users see of it is tested through the binary.

use std::collections::BTreeMap;

use avalanche_ai_chain::Networks;
use avalanche_ai_gate::Directory;
use avalanche_ai_types::{Address, Decimal, Result};
use avalanche_ai_workspace::spreadsheet::{Cell, Document, Row, Sheet};
use proptest::{prelude::*, sample::select};
use serde_json::json;

use super::{known::Known, reading::Reading};

const PAYEE: Address = Address::repeat_byte(0x11);

fn read(text: &str) -> Result<Reading> {
    read_document(Document::Text(text.to_owned()))
}

fn read_document(document: Document) -> Result<Reading> {
    let networks = Networks::new(BTreeMap::new())?;
    let known = Known {
        args: &serde_json::from_value(json!({"file": "pay.csv"})).unwrap(),
        network: &*networks.resolve("sandbox")?,
        networks: &networks,
        directory: &Directory::default(),
        sender: Address::repeat_byte(1),
    };
    Reading::of(document, &known)
}

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn grouped(whole: u64, spacer: &str) -> String {
    let digits: Vec<char> = whole.to_string().chars().collect();
    digits.rchunks(3).rev().map(String::from_iter).collect::<Vec<_>>().join(spacer)
}

#[test]
fn a_run_is_known_by_its_own_sheet_and_by_no_other() {
    let sheet = |name: &str, cells: &[&str]| {
        let row = Row {
            number: 1,
            cells: cells.iter().copied().map(Cell::text).collect(),
            withdrawn: None,
        };
        Sheet { name: name.to_owned(), is_hidden: false, rows: vec![row] }
    };
    let digest = |month, note| {
        let sheets = vec![sheet(month, &[&PAYEE.to_string(), "5"]), sheet("Notes", &[note])];
        read_document(Document::Workbook(sheets)).unwrap().digest
    };
    assert_ne!(digest("January", "draft"), digest("February", "draft"));
    assert_eq!(digest("January", "draft"), digest("January", "final"));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn an_amount_in_any_locale_is_read_as_meant_or_refused(
        rows in prop::collection::vec((1..10_000_000u64, 0..4u32, "[0-9]{0,4}"), 1..4),
        (mark, spacer) in select(vec![(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u{202F}")]),
        (header, separator) in select(vec![("to;amount\n", ";"), ("to,amount,note,memo,comment\n", ","), ("", " ")]),
    ) {
        let rows = rows.iter().map(|(whole, shrink, fraction)| (1 + whole / 100u64.pow(*shrink), fraction));
        let (mut file, mut meant) = (header.to_owned(), Vec::new());
        for (whole, fraction) in rows {
            let mark = if fraction.is_empty() { "" } else { mark };
            file += &format!("{PAYEE}{separator}{}{mark}{fraction}\n", grouped(whole, spacer));
            meant.push(format!("{whole}.{fraction}").parse::<Decimal>().unwrap());
        }
        // With commas between the cells, a point is a decimal point.
        prop_assume!(separator != "," || spacer != ".");
        match read(&file) {
            Ok(read) => prop_assert_eq!(Vec::from_iter(read.orders.iter().map(|it| it.amount)), meant),
            Err(problem) if separator == "," => prop_assert!(problem.message.contains("line")),
            Err(problem) => prop_assert_eq!(problem.code, "ambiguous-amount"),
        }
    }

    #[test]
    fn every_line_with_an_address_is_paid_or_the_file_is_refused(
        header in select(vec!["", "to,amount,note\n", "Payroll\nnote;wallet;amount\n"]),
        pieces in prop::collection::vec(
            select(vec!["@,5\n", "@,5\n", "@,7,x\n", "x;@;2\n", "@ 3\n", "\"", "\n", "\r", ",", "é", "\u{200B}", "Total", "x"]),
            0..7,
        ),
    ) {
        let numbered = pieces.iter().zip(2..);
        let body: String = numbered.map(|(it, n)| it.replace('@', &Address::repeat_byte(n).to_string())).collect();
        if let Ok(read) = read(&format!("{header}{body}")) {
            prop_assert_eq!(read.orders.len(), pieces.concat().matches('@').count());
        }
    }

    #[test]
    fn every_other_line_with_a_letter_or_digit_is_named(rest in "[0-9a,.;'\t\n é€$(x-]{0,40}") {
        if let Ok(read) = read(&format!("to,amount\n{PAYEE},1\n{rest}")) {
            let told = [read.unused, read.notes].concat().join("\n");
            let filled = rest.lines().zip(3..).filter(|(it, _)| it.contains(char::is_alphanumeric));
            for (_, line) in filled {
                prop_assert!(told.contains(&format!("line {line}")), "{told}");
            }
        }
    }
}
