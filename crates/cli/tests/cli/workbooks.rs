//! Paying `.xlsx` and `.ods` files. Those in `tests/workbooks` were saved by LibreOffice.

use std::io::{Cursor, Read, Write};

use avalanche_ai_testkit::World;
use avalanche_ai_types::{Address, U256};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{
    paying::approve,
    payment_files::{Desk, outcome},
};

fn workbook(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/workbooks/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A workbook in one of whose parts the first `old` is `new`.
fn edited(name: &str, part: &str, old: &str, new: &str) -> Vec<u8> {
    let mut source = ZipArchive::new(Cursor::new(workbook(name))).unwrap();
    let mut target = ZipWriter::new(Cursor::new(Vec::new()));
    let mut xml = String::new();
    source.by_name(part).unwrap().read_to_string(&mut xml).unwrap();
    assert!(xml.contains(old), "{xml}");
    let edited = source.index_for_name(part).unwrap();
    for index in (0..source.len()).filter(|it| *it != edited) {
        target.raw_copy_file(source.by_index_raw(index).unwrap()).unwrap();
    }
    target.start_file(part, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
    target.write_all(xml.replacen(old, new, 1).as_bytes()).unwrap();
    target.finish().unwrap().into_inner()
}

#[test]
fn a_payroll_with_formulas_merged_cells_and_a_total_is_paid_exactly() {
    for name in ["payroll.xlsx", "payroll.ods"] {
        let desk = Desk::open();
        desk.world.file(name, workbook(name));

        let parked = desk.world.run(&format!("Pay everyone in {name}")).exits(4);

        let screen = parked.text("/approval/details");
        assert!(screen.contains("Not used: the sheet `Read me`."), "{screen}");
        approve(&desk.world, &parked).ok();
        let paid = [0xA0, 0xA1, 0xA2]
            .map(|it| desk.anvil.token_balance(desk.usdc, Address::repeat_byte(it)));
        assert_eq!(paid, [2_500_100_000_u64, 34_560_000, 300_000].map(U256::from));
    }
}

#[test]
fn what_a_sheet_shows_otherwise_than_it_stores_is_refused_with_its_line() {
    let desk = Desk::open();
    for name in ["doubts.xlsx", "doubts.ods"] {
        desk.world.file(name, workbook(name));
        let propose = |arguments| desk.propose(name, arguments);

        propose("").fails(2, "5 sheets hold payments: `Exact`, `Hidden`");
        propose("sheet=Exakt").fails(2, "Did you mean `Exact`?");
        assert_eq!(
            outcome(&propose("sheet=exact")).unwrap(),
            "0.000001 AVAX to {A}, 12345678.123456 AVAX to {B}, 1.000000000000000001 AVAX to {C}"
        );
        propose("sheet=Hidden").fails(2, "line 3: it is hidden");
        propose("sheet=Struck").fails(2, "line 3: it is struck out");
        let rest = propose("sheet=Hidden & skip_lines=3");
        assert_eq!(outcome(&rest).unwrap(), "1 AVAX to {A}, 3 AVAX to {C}");
        propose("sheet=Euros").fails(2, "its amount says `€`");
        propose("sheet=Odd")
            .fails(2, "line 2: the amount `15%` is a percentage")
            .fails(2, "line 3: the amount `2026-01-05` is a date")
            .fails(2, "line 4: the amount `333.333333333333` has as many digits")
            .fails(2, "line 5: the amount `#DIV/0!` is an error")
            .fails(2, "line 6: the amount `1.12345678901235` has as many digits")
            .fails(2, "line 8: the amount `4` is merged across rows");
    }
}

#[test]
fn a_workbook_that_is_damaged_or_swells_is_refused() {
    let world = World::default().configure("default_network = 'sandbox'");
    let (sheet, row) = ("xl/worksheets/sheet2.xml", "<table:table-row ");
    let repeated = r#"<table:table-row table:number-rows-repeated="1000000"><table:table-cell
        table:number-columns-repeated="90" office:value="1"/></table:table-row><table:table-row "#;
    let padded = format!("{}<sheetData>", " ".repeat(33 << 20));
    for (name, bytes, cause) in [
        ("a.xlsx", edited("payroll.xlsx", sheet, "<sheetData>", &padded), "more than 32 MiB"),
        ("a.ods", edited("payroll.ods", "content.xml", row, repeated), "more than 2000000 cells"),
        ("a.xlsx", edited("payroll.xlsx", sheet, "<v>0.3</v>", ""), "no saved result"),
        ("a.xlsx", workbook("payroll.xlsx")[..3000].to_vec(), "cannot be read as a workbook"),
        ("a.xls", b"\xD0\xCF\x11\xE0".to_vec(), "Save it as .xlsx"),
    ] {
        world.file(name, bytes);
        world.cli(&["call", "batch_pay", &format!("file={name}")]).fails(2, cause);
    }
}
