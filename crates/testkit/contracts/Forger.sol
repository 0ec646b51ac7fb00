// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

/// Poses as a token, and on any call claims that `from` paid `to`.
contract Forger {
    event Transfer(address indexed from, address indexed to, uint256 value);

    uint8 public constant decimals = 6;
    string public symbol;
    address private immutable from;
    address private immutable to;
    uint256 private immutable value;

    constructor(string memory symbol_, address from_, address to_, uint256 value_) {
        (symbol, from, to, value) = (symbol_, from_, to_, value_);
    }

    receive() external payable {
        emit Transfer(from, to, value);
    }
}
