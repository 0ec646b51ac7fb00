// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";

/// A token that can be told to do nothing for an account, without reverting.
contract QuietToken is ERC20("Quiet", "QUIET") {
    enum Reply { Obeys, ReturnsFalse, ReturnsTrue }

    mapping(address => Reply) private replies;

    constructor() {
        _mint(msg.sender, 1000 ether);
    }

    function treat(address account, Reply reply) external {
        replies[account] = reply;
    }

    function transfer(address to, uint256 amount) public override returns (bool) {
        return replies[to] == Reply.Obeys ? super.transfer(to, amount) : replies[to] == Reply.ReturnsTrue;
    }

    function approve(address spender, uint256 amount) public override returns (bool) {
        return replies[spender] == Reply.Obeys && super.approve(spender, amount);
    }
}
