//! A file that changes between two calls, or that holds several months.

use avalanche_ai_testkit::{Anvil, Artifact, Ran, World, calldata};
use avalanche_ai_types::Address;
use serde_json::json;

use crate::{
    paid_once::{OTHER, THIRD, Unattended, a_month_passes, go_on, impatient, pause, write},
    paying::{PAYEE, approve, avax, resume, warnings},
};

fn pay(world: &World, more: &[&str]) -> Ran {
    world.cli(&[&["call", "batch_pay", "file=pay.csv"], more].concat())
}

fn continues(task: &Ran) -> String {
    format!("continues={}", task.id())
}

#[track_caller]
fn holds(anvil: &Anvil, expected: [u64; 3]) {
    assert_eq!([PAYEE, OTHER, THIRD].map(|it| anvil.balance(it)), expected.map(avax));
}

#[test]
fn a_key_covers_what_its_file_held() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let key = "idempotency_key=payroll";
    let rows = |title: &str, amount| format!("{title}\nto,AVAX\n{PAYEE},{amount}");
    world.file("pay.csv", rows("January", 1));
    let parked = pay(&world, &[key]).exits(4);
    world.file("pay.csv", rows("January", 2));
    pay(&world, &[key]).fails(2, "waits for approval");
    approve(&world, &parked).ok();

    for changed in [rows("January", 2), rows("February", 1)] {
        world.file("pay.csv", changed);
        pay(&world, &[key]).fails(2, "idempotency-conflict").fails(2, &continues(&parked));
    }

    world.file("pay.csv", rows("January", 1));
    assert!(pay(&world, &[key]).ok().answer().contains("Nothing new"));
    holds(&anvil, [1, 0, 0]);
}

#[test]
fn a_key_covers_the_artifact_that_was_deployed() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let build = |code: &str| world.file("a.json", json!({"abi": [], "bytecode": code}).to_string());
    let deploy =
        || world.call("contract_deploy", json!({"artifact": "a.json", "idempotency_key": "v"}));
    build("0x60016000f3");
    approve(&world, &deploy().exits(4)).ok();
    assert!(deploy().ok().answer().contains("Nothing new"));

    build("0x60026000f3");

    deploy().fails(2, "idempotency-conflict");
}

#[test]
fn other_cells_of_one_file_are_other_rows() {
    let by_line = format!("to,AVAX\n{PAYEE},1\n{OTHER},2\n{PAYEE},1\n{OTHER},2");
    let by_column = format!("to;Jan;Feb\n{PAYEE};1;1\n{OTHER};2;2");
    for (file, january, february) in [
        (&by_line, "skip_lines=4-5", "skip_lines=2-3"),
        (&by_line, "rows=1-2", "rows=3-4"),
        (&by_column, "amount_column=Jan", "amount_column=Feb"),
    ] {
        let anvil = Anvil::start();
        let world = impatient(anvil.url());
        world.file("pay.csv", file);
        pause(&anvil);
        approve(&world, &pay(&world, &[january]).exits(4)).exits(1);
        go_on(&anvil);

        approve(&world, &pay(&world, &[february]).exits(4)).ok();

        assert!(pay(&world, &[january]).ok().answer().starts_with("Nothing more"), "{january}");
        holds(&anvil, [2, 4, 0]);
    }
}

#[test]
fn lines_that_overlap_are_told_apart_although_their_calls_are_the_same() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    world.file("pay.csv", format!("to,AVAX\n{PAYEE},1\n{OTHER},2\n{PAYEE},1"));
    let first = approve(&world, &pay(&world, &["skip_lines=4"]).exits(4)).ok();

    pay(&world, &["skip_lines=2"]).fails(2, "revised-file");

    approve(&world, &pay(&world, &["skip_lines=2", &continues(&first)]).exits(4)).ok();
    holds(&anvil, [2, 2, 0]);
}

