//! Paying some rows of a file, and each of them once.

use avalanche_ai_testkit::{Anvil, Ran, World};
use avalanche_ai_types::Address;

use crate::paying::{approve, avax, unlocked, warnings};

const STAFF: [Address; 4] = [
    Address::repeat_byte(0xa1),
    Address::repeat_byte(0xb2),
    Address::repeat_byte(0xc3),
    Address::repeat_byte(0xd4),
];

fn payroll(world: &World, bobs_pay: u64) {
    let [ann, bob, cy, di] = STAFF;
    world.file("pay.csv", format!("Payroll\nName,Address,Amount (AVAX)\nAnn Lee,{ann},1\nBob,{bob},{bobs_pay}\n\nCy,{cy},4\nDi,{di},8\n"));
}

fn pay(world: &World, filters: &[&str]) -> Ran {
    world.cli(&[&["call", "batch_pay", "file=pay.csv"], filters].concat())
}

/// Does `work` with a standing approval for the whole staff.
fn unattended(anvil: &Anvil, work: impl FnOnce(&World)) {
    let world = World::on(anvil).with_account();
    payroll(&world, 2);
    let to = STAFF.map(|it| it.to_string()).join(",");
    world
        .cli(&["approvals", "grant", "--to", &to, "--cap", "100 AVAX", "--tools", "batch_pay"])
        .ok();
    unlocked(&world, || work(&world));
}

#[test]
fn rows_are_chosen_by_payee_and_by_place() {
    let world = World::default().configure("default_network = 'sandbox'");
    payroll(&world, 2);
    world.cli(&["contacts", "add", "dee", &STAFF[3].to_string()]).ok();
    world.cli(&["contacts", "add", "eve", &Address::repeat_byte(0xe5).to_string()]).ok();
    let by_address = format!("only={}", STAFF[2]);
    for (filters, total) in [
        (&["except=BOB"][..], 13),
        (&["only=ann lee,dee"], 9),
        (&[&by_address], 4),
        (&["first=2"], 3),
        (&["last=1"], 8),
        (&["first=1", "last=1"], 9),
        (&["rows=1,3-4"], 13),
        (&["first=3", "except=bob"], 5),
    ] {
        let title = pay(&world, filters).exits(4).text("/approval/title").to_owned();
        assert!(
            title.contains(&format!(" {total} AVAX in all, leaving out")),
            "{filters:?}: {title}"
        );
    }
    let parked = pay(&world, &["except=bob", "memo=March"]).exits(4);
    let screen = parked.text("/approval/details");
    assert!(
        screen.contains("Left out: line 4, 2 AVAX") && screen.contains("Memo: \"March\""),
        "{screen}"
    );

    for (filter, cause) in [
        ("except=ann", "no row pays `ann`"),
        ("only=bob,eve", "no row pays `eve`"),
        ("only=[]", "leaves none"),
        ("first=5", "it has 4 payments"),
        ("last=5", "it has 4 payments"),
        ("first=0", "first"),
        ("rows=0", "no-such-row"),
        ("rows=3-5", "no-such-row"),
    ] {
        pay(&world, &[filter]).fails(2, cause);
    }
    world.file("pay.csv", format!("Name,Address,Amount\nBob,{},1\nBob,{},1\n", STAFF[0], STAFF[1]));
    pay(&world, &["only=bob"]).fails(2, "ambiguous-name");
}

#[test]
fn parts_that_share_no_row_are_paid_and_a_repeat_waits_for_a_person() {
    let anvil = Anvil::start();
    unattended(&anvil, |world| {
        pay(world, &["except=bob"]).ok();
        pay(world, &["only=bob"]).ok();
        for filters in [&[][..], &["only=cy"], &["first=2"], &["except=bob"]] {
            assert!(warnings(world, &pay(world, filters).exits(4)).contains(&"repeat".to_owned()));
        }
    });
    assert_eq!(STAFF.map(|it| anvil.balance(it)), [1, 2, 4, 8].map(avax));
}

#[test]
fn the_whole_file_after_some_parts_pays_the_rest() {
    let anvil = Anvil::start();
    unattended(&anvil, |world| {
        pay(world, &["first=1"]).ok();
        pay(world, &["last=1"]).ok();
        payroll(world, 3);
        let rest = pay(world, &[]).exits(4);
        assert!(warnings(world, &rest).contains(&"partly-paid".to_owned()));
        approve(world, &rest).ok();
        assert_eq!(STAFF.map(|it| anvil.balance(it)), [1, 3, 4, 8].map(avax));

        pay(world, &[]).exits(4);
        pay(world, &["only=di"]).exits(4);
        pay(world, &["only=di", "--again"]).ok();
    });
    assert_eq!(anvil.balance(STAFF[3]), avax(16));
}

#[test]
fn two_parts_that_wait_together_do_not_both_pay_a_row() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    payroll(&world, 2);
    let [top, bottom] = ["first=3", "last=2"].map(|it| pay(&world, &[it]).exits(4));

    approve(&world, &top).ok();
    approve(&world, &approve(&world, &bottom).exits(4)).ok();

    assert_eq!(STAFF.map(|it| anvil.balance(it)), [1, 2, 4, 8].map(avax));
}
