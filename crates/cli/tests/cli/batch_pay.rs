//! Paying a file.

use std::sync::{Mutex, mpsc};

use avalanche_ai_testkit::{Anvil, Proxy, Ran, Token, World};
use avalanche_ai_types::{Address, U256};
use serde_json::json;

use crate::paying::{PAYER, approve, resume, warnings};

const ETHER: u128 = 1_000_000_000_000_000_000;

fn payee(number: u8) -> Address {
    Address::repeat_byte(0xA0 + number)
}

/// Proposes `text`, in which `{A}` and `{B}` stand for two addresses.
fn propose(world: &World, text: &str, more: &[&str]) -> Ran {
    world.file(
        "pay.csv",
        text.replace("{A}", &payee(0).to_string()).replace("{B}", &payee(1).to_string()),
    );
    world.cli(&[&["call", "batch_pay", "file=pay.csv"], more].concat())
}

#[test]
fn a_european_spreadsheet_is_paid_as_meant() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();

    let parked =
        propose(&world, "\u{FEFF}Recipient;Amount\r\n{A} ;7,25\r\n{B};40\r\n;\r\n", &[]).exits(4);

    let screen = parked.text("/approval/details");
    assert!(screen.contains("2 payments from pay.csv, 47.25 AVAX in all"), "{screen}");
    assert!(screen.contains(r#"";" as the separator and "," as the decimal mark"#), "{screen}");
    let paid = approve(&world, &parked).ok();
    assert_eq!(paid.each("/transactions", "state"), ["mined", "mined"]);
    assert_eq!(paid.verdict("tx-outcome"), Some("verified"));
    assert_eq!(
        [0, 1].map(|it| anvil.balance(payee(it))),
        [ETHER * 29 / 4, ETHER * 40].map(U256::from)
    );
}

#[test]
fn every_way_of_saving_one_file_proposes_the_same_payments() {
    let world = World::default().configure("default_network = 'sandbox'");
    let files = [
        "address,amount\n{A},1200.5\n{B},3",
        "{A},1200.5\n{B},3\n",
        "Payroll, March\n\n Amount , To ,Note\n\"1,200.50\",{A},\"Rent, hall\"\n,,\n3.00,{B},\n",
        "sep=;\r\nName;Wallet address;Amount (AVAX)\r\nAda;{A};1.200,50\r\nBo;{B};3\r\nTotal;;1 203,5\r\n",
        "RECEIVER\tVALUE\tTOKEN\r{A}\t1'200.5\tavax\r{B}\t3 AVAX\t\r",
        "token_type,token_address,receiver,amount,id\nnative,,{A},1200.5,\nnative,,{B},3,\n",
        ",recipient,amount,network\n0,{A},1200.5,Sandbox\n1,{B},3,sandbox\n",
    ];

    for file in files {
        let screen =
            propose(&world, file, &["--again"]).exits(4).text("/approval/details").to_owned();
        for payment in [format!("1200.5 AVAX to {}", payee(0)), format!("3 AVAX to {}", payee(1))] {
            assert!(screen.contains(&payment), "{file}: {screen}");
        }
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line_before_anyone_is_asked() {
    let world = World::default().configure("default_network = 'sandbox'");
    let short = &payee(2).to_string()[..41];
    let files = [
        (format!("to;amount\r\n{{A}};7,25\r\n\r\n{short};1\r\n"), "line 4: `0x"),
        ("to;amount\n{A};7,25\n{B};1,250".into(), "line 3: the amount `1,250` is ambiguous"),
        ("to,amount\n{A},\"1,250\"".into(), "ambiguous"),
        ("to;amount\n{A};1.250".into(), "ambiguous"),
        ("to;amount\n{A};1,5\n{B};2.5".into(), "another decimal mark"),
        ("to,amount\n{A},7,25".into(), "more cells than the header"),
        ("to,amount\n{A},-1\n{B},".into(), "2 bad rows"),
        ("to,amount\n{A},0".into(), "is zero"),
        ("to,amount\n{A},1E+3".into(), "not an amount"),
        ("to,amount\n{A},0.0000000000000000001".into(), "never rounded"),
        (format!("to,amount\n{},1", Address::ZERO), "zero address"),
        ("to,amount\nP-avax18jma8ppw3nhx5r4ap8clazz0dps7rv5ukulre5,1".into(), "P- or X-Chain"),
        ("to,amount,token\n{A},1,DOGE".into(), "DOGE"),
        ("to,amount,chain\n{A},1,mainnet".into(), "this call is on sandbox"),
        ("to,amount\n{A},1\nTotal,2".into(), "add up to 1"),
        (
            "token_type,token_address,receiver,amount\nnft,{B},{A},1".into(),
            "neither erc20 nor native",
        ),
        ("to,recipient,amount\n{A},{B},1".into(), "columns disagree"),
        ("{A},5,memo\nto,amount,note\n{B},1,".into(), "above the header"),
        ("who,what\nx,y".into(), "names an address column"),
        ("to,amount\n".into(), "no payments"),
        (format!("to,amount\n{}", "{A},1\n".repeat(1001)), "more than 1000 rows"),
    ];

    for (file, cause) in files {
        assert!(propose(&world, &file, &[]).fails(2, cause).json["approval"].is_null());
    }
    let settled = propose(&world, "to;amount\n{A};1,250", &["decimal_mark=comma"]).exits(4);
    assert!(settled.text("/approval/title").contains("1.25 AVAX"));
}

#[test]
fn the_planner_pays_tokens_in_their_own_decimals_and_duplicates_are_shown() {
    let anvil = Anvil::start();
    let usdc = Token::new("USDC", 6).deploy(&anvil);
    anvil.mint(usdc, PAYER, 100_000_000);
    let world = World::on(&anvil)
        .with_account()
        .configure(&format!("networks.local.tokens.USDC.address = '{usdc}'"));
    world.file(
        "payroll.csv",
        format!("to,amount,token\n{0},12.5,usdc\n{0},1,AVAX\n{0},12.5,{usdc}\n", payee(0)),
    );

    let parked = world.run("pay everyone in payroll.csv").exits(4);

    assert!(parked.text("/approval/title").contains("1 AVAX and 25 USDC"));
    assert!(parked.text("/approval/details").contains("is paid 2 times, in lines 2, 4"));
    approve(&world, &parked).ok();
    assert_eq!(anvil.token_balance(usdc, payee(0)), U256::from(25_000_000));
}

#[test]
fn a_batch_killed_after_five_of_twelve_pays_each_row_once() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let world = World::at(proxy.url()).with_account();
    let file: String = (0..12).map(|number| format!("{},1\n", payee(number))).collect();
    let parked = propose(&world, &file, &[]).exits(4);
    let ((fifth_sent, at_fifth), (killed, await_kill)) = (mpsc::channel(), mpsc::channel::<()>());
    let state = Mutex::new((0, await_kill));
    proxy.rewrite(move |call, _| {
        let (sent, await_kill) = &mut *state.lock().unwrap();
        *sent += usize::from(call["method"] == "eth_sendRawTransaction");
        if *sent == 5 && fifth_sent.send(()).is_ok() {
            let _ = await_kill.recv();
        }
    });
    let mut approving =
        world.command(&["approvals", "approve", parked.text("/approval/id")]).spawn().unwrap();
    at_fifth.recv().unwrap();
    approving.kill().unwrap();
    approving.wait().unwrap();
    drop((killed, at_fifth));
    assert_eq!(anvil.rpc("eth_getTransactionCount", json!([PAYER, "pending"])), "0x5");

    propose(&world, &file, &[]).ok();

    assert_eq!(resume(&world, &parked).ok().each("/transactions", "state"), ["mined"; 12]);
    assert!((0..12).all(|number| anvil.balance(payee(number)) == U256::from(ETHER)));
    let again = propose(&world, &file, &[]).exits(4);
    assert!(warnings(&world, &again).contains(&"repeat".to_owned()));
}
