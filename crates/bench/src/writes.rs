//! From an objective to the approval screen, on a node with 50 ms of latency.

use std::time::Duration;

use avalanche_ai_testkit::{Anvil, Artifact, Proxy, Token, World, calldata};
use avalanche_ai_types::Address;

use crate::measure::{Figure, Scale, median, time};

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let anvil = Anvil::start();
    // Behind a proxy contract, as USDC is, which puts one more level into its reads.
    let code = Artifact::npm("@openzeppelin/contracts/build/contracts/ERC1967Proxy.json");
    let mint = calldata("mint(address,uint256)", &[&Anvil::ACCOUNTS[0], &(1u64 << 60)]);
    let logic = Token::new("USDC", 6).deploy(&anvil);
    let usdc = anvil.create(&code, "(address,bytes)", &[&logic, &mint]);
    let proxy = Proxy::public(anvil.url());
    let world = World::at(proxy.url()).with_account();
    let world = world
        .configure(&format!("networks.local.tokens.USDC = {{ address = '{usdc}', decimals = 6 }}"));
    proxy.latency(Duration::from_millis(50)).reset_counts();

    world.run(&format!("Send 12.5 USDC to {}", Anvil::ACCOUNTS[1])).exits(4);
    let trips = proxy.round_trips();
    let mut figures = vec![Figure::new(
        "objective to approval screen, for a token transfer",
        format!("{trips} sequential round trips"),
        "4 or fewer",
        trips <= 4,
    )];

    let rows = scale.pick(200, 5);
    for asset in ["AVAX", "USDC"] {
        let lines: String =
            (1..=rows).map(|it| format!("{},1.5,{asset}\n", Address::repeat_byte(it))).collect();
        world.file("pay.csv", format!("to,amount,token\n{lines}"));
        let runs =
            (0..scale.pick(5, 1)).map(|_| time(|| world.run("pay everyone in pay.csv").exits(4)));
        let taken = median(runs.collect());
        figures.push(Figure::new(
            format!("a batch of {rows} {asset} payments, process start to approval screen"),
            format!("{taken:.0?}"),
            "under 2 s",
            taken < Duration::from_secs(2),
        ));
    }
    figures
}