#[test]
fn a_forgotten_row_is_paid_alone_and_next_month_in_full() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let _unattended = Unattended::start(&world);
    write(&world, "pay.csv", &[(PAYEE, 1), (OTHER, 2)]);
    let first = pay(&world, &[]).ok();
    write(&world, "pay.csv", &[(PAYEE, 1), (OTHER, 2), (THIRD, 3)]);

    pay(&world, &[]).fails(2, &continues(&first)).fails(2, "again=true");

    let rest = approve(&world, &pay(&world, &[&continues(&first)]).exits(4)).ok();
    assert!(rest.answer().contains("1 row sent now, and 2 that an earlier run had paid"));
    assert!(pay(&world, &[&continues(&first)]).ok().answer().starts_with("Nothing more"));
    holds(&anvil, [1, 2, 3]);
    write(&world, "pay.csv", &[(PAYEE, 2)]);
    pay(&world, &[]).fails(2, "revised-file");
    pay(&world, &[&continues(&first)]).fails(2, &format!("line 2: 2 AVAX to {PAYEE}"));
    pay(&world, &["--again"]).ok();
    a_month_passes(&world);
    write(&world, "pay.csv", &[(PAYEE, 1), (OTHER, 2), (THIRD, 4)]);
    pay(&world, &[]).ok();
    holds(&anvil, [4, 4, 7]);
}

#[test]
fn of_two_versions_that_wait_only_one_is_paid() {
    for is_old_first in [false, true] {
        let anvil = Anvil::start();
        let world = World::on(&anvil).with_account();
        write(&world, "pay.csv", &[(PAYEE, 1), (OTHER, 2)]);
        let old = pay(&world, &[]).exits(4);
        assert!(pay(&world, &["--dry-run"]).ok().stdout.contains("Approving both pays it once"));
        write(&world, "pay.csv", &[(PAYEE, 1), (OTHER, 3)]);
        pay(&world, &[]).fails(2, &continues(&old));
        let new = pay(&world, &[&continues(&old)]).exits(4);

        if is_old_first {
            approve(&world, &old).ok();
            approve(&world, &new).fails(2, "paid-otherwise");
            holds(&anvil, [1, 2, 0]);
        } else {
            approve(&world, &new).ok();
            approve(&world, &old).fails(2, "stale-request");
            holds(&anvil, [1, 3, 0]);
        }
    }
}

#[test]
fn a_failed_run_is_finished_under_its_own_key_and_not_with_another_amount() {
    let anvil = Anvil::start();
    let token = anvil.deploy(&Artifact::solc("Refusals.sol", "QuietToken"), &[]);
    let world = impatient(anvil.url());
    let (asset, key) = (format!("token={token}"), "idempotency_key=jan");
    write(&world, "pay.csv", &[(PAYEE, 10), (OTHER, 20)]);
    pause(&anvil);
    let first = approve(&world, &pay(&world, &[&asset, key]).exits(4)).exits(1);
    let data = calldata("treat(address,uint8)", &[&OTHER, &1]);
    let ahead =
        json!({"from": Anvil::ACCOUNTS[1], "to": token, "data": data, "gasPrice": "0xffffffffff"});
    anvil.rpc("eth_sendTransaction", json!([ahead]));
    go_on(&anvil);
    let rest = continues(&first);
    resume(&world, &first).fails(1, &rest);
    anvil.invoke(Anvil::ACCOUNTS[1], token, "treat(address,uint8)", &[&OTHER, &0]);

    write(&world, "pay.csv", &[(PAYEE, 11), (OTHER, 20)]);
    pay(&world, &[&asset, &rest]).fails(2, "paid-otherwise").fails(2, &PAYEE.to_string());
    write(&world, "pay.csv", &[(PAYEE, 10), (OTHER, 20)]);
    approve(&world, &pay(&world, &[&asset, key, &rest]).exits(4)).ok();

    let paid = [PAYEE, OTHER].map(|it: Address| anvil.token_balance(token, it));
    assert_eq!(paid, [avax(10), avax(20)]);
}

#[test]
fn a_file_in_doubt_is_never_paid_unattended() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let _unattended = Unattended::start(&world);
    let note = format!("to,amount,note\n{PAYEE},1,in the usual coin");
    for (doubt, file) in [
        ("duplicate", format!("to,AVAX\n{PAYEE},1\n{PAYEE},1")),
        ("taken-for-total", format!("to,AVAX\n{PAYEE},1\n{OTHER},2\nCy,3")),
        ("no-token", format!("Greenbacks\nto,amount\n{PAYEE},3")),
        ("no-token", note),
    ] {
        world.file("pay.csv", file);
        let parked = pay(&world, &["--again"]).exits(4);
        assert!(warnings(&world, &parked).contains(&doubt.to_owned()), "{doubt}");
    }
    holds(&anvil, [0, 0, 0]);

    pay(&world, &["token=AVAX", "--again"]).ok();

    holds(&anvil, [1, 0, 0]);
}
